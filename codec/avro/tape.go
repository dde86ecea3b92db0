package avro

import (
	"partitioner/internal/nametable"
	"partitioner/record"
)

// A tape has a slot for each value of a message, and a value's position is that
// of its slot. A slot holds
//
//   - the offset at which the value starts, with its union's tag if it has one
//   - the label of its node, which is never a union, plus the size of that tag
//   - for a record, array or map, a link to its children.
//
// Siblings lie side by side in a run, so a field is found without a search and a
// value ends where the next slot starts. A stop, which is a slot with no label,
// closes each run and links to the next block's run, if there is one.
//
// An array or map links to a stop, its head. A map's keys have slots too, and the
// head of a large one has, in place of an offset, the position of a hash table
// of them. The word before that table says where it ends.
type tape []uint32

const (
	labelWord  = 1
	linkWord   = 2
	slotWords  = 3
	entryWords = 2 * slotWords

	labelShift  = 4
	tagSizeMask = 1<<labelShift - 1
)

// content returns the offsets of a value without its union's tag.
func (t tape) content(at uint32) (start, end uint32) {
	return t[at] + t[at+labelWord]&tagSizeMask, t[at+slotWords]
}

// resume returns at, unless that is a stop: then the start of the next run, or 0.
func (t tape) resume(at uint32) uint32 {
	if t[at+labelWord] == 0 {
		return t[at+linkWord]
	}
	return at
}

func (t tape) table(head uint32) []uint32 { return t[t[head]:t[t[head]-1]] }

func (t tape) key(data []byte, at uint32) string { return stringIn(data[t[at]:t[at+slotWords]]) }

// stringIn returns what follows the length in a span that is known to be valid.
func stringIn(span []byte) string {
	i := 0
	for span[i] >= 0x80 {
		i++
	}
	return record.Borrow(span[i+1:])
}

// scanKeys returns the position of the first of a map's keys that equals key, or 0.
func (t tape) scanKeys(data []byte, head uint32, key string) uint32 {
	at := t.resume(head)
	for at != 0 && t.key(data, at) != key {
		at = t.resume(at + entryWords)
	}
	return at
}

func (t tape) keySlot(data []byte, table []uint32, key string) *uint32 {
	return nametable.Slot(table, key, func(at uint32) string { return t.key(data, at) })
}
