package avro

import (
	"encoding/binary"
	"math/bits"
)

// skim fills the slots of the leading members that are scalars in their usual,
// short forms, and returns how many it did and where they end. It leaves all
// else to the walker, errors too: with no call in it, its loop stays in registers.
func skim(data []byte, i int, members []*node, slots []uint32) (done, end int) {
	const (
		longOrNegative = 0x81 // in the first byte of a number
		lastBytes      = 0x8080808080808080
	)
	for done, n := range members {
		if i+1+8 > len(data) || len(slots) <= slotWords {
			return done, i
		}
		at, label := i, n.label
		if n.wire == wireUnion {
			tag := data[i]
			if tag&longOrNegative != 0 || int(tag>>1) >= len(n.members) {
				return done, i
			}
			n = n.members[tag>>1]
			at, label = i+1, n.label|1
		}
		word := binary.LittleEndian.Uint64(data[at : at+8 : at+8])
		switch {
		case n.wire == wireString || n.wire == wireBytes:
			if at += 1 + int(byte(word)>>1); word&longOrNegative != 0 || at > len(data) {
				return done, i
			}
		case n.wire == wireLong || n.wire == wireInt:
			size := bits.TrailingZeros64(^word&lastBytes)>>3 + 1
			if at += size; size > 4 && (size > 8 || n.wire == wireInt) {
				return done, i
			}
		case n.wire == wireDouble:
			at += 8
		case n.wire == wireNull:
		case n.wire == wireBool && byte(word) <= 1,
			n.wire == wireEnum && word&longOrNegative == 0 && int(byte(word)>>1) < len(n.schema.Symbols):
			at++
		case n.wire == wireFloat:
			at += 4
		default:
			return done, i
		}
		slots[0], slots[labelWord] = uint32(i), label
		slots, i = slots[slotWords:], at
	}
	return len(members), i
}
