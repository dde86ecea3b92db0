// Package outage waits for a server to come back, and says so meanwhile.
//
// An outage is not bad data: whoever meets one calls [Wait], which retries for
// as long as it takes. The [Board] in the context tells operators what is awaited.
package outage

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	firstPause  = 50 * time.Millisecond
	longestWait = 2 * time.Second
	remindEvery = 30 * time.Second
)

type temporary struct {
	error
	after time.Duration
}

func (t temporary) Unwrap() error { return t.error }

// Retry marks err as an outage, which Wait sits out. Its text is logged, so it must hold no secret.
func Retry(err error) error { return RetryAfter(err, 0) }

// RetryAfter is Retry for a server that said how long to stay away.
func RetryAfter(err error, after time.Duration) error { return temporary{err, after} }

// Wait calls try until it returns anything but an error marked by Retry, or ctx ends.
// what names the server, as in "the schema registry". Under a context from
// [Impatient] it returns the first error instead.
func Wait(ctx context.Context, what string, try func() error) error {
	board := boardOf(ctx)
	waiting := false
	for pause := firstPause; ; pause = min(2*pause, longestWait) {
		err := try()
		var t temporary
		if !errors.As(err, &t) {
			if waiting && err == nil {
				board.recovered(what)
			}
			return err
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if board.impatient {
			return t.error
		}
		if !waiting {
			waiting = true
			board.join(what)
			defer board.leave(what)
		}
		board.report(what, t.error)
		if err := Sleep(ctx, max(t.after, pause/2+rand.N(pause/2))); err != nil {
			return err
		}
	}
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// An Outage is one server that is being waited for.
type Outage struct {
	What  string    `json:"what"`
	Cause string    `json:"cause"`
	Since time.Time `json:"since"`
}

// A Board lists current outages, and logs each one once however many callers wait on it.
type Board struct {
	log       *slog.Logger
	impatient bool

	mu      sync.Mutex
	current map[string]*entry
}

type entry struct {
	Outage
	waiters int
	logged  time.Time
}

// NewBoard returns a board that logs to log.
func NewBoard(log *slog.Logger) *Board { return &Board{log: log, current: map[string]*entry{}} }

type boardKey struct{}

// With returns a context under which Wait reports to board.
func With(ctx context.Context, board *Board) context.Context {
	return context.WithValue(ctx, boardKey{}, board)
}

// Impatient returns a context under which Wait does not wait, for commands that a person is watching.
func Impatient(ctx context.Context) context.Context { return With(ctx, &Board{impatient: true}) }

func boardOf(ctx context.Context) *Board {
	if board, ok := ctx.Value(boardKey{}).(*Board); ok {
		return board
	}
	return NewBoard(slog.Default())
}

// Current returns the outages, by name.
func (b *Board) Current() []Outage {
	b.mu.Lock()
	defer b.mu.Unlock()
	outages := make([]Outage, 0, len(b.current))
	for e := range maps.Values(b.current) {
		outages = append(outages, e.Outage)
	}
	slices.SortFunc(outages, func(a, b Outage) int { return strings.Compare(a.What, b.What) })
	return outages
}

func (b *Board) join(what string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.current[what] == nil {
		b.current[what] = &entry{What: what, Since: time.Now()}
	}
	b.current[what].waiters++
}

func (b *Board) leave(what string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.current[what].waiters--; b.current[what].waiters == 0 {
		delete(b.current, what)
	}
}

func (b *Board) report(what string, cause error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	e := b.current[what]
	e.Cause = cause.Error()
	if time.Since(e.logged) >= remindEvery {
		e.logged = time.Now()
		b.log.Warn("waiting for "+what, "cause", e.Cause, "for", time.Since(e.Since).Round(time.Second))
	}
}

func (b *Board) recovered(what string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if e := b.current[what]; e.waiters == 1 {
		b.log.Info("no longer waiting for "+what, "after", time.Since(e.Since).Round(time.Millisecond))
	}
}
