package edit

import (
	"slices"

	"partitioner/record"
	"partitioner/recordpath"
)

// Derive returns the schema of the records that Apply gives for a record of a schema.
func (s *Split) Derive(schema *record.Schema) Derived {
	if schema == nil {
		return Derived{}
	}
	d := splitting{Split: s, root: schema, result: absent}
	if s.route == nil {
		list, _ := s.path.Check(schema, nil)
		d.levels = []*record.Schema{schema}
		d.list(list.Schema)
	} else {
		_, root := newSurvey([]*route{s.route}, false, schema)
		d.walk(root, map[*visit]bool{})
	}
	if d.result == absent {
		return Derived{} // every record is bad
	}
	return d.derived(d.result)
}

// A splitting follows every way that a split can take through a schema, and merges what each gives.
type splitting struct {
	*Split
	algebra
	root   *record.Schema
	levels []*record.Schema
	result *record.Schema
	ways   int
}

// maxWays bounds the ways that are followed. Beyond it, the schema counts as not derivable.
const maxWays = 1 << 14

func (d *splitting) walk(v *visit, onTheWay map[*visit]bool) {
	if v.selected == never && len(v.onward) == 0 {
		return
	}
	if d.ways++; v.schema == nil || d.ways > maxWays || onTheWay[v] && d.ScalarParents {
		d.result = nil
	}
	if d.result == nil || onTheWay[v] {
		return
	}
	if v.selected != never {
		d.selected(v.schema)
	}
	depth := len(d.levels)
	if v.schema.Kind != record.Union {
		d.levels = append(d.levels, v.schema)
	}
	onTheWay[v] = true
	for _, child := range v.children {
		d.walk(child, onTheWay)
	}
	d.levels, onTheWay[v] = d.levels[:depth], false
}

func (d *splitting) selected(t *record.Schema) {
	if last := len(d.levels) - 1; !d.route.static && last >= 0 && d.levels[last].Kind == record.List {
		d.entry(t, d.levels[last])
	} else {
		d.list(t)
	}
}

func (d *splitting) list(t *record.Schema) {
	for _, choice := range t.Choices() {
		if choice == nil || choice.Kind == record.List {
			d.entry(choice, choice)
		}
	}
}

func (d *splitting) entry(t, list *record.Schema) {
	for _, choice := range t.Choices() {
		switch {
		case choice == nil:
			d.result = nil
		case choice.Kind == record.List:
			d.entry(choice.Elem, list)
		case choice.Kind.IsNamed():
			d.add(d.withExtras(choice, list))
		default:
			d.add(d.withExtras(recordOf(newField(scalarField, choice)), list))
		}
	}
}

// add merges all the kinds of entry into one record, since a message's schema is not a union.
func (d *splitting) add(t *record.Schema) {
	switch {
	case d.result == absent:
		d.result = t
	case d.result == nil || t == nil || d.result.Kind != t.Kind:
		d.result = nil
	default:
		d.result = d.merge(d.result, t)
	}
}

func (d *splitting) withExtras(entry, list *record.Schema) *record.Schema {
	if !d.ScalarParents && !d.WithList && len(d.includes) == 0 {
		return entry
	}
	if entry.Kind == record.Map {
		return nil
	}
	if d.WithList {
		entry = d.withFields(entry, []record.Field{newField(d.listName, list)}, false)
	}
	// An extra that is only sometimes there leaves room for a shallower one of its name.
	var fields []record.Field
	index, certain := map[string]int{}, map[string]bool{}
	add := func(f record.Field, always bool) {
		if i, clash := index[f.Name]; !clash {
			index[f.Name], fields = len(fields), append(fields, f)
		} else if !certain[f.Name] {
			fields[i] = retyped(fields[i], d.either(fields[i].Type, f.Type))
		}
		certain[f.Name] = certain[f.Name] || always
	}
	includes := d.includes
	for depth := len(d.levels) - 1; depth >= -1; depth-- {
		for ; len(includes) > 0 && includes[0].depth > depth; includes = includes[1:] {
			t, mayBeMissing := d.includeType(includes[0])
			skipped := mayBeMissing && d.NullSafe || t.AllowsNull() && !d.ShowNulls
			add(newField(includes[0].name, t), !skipped)
		}
		if depth < 0 || !d.ScalarParents {
			continue
		}
		if level := d.levels[depth]; level.Kind == record.Map && scalarPart(level.Elem) != absent {
			return nil
		}
		for _, f := range d.levels[depth].Fields {
			if part := scalarPart(f.Type); part != absent {
				add(retyped(f, part), part == f.Type)
			}
		}
	}
	for i, f := range fields {
		if !certain[f.Name] {
			fields[i] = d.optional(f)
		}
	}
	return d.withFields(entry, fields, false)
}

// scalarPart returns the scalar choices of a type, or absent if it has none.
func scalarPart(t *record.Schema) *record.Schema {
	choices := slices.DeleteFunc(slices.Clone(t.Choices()), func(c *record.Schema) bool { return c != nil && !c.Kind.IsScalar() })
	switch len(choices) {
	case 0:
		return absent
	case len(t.Choices()):
		return t
	}
	return oneOf(choices)
}

func (d *splitting) includeType(in include) (_ *record.Schema, mayBeMissing bool) {
	if in.names == nil {
		t, _ := in.path.Check(d.root, nil)
		return in.gather.Type(recordpath.Type{Schema: t.Schema, Many: t.Many}), t.Optional || t.Many
	}
	t := d.root
	if in.level > 0 {
		t = d.levels[in.level]
	}
	for _, name := range in.names {
		next := absent
		for _, choice := range t.Choices() {
			switch {
			case choice == nil:
				return nil, true
			case choice.Kind == record.Map:
				next, mayBeMissing = d.either(next, choice.Elem), true
			case choice.FieldIndex(name) >= 0:
				next = d.either(next, choice.Fields[choice.FieldIndex(name)].Type)
			default:
				mayBeMissing = true
			}
		}
		t = next
	}
	if t == absent {
		return null, true
	}
	return t, mayBeMissing
}
