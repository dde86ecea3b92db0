package broker

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// requestSize is where a produce request stops taking more partitions.
const requestSize = 1 << 20

var requestBuffers = sync.Pool{New: func() any { return new([]byte) }}

// A queue is one partition's batches that the broker has not acknowledged yet. Only the
// first is ever in flight, and it keeps its sequence number, so sending it again is harmless.
type queue struct {
	partition Partition
	logs      []*Log
	sequence  int32
	err       error // why the first batch last failed
}

func (q *queue) head() *batch { return &q.logs[0].batches[len(q.logs[0].offsets)] }

func (q *queue) acknowledge(offset int64) {
	q.sequence = (q.sequence + q.head().records) & math.MaxInt32
	l := q.logs[0]
	if l.offsets = append(l.offsets, offset); len(l.offsets) == len(l.batches) {
		q.logs = q.logs[1:]
	}
}

func (p *Producer) queue(parcels []*Parcel) map[Partition]*queue {
	queues := map[Partition]*queue{}
	for _, parcel := range parcels {
		for _, l := range parcel.logs {
			if queues[l.partition] == nil {
				queues[l.partition] = &queue{partition: l.partition, sequence: p.sequences[l.partition]}
			}
			queues[l.partition].logs = append(queues[l.partition].logs, l)
		}
	}
	return queues
}

// send delivers every batch, following leaders as they move.
func (p *Producer) send(ctx context.Context, queues map[Partition]*queue) error {
	waiting := slices.Collect(maps.Values(queues))
	var failed *queue
	err := insist(ctx, passing, func() error {
		var sending sync.WaitGroup
		for leader, led := range p.byLeader(ctx, waiting) {
			sending.Go(func() { p.sendTo(ctx, leader, led) })
		}
		sending.Wait()
		if waiting = slices.DeleteFunc(waiting, func(q *queue) bool { return q.err == nil }); len(waiting) == 0 {
			return nil
		}
		failed = waiting[max(0, slices.IndexFunc(waiting, func(q *queue) bool { return !passing(q.err) }))]
		return failed.err
	})
	if refusal, refused := errors.AsType[*Refusal](err); refused {
		for _, q := range waiting {
			if other, ok := errors.AsType[*Refusal](q.err); ok && other != refusal {
				refusal.Culprits = append(refusal.Culprits, other.Culprits...)
			}
		}
	}
	if err != nil {
		return startOver("writing to "+failed.partition.String(), err)
	}
	for partition, q := range queues {
		p.sequences[partition] = q.sequence
	}
	return nil
}

func (p *Producer) byLeader(ctx context.Context, queues []*queue) map[int32][]*queue {
	doubtful := map[string]bool{}
	for _, q := range queues {
		if leader, _ := p.cluster.leader(q.partition); q.err != nil || leader == noLeader {
			doubtful[q.partition.Topic] = true
		}
	}
	if len(doubtful) > 0 {
		_ = p.cluster.load(ctx, false, slices.Collect(maps.Keys(doubtful))...) // the old leaders are still worth a try
	}
	led := map[int32][]*queue{}
	for _, q := range queues {
		q.err = kerr.LeaderNotAvailable
		if leader, _ := p.cluster.leader(q.partition); leader != noLeader {
			q.err, led[leader] = nil, append(led[leader], q)
		}
	}
	return led
}

// sendTo sends to one broker until each queue is empty or has an error.
func (p *Producer) sendTo(ctx context.Context, leader int32, queues []*queue) {
	buffer := requestBuffers.Get().(*[]byte)
	for len(queues) > 0 {
		req, sent := p.produceRequest(buffer, queues)
		resp, err := req.RequestWith(ctx, p.client.Broker(int(leader)))
		if err != nil {
			p.client.ForceMetadataRefresh()
			for _, q := range queues {
				q.err = err
			}
			return // without the buffer, which the client may still be reading
		}
		for _, t := range resp.Topics {
			for _, answer := range t.Partitions {
				if q := sent[Partition{t.Topic, answer.Partition}]; q != nil {
					if q.err = p.refusal(q, answer); q.err == nil {
						q.acknowledge(answer.BaseOffset)
					}
				}
			}
		}
		queues = slices.DeleteFunc(queues, func(q *queue) bool { return q.err != nil || len(q.logs) == 0 })
	}
	requestBuffers.Put(buffer)
}

var errNoAnswer = errors.New("the broker's answer left the partition out")

func (p *Producer) produceRequest(buffer *[]byte, queues []*queue) (*kmsg.ProduceRequest, map[Partition]*queue) {
	req := kmsg.NewPtrProduceRequest()
	req.TransactionID, req.Acks = &p.member.transactionalID, -1
	req.TimeoutMillis = int32(p.cluster.settings.TransactionTimeout.Milliseconds())
	sent := map[Partition]*queue{}
	topicAt := map[string]int{}
	data := (*buffer)[:0]
	for _, q := range queues {
		if len(data) >= requestSize {
			break
		}
		at, listed := topicAt[q.partition.Topic]
		if !listed {
			at, topicAt[q.partition.Topic] = len(req.Topics), len(req.Topics)
			req.Topics = append(req.Topics, kmsg.ProduceRequestTopic{Topic: q.partition.Topic})
		}
		start := len(data)
		data = q.head().appendTo(data, p.id, p.epoch, q.sequence)
		req.Topics[at].Partitions = append(req.Topics[at].Partitions, kmsg.ProduceRequestTopicPartition{Partition: q.partition.Number, Records: data[start:]})
		sent[q.partition], q.err = q, errNoAnswer
	}
	*buffer = data
	return req, sent
}
