// Package csv reads and writes delimited text, as RFC 4180 describes it and as spreadsheets save it.
//
// Every cell is a string, exactly as written, so 007 stays 007. A row that does
// not fit the header fails the whole message: nothing is padded, cut or shifted.
package csv

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"partitioner/codec/text"
	"partitioner/record"
)

const maxColumns = 1 << 16

// Options are the settings of a Decoder or an Encoder.
type Options struct {
	// Delimiter is one character. If it is empty, a Decoder takes it from the header, and otherwise it is a comma.
	Delimiter string
	// Columns names the cells of messages that need no header.
	Columns []string
}

// layout checks the options, and returns the layout of Columns, or nil without them.
func (o Options) layout() (*layout, error) {
	if o.Delimiter != "" && !isDelimiter(o.Delimiter) {
		return nil, errors.New("a CSV delimiter is one character, other than a quote or a line end")
	}
	if len(o.Columns) == 0 {
		return nil, nil
	}
	return columnLayout(cmp.Or(o.Delimiter, ","), o.Columns)
}

func isDelimiter(s string) bool {
	return utf8.RuneCountInString(s) == 1 && utf8.ValidString(s) && !strings.ContainsAny(s, "\"\r\n")
}

// A Decoder reads each row of a message as a record.
type Decoder struct {
	delimiter string
	columns   *layout
	folded    []string // the columns in lower case, sorted
	initials  string   // their first letters
	expected  []string
	// latest saves reading the header again, since a topic's messages mostly have the same one.
	latest atomic.Pointer[layout]
}

// NewDecoder returns a Decoder, or says what is wrong with the options.
func NewDecoder(options Options) (*Decoder, error) {
	columns, err := options.layout()
	if err != nil {
		return nil, err
	}
	d := &Decoder{delimiter: options.Delimiter, columns: columns}
	for _, name := range options.Columns {
		name = strings.ToLower(name)
		_, size := utf8.DecodeRuneInString(name)
		d.folded, d.initials = append(d.folded, name), d.initials+name[:size]
	}
	slices.Sort(d.folded)
	return d, nil
}

// Expect names fields that will be asked for. A header that has one only in another case gets this
// spelling, or a step that removes "ssn" would let "SSN" through. Call it before the first Decode.
func (d *Decoder) Expect(names []string) { d.expected = append(d.expected, names...) }

// Schema returns a record of strings if the columns are configured, and otherwise nil.
func (d *Decoder) Schema() *record.Schema {
	if d.columns == nil {
		return nil
	}
	return d.columns.schema
}

// Decode appends a record for each row that is not blank. A message with none is an error:
// a lone line that was taken for a header is more likely a row that would be lost.
func (d *Decoder) Decode(rows []record.Value, arena *record.Arena, data []byte) ([]record.Value, error) {
	message, err := text.Open(data)
	if err != nil {
		return rows, err
	}
	s := scanner{text: message}
	l, err := d.start(&s, arena)
	if err != nil {
		return rows, err
	}
	headerAt, before := s.at-len(l.header), len(rows)
	doc := arena.Document(l, data[len(data)-len(message):])
	for {
		position := len(doc.Tape)
		tape, start, cells, err := s.row(doc.Tape, l.width)
		doc.Tape = tape
		switch {
		case err != nil:
			return rows[:before], err
		case cells == 0 && len(rows) > before:
			return rows, nil
		case cells == 0 && l.header != "":
			return rows, errors.New("the message has a header and no rows; if messages have no header, set columns")
		case cells == 0:
			return rows, errNoRows
		case cells != l.width:
			return rows[:before], l.misfit(&s, headerAt, start, cells, len(rows) == before)
		case len(rows)-before == text.MaxRows:
			return rows[:before], text.ErrTooManyRows
		}
		if err := l.checkUnnamed(&s, headerAt, start, tape[position:]); err != nil {
			return rows[:before], err
		}
		if l.width == 1 && d.delimiter == "" && d.columns == nil {
			if err := checkUndelimited(&s, headerAt, start); err != nil {
				return rows[:before], err
			}
		}
		rows = append(rows, doc.Container(record.Record, uint32(position), doc.Data[start:s.at]))
	}
}

// start moves the scanner to the first row of data, and returns the layout of the rows.
func (d *Decoder) start(s *scanner, arena *record.Arena) (*layout, error) {
	s.delimiter = d.delimiter
	// Excel's own way to name the delimiter.
	if strings.HasPrefix(s.text, "sep=") {
		if line, rest := text.CutLine(s.text[len("sep="):]); isDelimiter(line) && rest != "" {
			s.delimiter, s.at = line, len(s.text)-len(rest)
		}
	}
	if l := d.latest.Load(); l != nil && s.at == 0 && strings.HasPrefix(s.text, l.header) {
		s.dialect, s.at = l.dialect, len(l.header)
		return l, nil
	}
	l, err := d.header(s, arena)
	if l == nil {
		s.delimiter = cmp.Or(s.delimiter, ",")
		return d.columns, err
	}
	// Only a header that nothing before or after it had a say in will read the same in the next message.
	if _, ends := countDelimiters(l.header); ends && s.at == len(l.header) && strings.HasSuffix(l.header, "\n") {
		d.latest.Store(l)
	}
	return l, nil
}

// header reads a header, and moves the scanner past it.
// Under configured columns there need be none, and then it returns nil.
func (d *Decoder) header(s *scanner, arena *record.Arena) (*layout, error) {
	trial := *s
	rest := strings.TrimLeft(trial.text[trial.at:], " \r\n")
	if d.columns != nil && !d.startsWithColumn(rest, cmp.Or(s.delimiter, usualDelimiters)) {
		return nil, nil
	}
	if trial.delimiter == "" {
		trial.delimiter, _ = likeliestDelimiter(rest)
	}
	l, err := readHeader(&trial, arena)
	if d.columns != nil {
		ok := err == nil && (l.width > 1 || !trial.done())
		if ok {
			l, ok = d.columns.matching(l)
		}
		if !ok {
			return nil, nil
		}
	}
	if err != nil {
		return nil, err
	}
	if *s = trial; d.columns == nil {
		l.respell(d.expected)
	}
	return l, nil
}

// startsWithColumn is the quick test that spares nearly every row of data from being tried as a header.
func (d *Decoder) startsWithColumn(row, delimiters string) bool {
	row = strings.TrimLeft(row, "\" ")
	if first, _ := utf8.DecodeRuneInString(row); !strings.ContainsRune(d.initials, unicode.ToLower(first)) {
		return false
	}
	var buffer [64]byte
	cell := buffer[:0]
	for _, r := range row {
		if r == '"' || r == '\n' || r == '\r' || strings.ContainsRune(delimiters, r) {
			break
		}
		cell = utf8.AppendRune(cell, unicode.ToLower(r))
	}
	start := record.Borrow(bytes.TrimSpace(cell))
	// A name that holds a delimiter or a quote is known by its start.
	at, _ := slices.BinarySearch(d.folded, start)
	return at < len(d.folded) && strings.HasPrefix(d.folded[at], start)
}
