// Package json reads and writes plain JSON.
//
// Parsing validates a message in one pass and notes where each value lies.
// Values are decoded only when they are read, and writing copies the text of
// whatever was not changed, so numbers, escapes and order stay as they were.
//
// An object that has one name twice is refused. Readers disagree on which member
// counts, and the hidden one could carry a field past a step that removes it.
package json

import "partitioner/record"

// Decoder reads a message that holds one JSON value.
type Decoder struct{}

// Schema returns nil: plain JSON has none.
func (Decoder) Schema() *record.Schema { return nil }

// Decode appends the value that Parse gives.
func (Decoder) Decode(rows []record.Value, arena *record.Arena, data []byte) ([]record.Value, error) {
	v, err := Parse(arena, data)
	if err != nil {
		return rows, err
	}
	return append(rows, v), nil
}

// Encoder writes a value as one JSON message.
type Encoder struct{}

// Append is the function Append.
func (Encoder) Append(dst []byte, v record.Value) ([]byte, error) { return Append(dst, v) }
