// Package codec is what the formats have in common. Each format is a package below it.
//
// Decoders and encoders are bound to one schema, immutable, and safe for
// concurrent use. Their errors say where and what is wrong, and never quote the
// data: a reason must not leak a field that a step was going to remove.
package codec

import "partitioner/record"

// A Decoder reads messages.
type Decoder interface {
	// Schema describes every value that Decode gives, or is nil if the format has no schema.
	Schema() *record.Schema
	// Decode validates data and appends its records to rows: one for most formats,
	// any number for CSV, grok and text. The records borrow data and arena.
	Decode(rows []record.Value, arena *record.Arena, data []byte) ([]record.Value, error)
}

// An Encoder writes one record as one message.
type Encoder interface {
	// Append encodes v, which may come from any format or be built. It copies the
	// spans that are already in its own format, and fails rather than change a value.
	Append(dst []byte, v record.Value) ([]byte, error)
}
