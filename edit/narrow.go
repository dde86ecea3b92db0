package edit

import (
	"slices"

	"partitioner/record"
)

// A narrowing is a prune that takes the same fields from every record of one schema,
// so that the derived schema says all that there is to do.
type narrowing struct {
	from *record.Schema
	// For a remove: the routes that match once in each record, and those that a null may cut short.
	certain   []int
	uncertain []namedRoute
}

type namedRoute struct {
	index int
	names []string
}

// narrowingOf returns nil if the records of a schema must be edited one by one.
func (p *Prune) narrowingOf(schema *record.Schema) *narrowing {
	if p.located || schema.Kind != record.Record || len(p.tree.ends) > 0 || !p.narrows(p.tree, schema) {
		return nil
	}
	n := &narrowing{from: schema}
	for i, r := range p.routes {
		names, plain := plainNames(r.steps)
		switch {
		case p.keep:
		case !plain || p.removesAbove(names):
			return nil
		case alwaysHas(schema, names):
			n.certain = append(n.certain, i)
		default:
			n.uncertain = append(n.uncertain, namedRoute{i, names})
		}
	}
	return n
}

// narrows reports whether the routes lead only by name through records, and for a keep through whole lists.
func (p *Prune) narrows(n *node, schema *record.Schema) bool {
	if n == nil || len(n.ends) > 0 {
		return true
	}
	return !slices.ContainsFunc(schema.Choices(), func(s *record.Schema) bool {
		switch {
		case s == nil:
			return true
		case s.Kind == record.Record:
			return n.others != nil || slices.ContainsFunc(n.fields, func(b branch) bool {
				i := s.FieldIndex(b.name)
				return i >= 0 && !p.narrows(b.node, s.Fields[i].Type)
			})
		case s.Kind == record.List:
			return !p.keep || n.entries == nil || !p.narrows(n.entries, s.Elem)
		}
		return s.Kind != record.Null || len(schema.Branches) < 2
	})
}

// removesAbove reports whether another route takes a parent of the named field, which then has no matches.
func (p *Prune) removesAbove(names []string) bool {
	return slices.ContainsFunc(p.routes, func(r *route) bool {
		above, _ := plainNames(r.steps)
		return len(above) < len(names) && slices.Equal(above, names[:len(above)])
	})
}

func alwaysHas(s *record.Schema, names []string) bool {
	for _, name := range names {
		i := s.FieldIndex(name)
		if i < 0 {
			return false
		}
		s = s.Fields[i].Type
	}
	return true
}

// Narrow is a short cut to what Prune.Apply and Conform would give. It reports false if there is none for v.
func (d *Derived) Narrow(v record.Value, matches []int64) (record.Value, bool) {
	n := d.narrowing
	if n == nil || v.Document() == nil {
		return v, false
	}
	narrower, able := v.Document().Reader.(record.Narrower)
	if !able || v.Schema() != n.from {
		return v, false
	}
	for _, route := range n.certain {
		matches[route]++
	}
	for _, route := range n.uncertain {
		child, exists := v, true
		for i := 0; exists && i < len(route.names); i++ {
			child, exists = child.Child(route.names[i])
		}
		if exists {
			matches[route.index]++
		}
	}
	return narrower.Narrow(v, d.Schema), true
}
