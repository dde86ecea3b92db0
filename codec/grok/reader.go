package grok

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"partitioner/codec/text"
	"partitioner/internal/javaregex"
	"partitioner/record"
)

const maxLine = 1 << 20

// A message may take messageTime, and byteTime more for each of its bytes.
const (
	messageTime = time.Second
	byteTime    = 2 * time.Microsecond
)

var errTooSlow = errors.New("matching the message takes too long: start the expressions with ^, and use narrower patterns than DATA and GREEDYDATA")

// A span is a range of the message's bytes.
type span struct{ start, end int }

// A reader is the state of one call to Decode.
type reader struct {
	*Decoder
	arena   *record.Arena
	message string
	rows    []record.Value
	subject javaregex.Subject
	spans   []javaregex.Span
	values  []record.Value // of the open entry's captures
	entry   entry
}

// An entry is a line that matched, and the lines below it so far.
type entry struct {
	expression *expression // nil before the first match
	last       int         // the capture of text that ends last in the line, or -1
	trace      span
	// Lines that do not match lie above the trace or below it. If the trace goes on after
	// those below, they were the rest of an exception's message, and it takes them in.
	above, below strays
}

type strays struct {
	span
	firstLine int // 0 if there are none
}

func (r *reader) read(rows []record.Value, arena *record.Arena, message string) ([]record.Value, error) {
	r.arena, r.message, r.rows, r.entry = arena, message, rows, entry{}
	defer func() { r.arena, r.message, r.rows = nil, "", nil }()
	if strings.TrimSpace(message) == "" {
		err := r.stray(span{0, len(message)}, 1)
		return r.rows, err
	}
	var deadline time.Time
	for rest, number := message, 1; rest != ""; number++ {
		start := len(message) - len(rest)
		var line string
		if line, rest = text.CutLine(rest); strings.TrimSpace(line) == "" {
			continue
		}
		if err := r.line(span{start, start + len(line)}, number, rest); err != nil {
			return nil, err
		}
		if len(r.rows)-len(rows) >= text.MaxRows && rest != "" {
			return nil, text.ErrTooManyRows
		}
		switch {
		case rest == "": // most messages have one line, and need not look at the clock
		case deadline.IsZero():
			deadline = time.Now().Add(messageTime + time.Duration(len(message))*byteTime)
		case time.Until(deadline) < 0:
			return nil, fmt.Errorf("line %d: %w", number, errTooSlow)
		}
	}
	err := r.close()
	return r.rows, err
}

func (r *reader) line(at span, number int, rest string) error {
	line := r.message[at.start:at.end]
	// A trace is known by its frames first, since a loose expression may match some of its lines.
	traceable := r.entry.expression != nil && r.noMatch != Raw
	exception := traceable && namesException(line)
	if traceable && isFrame(line) || exception && startsWithFrame(rest) {
		r.entry.extendTrace(at)
		return nil
	}
	if len(line) > maxLine {
		return fmt.Errorf("line %d is longer than %d MiB", number, maxLine>>20)
	}
	r.subject.Set(line)
	for _, e := range r.expressions {
		var err error
		if r.spans, err = e.finder.Find(r.spans[:0], &r.subject); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
		if len(r.spans) > 0 {
			return r.open(e, line, number)
		}
	}
	if exception {
		r.entry.extendTrace(at)
		return nil
	}
	return r.stray(at, number)
}

func startsWithFrame(s string) bool {
	line, _ := text.CutLine(s)
	return isFrame(line)
}

func (e *entry) extendTrace(line span) {
	if e.trace.end == 0 {
		e.trace.start, e.above = line.start, e.below
	}
	e.trace.end, e.below = line.end, strays{}
}

// stray takes a line that nothing matches.
func (r *reader) stray(at span, number int) error {
	switch e := &r.entry; {
	case r.noMatch == Raw:
		err := r.close()
		raw := record.Entry{Name: rawField, Value: record.StringValue(r.message[at.start:at.end])}
		r.rows = append(r.rows, r.arena.Build(record.Record, append(r.arena.Entries(1), raw)))
		return err
	case r.noMatch == Skip:
		return nil
	case e.expression == nil || r.noMatch == DeadLetter && e.trace.end == 0:
		return r.unmatched(number)
	case e.below.firstLine == 0:
		e.below = strays{at, number}
	default:
		e.below.end = at.end
	}
	return nil
}

func (r *reader) unmatched(number int) error {
	if r.noMatch == Append {
		return fmt.Errorf("line %d matches no grok expression, and there is no captured text above it to append it to", number)
	}
	return fmt.Errorf("line %d matches no grok expression", number)
}

// open starts the entry for a line whose captures are in r.spans.
func (r *reader) open(e *expression, line string, number int) error {
	if err := r.close(); err != nil {
		return err
	}
	r.entry, r.values = entry{expression: e, last: -1}, r.values[:0]
	for i, at := range r.spans {
		if at.Start < 0 {
			r.values = append(r.values, record.Value{})
			continue
		}
		c := &e.captures[i]
		value, ok := c.convert(line[at.Start:at.End])
		if !ok {
			return fmt.Errorf("line %d: what %q captured is not of type %v", number, c.name, c.kind)
		}
		r.values = append(r.values, value)
		if last := r.entry.last; c.kind == record.String && (last < 0 || at.End > r.spans[last].End || at.Start == r.spans[last].End) {
			r.entry.last = i
		}
	}
	return nil
}

// close turns the open entry, if there is one, into a record.
func (r *reader) close() error {
	e := &r.entry
	if e.expression == nil {
		return nil
	}
	for _, lines := range [...]strays{e.above, e.below} {
		if lines.firstLine == 0 {
			continue
		}
		if r.noMatch != Append || e.last < 0 {
			return r.unmatched(lines.firstLine)
		}
		r.values[e.last] = r.joined(r.values[e.last], lines.span)
	}
	entries := e.expression.fields.entries(r.arena, r.values)
	if e.trace.end > 0 {
		i := slices.IndexFunc(entries, func(e record.Entry) bool { return e.Name == traceField })
		if i < 0 {
			i, entries = len(entries), append(entries, record.Entry{Name: traceField})
		}
		entries[i].Value = r.joined(entries[i].Value, e.trace)
	}
	r.rows = append(r.rows, r.arena.Build(record.Record, entries))
	clear(r.values)
	e.expression = nil
	return nil
}

// joined returns head, unless it is null, and then lines of the message, with LF between them all.
func (r *reader) joined(head record.Value, lines span) record.Value {
	joined := head.AppendText(r.arena.Buffer())
	for rest, first := r.message[lines.start:lines.end], head.IsNull(); rest != ""; first = false {
		if !first {
			joined = append(joined, '\n')
		}
		var line string
		line, rest = text.CutLine(rest)
		joined = append(joined, line...)
	}
	return record.StringValue(r.arena.KeepString(joined))
}
