package topology

import (
	"partitioner/record"
	"partitioner/serde"
)

// Effects is everything that one message leads to. It borrows the message and
// the worker's memory, so it is valid until the worker's next call.
type Effects struct {
	Outputs []Output
	// Forks are the records that reached an enrich step.
	Forks []Fork
}

// Whole stands for a child number where no split has happened, or where every child is meant.
const Whole = -1

// An Output is one record for a topic or a directory.
type Output struct {
	Destination *Destination

	// Topic and Directory are interned, so they may be kept. One of them is empty.
	Topic, Directory string

	Key       []byte
	Headers   []record.Header
	Timestamp int64
	// Value is the encoded record, for a topic. It is nil for a tombstone.
	Value []byte
	// Type reads Value back.
	Type *serde.Type

	// Record is the record itself, and Schema describes it, or is nil if the input had no schema.
	// For a topic, Record is null when the message was a tombstone.
	Record record.Value
	Schema *record.Schema

	// Attributes are the record's attributes, as of the last step.
	Attributes Attributes

	placement placement
}

// A Fork is a record that has reached an enrich step. Worker.Resume carries it on.
type Fork struct {
	// Stage counts the enrich steps before this one.
	Stage int
	// Tombstone marks a message with no value, which has no Record, Type or Schema.
	// It waits its turn like any other, or it would overtake the records of its key.
	Tombstone bool

	Record record.Value
	// Type is what the message was read as, and Schema describes Record, or is nil.
	Type   *serde.Type
	Schema *record.Schema
	// Edited is false if the message's own bytes decode to exactly Record.
	Edited bool

	Attributes Attributes
	// Child tells apart the records that one message gave, or is Whole. In the first stage it counts from 0.
	Child int
}
