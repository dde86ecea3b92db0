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
	// What changes seldom lives in memory, which leaves the registers to the rest.
	var s struct {
		stops   [mostLevels]int // of the arrays and maps that are open
		top     int
		lastMap uint32
	}
	i, at := 0, 0
	if s.top = 2 * slotWords; len(t) < s.top {
		return 0, failed, 0
	}
	for {
		slot := t[at : at+slotWords : at+slotWords]
		slot[0], slot[labelWord] = uint32(i)-m.label&tagSizeMask, m.label
		switch m.kind {
		case skipSized:
			first := byteAt(data, i)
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
				size = bits.TrailingZeros64(^binary.LittleEndian.Uint64(data[i:i+8:i+8])&lastBytes)>>3 + 1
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
			if byteAt(data, i) > 1 {
				return 0, failed, 0
			}
			i++
		case skipEnum:
			symbol, after := readLong(data, i)
			if i = after; after == failed || uint64(symbol) >= uint64(m.size) {
				return 0, failed, 0
			}
		case pickBranch:
			first := byteAt(data, i)
			if first&longOrNegative != 0 || int(first>>1) >= len(m.branches) {
				return 0, failed, 0
			}
			m, i = m.branches[first>>1], i+1
			continue
		case openRecord:
			stop := s.top + m.size
			if stop+slotWords > len(t) {
				return 0, failed, 0
			}
			slot[linkWord], t[stop+linkWord] = uint32(s.top), uint32(at+slotWords)
			m, at, s.top = m.inner, s.top, stop+slotWords
			continue
		case closeRecord:
			m, at, slot[linkWord] = m.next, int(slot[linkWord]), 0
			continue
		case openItems:
			count, after := readLong(data, i)
			stop := s.top + slotWords + int(count)*m.size
			if after == failed || uint64(count) > uint64(len(data)-after) || stop+slotWords > len(t) {
				return 0, failed, 0
			}
			head := (*[slotWords]uint32)(t[s.top:])
			*head, slot[linkWord], i = [slotWords]uint32{}, uint32(s.top), after
			if s.top += slotWords; count > 0 {
				head[linkWord], t[stop+linkWord], s.stops[m.level%mostLevels] = uint32(s.top), uint32(at+slotWords), stop
				m, at, s.top = m.inner, s.top, stop+slotWords
				continue
			}
		case closeItem, closeEntry:
			if at != s.stops[m.level%mostLevels] {
				m = m.inner
				continue
			}
			after := int(slot[linkWord])
			if byteAt(data, i) != 0 {
				return 0, failed, 0
			}
			if head := t[after-slotWords+linkWord]; m.kind == closeEntry && uint32(at) > head+slotWords+entryWords {
				t[head], s.lastMap = s.lastMap, head
			}
			m, at, i, slot[linkWord] = m.next, after, i+1, 0
			continue
		case finish:
			if slot[linkWord] = 0; i > len(data) {
				return 0, failed, 0
			}
			return s.top, i, s.lastMap
		default:
			return 0, failed, 0
		}
		m, at = m.next, at+slotWords
	}
}

// byteAt returns, past the end, a byte that starts no short number.
func byteAt(data []byte, i int) byte {
	if uint(i) < uint(len(data)) {
		return data[i]
	}
	return longOrNegative
}
