package protobuf

import (
	"google.golang.org/protobuf/encoding/protowire"

	"partitioner/internal/nametable"
	"partitioner/record"
)

// key returns the key of a map entry, as text.
func (t *types) key(doc *record.Document, f *field, at uint32) string {
	key := t.field(doc, t.open(doc, at), f.message.fields[0])
	if f.message.fields[0].wire == protowire.BytesType {
		return key.Str()
	}
	return doc.Arena.KeepString(key.AppendText(doc.Arena.Buffer()))
}

// mapValue returns the value of a map entry. A message that is left out is an empty one.
func (t *types) mapValue(doc *record.Document, f *field, at uint32) record.Value {
	run, value := t.open(doc, at), f.message.fields[1]
	if _, found := find(entries(doc), run, value.id); found || value.message == nil {
		return t.field(doc, run, value)
	}
	empty := uint32(len(entries(doc)))
	doc.Tape = append(doc.Tape, value.id, 0, 0, 0, 0, terminator, 0, 0, 0, 0)
	return t.single(doc, value, empty)
}

func (t *types) lookUp(doc *record.Document, f *field, first uint32, name string) (record.Value, bool) {
	at := *t.keySlot(doc, f, t.keyTable(doc, f, first), name)
	if at == 0 {
		return record.Value{}, false
	}
	return t.mapValue(doc, f, at), true
}

func (t *types) nextPair(doc *record.Document, f *field, first uint32, cursor record.Cursor) (string, record.Value, record.Cursor) {
	if cursor == 0 {
		t.keyTable(doc, f, first)
	}
	for at := first + uint32(cursor); entries(doc)[at].field == f.id; at++ {
		if entries(doc)[at].start&shadowedFlag == 0 {
			return t.key(doc, f, at), t.mapValue(doc, f, at), record.Cursor(at - first + 1)
		}
	}
	return "", record.Value{}, 0
}

func (t *types) keySlot(doc *record.Document, f *field, table []uint32, key string) *uint32 {
	return nametable.Slot(table, key, func(at uint32) string { return t.key(doc, f, at) })
}

// keyTable returns the hash table of a map's keys. The first call makes it,
// and marks each entry that a later one with the same key replaces.
func (t *types) keyTable(doc *record.Document, f *field, first uint32) []uint32 {
	run := t.open(doc, first)
	if head := entries(doc)[run]; head.body != 0 {
		return doc.Tape[head.start:head.body]
	}
	end := first
	for ; entries(doc)[end].field == f.id; end++ {
		t.open(doc, end) // now, so that the tape stays in place while the table is in use
	}
	from := len(doc.Tape)
	doc.Tape = nametable.Append(doc.Tape, int(end-first))
	to := len(doc.Tape)
	doc.Tape = append(doc.Tape, make([]uint32, entryWords-to%entryWords)...)
	tape, table := entries(doc), doc.Tape[from:to]
	tape[run].start, tape[run].body = uint32(from), uint32(to)
	for at := first; at < end; at++ {
		slot := t.keySlot(doc, f, table, t.key(doc, f, at))
		if *slot != 0 {
			tape[*slot].start |= shadowedFlag
		}
		*slot = at
	}
	return table
}
