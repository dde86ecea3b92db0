// Package serde turns Kafka messages into records and back. It hides formats,
// Confluent's framing and the schema registry from the steps.
//
// An [Input] reads a message and tells its [Type]. The caller binds its steps and
// each [Output] once for each Type, and asks the [Binding] for a [Writer] for each
// topic. From then on nothing locks, allocates or calls the registry.
//
// Everything here is safe for concurrent use, except a [Scratch]. An error is a
// [*BadData] if the record is at fault. Any other means that the context ended or
// that the pipeline cannot go on; outages are waited out, and are no error.
package serde

import "fmt"

// A Reason is the kind of a BadData.
type Reason string

// The reasons.
const (
	Malformed     Reason = "malformed"      // the bytes are not what the format or schema says
	UnknownSchema Reason = "unknown_schema" // the registry lacks the schema, or it cannot be used
	Unwritable    Reason = "unwritable"     // the output's format or schema cannot hold the record
)

// BadData is a fault of one record, or of every record of one Type. It quotes no data.
type BadData struct {
	Reason  Reason
	Message string
}

func (e *BadData) Error() string { return e.Message }

func bad(reason Reason, format string, args ...any) error {
	return &BadData{Reason: reason, Message: fmt.Sprintf(format, args...)}
}
