package record

import "slices"

// A Schema describes values, in any format. A nil *Schema allows anything, as in plain JSON.
//
// Schemas are immutable once shared, and may be cyclic. A derived schema shares
// its untouched nodes with the original: an encoder copies a value's bytes
// whenever the value was read with the very node that it is to be written with.
type Schema struct {
	Kind Kind
	// Name is the full name of a record, an enum or a fixed.
	Name     string
	Fields   []Field   // Record
	Elem     *Schema   // List, Map
	Branches []*Schema // Union
	Symbols  []string  // a String that is an enum
	// Size is the length of a fixed, or 4 for an Int that has only 32 bits.
	Size             int
	Precision, Scale int  // Decimal
	Unit             Unit // Date, Time, Timestamp
	Local            bool // a Timestamp that names no zone
	// Props are annotations that only the format understands, such as doc or logicalType.
	Props []Prop
	// Declared, where a format sets it, is the node as parsed: the node itself, until it is copied for an edit.
	Declared *Schema
}

// A Field is one field of a Record schema.
type Field struct {
	Name  string
	Type  *Schema
	Props []Prop // such as doc, default or aliases
}

// OptionalField returns a field that may be null. Null is also its default where Avro allows that: as the first choice.
func OptionalField(name string, t *Schema) Field {
	f := Field{Name: name, Type: t.OrNull()}
	if first := f.Type.Choices()[0]; first != nil && first.Kind == Null {
		f.Props = []Prop{{Name: "default", JSON: "null"}}
	}
	return f
}

// A Prop is an annotation, with its value as JSON text.
type Prop struct{ Name, JSON string }

// FieldIndex returns the index of the named field, or -1. It is linear: call it while binding.
func (s *Schema) FieldIndex(name string) int {
	return slices.IndexFunc(s.Fields, func(f Field) bool { return f.Name == name })
}

// Choices returns the branches of a Union, or else s alone.
func (s *Schema) Choices() []*Schema {
	if s != nil && s.Kind == Union {
		return s.Branches
	}
	return []*Schema{s}
}

// AllowsNull reports whether null is a value of s.
func (s *Schema) AllowsNull() bool {
	return slices.ContainsFunc(s.Choices(), func(c *Schema) bool { return c == nil || c.Kind == Null })
}

// OrNull returns s if it allows null, and otherwise a Union of null and the choices of s.
func (s *Schema) OrNull() *Schema {
	if s.AllowsNull() {
		return s
	}
	return &Schema{Kind: Union, Branches: append([]*Schema{{Kind: Null}}, s.Choices()...)}
}
