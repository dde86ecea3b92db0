package stream

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"partitioner/broker"
	"partitioner/config"
	"partitioner/internal/outage"
	"partitioner/topology"
)

// A pipeline is one configured pipeline, running in this replica.
type pipeline struct {
	config   *config.Pipeline
	kafka    config.Kafka
	topology *topology.Pipeline
	cluster  *broker.Cluster
	log      *slog.Logger
	memory   budget
	meter    *meter

	// group differs from config.Group in a backfill or a replay. Internal topics are named after it.
	group   string
	node    string
	nodes   config.NodeMap
	sources sources
	start   config.Start
	// replaying tells that the source is the dead-letter topic.
	replaying bool
	bounded   bool
	until     time.Time
	// ends holds where a bounded run stops in each source partition, and is nil otherwise.
	ends map[broker.Partition]int64

	job   job
	needs needs

	creations  creations
	refusals   refusals
	chunkLimit atomic.Int64

	assignments chan assignment
	// halt ends the pipeline once its work is committed.
	halt    context.CancelCauseFunc
	stopped chan struct{}
}

// An assignment is the group's latest word. Its lease is nil if the group has dropped the replica.
type assignment struct {
	lease      *broker.Lease
	partitions []broker.Partition
	applied    chan struct{}
}

var errReachedEnd = errors.New("everything has an outcome")

// run returns nil once ctx has ended or a bounded run is complete.
func (p *pipeline) run(ctx context.Context) error {
	ctx = outage.With(ctx, p.meter.outages)
	stop, halt := context.WithCancelCause(ctx)
	p.halt = halt
	defer halt(nil)

	member, err := p.join(stop)
	if err != nil {
		if ctx.Err() != nil || p.replaying && errors.Is(err, errNoSource) { // or there has never been a dead letter
			return nil
		}
		return err
	}
	defer p.leave(member)
	if p.bounded {
		go p.awaitEnd(stop)
	}
	go p.watch(stop)
	if err := p.supervise(stop); err != nil {
		return err
	}
	if cause := context.Cause(stop); !errors.Is(cause, errReachedEnd) && !errors.Is(cause, context.Cause(ctx)) {
		return cause
	}
	return nil
}

func (p *pipeline) leave(member *broker.Member) {
	close(p.stopped)
	left := make(chan struct{})
	go func() {
		member.Leave()
		close(left)
	}()
	select {
	case <-left:
	case <-time.After(3 * time.Second): // Kafka is away, and the session will time out instead
	}
}

// supervise keeps a session running for the current assignment.
func (p *pipeline) supervise(stop context.Context) error {
	const firstPause, longestPause = 20 * time.Millisecond, 2 * time.Second
	var (
		current assignment
		s       *session
		ended   <-chan struct{}
		retry   <-chan time.Time
		pause   = firstPause
	)
	endSession := func() error {
		if s == nil {
			return nil
		}
		cause := s.end()
		if s.progressed.Load() {
			pause = firstPause
		}
		s, ended = nil, nil
		p.meter.show(nil, false)
		if !errors.Is(cause, broker.ErrStartOver) {
			return cause
		}
		p.meter.startOver()
		p.log.Warn("uncommitted work was dropped, and will be done again", "cause", cause)
		return nil
	}
	for {
		select {
		case <-stop.Done():
			if s == nil {
				return nil
			}
			if s.hold(nil); s.ctx.Err() == nil {
				_ = s.end() // nothing was left to abandon
				return nil
			}
			return endSession()
		case <-ended:
			if err := endSession(); err != nil {
				return err
			}
			retry, pause = time.After(pause), min(2*pause, longestPause)
			continue
		case <-retry:
		case next := <-p.assignments:
			err := p.handOver(s, current, next, endSession)
			close(next.applied)
			if current = next; err != nil {
				return err
			}
		}
		if s == nil && current.lease != nil {
			var err error
			// A session outlives stop, to commit what it holds.
			if s, err = startSession(context.WithoutCancel(stop), p, current.lease); err != nil {
				return err
			}
			ended = s.ctx.Done()
			s.hold(current.partitions)
		}
		if s != nil {
			p.meter.show(slices.Collect(maps.Values(s.tasks)), true)
		}
	}
}

// handOver makes sure that no work on a partition that has gone can commit later.
func (p *pipeline) handOver(s *session, current, next assignment, endSession func() error) error {
	if next.lease != nil && (current.lease == nil || !slices.Equal(current.partitions, next.partitions)) {
		p.log.Info("assigned", "partitions", describePartitions(next.partitions, p.sources))
	}
	if s != nil && s.lease == next.lease {
		if s.hold(next.partitions); s.ctx.Err() == nil {
			return nil
		}
	}
	return endSession()
}

// grace is how long a task that must go may take to commit.
func (p *pipeline) grace() time.Duration {
	if p.config.WritesFiles() {
		return 25 * time.Second // open files are uploaded, within the 30 s that Kubernetes allows
	}
	return 5 * time.Second
}

// Hold implements broker.Owner.
func (p *pipeline) Hold(lease *broker.Lease, partitions []broker.Partition) {
	next := assignment{lease, partitions, make(chan struct{})}
	select {
	case p.assignments <- next:
		<-next.applied
	case <-p.stopped:
	}
}

// Lose implements broker.Owner.
func (p *pipeline) Lose() { p.Hold(nil, nil) }

// Fail implements broker.Owner.
func (p *pipeline) Fail(err error) { p.halt(err) }
