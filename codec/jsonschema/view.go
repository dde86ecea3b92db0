package jsonschema

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	validator "github.com/santhosh-tekuri/jsonschema/v6"

	"partitioner/codec/json"
	"partitioner/record"
)

// A view is a JSON Schema as a record.Schema. What it cannot express is nil, which allows anything.
type view struct {
	root      *record.Schema
	nodes     map[*validator.Schema]*record.Schema
	rules     map[*record.Schema]objectRules
	documents map[string]record.Value // by URL, for the order of properties
}

type objectRules struct {
	required map[string]bool
	// declared has each property's own type, which allows null only if the JSON Schema does.
	declared map[string]*record.Schema
	closed   bool
}

func newView(root *validator.Schema, texts map[string]string) *view {
	v := &view{nodes: map[*validator.Schema]*record.Schema{}, rules: map[*record.Schema]objectRules{}, documents: map[string]record.Value{}}
	for address, text := range texts {
		v.documents[address], _ = json.Parse(new(record.Arena), []byte(text)) // without it, properties go by name
	}
	v.root = v.node(root)
	return v
}

// dereference follows schemas that are only a $ref.
func dereference(s *validator.Schema) *validator.Schema {
	for range record.MaxDepth {
		if s.Ref == nil || s.Types != nil || s.Properties != nil {
			break
		}
		s = s.Ref
	}
	return s
}

// parts returns s and every schema that a value of s must also fit.
func parts(all []*validator.Schema, s *validator.Schema) []*validator.Schema {
	if s == nil || slices.Contains(all, s) {
		return all
	}
	all = parts(append(all, s), s.Ref)
	for _, part := range s.AllOf {
		all = parts(all, part)
	}
	return all
}

func (v *view) node(s *validator.Schema) *record.Schema {
	if s == nil {
		return nil
	}
	s = dereference(s)
	if known, found := v.nodes[s]; found {
		return known
	}
	v.nodes[s] = nil // what a cycle sees, unless it passes through an object
	all := parts(nil, s)
	var branches []*record.Schema
	var object *record.Schema
	types := typesOf(all)
	for _, name := range types {
		branch := &record.Schema{Kind: kinds[name]}
		if name == "object" {
			object = branch
		}
		branches = append(branches, branch)
	}
	if len(types) == 0 {
		branches = v.choices(s)
	}
	node := union(branches)
	if object != nil && !hasProperties(all) && (len(s.OneOf) > 0 || len(s.AnyOf) > 0) {
		node = union(v.choices(s))
		v.nodes[s] = node
		return node
	}
	v.nodes[s] = node
	if object != nil {
		v.fillObject(object, all)
	}
	if i := slices.Index(types, "array"); i >= 0 {
		branches[i].Elem = v.node(itemsOf(all))
	}
	return node
}

var kinds = map[string]record.Kind{
	"null": record.Null, "boolean": record.Bool, "integer": record.Int, "number": record.Double,
	"string": record.String, "array": record.List, "object": record.Record,
}

func typesOf(all []*validator.Schema) []string {
	for _, s := range all {
		if s.Types != nil {
			return s.Types.ToStrings()
		}
	}
	for _, s := range all {
		switch {
		case s.Properties != nil:
			return []string{"object"}
		case s.Enum != nil && !slices.ContainsFunc(s.Enum.Values, func(v any) bool { _, isText := v.(string); return !isText }):
			return []string{"string"}
		}
	}
	return nil
}

func hasProperties(all []*validator.Schema) bool {
	return slices.ContainsFunc(all, func(s *validator.Schema) bool { return len(s.Properties) > 0 })
}

func itemsOf(all []*validator.Schema) *validator.Schema {
	for _, s := range all {
		items, _ := s.Items.(*validator.Schema)
		if items = cmp.Or(items, s.Items2020); items != nil && len(s.PrefixItems) == 0 {
			return items
		}
	}
	return nil
}

func (v *view) choices(s *validator.Schema) (branches []*record.Schema) {
	for _, choice := range slices.Concat(s.OneOf, s.AnyOf) {
		for _, branch := range v.node(choice).Choices() {
			if branch == nil {
				return nil
			}
			// Two branches of one scalar kind differ only in rules that the view leaves out.
			if !slices.ContainsFunc(branches, func(b *record.Schema) bool { return b == branch || b.Kind == branch.Kind && b.Kind.IsScalar() }) {
				branches = append(branches, branch)
			}
		}
	}
	return branches
}

func union(branches []*record.Schema) *record.Schema {
	switch len(branches) {
	case 0:
		return nil
	case 1:
		return branches[0]
	}
	return &record.Schema{Kind: record.Union, Branches: branches}
}

func (v *view) fillObject(object *record.Schema, all []*validator.Schema) {
	if !hasProperties(all) {
		values, _ := all[0].AdditionalProperties.(*validator.Schema)
		object.Kind = record.Map
		if len(all[0].PatternProperties) == 0 {
			object.Elem = v.node(values)
		}
		return
	}
	rules := objectRules{required: map[string]bool{}, declared: map[string]*record.Schema{}}
	for _, s := range all {
		for _, name := range s.Required {
			rules.required[name] = true
		}
		rules.closed = rules.closed || s.AdditionalProperties == false && len(s.PatternProperties) == 0
	}
	// Properties that only some values have are fields too.
	for _, s := range all {
		for _, branch := range slices.Concat(s.OneOf, s.AnyOf, []*validator.Schema{s.Then, s.Else}) {
			all = parts(all, branch)
		}
	}
	for _, s := range all {
		for _, name := range v.propertyNames(s) {
			if _, seen := rules.declared[name]; seen {
				continue
			}
			field := record.Field{Name: name, Type: v.node(s.Properties[name])}
			if rules.declared[name] = field.Type; !rules.required[name] {
				field.Type = field.Type.OrNull()
			}
			object.Fields = append(object.Fields, field)
		}
	}
	v.rules[object] = rules
}

// propertyNames lists the properties of s in the order written, which the compiled schema has lost.
func (v *view) propertyNames(s *validator.Schema) []string {
	address, pointer, _ := strings.Cut(s.Location, "#")
	written := v.documents[address]
	for _, token := range strings.Split(pointer+"/properties", "/")[1:] {
		token, _ = url.PathUnescape(token)
		written = childAt(written, strings.NewReplacer("~1", "/", "~0", "~").Replace(token))
	}
	var names []string
	for name := range written.Children() {
		if s.Properties[name] != nil {
			names = append(names, name)
		}
	}
	if len(names) != len(s.Properties) {
		return slices.Sorted(maps.Keys(s.Properties))
	}
	return names
}

func childAt(parent record.Value, token string) record.Value {
	child, _ := parent.Child(token)
	if index, err := strconv.Atoi(token); err == nil && parent.Kind() == record.List {
		for _, child = range parent.Children() {
			if index--; index < 0 {
				break
			}
		}
	}
	return child
}

// Holds says why no value of edited, a schema derived from s.Schema(), can be valid, if that is so.
func (s *Schema) Holds(edited *record.Schema) error {
	return record.WalkPairs(s.view.root, edited, func(path string, own, edited *record.Schema) error {
		rules := s.view.rules[own]
		unlisted, lacking := edited.FieldsNotIn(own), own.FieldsNotIn(edited)
		if rules.closed && len(unlisted) > 0 {
			return fmt.Errorf("it has no field %s/%s, and additionalProperties is false", path, unlisted[0])
		}
		for _, name := range lacking {
			if rules.required[name] {
				return fmt.Errorf("it requires %s/%s", path, name)
			}
		}
		return nil
	})
}
