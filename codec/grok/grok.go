// Package grok reads log lines as records, by regular expressions built from named patterns.
//
// A line that an expression matches starts a record, and a stack trace below it
// goes in the field stackTrace. A record never continues into the next message.
// The time that one message may take is bounded, whatever the expressions are.
package grok

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"partitioner/codec/text"
	"partitioner/record"
)

// NoMatch says what becomes of a line that no expression matches.
type NoMatch string

// The choices for a line that does not match.
const (
	DeadLetter NoMatch = "dead_letter" // the message is an error
	Append     NoMatch = "append"      // it continues the last text captured from the line before
	Skip       NoMatch = "skip"        // it is dropped
	Raw        NoMatch = "raw"         // it is the record {"_raw": line}, even if it belongs to a trace
)

// Options are the settings of a Decoder.
type Options struct {
	// Expressions are tried in order, and each may match anywhere in a line.
	Expressions []string
	// Patterns add to the standard patterns, or replace them by name.
	Patterns map[string]string
	// NoMatch is DeadLetter if it is empty.
	NoMatch NoMatch
}

// An ExpressionError says which of the Expressions is wrong, counting from 0.
type ExpressionError struct {
	Index int
	Err   error
}

func (e *ExpressionError) Error() string {
	return fmt.Sprintf("grok expression %d: %v", e.Index+1, e.Err)
}

func (e *ExpressionError) Unwrap() error { return e.Err }

// A Decoder reads messages of log lines.
type Decoder struct {
	expressions []*expression
	noMatch     NoMatch
	schema      *record.Schema
	readers     sync.Pool // of *reader
}

// NewDecoder compiles the expressions. Its error joins an *ExpressionError for each that is wrong.
func NewDecoder(options Options) (*Decoder, error) {
	d := &Decoder{noMatch: cmp.Or(options.NoMatch, DeadLetter), schema: &record.Schema{Kind: record.Record, Name: "LogLine"}}
	d.readers.New = func() any { return &reader{Decoder: d} }
	if !slices.Contains([]NoMatch{DeadLetter, Append, Skip, Raw}, d.noMatch) {
		return nil, fmt.Errorf("no_match is %q; use dead_letter, append, skip or raw", d.noMatch)
	}
	if len(options.Expressions) == 0 {
		return nil, errors.New("grok needs at least one expression")
	}
	var problems []error
	for i, source := range options.Expressions {
		e, err := compile(source, options.Patterns)
		if err != nil {
			problems = append(problems, &ExpressionError{i, err})
			continue
		}
		e.fields.describe(d.schema, e.captures)
		d.expressions = append(d.expressions, e)
	}
	if problems != nil {
		return nil, errors.Join(problems...)
	}
	if d.noMatch == Raw {
		branch(nullableField(d.schema, rawField), record.String)
	} else {
		branch(nullableField(d.schema, traceField), record.String)
	}
	return d, nil
}

// Schema has a nullable field for each capture of any expression. A record holds only those of the one that matched.
func (d *Decoder) Schema() *record.Schema { return d.schema }

// Decode appends a record for each line that matches.
func (d *Decoder) Decode(rows []record.Value, arena *record.Arena, data []byte) ([]record.Value, error) {
	message, err := text.Open(data)
	if err != nil {
		return rows, err
	}
	r := d.readers.Get().(*reader)
	defer d.readers.Put(r)
	all, err := r.read(rows, arena, message)
	if errors.Is(err, errTooSlow) {
		// The limit is on the clock, and a process that was paused must not take that for bad data.
		all, err = r.read(rows, arena, message)
	}
	if err != nil {
		return rows, err
	}
	return all, nil
}
