package record

// An Entry is one child of a built value. A List's entries have no name.
type Entry struct {
	Name  string
	Value Value
}

// Build returns the List, Map or Record of entries, which it keeps. Names must not repeat.
func (a *Arena) Build(kind Kind, entries []Entry) Value { return a.build(kind, entries, nil) }

// Rebuild is Build for an edited form of base, whose kind and Origin it keeps.
func (a *Arena) Rebuild(base Value, entries []Entry) Value {
	return a.build(base.Kind(), entries, base.Origin())
}

// Origin returns the schema that v was read with, before any Patch, Rebuild or View, or nil.
func (v Value) Origin() *Schema {
	if v.doc == nil {
		return nil
	}
	if v.doc.Viewed != nil {
		v.doc = v.doc.Viewed
	}
	switch r := v.doc.Reader.(type) {
	case *built:
		return r.origin
	case *patch:
		return r.base.Origin()
	default:
		return r.Schema(v)
	}
}

func (a *Arena) build(kind Kind, entries []Entry, origin *Schema) Value {
	b := &a.built.take(1)[0]
	b.doc.Reader, b.doc.Arena, b.entries, b.origin = b, a, entries, origin
	return b.doc.Container(kind, 0, nil)
}

type built struct {
	doc     Document
	entries []Entry
	origin  *Schema
}

func (b *built) Child(_ Value, name string) (Value, bool) {
	for i := range b.entries {
		if b.entries[i].Name == name {
			return b.entries[i].Value, true
		}
	}
	return Value{}, false
}

func (b *built) Next(_ Value, at Cursor) (string, Value, Cursor) {
	if int(at) >= len(b.entries) {
		return "", Value{}, 0
	}
	return b.entries[at].Name, b.entries[at].Value, at + 1
}

func (*built) Schema(Value) *Schema { return nil }

// Built returns the entries of a value that came from Arena.Build.
func (v Value) Built() ([]Entry, bool) {
	if v.doc != nil {
		if b, ok := v.doc.Reader.(*built); ok {
			return b.entries, true
		}
	}
	return nil, false
}
