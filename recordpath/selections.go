package recordpath

import "partitioner/record"

type replaceNull struct{ *call }

func (r replaceNull) eval(s *Scope) error {
	from, err := evalAll(s, r.args[:1])
	var replacement record.Value
	for i, isRead := from, false; i < len(s.stack) && err == nil; i++ {
		if !s.stack[i].value.IsNull() {
			continue
		}
		if !isRead {
			replacement, _, err = s.first(r.args[1])
			isRead = true
		}
		s.stack[i].value = replacement
	}
	return err
}

func (r replaceNull) check(c *checker) shape {
	args := c.all(r.args)
	result := args[0]
	if result.schema.AllowsNull() {
		result.schema = record.UnionOf(append(withoutNull(result.schema), args[1].firstOrNull())...)
	}
	return result
}

type coalesce struct{ *call }

func (c coalesce) eval(s *Scope) error {
	for _, arg := range c.args {
		items, err := s.view(arg)
		if err != nil {
			return err
		}
		if len(items) > 0 && !items[0].value.IsNull() {
			return s.push(items[0])
		}
	}
	return nil
}

func (c coalesce) check(k *checker) shape {
	var types []*record.Schema
	optional := true
	for _, arg := range k.all(c.args) {
		if optional {
			types = append(types, withoutNull(arg.schema)...)
			optional = arg.firstOrNull().AllowsNull()
		}
	}
	return shape{schema: record.UnionOf(types...), optional: optional}
}

type count struct{ *call }

func (c count) eval(s *Scope) error {
	items, err := s.view(c.args[0])
	if err != nil {
		return err
	}
	return c.give(s, record.IntValue(int64(len(items))))
}

func (c count) check(k *checker) shape {
	k.all(c.args)
	return shape{schema: primitives[record.Int]}
}

type fieldName struct{ *call }

func buildFieldName(c *call) (node, error) {
	c.path.tracks = true
	return fieldName{c}, nil
}

func (f fieldName) eval(s *Scope) error {
	from, err := evalAll(s, f.args)
	if err != nil {
		return err
	}
	for i := from; i < len(s.stack); i++ {
		if s.stack[i].place == 0 {
			return f.errorIn(0, "fieldName() needs a field, and this is a constant")
		}
		s.stack[i].value = record.StringValue(s.placeOf(s.stack[i]).field)
	}
	return nil
}

func (f fieldName) check(c *checker) shape {
	result := f.args[0].check(c)
	result.schema = primitives[record.String]
	return result
}

type anchored struct{ *call }

func (a anchored) eval(s *Scope) error {
	from, err := evalAll(s, a.args[:1])
	to := len(s.stack)
	for i := from; i < to && err == nil; i++ {
		switch anchor := s.stack[i].value; {
		case anchor.Kind().IsNamed():
			err = s.evalAt(anchor, a.args[1])
		case anchor.Kind() == record.List:
			err = a.evalInList(s, anchor)
		}
	}
	s.lower(from, to)
	return err
}

func (a anchored) evalInList(s *Scope, list record.Value) error {
	for _, entry := range list.Children() {
		err := s.spend(1)
		if err == nil && entry.Kind().IsNamed() {
			err = s.evalAt(entry, a.args[1])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a anchored) check(c *checker) shape {
	anchors := a.args[0].check(c)
	var roots []*record.Schema
	for _, choice := range anchors.schema.Choices() {
		switch {
		case choice != nil && choice.Kind == record.List:
			roots, anchors.many, anchors.optional = append(roots, withoutNull(choice.Elem)...), true, true
		case choice != nil && choice.Kind.IsNamed():
			roots = append(roots, choice)
		case choice == nil:
			roots, anchors.many, anchors.optional = append(roots, nil), true, true
		default:
			anchors.optional = true
		}
	}
	result := c.checkAt(record.UnionOf(roots...), a.args[1])
	return shape{schema: result.schema, many: result.many || anchors.many, optional: result.optional || anchors.optional}
}
