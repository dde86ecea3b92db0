package edit

import (
	"partitioner/record"
	"partitioner/recordpath"
)

// A Gather makes one value of what a path selects: null for nothing, and a list for several.
type Gather struct {
	// A path with a wildcard or a range, and no predicate, gives a list however many values
	// it selects. Otherwise the shape of a record would depend on the length of a list in it.
	alwaysList bool
}

// GatherOf returns the Gather for a path.
func GatherOf(path *recordpath.Path) (g Gather) {
	steps, _ := path.Steps()
	for _, step := range steps {
		switch step.Kind {
		case recordpath.Predicate:
			return Gather{}
		case recordpath.Fields, recordpath.Entries:
			g.alwaysList = true
		case recordpath.Index:
			g.alwaysList = g.alwaysList || len(step.Ranges) > 1 || step.Ranges[0].From != step.Ranges[0].To
		default:
			g.alwaysList = g.alwaysList || len(step.Names) > 1
		}
	}
	return g
}

// Value returns the one value for a selection.
func (g Gather) Value(arena *record.Arena, selected []record.Value) record.Value {
	switch {
	case g.alwaysList, len(selected) > 1:
	case len(selected) == 0:
		return record.Value{}
	default:
		return selected[0]
	}
	entries := arena.Entries(len(selected))
	for _, v := range selected {
		entries = append(entries, record.Entry{Value: v})
	}
	return arena.Build(record.List, entries)
}

// Type returns the type of what Value gives, for a path that was checked to have type t.
func (g Gather) Type(t recordpath.Type) *record.Schema {
	list := &record.Schema{Kind: record.List, Elem: t.Schema}
	switch {
	case t.Schema == nil:
		return nil
	case g.alwaysList:
		return list
	case t.Many:
		return new(algebra).either(t.Schema.OrNull(), list)
	case t.Optional:
		return t.Schema.OrNull()
	}
	return t.Schema
}
