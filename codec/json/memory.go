package json

import "encoding/binary"

// A memory holds the names that objects have had, as a tree of what followed what. Messages of one topic
// mostly repeat them, and a name that is as expected needs no scan and no search for a repeat.
type memory struct {
	root            member
	members, parses int
	// ending is the last bytes of the text in hand, and then zeros, for windows that would pass its end.
	ending [2 * windowSize]byte
}

// A member is a name after a certain run of others. One with no text stands for the start of an object.
type member struct {
	// The text runs from the comma or brace to the value. head is its first 16 bytes, and tail the last 16 of a longer one.
	head, mask [2]uint64
	size       uint8
	// nameWords are the name's words on a tape, if the text were at offset 0.
	nameWords [scalarWords]uint32
	// next is the first choice for the following member, and other the next choice for this one.
	next, other *member
	tail        [2]uint64
	// inner starts the objects in its value. That of a start serves the members that were not learnt.
	inner *member

	names
	// distinct tells that fillTable has found no repeat among the names.
	distinct bool
}

// names sums up those that an object has had so far.
type names struct {
	filter          uint64
	count           int
	spaced, escaped bool
}

const (
	mostMembers = 2048
	mostChoices = 8
	headSize    = 16
	longestText = 2 * headSize
	// forgetEvery lets go of the names that messages no longer have.
	forgetEvery = 1 << 16
)

// recall gives p the memory of its arena, and returns the member that holds the whole text, if there is one.
func (p *parser) recall() *member {
	m, _ := p.doc.Arena.Learnt.(*memory)
	if m == nil {
		if cap(p.doc.Tape) == 0 {
			return nil // the arena may be for this one text
		}
		m = new(memory)
		p.doc.Arena.Learnt = m
	}
	if m.parses++; m.parses == forgetEvery {
		*m = memory{}
	}
	if last := len(p.data) - windowSize; last >= 0 {
		*(*window)(m.ending[:]) = window(p.data[last:])
	} else {
		copy(m.ending[-last:], p.data)
	}
	p.memory = m
	return &m.root
}

// add returns nil if the memory is full.
func (m *memory) add(fresh member) *member {
	if m.members == mostMembers {
		return nil
	}
	m.members++
	return new(fresh)
}

// startWithin returns the start of an object that is in a member's value, or nil.
func (m *memory) startWithin(outer *member) *member {
	if outer == nil {
		return nil
	}
	if outer.inner == nil {
		outer.inner = m.add(member{})
	}
	return outer.inner
}

// learn returns the member that has text and follows another, or nil. The name, within text, has no escapes.
func (m *memory) learn(after *member, text []byte, nameStart, nameEnd int, sum names) *member {
	if len(text) > longestText {
		return nil
	}
	fresh := member{size: uint8(len(text)), nameWords: [...]uint32{uint32(nameStart) | plainToken, uint32(nameEnd)}, names: sum}
	var head, mask [headSize]byte
	for i := range copy(head[:], text) {
		mask[i] = 0xff
	}
	if fresh.head, fresh.mask = wordsOf(head[:]), wordsOf(mask[:]); len(text) > headSize {
		fresh.tail = wordsOf(text[len(text)-headSize:])
	}
	choice := &after.next
	for range mostChoices {
		if *choice == nil {
			*choice = m.add(fresh)
			return *choice
		}
		if c := *choice; c.size == fresh.size && c.head == fresh.head && c.tail == fresh.tail {
			return c
		}
		choice = &(*choice).other
	}
	return nil
}

func wordsOf(text []byte) [2]uint64 {
	return [2]uint64{binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[8:])}
}
