package sqljoin

import (
	"fmt"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"partitioner/codec/json"
	"partitioner/record"
)

// A Table is the rows of one side. A null row is left out, and one that is
// not a record is the column "value". A column that a row lacks is null.
type Table struct {
	Rows []record.Value
	// Schema, if it is not nil, gives the columns even when there are no rows.
	Schema *record.Schema
}

const (
	maxColumns = 4000
	maxCells   = 1 << 21
	valueField = "value"
)

// An affinity tells SQLite how to compare a column with one of another type.
type affinity uint8

const (
	wholeAffinity affinity = 1 << iota
	realAffinity
	textAffinity
	instantAffinity
	noAffinity
)

func affinityOf(c *cell) affinity {
	switch {
	case c.value.IsNull():
		return 0
	case c.value.Kind() == record.Timestamp:
		return instantAffinity
	case c.shown.kind == sqlite3.INTEGER:
		return wholeAffinity
	case c.shown.kind == sqlite3.FLOAT:
		return realAffinity
	case c.shown.kind == sqlite3.TEXT:
		return textAffinity
	default:
		return noAffinity
	}
}

func (a affinity) declaration() string {
	return map[affinity]string{wholeAffinity: "INTEGER", realAffinity: "REAL", textAffinity: "TEXT", instantAffinity: "TEXT COLLATE instant"}[a]
}

// A column holds one field of every row. It is kept from run to run, for its memory.
type column struct {
	field     string
	mentioned bool
	run       uint64 // the last that had this field
	cells     []cell
	affinity  affinity
	index     map[scalar][]int
}

// A table is the loaded rows of one side.
type table struct {
	Table
	present []int     // the rows that are not null
	columns []*column // of this run, in order
	byField map[string]*column
	// recent is the column of each position in the last row, which the next row nearly always repeats.
	recent []*column
}

func (e *engine) loadTable(t *table, in Table) error {
	if len(t.byField) > 2*maxColumns || t.byField == nil || len(t.Rows)*len(t.byField) > maxKeptCells {
		*t = table{byField: make(map[string]*column)}
	}
	t.Table, t.columns, t.present = in, t.columns[:0], t.present[:0]
	for _, choice := range in.Schema.Choices() {
		for i := 0; choice != nil && i < len(choice.Fields); i++ {
			if _, err := e.column(t, i, choice.Fields[i].Name); err != nil {
				return err
			}
		}
	}
	for row, v := range in.Rows {
		if v.IsNull() {
			continue
		}
		if t.present = append(t.present, row); !v.Kind().IsNamed() {
			v = e.arena.Build(record.Record, append(e.arena.Entries(1), record.Entry{Name: valueField, Value: v}))
		}
		position := 0
		for name, field := range v.Children() {
			c, err := e.column(t, position, name)
			if err != nil {
				return err
			}
			if position++; c != nil {
				e.set(c, row, field)
			}
		}
	}
	return nil
}

const maxKeptCells = 1 << 16

// column returns nil for a field that the query cannot see.
func (e *engine) column(t *table, position int, field string) (*column, error) {
	if position >= len(t.recent) {
		t.recent = append(t.recent, nil)
	}
	c := t.recent[position]
	if c == nil || c.field != field {
		if c = t.byField[field]; c == nil {
			c = &column{field: strings.Clone(field), mentioned: e.query.mentioned[fold(field)]}
			t.byField[c.field] = c
		}
		t.recent[position] = c
	}
	if !c.mentioned && !e.query.allFields {
		return nil, nil
	}
	if c.run != e.run {
		if t.columns = append(t.columns, c); len(t.columns) > maxColumns/2 || len(t.columns)*len(t.Rows) > maxCells {
			return nil, fmt.Errorf("a table has more than %d columns or %d cells", maxColumns/2, maxCells)
		}
		c.start(e.run, len(t.Rows))
	}
	return c, nil
}

func (c *column) start(run uint64, rows int) {
	c.run, c.affinity, c.index = run, 0, nil
	c.cells = append(c.cells[:0], make([]cell, rows)...)
}

func (e *engine) set(c *column, row int, v record.Value) {
	at := &c.cells[row]
	*at = newCell(e.arena, v)
	c.affinity |= affinityOf(at)
	if at.shown.kind == sqlite3.FLOAT && isLong(v) {
		e.long = append(e.long, at)
	}
}

// fill computes a reach from the column that it starts at, which may be nil.
func (e *engine) fill(c *column, r *reach, from *column, rows int) (err error) {
	c.start(e.run, rows)
	for row := 0; from != nil && row < rows; row++ {
		v := from.cells[row].value
		if r.inJSON && v.Kind() == record.String {
			v, _ = json.Parse(e.arena, v.Bytes()) // other text has no fields
		}
		if e.selected, err = r.path.Select(e.selected[:0], &e.scope, v); err != nil {
			return fmt.Errorf("in the path %s, %w", r.path, err)
		}
		switch {
		case len(e.selected) == 1 && r.asText && (e.selected[0].Kind().IsNumber() || e.selected[0].Kind() == record.Bool):
			e.set(c, row, record.StringValue(e.arena.KeepString(e.selected[0].AppendText(e.arena.Buffer()))))
		case len(e.selected) == 1:
			e.set(c, row, e.selected[0])
		case len(e.selected) > 1:
			entries := e.arena.Entries(len(e.selected))
			for _, v := range e.selected {
				entries = append(entries, record.Entry{Value: v})
			}
			e.set(c, row, e.arena.Build(record.List, entries))
		}
	}
	return nil
}

// appendLayout writes what a plan depends on.
func (t *table) appendLayout(key []byte) []byte {
	for _, c := range t.columns {
		key = append(key, byte(len(c.field)), byte(len(c.field)>>8), byte(len(c.field)>>16), 0)
		if c.mentioned {
			key[len(key)-1] = byte(c.affinity)
		}
		key = append(key, c.field...)
	}
	return append(key, 0xff, 0xff, 0xff, 0xff)
}
