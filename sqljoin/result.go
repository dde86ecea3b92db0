package sqljoin

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"partitioner/codec/json"
	"partitioner/record"
)

// A result is one field of the output.
type result struct {
	column  int
	name    string
	expr    expr
	sources []*viewColumn // where to look for the value that SQLite's stands for
	rounds  bool          // its type is double, so the digits of exact arithmetic would not fit
}

func (p *plan) readResults(q *Query) {
	p.rowOf = [sides]int{-1, -1}
	items := q.items
	for i := p.stmt.ColumnCount() - 1; i >= 0; i-- {
		r := result{column: i, name: p.stmt.ColumnName(i), expr: expr{unknown: true}}
		if table, ok := strings.CutPrefix(r.name, rowColumn); ok {
			if s := slices.Index(tableNames[:], table); s >= 0 {
				p.rowOf[s] = i
			}
			continue
		}
		// What no item is named for came from a *.
		if last := len(items) - 1; last >= 0 && fold(items[last].name) == fold(r.name) {
			r.expr, items = items[last].expr, items[:last]
		} else {
			r.expr = expr{sources: []source{{eitherSide, r.name}}, unknown: !q.readsOnlyTables()}
		}
		if c := p.origin(i); c != nil && !q.compound {
			r.expr = expr{sources: []source{{c.side, c.name}}}
		}
		r.expr.unknown = r.expr.unknown || q.compound
		p.findSources(q, &r)
		r.rounds = r.expr.sums != nil && slices.ContainsFunc(p.typeOf(r.expr).Choices(), func(s *record.Schema) bool { return s != nil && s.Kind == record.Double })
		p.results = append(p.results, r)
	}
	slices.Reverse(p.results)
	p.nameResults()
}

// origin returns the table column that a result is, if SQLite knows.
func (p *plan) origin(column int) *viewColumn {
	table, _, _ := strings.Cut(p.stmt.ColumnTableName(column), private)
	if s := slices.Index(tableNames[:], table); s >= 0 {
		return p.views[s].byName[fold(p.stmt.ColumnOriginName(column))]
	}
	return nil
}

func (p *plan) resolve(s source) (columns []*viewColumn) {
	for _, v := range p.views {
		if c := v.byName[fold(s.name)]; c != nil && (s.side == v.side || s.side == eitherSide) {
			columns = append(columns, c)
		}
	}
	return columns
}

func (p *plan) findSources(q *Query, r *result) {
	seen := make(map[string]bool)
	for pending := slices.Clone(r.expr.sources); len(pending) > 0; pending = pending[1:] {
		s := pending[0]
		if inner, ok := q.inner[fold(s.name)]; ok && s.side == eitherSide && !seen[fold(s.name)] {
			r.expr, seen[fold(s.name)], pending = r.expr.or(inner), true, append(pending, inner.sources...)
		}
	}
	for _, s := range r.expr.sources {
		columns := p.resolve(s)
		r.sources, r.expr.unknown = append(r.sources, columns...), r.expr.unknown || columns == nil
	}
}

// nameResults undoes made-up names, and numbers repeats as NiFi does: id, id0, id1.
func (p *plan) nameResults() {
	next := make(map[string]int, len(p.results))
	for i := range p.results {
		r := &p.results[i]
		if len(r.sources) > 0 {
			c := r.sources[0]
			switch {
			case r.name == c.name && c.reach != nil:
				r.name = c.reach.label
			case c.field >= 0 && (r.name == c.name || strings.HasPrefix(r.name, c.name+":") && !p.isAlias(r.name)):
				r.name = p.views[c.side].table().columns[c.field].field // a subquery calls a repeat id:1
			}
		}
		for base := r.name; next[r.name] > 0; next[base]++ {
			r.name = base + strconv.Itoa(next[base]-1)
		}
		next[r.name] = 1
	}
}

func (p *plan) isAlias(name string) bool {
	return slices.ContainsFunc(p.views[original].engine.query.items, func(it item) bool { return it.name == name })
}

var errInfinite = errors.New("the query computed a number that is too large")

// restore returns the value that a result of SQLite's stands for. rows holds each table's row, or -1.
func (e *engine) restore(p *plan, r *result, s scalar, rows [sides]int) (record.Value, error) {
	for _, c := range r.sources {
		if row := rows[c.side]; row >= 0 && c.data != nil && c.data.cells[row].show(e.arena).equals(s) {
			return c.data.cells[row].value, nil
		}
	}
	if s.kind == 0 {
		return record.Value{}, nil
	}
	for _, c := range r.sources {
		// A constant in COALESCE is not another row's value, though MAX and LAG are.
		if v, ok := c.data.lookUp(e.arena, s); ok && (rows[c.side] < 0 || r.expr.kinds == nil) {
			return v, nil
		}
	}
	if v, ok := e.meanings[s.real]; ok && s.kind == sqlite3.FLOAT && (r.expr.unknown || r.sources != nil || r.expr.sums != nil) {
		if r.rounds {
			v = record.DoubleValue(v.Float())
		}
		return v, nil
	}
	if r.expr.unknown && s.kind != sqlite3.INTEGER {
		for _, view := range p.views {
			for _, c := range view.columns {
				if v, ok := c.data.lookUp(e.arena, s); ok {
					return v, nil
				}
			}
		}
	}
	return e.computed(r.expr, s)
}

func (c *column) lookUp(arena *record.Arena, s scalar) (record.Value, bool) {
	for _, row := range c.candidates(arena, s) {
		if c.cells[row].shown == s {
			return c.cells[row].value, true
		}
	}
	return record.Value{}, false
}

func (e *engine) computed(x expr, s scalar) (record.Value, error) {
	switch s.kind {
	case sqlite3.INTEGER:
		if slices.Contains(x.kinds, record.Bool) && !slices.Contains(x.kinds, record.Int) && x.sums == nil {
			return record.BoolValue(s.whole != 0), nil
		}
		return record.IntValue(s.whole), nil
	case sqlite3.FLOAT:
		if math.IsInf(s.real, 0) {
			return record.Value{}, errInfinite
		}
		return record.DoubleValue(s.real), nil
	}
	text := e.arena.Keep(append(e.arena.Buffer(), s.text...))
	if s.kind == sqlite3.BLOB {
		return record.BytesValue(text), nil
	}
	if x.isJSON {
		if v, err := json.Parse(e.arena, text); err == nil && !v.Kind().IsScalar() {
			return v, nil
		}
	}
	return record.StringValue(record.Borrow(text)), nil
}
