package stream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"partitioner/broker"
)

// A session is one attempt to run a lease's tasks. Any fault ends it, with all
// that it holds in memory, and the next one starts from committed offsets.
type session struct {
	pipeline *pipeline
	lease    *broker.Lease
	ctx      context.Context
	fail     context.CancelCauseFunc
	running  sync.WaitGroup

	// Each fetcher has its own budget, so that paused sources never hold up responses.
	sources, urgent, lookups *broker.Fetcher
	workers                  []*worker
	tasks                    map[broker.Partition]*task

	// fenced is closed once an earlier session's transaction can no longer commit.
	fenced      chan struct{}
	chunks      chan *chunk
	busyWorkers atomic.Int32
	chunkShare  atomic.Int64
	progressed  atomic.Bool
}

var errAbandoned = fmt.Errorf("the assignment was lost; %w", broker.ErrStartOver)

func startSession(ctx context.Context, p *pipeline, lease *broker.Lease) (*session, error) {
	s := &session{pipeline: p, lease: lease, tasks: map[broker.Partition]*task{}, fenced: make(chan struct{})}
	s.ctx, s.fail = context.WithCancelCause(ctx)
	var errs [3]error
	s.sources, errs[0] = p.cluster.NewFetcher(s.ctx, p.memory.fetch)
	s.urgent, errs[1] = p.cluster.NewFetcher(s.ctx, p.memory.fetch/2)
	s.lookups, errs[2] = p.cluster.NewFetcher(s.ctx, p.memory.fetch/2)
	if err := errors.Join(errs[:]...); err != nil {
		s.fail(err)
		return nil, err
	}
	s.workers = make([]*worker, min(runtime.GOMAXPROCS(0), runtime.NumCPU(), p.memory.workers))
	s.chunks = make(chan *chunk, len(s.workers))
	s.shareChunks()
	for i := range s.workers {
		s.workers[i] = newWorker(s)
		s.spawn(s.workers[i].run)
	}
	s.spawn(s.commitChunks)
	return s, nil
}

func (s *session) spawn(work func() error) {
	s.running.Go(func() {
		if err := work(); err != nil {
			s.fail(err)
		}
	})
}

// end abandons whatever is not committed. Nothing is committed after it returns.
func (s *session) end() (cause error) {
	s.fail(errAbandoned)
	s.running.Wait()
	for _, t := range s.tasks {
		t.close()
	}
	s.sources.Close()
	s.urgent.Close()
	s.lookups.Close()
	return context.Cause(s.ctx)
}

// hold makes the tasks match the partitions. Those that must go commit first; if
// they cannot in time the session ends, since their work is mixed with the others'.
func (s *session) hold(partitions []broker.Partition) {
	wanted := s.pipeline.needs.tasks(partitions)
	var leaving []*task
	for id, t := range s.tasks {
		if !slices.EqualFunc(t.inputs, wanted[id], func(in *input, p broker.Partition) bool { return in.Partition == p }) {
			leaving = append(leaving, t)
			t.worker.post(func() error { t.worker.release(t); return nil })
		}
	}
	grace := time.NewTimer(s.pipeline.grace())
	defer grace.Stop()
	for _, t := range leaving {
		select {
		case <-t.closed:
			delete(s.tasks, t.id)
		case <-grace.C:
			s.fail(fmt.Errorf("%s could not finish its work in time; %w", t.inputs[0].Partition, broker.ErrStartOver))
			return
		case <-s.ctx.Done():
			return
		}
	}
	s.start(wanted)
}

func (s *session) start(wanted map[broker.Partition][]broker.Partition) {
	load := map[*worker]int{}
	for _, t := range s.tasks {
		load[t.worker]++
	}
	arriving := map[string][]*task{} // by topic, so that one that is missing holds up no other
	for _, id := range slices.SortedFunc(maps.Keys(wanted), broker.Partition.Compare) {
		if s.tasks[id] == nil {
			w := slices.MinFunc(s.workers, func(a, b *worker) int { return load[a] - load[b] })
			load[w]++
			s.tasks[id] = newTask(s, w, id, wanted[id])
			arriving[id.Topic] = append(arriving[id.Topic], s.tasks[id])
		}
	}
	s.busyWorkers.Store(int32(len(load)))
	s.shareChunks()
	for _, tasks := range arriving {
		s.spawn(func() error { return s.open(tasks) })
	}
}

// open reads the tasks' offsets, once they are stable, and restores each task.
func (s *session) open(tasks []*task) error {
	select {
	case <-s.fenced:
	case <-s.ctx.Done():
		return nil
	}
	var partitions []broker.Partition
	for _, t := range tasks {
		for _, in := range t.inputs {
			partitions = append(partitions, in.Partition)
		}
	}
	cluster := s.pipeline.cluster
	committed, err := cluster.Committed(s.ctx, s.pipeline.group, partitions)
	if err != nil {
		return err
	}
	// Again, since a replica with an older config may have left pending joins behind.
	if err := s.pipeline.refuseAbandonedJoins(s.ctx); err != nil {
		return err
	}
	logStarts, err := cluster.List(s.ctx, broker.LogStart, partitions)
	if err != nil {
		return err
	}
	for _, t := range tasks {
		s.spawn(func() error {
			if err := t.open(committed, logStarts); err != nil && t.ctx.Err() == nil {
				return err
			}
			t.worker.post(func() error { t.worker.adopt(t); return nil })
			return nil
		})
	}
	return nil
}
