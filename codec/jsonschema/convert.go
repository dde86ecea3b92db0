package jsonschema

import (
	"partitioner/codec"
	"partitioner/codec/json"
	"partitioner/internal/exact"
	"partitioner/record"
)

// Converter returns an encoder for records from formats that do not have JSON's types. Where
// the schema allows nothing else, it reads text as a number or a boolean, as a CSV cell needs,
// and leaves out an optional field that is null or empty, as Avro's and CSV's are.
func (s *Schema) Converter() codec.Encoder { return converter{s} }

type converter struct{ schema *Schema }

func (c converter) Append(dst []byte, v record.Value) ([]byte, error) {
	return c.schema.Append(dst, c.convert(new(record.Arena), v, c.schema.view.root))
}

func (c converter) convert(arena *record.Arena, v record.Value, want *record.Schema) record.Value {
	if v.Kind() == record.String && !allows(want, record.String) {
		if v.Str() == "" && allows(want, record.Null) {
			return record.Value{}
		}
		if truth, misfit := exact.Bool(v); misfit == exact.Fits {
			return record.BoolValue(truth)
		}
		if parsed, err := json.Parse(arena, v.Bytes()); err == nil && parsed.Kind().IsNumber() {
			return parsed
		}
	}
	if want = containerOf(want); want == nil || v.Kind().IsScalar() {
		return v
	}
	rules := c.schema.view.rules[want]
	var entries []record.Entry
	for name, child := range v.Children() {
		declared := want.Elem
		if want.Kind == record.Record {
			declared = rules.declared[name]
			empty := child.IsNull() || child.Kind() == record.String && child.Str() == "" && !allows(declared, record.String)
			if empty && !rules.required[name] && !allows(declared, record.Null) {
				continue
			}
		}
		entries = append(entries, record.Entry{Name: name, Value: c.convert(arena, child, declared)})
	}
	return arena.Build(v.Kind(), entries)
}

func allows(s *record.Schema, kind record.Kind) bool {
	for _, choice := range s.Choices() {
		if choice == nil || choice.Kind == kind {
			return true
		}
	}
	return false
}

// containerOf returns the one choice of s that is not scalar, or nil.
func containerOf(s *record.Schema) (container *record.Schema) {
	for _, choice := range s.Choices() {
		if choice == nil || choice.Kind.IsScalar() {
			continue
		}
		if container != nil {
			return nil
		}
		container = choice
	}
	return container
}
