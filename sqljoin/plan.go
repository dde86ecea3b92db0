package sqljoin

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// A plan is the query prepared for one layout of the two tables.
type plan struct {
	stmt    *sqlite3.Stmt
	views   [sides]*view
	results []result
	rowOf   [sides]int // the result column that numbers each table's row, or -1
}

// Where a name that no table has is tried, as bits by side. It is most often the enrichment's.
var placements = []int{1 << enrichment, 1 << original, 1<<original | 1<<enrichment}

var missingColumn = regexp.MustCompile(`no such column: (?:"(.*)" - should this be.*|(.*))$`)

// prepare gives a null column to each name that SQLite misses, since only SQLite knows which words are columns.
func (e *engine) prepare() (*plan, error) {
	var missing []string
	tries := make(map[string]int)
	for {
		p := &plan{}
		for s := range p.views {
			p.views[s] = e.newView(side(s))
		}
		for _, name := range missing {
			p.place(name, placements[tries[name]-1])
		}
		err := e.prepareAs(p)
		if err == nil {
			p.readResults(e.query)
			return p, nil
		}
		m := missingColumn.FindStringSubmatch(err.Error())
		if m == nil {
			return nil, queryError(err)
		}
		name := m[1] + m[2]
		if qualifier, column, ok := strings.Cut(name, "."); ok && e.query.aliases[fold(qualifier)] == otherSource {
			name = column // a subquery's * may pass it on
		}
		if tries[name]++; tries[name] == 1 {
			missing = append(missing, name)
		} else if tries[name] > len(placements) {
			return nil, queryError(err)
		}
	}
}

func (p *plan) place(name string, sideBits int) {
	r := p.views[original].engine.query.reaches[name]
	for _, v := range p.views {
		if r != nil && v.byName[fold(r.column)] != nil && !v.byName[fold(r.column)].hidden {
			v.addAbsent(name)
			r, sideBits = nil, 0
		}
	}
	for s, v := range p.views {
		if sideBits&(1<<s) != 0 {
			v.addAbsent(name)
		}
	}
}

func (e *engine) newView(s side) *view {
	v := &view{engine: e, side: s, byName: make(map[string]*viewColumn)}
	for i, c := range v.table().columns {
		name := c.field
		if v.byName[fold(name)] != nil || strings.ContainsAny(name, "\x00"+private) {
			name = private + "field" + strconv.Itoa(i)
		}
		v.add(&viewColumn{name: name, field: i})
	}
	for _, name := range e.query.required[s] {
		v.addAbsent(name)
	}
	return v
}

func (v *view) add(c *viewColumn) {
	c.side = v.side
	v.columns, v.byName[fold(c.name)] = append(v.columns, c), c
}

// addAbsent adds a column that is not a field. It is hidden from *, unless a subquery's * must pass it on.
func (v *view) addAbsent(name string) {
	if v.byName[fold(name)] != nil {
		return
	}
	q := v.engine.query
	c := &viewColumn{name: name, field: -1, reach: q.reaches[name]}
	c.hidden = c.reach != nil || q.readsOnlyTables()
	if c.reach != nil {
		c.data = &column{}
		if from := v.byName[fold(c.reach.column)]; from != nil {
			c.field = from.field
		}
	}
	v.add(c)
}

func (v *view) declaration() string {
	var sql strings.Builder
	sql.WriteString("CREATE TABLE x(")
	for _, c := range v.columns {
		sql.WriteString(quote(c.name))
		if c.hidden {
			sql.WriteString(" HIDDEN")
		} else if c.field >= 0 && v.table().columns[c.field].mentioned {
			sql.WriteString(" " + v.table().columns[c.field].affinity.declaration())
		}
		sql.WriteString(", ")
	}
	// SQLite cannot expand * to nothing.
	if len(v.table().columns) == 0 {
		return sql.String() + quote(rowColumn) + ")"
	}
	return sql.String() + quote(rowColumn) + " HIDDEN)"
}

func (e *engine) prepareAs(p *plan) (err error) {
	e.declared++
	var names [sides]string
	for s, v := range p.views {
		names[s] = fmt.Sprintf("%s%s%d", tableNames[s], private, e.declared)
		declaration := v.declaration()
		connect := func(db *sqlite3.Conn, _, _, _ string, _ ...string) (*view, error) {
			return v, db.DeclareVTab(declaration)
		}
		if err := e.conn.CreateModule(names[s], nil, connect); err != nil {
			return err
		}
	}
	var sql strings.Builder
	for _, t := range e.query.tokens {
		if t.kind == tableToken {
			sql.WriteString(quote(names[t.side]))
		}
		sql.WriteString(t.before + t.text + t.after + " ")
	}
	if p.stmt, _, err = e.conn.Prepare(sql.String()); err == nil && !p.stmt.ReadOnly() {
		return errors.New("the query must only read")
	}
	return err
}

var madeUpName = regexp.MustCompile(private + `\w*`)

// queryError words an error of preparing, which can quote only the query.
func queryError(err error) error {
	message := madeUpName.ReplaceAllString(withoutCode(err), "")
	switch {
	case strings.HasPrefix(message, "no such table"):
		message += "; the tables are original and enrichment, or what FROM calls them"
	case strings.HasPrefix(message, "ambiguous column"):
		message += "; put its table's name before it"
	}
	return errors.New(message)
}

func withoutCode(err error) string {
	return strings.TrimPrefix(strings.TrimPrefix(err.Error(), "sqlite3: "), "SQL logic error: ")
}
