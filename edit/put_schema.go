package edit

import (
	"slices"

	"partitioner/record"
)

// Derive returns the schema of what Apply gives for records of a schema, and values of type value.
func (s *Set) Derive(schema, value *record.Schema) Derived {
	return s.derive(schema, func(a *algebra, old *record.Schema) *record.Schema { return a.replacing(old, value) })
}

// Derive returns the schema of what Apply gives for records of a schema, and fields of another.
// If fields allows null, what they add is nullable.
func (in *Insert) Derive(schema, fields *record.Schema) Derived {
	if fields == nil {
		return Derived{}
	}
	var a algebra
	result := absent
	for _, choice := range fields.Choices() {
		derived := Derived{Schema: schema}
		if choice == nil || choice.Kind != record.Null {
			derived = in.derive(schema, func(a *algebra, old *record.Schema) *record.Schema { return a.inserted(old, choice) })
		}
		result, a.inexact = a.either(result, derived.Schema), a.inexact || derived.inexact
	}
	return a.derived(result)
}

func (a *algebra) inserted(old, fields *record.Schema) *record.Schema {
	if fields == nil || fields.Kind != record.Record {
		return nil
	}
	return a.eachContainer(old, func(container *record.Schema) *record.Schema {
		if container.Kind == record.Record {
			return a.withFields(container, fields.Fields, true)
		}
		elem := container.Elem
		for _, f := range fields.Fields {
			elem = a.either(elem, f.Type)
		}
		return withElem(container, elem)
	})
}

// A leaf gives the type of a place after a write, from its type before, which may be absent.
type leaf func(a *algebra, old *record.Schema) *record.Schema

func (t *target) derive(schema *record.Schema, write leaf) Derived {
	if schema == nil {
		return Derived{}
	}
	s, root := newSurvey([]*route{t.head}, false, schema)
	s.mark(func(v *visit) bool { return v.selected != never })
	var derive func(v *visit) *record.Schema
	derive = func(v *visit) *record.Schema {
		old := v.schema
		if v.marked && v.children != nil {
			old = s.variant(v, func(variant *record.Schema) { fillParts(variant, v.children, derive) })
		}
		if v.selected == never {
			return old
		}
		written := s.writtenAt(old, t.tail, write)
		if v.selected == sometimes || len(t.head.steps) > 0 && old.AllowsNull() {
			return s.either(old, written)
		}
		return written
	}
	return s.derived(derive(root))
}

func fillParts(s *record.Schema, children []*visit, derive func(*visit) *record.Schema) {
	s.Fields, s.Branches = slices.Clone(s.Fields), slices.Clone(s.Branches)
	for i, child := range children {
		switch s.Kind {
		case record.Record:
			s.Fields[i] = retyped(s.Fields[i], derive(child))
		case record.Union:
			s.Branches[i] = derive(child)
		default:
			s.Elem = derive(child)
		}
	}
}

// writtenAt returns the type of a value of type old after a write to the field that names lead to.
func (a *algebra) writtenAt(old *record.Schema, names []string, write leaf) *record.Schema {
	if len(names) == 0 {
		return write(a, old)
	}
	return a.eachContainer(old, func(container *record.Schema) *record.Schema {
		was := absent
		if container.Kind == record.Map {
			elem := a.either(container.Elem, a.writtenAt(container.Elem, names[1:], write))
			return withElem(container, a.either(elem, a.writtenAt(absent, names[1:], write)))
		}
		if i := container.FieldIndex(names[0]); i >= 0 {
			was = container.Fields[i].Type
		}
		return a.withFields(container, []record.Field{newField(names[0], a.writtenAt(was, names[1:], write))}, true)
	})
}

// eachContainer edits the choices of old that can take fields, and the record that is created for a null.
func (a *algebra) eachContainer(old *record.Schema, edit func(*record.Schema) *record.Schema) *record.Schema {
	choices := slices.Clone(old.Choices())
	if slices.Contains(choices, nil) {
		return nil
	}
	if old.Kind == record.Null {
		return edit(recordOf())
	}
	hasMap := false
	for i, choice := range choices {
		if choice.Kind.IsNamed() {
			choices[i], hasMap = edit(choice), hasMap || choice.Kind == record.Map
		}
	}
	result := old
	if !slices.Equal(choices, old.Choices()) {
		result = oneOf(choices)
	}
	if old.AllowsNull() && !hasMap {
		return a.either(result, edit(recordOf()))
	}
	return result
}

func withElem(collection, elem *record.Schema) *record.Schema {
	if elem == collection.Elem {
		return collection
	}
	result := reshaped(collection)
	result.Elem = elem
	return result
}
