package edit

import (
	"fmt"
	"slices"

	"partitioner/record"
	"partitioner/recordpath"
)

// A certainty tells of how many values of a type something is true.
type certainty uint8

const (
	never certainty = iota
	sometimes
	always
)

// A progress is how far one route has come.
type progress struct {
	route, taken int
	// inside tells that the next step is a descendant step that has already gone down a level.
	inside bool
	// partial tells that the route has led to only some of the values of the type.
	partial bool
}

// A visit is a schema node together with the routes that reach it. One node may have
// several visits, as when a named type is edited in only one of its places. They form
// a graph, which is cyclic where a recursive type meets a descendant step.
type visit struct {
	schema   *record.Schema
	selected certainty
	onward   []progress
	// children go with the schema's Fields, Elem or Branches.
	children, parents []*visit

	marked  bool
	derived *record.Schema
	// cited tells that derived was handed out again, perhaps before it was complete.
	cited bool
}

type visitKey struct {
	schema *record.Schema
	state  string
}

// A survey is the graph of visits for some routes over one schema.
type survey struct {
	algebra
	routes []*route
	// inherits makes all that lies below a selected value count as selected.
	inherits bool
	visits   map[visitKey]*visit
	order    []*visit
	variants map[*record.Schema][]*record.Schema
}

func newSurvey(routes []*route, inherits bool, schema *record.Schema) (*survey, *visit) {
	s := &survey{routes: routes, inherits: inherits, visits: map[visitKey]*visit{}, variants: map[*record.Schema][]*record.Schema{}}
	s.incomplete = map[*record.Schema]bool{}
	start := make([]progress, len(routes))
	for i := range routes {
		start[i].route = i
	}
	return s, s.visit(schema, start, never)
}

func (s *survey) visit(schema *record.Schema, arrived []progress, selected certainty) *visit {
	var onward []progress
	for _, p := range arrived {
		switch r := s.routes[p.route]; {
		case p.taken < len(r.steps):
			if !slices.Contains(onward, p) {
				onward = append(onward, p)
			}
		case p.partial || r.conditional:
			selected = max(selected, sometimes)
		default:
			selected = always
		}
	}
	slices.SortFunc(onward, func(a, b progress) int { return a.rank() - b.rank() })
	key := visitKey{schema, fmt.Sprint(selected, onward)}
	if v := s.visits[key]; v != nil {
		return v
	}
	v := &visit{schema: schema, selected: selected, onward: onward}
	s.visits[key] = v
	s.order = append(s.order, v)
	if schema != nil && len(onward) > 0 {
		s.expand(v)
	}
	return v
}

func (p progress) rank() int {
	rank := p.route<<20 | p.taken<<2
	if p.inside {
		rank |= 2
	}
	if p.partial {
		rank |= 1
	}
	return rank
}

func (s *survey) expand(v *visit) {
	inherited := never
	if s.inherits {
		inherited = v.selected
	}
	add := func(schema *record.Schema, arrived []progress) {
		child := s.visit(schema, arrived, inherited)
		v.children, child.parents = append(v.children, child), append(child.parents, v)
	}
	switch v.schema.Kind {
	case record.Union:
		for _, branch := range v.schema.Branches {
			add(branch, v.onward)
		}
	case record.List, record.Map:
		add(v.schema.Elem, s.advance(v, ""))
	case record.Record:
		for _, field := range v.schema.Fields {
			add(field.Type, s.advance(v, field.Name))
		}
	}
}

// advance takes one step, to the named field of a Record or to the entries of a List or Map.
func (s *survey) advance(v *visit, field string) (arrived []progress) {
	kind := v.schema.Kind
	for _, p := range v.onward {
		step := s.routes[p.route].steps[p.taken]
		if step.Kind == recordpath.Descendant && (p.inside || kind.IsNamed() || p.taken == 0) {
			arrived = append(arrived, progress{p.route, p.taken, true, p.partial})
		}
		if !opens(step, kind) || kind == record.Record && !admits(step, field) {
			continue
		}
		some := step.Kind == recordpath.Index || kind == record.Map && len(step.Names) > 0
		arrived = append(arrived, progress{route: p.route, taken: p.taken + 1, partial: p.partial || some})
	}
	return arrived
}

// mark marks the visits for which holds is true, and all that lead to them.
func (s *survey) mark(holds func(*visit) bool) {
	var spread func(*visit)
	spread = func(v *visit) {
		if !v.marked {
			v.marked = true
			for _, parent := range v.parents {
				spread(parent)
			}
		}
	}
	for _, v := range s.order {
		if holds(v) {
			spread(v)
		}
	}
}

// variant returns a copy of v's schema that fill has altered, made once for each visit.
// Equal variants of one type are one node, so that they can share the type's name.
func (s *survey) variant(v *visit, fill func(variant *record.Schema)) *record.Schema {
	if v.derived != nil {
		v.cited = true
		return v.derived
	}
	variant := reshaped(v.schema)
	if variant.Kind == record.Record {
		// Every cycle has a record on it, so only records need be handed out before they are complete.
		v.derived, s.incomplete[variant] = variant, true
	}
	fill(variant)
	delete(s.incomplete, variant)
	if !v.cited {
		for _, known := range append(s.variants[v.schema], v.schema) {
			if sameParts(known, variant) {
				v.derived = known
				return known
			}
		}
	}
	v.derived, s.variants[v.schema] = variant, append(s.variants[v.schema], variant)
	return variant
}

func sameParts(a, b *record.Schema) bool {
	return a.Elem == b.Elem && slices.Equal(a.Branches, b.Branches) &&
		slices.EqualFunc(a.Fields, b.Fields, func(x, y record.Field) bool {
			return x.Name == y.Name && x.Type == y.Type && slices.Equal(x.Props, y.Props)
		})
}
