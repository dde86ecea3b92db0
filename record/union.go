package record

import "slices"

// UnionOf returns a type that holds the values of all the types, and is nil if any is.
// It keeps their nodes where it can, so that an encoder can still copy bytes.
func UnionOf(types ...*Schema) *Schema { return unionAt(0, types...) }

// Lists and maps may hold themselves, so merging gives up on their entries at this depth.
const maxMergeDepth = 12

func unionAt(depth int, types ...*Schema) *Schema {
	if len(types) == 1 {
		return types[0]
	}
	var branches []*Schema
	seen := make(map[*Schema]bool)
	for _, t := range types {
		for _, choice := range t.Choices() {
			if choice == nil || depth > maxMergeDepth {
				return nil
			}
			if !seen[choice] {
				seen[choice], branches = true, addBranch(depth, branches, choice)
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
		return &Schema{Kind: Null}
	case 1:
		return branches[0]
	default:
		return &Schema{Kind: Union, Branches: branches}
	}
}

// addBranch keeps null first, and widens a branch where Avro allows a union only one of its kind.
func addBranch(depth int, branches []*Schema, b *Schema) []*Schema {
	i := -1
	if b.Kind != Record && b.Name == "" {
		i = slices.IndexFunc(branches, func(a *Schema) bool { return a.Kind == b.Kind && a.Name == "" })
	}
	switch {
	case i >= 0:
		branches[i] = widen(depth, branches[i], b)
		return branches
	case b.Kind == Null:
		return slices.Insert(branches, 0, b)
	default:
		return append(branches, b)
	}
}

func widen(depth int, a, b *Schema) *Schema {
	switch a.Kind {
	case List, Map:
		if elem := unionAt(depth+1, a.Elem, b.Elem); elem != a.Elem {
			return &Schema{Kind: a.Kind, Elem: elem}
		}
	case Decimal:
		if a.Precision != b.Precision || a.Scale != b.Scale {
			scale := max(a.Scale, b.Scale)
			return &Schema{Kind: a.Kind, Scale: scale, Precision: scale + max(a.Precision-a.Scale, b.Precision-b.Scale)}
		}
	case Time, Timestamp:
		if b.Unit > a.Unit && b.Unit <= Nanos || a.Unit > Nanos {
			return b
		}
	case Int, String, Bytes:
		if a.Size != b.Size || !slices.Equal(a.Props, b.Props) || !slices.Equal(a.Symbols, b.Symbols) {
			return &Schema{Kind: a.Kind}
		}
	}
	return a
}
