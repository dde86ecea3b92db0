package format

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"

	"partitioner/codec/json"
	"partitioner/internal/exact"
	"partitioner/record"
)

// jsonText is the type of a column that holds each value as JSON.
var jsonText = &record.Schema{Kind: record.String}

// A resolver turns shapes into schemas, in which every field and entry may be null.
type resolver struct {
	// legal returns the nearest name that the format allows.
	legal   func(string) string
	records int
}

func (r *resolver) resolve(s *shape, isRoot bool) *record.Schema {
	switch s.kind {
	case record.Null:
		s.schema = &record.Schema{Kind: record.String} // what readers can cast another file's values to
	case record.Int:
		s.schema = s.numbers.schema()
	case record.Date:
		s.schema = &record.Schema{Kind: record.Date, Unit: record.Days}
	case record.List, record.Map:
		s.schema = &record.Schema{Kind: s.kind, Elem: r.resolve(s.elem, false).OrNull()}
	case record.Record:
		s.schema = r.record(s, isRoot)
	case mixed:
		s.schema = jsonText
	default:
		s.schema = &record.Schema{Kind: s.kind, Unit: s.unit, Local: s.local}
	}
	return s.schema
}

func (r *resolver) record(s *shape, isRoot bool) *record.Schema {
	sparse := len(s.fields) > sparseFields && s.members*sparseFields < s.records*len(s.fields)
	if len(s.fields) == 0 || sparse && !isRoot {
		return jsonText
	}
	schema := &record.Schema{Kind: record.Record, Name: "Row"}
	if !isRoot {
		r.records++
		schema.Name = "Record" + strconv.Itoa(r.records)
	}
	renamed := map[string]bool{}
	for _, field := range s.fields {
		name := r.legal(field.name)
		if name != field.name {
			for _, taken := s.byName[name]; taken || renamed[name]; _, taken = s.byName[name] {
				name += "_"
			}
			renamed[name] = true
		}
		schema.Fields = append(schema.Fields, record.OptionalField(name, r.resolve(field.shape, false)))
	}
	return schema
}

// avroName writes what Avro allows in no name as _x and its code point in hex.
func avroName(name string) string {
	var legal []byte
	for i, c := range name {
		switch isDigit := c >= '0' && c <= '9'; {
		case isDigit && i == 0:
			legal = append(legal, '_', byte(c))
		case isDigit || c == '_' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z':
			legal = append(legal, byte(c))
		default:
			legal = fmt.Appendf(legal, "_x%X", c)
		}
	}
	return nonEmpty(string(legal))
}

func nonEmpty(name string) string {
	if name == "" {
		return "_"
	}
	return name
}

// A shapeEncoder writes, in Avro, values that their shapes have observed. Those always fit.
type shapeEncoder struct {
	slots []record.Value
	text  []byte
	err   error
}

func (e *shapeEncoder) optional(dst []byte, s *shape, v record.Value) []byte {
	if v.IsNull() {
		return append(dst, 0)
	}
	return e.value(binary.AppendVarint(dst, 1), s, v)
}

func (e *shapeEncoder) value(dst []byte, s *shape, v record.Value) []byte {
	if s.schema == jsonText {
		var err error
		if e.text, err = json.AppendCompact(e.text[:0], v); err != nil {
			e.err = err
		}
		return appendSized(dst, record.Borrow(e.text))
	}
	switch s.schema.Kind {
	case record.Bool:
		return append(dst, byte(v.Int()))
	case record.Float:
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(v.Float())))
	case record.Double:
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v.Float()))
	case record.Decimal:
		var room exact.Room
		n, _ := exact.NumberOf(&room, v) // the column's type was chosen to fit it
		e.text = n.AppendUnscaled(e.text[:0], s.schema.Scale)
		return appendSized(dst, record.Borrow(e.text))
	case record.String, record.Bytes:
		return appendSized(dst, v.Str())
	case record.List, record.Map:
		return e.entries(dst, s, v)
	case record.Record:
		return e.record(dst, s, v)
	default:
		return binary.AppendVarint(dst, v.Int())
	}
}

func (e *shapeEncoder) entries(dst []byte, s *shape, v record.Value) []byte {
	entries, _ := v.Built()
	if len(entries) > 0 {
		dst = binary.AppendVarint(dst, int64(len(entries)))
	}
	for _, entry := range entries {
		if s.kind == record.Map {
			dst = appendSized(dst, entry.Name)
		}
		dst = e.optional(dst, s.elem, entry.Value)
	}
	return append(dst, 0)
}

func (e *shapeEncoder) record(dst []byte, s *shape, v record.Value) []byte {
	base := len(e.slots)
	e.slots = append(e.slots, make([]record.Value, len(s.fields))...)
	entries, _ := v.Built()
	i := -1
	for _, entry := range entries {
		i, _ = s.index(entry.Name, i+1)
		e.slots[base+i] = entry.Value
	}
	for i, field := range s.fields {
		dst = e.optional(dst, field.shape, e.slots[base+i])
	}
	e.slots = e.slots[:base]
	return dst
}
