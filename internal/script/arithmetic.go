package script

import (
	"math"
	"math/big"

	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/vm/runtime"

	"partitioner/internal/decimal"
)

// stepsPerCalculation is what the meter charges for arithmetic on decimals.
const stepsPerCalculation = 4

func (m *meter) sum(terms []any) (total any, err error) {
	total = 0
	for i := 0; i < len(terms) && err == nil; i++ {
		m.left--
		total, err = m.calculate(total, '+', terms[i])
	}
	return total, err
}

func (m *meter) calculate(a any, operator byte, b any) (any, error) {
	if m.left < 0 {
		return nil, errTooLong
	}
	if x, isInt := a.(int); isInt && operator != '/' {
		if y, isInt := b.(int); isInt {
			return calculateInts(x, operator, y)
		}
	}
	left, leftIsNumber := numeralOf(a)
	right, rightIsNumber := numeralOf(b)
	rounded := (isRounded(a, left) || isRounded(b, right)) && !isBig(a) && !isBig(b)
	if !leftIsNumber || !rightIsNumber || rounded || operator == '/' && significantDigits(right) == 0 {
		result := calculateAsExpr(a, operator, b)
		if m.charge(result); m.left < 0 {
			return nil, errTooLong
		}
		return result, nil
	}
	x, err := ratOf(left)
	if err != nil {
		return nil, err
	}
	y, err := ratOf(right)
	if err != nil {
		return nil, err
	}
	m.left -= stepsPerCalculation + (x.Num().BitLen()+x.Denom().BitLen()+y.Num().BitLen()+y.Denom().BitLen())/32
	switch operator {
	case '+':
		x.Add(x, y)
	case '-':
		x.Sub(x, y)
	case '*':
		x.Mul(x, y)
	default:
		x.Quo(x, y)
	}
	return fractionOf(x), nil
}

func calculateInts(x int, operator byte, y int) (any, error) {
	result := int(decimal.Apply(int64(x), operator, int64(y)))
	var fits bool
	switch operator {
	case '+':
		fits = result > x == (y > 0)
	case '-':
		fits = result < x == (y > 0)
	default:
		fits = x == 0 || result/x == y && (x != -1 || y != math.MinInt)
	}
	if !fits {
		return nil, errOverflow
	}
	return result, nil
}

// calculateAsExpr panics on operands that do not go together, which expr reports with their place.
func calculateAsExpr(a any, operator byte, b any) any {
	switch operator {
	case '+':
		return runtime.Add(a, b)
	case '-':
		return runtime.Subtract(a, b)
	case '*':
		return runtime.Multiply(a, b)
	}
	return runtime.Divide(a, b)
}

func compare(a any, operator string, b any) bool {
	if isBig(a) || isBig(b) {
		left, leftIsNumber := numeralOf(a)
		if right, rightIsNumber := numeralOf(b); leftIsNumber && rightIsNumber {
			a, b = decimal.Compare([]byte(left), []byte(right)), 0
		}
	}
	switch operator {
	case "<":
		return runtime.Less(a, b)
	case "<=":
		return runtime.LessOrEqual(a, b)
	case ">":
		return runtime.More(a, b)
	case ">=":
		return runtime.MoreOrEqual(a, b)
	}
	return runtime.Equal(a, b) == (operator == "==")
}

// convert is abs, ceil, floor, round, int or float.
func convert(name string, v any) (any, error) {
	const largestExactFloat = 1 << 53
	switch n := v.(type) {
	case int:
		if name == "abs" && n < 0 {
			return calculateInts(0, '-', n)
		}
		if name != "float" && (n > largestExactFloat || n < -largestExactFloat) {
			return n, nil
		}
	case float64:
		if name == "int" && !(n >= math.MinInt && n < -math.MinInt) {
			return nil, errOverflow
		}
	case bigNumber:
		return convertBig(name, n)
	}
	return builtin.Builtins[builtin.Index[name]].Fast(v), nil
}

func convertBig(name string, n bigNumber) (any, error) {
	if name == "float" {
		return n.float(), nil
	}
	r, err := ratOf(n.digits)
	if err != nil {
		return nil, err
	}
	switch name {
	case "abs":
		return fractionOf(r.Abs(r)), nil
	case "round":
		r.Add(r, big.NewRat(int64(r.Sign()), 2))
	}
	whole, rest := new(big.Int).QuoRem(r.Num(), r.Denom(), new(big.Int))
	switch {
	case name == "int" && whole.IsInt64():
		return int(whole.Int64()), nil
	case name == "int":
		return nil, errOverflow
	case name == "floor" && rest.Sign() < 0, name == "ceil" && rest.Sign() > 0:
		whole.Add(whole, big.NewInt(int64(rest.Sign())))
	}
	return fractionOf(r.SetInt(whole)), nil
}
