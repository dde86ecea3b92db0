package recordpath

import (
	"cmp"
	"maps"
	"math"

	"partitioner/internal/decimal"
	"partitioner/record"
)

// An operator is the set of orderings for which it holds.
type operator uint8

const (
	less operator = 1 << iota
	equal
	greater
	unequal = less | greater
)

var operators = map[string]operator{
	"=": equal, "!=": unequal, "<": less, "<=": less | equal, ">": greater, ">=": greater | equal,
}

// A comparison gives one boolean for each left value, against the first right value that is not null.
type comparison struct {
	left, right node
	op          operator
	withNull    bool // the right side is the literal null
	numeric     bool // one side is a decimal literal, so text is read as a number
}

func newComparison(left node, op operator, right node) *comparison {
	if isLiteral(left, record.Null) {
		left, right = right, left
	}
	return &comparison{
		left: left, op: op, right: right,
		withNull: isLiteral(right, record.Null),
		numeric:  isLiteral(left, record.Double) || isLiteral(right, record.Double),
	}
}

func isLiteral(n node, kind record.Kind) bool {
	l, ok := n.(*literal)
	return ok && l.value.Kind() == kind
}

func (c *comparison) eval(s *Scope) error {
	candidates, err := s.view(c.right)
	if err != nil {
		return err
	}
	var right record.Value
	for i := 0; i < len(candidates) && right.IsNull(); i++ {
		right = candidates[i].value
		s.work++
	}
	if right.IsNull() && !c.withNull {
		return nil
	}
	from := len(s.stack)
	err = c.left.eval(s)
	for i := from; i < len(s.stack) && err == nil; i++ {
		s.stack[i].value = record.BoolValue(c.holds(s, s.stack[i].value, right))
		err = s.spend(0)
	}
	return err
}

func (c *comparison) holds(s *Scope, left, right record.Value) bool {
	switch isEquality := c.op == equal || c.op == unequal; {
	case c.withNull:
		return isEquality && left.IsNull() == (c.op == equal)
	case left.IsNull():
		return false
	case isEquality && c.numeric:
		return (order(left, right) == equal) == (c.op == equal)
	case isEquality:
		return s.equal(left, right) == (c.op == equal)
	default:
		return order(left, right)&c.op != 0
	}
}

func (c *comparison) check(k *checker) shape {
	left, right := c.left.check(k), c.right.check(k)
	mayLackRight := !c.withNull && (right.optional || right.schema.AllowsNull())
	return shape{schema: primitives[record.Bool], many: left.many, optional: left.optional || mayLackRight}
}

func (s *Scope) equal(a, b record.Value) bool {
	if s.spend(1) != nil { // the caller's next look at the limit reports it
		return false
	}
	if b.Kind() == record.String {
		a, b = b, a
	}
	switch ka, kb := a.Kind(), b.Kind(); {
	case ka == kb && (ka == record.String || ka == record.Bytes):
		return a.Str() == b.Str()
	case ka == record.String && (kb.IsNumber() || kb == record.Bool):
		var buffer [32]byte
		return a.Str() == string(appendScalar(buffer[:0], b))
	case ka == record.String:
		return false
	case ka == kb && ka == record.Bool:
		return a.Bool() == b.Bool()
	case ka == kb && ka == record.List, ka.IsNamed() && kb.IsNamed():
		return s.equalChildren(a, b)
	default:
		return a.IsNull() && b.IsNull() || order(a, b) == equal
	}
}

// equalChildren walks both values in step, and indexes b only if its fields come in another order.
func (s *Scope) equalChildren(a, b record.Value) bool {
	if a.Len() != b.Len() {
		return false
	}
	var byName map[string]record.Value
	var at record.Cursor
	for name, left := range a.Children() {
		otherName, right, next := b.Next(at)
		if at = next; name != otherName {
			if byName == nil {
				byName = maps.Collect(b.Children())
			}
			var found bool
			if right, found = byName[name]; !found {
				return false
			}
		}
		if !s.equal(left, right) {
			return false
		}
	}
	return true
}

// order compares numbers, numeric text and dates. It returns 0 for anything else, and for NaN.
func order(a, b record.Value) operator {
	if a.Kind().IsTemporal() && b.Kind().IsTemporal() {
		return ordering(a.Time().Compare(b.Time()))
	}
	x, okA := asNumber(a)
	y, okB := asNumber(b)
	if !okA || !okB {
		return 0
	}
	if x.Kind() == record.Int && y.Kind() == record.Int {
		return ordering(cmp.Compare(x.Int(), y.Int()))
	}
	fx, fy := x.PrintedFloat(), y.PrintedFloat()
	if math.IsNaN(fx) || math.IsNaN(fy) {
		return 0
	}
	if fx != fy || !isExact(a, x) || !isExact(b, y) {
		return ordering(cmp.Compare(fx, fy))
	}
	// Equal as doubles, yet the digits that a double drops may differ.
	var bufferA, bufferB [32]byte
	return ordering(decimal.Compare(exactText(bufferA[:0], a, x), exactText(bufferB[:0], b, y)))
}

func ordering(comparison int) operator { return 1 << (comparison + 1) }

// isExact reports whether the number n, which asNumber made of v, has known digits.
func isExact(v, n record.Value) bool {
	_, hasText := n.Literal()
	return hasText || n.Kind() == record.Int || v.Kind() == record.String && !math.IsInf(n.Float(), 0)
}

func exactText(dst []byte, v, n record.Value) []byte {
	if v.Kind() == record.String {
		return append(dst, v.Str()...)
	}
	return n.AppendText(dst)
}
