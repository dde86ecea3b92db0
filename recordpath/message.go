package recordpath

import (
	"slices"

	"partitioner/record"
)

type attribute struct{ name string }

func buildAttribute(c *call) (node, error) {
	name, ok := c.constant(0)
	if !ok {
		return nil, c.errorIn(0, "attribute() takes a name in quotes, as in attribute('kafka.topic')")
	}
	if !slices.Contains(c.path.attributes, name) {
		c.path.attributes = append(c.path.attributes, name)
	}
	return attribute{name}, nil
}

func (a attribute) eval(s *Scope) (err error) {
	var v record.Value
	if s.Env != nil {
		if v, err = s.Env.Attribute(a.name); err != nil {
			return err
		}
	}
	return s.push(s.named(a.name, v))
}

func (attribute) check(*checker) shape { return shape{schema: primitives[record.String].OrNull()} }

type messageKey struct{ path node }

func buildKey(c *call) (node, error) {
	if _, ok := c.args[0].(*literal); ok {
		return nil, c.errorIn(0, "key() takes a path without quotes: key(/id), or key(/) for the whole key")
	}
	c.path.needsKey = true
	return messageKey{c.args[0]}, nil
}

func (k messageKey) eval(s *Scope) (err error) {
	var key record.Value
	if s.Env != nil {
		if key, err = s.Env.Key(); err != nil {
			return err
		}
	}
	return s.evalAt(key, k.path)
}

// Any message may lack a key.
func (k messageKey) check(c *checker) shape { return c.checkAt(c.key.OrNull(), k.path) }

type tombstone struct{}

func (tombstone) eval(s *Scope) error {
	return s.push(item{value: record.BoolValue(s.Env != nil && s.Env.IsTombstone())})
}

func (tombstone) check(*checker) shape { return shape{schema: primitives[record.Bool]} }
