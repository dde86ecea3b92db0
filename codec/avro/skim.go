package avro

import (
	"encoding/binary"
	"math/bits"
)

// skim fills the tape for a message of the usual sort, in one loop that makes no call. It returns failed for any other,
// and leaves that to the walker: errors, lists in several blocks, rare types, deep recursion, a tape without room.
// Until a run is closed, its stop links to the slot after its parent's. The heads of maps with several keys,
// which have yet to be compared, are chained back from lastMap.
//
//go:noinline
func skim(m *move, data []byte, t tape) (used, end int, lastMap uint32) {
	// What changes seldom lives in memory, which leaves the registers to the rest. So does not being inlined.
	var s struct {
		stops   [mostLevels]int // of the arrays and maps that are open
		top     int
		lastMap uint32
	}
	if s.top = 2 * slotWords; len(t) < s.top || len(data) < 8 {
		return 0, failed, 0
	}
	var i int
	var at uint32
	for {
		slot := (*[slotWords]uint32)(t[at : int(at)+slotWords : len(t)])
		slot[0] = uint32(i)
	branch:
		slot[labelWord] = m.label
		// The commonest values are spared the switch, whose indirect jump costs more than they do.
		if m.kind == skipSized {
			if first := byteAt(data, i); first&longOrNegative == 0 {
				m, at, i = m.next, at+slotWords, i+1+int(first>>1)
				continue
			}
		} else if m.kind == skipFixed {
			m, at, i = m.next, at+slotWords, i+m.size
			continue
		} else if m.kind <= skipLong && i+8 <= len(data) {
			if size := numberSize(wordAt(data, i)); size <= m.size {
				m, at, i = m.next, at+slotWords, i+size
				continue
			}
		}
		switch m.kind {
		case skipSized, skipDecimal:
			size, after := readCount(data, i)
			if i = after + size; size > m.size {
				return 0, failed, 0
			}
		case skipLong:
			size := numberSize(wordAt(data, i))
			if i += size; size > 8 {
				if byteAt(data, i-1) >= 0x80 {
					if i++; byteAt(data, i-1) > 1 {
						return 0, failed, 0
					}
				}
			}
		case skipInt:
			word := wordAt(data, i)
			size := numberSize(word)
			if i += size; size > 4 && byte(word>>32) > 0x0f {
				return 0, failed, 0
			}
		case skipBool:
			if byteAt(data, i) > 1 {
				return 0, failed, 0
			}
			i++
		case skipEnum:
			var symbol int
			if symbol, i = readCount(data, i); symbol >= m.size {
				return 0, failed, 0
			}
		case pickBranch:
			first := bits.RotateLeft8(byteAt(data, i), -1)
			if int(first) >= len(m.branches) {
				return 0, failed, 0
			}
			m, i = m.branches[first], i+1
			goto branch
		case openRecord:
			stop := s.top + m.size
			if stop+slotWords > len(t) {
				return 0, failed, 0
			}
			slot[linkWord], t[stop+linkWord] = uint32(s.top), at+slotWords
			m, at, s.top = m.inner, uint32(s.top), stop+slotWords
			continue
		case closeRecord:
			m, at, slot[linkWord] = m.next, slot[linkWord], 0
			continue
		case openItems:
			var count int
			count, i = readCount(data, i)
			stop := s.top + slotWords + count*m.size
			if count > len(data)-i || stop+slotWords > len(t) {
				return 0, failed, 0
			}
			head := (*[slotWords]uint32)(t[s.top:])
			*head, slot[linkWord] = [slotWords]uint32{}, uint32(s.top)
			if s.top += slotWords; count > 0 {
				head[linkWord], t[stop+linkWord], s.stops[m.level%mostLevels] = uint32(s.top), at+slotWords, stop
				m, at, s.top = m.inner, uint32(s.top), stop+slotWords
				continue
			}
		case closeItem, closeEntry:
			if int(at) != s.stops[m.level%mostLevels] {
				m = m.inner
				continue
			}
			after := slot[linkWord]
			if byteAt(data, i) != 0 {
				return 0, failed, 0
			}
			if head := t[after-slotWords+linkWord]; m.kind == closeEntry && at > head+slotWords+entryWords {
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

// wordAt returns the eight bytes from i on, with zeros past the end. data has at least eight.
func wordAt(data []byte, i int) uint64 {
	last := len(data) - 8
	if i <= last {
		return binary.LittleEndian.Uint64(data[i : i+8 : i+8])
	}
	return binary.LittleEndian.Uint64(data[last:]) >> (8 * uint(i-last))
}

// numberSize returns the size of the number that a word starts with, or 9 if it goes on.
func numberSize(word uint64) int { return bits.TrailingZeros64(^word&0x8080808080808080)>>3 + 1 }

// readCount reads a number of up to three bytes. A longer or negative one counts as too many.
func readCount(data []byte, i int) (count, end int) {
	for shift := 0; shift < 21; shift += 7 {
		b := byteAt(data, i)
		if i, count = i+1, count|int(b&0x7f)<<shift; b < 0x80 {
			return count>>1 | count&1*tooMany, i
		}
	}
	return tooMany, i
}

const tooMany = 1 << 30
