package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"partitioner/codec/json"
	"partitioner/record"
)

// An Encoder writes records as rows. Null is an empty cell, and a list or a record is its JSON.
type Encoder struct {
	delimiter string
	columns   *layout
}

// NewEncoder returns an Encoder, or says what is wrong with the options.
func NewEncoder(options Options) (*Encoder, error) {
	columns, err := options.layout()
	if err != nil {
		return nil, err
	}
	return &Encoder{delimiter: cmp.Or(options.Delimiter, ","), columns: columns}, nil
}

// A purpose is who reads the cells.
type purpose bool

const (
	forProgram     purpose = false // cells are exact
	forSpreadsheet purpose = true  // text that would run as a formula gets an apostrophe
)

// Append writes one message: a header, unless the columns are configured, and the
// row with no line ending. Messages are read by programs, so every cell is exact.
func (e *Encoder) Append(dst []byte, v record.Value) ([]byte, error) {
	if e.columns == nil && v.Kind().IsNamed() {
		w := e.begin(dst, forProgram)
		for name := range v.Children() {
			w.header(name)
		}
		dst = append(w.end(), '\n')
	}
	return e.row(dst, v, forProgram)
}

// AppendHeader writes the configured columns as the first line of a file.
func (e *Encoder) AppendHeader(dst []byte) []byte {
	if e.columns == nil {
		return dst
	}
	w := e.begin(dst, forSpreadsheet)
	for _, name := range e.columns.names {
		w.header(name)
	}
	return append(w.end(), '\n')
}

// AppendRow writes one line of a file. Files get opened in spreadsheets, so
// text that one would run as a formula is written after an apostrophe.
func (e *Encoder) AppendRow(dst []byte, v record.Value) ([]byte, error) {
	row, err := e.row(dst, v, forSpreadsheet)
	if err != nil {
		return dst, err
	}
	return append(row, '\n'), nil
}

func (e *Encoder) row(dst []byte, v record.Value, purpose purpose) ([]byte, error) {
	if !v.Kind().IsNamed() {
		return dst, fmt.Errorf("a CSV row is made from a record, and the value is of type %v", v.Kind())
	}
	var few [32]record.Value
	cells := few[:0]
	if e.columns != nil {
		cells = slices.Grow(cells, e.columns.width)[:e.columns.width]
	}
	next := 0
	for name, child := range v.Children() {
		if e.columns == nil {
			cells = append(cells, child)
			continue
		}
		if next == len(cells) || e.columns.names[next] != name {
			var ok bool
			if next, ok = e.columns.byName[name]; !ok {
				return dst, fmt.Errorf("the record has a field that is none of the columns %s", strings.Join(e.columns.names, ", "))
			}
		}
		cells[next] = child
		next++
	}
	if len(cells) == 0 {
		return dst, errors.New("a CSV row needs a field, and the record has none")
	}
	w := e.begin(dst, purpose)
	for _, cell := range cells {
		if err := w.value(cell, len(cells) == 1); err != nil {
			return dst, err
		}
	}
	return w.end(), nil
}

type rowWriter struct {
	delimiter string
	purpose   purpose
	out       []byte
	start     int
	cells     int
}

func (e *Encoder) begin(dst []byte, purpose purpose) rowWriter {
	return rowWriter{delimiter: e.delimiter, purpose: purpose, out: dst, start: len(dst)}
}

// nextCell returns where the cell starts.
func (w *rowWriter) nextCell() int {
	if w.cells++; w.cells > 1 {
		w.out = append(w.out, w.delimiter...)
	}
	return len(w.out)
}

// header also quotes the other usual delimiters, so that a reader that is told none finds the right one.
func (w *rowWriter) header(name string) {
	start := w.nextCell()
	w.out = append(w.out, name...)
	w.finish(start, true, strings.ContainsAny(name, usualDelimiters))
}

func (w *rowWriter) value(v record.Value, alone bool) (err error) {
	start := w.nextCell()
	if v.Kind().IsScalar() {
		w.out = v.AppendText(w.out)
	} else if w.out, err = json.AppendCompact(w.out, v); err != nil {
		return err
	}
	// Under a header of one column, a reader cannot tell a usual delimiter from data.
	w.finish(start, v.Kind() == record.String || v.Kind() == record.Bytes, alone && bytes.ContainsAny(w.out[start:], usualDelimiters))
	return nil
}

// finish guards and quotes, in place, the cell that was appended at start.
func (w *rowWriter) finish(start int, isText, quote bool) {
	if w.purpose == forSpreadsheet && isText && isFormula(w.out[start:]) {
		w.out = slices.Insert(w.out, start, '\'')
	}
	quotes, delimiter := 0, w.delimiter[0]
	for i, c := range w.out[start:] {
		if !mayNeedQuotes[c] && c != delimiter {
			continue
		}
		switch c {
		case '"':
			quotes++
		case '\n', '\r':
			quote = true
		case ',', ';', '\t':
			// A spreadsheet may split at its locale's delimiter, and find a formula after it.
			quote = quote || w.purpose == forSpreadsheet
		}
		quote = quote || c == delimiter && strings.HasPrefix(record.Borrow(w.out[start+i:]), w.delimiter)
	}
	if !quote && quotes == 0 {
		return
	}
	out := append(w.out, make([]byte, quotes+2)...)
	cell := out[start:]
	to := len(cell) - 1
	cell[to] = '"'
	for from := len(w.out) - start - 1; from >= 0; from-- {
		to--
		if cell[to] = cell[from]; cell[to] == '"' {
			to--
			cell[to] = '"'
		}
	}
	cell[0], w.out = '"', out
}

var mayNeedQuotes = [256]bool{'"': true, '\n': true, '\r': true, ',': true, ';': true, '\t': true}

// end returns the row. If it is blank, which readers skip, it quotes the first cell.
func (w *rowWriter) end() []byte {
	row := record.Borrow(w.out[w.start:])
	if strings.Trim(row, " \t"+w.delimiter) != "" {
		return w.out
	}
	first, _, _ := strings.Cut(row, w.delimiter)
	return slices.Insert(slices.Insert(w.out, w.start+len(first), '"'), w.start, '"')
}

// isFormula reports whether a spreadsheet would evaluate text. A signed number is harmless.
func isFormula(text []byte) bool {
	text = bytes.TrimLeft(text, " \t\r\n")
	if len(text) == 0 {
		return false
	}
	switch text[0] {
	case '=', '@':
		return true
	case '+', '-':
		return len(bytes.TrimLeft(text[1:], "0123456789.,")) > 0
	default:
		return false
	}
}
