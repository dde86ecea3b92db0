package jsonschema

import (
	"reflect"
	"slices"

	validator "github.com/santhosh-tekuri/jsonschema/v6"

	"partitioner/record"
)

// A shape accepts values by a schema's structure, without the copy that the validator needs.
// It hands the validator any part with other rules. What it does not accept may still be valid.
type shape struct {
	schema *validator.Schema
	// byKind holds the shape that decides on each kind of value: itself, a branch of a choice, or nil.
	byKind [record.Union]*shape

	properties map[string]property
	required   int
	closed     bool
	// items is for a list's entries, and others for unlisted properties. Each is nil if anything goes.
	items, others *shape
}

type property struct {
	*shape
	required bool
}

var kindsOfType = map[string][]record.Kind{
	"null": {record.Null}, "boolean": {record.Bool}, "integer": {record.Int}, "number": {record.Int, record.Double, record.Decimal},
	"string": {record.String, record.Bytes, record.Date, record.Time, record.Timestamp},
	"array":  {record.List}, "object": {record.Record, record.Map},
}

// The fields of validator.Schema that a shape can stand for, or that are no rules.
var (
	annotations = []string{"DraftVersion", "Location", "ID", "Anchor", "Title", "Description", "Default", "Comment", "ReadOnly", "WriteOnly", "Examples", "Deprecated"}
	structure   = []string{"Types", "Properties", "Required", "AdditionalProperties", "Items", "Items2020"}
)

// hasOnly looks at every field, so that a rule that the validator learns later is not skipped.
func hasOnly(s *validator.Schema, fields ...string) bool {
	for field, value := range reflect.ValueOf(s).Elem().Fields() {
		if field.IsExported() && !value.IsZero() && !slices.Contains(annotations, field.Name) && !slices.Contains(fields, field.Name) {
			return false
		}
	}
	return true
}

type shapes map[*validator.Schema]*shape

func (known shapes) of(s *validator.Schema) *shape {
	if s == nil {
		return nil
	}
	s = throughRefs(s)
	if known[s] != nil {
		return known[s]
	}
	sh := &shape{schema: s}
	known[s] = sh
	if _, isTuple := s.Items.([]*validator.Schema); hasOnly(s, structure...) && !isTuple {
		known.fill(sh, s)
	} else if hasOnly(s, "OneOf") || hasOnly(s, "AnyOf") {
		known.choose(sh, slices.Concat(s.OneOf, s.AnyOf))
	}
	return sh
}

func throughRefs(s *validator.Schema) *validator.Schema {
	for i := 0; i < record.MaxDepth && s.Ref != nil && hasOnly(s, "Ref"); i++ {
		s = s.Ref
	}
	return s
}

func (known shapes) fill(sh *shape, s *validator.Schema) {
	for name, kinds := range kindsOfType {
		if s.Types == nil || slices.Contains(s.Types.ToStrings(), name) {
			for _, kind := range kinds {
				sh.byKind[kind] = sh
			}
		}
	}
	items, _ := s.Items.(*validator.Schema)
	if items == nil {
		items = s.Items2020
	}
	others, _ := s.AdditionalProperties.(*validator.Schema)
	sh.items, sh.others, sh.closed = known.of(items), known.of(others), s.AdditionalProperties == false
	sh.properties, sh.required = make(map[string]property, len(s.Properties)), len(s.Required)
	for name, schema := range s.Properties {
		sh.properties[name] = property{shape: known.of(schema)}
	}
	for _, name := range s.Required {
		if listed, found := sh.properties[name]; found {
			sh.properties[name] = property{listed.shape, true}
		} else {
			sh.byKind[record.Record], sh.byKind[record.Map] = nil, nil
		}
	}
}

// choose serves a choice whose branches are told apart by their types, as in "null or a string".
func (known shapes) choose(sh *shape, branches []*validator.Schema) {
	var types []string
	for _, branch := range branches {
		if branch = throughRefs(branch); branch.Types == nil || branch.Ref != nil {
			return
		}
		for _, name := range branch.Types.ToStrings() {
			if name == "integer" {
				name = "number"
			}
			if slices.Contains(types, name) {
				return
			}
			types = append(types, name)
		}
	}
	for _, branch := range branches {
		for _, name := range throughRefs(branch).Types.ToStrings() {
			for _, kind := range kindsOfType[name] {
				sh.byKind[kind] = known.of(branch)
			}
		}
	}
}

func (sh *shape) accepts(v record.Value) bool {
	if sh == nil {
		return true
	}
	kind := v.Kind()
	decider := sh.byKind[kind]
	if _, isLiteral := v.Literal(); kind == record.Double && !isLiteral {
		decider = nil // it may be NaN, which is written as a string
	}
	switch {
	case decider == nil:
		instance, err := generic(v)
		return err == nil && sh.schema.Validate(instance) == nil
	case decider != sh:
		return decider.accepts(v)
	case kind.IsScalar():
		return true
	}
	found := 0
	for name, child, at := v.Next(0); at != 0; name, child, at = v.Next(at) {
		next := property{shape: sh.items}
		if kind != record.List {
			var listed bool
			if next, listed = sh.properties[name]; !listed {
				if next.shape = sh.others; sh.closed {
					return false
				}
			}
		}
		if !next.accepts(child) {
			return false
		}
		if next.required {
			found++
		}
	}
	return kind == record.List || found == sh.required
}
