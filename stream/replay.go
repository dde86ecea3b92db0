package stream

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"partitioner/broker"
	"partitioner/internal/deadletter"
	"partitioner/record"
	"partitioner/topology"
)

// Gone is the reason of a dead letter whose original is no longer in the source.
const Gone topology.Reason = "gone"

// replay gives the processor the original of a dead letter. If that is still bad it gets a new letter,
// beyond the end of this run.
func (t *task) replay(in *input, m *record.Message) error {
	letter, err := deadletter.Decode(m)
	if errors.Is(err, deadletter.ErrForeign) || err == nil && letter.Pipeline != t.pipeline.config.Name {
		return nil // the topic may be shared
	}
	if err != nil {
		return fmt.Errorf("the dead letter at offset %d of %s cannot be read: %w", m.Offset, in.Partition, err)
	}
	original := &letter.Original
	if letter.ByReference {
		if original, err = t.worker.originals.find(t, original); err != nil {
			return err
		}
		if original == nil {
			gone := func() error {
				return t.setAside(&letter.Original, letter.Child, true, topology.Bad(Gone, "the record is no longer in its topic"))
			}
			if f, rereads := t.processor.(*filer); rereads {
				return f.once(gone)
			}
			return gone()
		}
	}
	t.child = letter.Child
	return t.processor.consume(in, original)
}

// originals holds a stretch of each source partition, since dead letters refer to records in order.
type originals map[broker.Partition]stretch

type stretch struct {
	from, to int64
	messages []record.Message
}

var errStretchFull = errors.New("the stretch is full")

// find returns the record that a reference names, or nil if it has been deleted.
func (o *originals) find(t *task, reference *record.Message) (*record.Message, error) {
	const mostStretches, stretchSize, messageOverhead = 16, 256 << 10, 128
	p := broker.Partition{Topic: reference.Topic, Number: reference.Partition}
	s := (*o)[p]
	if reference.Offset < s.from || reference.Offset >= s.to {
		s = stretch{from: reference.Offset}
		size := 0
		var err error
		s.to, err = t.session.lookups.ReadAhead(t.ctx, p, s.from, func(m *record.Message) error {
			s.messages = append(s.messages, cloneMessage(m))
			if size += len(m.Key) + len(m.Value) + messageOverhead; size > stretchSize {
				return errStretchFull
			}
			return nil
		})
		if errors.Is(err, kerr.OffsetOutOfRange) || errors.Is(err, kerr.UnknownTopicOrPartition) {
			return nil, nil
		}
		if err != nil && !errors.Is(err, errStretchFull) {
			return nil, err
		}
		if *o == nil || len(*o) >= mostStretches {
			*o = originals{}
		}
		(*o)[p] = s
	}
	i, found := slices.BinarySearchFunc(s.messages, reference.Offset, func(m record.Message, offset int64) int { return int(m.Offset - offset) })
	if !found || s.messages[i].Timestamp != reference.Timestamp { // compacted away, or the topic is a new one
		return nil, nil
	}
	return &s.messages[i], nil
}

func cloneMessage(m *record.Message) record.Message {
	clone := *m
	clone.Key, clone.Value, clone.Headers = bytes.Clone(m.Key), bytes.Clone(m.Value), slices.Clone(m.Headers)
	for i, h := range clone.Headers {
		clone.Headers[i] = record.Header{Key: strings.Clone(h.Key), Value: bytes.Clone(h.Value)}
	}
	return clone
}
