package sqljoin

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"partitioner/codec/json"
	"partitioner/internal/decimal"
	"partitioner/record"
)

// A scalar is a value of SQLite's.
type scalar struct {
	kind  sqlite3.Datatype // 0 is null
	whole int64
	real  float64
	text  string
}

// equals takes 2 and 2.0 as equal, since SQLite may turn one into the other.
func (s scalar) equals(other scalar) bool {
	if s.kind != other.kind && s.isNumber() && other.isNumber() {
		return s.real == other.real
	}
	return s == other
}

func (s scalar) isNumber() bool { return s.kind == sqlite3.INTEGER || s.kind == sqlite3.FLOAT }

func wholeScalar(n int64) scalar { return scalar{kind: sqlite3.INTEGER, whole: n, real: float64(n)} }

// scalarOf borrows SQLite's memory.
func scalarOf(v sqlite3.Value) scalar {
	switch kind := v.Type(); kind {
	case sqlite3.INTEGER:
		return wholeScalar(v.Int64())
	case sqlite3.FLOAT:
		return scalar{kind: kind, real: v.Float()}
	case sqlite3.TEXT:
		return scalar{kind: kind, text: record.Borrow(v.RawText())}
	case sqlite3.BLOB:
		return scalar{kind: kind, text: record.Borrow(v.RawBlob())}
	default:
		return scalar{}
	}
}

func (s scalar) give(ctx sqlite3.Context) {
	switch s.kind {
	case sqlite3.INTEGER:
		ctx.ResultInt64(s.whole)
	case sqlite3.FLOAT:
		ctx.ResultFloat(s.real)
	case sqlite3.TEXT:
		ctx.ResultText(s.text)
	case sqlite3.BLOB:
		ctx.ResultBlob(record.StringValue(s.text).Bytes())
	}
}

// A cell is one field of one row, and what SQLite is shown for it.
type cell struct {
	value record.Value
	shown scalar // for a list or a record, not until SQLite asks
}

// Whole numbers beyond this are not all doubles.
const maxExactWhole = 1 << 53

func newCell(arena *record.Arena, v record.Value) cell {
	c := cell{value: v}
	switch kind := v.Kind(); {
	case kind == record.Int, kind == record.Bool && v.Bool():
		c.shown = wholeScalar(v.Int())
	case kind == record.Bool:
		c.shown = wholeScalar(0)
	case kind == record.String:
		c.shown = scalar{kind: sqlite3.TEXT, text: v.Str()}
	case kind == record.Bytes:
		c.shown = scalar{kind: sqlite3.BLOB, text: v.Str()}
	case kind.IsTemporal():
		c.shown = scalar{kind: sqlite3.TEXT, text: arena.KeepString(v.AppendText(arena.Buffer()))}
	case kind == record.Float: // as it prints, so that it equals the 0.1 of a query
		c.shown = realScalar(v.PrintedFloat())
	case kind.IsNumber():
		if c.shown = realScalar(v.Float()); math.Abs(c.shown.real) >= maxExactWhole {
			text, _ := v.Literal()
			digits, fraction, _ := strings.Cut(text, ".")
			if n, err := strconv.ParseInt(digits, 10, 64); err == nil && strings.Trim(fraction, "0") == "" {
				c.shown = wholeScalar(n)
			}
		}
	}
	return c
}

func realScalar(f float64) scalar {
	if math.IsNaN(f) {
		return scalar{}
	}
	return scalar{kind: sqlite3.FLOAT, real: f}
}

func (c *cell) show(arena *record.Arena) scalar {
	if c.shown.kind == 0 && !c.value.Kind().IsScalar() {
		// A value past the size limit stays null here, and fails where it is written.
		text, err := json.AppendCompact(arena.Buffer(), c.value)
		if kept := arena.KeepString(text); err == nil {
			c.shown = scalar{kind: sqlite3.TEXT, text: kept}
		}
	}
	return c.shown
}

// isLong reports whether a number has digits that a double would change.
func isLong(v record.Value) bool {
	text, _ := v.Literal()
	return len(text) > decimal.DoubleDigits && compareWithDouble(v) != 0
}

func compareWithDouble(v record.Value) int {
	if f := v.Float(); math.IsInf(f, 0) {
		return -int(math.Copysign(1, f))
	}
	var exact, nearest [40]byte
	return decimal.Compare(v.AppendText(exact[:0]), strconv.AppendFloat(nearest[:0], v.Float(), 'e', -1, 64))
}

func compareExactly(a, b *cell) int {
	var x, y [40]byte
	return decimal.Compare(a.value.AppendText(x[:0]), b.value.AppendText(y[:0]))
}

// separate shows each distinct long number as a double of its own, next to its true value and
// in the same order, so that 30-digit ids join and sort exactly. It returns what each double stands for.
func separate(long []*cell, others []float64) map[float64]record.Value {
	slices.SortFunc(long, compareExactly)
	slices.Sort(others)
	meanings := make(map[float64]record.Value, len(long))
	last := math.Inf(-1)
	for i, c := range long {
		if i == 0 || compareExactly(long[i-1], c) != 0 {
			beside := math.Nextafter(c.shown.real, math.Inf(compareWithDouble(c.value)))
			for last = max(beside, math.Nextafter(last, math.Inf(1))); !math.IsInf(last, 1); last = math.Nextafter(last, math.Inf(1)) {
				if _, taken := slices.BinarySearch(others, last); !taken {
					break
				}
			}
			meanings[last] = c.value
		}
		c.shown.real = last
	}
	return meanings
}
