package recordpath

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"partitioner/internal/decimal"
	"partitioner/record"
)

// asNumber returns a number as it is, a date as epoch milliseconds, and text as the number that it spells.
func asNumber(v record.Value) (record.Value, bool) {
	switch kind := v.Kind(); {
	case kind.IsNumber():
		return v, true
	case kind.IsTemporal():
		return record.IntValue(v.Time().UnixMilli()), true
	case kind == record.String:
		return parseNumber(v.Str())
	default:
		return record.Value{}, false
	}
}

func parseNumber(text string) (record.Value, bool) {
	unsigned := text
	if text != "" && (text[0] == '-' || text[0] == '+') {
		unsigned = text[1:]
	}
	isWhole := true
	for _, c := range []byte(unsigned) {
		if c < '0' || c > '9' {
			isWhole = false
			// strconv also reads hex, underscores and "inf", which Java does not.
			if strings.IndexByte(".eE+-", c) < 0 && unsigned != "NaN" && unsigned != "Infinity" {
				return record.Value{}, false
			}
		}
	}
	if isWhole {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return record.IntValue(n), true
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	return record.DoubleValue(f), err == nil || errors.Is(err, strconv.ErrRange)
}

// asIndex reads a position or a length. A fraction is dropped, and text must be a whole number.
func asIndex(v record.Value) (int, bool) {
	n, ok := asNumber(v)
	if !ok || v.Kind().IsTemporal() || v.Kind() == record.String && n.Kind() != record.Int || math.IsNaN(n.Float()) {
		return 0, false
	}
	return int(min(max(n.Float(), math.MinInt32), math.MaxInt32)), true
}

// operand returns the first value of an argument as a number, or null.
func (c *call) operand(s *Scope, arg int) (record.Value, error) {
	v, found, err := s.first(c.args[arg])
	switch {
	case err != nil:
		return v, err
	case !found:
		return v, c.errorIn(arg, "%s() needs a number, and this selects nothing", c.name)
	case v.IsNull():
		return v, nil
	}
	n, ok := asNumber(v)
	if !ok {
		return n, c.errorIn(arg, "%s() cannot read this %s as a number", c.name, v.Kind())
	}
	return n, nil
}

type toNumber struct{ *call }

func (t toNumber) eval(s *Scope) error {
	n, err := t.operand(s, 0)
	if err != nil {
		return err
	}
	return t.give(s, n)
}

func (t toNumber) check(c *checker) shape {
	return shape{schema: mapChoices(t.args[0].check(c).schema, numberType)}
}

// numberType is the type of what asNumber gives.
func numberType(s *record.Schema) *record.Schema {
	switch {
	case s.Kind.IsNumber() || s.Kind == record.Null:
		return s
	case s.Kind.IsTemporal():
		return primitives[record.Int]
	default:
		return wholeOrDouble
	}
}

// An arithmetic works in 64-bit integers, which wrap, if both operands are whole, and otherwise in doubles.
type arithmetic struct {
	*call
	op byte
}

func buildArithmetic(op byte) builder {
	return func(c *call) (node, error) { return arithmetic{c, op}, nil }
}

func (a arithmetic) eval(s *Scope) error {
	x, err := a.operand(s, 0)
	if err != nil {
		return err
	}
	y, err := a.operand(s, 1)
	switch {
	case err != nil || x.IsNull() || y.IsNull():
		return err
	case a.op == '/' && y.Float() == 0:
		return a.errorIn(1, "divide() cannot divide by zero")
	case x.Kind() == record.Int && y.Kind() == record.Int:
		return a.give(s, record.IntValue(decimal.Apply(x.Int(), a.op, y.Int())))
	default:
		return a.give(s, record.DoubleValue(decimal.Apply(x.Float(), a.op, y.Float())))
	}
}

func (a arithmetic) check(c *checker) shape {
	var result shape
	mayBeWhole, mayBeDouble := true, false
	for _, arg := range c.all(a.args) {
		if arg.schema == nil {
			arg.schema = wholeOrDouble.OrNull()
		}
		whole := false
		for _, choice := range mapChoices(arg.schema, numberType).Choices() {
			result.optional = result.optional || choice.Kind == record.Null
			whole = whole || choice.Kind == record.Int
			mayBeDouble = mayBeDouble || choice.Kind != record.Int && choice.Kind != record.Null
		}
		mayBeWhole = mayBeWhole && whole
	}
	switch {
	case !mayBeWhole:
		result.schema = primitives[record.Double]
	case mayBeDouble:
		result.schema = wholeOrDouble
	default:
		result.schema = primitives[record.Int]
	}
	return result
}

func wrongKind(v record.Value, want string) error {
	return fmt.Errorf("needs %s, and the value's type is %s", want, v.Kind())
}
