package csv

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"partitioner/record"
)

// A layout says which cell of a row holds which field. It is the record.Reader
// of those rows, whose position is that of their first cell on the tape.
type layout struct {
	dialect
	header  string // the header row as it was written, with its line ending; empty if there is none
	width   int    // cells in a row
	names   []string
	cells   []int          // for each name
	byName  map[string]int // the same
	unnamed []int          // cells that must be empty
	schema  *record.Schema
}

func (l *layout) cell(row record.Value, index int) record.Value {
	doc := row.Document()
	at := int(row.Position()) + cellWords*index
	return record.StringValue(cellText(doc.Arena, record.Borrow(doc.Data), doc.Tape[at:at+cellWords]))
}

func (l *layout) Child(row record.Value, name string) (record.Value, bool) {
	index, ok := l.byName[name]
	if !ok {
		return record.Value{}, false
	}
	return l.cell(row, index), true
}

func (l *layout) Next(row record.Value, at record.Cursor) (string, record.Value, record.Cursor) {
	if int(at) >= len(l.names) {
		return "", record.Value{}, 0
	}
	return l.names[at], l.cell(row, l.cells[at]), at + 1
}

func (l *layout) Schema(record.Value) *record.Schema { return l.schema }

func (l *layout) add(name string, cell int) {
	l.names, l.cells, l.byName[name] = append(l.names, name), append(l.cells, cell), cell
}

// columnLayout lays out rows whose columns are configured.
func columnLayout(delimiter string, columns []string) (*layout, error) {
	l := &layout{delimiter: delimiter, width: len(columns), byName: map[string]int{}}
	l.schema = &record.Schema{Kind: record.Record, Name: "Row"}
	cell := &record.Schema{Kind: record.String}
	for i, name := range columns {
		if name == "" {
			return nil, fmt.Errorf("column %d has no name", i+1)
		}
		if _, repeated := l.byName[name]; repeated {
			return nil, fmt.Errorf("column %q is named twice", name)
		}
		l.add(name, i)
		l.schema.Fields = append(l.schema.Fields, record.Field{Name: name, Type: cell})
	}
	return l, nil
}

var errNoRows = errors.New("the message has no rows")

// readHeader reads the next row as a header, and leaves the scanner in its dialect.
func readHeader(s *scanner, arena *record.Arena) (*layout, error) {
	s.padded = true
	tape, start, width, err := s.row(nil, maxColumns)
	switch {
	case err != nil:
		return nil, err
	case width == 0:
		return nil, errNoRows
	case width > maxColumns:
		return nil, fmt.Errorf("line %d has more than %d columns", s.line(start), maxColumns)
	}
	if other, count := likeliestDelimiter(s.text[start:s.at]); width == 1 && count > 0 {
		return nil, s.wrongDelimiter(start, other)
	}
	l := &layout{header: strings.Clone(s.text[start:s.at]), width: width, byName: map[string]int{}}
	s.padded = width > 1
	for i := range width {
		cell := tape[cellWords*i:]
		name := strings.TrimSpace(cellText(arena, s.text, cell))
		if first, repeated := l.byName[name]; repeated {
			return nil, fmt.Errorf("line %d: columns %d and %d of the header have the same name%s", s.line(start), first+1, i+1, headerHint)
		}
		if name == "" {
			l.unnamed = append(l.unnamed, i)
			continue
		}
		l.add(strings.Clone(name), i)
		if i > 0 && !strings.HasSuffix(strings.TrimSuffix(s.text[:cell[0]], `"`), " ") {
			s.padded = false
		}
	}
	l.dialect = s.dialect
	return l, nil
}

const headerHint = "; if that line is a title, remove it, and if messages have no header, set columns"

// matching returns the layout of configured columns under a header, if the header names just those, in any order or case.
func (l *layout) matching(header *layout) (*layout, bool) {
	if len(header.names) != len(l.names) {
		return nil, false
	}
	folded := make(map[string]int, len(header.names))
	for i, name := range header.names {
		folded[strings.ToLower(name)] = header.cells[i]
	}
	matched := *header
	matched.names, matched.cells, matched.byName, matched.schema = nil, nil, map[string]int{}, l.schema
	for _, name := range l.names {
		cell, ok := header.byName[name]
		if !ok {
			if cell, ok = folded[strings.ToLower(name)]; !ok {
				return nil, false
			}
		}
		matched.add(name, cell)
	}
	return &matched, true
}

// respell renames each column that differs only in case from an expected name that no column has.
func (l *layout) respell(expected []string) {
	for _, name := range expected {
		if _, present := l.byName[name]; present {
			continue
		}
		i := slices.IndexFunc(l.names, func(column string) bool { return strings.EqualFold(column, name) && !slices.Contains(expected, column) })
		if i >= 0 {
			delete(l.byName, l.names[i])
			l.names[i], l.byName[name] = name, l.cells[i]
		}
	}
}

// misfit explains a row that has the wrong number of cells.
func (l *layout) misfit(s *scanner, headerAt, rowAt, cells int, first bool) error {
	if other, count := likeliestDelimiter(s.text[rowAt:]); other != s.delimiter && count+1 == l.width && count > 0 {
		return s.wrongDelimiter(rowAt, other)
	}
	if l.header == "" {
		return fmt.Errorf("line %d has %s, but columns names %d", s.line(rowAt), countCells(cells), l.width)
	}
	hint := ""
	if first || l.width <= 2 && cells > l.width {
		hint = headerHint
	}
	return fmt.Errorf("line %d has %s, but the header on line %d has %d%s", s.line(rowAt), countCells(cells), s.line(headerAt), l.width, hint)
}

// checkUnnamed refuses a row with a value that no field would hold.
func (l *layout) checkUnnamed(s *scanner, headerAt, rowAt int, cells []uint32) error {
	for _, index := range l.unnamed {
		if cell := cells[cellWords*index:]; cell[0] != cell[1]&offsetMask {
			return fmt.Errorf("line %d has a value in column %d, which has no name in the header on line %d%s",
				s.line(rowAt), index+1, s.line(headerAt), headerHint)
		}
	}
	return nil
}

// checkUndelimited refuses a row that looks like part of a table, under a header that gave no delimiter to go by.
func checkUndelimited(s *scanner, headerAt, rowAt int) error {
	if found, count := likeliestDelimiter(s.text[rowAt:s.at]); count > 0 {
		return fmt.Errorf("line %d is separated by %q, and line %d has no delimiter: if that line is a title, remove it, and otherwise set delimiter",
			s.line(rowAt), found, s.line(headerAt))
	}
	return nil
}

func countCells(n int) string {
	if n == 1 {
		return "1 cell"
	}
	return fmt.Sprintf("%d cells", n)
}
