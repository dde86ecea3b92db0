package stream

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"partitioner/broker"
	"partitioner/record"
)

const (
	// clockEvery is how many records pass between looks at the clock.
	clockEvery = 32
	// recordsPerTurn lets a run of tiny batches share one round of the worker's chores.
	recordsPerTurn = 128
	// An input that is refused for this long gives up its share of the fetch budget.
	refusedTooLong = time.Second
)

// A rotation gives each input a turn.
type rotation struct {
	inputs []*input
	next   int
}

// pick returns the next input that has a fetch and is wanted.
func (r *rotation) pick(now time.Time) *input {
	for range r.inputs {
		r.next = (r.next + 1) % len(r.inputs)
		in := r.inputs[r.next]
		switch {
		case in.cursor != nil && len(in.fetched) == 0:
		case in.task.processor.wants(in):
			if in.unwanted = (time.Time{}); len(in.fetched) > 0 {
				return in
			}
			in.follow()
		case in.unwanted.IsZero():
			in.unwanted = now
		case now.Sub(in.unwanted) > refusedTooLong:
			in.unfollow()
		}
	}
	return nil
}

var errInputEnded = errors.New("the input has reached its end")

// takeTurn consumes a batch of an input, or several if they are small.
func (w *worker) takeTurn(in *input) error {
	f, t := in.fetched[0], in.task
	consume := func(m *record.Message) error { return w.consume(in, m) }
	for turnEnd := in.position + recordsPerTurn; f.More() && in.position < min(turnEnd, in.end) && t.processor.wants(in); {
		err := f.Read(&w.message, consume)
		if errors.Is(err, errInputEnded) {
			err, f.Position = nil, in.end
		}
		if stop, ok := errors.AsType[*stopError](err); ok && in.source {
			// Everything before the bad record is committed, so that a restart meets it first.
			in.unread = true
			in.unfollow()
			t.pipeline.halt(stop)
			return nil
		}
		if errors.Is(err, kerr.OffsetOutOfRange) {
			err = t.explainRange(in, err)
		}
		if err != nil {
			return err
		}
		if next := min(f.Position, in.end); next > in.position { // past markers and aborted records
			in.position = next
			t.touch()
		}
	}
	if !f.More() {
		f.Done()
		in.fetched = slices.Delete(in.fetched, 0, 1)
	}
	if in.position >= in.end {
		in.unfollow()
	}
	return nil
}

// explainRange stops the pipeline if the log is shorter than what was read from it.
// A log whose start has moved is reported when the task opens again.
func (t *task) explainRange(in *input, cause error) error {
	ends, err := t.pipeline.cluster.List(t.ctx, broker.LogEnd, []broker.Partition{in.Partition})
	if err != nil || ends[in.Partition] >= in.position {
		return cause
	}
	return fmt.Errorf("group %s is at offset %d of %s, which ends at %d: the broker lost records, or the topic was created again; "+
		"to go on, stop every replica and reset the group's offset", t.pipeline.group, in.position, in.Partition, ends[in.Partition])
}

func (w *worker) consume(in *input, m *record.Message) error {
	if m.Offset >= in.end {
		return errInputEnded
	}
	t := in.task
	t.offset = m.Offset
	var err error
	if in.source && t.pipeline.replaying {
		err = t.replay(in, m)
	} else {
		err = t.processor.consume(in, m)
	}
	if err != nil {
		return err
	}
	in.position = m.Offset + 1
	t.touch()
	if in.source {
		w.tally.read++
	}
	if w.sinceClock++; w.sinceClock >= clockEvery || w.full() {
		w.sinceClock = 0
		if time.Until(w.due) <= 0 { // a slow batch must not hold back what it has finished
			w.advanceClock(time.Now())
		}
		return w.sealIfDue()
	}
	return nil
}
