package avro

import (
	"slices"
	"time"

	"partitioner/internal/exact"
	"partitioner/record"
)

// How well a branch suits a value, best first.
const (
	sameNode = iota // the value was read with it
	sameType        // or with one that has its name and layout
	sameKind
	akin
	convertible
	unsuited
)

// Unions of records within unions of records could take exponential time to try.
const (
	freeVisits    = 1 << 16
	visitsPerByte = 256
)

// union writes v as the branch that it was read with, or else as the most suitable that can hold it.
func (w *writer) union(dst []byte, n *node, v record.Value) []byte {
	switch {
	case n.nullBranch >= 0 && (v.IsNull() || isEmptyCell(v) && !n.holdsText()):
		return appendLong(dst, int64(n.nullBranch))
	case n.soleBranch >= 0:
		return w.value(appendLong(dst, int64(n.soleBranch)), n.members[n.soleBranch], v)
	}
	readWith := v.Origin()
	var first refusal
	for rank := sameNode; rank < unsuited; rank++ {
		for i, branch := range n.members {
			if suitability(branch, v, readWith) != rank {
				continue
			}
			out := w.value(appendLong(dst, int64(i)), branch, v)
			if w.refusal.why == exact.Fits || w.refusal.final {
				return out
			}
			if w.furthest = max(w.furthest, len(out)-w.start); w.visited > freeVisits+visitsPerByte*w.furthest {
				w.refusal = refusal{why: "fits no branch of its union in any reasonable number of tries", final: true}
				return dst
			}
			if first.why == exact.Fits {
				first = w.refusal
			}
			dst, w.refusal = out[:len(dst)], refusal{}
		}
	}
	if w.refusal = first; first.why == exact.Fits || first.why == exact.WrongKind && len(first.path) == 0 {
		w.refuse(n, v, exact.WrongKind)
	}
	return dst
}

// isEmptyCell reports whether v is empty text that was not read from a format that has a null of its own.
func isEmptyCell(v record.Value) bool {
	return v.Kind() == record.String && v.Str() == "" && v.Document() == nil
}

func (n *node) holdsText() bool {
	return slices.ContainsFunc(n.members, func(branch *node) bool {
		return branch.wire == wireString && branch.kind == record.String || branch.kind == record.Bytes
	})
}

func suitability(branch *node, v record.Value, readWith *record.Schema) int {
	s, kind := branch.schema, v.Kind()
	switch {
	case s == nil || branch.wire == wireNull || v.IsNull():
		return unsuited
	case readWith == s:
		return sameNode
	case readWith != nil && readWith.Kind == s.Kind && readWith.Name == s.Name && readWith.Size == s.Size:
		return sameType
	case kind == s.Kind:
		return sameKind
	case kind.IsNumber() && s.Kind.IsNumber(), kind.IsNamed() && s.Kind.IsNamed(),
		kind.IsTemporal() && s.Kind.IsTemporal(), kind.IsNumber() && s.Kind.IsTemporal(),
		kind == record.String && s.Kind == record.Date && len(v.Str()) == len(time.DateOnly):
		return akin
	case kind.IsScalar() && s.Kind.IsScalar():
		return convertible
	default:
		return unsuited
	}
}
