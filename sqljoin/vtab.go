package sqljoin

import (
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"partitioner/record"
)

// A view is one table as a plan declares it to SQLite. Its last column, which is not listed, is the row's number.
type view struct {
	engine  *engine
	side    side
	columns []*viewColumn
	byName  map[string]*viewColumn // folded
}

// A viewColumn is a field, a reach, or a name that no row has.
type viewColumn struct {
	name   string
	side   side
	field  int // among the table's columns; for a reach, the one that it starts at; or -1
	hidden bool
	reach  *reach
	data   *column // in this run; nil is all null
}

func (v *view) table() *table { return &v.engine.tables[v.side] }

// BestIndex offers a hash lookup for an equality, so that a batch joins in linear time.
func (v *view) BestIndex(info *sqlite3.IndexInfo) error {
	info.EstimatedCost, info.EstimatedRows = 1000, 1000
	for i, c := range info.Constraint {
		if c.Usable && c.Op == sqlite3.INDEX_CONSTRAINT_EQ && c.Column >= 0 && c.Column < len(v.columns) && info.Collation(i) == "BINARY" {
			info.ConstraintUsage[i].ArgvIndex, info.IdxNum = 1, c.Column+1
			// Looking up an original costs more, which keeps results in the originals' order.
			info.EstimatedCost, info.EstimatedRows = float64(10*(sides-v.side)), 1
			break
		}
	}
	return nil
}

func (v *view) Open() (sqlite3.VTabCursor, error) { return &cursor{view: v}, nil }

type cursor struct {
	*view
	rows []int // what is left
}

// Below this many rows, an index does not pay.
const minIndexed = 8

func (c *cursor) Filter(column int, _ string, args ...sqlite3.Value) error {
	c.rows = c.table().present
	if column > 0 && len(c.rows) >= minIndexed {
		c.rows = c.columns[column-1].data.candidates(c.engine.arena, scalarOf(args[0]))
	}
	return nil
}

func (c *cursor) Next() error           { c.rows = c.rows[1:]; return nil }
func (c *cursor) EOF() bool             { return len(c.rows) == 0 }
func (c *cursor) RowID() (int64, error) { return int64(c.rows[0]), nil }

func (c *cursor) Column(ctx sqlite3.Context, n int) error {
	if n == len(c.columns) {
		ctx.ResultInt(c.rows[0])
	} else if data := c.columns[n].data; data != nil {
		data.cells[c.rows[0]].show(c.engine.arena).give(ctx)
	}
	return nil
}

// candidates returns every row that may equal s.
func (c *column) candidates(arena *record.Arena, s scalar) []int {
	if c == nil || s.kind == 0 {
		return nil
	}
	if c.index == nil {
		c.index = make(map[scalar][]int, len(c.cells))
		for row := range c.cells {
			key := indexKey(c.cells[row].show(arena))
			c.index[key] = append(c.index[key], row)
		}
	}
	return c.index[indexKey(s)]
}

// indexKey is the same for any two values that SQLite may find equal, such as 7, 7.0 and '7'.
func indexKey(s scalar) scalar {
	if text := strings.TrimSpace(s.text); s.kind == sqlite3.TEXT && text != "" && strings.Trim(text, "0123456789+-.eE") == "" {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return wholeScalar(n)
		}
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			s = realScalar(f)
		}
	}
	if whole := int64(s.real); s.kind == sqlite3.FLOAT && float64(whole) == s.real {
		return wholeScalar(whole)
	}
	return s
}
