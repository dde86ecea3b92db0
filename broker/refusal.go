package broker

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"partitioner/record"
)

// A Refusal is the brokers' verdict on the content of one or more batches. Sending the same records again is no use.
type Refusal struct {
	// Partition is where the first of those batches was to go.
	Partition Partition
	// TooLarge tells that the batch's size was the fault. The topic's MaxBytes is lower from now on.
	TooLarge bool
	// Culprits are the records that the broker named.
	Culprits []record.Message

	cause error
}

func (r *Refusal) Error() string { return r.cause.Error() }
func (r *Refusal) Unwrap() error { return r.cause }

// refusal returns the error in a broker's answer to the first batch of q.
func (p *Producer) refusal(q *queue, answer kmsg.ProduceResponseTopicPartition) error {
	code := kerr.ErrorForCode(answer.ErrorCode)
	if code == nil {
		return nil
	}
	b := q.head()
	refusal := &Refusal{Partition: q.partition, cause: shortCode{kerr.TypedErrorForCode(answer.ErrorCode)}}
	switch {
	case errors.Is(code, kerr.MessageTooLarge), errors.Is(code, kerr.RecordListTooLarge):
		refusal.TooLarge = true
		p.cluster.lowerLimit(q.logs[0].topic, b)
	case errors.Is(code, kerr.InvalidRecord), errors.Is(code, kerr.InvalidTimestamp):
		refusal.Culprits = culprits(q.partition.Topic, b, answer.ErrorRecords)
	default:
		return withMessage(code, orEmpty(answer.ErrorMessage))
	}
	p.cluster.forget(q.partition.Topic) // its settings have probably changed
	return refusal
}

// A learntLimit is a size that a topic has refused, though its setting allowed it. It holds until the setting changes.
type learntLimit struct{ bytes, setting int }

func (c *Cluster) lowerLimit(topic *Topic, refused *batch) {
	// A lone record may only be too large. Several come down a step at a time, so that the limit stays close to the true one.
	limit := learntLimit{batchHeaderSize + refused.rawSize - 1, topic.maxBytesSetting}
	if refused.records > 1 {
		limit.bytes -= refused.rawSize / 8
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.limits[topic.Name] = limit
}

func culprits(topic string, b *batch, named []kmsg.ProduceResponseTopicPartitionErrorRecord) (found []record.Message) {
	var header kmsg.RecordBatch
	if header.ReadFrom(b.appendTo(nil, 0, 0, 0)) != nil {
		return nil
	}
	data, err := kgo.DefaultDecompressor().Decompress(header.Records, b.codec)
	if err != nil {
		return nil
	}
	guilty := map[int32]bool{}
	for _, r := range named {
		guilty[r.RelativeOffset] = true
	}
	reader := recordReader{data: data}
	for i := range b.records {
		m := record.Message{Topic: topic}
		if reader.next(&header, &m) && (guilty[i] || b.records == 1) {
			found = append(found, m)
		}
	}
	return found
}
