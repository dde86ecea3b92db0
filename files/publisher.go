package files

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"partitioner/files/store"
)

const (
	// A round is the files that one checkpoint commits.
	filesInRound = 256
	rowsInRound  = 4 << 20
	filesAtOnce  = 8
	// sweepEvery is how soon a file goes that a fenced writer staged after its successor's last round.
	sweepEvery = 20 * time.Second
)

// A publisher takes rolled groups through staging, commit and publication, on its own goroutine.
//
// It touches no store until its generation is committed. From then on every earlier owner is
// fenced, and their committed files were published by Open. So it may discard whatever else they
// staged, while they, should they wake, leave its higher generation alone.
type publisher struct {
	lake    *Lake
	source  Source
	owner   store.Ticket
	journal *journal
	scratch *scratch
	log     *slog.Logger
	wake    func()
	stop    context.CancelFunc

	// memory and input are those of the groups that are not staged yet.
	memory, input atomic.Int64
	rolled        chan struct{}
	sweepFailed   bool

	mu          sync.Mutex
	unpublished []*group // the round in progress comes first
	swept       bool     // once, for earlier owners
	failure     error
}

// A stagedFile is a group whose rows have gone to a store.
type stagedFile struct {
	to    *destination
	file  store.File
	marks marks
}

func startPublisher(ctx context.Context, s *Sink, source Source, owner store.Ticket, wake func()) *publisher {
	ctx, stop := context.WithCancel(ctx)
	p := &publisher{
		lake: s.lake, source: source, owner: owner, journal: s.journal, scratch: &s.scratch, log: s.log,
		wake: wake, stop: stop, rolled: make(chan struct{}, 1),
	}
	claimed := s.journal.committed
	go func() {
		err := p.run(ctx, claimed)
		if ctx.Err() == nil {
			p.update(func() { p.failure = err })
		}
		<-ctx.Done()
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, g := range p.unpublished {
			g.closeDraft()
		}
	}()
	return p
}

func (p *publisher) update(change func()) {
	p.mu.Lock()
	change()
	p.mu.Unlock()
	p.wake()
}

func (p *publisher) enqueue(g *group) {
	p.memory.Add(g.charged)
	p.input.Add(g.input)
	p.mu.Lock()
	p.unpublished = append(p.unpublished, g)
	p.mu.Unlock()
	select {
	case p.rolled <- struct{}{}:
	default:
	}
}

func (p *publisher) err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failure
}

func (p *publisher) idle() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.swept && len(p.unpublished) == 0
}

// lowestOffset returns limit, or the first offset of an unpublished file if that is lower.
func (p *publisher) lowestOffset(limit int64) int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return lowestOffset(p.unpublished, limit)
}

func lowestOffset(groups []*group, limit int64) int64 {
	for _, g := range groups {
		limit = min(limit, g.first)
	}
	return limit
}

// seal holds the lock throughout, so that the checkpoint that strikes a file off also moves the offset past it.
func (p *publisher) seal(limit int64, setAside marks) Checkpoint {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.journal.seal(lowestOffset(p.unpublished, limit), setAside)
}

func (p *publisher) run(ctx context.Context, claimed <-chan struct{}) error {
	if err := await(ctx, claimed); err != nil {
		return err
	}
	p.sweep(ctx)
	p.update(func() { p.swept = true })
	for {
		if round := p.nextRound(); len(round) > 0 {
			if err := p.deliver(ctx, round); err != nil {
				return err
			}
			continue
		}
		select {
		case <-p.rolled:
		case <-time.After(sweepEvery):
			p.sweep(ctx)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *publisher) nextRound() []*group {
	p.mu.Lock()
	defer p.mu.Unlock()
	n := 0
	for rows := 0; n < min(len(p.unpublished), filesInRound) && rows < rowsInRound; n++ {
		rows += p.unpublished[n].rows
	}
	return slices.Clone(p.unpublished[:n])
}

func (p *publisher) deliver(ctx context.Context, round []*group) error {
	files := make([]*stagedFile, len(round))
	err := inParallel(ctx, len(round), func(ctx context.Context, i int) (err error) {
		files[i], err = p.stage(ctx, round[i])
		return err
	})
	if err != nil {
		return err
	}
	committed := p.journal.staged(files)
	p.wake()
	if err := await(ctx, committed); err != nil {
		return err
	}
	err = inParallel(ctx, len(files), func(ctx context.Context, i int) error {
		p.log.Debug("publishing a file", "file", files[i].file.Path, "records", round[i].rows)
		return publish(ctx, files[i].to.store, files[i].file)
	})
	if err != nil {
		return err
	}
	p.sweep(ctx)
	p.update(func() {
		p.journal.published(files)
		p.unpublished = slices.Delete(p.unpublished, 0, len(round))
	})
	return nil
}

func inParallel(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	all, ctx := errgroup.WithContext(ctx)
	all.SetLimit(filesAtOnce)
	for i := range n {
		all.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return do(ctx, i)
		})
	}
	return all.Wait()
}
