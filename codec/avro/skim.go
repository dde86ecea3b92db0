package avro

import (
	"encoding/binary"
	"math/bits"
)

// skim fills the tape for a message of the usual sort, in one loop that makes no call. It returns failed for any other,
// and leaves that to the walker: errors, lists in several blocks, rare types, deep recursion, a tape without room.
// Until a run is closed, its stop links to the slot after its parent's. The heads of maps with several keys,
// which have yet to be compared, are chained back from lastMap.
func skim(m *move, data []byte, t tape) (used, end int, lastMap uint32) {
	const lastBytes = 0x8080808080808080
	var stops [mostLevels]int // of the arrays and maps that are open
	i, at, top := 0, 0, 2*slotWords
	if len(t) < top {
		return 0, failed, 0
	}
	for {
		slot := (*[slotWords]uint32)(t[at:])
		slot[0], slot[labelWord] = uint32(i)-m.label&tagSizeMask, m.label
		first := byte(longOrNegative)
		if uint(i) < uint(len(data)) {
			first = data[i]
		}
		switch m.kind {
		case skipSized:
			size, after := int64(first>>1), i+1
			if first&longOrNegative != 0 {
				size, after = readLong(data, i)
			}
			if i = after + int(size); after == failed || uint64(size) > uint64(m.size) {
				return 0, failed, 0
			}
		case skipLong, skipInt:
			size := 9
			if i+8 <= len(data) {
				size = bits.TrailingZeros64(^binary.LittleEndian.Uint64(data[i:])&lastBytes)>>3 + 1
			}
			if size <= 4 || size <= 8 && m.kind == skipLong {
				i += size
			} else if number, after := readLong(data, i); after != failed && (m.kind == skipLong || number == int64(int32(number))) {
				i = after
			} else {
				return 0, failed, 0
			}
		case skipFixed:
			i += m.size
		case skipBool:
			if i++; first > 1 {
				return 0, failed, 0
			}
		case skipEnum:
			symbol, after := readLong(data, i)
			if i = after; after == failed || uint64(symbol) >= uint64(m.size) {
				return 0, failed, 0
			}
		case pickBranch:
			if first&longOrNegative != 0 || int(first>>1) >= len(m.branches) {
				return 0, failed, 0
			}
			m, i = m.branches[first>>1], i+1
			continue
		case openRecord:
			stop := top + m.size
			if stop+slotWords > len(t) {
				return 0, failed, 0
			}
			slot[linkWord], t[stop+linkWord] = uint32(top), uint32(at+slotWords)
			m, at, top = m.inner, top, stop+slotWords
			continue
		case closeRecord:
			m, at, slot[linkWord] = m.next, int(slot[linkWord]), 0
			continue
		case openItems:
			count, after := readLong(data, i)
			stop := top + slotWords + int(count)*m.size
			if after == failed || uint64(count) > uint64(len(data)-after) || stop+slotWords > len(t) {
				return 0, failed, 0
			}
			head := (*[slotWords]uint32)(t[top:])
			*head, slot[linkWord], i = [slotWords]uint32{}, uint32(top), after
			if top += slotWords; count > 0 {
				head[linkWord], t[stop+linkWord], stops[m.level%mostLevels] = uint32(top), uint32(at+slotWords), stop
				m, at, top = m.inner, top, stop+slotWords
				continue
			}
		case closeItem, closeEntry:
			if at != stops[m.level%mostLevels] {
				m = m.inner
				continue
			}
			after := int(slot[linkWord])
			if first != 0 {
				return 0, failed, 0
			}
			if head := t[after-slotWords+linkWord]; m.kind == closeEntry && uint32(at) > head+slotWords+entryWords {
				t[head], lastMap = lastMap, head
			}
			m, at, i, slot[linkWord] = m.next, after, i+1, 0
			continue
		case finish:
			if slot[linkWord] = 0; i > len(data) {
				return 0, failed, 0
			}
			return top, i, lastMap
		default:
			return 0, failed, 0
		}
		m, at = m.next, at+slotWords
	}
}
