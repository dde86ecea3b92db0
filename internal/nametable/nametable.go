// Package nametable keeps a hash table of names on a document's tape, where it
// costs no allocation. A slot holds the tape position of a name, or 0 if it is empty.
package nametable

import (
	"hash/maphash"
	"math/bits"
)

// The seed is random, so that no message can be made to collide.
var seed = maphash.MakeSeed()

// Append extends tape with an empty table that has room for count names.
func Append(tape []uint32, count int) []uint32 {
	return append(tape, make([]uint32, 1<<bits.Len(uint(count+count/2)))...)
}

// Slot returns the slot that holds name, or the empty one where it belongs.
func Slot(table []uint32, name string, nameAt func(position uint32) string) *uint32 {
	mask := uint64(len(table) - 1)
	for i := maphash.String(seed, name); ; i++ {
		if slot := &table[i&mask]; *slot == 0 || nameAt(*slot) == name {
			return slot
		}
	}
}
