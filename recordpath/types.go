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
	return unionOf(types...)
}

func withoutNull(s *record.Schema) []*record.Schema {
	return slices.DeleteFunc(slices.Clone(s.Choices()), func(c *record.Schema) bool { return c != nil && c.Kind == record.Null })
}

// unionOf returns a type that holds the values of all the types, and is nil if any is.
// It keeps their nodes where it can, so that an encoder can still copy bytes.
func unionOf(types ...*record.Schema) *record.Schema {
	if len(types) == 1 {
		return types[0]
	}
	var branches []*record.Schema
	seen := make(map[*record.Schema]bool)
	for _, t := range types {
		for _, choice := range t.Choices() {
			if choice == nil {
				return nil
			}
			if !seen[choice] {
				seen[choice], branches = true, addBranch(branches, choice)
			}
		}
	}
	for _, t := range types {
		if slices.Equal(t.Choices(), branches) {
			return t
		}
	}
	switch len(branches) {
	case 0:
		return primitives[record.Null]
	case 1:
		return branches[0]
	default:
		return &record.Schema{Kind: record.Union, Branches: branches}
	}
}

// addBranch keeps null first, and widens a branch where Avro allows a union only one of its kind.
func addBranch(branches []*record.Schema, b *record.Schema) []*record.Schema {
	i := -1
	if b.Kind != record.Record && b.Name == "" {
		i = slices.IndexFunc(branches, func(a *record.Schema) bool { return a.Kind == b.Kind && a.Name == "" })
	}
	switch {
	case i >= 0:
		branches[i] = widen(branches[i], b)
		return branches
	case b.Kind == record.Null:
		return slices.Insert(branches, 0, b)
	default:
		return append(branches, b)
	}
}

func widen(a, b *record.Schema) *record.Schema {
	switch a.Kind {
	case record.List, record.Map:
		if elem := unionOf(a.Elem, b.Elem); elem != a.Elem {
			return &record.Schema{Kind: a.Kind, Elem: elem}
		}
	case record.Decimal:
		if a.Precision != b.Precision || a.Scale != b.Scale {
			scale := max(a.Scale, b.Scale)
			return &record.Schema{Kind: a.Kind, Scale: scale, Precision: scale + max(a.Precision-a.Scale, b.Precision-b.Scale)}
		}
	case record.Time, record.Timestamp:
		if b.Unit > a.Unit && b.Unit <= record.Nanos || a.Unit > record.Nanos {
			return b
		}
	case record.Int, record.String, record.Bytes:
		if a.Size != b.Size || !slices.Equal(a.Props, b.Props) || !slices.Equal(a.Symbols, b.Symbols) {
			return primitives[a.Kind]
		}
	}
	return a
}
