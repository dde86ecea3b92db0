package protobuf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"

	"partitioner/internal/exact"
	"partitioner/record"
)

// Append encodes v. A null or missing field is left unset, and one that the message lacks is an error.
// On an error, dst comes back as it was.
func (m *Message) Append(dst []byte, v record.Value) ([]byte, error) {
	w := writers.Get().(*writer)
	defer writers.Put(w)
	*w = writer{types: m.types, limit: len(dst) + record.MaxSize}
	out := w.content(dst, m.root.message, v)
	if w.stopped(out) {
		slices.Reverse(w.path)
		return dst, fmt.Errorf("cannot write Protobuf: %s %s", cmp.Or(strings.Join(w.path, ""), "the record"), w.why)
	}
	return out, nil
}

// A writer holds the state of one Append. After a refusal, what it has appended means nothing.
type writer struct {
	types *types
	limit int
	why   string
	path  []string // to what was refused, from the inside out
}

// Views call back into a writer, which would otherwise put a new one on the heap for each record.
var writers = sync.Pool{New: func() any { return new(writer) }}

func (w *writer) stopped(dst []byte) bool {
	if len(dst) > w.limit {
		w.why = fmt.Sprintf("would take more than %d MiB", record.MaxSize>>20)
	}
	return w.why != ""
}

func (w *writer) refuse(needs string, v record.Value, why exact.Misfit) {
	switch why {
	case exact.Fits:
	case exact.WrongKind:
		w.why = fmt.Sprintf("needs %s, not %v", needs, v.Kind())
	default:
		w.why = fmt.Sprintf("needs %s, and the %v there %s", needs, v.Kind(), why)
	}
}

func (w *writer) within(name string) { w.path = append(w.path, fmt.Sprintf("/%.100s", name)) }

// origin returns the field that v was read from with these same types, if it was.
func (w *writer) origin(v record.Value) (f *field, at uint32) {
	if doc := v.Document(); doc == nil || doc.Reader != record.Reader(w.types) {
		return nil, 0
	}
	return w.types.fieldAt(v)
}

// content appends the fields of a message.
func (w *writer) content(dst []byte, m *message, v record.Value) []byte {
	if from, at := w.origin(v); from != nil && from.message == m && v.Position()&wholeFlag == 0 {
		// Occurrences that merge mean the same when they are joined.
		doc := v.Document()
		for i, tape := at, entries(doc); i == at || !from.repeated && tape[i].field == from.id; i++ {
			dst = append(dst, doc.Data[tape[i].body:tape[i].end]...)
		}
		return dst
	}
	if m.view != nil && (!v.Kind().IsNamed() || m.view.anyShape) {
		return m.view.write(w, dst, m, v)
	}
	if !v.Kind().IsNamed() {
		w.refuse(m.name, v, exact.WrongKind)
		return dst
	}
	var few [16]assignment
	base, assignments := w.assign(few[:0], m, v)
	if w.why != "" {
		return dst
	}
	return w.merge(dst, m, base, assignments)
}

// field appends a whole field, with its tags.
func (w *writer) field(dst []byte, f *field, v record.Value) []byte {
	if from, at := w.origin(v); from == f && f.repeated == (v.Position()&wholeFlag != 0) && !f.isMap && (f.repeated || f.message == nil) {
		tape := entries(v.Document())
		end := at + 1
		for f.repeated && tape[end].field == f.id {
			end++
		}
		return appendEntries(dst, v.Document().Data, tape[at:end], f)
	}
	switch {
	case v.Document() == &f.unsetIn, v.IsNull() && !w.isNullMessage(f, v), f.isEmptyCell(v):
		return dst
	case f.isMap:
		return w.pairs(dst, f, v)
	case f.repeated:
		return w.list(dst, f, v)
	}
	out := w.tagged(dst, f, v)
	if body := len(dst) + protowire.SizeTag(f.number); !f.presence && w.why == "" && isZero(out[body:]) {
		return dst
	}
	return out
}

// isNullMessage reports whether a null is a google.protobuf.Value that was read as one, and so is set.
func (w *writer) isNullMessage(f *field, v record.Value) bool {
	from, _ := w.origin(v)
	return from != nil && from.message == f.message && !f.repeated
}

// isEmptyCell reports whether v is the empty text that CSV has for no value, in a field that cannot mean it as text.
func (f *field) isEmptyCell(v record.Value) bool {
	if v.Kind() != record.String || v.Str() != "" || !f.presence || f.schema == nil {
		return false
	}
	return f.enum != nil || f.schema.Kind != record.String && f.schema.Kind != record.Bytes
}

func isZero(encoded []byte) bool {
	return !slices.ContainsFunc(encoded, func(b byte) bool { return b != 0 })
}

// tagged appends one value of a field, after its tag.
func (w *writer) tagged(dst []byte, f *field, v record.Value) []byte {
	dst = protowire.AppendTag(dst, f.number, f.wire)
	switch {
	case f.message == nil:
		return w.scalar(dst, f, v)
	case f.wire == protowire.StartGroupType:
		return protowire.AppendTag(w.content(dst, f.message, v), f.number, protowire.EndGroupType)
	default:
		return setLength(w.content(append(dst, 0), f.message, v), len(dst))
	}
}

func (w *writer) scalar(dst []byte, f *field, v record.Value) []byte {
	dst, why := f.appendScalar(dst, v)
	if why != exact.Fits {
		w.refuse(cmp.Or(f.schema.Name, f.kind.String()), v, why)
	}
	return dst
}

const anyEntry = "[*]" // a map's keys are data, which an error must not quote

func (w *writer) list(dst []byte, f *field, v record.Value) []byte {
	if v.Kind() != record.List {
		w.refuse("list", v, exact.WrongKind)
		return dst
	}
	lengthAt := 0
	for _, child, at := v.Next(0); at != 0; _, child, at = v.Next(at) {
		if f.packed && lengthAt == 0 {
			dst = append(protowire.AppendTag(dst, f.number, protowire.BytesType), 0)
			lengthAt = len(dst) - 1
		}
		if f.packed {
			dst = w.scalar(dst, f, child)
		} else {
			dst = w.tagged(dst, f, child)
		}
		if w.stopped(dst) {
			w.path = append(w.path, anyEntry)
			return dst
		}
	}
	if lengthAt == 0 {
		return dst
	}
	return setLength(dst, lengthAt)
}

func (w *writer) pairs(dst []byte, f *field, v record.Value) []byte {
	if !v.Kind().IsNamed() {
		w.refuse("map", v, exact.WrongKind)
		return dst
	}
	for name, child, at := v.Next(0); at != 0; name, child, at = v.Next(at) {
		dst = protowire.AppendTag(dst, f.number, protowire.BytesType)
		pair := w.tagged(append(dst, 0), f.message.fields[0], record.StringValue(name))
		if w.why != "" {
			w.why = "has a key that " + w.why
			return dst
		}
		if dst = setLength(w.tagged(pair, f.message.fields[1], child), len(dst)); w.stopped(dst) {
			w.path = append(w.path, anyEntry)
			break
		}
	}
	return dst
}
