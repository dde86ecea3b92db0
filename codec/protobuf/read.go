package protobuf

import (
	"partitioner/record"
)

// A value's position is the index of its entry: for a list, a map or a merged message, the first.
// The flag tells a whole list or map from the element in that entry.
const wholeFlag = 1 << 31

// A cursor in a list holds how many entries are behind it, and an offset in a packed one.
const cursorShift = 26

// field returns the value of a field of the message whose run is given.
func (t *types) field(doc *record.Document, run uint32, f *field) record.Value {
	tape := entries(doc)
	at, found := find(tape, run, f.id)
	switch {
	case !found:
		return f.unset
	case f.isMap:
		return doc.Container(record.Map, at|wholeFlag, nil)
	case f.repeated:
		return doc.Container(record.List, at|wholeFlag, nil)
	case f.message == nil && tape[at+1].field == f.id:
		at, _ = find(tape, run, f.id+1)
		at-- // the last occurrence wins
	}
	return t.single(doc, f, at)
}

// single returns the one value that an entry holds.
func (t *types) single(doc *record.Document, f *field, at uint32) record.Value {
	e := &entries(doc)[at]
	if f.message == nil {
		v, _ := f.scalar(doc.Arena, doc.Data[:e.end], int(e.body))
		return doc.At(at, v)
	}
	if view := f.message.view; view != nil {
		if v, ok := view.read(occurrence{t, doc, f, at}); ok && v.Kind().IsScalar() {
			return doc.At(at, v)
		} else if ok {
			return v
		}
	}
	return doc.Container(record.Record, at, nil)
}

// An occurrence is the message in one entry.
type occurrence struct {
	types *types
	doc   *record.Document
	field *field
	at    uint32
}

// get returns one of the message's fields by its rank.
func (o occurrence) get(rank int) record.Value {
	return o.types.field(o.doc, o.types.open(o.doc, o.at), o.field.message.fields[rank])
}

func (t *types) fieldAt(v record.Value) (*field, uint32) {
	at := v.Position() &^ wholeFlag
	return t.fields[entries(v.Document())[at].field], at
}

func (t *types) Child(parent record.Value, name string) (record.Value, bool) {
	doc := parent.Document()
	f, at := t.fieldAt(parent)
	if parent.Kind() == record.Map {
		return t.lookUp(doc, f, at, name)
	}
	child, ok := f.message.byName[name]
	if !ok {
		return record.Value{}, false
	}
	return t.field(doc, t.open(doc, at), child), true
}

func (t *types) Next(parent record.Value, cursor record.Cursor) (string, record.Value, record.Cursor) {
	doc := parent.Document()
	f, at := t.fieldAt(parent)
	switch parent.Kind() {
	case record.List:
		v, next := t.nextElement(doc, f, at, cursor)
		return "", v, next
	case record.Map:
		return t.nextPair(doc, f, at, cursor)
	}
	if int(cursor) >= len(f.message.declared) {
		return "", record.Value{}, 0
	}
	child := f.message.declared[cursor]
	return child.name, t.field(doc, t.open(doc, at), child), cursor + 1
}

func (t *types) Schema(v record.Value) *record.Schema {
	switch f, _ := t.fieldAt(v); {
	case v.Position()&wholeFlag != 0:
		return f.whole
	case v.Kind() == record.Record:
		return f.message.record
	default:
		return f.schema
	}
}

func (t *types) nextElement(doc *record.Document, f *field, first uint32, cursor record.Cursor) (record.Value, record.Cursor) {
	tape := entries(doc)
	offset := uint32(cursor) & (1<<cursorShift - 1)
	for at := first + uint32(cursor>>cursorShift); tape[at].field == f.id; at, offset = at+1, 0 {
		e, behind := &tape[at], record.Cursor(at-first)
		if !f.packable() {
			return t.single(doc, f, at), (behind + 1) << cursorShift
		}
		// A number that is not packed reads as a pack of one.
		if e.body+offset < e.end {
			v, end := f.scalar(doc.Arena, doc.Data[:e.end], int(e.body+offset))
			return doc.At(at, v), behind<<cursorShift | record.Cursor(uint32(end)-e.body)
		}
	}
	return record.Value{}, 0
}
