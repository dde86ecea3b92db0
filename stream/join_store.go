package stream

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"partitioner/broker"
	"partitioner/join"
	"partitioner/record"
	"partitioner/topology"
)

// A joinStore is one task's pending set for one enrich step, with the partitions that feed it and keep it.
type joinStore struct {
	joiner *joiner
	task   *task
	step   *joinStep
	set    *join.Set
	limit  int64
	// inbox and originals are nil where the step, or the task, has none.
	changelog, inbox, originals *input

	// log and last are the end of the changelog in the chunk being filled. fault is why it could not be had.
	log   *broker.Log
	last  int
	fault error

	forwarded          mailbag
	horizon            *horizon // the one that the inbox is being read up to
	calls              calls
	answered, timedOut int64
	id                 []byte
	surplus            record.Message
}

// pendingShare is the percentage of a pipeline's memory that waiting originals may take.
const pendingShare = 35

func newJoinStore(j *joiner, step *joinStep) *joinStore {
	return &joinStore{
		joiner: j, task: j.task, step: step, forwarded: mailbag{task: j.task, topic: step.originals},
		changelog: j.input(step.changelog), inbox: j.input(step.inbox), originals: j.input(step.originals),
	}
}

func (s *joinStore) restore(ctx context.Context) error {
	p, in := s.task.pipeline, s.changelog
	in.unread = true
	ends, err := p.listTopic(ctx, broker.LogEnd, in.Topic)
	if err != nil {
		return err
	}
	var checkpoint *join.Checkpoint
	if in.committed.Metadata != "" {
		parsed, err := join.ParseCheckpoint(in.committed.At, in.committed.Metadata)
		if err != nil {
			return fmt.Errorf("%s: %w", in.Partition, err)
		}
		checkpoint = &parsed
	}
	starts, err := p.cluster.List(ctx, broker.LogStart, []broker.Partition{in.Partition})
	if err != nil {
		return err
	}
	// An offset that a person reset says nothing, and the log's start always serves.
	from, restorer := starts[in.Partition], join.NewRestorer()
	if checkpoint != nil {
		from = max(from, checkpoint.Floor)
	}
	err = s.task.readRange(ctx, in.Partition, from, ends[in.Partition], func(m *record.Message) error {
		if err := restorer.Apply(m.Offset, m.Value); err != nil {
			return fmt.Errorf("offset %d of %s cannot be read: %w", m.Offset, in.Partition, err)
		}
		return nil
	})
	if err != nil {
		return err
	}

	// Shared out among all partitions, not just this replica's, so that the budget holds when one replica is left with them all.
	s.limit = max(int64(p.memory.total)/100*pendingShare/int64(len(ends)*len(s.joiner.job.steps)), 256<<10)
	options := join.Options{
		Nonce: rand.Uint32(), Match: s.step.Match != nil, Slack: min(s.limit/4, 4<<20),
		Write: s.write, Settle: s.settle,
	}
	if s.step.HTTP == nil {
		options.Timeout = s.step.Timeout
	}
	if s.set, err = restorer.Finish(checkpoint, ends[in.Partition], time.Now(), options); err != nil {
		return fmt.Errorf("%s: %w", in.Partition, err)
	}
	return nil
}

func (s *joinStore) isFull() bool {
	return s.set.Size() >= s.limit || s.step.HTTP != nil && s.set.Pending() >= mostUncalled+s.step.HTTP.Concurrency
}

func (s *joinStore) idOf(ticket join.Ticket) join.ID {
	return join.ID{Tag: s.step.tag, Partition: uint16(s.task.id.Number), Ticket: ticket}
}

func (s *joinStore) write(operations []byte) {
	if s.log == nil && s.fault == nil {
		s.log, s.fault = s.task.logOf(s.changelog.Partition)
	}
	if s.fault == nil {
		s.last = s.log.Append(nil, operations, nil, s.joiner.now)
	}
}

func (s *joinStore) settle(o join.Outcome) error {
	switch s.id = s.id[:0]; o.Result {
	case join.Answered:
		s.answered++
	case join.TimedOut:
		s.timedOut++
	}
	if o.Result != join.Skipped && s.step.Match == nil {
		s.id = s.idOf(o.Ticket).Append(s.id)
	}
	return s.joiner.enricher.Settle(s.step.stage, o.Body, o.Response, record.Borrow(s.id))
}

func (s *joinStore) arrive(original join.Parcel) error {
	return s.joiner.enricher.Arrive(s.step.stage, original.Value, original.Data)
}

// answerAll takes the responses in one record of the inbox.
func (s *joinStore) answerAll(record []byte) error {
	responses := s.task.worker.responses[:0]
	err := join.Unpack(record, func(response join.Parcel) error {
		responses = append(responses, response)
		return nil
	})
	for some := range slices.Chunk(responses, join.ExpectedAtOnce) {
		s.set.Expect(some)
		for i := 0; i < len(some) && err == nil; i++ {
			err = s.answer(some[i])
		}
	}
	clear(responses) // they borrow the record
	s.task.worker.responses = responses
	return err
}

func (s *joinStore) answer(response join.Parcel) (err error) {
	var verdict join.Verdict
	if response.Value != nil {
		verdict, err = s.set.Match(response.Value, response.Data)
	} else {
		verdict, err = s.set.Answer(response.Ticket, response.Data)
	}
	if verdict == join.Accepted {
		return err
	}
	why := eventSurplus
	if verdict == join.Unknown {
		why = eventUnknown
	}
	if topology.ReadResponse(&s.surplus, response.Data) != nil { // it was too large to forward
		s.task.count(Event{s.step.Name, why}, 1)
		return nil
	}
	return s.task.unmatched(s.step, why, &s.surplus)
}

// releasesPerTick leaves room for commits, and for the other tasks, while a great many originals are freed at once.
const releasesPerTick = 1024

func (s *joinStore) tick(now time.Time) (again bool, err error) {
	if s.step.HTTP != nil {
		err = s.call()
	} else {
		s.expire(now)
	}
	for released := 0; err == nil && s.set.HasReady() && s.joiner.hasRoom(s.step.stage+1); released++ {
		if released == releasesPerTick || released > 0 && s.task.worker.full() {
			return true, nil
		}
		err = s.set.Release()
	}
	return false, err
}

func (s *joinStore) expire(now time.Time) {
	if s.horizon == nil {
		if !s.set.IsOverdue(now) {
			return
		}
		latest := s.step.horizons.latest.Load()
		if _, covers := latest.inboxEnds[s.inbox.Partition]; !covers || !s.set.IsOverdue(latest.asOf) {
			s.step.horizons.want()
			return
		}
		s.horizon = latest
	}
	if s.inbox.position >= s.horizon.inboxEnds[s.inbox.Partition] {
		s.set.Expire(s.horizon.asOf)
		s.horizon = nil
	}
}

func (s *joinStore) seal(offsets broker.Offsets) (committed func(), _ error) {
	if err := s.forwarded.empty(); err != nil {
		return nil, err
	}
	checkpoint := s.set.Seal()
	checkpoint.Mode = modeOf(s.step.Enrich)
	offsets[s.changelog.Partition] = broker.Offset{At: checkpoint.Floor, Metadata: checkpoint.Metadata()}
	s.task.count(Event{s.step.Name, eventAnswered}, s.answered)
	s.task.count(Event{s.step.Name, eventTimedOut}, s.timedOut)

	log, last := s.log, s.last
	s.log, s.answered, s.timedOut = nil, 0, 0
	return func() {
		var end int64
		if log != nil {
			end = log.Offset(last) + 1
		}
		s.set.Committed(checkpoint, end, time.Now())
		for _, in := range []*input{s.changelog, s.inbox, s.originals} {
			if in != nil {
				s.joiner.job.trimmer.allow(in.Partition, offsets[in.Partition].At)
			}
		}
	}, s.fault
}
