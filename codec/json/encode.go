package json

import (
	"errors"
	"fmt"

	"partitioner/record"
)

var (
	errNotUTF8  = errors.New("a string is not UTF-8, so JSON cannot hold it")
	errTooLarge = fmt.Errorf("the JSON would have more than %d bytes", record.MaxSize)
)

// Append appends any value as plain JSON. Dates and times become ISO-8601, bytes
// base64, and NaN and the infinities strings. What was read from JSON keeps its
// text, with any white space inside it. On an error, dst comes back as it was.
func Append(dst []byte, v record.Value) ([]byte, error) {
	return (&writer{}).root(dst, v)
}

// AppendCompact is Append with no white space between tokens, so the result is one line.
func AppendCompact(dst []byte, v record.Value) ([]byte, error) {
	return (&writer{compact: true}).root(dst, v)
}

// A writer follows each child with a comma, and turns the last into the closing bracket.
type writer struct {
	compact bool
	walking bool // a Transcoder has given up
	pending run
	limit   int // the length that the output may reach
	err     error
}

func (w *writer) root(dst []byte, v record.Value) ([]byte, error) {
	w.limit = len(dst) + record.MaxSize
	out := w.value(dst, v)
	if w.stopped(out) {
		return dst, w.err
	}
	return out, nil
}

func (w *writer) stopped(dst []byte) bool {
	if len(dst) > w.limit {
		w.err = errTooLarge
	}
	return w.err != nil
}

func (w *writer) value(dst []byte, v record.Value) []byte {
	if d := source(v); d != nil {
		t, at := tape(d.Tape), v.Position()
		return w.span(dst, d, t.start(at), t.end(at))
	}
	switch kind := v.Kind(); {
	case kind == record.String:
		return w.string(dst, v.Str())
	case kind.IsScalar():
		return AppendScalar(dst, v)
	}
	if out, done := w.transcode(dst, v); done {
		return out
	}
	if v.Kind() == record.List {
		return closeWith(w.items(append(dst, '['), v), ']')
	}
	return closeWith(w.members(append(dst, '{'), v), '}')
}

func closeWith(dst []byte, bracket byte) []byte {
	if last := len(dst) - 1; dst[last] == ',' {
		dst[last] = bracket
		return dst
	}
	return append(dst, bracket)
}

func (w *writer) span(dst []byte, d *record.Document, start, end uint32) []byte {
	if w.compact && tape(d.Tape).spaced() {
		return appendWithoutSpace(dst, d.Data[start:end])
	}
	return append(dst, d.Data[start:end]...)
}

func (w *writer) string(dst []byte, s string) []byte {
	dst, valid := appendString(dst, s)
	if !valid {
		w.err = errNotUTF8
	}
	return dst
}

func (w *writer) items(dst []byte, list record.Value) []byte {
	for _, item, at := list.Next(0); at != 0 && !w.stopped(dst); _, item, at = list.Next(at) {
		dst = append(w.value(dst, item), ',')
	}
	return dst
}
