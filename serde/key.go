package serde

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"partitioner/config"
	"partitioner/record"
)

// passKey registers the schema of a key that passes through, if it has one. The key's
// bytes stay, since they decide its partition, unless its frame was in a header that is gone.
func (w *Writer) passKey(ctx context.Context, scratch *Scratch, source, out *record.Message) error {
	o := w.binding.out
	frame, inHeader := keyPart.frameIn(source)
	if source.Key == nil || idSize(frame, inHeader) == 0 || o.keys == nil {
		return nil
	}
	t, err := o.keys.typeOf(ctx, source, frame, inHeader)
	if t == nil {
		return err
	}
	prefix, registered := w.keyIDs.get(t)
	if !registered {
		if prefix, err = o.register(ctx, w.topic, keyPart, t.framed); err != nil {
			return err
		}
		w.keyIDs.intern(t, prefix)
	}
	if kept, _ := out.Header(keyPart.header); inHeader && !bytes.Equal(kept, frame) {
		out.Key = scratch.arena.Keep(append(append(scratch.arena.Buffer(), prefix...), source.Key...))
		out.Headers = scratch.without(out.Headers, keyPart.header)
	}
	return nil
}

// A binary key may look framed by chance: a long starts with a zero byte, and so does one
// UUID in 256. Each costs a call to the registry, so after some misses a topic's keys are
// looked up only now and then. Keys that are framed never miss.
const (
	freeMisses = 32
	missPause  = time.Second
)

// keySchemas tells which keys that pass through have a registry schema.
type keySchemas struct {
	// declared is set if key_format says that they all do.
	declared bool
	catalog  catalog
	topics   table[string, *topicKeys]
}

type topicKeys struct {
	confirmed table[string, *Type] // by id
	misses    atomic.Int64
	lastMiss  atomic.Int64 // Unix nanoseconds
}

func newKeySchemas(source *Input) *keySchemas {
	if source.catalog.registry == nil || source.keyFormat != "" && source.keyFormat != config.FormatRegistry {
		return nil
	}
	return &keySchemas{declared: source.keyFormat != "", catalog: catalog{registry: source.catalog.registry}}
}

// typeOf returns nil for a key that has no schema in the registry.
func (k *keySchemas) typeOf(ctx context.Context, source *record.Message, frame []byte, inHeader bool) (*Type, error) {
	if k.declared || inHeader {
		return k.lookUp(ctx, frame, inHeader)
	}
	if binary.BigEndian.Uint32(frame[1:]) == 0 {
		return nil, nil // a small number: no registry has id 0
	}
	topic, known := k.topics.get(source.Topic)
	if !known {
		topic = k.topics.remember(strings.Clone(source.Topic), new(topicKeys))
	}
	if _, confirmed := topic.confirmed.get(record.Borrow(frame[:idFrameSize])); confirmed {
		return k.lookUp(ctx, frame, false)
	}
	if topic.misses.Load() >= freeMisses && time.Since(time.Unix(0, topic.lastMiss.Load())) < missPause {
		return nil, nil
	}
	t, err := k.confirm(ctx, source)
	if t == nil {
		topic.misses.Add(1)
		topic.lastMiss.Store(time.Now().UnixNano())
		return nil, err
	}
	topic.confirmed.intern(t.frame[:idFrameSize], t)
	return t, nil
}

func (k *keySchemas) lookUp(ctx context.Context, frame []byte, inHeader bool) (*Type, error) {
	t, err := k.catalog.typeOf(ctx, frame, inHeader)
	if err != nil {
		if _, isBad := errors.AsType[*BadData](err); isBad {
			return nil, nil // nothing reads the key, so it is no reason to set the record aside
		}
	}
	return t, err
}

// confirm accepts a key that its schema decodes, if that schema is under a subject of the source's keys.
func (k *keySchemas) confirm(ctx context.Context, source *record.Message) (*Type, error) {
	t, err := k.lookUp(ctx, source.Key, false)
	if t == nil {
		return nil, err
	}
	if _, err := t.Decode(nil, new(record.Arena), source.Key); err != nil {
		return nil, nil
	}
	for _, strategy := range []config.SubjectStrategy{config.ByTopic, config.ByRecord, config.ByTopicRecord} {
		held, err := k.catalog.registry.Holds(ctx, subject(strategy, source.Topic, keyPart, t.framed.name), t.framed.definition)
		if err != nil {
			return nil, err
		}
		if held {
			return t, nil
		}
	}
	return nil, nil
}
