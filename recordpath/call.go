package recordpath

import (
	"errors"

	"partitioner/record"
)

// A call is one use of a function.
type call struct {
	path   *Path
	name   string
	at     int
	args   []node
	argsAt []int
}

func (c *call) errorIn(arg int, format string, args ...any) *Error {
	return c.path.errorAt(c.argsAt[arg], format, args...)
}

func (c *call) warn(arg int, format string, args ...any) {
	c.path.warnings = append(c.path.warnings, c.errorIn(arg, format, args...))
}

// constant returns the text of an argument that is a literal.
func (c *call) constant(arg int) (string, bool) {
	if arg >= len(c.args) {
		return "", false
	}
	l, ok := c.args[arg].(*literal)
	if !ok || l.value.IsNull() {
		return "", false
	}
	return string(appendText(nil, l.value)), true
}

// give pushes the one result of a function.
func (c *call) give(s *Scope, v record.Value) error { return s.push(s.named(c.name, v)) }

// evalAll pushes the values of the arguments, and returns where on the stack they start.
func evalAll(s *Scope, args []node) (int, error) {
	from := len(s.stack)
	for _, arg := range args {
		if err := arg.eval(s); err != nil {
			return from, err
		}
	}
	return from, nil
}

// An applier computes from one value, which is not null, and the first values of up to two more arguments.
type applier func(s *Scope, v, a, b record.Value) (record.Value, error)

// An each is a function that gives one result for each value of its first argument.
type each struct {
	*call
	apply  applier
	onNull *record.Value // the result for null; nil for none
	// result gives the type of the result for one choice of the input's type, which may be nil.
	result func(*record.Schema) *record.Schema
}

var emptyText = new(record.StringValue(""))

func eachText(apply applier, onNull *record.Value) builder {
	return func(c *call) (node, error) {
		return &each{call: c, apply: apply, onNull: onNull, result: is(record.String)}, nil
	}
}

func (e *each) eval(s *Scope) error {
	from := len(s.stack)
	if err := e.args[0].eval(s); err != nil {
		return err
	}
	var rest [2]record.Value
	unread, kept := e.args[1:], from
	for i, to := from, len(s.stack); i < to; i++ {
		it := s.stack[i]
		if it.value.IsNull() {
			if e.onNull == nil {
				continue
			}
			it.value = *e.onNull
		} else {
			var err error
			for j, arg := range unread {
				if rest[j], _, err = s.first(arg); err != nil {
					return err
				}
			}
			unread = nil
			if it.value, err = e.apply(s, it.value, rest[0], rest[1]); err != nil {
				return e.failed(err)
			}
		}
		s.stack[kept] = it
		kept++
	}
	s.stack = s.stack[:kept]
	return nil
}

func (e *each) failed(err error) error {
	if placed, ok := errors.AsType[*Error](err); ok {
		return placed
	}
	return &Error{Expr: e.path.source, Offset: e.at, Message: e.name + "(): " + err.Error()}
}

func (e *each) check(c *checker) shape {
	in := c.all(e.args)[0]
	out := shape{many: in.many, optional: in.optional || e.onNull == nil && in.schema.AllowsNull()}
	var types []*record.Schema
	for _, choice := range in.schema.Choices() {
		if choice == nil || choice.Kind != record.Null {
			types = append(types, e.result(choice))
		}
	}
	if e.onNull != nil && in.schema.AllowsNull() {
		types = append(types, primitives[e.onNull.Kind()])
	}
	out.schema = record.UnionOf(types...)
	return out
}

// A direct is a function of one field and of literals, such as format(/at, 'yyyy'), which needs no stack.
type direct struct {
	*each
	chain []string
	rest  [2]record.Value
}

func newDirect(n node) *direct {
	e, ok := n.(*each)
	if !ok || chainOf(e.args[0]) == nil {
		return nil
	}
	d := &direct{each: e, chain: chainOf(e.args[0])}
	for i, arg := range e.args[1:] {
		l, ok := arg.(*literal)
		if !ok {
			return nil
		}
		d.rest[i] = l.value
	}
	return d
}
