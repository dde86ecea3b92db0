package stream

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"partitioner/broker"
	"partitioner/record"
	"partitioner/topology"
)

// A task is the unit of assignment: one partition, or the same partition of several topics.
type task struct {
	// id has no Topic if the task spans topics.
	id       broker.Partition
	pipeline *pipeline
	session  *session
	worker   *worker
	inputs   []*input
	// ctx ends when the task does.
	ctx       context.Context
	cancel    context.CancelFunc
	processor processor

	// child is the one child of a split that is being replayed, or topology.Whole.
	child int
	// offset is that of the message being consumed. In a replay it is the dead letter's, not the original's.
	offset int64
	// pending is how many joins wait for a response, for reports.
	pending atomic.Int64

	opened      atomic.Bool
	releasing   bool
	finished    bool
	touched     bool // has work that is not sealed
	woken       bool
	uncommitted bool
	// settled is set while the task is finished and all of its work is committed.
	settled atomic.Bool
	closed  chan struct{}
}

// An input is one partition that a task reads.
type input struct {
	broker.Partition
	task *task
	// source tells the pipeline's own sources from the job's topics.
	source bool
	// committed is what the group had committed when the task opened, if isCommitted.
	committed   broker.Offset
	isCommitted bool
	// position is the offset of the first record that has not been consumed.
	position int64
	// unread is set by open for a partition that the task owns but does not follow.
	unread bool

	end      int64 // where a bounded run stops
	cursor   *broker.Cursor
	fetched  []*broker.Fetched
	unwanted time.Time // since when the processor has refused it
}

func newTask(s *session, w *worker, id broker.Partition, partitions []broker.Partition) *task {
	p := s.pipeline
	t := &task{id: id, pipeline: p, session: s, worker: w, child: topology.Whole, closed: make(chan struct{})}
	t.ctx, t.cancel = context.WithCancel(s.ctx)
	for _, partition := range partitions {
		in := &input{Partition: partition, task: t, source: p.sources.has(partition.Topic), end: math.MaxInt64}
		if in.source && p.ends != nil {
			in.end = p.ends[partition]
		}
		t.inputs = append(t.inputs, in)
	}
	t.processor = p.job.newProcessor(t)
	return t
}

func (t *task) open(committed broker.Offsets, logStarts map[broker.Partition]int64) error {
	for _, in := range t.inputs {
		in.position = logStarts[in.Partition]
		if in.committed, in.isCommitted = committed[in.Partition]; in.isCommitted {
			in.position = in.committed.At
		}
	}
	if err := t.processor.open(t.ctx); err != nil {
		return err
	}
	for _, in := range t.inputs {
		if start := logStarts[in.Partition]; !in.unread && in.position < start && in.position < in.end {
			return fmt.Errorf("offsets %d to %d of %s were deleted, probably by retention, before group %s read them; "+
				"to go on without them, stop every replica and reset the group's offset to %d",
				in.position, start-1, in.Partition, t.pipeline.group, start)
		}
	}
	return nil
}

// process runs a source message through the first stage.
func (t *task) process(m *record.Message) (*topology.Effects, error) {
	if m.Oversize {
		return nil, &topology.BadRecord{Reason: topology.TooLarge, Message: fmt.Sprintf("the record is over the limit of %d MiB", record.MaxSize>>20)}
	}
	if t.child != topology.Whole {
		return t.worker.steps.ProcessChild(t.ctx, m, t.child)
	}
	return t.worker.steps.Process(t.ctx, m)
}

// touch makes the task part of the next commit.
func (t *task) touch() {
	if !t.touched {
		t.touched = true
		t.settled.Store(false)
		t.worker.touched = append(t.worker.touched, t)
	}
}

// wake has the processor ticked soon. Any goroutine may call it.
func (t *task) wake() { t.worker.post(func() error { t.woken = true; return nil }) }

// readRange reads committed records, for a processor that is restoring.
func (t *task) readRange(ctx context.Context, p broker.Partition, from, to int64, each func(*record.Message) error) error {
	return t.session.lookups.ReadRange(ctx, p, from, to, each)
}

// exhausted reports whether the sources will give no more.
func (t *task) exhausted() bool {
	if t.releasing {
		return true
	}
	for _, in := range t.inputs {
		if in.source && in.position < in.end {
			return false
		}
	}
	return t.pipeline.ends != nil
}

// follow starts fetching, if the input is to be read.
func (in *input) follow() {
	if in.cursor != nil || in.unread || in.position >= in.end || in.task.releasing {
		return
	}
	fetcher := in.task.session.urgent
	if in.source {
		fetcher = in.task.session.sources
	}
	var cursor *broker.Cursor
	cursor = fetcher.Open(in.Partition, in.position, func(f *broker.Fetched) {
		in.task.worker.post(func() error {
			if in.cursor != cursor { // closed since
				f.Done()
			} else {
				in.fetched = append(in.fetched, f)
			}
			return nil
		})
	})
	in.cursor = cursor
}

// unfollow stops fetching, and drops what was fetched.
func (in *input) unfollow() {
	if in.cursor == nil {
		return
	}
	in.cursor.Close()
	for _, f := range in.fetched {
		f.Done()
	}
	in.cursor, in.fetched = nil, nil
}
