package stream

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"partitioner/broker"
	"partitioner/record"
	"partitioner/topology"
)

// groupSampling is how many outputs pass for each one whose group is counted, for the report of skew.
const groupSampling = 61

// outputs is a worker's way to topics.
type outputs struct {
	box *broker.Outbox
	// topics lasts for one chunk, so that a topic's changes are picked up. A missing topic is nil.
	topics map[string]*destination
	// recent is a shortcut into topics, by the last byte of a name.
	recent   [16]namedDestination
	admitted []*broker.Log
	unseen   int
}

type destination struct {
	*broker.Topic
	logs []*broker.Log
}

// A namedDestination has the very string that outputs name it by, which compares at once.
type namedDestination struct {
	name string
	*destination
}

func newOutputs(p *pipeline) *outputs {
	return &outputs{box: p.cluster.NewOutbox(), topics: map[string]*destination{}}
}

func (o *outputs) seal() *broker.Parcel {
	clear(o.topics)
	clear(o.recent[:])
	return o.box.Seal()
}

func (o *outputs) add(topic *broker.Topic) *destination {
	o.topics[topic.Name] = &destination{Topic: topic, logs: make([]*broker.Log, topic.Partitions)}
	return o.topics[topic.Name]
}

func (o *outputs) log(d *destination, partition int32) *broker.Log {
	if d.logs[partition] == nil {
		d.logs[partition] = o.box.Log(d.Topic, partition)
	}
	return d.logs[partition]
}

// emit writes all of a message's outputs, or returns a *topology.BadRecord and writes none.
func (t *task) emit(origin *record.Message, outputs []topology.Output) error {
	if err := t.admit(origin, outputs); err != nil {
		return err
	}
	t.emitAdmitted(outputs)
	return nil
}

// admit finds each output's partition and checks that the broker will take it.
func (t *task) admit(origin *record.Message, outputs []topology.Output) error {
	o := t.worker.out
	o.admitted = o.admitted[:0]
	for i := range outputs {
		out := &outputs[i]
		d, err := t.worker.destination(t.ctx, origin.Topic, out)
		if err != nil {
			return err
		}
		partition, err := out.Place(d.Partitions)
		if err != nil {
			if d, err = t.lookAgain(d); err != nil {
				return err
			}
			if partition, err = out.Place(d.Partitions); err != nil {
				return err
			}
		}
		if err := t.pipeline.refusals.check(d.Topic, out.Key, out.Value, out.Headers, out.Timestamp); err != nil {
			return err
		}
		o.admitted = append(o.admitted, o.log(d, partition))
	}
	return nil
}

// emitAdmitted writes the outputs that admit has just accepted.
func (t *task) emitAdmitted(outputs []topology.Output) {
	w := t.worker
	t.touch()
	for i := range outputs {
		out := &outputs[i]
		w.out.admitted[i].Append(out.Key, out.Value, out.Headers, out.Timestamp)
		t.countOutput(out)
	}
}

// countOutput counts a record that has reached a topic or a file.
func (t *task) countOutput(out *topology.Output) {
	w := t.worker
	if out.Destination == nil || out.Destination.Index < 0 {
		return // an enrichment request
	}
	w.tally.written[out.Destination.Index]++
	if w.out.unseen--; w.out.unseen <= 0 {
		w.out.unseen = groupSampling
		if t.pipeline.meter.watched {
			w.tally.sample(cmp.Or(out.Attributes.Group(), out.Topic, out.Directory))
		}
	}
}

// lookAgain reloads a topic that lacks a partition, which may just have been added.
func (t *task) lookAgain(d *destination) (*destination, error) {
	if d.Age() < time.Second {
		return d, nil
	}
	topics, err := t.pipeline.cluster.FreshTopics(t.ctx, d.Name)
	if err != nil || topics[0] == nil {
		return d, err
	}
	clear(t.worker.out.recent[:])
	return t.worker.out.add(topics[0]), nil
}

func (w *worker) destination(ctx context.Context, source string, out *topology.Output) (*destination, error) {
	o, p := w.out, w.session.pipeline
	recent := &o.recent[int(out.Topic[len(out.Topic)-1])%len(o.recent)]
	if recent.name == out.Topic {
		return recent.destination, nil
	}
	d, known := o.topics[out.Topic]
	if !known {
		topic, err := p.cluster.Topic(ctx, out.Topic)
		if err != nil {
			return nil, err
		}
		if o.topics[out.Topic] = nil; topic != nil {
			d = o.add(topic)
		}
	}
	if d == nil {
		topic, err := p.createDestination(ctx, source, out)
		if err != nil {
			return nil, err
		}
		d = o.add(topic)
	}
	*recent = namedDestination{out.Topic, d}
	return d, nil
}

// logOf returns the end of a partition of one of the job's own topics. It is valid until the next seal.
func (t *task) logOf(p broker.Partition) (*broker.Log, error) {
	o := t.worker.out
	d := o.topics[p.Topic]
	if d == nil || p.Number >= d.Partitions {
		topic, err := t.pipeline.cluster.Topic(t.ctx, p.Topic)
		if err == nil && topic != nil && p.Number >= topic.Partitions {
			topic, err = t.pipeline.cluster.Grow(t.ctx, p.Topic, p.Number+1)
		}
		if err != nil {
			return nil, err
		}
		if topic == nil {
			return nil, fmt.Errorf("topic %s has been deleted", p.Topic)
		}
		d = o.add(topic)
	}
	t.touch()
	return o.log(d, p.Number), nil
}
