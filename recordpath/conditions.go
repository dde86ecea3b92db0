package recordpath

import (
	"strings"
	"unicode"

	"partitioner/record"
)

// A filter is a condition written as a function: one boolean for each value of its first argument.
type filter struct{ *each }

// isFilter reports whether n is a condition that cannot stand where a value does.
func isFilter(n node) bool {
	switch n.(type) {
	case filter, *negation, *comparison, *logical:
		return true
	default:
		return false
	}
}

func isCondition(n node) bool { return isFilter(n) || n == tombstone{} }

func anyTrue(items []item) bool {
	for i := range items {
		if v := items[i].value; !v.IsNull() && (v.Kind() != record.Bool || v.Bool()) {
			return true
		}
	}
	return false
}

// A logical is terms joined by "or", which stops at true, or by "and", which stops at false.
type logical struct {
	terms  []node
	stopAt bool
}

func (l *logical) eval(s *Scope) error {
	for _, term := range l.terms {
		results, err := s.view(term)
		if err != nil {
			return err
		}
		if anyTrue(results) == l.stopAt {
			return s.push(item{value: record.BoolValue(l.stopAt)})
		}
	}
	return s.push(item{value: record.BoolValue(!l.stopAt)})
}

func (l *logical) check(c *checker) shape {
	c.all(l.terms)
	return shape{schema: primitives[record.Bool]}
}

type negation struct{ node }

func buildNot(c *call) (node, error) {
	if _, twice := c.args[0].(*negation); twice {
		return nil, c.errorIn(0, "not() cannot wrap another not(); remove both")
	}
	if !isCondition(c.args[0]) {
		return nil, c.errorIn(0, "not() takes a condition, such as /paid = true")
	}
	return &negation{c.args[0]}, nil
}

func (n *negation) eval(s *Scope) error {
	from := len(s.stack)
	err := n.node.eval(s)
	for i := from; i < len(s.stack); i++ {
		s.stack[i].value = record.BoolValue(!s.stack[i].value.Bool())
	}
	return err
}

// newFilter returns the filter that tests the text of each value. Null on either side is false.
func newFilter(c *call, test func(s *Scope, text, other string) (bool, error)) node {
	return filter{&each{call: c, onNull: new(record.BoolValue(false)), result: is(record.Bool),
		apply: func(s *Scope, v, other, _ record.Value) (record.Value, error) {
			if other.IsNull() {
				return record.BoolValue(false), nil
			}
			text, otherText, err := s.texts(v, other)
			if err != nil {
				return record.Value{}, err
			}
			found, err := test(s, text, otherText)
			return record.BoolValue(found), err
		}}}
}

func textFilter(test func(text, other string) bool) builder {
	return func(c *call) (node, error) {
		return newFilter(c, func(_ *Scope, text, other string) (bool, error) { return test(text, other), nil }), nil
	}
}

// emptyFilter returns the filter that holds for null, and for text of which every character passes.
func emptyFilter(ignored func(rune) bool) builder {
	return func(c *call) (node, error) {
		return filter{&each{call: c, onNull: new(record.BoolValue(true)), result: is(record.Bool),
			apply: func(_ *Scope, v, _, _ record.Value) (record.Value, error) {
				isText := v.Kind() == record.String || v.Kind() == record.Bytes
				return record.BoolValue(isText && strings.TrimLeftFunc(v.Str(), ignored) == ""), nil
			}}}, nil
	}
}

func never(rune) bool { return false }

// isJavaSpace is Character.isWhitespace, which leaves out the spaces that do not break.
func isJavaSpace(r rune) bool {
	if r == '\u00a0' || r == '\u2007' || r == '\u202f' {
		return false
	}
	return r >= '\t' && r <= '\r' || r >= 0x1c && r <= ' ' || unicode.Is(unicode.Z, r)
}
