package stream

import (
	"context"
	"errors"
	"fmt"
	"time"

	"partitioner/broker"
	"partitioner/config"
	"partitioner/internal/deadletter"
	"partitioner/record"
	"partitioner/topology"
)

// A stopError is a bad record under on_bad: stop.
type stopError struct{ error }

func (p *pipeline) deadLetterTopic(ctx context.Context) (*broker.Topic, error) {
	// One partition is enough to keep each source partition's letters in order. They are kept until someone deletes them.
	return p.ensureTopic(ctx, p.config.DeadLetters, broker.TopicSpec{
		Partitions: 1, Settings: map[string]string{"cleanup.policy": "delete", "retention.ms": "-1"},
	})
}

// setAsideIfBad turns a *topology.BadRecord into a dead letter, and returns any other error.
func (t *task) setAsideIfBad(m *record.Message, child int, err error) error {
	if err == nil {
		return nil
	}
	if bad, ok := errors.AsType[*topology.BadRecord](err); ok {
		return t.setAside(m, child, false, bad)
	}
	return fmt.Errorf("at offset %d of %s[%d]: %w", m.Offset, m.Topic, m.Partition, err)
}

// setAside writes a dead letter for a source message, or for one child of it. If byReference is set, m needs only its origin.
func (t *task) setAside(m *record.Message, child int, byReference bool, bad *topology.BadRecord) error {
	p := t.pipeline
	reason := p.config.Conceal(bad.Message)
	if p.config.OnBad == config.Stop {
		return &stopError{fmt.Errorf("the record at offset %d of %s[%d] is bad, and on_bad is stop: %s", m.Offset, m.Topic, m.Partition, reason)}
	}
	o := t.worker.out
	d := o.topics[p.config.DeadLetters]
	if d == nil {
		topic, err := p.deadLetterTopic(t.ctx)
		if err != nil {
			return err
		}
		d = o.add(topic)
	}
	if d.Compacted {
		return fmt.Errorf("the dead-letter topic %s is compacted, which would lose records: set its cleanup.policy to delete", d.Name)
	}
	letter := deadletter.Letter{
		Pipeline: p.config.Name, Original: *m, Child: child, Reason: string(bad.Reason), Message: reason,
		ByReference: byReference || m.Oversize || p.topology.Redacts(),
	}
	now := time.Now()
	key, value, headers := letter.Encode()
	if !d.Fits(key, value, headers) {
		letter.ByReference = true
		if key, value, headers = letter.Encode(); !d.Fits(key, value, headers) {
			return fmt.Errorf("the dead-letter topic %s accepts only %d bytes: raise its max.message.bytes", d.Name, d.MaxBytes)
		}
	}
	o.log(d, m.Partition%d.Partitions).Append(key, value, headers, now.UnixMilli())
	t.touch()
	t.worker.tally.deadLetter(&letter, now)
	return nil
}
