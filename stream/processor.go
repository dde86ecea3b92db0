package stream

import (
	"context"
	"time"

	"partitioner/broker"
	"partitioner/record"
)

// A job is what differs between pipelines that route, join and write files. It lives as long as the process.
type job interface {
	// prepare creates the job's topics, before the group is joined.
	prepare(ctx context.Context) (needs, error)
	newProcessor(t *task) processor
	// settled reports whether every record that the group has read has its outcome.
	// A bounded run asks, once the group has committed its sources to their ends.
	settled(ctx context.Context) (bool, error)
}

// needs is what a job asks of the engine.
type needs struct {
	// topics are read besides the sources, and ahead of them.
	topics []string
	// together makes one task of partition N of every topic, other than those in alone.
	together bool
	alone    []string
	// ticks asks for a tick at every commit interval.
	ticks bool
}

// A processor does one task's work. Apart from open, its methods run on the task's
// worker, one at a time. After any error it is closed and a new one is opened, so
// it never has to undo anything.
type processor interface {
	// open restores state. Each input's position is the committed offset, or else the
	// log's start, and open may move it. It must not write.
	open(ctx context.Context) error
	// wants reports whether the next batch of an input may be consumed now.
	wants(in *input) bool
	// consume handles a message, which it must not keep.
	consume(in *input, m *record.Message) error
	// tick runs at each commit interval if the job asked for that, and after task.wake.
	// It returns true to run again soon, so that long work leaves room for commits.
	tick(now time.Time) (again bool, err error)
	// seal runs when a touched task's work is cut off to be committed. It may write last records,
	// and change the offsets, which hold each input's position. committed, if not nil, runs after
	// the commit and before the next seal.
	seal(offsets broker.Offsets) (committed func() error, err error)
	// finish is called, until it returns true, once the sources will give no more.
	// Ticks and commits go on meanwhile.
	finish() (bool, error)
	// close frees what the processor holds. It runs even if open failed.
	close()
}

func newJob(p *pipeline) job {
	if p.config.WritesFiles() {
		return &filing{pipeline: p}
	}
	if steps := p.config.Enrichments(); steps != nil {
		return newJoining(p, steps)
	}
	return routing{}
}

// stateless is the part of a processor that has nothing to do without state.
type stateless struct{}

func (stateless) open(context.Context) error                { return nil }
func (stateless) wants(*input) bool                         { return true }
func (stateless) tick(time.Time) (bool, error)              { return false, nil }
func (stateless) seal(broker.Offsets) (func() error, error) { return nil, nil }
func (stateless) finish() (bool, error)                     { return true, nil }
func (stateless) close()                                    {}
