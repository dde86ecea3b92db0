// Package text reads and writes lines of UTF-8, and holds what the formats made of lines share.
//
// Each line of a message is the record {"line": ...}. A line ends at LF, CRLF or CR.
// Empty lines are records too, and so is an empty message.
package text

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"partitioner/record"
)

// MaxRows is the most records that one message may hold.
const MaxRows = 1 << 20

// ErrTooManyRows refuses a message with more than MaxRows records.
var ErrTooManyRows = fmt.Errorf("the message has more than %d rows", MaxRows)

const lineField = "line"

var schema = &record.Schema{
	Kind:   record.Record,
	Name:   "Line",
	Fields: []record.Field{{Name: lineField, Type: &record.Schema{Kind: record.String}}},
}

// Open checks that a message is UTF-8 of a legal size, and borrows it, less its byte-order mark.
func Open(data []byte) (string, error) {
	if len(data) > record.MaxSize {
		return "", fmt.Errorf("the message is larger than %d MiB", record.MaxSize>>20)
	}
	s := record.Borrow(data)
	if !utf8.ValidString(s) {
		for number := 1; ; number++ {
			var line string
			if line, s = CutLine(s); !utf8.ValidString(line) {
				return "", fmt.Errorf("line %d is not UTF-8: save or send the text in that encoding", number)
			}
		}
	}
	return strings.TrimPrefix(s, "\ufeff"), nil
}

// CutLine returns the first line, without its ending, and what follows the ending.
func CutLine(s string) (line, rest string) {
	// Searching a window at a time keeps text whose lines all end in CR from taking quadratic time.
	const window = 256
	for start := 0; start < len(s); start += window {
		part := s[start:min(start+window, len(s))]
		end := strings.IndexByte(part, '\n')
		if end >= 0 {
			part = part[:end]
		}
		if cr := strings.IndexByte(part, '\r'); cr >= 0 {
			return s[:start+cr], strings.TrimPrefix(s[start+cr+1:], "\n")
		}
		if end >= 0 {
			return s[:start+end], s[start+end+1:]
		}
	}
	return s, ""
}

// Decoder reads a message as lines.
type Decoder struct{}

// Schema returns a record of the one string field "line".
func (Decoder) Schema() *record.Schema { return schema }

// Decode appends one record for each line.
func (Decoder) Decode(rows []record.Value, arena *record.Arena, data []byte) ([]record.Value, error) {
	rest, err := Open(data)
	if err != nil {
		return rows, err
	}
	doc, before := arena.Document(reader{}, data), len(rows)
	for more := true; more; more = rest != "" {
		if len(rows)-before == MaxRows {
			return rows[:before], ErrTooManyRows
		}
		var line string
		line, rest = CutLine(rest)
		rows = append(rows, doc.Container(record.Record, 0, record.StringValue(line).Bytes()))
	}
	return rows, nil
}

// A reader opens records whose span is the line.
type reader struct{}

func (reader) Child(parent record.Value, name string) (record.Value, bool) {
	if name != lineField {
		return record.Value{}, false
	}
	return record.StringValue(parent.Str()), true
}

func (reader) Next(parent record.Value, at record.Cursor) (string, record.Value, record.Cursor) {
	if at > 0 {
		return "", record.Value{}, 0
	}
	return lineField, record.StringValue(parent.Str()), 1
}

func (reader) Schema(record.Value) *record.Schema { return schema }

// Encoder writes a record's line as a message, with no line ending.
type Encoder struct{}

var errNotALine = errors.New(`text holds only a record whose one field is "line", with a scalar in it: keep just that field, or write another format`)

// Append writes {"line": ...}. It refuses any other field, which would be lost.
func (Encoder) Append(dst []byte, v record.Value) ([]byte, error) {
	line, _ := v.Child(lineField)
	if line.IsNull() || !line.Kind().IsScalar() || v.Len() != 1 {
		return dst, errNotALine
	}
	return line.AppendText(dst), nil
}
