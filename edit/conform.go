package edit

import "partitioner/record"

// Derived describes the results of an edit.
type Derived struct {
	// Schema is nil, or has nil for a part, where the type cannot be known without the data.
	Schema    *record.Schema
	inexact   bool
	narrowing *narrowing
}

// Conform makes the result of an edit agree with the schema. It drops the nulls whose
// fields have left the schema, and if fill is set it adds a null for each field that is missing.
func (d Derived) Conform(arena *record.Arena, v record.Value, fill bool) (_ record.Value, edited bool) {
	if !d.inexact {
		return v, false
	}
	return conform(arena, v, d.Schema, fill)
}

func conform(arena *record.Arena, v record.Value, schema *record.Schema, fill bool) (record.Value, bool) {
	if v.Kind().IsScalar() {
		return v, false
	}
	if schema = branchFor(v, schema); schema == nil || schema == v.Schema() {
		return v, false
	}
	e := newEditor(arena, v)
	// Edits keep the order of fields, so the one that is wanted is nearly always the next.
	next, found := 0, 0
	for name, child := range v.Children() {
		childSchema := schema.Elem
		if schema.Kind == record.Record {
			at := fieldFrom(schema.Fields, next, name)
			if at < 0 {
				if child.IsNull() {
					e.change(record.Drop, name, child)
				}
				continue
			}
			childSchema, next, found = schema.Fields[at].Type, at+1, found+1
		}
		if child, edited := conform(arena, child, childSchema, fill); edited {
			e.change(record.Replace, name, child)
		} else {
			e.leave(child)
		}
	}
	if missing := len(schema.Fields) - found; fill && missing > 0 {
		e.changes = append(arena.Changes(len(e.changes)+missing), e.changes...)
		children := newFinder(v, len(schema.Fields))
		for _, f := range schema.Fields {
			if _, exists := children.child(f.Name); !exists {
				e.change(record.Add, f.Name, record.Value{})
			}
		}
	}
	return e.result()
}

func fieldFrom(fields []record.Field, start int, name string) int {
	for i := range fields {
		if at := (start + i) % len(fields); fields[at].Name == name {
			return at
		}
	}
	return -1
}

// branchFor returns the choice of a schema that a container belongs to, or nil if that is unclear.
func branchFor(v record.Value, schema *record.Schema) (branch *record.Schema) {
	if schema == nil || schema.Kind == v.Kind() {
		return schema
	}
	origin, candidates := v.Origin(), 0
	for _, choice := range schema.Branches {
		if choice == nil || choice.Kind != v.Kind() {
			continue
		}
		if origin != nil && origin.Name == choice.Name {
			return choice
		}
		branch, candidates = choice, candidates+1
	}
	if candidates > 1 {
		return nil
	}
	return branch
}
