package grok

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"partitioner/record"
)

// The fields that no capture fills.
const (
	traceField = "stackTrace"
	rawField   = "_raw"
)

// A field is either a record of other fields, or the place of the captures that share a name.
type field struct {
	name     string
	children []*field
	captures []int
}

// fieldsOf arranges captures in a record, in the order of their first appearance.
func fieldsOf(captures []capture) (*field, error) {
	root := &field{}
	for i, c := range captures {
		at := root
		for depth, name := range c.path {
			index := slices.IndexFunc(at.children, func(f *field) bool { return f.name == name })
			if index < 0 {
				index, at.children = len(at.children), append(at.children, &field{name: name})
			}
			at = at.children[index]
			if last := depth == len(c.path)-1; last && at.children != nil || !last && at.captures != nil {
				return nil, fmt.Errorf("%q is captured both as a value and as a record of other captures", strings.Join(c.path[:depth+1], "."))
			}
		}
		at.captures = append(at.captures, i)
	}
	return root, nil
}

// entries returns the fields of a record, given the value of each capture, with room for one more.
func (f *field) entries(arena *record.Arena, values []record.Value) []record.Entry {
	entries := arena.Entries(len(f.children) + 1)
	for _, child := range f.children {
		entries = append(entries, record.Entry{Name: child.name, Value: child.value(arena, values)})
	}
	return entries
}

// value is a list only where several captures of one name took part in the match.
func (f *field) value(arena *record.Arena, values []record.Value) record.Value {
	switch len(f.captures) {
	case 0:
		return arena.Build(record.Record, f.entries(arena, values))
	case 1:
		return values[f.captures[0]]
	}
	found := arena.Entries(len(f.captures))
	for _, i := range f.captures {
		if !values[i].IsNull() {
			found = append(found, record.Entry{Value: values[i]})
		}
	}
	switch len(found) {
	case 0:
		return record.Value{}
	case 1:
		return found[0].Value
	default:
		return arena.Build(record.List, found)
	}
}

// convert gives captured text its type. Empty text is null in any type but string.
func (c *capture) convert(text string) (record.Value, bool) {
	if c.quoted && len(text) >= 2 {
		text = text[1 : len(text)-1]
	}
	switch {
	case c.kind == record.String:
		return record.StringValue(text), true
	case text == "":
		return record.Value{}, true
	case c.kind == record.Int:
		n, err := strconv.ParseInt(text, 10, 64)
		return record.IntValue(n), err == nil
	case c.kind == record.Double:
		f, err := strconv.ParseFloat(text, 64)
		return record.DoubleValue(f), err == nil && !math.IsNaN(f) && !math.IsInf(f, 0)
	default:
		isTrue := strings.EqualFold(text, "true")
		return record.BoolValue(isTrue), isTrue || strings.EqualFold(text, "false")
	}
}

// describe adds the fields of f to a record's schema, which may hold those of other expressions already.
func (f *field) describe(schema *record.Schema, captures []capture) {
	for _, child := range f.children {
		union := nullableField(schema, child.name)
		if child.captures == nil {
			child.describe(branch(union, record.Record), captures)
		}
		for _, i := range child.captures {
			branch(union, captures[i].kind)
		}
		if len(child.captures) < 2 {
			continue
		}
		list := branch(union, record.List)
		for _, i := range child.captures {
			if kind := captures[i].kind; list.Elem == nil {
				list.Elem = &record.Schema{Kind: kind}
			} else if list.Elem.Kind != kind {
				list.Elem = &record.Schema{Kind: record.Union, Branches: list.Elem.Choices()}
				branch(list.Elem, kind)
			}
		}
	}
}

// nullableField returns the union that is a field's type, adding the field if it is new.
func nullableField(schema *record.Schema, name string) *record.Schema {
	if i := schema.FieldIndex(name); i >= 0 {
		return schema.Fields[i].Type
	}
	union := &record.Schema{Kind: record.Union, Branches: []*record.Schema{{Kind: record.Null}}}
	schema.Fields = append(schema.Fields, record.OptionalField(name, union))
	return union
}

// branch returns a union's branch of a kind, adding it if it is new.
func branch(union *record.Schema, kind record.Kind) *record.Schema {
	i := slices.IndexFunc(union.Branches, func(s *record.Schema) bool { return s.Kind == kind })
	if i < 0 {
		i, union.Branches = len(union.Branches), append(union.Branches, &record.Schema{Kind: kind})
	}
	return union.Branches[i]
}
