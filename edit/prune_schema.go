package edit

import (
	"slices"

	"partitioner/codec/json"
	"partitioner/record"
	"partitioner/recordpath"
)

// Derive returns the schema of what Apply gives for records of a schema. A field that
// goes from only some of the records of its type stays, and becomes nullable.
func (p *Prune) Derive(schema *record.Schema) Derived {
	if schema == nil {
		return Derived{}
	}
	s, root := newSurvey(p.routes, p.keep, schema)
	for _, r := range p.routes {
		// These steps skip nulls, which then stay in a record whose schema has lost the field.
		s.inexact = s.inexact || slices.ContainsFunc(r.steps, func(step recordpath.Step) bool {
			return step.Kind == recordpath.Fields || step.Kind == recordpath.Descendant
		})
	}
	d := pruning{s, p.keep}
	s.mark(d.matters)
	derived := s.derived(d.derive(root))
	if derived.Schema != schema {
		derived.narrowing = p.narrowingOf(schema)
	}
	return derived
}

// A pruning derives a schema. It marks the visits that a remove alters, or that a keep retains.
type pruning struct {
	*survey
	keep bool
}

func (d pruning) matters(v *visit) bool {
	if d.keep {
		return v.selected != never || v.schema == nil && len(v.onward) > 0 || d.firmlyOpened(v) != never
	}
	return v.schema != nil && v.schema.Kind != record.Union &&
		slices.ContainsFunc(v.children, func(child *visit) bool { return child.selected != never })
}

// firmlyOpened tells whether a keep retains a container even if nothing in it is selected.
func (d pruning) firmlyOpened(v *visit) (opened certainty) {
	for _, p := range v.onward {
		r := d.routes[p.route]
		if v.schema == nil || p.inside || p.taken >= r.firm || !opens(r.steps[p.taken], v.schema.Kind) {
			continue
		}
		if !p.partial {
			return always
		}
		opened = sometimes
	}
	return opened
}

// survives tells whether the values of a visit are still there after the edit.
func (d pruning) survives(v *visit) certainty {
	switch {
	case !d.keep:
		return always - v.selected
	case !v.marked:
		return never
	case v.selected == always, d.firmlyOpened(v) == always:
		return always
	case v.schema == nil || v.schema.Kind != record.Union || v.children == nil:
		return sometimes
	}
	for _, branch := range v.children {
		if d.survives(branch) != always {
			return sometimes
		}
	}
	return always
}

// untouched reports whether the values of a visit that survive are as they were.
func (d pruning) untouched(v *visit) bool {
	return v.children == nil || !d.keep && !v.marked || d.keep && v.selected == always
}

func (d pruning) derive(v *visit) *record.Schema {
	if d.untouched(v) {
		return v.schema
	}
	return d.variant(v, func(s *record.Schema) {
		switch s.Kind {
		case record.Record:
			s.Fields = d.fields(v)
		case record.Union:
			s.Branches = nil
			for _, branch := range v.children {
				if !d.keep || branch.marked || branch.schema.Kind == record.Null {
					s.Branches = append(s.Branches, d.derive(branch))
				}
			}
		default:
			if s.Elem = null; !d.keep || v.children[0].marked {
				s.Elem = d.derive(v.children[0])
			}
		}
	})
}

func (d pruning) fields(v *visit) (fields []record.Field) {
	for i, child := range v.children {
		survives := d.survives(child)
		if survives == never {
			d.inexact = d.inexact || d.keep && len(child.onward) > 0
			continue
		}
		field := v.schema.Fields[i]
		field.Type = d.derive(child)
		if text, has := defaultOf(field); has && !d.untouched(child) {
			field = withDefault(field, d.defaultText(text, child))
		}
		if survives == sometimes {
			field = d.optional(field)
		}
		fields = append(fields, field)
	}
	return fields
}

// defaultText edits a default as its field was edited, or returns "" if it cannot stand.
func (d pruning) defaultText(text string, v *visit) string {
	arena := new(record.Arena)
	value, err := json.Parse(arena, []byte(text))
	if err != nil {
		return ""
	}
	value, ok := d.defaultValue(arena, value, v)
	if !ok {
		return ""
	}
	edited, _ := json.Append(nil, value) // on an error there is no text
	return string(edited)
}

func (d pruning) defaultValue(arena *record.Arena, value record.Value, v *visit) (_ record.Value, ok bool) {
	if value.IsNull() || d.untouched(v) {
		return value, true
	}
	if v.schema.Kind == record.Union { // whose default is of the first branch
		if first := v.children[0]; !d.keep || first.marked {
			return d.defaultValue(arena, value, first)
		}
		return value, false
	}
	if value.Kind().IsScalar() {
		return value, false
	}
	var entries []record.Entry
	for name, child := range value.Children() {
		index := 0
		if v.schema.Kind == record.Record {
			if index = v.schema.FieldIndex(name); index < 0 {
				continue
			}
		}
		// A field that is left out falls back on its own default, which is null if it became optional.
		below := v.children[index]
		switch survives := d.survives(below); {
		case survives == always:
			if child, ok = d.defaultValue(arena, child, below); !ok {
				return value, false
			}
			entries = append(entries, record.Entry{Name: name, Value: child})
		case survives == sometimes && v.schema.Kind == record.Record && below.schema.AllowsNull():
			if !child.IsNull() {
				return value, false
			}
			entries = append(entries, record.Entry{Name: name})
		}
	}
	return arena.Build(value.Kind(), entries), true
}
