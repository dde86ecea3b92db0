package serde

import (
	"fmt"
	"sync"

	"partitioner/codec"
	"partitioner/codec/json"
	"partitioner/config"
	"partitioner/record"
)

// A Type is one format with one schema and one framing. An Input gives the
// same pointer for every message of a Type, so it serves as a map key.
type Type struct {
	// Format is never config.FormatRegistry: it is the schema's own.
	Format config.Format
	// Schema is nil if the format has none. Under JSON Schema it lists what is
	// declared, and a value may have more fields than that, or fewer.
	Schema *record.Schema

	decoder codec.Decoder
	// framed is nil unless the format is a registry's.
	framed *framedSchema
	// frame names the schema. It comes before the payload, unless it is in a header.
	frame    string
	inHeader bool
	// standIn marks a file's format that is read in place of a registry's, offline.
	standIn bool
	// sharesMessage marks the rows of a message that has several, whose bytes are therefore not one record's.
	sharesMessage bool
	// stored is set for a Type that came from Storage.
	stored *storage
}

func plainType(format config.Format, decoder codec.Decoder) *Type {
	return &Type{Format: format, Schema: decoder.Schema(), decoder: decoder}
}

func framedType(schema *framedSchema, frame string, inHeader bool) *Type {
	t := plainType(schema.format, schema.decoder)
	t.framed, t.frame, t.inHeader = schema, frame, inHeader
	return t
}

// KeepsSchema reports whether edits must fit the Type's own schema, as in Protobuf and JSON Schema.
func (t *Type) KeepsSchema() bool {
	return t.Format == config.FormatProtobuf || t.Format == config.FormatJSONSchema
}

// String names the Type for people.
func (t *Type) String() string {
	if t.framed == nil {
		return string(t.Format)
	}
	return fmt.Sprintf("%s %s", t.Format, describeID([]byte(t.frame)))
}

func (t *Type) prefixSize() int {
	if t.inHeader || t.stored != nil {
		return 0
	}
	return len(t.frame)
}

// Decode appends the records of data, a value of this Type with its prefix, to rows.
func (t *Type) Decode(rows []record.Value, arena *record.Arena, data []byte) ([]record.Value, error) {
	switch {
	case len(data) > record.MaxSize:
		return rows, bad(Malformed, "the message has %d bytes, and the limit is %d", len(data), record.MaxSize)
	case len(data) < t.prefixSize():
		return rows, bad(Malformed, "the message is shorter than the prefix of %s", t)
	}
	decoded, err := t.decoder.Decode(rows, arena, data[t.prefixSize():])
	if err != nil {
		if t.framed == nil && idSize(data, false) > 0 {
			return rows, bad(Malformed, "%v; the message starts as a schema registry's do: is the format `registry`?", err)
		}
		if t.framed != nil {
			return rows, bad(Malformed, "the message does not fit its %s: %v", t, err)
		}
		return rows, bad(Malformed, "%v", err)
	}
	return decoded, nil
}

var arenas = sync.Pool{New: func() any { return new(record.Arena) }}

// AppendJSON appends a value of this Type as one line of plain JSON, for people. A tombstone is null.
func (t *Type) AppendJSON(dst, data []byte) ([]byte, error) {
	if data == nil {
		return append(dst, "null"...), nil
	}
	arena := arenas.Get().(*record.Arena)
	defer arenas.Put(arena)
	arena.Reset()
	rows, err := t.Decode(nil, arena, data)
	if err != nil {
		return dst, err
	}
	if len(rows) == 1 {
		return json.AppendCompact(dst, rows[0])
	}
	entries := make([]record.Entry, len(rows))
	for i, row := range rows {
		entries[i].Value = row
	}
	return json.AppendCompact(dst, arena.Build(record.List, entries))
}
