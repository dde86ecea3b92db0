package stream

import (
	"context"
	"slices"
	"time"

	"partitioner/broker"
	"partitioner/join"
	"partitioner/record"
	"partitioner/topology"
)

// The names of an enrich step's events.
const (
	eventAnswered = "answered"
	eventTimedOut = "timed_out"
	eventSurplus  = "late_or_repeated"
	eventUnknown  = "unknown"
)

// unmatchedHeader says why a response is in response.unmatched.
const unmatchedHeader = "partitioner.unmatched"

// A forwarder takes each response of one partition to the inbox of the task that holds its original.
type forwarder struct {
	stateless
	job      *joining
	task     *task
	steps    []*joinStep // those that read this topic
	bags     []mailbag   // go with steps
	enricher *topology.Enricher
	response []byte
}

func newForwarder(j *joining, t *task) *forwarder {
	f := &forwarder{job: j, task: t}
	for _, step := range j.steps {
		if step.Response.Topic == t.id.Topic {
			f.steps, f.bags = append(f.steps, step), append(f.bags, mailbag{task: t, topic: step.inbox})
		}
	}
	f.enricher = j.newEnricher(t, nil) // it only reads ids
	return f
}

// open starts a new group where the topic ended before its first request: all before that was for others.
func (f *forwarder) open(context.Context) error {
	if in := f.task.inputs[0]; !in.isCommitted {
		start := f.steps[0].responseStarts[in.Number]
		for _, step := range f.steps {
			start = min(start, step.responseStarts[in.Number])
		}
		in.position = max(in.position, start)
	}
	return nil
}

func (f *forwarder) wants(*input) bool { return !f.job.complete.Load() }

func (f *forwarder) consume(_ *input, m *record.Message) error {
	claimed := false
	for i, step := range f.steps {
		parcel, partition, found, err := f.address(step, m)
		if err == nil && found {
			claimed, parcel.Data = true, f.encode(step, m)
			err = f.bags[i].add(partition, parcel)
		}
		if err != nil {
			return err
		}
	}
	if claimed {
		return nil
	}
	return f.task.unmatched(f.steps[0], eventUnknown, m)
}

func (f *forwarder) encode(step *joinStep, m *record.Message) []byte {
	f.response = step.fitted(topology.AppendResponse(f.response[:0], m, step.Response.Unmatched != ""))
	return f.response
}

// fitted replaces a response that the step's topics cannot hold.
func (s *joinStep) fitted(response []byte) []byte {
	if len(response) <= s.maxBody {
		return response
	}
	return topology.AppendFailure(nil, topology.Bad(topology.TooLarge, "the response is larger than the %d bytes that the topics of enrich %q take", s.maxBody, s.Name))
}

func (f *forwarder) address(step *joinStep, m *record.Message) (parcel join.Parcel, partition int32, found bool, err error) {
	var id join.ID
	if step.Match == nil && step.Response.ID == nil {
		id, found = echoedID(step.tag, m)
	} else if text, err := f.enricher.ResponseID(step.stage, m); err != nil || len(text) == 0 {
		return parcel, 0, false, err
	} else if step.Match != nil {
		return join.Parcel{Value: text}, step.slotOf(text), true, nil
	} else {
		id, found = step.tag.Find(text)
	}
	if found {
		found, err = f.bags[slices.Index(f.steps, step)].reaches(int32(id.Partition))
	}
	return join.Parcel{Ticket: id.Ticket}, int32(id.Partition), found, err
}

func (s *joinStep) slotOf(value []byte) int32 {
	return int32(topology.Murmur2(value) % uint32(s.slots))
}

// echoedID looks wherever a request may have carried its id.
func echoedID(tag join.Tag, m *record.Message) (join.ID, bool) {
	header, _ := m.Header(topology.CorrelationHeader)
	id, found := tag.Find(header)
	if !found {
		id, found = tag.Find(m.Key)
	}
	for i := 0; !found && i < len(m.Headers); i++ {
		id, found = tag.Find(m.Headers[i].Value)
	}
	return id, found
}

func (f *forwarder) seal(broker.Offsets) (func() error, error) {
	for i := range f.bags {
		if err := f.bags[i].empty(); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// unmatched counts a response that joins nothing, and writes it to response.unmatched if there is one that takes it.
func (t *task) unmatched(step *joinStep, why string, m *record.Message) error {
	t.count(Event{step.Name, why}, 1)
	if step.Response.Unmatched == "" {
		return nil
	}
	topic, err := t.pipeline.cluster.Topic(t.ctx, step.Response.Unmatched)
	if err != nil || topic == nil {
		return err
	}
	headers, now := append(slices.Clip(m.Headers), record.Header{Key: unmatchedHeader, Value: []byte(why)}), time.Now().UnixMilli()
	if t.pipeline.refusals.check(topic, m.Key, m.Value, headers, now) != nil {
		return nil
	}
	log, err := t.logOf(broker.Partition{Topic: topic.Name, Number: t.id.Number % topic.Partitions})
	if err == nil {
		log.Append(m.Key, m.Value, headers, now)
	}
	return err
}

// A mailbag gathers the parcels for the partitions of one topic into records.
type mailbag struct {
	task    *task
	topic   string
	records [][]byte // by partition
	size    int
}

const (
	fullRecord  = 16 << 10
	fullMailbag = 256 << 10
)

// reaches reports whether the topic has a partition. An id that names another is not ours.
func (b *mailbag) reaches(partition int32) (bool, error) {
	if int(partition) < len(b.records) {
		return true, nil
	}
	cluster := b.task.pipeline.cluster
	if topic := cluster.Known(b.topic); topic != nil && partition < topic.Partitions {
		return true, nil
	}
	topics, err := cluster.FreshTopics(b.task.ctx, b.topic)
	return err == nil && (topics[0] == nil || partition < topics[0].Partitions), err // a missing topic fails at the write
}

func (b *mailbag) add(partition int32, parcel join.Parcel) error {
	for int(partition) >= len(b.records) {
		b.records = append(b.records, nil)
	}
	before := len(b.records[partition])
	b.records[partition] = parcel.Append(b.records[partition])
	if b.size += len(b.records[partition]) - before; len(b.records[partition]) >= fullRecord {
		return b.send(partition)
	}
	if b.size >= fullMailbag {
		return b.empty()
	}
	return nil
}

func (b *mailbag) send(partition int32) error {
	log, err := b.task.logOf(broker.Partition{Topic: b.topic, Number: partition})
	if err != nil {
		return err
	}
	gathered := b.records[partition]
	log.Append(nil, gathered, nil, time.Now().UnixMilli())
	b.size -= len(gathered)
	if b.records[partition] = gathered[:0]; cap(gathered)*len(b.records) > 2*fullMailbag {
		b.records[partition] = nil
	}
	return nil
}

func (b *mailbag) empty() error {
	for partition, gathered := range b.records {
		if len(gathered) > 0 {
			if err := b.send(int32(partition)); err != nil {
				return err
			}
		}
	}
	return nil
}
