package recordpath

import (
	"slices"

	"partitioner/internal/suggest"
	"partitioner/record"
)

// A Type describes what a path selects.
type Type struct {
	// Schema describes each value, and allows null if one can be. It is nil if only the data can tell.
	Schema *record.Schema
	// Optional and Many tell whether the path can select no value, and more than one.
	Optional, Many bool
}

// Check holds p against the schemas of a record and its key, either of which may be
// nil. It returns p's type, and an error for each step that no such record can satisfy.
func (p *Path) Check(value, key *record.Schema) (Type, []*Error) {
	return p.checkFrom(shape{schema: value}, value, key)
}

// CheckAt is Check for SelectAt, at the locations that target selects. It leaves out target's own errors.
func (p *Path) CheckAt(target *Path, value, key *record.Schema) (Type, []*Error) {
	at := (&checker{path: target, key: key}).checkAt(value, target.root)
	at.optional, at.many, at.lacking = false, false, false
	return p.checkFrom(at, value, key)
}

func (p *Path) checkFrom(current shape, value, key *record.Schema) (Type, []*Error) {
	c := &checker{path: p, key: key, root: shape{schema: value}, current: current}
	result := p.root.check(c)
	return Type{Schema: result.schema, Optional: result.optional, Many: result.many}, c.problems
}

type checker struct {
	path          *Path
	key           *record.Schema
	root, current shape
	problems      []*Error
}

// A shape is a Type that knows the shape of its parent, where that is known.
type shape struct {
	schema         *record.Schema
	optional, many bool
	parent         *shape
	// lacking is set once a step has been reported, so that the steps after it are not.
	lacking bool
}

// firstOrNull is the type of the first value, where none counts as null.
func (s shape) firstOrNull() *record.Schema {
	if s.optional {
		return s.schema.OrNull()
	}
	return s.schema
}

func (c *checker) checkAt(root *record.Schema, n node) shape {
	defer func(root, current shape) { c.root, c.current = root, current }(c.root, c.current)
	c.root = shape{schema: root}
	c.current = c.root
	return n.check(c)
}

func (c *checker) all(nodes []node) []shape {
	shapes := make([]shape, len(nodes))
	for i, n := range nodes {
		shapes[i] = n.check(c)
	}
	return shapes
}

func (w *walk) check(c *checker) shape {
	at := c.root
	if w.relative {
		at = c.current
	}
	for i := range w.steps {
		at = w.steps[i].check(c, at, i == 0 && !w.relative)
	}
	return at
}

func (st *step) check(c *checker, in shape, atRoot bool) shape {
	out := shape{optional: true, many: true, parent: &in, lacking: in.lacking}
	var types []*record.Schema
	switch st.Kind {
	case Predicate:
		outer := c.current
		c.current = shape{schema: in.schema, parent: in.parent, lacking: in.lacking}
		st.test.check(c)
		c.current, in.optional = outer, true
		return in
	case Parent:
		if in.parent == nil {
			return shape{optional: true, many: in.many}
		}
		out = *in.parent
		out.optional, out.many = in.optional, in.many
		return out
	case Child:
		return st.checkNames(c, in)
	case Descendant:
		out.parent, types = nil, st.checkDescendants(c, &out, in, atRoot)
	default:
		types = st.checkEntries(c, &out, in)
		out.many = in.many || st.Kind != Index || len(st.Ranges) > 1 || st.Ranges[0].From != st.Ranges[0].To
	}
	out.schema = record.UnionOf(types...)
	return out
}

func (c *checker) report(st *step, out *shape, format string, args ...any) {
	if !out.lacking {
		c.problems = append(c.problems, c.path.errorAt(st.at, format, args...))
	}
}

func (st *step) checkNames(c *checker, in shape) shape {
	out := shape{optional: in.optional, many: in.many || len(st.Names) > 1, parent: &in, lacking: in.lacking}
	var types []*record.Schema
	anyFound := false
	for _, name := range st.Names {
		found := false
		for _, choice := range in.schema.Choices() {
			switch {
			case choice == nil:
				types, found, out.optional = append(types, nil), true, out.optional || st.bracketed
			case choice.Kind == record.Map:
				types, found = append(types, choice.Elem.OrNull()), true
			case choice.Kind == record.Record && choice.FieldIndex(name) >= 0:
				types, found = append(types, choice.Fields[choice.FieldIndex(name)].Type), true
			case choice.Kind != record.Record && st.bracketed:
				out.optional = true
			default:
				types = append(types, primitives[record.Null])
			}
		}
		if !found {
			c.report(st, &out, "the schema has no field %q here%s", name, adviceFor(name, in.schema))
		}
		anyFound = anyFound || found
	}
	out.schema, out.lacking = record.UnionOf(types...), out.lacking || !anyFound
	return out
}

func adviceFor(name string, parent *record.Schema) string {
	var known []string
	advice := ""
	for _, choice := range withoutNull(parent) {
		for _, f := range choice.Fields {
			known = append(known, f.Name)
		}
		if choice.Kind == record.List {
			advice = "; this is a list, so write [*] before /" + name
		} else if advice == "" && choice.Kind.IsScalar() {
			advice = "; the parent's type is " + choice.Kind.String()
		}
	}
	if len(known) > 0 {
		return suggest.Clause(name, known)
	}
	return advice
}

func (st *step) checkEntries(c *checker, out *shape, in shape) (types []*record.Schema) {
	found := false
	for _, choice := range in.schema.Choices() {
		switch {
		case choice == nil:
			types, found = append(types, nil), true
		case choice.Kind == record.List && st.Kind != Fields, choice.Kind == record.Map && st.Kind != Index:
			types, found = append(types, choice.Elem), true
		case choice.Kind == record.Record && st.Kind != Index:
			found = true
			for _, f := range choice.Fields {
				types = append(types, f.Type)
			}
		}
	}
	if !found {
		c.report(st, out, "%s", wrongParents[st.Kind])
		out.lacking = true
	}
	if st.Kind == Fields {
		return withoutNull(record.UnionOf(types...))
	}
	return types
}

var wrongParents = map[StepKind]string{
	Fields:  "the schema has no record or map here; a list's entries are [*]",
	Entries: "the schema has no list, map or record here",
	Index:   "the schema has no list here",
}

func (st *step) checkDescendants(c *checker, out *shape, in shape, atRoot bool) (types []*record.Schema) {
	var known []string
	seen := make(map[*record.Schema]bool)
	var visit func(s *record.Schema)
	visit = func(s *record.Schema) {
		if seen[s] {
			return
		}
		if seen[s] = true; s == nil {
			types = append(types, nil)
			return
		}
		for _, branch := range s.Branches {
			visit(branch)
		}
		for _, f := range s.Fields {
			if known = append(known, f.Name); st.Names == nil || st.Names[0] == f.Name {
				types = append(types, f.Type)
			}
			visit(f.Type)
		}
		if s.Kind == record.Map {
			types = append(types, s.Elem)
		}
		if s.Kind == record.Map || s.Kind == record.List {
			visit(s.Elem)
		}
	}
	isList := func(s *record.Schema) bool { return s != nil && s.Kind == record.List && !atRoot }
	for _, choice := range in.schema.Choices() {
		if !isList(choice) {
			visit(choice)
		}
	}
	if len(types) == 0 {
		switch {
		case slices.ContainsFunc(in.schema.Choices(), isList):
			c.report(st, out, "this is a list, so write [*] before //")
		case st.Names == nil:
			c.report(st, out, "the schema has no fields below here")
		default:
			c.report(st, out, "the schema has no field %q anywhere below here%s", st.Names[0], suggest.Clause(st.Names[0], known))
		}
		out.lacking = true
	}
	return withoutNull(record.UnionOf(types...))
}
