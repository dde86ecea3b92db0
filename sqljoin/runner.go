package sqljoin

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"time"

	"github.com/ncruces/go-sqlite3"

	"partitioner/record"
)

// Limits on one run.
const (
	maxRows   = 100_000
	maxOutput = 4 * record.MaxSize
	// maxChecks counts SQLite's looks at the limit: one for each thousand of its instructions.
	maxChecks = 20_000
	// maxTime is for the few queries whose single instructions are slow.
	maxTime = 10 * time.Second
)

var (
	errTooSlow  = errors.New("the query runs for too long; look for a join without an equality, or endless recursion")
	errTooLarge = fmt.Errorf("the query gives more than %d rows or %d MiB", maxRows, maxOutput>>20)
)

// A Row is one result.
type Row struct {
	Value record.Value
	// Original is the index of the one original that it came from. It is -1 for a row that
	// came from none or several, and where DISTINCT, UNION or a subquery hides which.
	Original int
}

// A Runner runs one query, for one goroutine. It starts SQLite when it is first used.
type Runner struct{ engine *engine }

// NewRunner returns a Runner, which needs no closing.
func (q *Query) NewRunner() *Runner {
	r := &Runner{&engine{query: q}}
	runtime.AddCleanup(r, (*engine).close, r.engine)
	return r
}

// Run appends the rows of the query to dst. They borrow the arena and the tables' rows.
// Any error but the context's means that this input cannot be joined.
func (r *Runner) Run(ctx context.Context, dst []Row, arena *record.Arena, originals, enrichments Table) ([]Row, error) {
	defer runtime.KeepAlive(r)
	e, rows := r.engine, dst
	err := e.guarded(func() error {
		p, err := e.load(arena, [sides]Table{originals, enrichments})
		if err != nil {
			return err
		}
		e.budget = budget{Context: ctx}
		e.conn.SetInterrupt(&e.budget)
		rows, err = e.rows(rows, p)
		e.conn.SetInterrupt(context.Background())
		_ = p.stmt.Reset() // it repeats the error of the last step
		return err
	})
	switch {
	case err == nil:
		return rows, nil
	case ctx.Err() != nil:
		return dst, ctx.Err()
	default:
		return dst, err
	}
}

func (e *engine) rows(dst []Row, p *plan) ([]Row, error) {
	size := 0
	for limit := len(dst) + maxRows; p.stmt.Step(); {
		e.budget.checks-- // each step looks once more
		rows := [sides]int{-1, -1}
		for s, column := range p.rowOf {
			if column >= 0 && p.stmt.ColumnType(column) == sqlite3.INTEGER {
				rows[s] = p.stmt.ColumnInt(column)
			}
		}
		entries := e.arena.Entries(len(p.results))
		for i := range p.results {
			r := &p.results[i]
			s := scalarOf(p.stmt.ColumnValue(r.column))
			if size += entrySize + len(s.text); size > maxOutput || len(dst) == limit {
				return dst, errTooLarge
			}
			v, err := e.restore(p, r, s, rows)
			if err != nil {
				return dst, err
			}
			entries = append(entries, record.Entry{Name: r.name, Value: v})
		}
		dst = append(dst, Row{e.arena.Build(record.Record, entries), rows[original]})
	}
	return dst, runError(p.stmt.Err())
}

const entrySize = 48

// SQLite puts data in a message only after a colon or a quote.
var beforeData = regexp.MustCompile("^[^:'\"`]*")

func runError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, sqlite3.INTERRUPT):
		return errTooSlow
	default:
		return fmt.Errorf("the query failed: %s", beforeData.FindString(withoutCode(err)))
	}
}

// A budget is the context that SQLite polls. It counts work first, so that the same input fails on any machine.
type budget struct {
	context.Context
	checks int
	last   time.Time
	spent  time.Duration
}

func (b *budget) Err() error {
	if b.checks++; b.checks > 1 { // a small query never reads the clock
		now := time.Now()
		if !b.last.IsZero() {
			b.spent += min(now.Sub(b.last), maxTime/4) // a longer gap may be a paused process
		}
		b.last = now
	}
	if b.checks > maxChecks || b.spent > maxTime {
		return errTooSlow
	}
	return b.Context.Err()
}
