package topology

import (
	"errors"
	"fmt"

	"partitioner/serde"
)

// A BadRecord is a message that the pipeline cannot process, and that no retry would help.
// It has no effects. Any other error from a Worker stops the pipeline.
type BadRecord struct {
	Reason Reason
	// Message names the cause. It quotes no values if the pipeline redacts.
	Message string
}

func (b *BadRecord) Error() string { return b.Message }

// A Reason is a short code for why a record is bad. There are few, so it can label a metric.
type Reason string

// The reasons.
const (
	Undecodable   Reason = "decode"         // the bytes are not of the source's format
	UnknownSchema Reason = "unknown_schema" // the registry lacks the message's schema
	Unencodable   Reason = "encode"         // the record does not fit the destination's format
	PathFailed    Reason = "path"           // a RecordPath failed
	ScriptFailed  Reason = "script"         // a script failed
	EditFailed    Reason = "edit"           // remove, keep or set cannot be applied
	SplitFailed   Reason = "split"          // there is no list to split
	BadAttribute  Reason = "attribute"      // a template needs an attribute that is null or not scalar
	BadName       Reason = "name"           // the topic or directory is not allowed
	BadPartition  Reason = "partition"      // the partition or node does not exist
	NoRoute       Reason = "no_route"       // no destination matches
	Tombstone     Reason = "tombstone"      // the route needs a value, and a tombstone has none
	TooLarge      Reason = "too_large"      // the message gives too many records or bytes
)

// Bad returns a BadRecord whose message is formatted as by fmt.Sprintf.
func Bad(reason Reason, format string, args ...any) *BadRecord {
	return &BadRecord{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// fromSerde turns a record's fault into a BadRecord, and leaves other errors as they are.
func fromSerde(err error) error {
	fault, isBad := errors.AsType[*serde.BadData](err)
	switch {
	case !isBad:
		return err
	case fault.Reason == serde.Unwritable:
		return &BadRecord{Unencodable, fault.Message}
	case fault.Reason == serde.UnknownSchema:
		return &BadRecord{UnknownSchema, fault.Message}
	}
	return &BadRecord{Undecodable, fault.Message}
}
