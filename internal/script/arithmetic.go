package script

import (
	"math"
	"math/big"
	"slices"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/vm/runtime"

	"partitioner/internal/decimal"
)

// expr's own integers wrap, and its fractions are binary: 0.1 + 0.2 is not 0.3. So operators
// and rounding functions become calls of these, which leave all but numbers to expr.
const (
	calculateName = "$calculate"
	compareName   = "$compare"
	convertName   = "$convert"
	sumName       = "$sum"
)

// stepsPerCalculation is what the meter charges for arithmetic on decimals.
const stepsPerCalculation = 4

func exactArithmetic() []expr.Option {
	return []expr.Option{
		expr.Patch(exactness{}),
		expr.Function(calculateName, func(args ...any) (any, error) {
			return args[0].(*meter).calculate(args[1], args[2].(string)[0], args[3])
		}),
		expr.Function(compareName, func(args ...any) (any, error) { return compare(args[0], args[1].(string), args[2]), nil }),
		expr.Function(convertName, func(args ...any) (any, error) { return convert(args[0].(string), args[1]) }),
		expr.Function(sumName, func(args ...any) (any, error) { return args[0].(*meter).sum(args[1].([]any)) }),
	}
}

type exactness struct{}

func (exactness) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.BinaryNode:
		operator := &ast.StringNode{Value: n.Operator}
		switch n.Operator {
		case "+", "-", "*", "/":
			call(node, calculateName, theMeter(), n.Left, operator, n.Right)
		case "<", "<=", ">", ">=", "==", "!=":
			if mayBeNumber(n.Left) && mayBeNumber(n.Right) {
				call(node, compareName, n.Left, operator, n.Right)
			}
		}
	case *ast.UnaryNode:
		switch n.Node.(type) {
		case *ast.IntegerNode, *ast.FloatNode:
		default:
			if n.Operator == "-" {
				call(node, calculateName, theMeter(), n.Node, &ast.StringNode{Value: "*"}, &ast.IntegerNode{Value: -1})
			}
		}
	case *ast.BuiltinNode:
		switch n.Name {
		case "abs", "ceil", "floor", "round", "int", "float":
			call(node, convertName, &ast.StringNode{Value: n.Name}, n.Arguments[0])
		case "sum":
			terms := &ast.BuiltinNode{Name: "map", Arguments: slices.Clone(n.Arguments)}
			if len(n.Arguments) == 1 {
				terms.Arguments = append(terms.Arguments, &ast.PredicateNode{Node: &ast.PointerNode{}})
			}
			terms.SetLocation(n.Location())
			call(node, sumName, theMeter(), terms)
		}
	}
}

func mayBeNumber(node ast.Node) bool {
	switch node.(type) {
	case *ast.StringNode, *ast.NilNode, *ast.BoolNode:
		return false
	}
	return true
}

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
