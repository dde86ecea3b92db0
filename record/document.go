package record

import "iter"

// Limits that every decoder enforces, so that no record exhausts the stack or the heap.
const (
	// MaxDepth is how deeply a record may nest.
	MaxDepth = 200
	// MaxSize is the most bytes that one message, or one value built from it, may have.
	MaxSize = 32 << 20
)

// A Document is one encoded message and what its format has learnt about it.
type Document struct {
	Reader Reader
	Data   []byte
	// Tape is the Reader's own index into Data. Its capacity outlives Arena.Reset.
	Tape []uint32
	// Arena holds what must be built on demand, such as unescaped text.
	Arena *Arena
	// Viewed is set in a view, which has no Data or Tape, and whose positions are those of this document.
	Viewed *Document
}

// A Reader opens the values of one format. The document was validated when it
// was decoded, so reading cannot fail.
type Reader interface {
	// Child returns the field or entry of a Record or Map that has the given name.
	Child(parent Value, name string) (Value, bool)
	// Next returns the child at a cursor and the cursor of the one after it.
	// It starts from cursor 0, and returns cursor 0 when there was no child left.
	Next(parent Value, at Cursor) (name string, child Value, next Cursor)
	// Schema returns the schema that v was read with: never a Union, and nil if there is none.
	Schema(v Value) *Schema
}

// A Narrower is a Reader that can hide fields without looking at each value.
type Narrower interface {
	// Narrow returns a view of v, a Record. to differs from v's schema only in that records lack
	// fields, at a finite number of places that are reached through records, lists and unions.
	Narrow(v Value, to *Schema) Value
}

// A Cursor is a Reader's place among the children of one value. It must stay below 1<<54.
type Cursor uint64

// Container returns the List, Map or Record at a position, whose meaning is the Reader's own.
// The span, which may be nil, comes back from Value.Bytes.
func (d *Document) Container(kind Kind, position uint32, span []byte) Value {
	return d.At(position, textValue(uint64(kind), Borrow(span)))
}

// View returns a document that shows d through another reader. Like a patch, its values keep their Origin.
func (d *Document) View(reader Reader) *Document {
	view := &d.Arena.views.take(1)[0]
	view.Reader, view.Arena, view.Viewed = reader, d.Arena, d
	return view
}

// At marks v as read from a position, so that an encoder can find its bytes and schema.
func (d *Document) At(position uint32, v Value) Value {
	v.doc = d
	v.tag = uint64(uint32(v.tag)) | uint64(position)<<positionShift
	return v
}

// Document returns the document that v was read from or built in. It is nil for a built scalar.
func (v Value) Document() *Document { return v.doc }

// Position returns the position given to Document.Container or Document.At.
func (v Value) Position() uint32 { return uint32(v.tag >> positionShift) }

// Schema returns the schema that v was read with, or nil if it was built or has none.
func (v Value) Schema() *Schema {
	if v.doc == nil {
		return nil
	}
	return v.doc.Reader.Schema(v)
}

// Child returns the named field of a Record or entry of a Map. Other kinds have none.
func (v Value) Child(name string) (Value, bool) {
	if !v.Kind().IsNamed() {
		return Value{}, false
	}
	return v.doc.Reader.Child(v, name)
}

// Next is Reader.Next for a List, Map or Record.
func (v Value) Next(at Cursor) (name string, child Value, next Cursor) {
	return v.doc.Reader.Next(v, at)
}

// Children yields the children in order. Those of a List have no name; a scalar has none.
func (v Value) Children() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v.Kind().IsScalar() {
			return
		}
		for at := Cursor(0); ; {
			name, child, next := v.Next(at)
			if next == 0 || !yield(name, child) {
				return
			}
			at = next
		}
	}
}

// Len counts the children by walking them.
func (v Value) Len() (n int) {
	for range v.Children() {
		n++
	}
	return n
}
