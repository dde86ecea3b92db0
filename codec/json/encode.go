package json

import (
	"errors"
	"fmt"
	"math"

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
	switch v.Kind() {
	case record.Null:
		return append(dst, "null"...)
	case record.String:
		return w.string(dst, v.Str())
	case record.Bool, record.Int, record.Decimal:
		return v.AppendText(dst)
	case record.Float, record.Double:
		if _, exact := v.Literal(); exact || math.Abs(v.Float()) <= math.MaxFloat64 {
			return v.AppendText(dst)
		}
	case record.List:
		return closeWith(w.items(append(dst, '['), v), ']')
	case record.Map, record.Record:
		return closeWith(w.members(append(dst, '{'), v), '}')
	}
	return append(v.AppendText(append(dst, '"')), '"')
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

func (w *writer) members(dst []byte, v record.Value) []byte {
	if entries, ok := v.Built(); ok {
		return w.entries(dst, entries)
	}
	if base, changes, ok := v.Patched(); ok && source(base) != nil {
		return w.patched(dst, base, changes)
	}
	for name, child, at := v.Next(0); at != 0 && !w.stopped(dst); name, child, at = v.Next(at) {
		dst = w.member(dst, name, child)
	}
	return dst
}

func (w *writer) member(dst []byte, name string, v record.Value) []byte {
	return append(w.value(append(w.string(dst, name), ':'), v), ',')
}

// A run is neighbouring members of one document that are yet to be copied.
type run struct {
	doc        *record.Document
	start, end uint32
}

func (w *writer) flush(dst []byte, r run) []byte {
	if r.end == 0 {
		return dst
	}
	return append(w.span(dst, r.doc, r.start, r.end), ',')
}

// entries copies those that are still under the name that they were read with.
func (w *writer) entries(dst []byte, entries []record.Entry) []byte {
	var pending run
	for i := range entries {
		e := &entries[i]
		d, at := source(e.Value), e.Value.Position()
		if d == nil || !isNamed(d, at, e.Name) {
			dst, pending = w.member(w.flush(dst, pending), e.Name, e.Value), run{}
		} else if t := tape(d.Tape); d == pending.doc && t.start(at-scalarWords) == pending.end+1 {
			pending.end = t.end(at)
		} else {
			dst, pending = w.flush(dst, pending), run{d, t.start(at - scalarWords), t.end(at)}
		}
		if w.stopped(dst) {
			return dst
		}
	}
	return w.flush(dst, pending)
}

// isNamed reports whether the value at a position follows the given name, spelt without escapes.
func isNamed(d *record.Document, at uint32, name string) bool {
	t := tape(d.Tape)
	return t.isMember(at) && t.token(at-scalarWords) == plainToken && string(t.content(d.Data, at-scalarWords)) == name
}

// patched copies the runs between the changes to a parsed object.
func (w *writer) patched(dst []byte, base record.Value, changes []record.Change) []byte {
	d := base.Document()
	t := tape(d.Tape)
	pending := run{doc: d}
	for at, limit := t.children(base.Position()); at < limit; at = t.after(at + scalarWords) {
		change := record.FindChange(changes, text(d, at))
		if change == nil {
			if pending.end == 0 {
				pending.start = t.start(at)
			}
			pending.end = t.end(at + scalarWords)
			continue
		}
		dst, pending.end = w.flush(dst, pending), 0
		if change.Op == record.Replace {
			dst = append(w.value(w.span(dst, d, t.start(at), t.start(at+scalarWords)), change.Value), ',')
		}
	}
	dst = w.flush(dst, pending)
	for i := range changes {
		if c := &changes[i]; c.Op == record.Add {
			dst = w.member(dst, c.Name, c.Value)
		}
	}
	return dst
}
