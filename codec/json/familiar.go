package json

import (
	"encoding/binary"
	"math/bits"
)

// A window is the text from where a member starts. An index below reach needs no check of bounds.
type window [windowSize]byte

const (
	reach      = 128
	windowSize = reach + 8
)

func (w *window) word(at uint) uint64 {
	at %= reach
	return binary.LittleEndian.Uint64(w[at : at+8 : at+8])
}

// digitsEnd may stop early, far into the window.
func (w *window) digitsEnd(at uint) uint {
	for ; ; at += 8 {
		if others := nonDigits(w.word(at)); others != 0 || at > reach/2 {
			return at + uint(bits.TrailingZeros64(others))>>3
		}
	}
}

// nonDigits sets the top bit of the first byte that is no digit, and of none before it.
func nonDigits(word uint64) uint64 {
	word ^= '0' * everyByte
	return (word | (word + (0x80-10)*everyByte)) & topBits
}

// A stage is how far a member has been read.
type stage uint8

const (
	beforeName stage = iota
	beforeValue
	afterValue
)

// familiar reads on while names are as expected and values are short and simple. It returns the last member whose
// name it read. It calls nothing and is not inlined, so that all it needs stays in registers.
//
//go:noinline
func (p *parser) familiar(i int, last *member) (int, *member, stage) {
	for {
		var w *window
		if over := i + windowSize - len(p.data); over <= 0 {
			w = (*window)(p.data[i : i+windowSize : i+windowSize])
		} else {
			w = (*window)(p.memory.ending[over : over+windowSize : over+windowSize])
		}
		m := last.next
		for ; m != nil; m = m.other {
			if w.word(0)&m.mask[0] == m.head[0] && w.word(8)&m.mask[1] == m.head[1] {
				if size := uint(m.size); size <= headSize || w.word(size-16) == m.tail[0] && w.word(size-8) == m.tail[1] {
					break
				}
			}
		}
		used := len(p.tape)
		if m == nil || used+2*scalarWords > cap(p.tape) {
			return i, last, beforeName
		}
		last, p.tape = m, p.tape[:used+2*scalarWords]
		words := (*[2 * scalarWords]uint32)(p.tape[used : used+2*scalarWords : used+2*scalarWords])
		end := uint(m.size)
		words[0], words[1], words[2] = m.nameWords[0]+uint32(i), m.nameWords[1]+uint32(i), uint32(i)+uint32(end)

		switch first := w[end%reach]; {
		case first == '"':
			stops := notPlain(w.word(end + 1))
			for ; stops == 0; stops = notPlain(w.word(end + 1)) {
				if end += 8; end >= reach-headSize {
					goto unusual
				}
			}
			if end += uint(bits.TrailingZeros64(stops))>>3 + 2; w[(end-1)%reach] != '"' {
				goto unusual
			}
			words[2] |= plainToken | memberMark
		case first-'0' <= 9:
			if end++; first != '0' {
				end = w.digitsEnd(end)
			}
			if w[end%reach] == '.' && w[(end+1)%reach]-'0' <= 9 {
				end = w.digitsEnd(end + 2)
				words[2] |= fractionToken | memberMark
			} else {
				words[2] |= integerToken | memberMark
			}
		case uint32(w.word(end)) == 'n'|'u'<<8|'l'<<16|'l'<<24:
			end, words[2] = end+4, words[2]|nullToken|memberMark
		case uint32(w.word(end)) == 't'|'r'<<8|'u'<<16|'e'<<24:
			end, words[2] = end+4, words[2]|trueToken|memberMark
		case first == 'f' && uint32(w.word(end+1)) == 'a'|'l'<<8|'s'<<16|'e'<<24:
			end, words[2] = end+5, words[2]|falseToken|memberMark
		default:
			goto unusual
		}
		words[3] = uint32(i) + uint32(end)
		if follower := w[end%reach]; follower == ',' {
			i += int(end) + 1
		} else if follower == '}' {
			return i + int(end), last, afterValue
		} else {
			goto unusual
		}
	}
unusual:
	p.tape = p.tape[:len(p.tape)-scalarWords]
	return i + int(last.size), last, beforeValue
}
