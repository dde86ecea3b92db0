package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"partitioner/files/store"
	"partitioner/internal/outage"
)

// lostAfter gives a store that is completing a file for another process the time to show it.
const lostAfter = 2 * time.Second

// stage writes a group to its store, however long that is down or full, and frees its rows.
func (p *publisher) stage(ctx context.Context, g *group) (*stagedFile, error) {
	staged := &stagedFile{to: g.to, marks: marks{last: g.marks.last}}
	try := func() (err error) {
		var ownFault error
		file := p.source.fileFor(g, p.journal.nextTicket())
		staged.file, err = g.stager().Stage(ctx, file, func(w io.Writer) (err error) {
			watched := &watchedWriter{ctx: ctx, to: w}
			if staged.marks.data, err = g.write(watched, p.scratch); !watched.failed {
				ownFault = err
			}
			return err
		})
		if ownFault != nil {
			return fmt.Errorf("encoding %s: %w", file.Path, ownFault)
		}
		return asOutage(err)
	}
	err := outage.Wait(ctx, nameOf(g.to.store), func() error { return p.lake.budget.withWriter(ctx, g.input, try) })
	if err != nil {
		return nil, err
	}
	g.discard(p.scratch)
	p.memory.Add(-g.charged)
	p.input.Add(-g.input)
	p.wake()
	return staged, nil
}

// watchedWriter tells a store's failures, which may pass, from an encoder's.
type watchedWriter struct {
	ctx    context.Context
	to     io.Writer
	failed bool
}

func (w *watchedWriter) Write(p []byte) (n int, err error) {
	if err = w.ctx.Err(); err == nil {
		n, err = w.to.Write(p)
	}
	w.failed = w.failed || err != nil
	return n, err
}

func nameOf(target store.Store) string { return "the store " + target.String() }

func asOutage(err error) error {
	if err == nil || errors.Is(err, store.ErrLost) {
		return err
	}
	return outage.Retry(err)
}

func publish(ctx context.Context, target store.Store, file store.File) error {
	try := func() error {
		return outage.Wait(ctx, nameOf(target), func() error { return asOutage(target.Publish(ctx, file)) })
	}
	err := try()
	if errors.Is(err, store.ErrLost) {
		if err = outage.Sleep(ctx, lostAfter); err == nil {
			err = try()
		}
	}
	if err != nil {
		return fmt.Errorf("publishing %s: %w", file.Path, err)
	}
	return nil
}

// sweep discards what this task has left staged. It runs between rounds, when no file of this
// owner is on its way. A failure costs only space, so it does not hold up the records.
func (p *publisher) sweep(ctx context.Context) {
	dead := func(t store.Ticket) bool { return t.Task == p.owner.Task && t.Generation <= p.owner.Generation }
	var errs []error
	for _, d := range p.lake.destinations {
		if d != nil {
			if err := d.store.Sweep(ctx, d.root, dead); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", d.store, err))
			}
		}
	}
	if len(errs) > 0 && !p.sweepFailed && ctx.Err() == nil {
		p.log.Warn("cannot look for unfinished files; will try again", "cause", errors.Join(errs...))
	}
	p.sweepFailed = len(errs) > 0
}
