package avro

import (
	"slices"

	"partitioner/internal/exact"
	"partitioner/record"
)

// A move is one step of a schema that has been unrolled for skim.
type move struct {
	kind  moveKind
	level uint8  // how many arrays and maps enclose it
	label uint32 // of its slot, with the size of its union's tag
	// size is the bytes of a fixed value, the most of a sized one or of a number that needs no check,
	// the symbols of an enum, or the tape of a record or an item.
	size int
	next *move
	// inner is the first move of an item. branches are a union's.
	inner    *move
	branches []*move
}

type moveKind uint8

const (
	giveUp moveKind = iota
	skipInt
	skipLong
	skipSized
	skipDecimal
	skipFixed
	skipBool
	skipEnum
	pickBranch
	openRecord
	closeRecord
	openItems
	closeItem
	closeEntry
	finish
)

const (
	mostMoves    = 1 << 15
	mostLevels   = 8
	mostRecursed = 3
	mostBranches = 64 // whose tags take one byte
	// longOrNegative are the bits that are clear in a number from 0 to 63.
	longOrNegative = 0x81
)

// An unroller turns nodes into moves, last to first.
type unroller struct {
	moves, depth int
	level        uint8
	open         map[*node]int
}

func unroll(root *node) *move {
	return (&unroller{open: map[*node]int{}}).value(root, 0, &move{kind: finish})
}

func (u *unroller) value(n *node, tagSize uint32, next *move) *move {
	m := &move{label: n.label | tagSize, level: u.level, next: next}
	u.moves++
	switch n.wire {
	case wireString, wireBytes:
		if m.kind, m.size = skipSized, record.MaxSize; n.kind == record.Decimal {
			m.kind, m.size = skipDecimal, exact.MaxDecimalBytes
		}
	case wireLong:
		m.kind, m.size = skipLong, 8
	case wireInt:
		m.kind, m.size = skipInt, 4
	case wireNull:
		m.kind = skipFixed
	case wireFloat:
		m.kind, m.size = skipFixed, 4
	case wireDouble:
		m.kind, m.size = skipFixed, 8
	case wireFixed:
		if n.kind != record.Decimal || n.schema.Size <= exact.MaxDecimalBytes {
			m.kind, m.size = skipFixed, n.schema.Size
		}
	case wireBool:
		m.kind = skipBool
	case wireEnum:
		m.kind, m.size = skipEnum, len(n.schema.Symbols)
	case wireUnion:
		for _, branch := range n.members[:min(len(n.members), mostBranches)] {
			m.kind, m.branches = pickBranch, append(m.branches, u.value(branch, 1, next))
		}
	case wireRecord, wireArray, wireMap:
		if u.moves < mostMoves && u.depth < record.MaxDepth && u.level < mostLevels && u.open[n] < mostRecursed {
			u.container(n, m)
		}
	}
	return m
}

func (u *unroller) container(n *node, m *move) {
	closing := &move{kind: closeRecord, level: u.level, next: m.next}
	m.kind, m.size = openRecord, len(n.members)*slotWords
	if n.wire != wireRecord {
		if m.kind, closing.kind = openItems, closeItem; n.wire == wireMap {
			closing.kind = closeEntry
		}
		u.level++
	}
	u.depth++
	u.open[n]++
	m.inner = closing
	for _, member := range slices.Backward(n.members) {
		m.inner = u.value(member, 0, m.inner)
	}
	u.open[n]--
	u.depth--
	u.level, closing.inner = m.level, m.inner
}
