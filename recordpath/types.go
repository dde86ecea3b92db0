package recordpath

import (
	"slices"

	"partitioner/record"
)

var primitives = map[record.Kind]*record.Schema{
	record.Null: {Kind: record.Null}, record.Bool: {Kind: record.Bool},
	record.Int: {Kind: record.Int}, record.Double: {Kind: record.Double},
	record.String: {Kind: record.String}, record.Bytes: {Kind: record.Bytes},
}

var wholeOrDouble = &record.Schema{Kind: record.Union, Branches: []*record.Schema{primitives[record.Int], primitives[record.Double]}}

func is(kind record.Kind) func(*record.Schema) *record.Schema {
	return func(*record.Schema) *record.Schema { return primitives[kind] }
}

// mapChoices returns the union of f over the choices of s. What is unknown stays so.
func mapChoices(s *record.Schema, f func(*record.Schema) *record.Schema) *record.Schema {
	var types []*record.Schema
	for _, choice := range s.Choices() {
		if choice == nil {
			return nil
		}
		types = append(types, f(choice))
	}
	return record.UnionOf(types...)
}

func withoutNull(s *record.Schema) []*record.Schema {
	return slices.DeleteFunc(slices.Clone(s.Choices()), func(c *record.Schema) bool { return c != nil && c.Kind == record.Null })
}
