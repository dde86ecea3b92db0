package sqljoin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"partitioner/record"
	"partitioner/recordpath"
)

const (
	maxMemory = 128 << 20
	// SQLite is started afresh after this many declarations of the tables, or a large run, to give its memory back.
	maxDeclared = 256
)

// An engine is one connection, and the tables that it is reading.
type engine struct {
	query    *Query
	conn     *sqlite3.Conn
	plans    map[planKey]*plan
	declared int
	budget   budget

	run      uint64
	arena    *record.Arena
	tables   [sides]table
	literals []cell
	long     []*cell
	meanings map[float64]record.Value // the long number that each of these doubles stands for
	// For long numbers that the query computes: the double of each, and the last one given out near a double.
	standIns    map[string]float64
	lastStandIn map[float64]float64

	layout   []byte
	scope    recordpath.Scope
	selected []record.Value
}

type planKey struct {
	layout  string
	schemas [sides]*record.Schema
}

func (e *engine) open() (err error) {
	if e.conn, err = sqlite3.OpenContext(sqlite3.WithMaxMemory(context.Background(), maxMemory), ":memory:"); err != nil {
		return err
	}
	e.plans, e.declared = make(map[planKey]*plan), 0
	e.conn.Limit(sqlite3.LIMIT_LENGTH, record.MaxSize)
	return errors.Join(e.conn.Exec("PRAGMA temp_store = memory; PRAGMA query_only = true"), e.addFunctions())
}

func (e *engine) close() {
	if e.conn == nil {
		return
	}
	defer func() { e.conn, e.plans, _ = nil, nil, recover() }() // out of memory, SQLite may fail even to close
	for _, stmt := range slices.Collect(e.conn.Stmts()) {
		_ = stmt.Close()
	}
	_ = e.conn.Close()
}

// guarded opens the connection if need be, and turns the library's panic on running out of memory into an error.
func (e *engine) guarded(work func() error) (err error) {
	defer func() {
		cause := recover()
		if failure, ok := cause.(error); ok && strings.Contains(failure.Error(), "out of memory") {
			err = fmt.Errorf("the query needs more than %d MiB of memory", maxMemory>>20)
		} else if cause != nil {
			panic(cause)
		}
		if cause != nil || e.declared > maxDeclared || errors.Is(err, errTooSlow) || errors.Is(err, errTooLarge) {
			e.close()
		}
	}()
	if e.conn == nil {
		if err := e.open(); err != nil {
			e.close()
			return fmt.Errorf("starting SQLite: %w", err)
		}
	}
	return work()
}

// load reads the tables, and returns the plan for their layout, ready to step.
func (e *engine) load(arena *record.Arena, tables [sides]Table) (*plan, error) {
	e.run++
	e.standIns, e.lastStandIn = nil, nil
	e.arena, e.scope.Arena, e.long, e.meanings, e.layout = arena, arena, e.long[:0], nil, e.layout[:0]
	for s := range tables {
		if err := e.loadTable(&e.tables[s], tables[s]); err != nil {
			return nil, err
		}
		e.layout = e.tables[s].appendLayout(e.layout)
	}
	schemas := [sides]*record.Schema{tables[original].Schema, tables[enrichment].Schema}
	p := e.plans[planKey{string(e.layout), schemas}]
	if p == nil {
		var err error
		if p, err = e.prepare(); err != nil {
			return nil, err
		}
		e.plans[planKey{string(e.layout), schemas}] = p
	}
	for _, v := range p.views {
		if err := v.bind(); err != nil {
			return nil, err
		}
	}
	return p, e.bindNumbers(p)
}

// bind points the view's columns at this run's data.
func (v *view) bind() error {
	t := v.table()
	for _, c := range v.columns {
		var field *column
		if c.field >= 0 {
			field = t.columns[c.field]
		}
		if c.reach == nil {
			c.data = field
		} else if err := v.engine.fill(c.data, c.reach, field, len(t.Rows)); err != nil {
			return err
		}
	}
	return nil
}

// bindNumbers sets apart the numbers, of the tables and the query, that a double cannot hold.
func (e *engine) bindNumbers(p *plan) error {
	literals := column{cells: append(e.literals[:0], make([]cell, len(e.query.literals))...)}
	e.literals = literals.cells
	for i, v := range e.query.literals {
		e.set(&literals, i, v)
	}
	if len(e.long) > 0 {
		e.meanings = separate(e.long, p.shortNumbers())
	}
	for i, c := range e.literals {
		err := p.stmt.BindFloat(i+1, c.shown.real)
		if c.shown.kind == sqlite3.INTEGER {
			err = p.stmt.BindInt64(i+1, c.shown.whole)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) shortNumbers() (numbers []float64) {
	for _, v := range p.views {
		for _, c := range v.columns {
			for i := 0; c.data != nil && i < len(c.data.cells); i++ {
				if cell := &c.data.cells[i]; cell.shown.isNumber() && !isLong(cell.value) {
					numbers = append(numbers, cell.shown.real)
				}
			}
		}
	}
	return numbers
}
