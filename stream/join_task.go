package stream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"partitioner/broker"
	"partitioner/join"
	"partitioner/record"
	"partitioner/topology"
)

// A joiner is the processor of a task that holds originals. It is its Enricher's topology.Host.
type joiner struct {
	job      *joining
	task     *task
	enricher *topology.Enricher
	// stores go with the job's steps. There are none while the task lacks a partition of any step:
	// the group hands them out one rebalance after they are created.
	stores []*joinStore
	// now stamps requests. An original's own timestamp may be so old that retention would delete them unread.
	now int64
}

func (j *joiner) input(topic string) *input {
	if i := slices.IndexFunc(j.task.inputs, func(in *input) bool { return in.Topic == topic }); i >= 0 {
		return j.task.inputs[i]
	}
	return nil
}

func (j *joiner) open(ctx context.Context) error {
	j.enricher, j.now = j.job.newEnricher(j.task, j), time.Now().UnixMilli()
	lacks := func(step *joinStep) bool {
		return j.input(step.changelog) == nil || step.inbox != "" && j.input(step.inbox) == nil
	}
	if slices.ContainsFunc(j.job.steps, lacks) {
		for _, in := range j.task.inputs {
			in.unread = true
		}
		return j.job.grow(ctx, j.task.id.Number+1)
	}
	var err error
	for _, step := range j.job.steps {
		s := newJoinStore(j, step)
		if j.stores = append(j.stores, s); err == nil {
			err = s.restore(ctx)
		}
	}
	if moved := j.checkUnmoved(ctx); moved != nil {
		return moved
	}
	j.report()
	return err
}

// checkUnmoved catches a replica that stalled while it restored, and so saw the logs of its successor.
func (j *joiner) checkUnmoved(ctx context.Context) error {
	p := j.task.pipeline
	committed, err := p.cluster.AllCommitted(ctx, p.group)
	for _, in := range j.task.inputs {
		if err == nil && committed[in.Partition] != in.committed {
			return fmt.Errorf("%s moved on while it was being restored; %w", in.Partition, broker.ErrStartOver)
		}
	}
	return err
}

func (j *joiner) report() {
	pending := 0
	for _, s := range j.stores {
		pending += s.set.Pending()
	}
	j.task.pending.Store(int64(pending))
}

// hasRoom reports whether the steps from a stage on can take more originals.
func (j *joiner) hasRoom(stage int) bool {
	return !slices.ContainsFunc(j.stores[stage:], (*joinStore).isFull)
}

// wants never makes a step's responses wait for room in that step, since only they make room.
func (j *joiner) wants(in *input) bool {
	if j.stores == nil {
		return false
	}
	for stage, s := range j.stores {
		switch in {
		case s.inbox:
			return j.hasRoom(stage+1) && !j.job.complete.Load()
		case s.originals:
			return j.hasRoom(stage)
		}
	}
	return in.source && j.hasRoom(0)
}

func (j *joiner) consume(in *input, m *record.Message) error {
	t := j.task
	if in.source {
		effects, err := t.process(m)
		if err == nil {
			err = j.enricher.Carry(m, t.offset, effects)
		}
		return t.setAsideIfBad(m, t.child, err)
	}
	for _, s := range j.stores {
		var err error
		switch in {
		case s.inbox:
			err = s.answerAll(m.Value)
			t.woken = t.woken || s.set.HasReady()
		case s.originals:
			err = join.Unpack(m.Value, s.arrive)
		}
		if err != nil {
			return fmt.Errorf("at offset %d of %s: %w", m.Offset, in.Partition, err)
		}
	}
	return nil
}

func (j *joiner) tick(now time.Time) (again bool, err error) {
	if j.now = now.UnixMilli(); j.task.releasing {
		return false, nil
	}
	for _, s := range j.stores {
		more, err := s.tick(now)
		if err != nil {
			return false, err
		}
		if again = again || more; s.set.IsDirty() {
			j.task.touch()
		}
	}
	return again, nil
}

func (j *joiner) seal(offsets broker.Offsets) (func() error, error) {
	if j.stores == nil {
		for _, in := range j.task.inputs {
			offsets[in.Partition] = broker.Offset{At: in.position, Metadata: in.committed.Metadata}
		}
		return nil, nil
	}
	if err := j.enricher.Flush(); err != nil {
		return nil, err
	}
	committed := make([]func(), len(j.stores))
	for i, s := range j.stores {
		var err error
		if committed[i], err = s.seal(offsets); err != nil {
			return nil, err
		}
	}
	j.report()
	return func() error {
		for _, done := range committed {
			done()
		}
		j.task.woken = true // to log deadlines, and to call for what has now been kept
		return nil
	}, nil
}

// finish has nothing to wait for: pending joins pass to the next owner, and the job tells when a bounded run is through.
func (j *joiner) finish() (bool, error) { return true, nil }

func (j *joiner) close() {}

// Emit implements topology.Host.
func (j *joiner) Emit(origin *topology.Origin, outputs []topology.Output) error {
	if outputs[0].Destination == nil {
		for i := range outputs {
			outputs[i].Timestamp = j.now
		}
	}
	return j.task.emit(&origin.Message, outputs)
}

// SetAside implements topology.Host.
func (j *joiner) SetAside(origin *topology.Origin, bad *topology.BadRecord) error {
	m := origin.Message
	m.Value = origin.Source
	err := j.task.setAside(&m, origin.Child, origin.ByReference, bad)
	if stop, stops := errors.AsType[*stopError](err); stops {
		return errors.New(stop.Error()) // the set has let the original go, so nothing more may be committed
	}
	return err
}

// AppendID implements topology.Host.
func (j *joiner) AppendID(dst []byte, stage, after int) []byte {
	s := j.stores[stage]
	ticket := s.set.NextTicket()
	ticket.Seq += uint64(after)
	return s.idOf(ticket).Append(dst)
}

// Keep implements topology.Host.
func (j *joiner) Keep(stage int, keys [][]byte, body []byte) {
	j.stores[stage].set.Add(join.Original{Keys: keys, Body: body})
}

// Pass implements topology.Host.
func (j *joiner) Pass(stage int, keys [][]byte, body []byte) error {
	return j.stores[stage].set.Skip(join.Original{Keys: keys, Body: body})
}

// Forward implements topology.Host.
func (j *joiner) Forward(stage int, value, body []byte) error {
	s := j.stores[stage]
	return s.forwarded.add(s.step.slotOf(value), join.Parcel{Value: value, Data: body})
}
