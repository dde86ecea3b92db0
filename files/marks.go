package files

import (
	"container/heap"
	"encoding/binary"
	"errors"
)

// whole is the part number that stands for every output of a message. Single outputs count from 1.
const whole = 0

// marks lists outputs by source offset and part, in order, in about a byte each.
// Manifests store it: for each, a uvarint of the offset's increase times two, plus one if a uvarint part follows.
//
// Offsets, unlike directories, stay the same when the configuration changes or a script reads the clock.
type marks struct {
	data []byte
	last int64
}

func (m *marks) add(offset int64, part int) {
	step := uint64(offset-m.last) << 1
	if part == whole {
		m.data = binary.AppendUvarint(m.data, step)
	} else {
		m.data = binary.AppendUvarint(binary.AppendUvarint(m.data, step|1), uint64(part))
	}
	m.last = offset
}

// A markReader stands on one mark of a list.
type markReader struct {
	rest   []byte
	offset int64
	part   int
}

// next moves on, and reports false at the end of the list or at a mark that is cut short.
func (r *markReader) next() bool {
	step, n := binary.Uvarint(r.rest)
	if n <= 0 {
		return false
	}
	var part uint64
	if step&1 != 0 {
		var more int
		if part, more = binary.Uvarint(r.rest[n:]); more <= 0 {
			return false
		}
		n += more
	}
	r.rest, r.offset, r.part = r.rest[n:], r.offset+int64(step>>1), int(part)
	return true
}

// finished merges the lists of outputs that earlier owners published or set aside.
type finished struct {
	readers readerHeap
	// parts are those of the message at offset.
	offset int64
	parts  map[int]bool
}

func (f *finished) include(list []byte, last int64) error {
	check := markReader{rest: list}
	for check.next() {
	}
	if len(check.rest) > 0 || check.offset != last {
		return errors.New("its list of offsets is incomplete")
	}
	if reader := (&markReader{rest: list}); reader.next() {
		heap.Push(&f.readers, reader)
	}
	return nil
}

// has reports whether a part of a message is finished. Offsets must not decrease from call to call.
func (f *finished) has(offset int64, part int) bool {
	if offset != f.offset && len(f.parts) > 0 {
		f.parts = nil
	}
	f.offset = offset
	for len(f.readers) > 0 && f.readers[0].offset <= offset {
		reader := f.readers[0]
		if reader.offset == offset && reader.part == whole && part == whole {
			return true // the usual case, which needs no map
		}
		if reader.offset == offset {
			if f.parts == nil {
				f.parts = map[int]bool{}
			}
			f.parts[reader.part] = true
		}
		if reader.next() {
			heap.Fix(&f.readers, 0)
		} else {
			heap.Pop(&f.readers)
		}
	}
	return f.parts != nil && (f.parts[whole] || f.parts[part])
}

type readerHeap []*markReader

func (h readerHeap) Len() int           { return len(h) }
func (h readerHeap) Less(i, j int) bool { return h[i].offset < h[j].offset }
func (h readerHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *readerHeap) Push(reader any)   { *h = append(*h, reader.(*markReader)) }

func (h *readerHeap) Pop() any {
	last := len(*h) - 1
	reader := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return reader
}
