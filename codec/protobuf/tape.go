package protobuf

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"partitioner/record"
)

// An entry is one occurrence of a field in the data.
//
// A document's tape is a sequence of entries. The first stands for the whole message. A message
// that has been opened has a run of entries, in the order of its fields' numbers and then of the
// data, with unknown fields last. A terminator follows, so that the entries of one field are easily walked.
type entry struct {
	field uint32
	start uint32 // of the tag, with the flag below
	body  uint32 // after the tag and any length
	end   uint32
	// run is that of the message in this entry, or 0 until it is opened.
	// Its first entry is a head, whose end is the terminator's index. In the head
	// of a map's first entry, start and body are where the map's table of keys lies.
	run uint32
}

const (
	entryWords   = int(unsafe.Sizeof(entry{}) / 4)
	terminator   = math.MaxUint32
	unknownField = terminator - 1

	shadowedFlag = 1 << 30 // on a map entry whose key comes again
	offsetMask   = shadowedFlag - 1
)

// entries views a tape. Opening a message may move the tape, so look again after that.
func entries(doc *record.Document) []entry {
	return unsafe.Slice((*entry)(unsafe.Pointer(unsafe.SliceData(doc.Tape))), len(doc.Tape)/entryWords)
}

// Decode checks a message and appends it as one record.
func (m *Message) Decode(rows []record.Value, arena *record.Arena, data []byte) ([]record.Value, error) {
	if len(data) > record.MaxSize {
		return rows, fmt.Errorf("the message is larger than %d MiB", record.MaxSize>>20)
	}
	const firstRun = 2
	doc := arena.Document(m.types, data)
	w := walker{types: m.types}
	w.tape = append(doc.Tape, m.root.id, 0, 0, uint32(len(data)), firstRun, terminator, 0, 0, 0, 0, terminator, 0, 0, 0, 0)
	w.walk(m.root.message, data, 0, check|index)
	if doc.Tape = w.tape; w.err != nil {
		return rows, w.err
	}
	m.types.finishRun(doc, m.root.message, firstRun)
	return append(rows, m.types.single(doc, m.root, 0)), nil
}

// open returns the run of the message at an entry. The occurrences of a field that is not repeated are merged.
func (t *types) open(doc *record.Document, at uint32) uint32 {
	source := entries(doc)
	if run := source[at].run; run != 0 {
		return run
	}
	f, run := t.fields[source[at].field], uint32(len(source))
	w := walker{types: t, tape: append(doc.Tape, terminator, 0, 0, 0, 0)}
	for i := at; i == at || !f.repeated && source[i].field == f.id; i++ {
		w.walk(f.message, doc.Data[:source[i].end], int(source[i].body), index)
	}
	doc.Tape = w.tape
	entries(doc)[at].run = run
	t.finishRun(doc, f.message, run)
	return run
}

// finishRun puts the last run on the tape in order, and terminates it.
func (t *types) finishRun(doc *record.Document, m *message, run uint32) {
	fields := entries(doc)[run+1:]
	if m.oneofs > 0 {
		fields = t.withoutOverridden(m, fields)
	}
	for i := 1; i < len(fields); i++ {
		if fields[i].field < fields[i-1].field {
			slices.SortFunc(fields, func(a, b entry) int { return cmp.Or(cmp.Compare(a.field, b.field), cmp.Compare(a.start, b.start)) })
			break
		}
	}
	end := int(run) + 1 + len(fields)
	doc.Tape = append(doc.Tape[:end*entryWords], terminator, 0, 0, 0, 0)
	entries(doc)[run].end = uint32(end)
}

// withoutOverridden drops each member of a oneof that another member follows.
func (t *types) withoutOverridden(m *message, fields []entry) []entry {
	var few [16]uint32
	winners := append(few[:0], make([]uint32, m.oneofs+1)...) // a field's id plus 1, or the terminator once it is overridden
	dropped := false
	for i := len(fields) - 1; i >= 0; i-- {
		id := fields[i].field
		if id == unknownField || t.fields[id].oneof == 0 {
			continue
		}
		if winner := &winners[t.fields[id].oneof]; *winner == 0 || *winner == id+1 {
			*winner = id + 1
		} else {
			*winner, fields[i].field, dropped = terminator, terminator, true
		}
	}
	if !dropped {
		return fields
	}
	return slices.DeleteFunc(fields, func(e entry) bool { return e.field == terminator })
}

// find returns the first entry of a field in a run, or the entry that it would come before.
func find(tape []entry, run, field uint32) (at uint32, found bool) {
	low, high := run+1, tape[run].end
	for high-low > 8 {
		if middle := low + (high-low)/2; tape[middle].field < field {
			low = middle + 1
		} else {
			high = middle
		}
	}
	for tape[low].field < field {
		low++
	}
	return low, tape[low].field == field
}
