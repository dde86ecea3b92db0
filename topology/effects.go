package topology

import "partitioner/record"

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
	Stage      int
	Record     record.Value
	Schema     *record.Schema
	Attributes Attributes
	// Child numbers the records that one message gave, from 0, or is Whole.
	Child int
}

// An Attribute is a name and text that the partition step, a split or a join gave to a record.
type Attribute struct {
	Name, Text string
	State      AttributeState
}

// An AttributeState tells whether an Attribute has text, or why it has none.
// Join state stores these numbers.
type AttributeState uint8

// The states of an Attribute.
const (
	Unset AttributeState = iota
	Set
	Null
	NotScalar
)

// Attributes are those of one record, in the order that the pipeline declares them.
type Attributes []Attribute
