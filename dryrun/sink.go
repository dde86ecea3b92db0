package dryrun

import (
	"bufio"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"partitioner/codec/json"
	"partitioner/record"
)

// A sink takes each outcome as a line of JSON. An error in writing comes back when the writer is flushed.
type sink interface {
	accept(line []byte)
	finish() error
}

func newSink(trial Trial, out *bufio.Writer) (sink, error) {
	switch {
	case trial.Expect != nil:
		expected, err := jsonValues("--expect", trial.Expect)
		return &comparison{out: out, expected: expected}, err
	case trial.Readable:
		return &readable{out: out}, nil
	}
	return jsonLines{out}, nil
}

type jsonLines struct{ out *bufio.Writer }

func (j jsonLines) accept(line []byte) { _, _ = j.out.Write(line) }
func (jsonLines) finish() error        { return nil }

// parseOutcome allows for the level that an outcome adds to its record.
func parseOutcome(arena *record.Arena, line []byte) (record.Value, error) {
	return json.ParseToDepth(arena, line, record.MaxDepth+1)
}

// readable prints for a terminal. Data stays JSON, so that none of it can act as a control sequence.
type readable struct {
	out                  *bufio.Writer
	arena                record.Arena
	outputs, deadLetters int
}

func (r *readable) accept(line []byte) {
	r.arena.Reset()
	outcome, err := parseOutcome(&r.arena, line)
	if reason, dead := outcome.Child("dead_letter"); dead {
		r.deadLetters++
		origin, _ := outcome.Child("origin")
		fmt.Fprintf(r.out, "dead letter: %s partition %s, offset %s\n  %s\n\n",
			printable(child(origin, "topic").Str()), compact(child(origin, "partition")), compact(child(origin, "offset")), printable(reason.Str()))
		return
	}
	if r.outputs++; err != nil {
		_, _ = r.out.Write(line) // too large to take apart
		return
	}
	for name, value := range outcome.Children() {
		switch {
		case name == "http":
			fmt.Fprintln(r.out, "request to the web service")
		case (name == "topic" || name == "directory") && !value.IsNull():
			fmt.Fprintf(r.out, "%s %s\n", name, printable(value.Str()))
		case name == "value" || !value.IsNull() && (value.Kind().IsScalar() || value.Len() > 0):
			fmt.Fprintf(r.out, "  %-10s  %s\n", name, compact(value))
		}
	}
	fmt.Fprintln(r.out)
}

func (r *readable) finish() error {
	fmt.Fprintf(r.out, "%s, %s. Nothing was written.\n", counted(r.outputs, "output"), counted(r.deadLetters, "dead letter"))
	return nil
}

func child(parent record.Value, name string) record.Value {
	value, _ := parent.Child(name)
	return value
}

func compact(value record.Value) []byte {
	text, _ := json.AppendCompact(nil, value) // it was parsed from JSON
	return text
}

func printable(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}

func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return strconv.Itoa(count) + " " + noun
}
