package edit

import (
	"slices"

	"partitioner/record"
)

// null is the type of null, and absent that of a field that does not exist.
var null, absent = &record.Schema{Kind: record.Null}, &record.Schema{Kind: record.Null}

// An algebra combines schemas. Throughout, a nil schema is a type that is not known.
type algebra struct {
	// inexact tells that a record may lack a field of its schema, or have a null that is not in it.
	inexact  bool
	nullable map[*record.Schema]*record.Schema
	merging  map[[2]*record.Schema]bool
	// incomplete are the recursive records whose fields are still being derived, and so cannot be built on.
	incomplete map[*record.Schema]bool
}

func (a *algebra) derived(schema *record.Schema) Derived {
	return Derived{Schema: schema, inexact: a.inexact && schema != nil}
}

// reshaped copies a schema so that its parts can be replaced. The copy lacks the
// annotations that hold a whole value, which would no longer fit, and might leak.
func reshaped(s *record.Schema) *record.Schema {
	c := *s
	c.Props = withoutProp(withoutProp(s.Props, "connect.default"), "default")
	return &c
}

func withoutProp(props []record.Prop, name string) []record.Prop {
	return slices.DeleteFunc(slices.Clone(props), func(p record.Prop) bool { return p.Name == name })
}

func defaultOf(f record.Field) (text string, has bool) {
	for _, p := range f.Props {
		if p.Name == "default" {
			return p.JSON, true
		}
	}
	return "", false
}

// withDefault gives f a default, or none if text is empty.
func withDefault(f record.Field, text string) record.Field {
	if old, _ := defaultOf(f); old != text {
		if f.Props = withoutProp(f.Props, "default"); text != "" {
			f.Props = append(f.Props, record.Prop{Name: "default", JSON: text})
		}
	}
	return f
}

// retyped gives f another type. Its default stays if it surely fits.
func retyped(f record.Field, t *record.Schema) record.Field {
	if t == f.Type {
		return f
	}
	text, _ := defaultOf(f)
	was, first := f.Type.Choices()[0], t.Choices()[0]
	f.Type = t
	switch {
	case first == nil:
		text = ""
	case first.Kind == record.Null:
		text = "null"
	case first == was, text == "[]" && first.Kind == record.List, text == "{}" && first.Kind == record.Map:
	default:
		text = ""
	}
	return withDefault(f, text)
}

// optional lets f be missing from a record.
func (a *algebra) optional(f record.Field) record.Field {
	a.inexact = true
	if a.nullable == nil {
		a.nullable = map[*record.Schema]*record.Schema{}
	}
	if a.nullable[f.Type] == nil {
		a.nullable[f.Type] = f.Type.OrNull()
	}
	return retyped(f, a.nullable[f.Type])
}

func newField(name string, t *record.Schema) record.Field {
	return retyped(record.Field{Name: name}, t)
}

func recordOf(fields ...record.Field) *record.Schema {
	return &record.Schema{Kind: record.Record, Fields: fields}
}

func oneOf(choices []*record.Schema) *record.Schema {
	if len(choices) == 1 {
		return choices[0]
	}
	return &record.Schema{Kind: record.Union, Branches: choices}
}

// either returns a type that holds the values of both.
func (a *algebra) either(x, y *record.Schema) *record.Schema {
	switch {
	case x == y, y == absent:
		return x
	case x == absent:
		return y
	case x == nil, y == nil:
		return nil
	}
	choices := slices.Clone(x.Choices())
	for _, choice := range y.Choices() {
		switch i := slices.IndexFunc(choices, func(c *record.Schema) bool { return mergeable(c, choice) }); {
		case i >= 0:
			if choices[i] = a.merge(choices[i], choice); choices[i] == nil {
				return nil
			}
		case choice != nil && choice.Kind == record.Null:
			choices = slices.Insert(choices, 0, choice)
		default:
			choices = append(choices, choice)
		}
	}
	if slices.Equal(choices, x.Choices()) {
		return x
	}
	return oneOf(choices)
}

func mergeable(x, y *record.Schema) bool {
	switch {
	case x == nil || y == nil:
		return true
	case x.Kind != y.Kind:
		return false
	case x.Kind == record.Record:
		return x.Name == y.Name || x.Name == "" || y.Name == ""
	}
	return x.Name == y.Name && x.Unit == y.Unit && x.Local == y.Local && x.Scale == y.Scale
}

// merge is either, for two mergeable types.
func (a *algebra) merge(x, y *record.Schema) *record.Schema {
	pair := [2]*record.Schema{x, y}
	switch {
	case x == y:
		return x
	case x == nil, y == nil, a.merging[pair], a.incomplete[x], a.incomplete[y]:
		return nil
	case x.Kind.IsScalar():
		if x.Kind == record.Int && x.Size != 0 && y.Size == 0 || y.Precision > x.Precision {
			return y
		}
		return x
	}
	if a.merging == nil {
		a.merging = map[[2]*record.Schema]bool{}
	}
	a.merging[pair] = true
	defer delete(a.merging, pair)
	merged := reshaped(x)
	if x.Kind == record.Record {
		merged.Fields = a.mergeFields(x.Fields, y.Fields)
		if merged.Name == "" {
			merged.Name, merged.Props = y.Name, reshaped(y).Props
		}
	} else {
		merged.Elem = a.either(x.Elem, y.Elem)
	}
	if merged.Name == x.Name && sameParts(merged, x) {
		return x
	}
	return merged
}

func indexByName(fields []record.Field) map[string]int {
	index := make(map[string]int, len(fields))
	for i, f := range fields {
		index[f.Name] = i
	}
	return index
}

func (a *algebra) mergeFields(xs, ys []record.Field) (merged []record.Field) {
	inX, inY := indexByName(xs), indexByName(ys)
	for _, x := range xs {
		if i, both := inY[x.Name]; both {
			merged = append(merged, retyped(x, a.either(x.Type, ys[i].Type)))
		} else {
			merged = append(merged, a.optional(x))
		}
	}
	for _, y := range ys {
		if _, both := inX[y.Name]; !both {
			merged = append(merged, a.optional(y))
		}
	}
	return merged
}

// replacing returns the type of a place of type old once it holds a value of type t.
// It is old if that can hold the value, so that writing into a field need not alter the schema.
func (a *algebra) replacing(old, t *record.Schema) *record.Schema {
	if old == absent || t == nil {
		return t
	}
	if both := a.either(old, t); both == old || t.Kind == record.Null {
		return both
	}
	return t
}

// withFields returns base, a Record, with more fields. Where names clash, base's field stays unless they win.
func (a *algebra) withFields(base *record.Schema, fields []record.Field, win bool) *record.Schema {
	if a.incomplete[base] {
		return nil
	}
	result, index := reshaped(base), indexByName(base.Fields)
	result.Fields = slices.Clone(base.Fields)
	for _, f := range fields {
		if i, clash := index[f.Name]; !clash {
			result.Fields = append(result.Fields, f)
		} else if win {
			result.Fields[i] = retyped(base.Fields[i], f.Type)
		}
	}
	if sameParts(result, base) {
		return base
	}
	return result
}

// TypeOf returns the type of a constant, which has JSON's kinds.
func TypeOf(v record.Value) *record.Schema {
	t := &record.Schema{Kind: v.Kind()}
	switch v.Kind() {
	case record.Decimal:
		t.Precision = len(v.Str())
	case record.List:
		t.Elem = absent
		for _, entry := range v.Children() {
			t.Elem = new(algebra).either(t.Elem, TypeOf(entry))
		}
	case record.Record:
		for name, field := range v.Children() {
			t.Fields = append(t.Fields, newField(name, TypeOf(field)))
		}
	}
	return t
}
