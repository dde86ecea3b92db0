package format

import (
	"strings"

	"partitioner/record"
)

// Past these limits a value is kept as JSON text, so that no record can make a file of endless columns.
const (
	maxShapeDepth   = 32
	maxShapes       = 10_000
	maxNestedFields = 1000
	// An object with more than sparseFields names, of which each has only one in sparseFields, is a map by nature.
	sparseFields = 32
)

// mixed is the kind of a shape whose values have no one type.
const mixed = record.Union

// A shape is what the values at one place in a file's records have in common. Observing a value only ever widens it.
type shape struct {
	// kind is Null until a value is seen, and Int for all numbers.
	kind    record.Kind
	numbers numbers
	unit    record.Unit
	local   bool

	elem   *shape // List, Map
	fields []fieldShape
	byName map[string]int
	// records counts the Records seen, and members their fields.
	records, members int

	// schema is set by resolve.
	schema *record.Schema
}

type fieldShape struct {
	name string
	*shape
}

// An inference finds the shape of a file's records.
type inference struct {
	root   shape
	shapes int
}

// admit widens s to a kind, and reports whether s still tells its values apart.
func (in *inference) admit(s *shape, kind record.Kind, unit record.Unit, local bool, depth int) bool {
	if kind.IsNumber() {
		kind = record.Int
	}
	if kind != record.Time && kind != record.Timestamp {
		unit = 0
	}
	if s.kind == record.Null && (kind.IsScalar() || depth < maxShapeDepth) && (kind != record.Time || unit != record.Nanos) {
		s.kind, s.unit, s.local = kind, unit, local
		if kind == record.List || kind == record.Map {
			s.elem = new(shape)
		}
	}
	if s.kind != kind || s.unit != unit || s.local != local {
		in.collapse(s)
	}
	return s.kind != mixed
}

func (in *inference) collapse(s *shape) {
	for _, field := range s.fields {
		in.collapse(field.shape)
	}
	if s.elem != nil {
		in.collapse(s.elem)
	}
	in.shapes -= len(s.fields)
	*s = shape{kind: mixed}
}

// index finds a field. guess is right if the fields come in the usual order.
func (s *shape) index(name string, guess int) (int, bool) {
	if guess < len(s.fields) && s.fields[guess].name == name {
		return guess, true
	}
	i, known := s.byName[name]
	return i, known
}

// field returns the index of a field of s, adding it if need be. It reports false if that made s mixed.
func (in *inference) field(s *shape, name string, guess int) (int, bool) {
	if i, known := s.index(name, guess); known {
		return i, true
	}
	if in.shapes >= maxShapes || s != &in.root && len(s.fields) >= maxNestedFields {
		in.collapse(s)
		return 0, false
	}
	if s.byName == nil {
		s.byName = map[string]int{}
	}
	name = strings.Clone(name)
	in.shapes++
	s.byName[name], s.fields = len(s.fields), append(s.fields, fieldShape{name, new(shape)})
	return len(s.fields) - 1, true
}

// observe takes a value that was read from a tagged row.
func (in *inference) observe(s *shape, v record.Value, depth int) {
	if v.IsNull() || !in.admit(s, v.Kind(), v.Unit(), v.IsLocal(), depth) {
		return
	}
	if s.kind == record.Int {
		s.numbers.observe(v)
		return
	}
	entries, _ := v.Built()
	if s.kind != record.Record {
		for _, entry := range entries {
			in.observe(s.elem, entry.Value, depth+1)
		}
		return
	}
	s.records, s.members = s.records+1, s.members+len(entries)
	i := -1
	for _, entry := range entries {
		var fits bool
		if i, fits = in.field(s, entry.Name, i+1); !fits {
			return
		}
		in.observe(s.fields[i].shape, entry.Value, depth+1)
	}
}

// declare takes what a partial or recursive schema does say, so that a field that is null
// throughout a file keeps its type. It stops where a record contains itself.
func (in *inference) declare(s *shape, declared *record.Schema, open map[*record.Schema]bool) {
	for _, choice := range declared.Choices() {
		if choice == nil || choice.Kind == record.Null || open[choice] || in.shapes >= maxShapes/2 {
			continue
		}
		unit := choice.Unit
		if millisIn[unit] != 0 {
			unit = record.Millis
		}
		if !in.admit(s, choice.Kind, unit, choice.Local, len(open)) {
			return
		}
		open[choice] = true
		if s.kind == record.Int {
			s.numbers.declare(choice)
		} else if s.elem != nil {
			in.declare(s.elem, choice.Elem, open)
		}
		for _, field := range choice.Fields {
			i, fits := in.field(s, field.Name, 0)
			if !fits {
				break
			}
			in.declare(s.fields[i].shape, field.Type, open)
		}
		delete(open, choice)
	}
}
