package broker

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"partitioner/internal/outage"
)

// A Producer commits records and a group's offsets together. It is for one
// goroutine, and must be closed after any error.
type Producer struct {
	cluster *Cluster
	client  *kgo.Client
	member  *Lease
	id      int64
	epoch   int16

	sequences map[Partition]int32
	open      bool // a transaction may be open
}

// NewProducer takes the lease's transactional id, which aborts whatever was open under it.
func (c *Cluster) NewProducer(ctx context.Context, lease *Lease) (*Producer, error) {
	// No hidden retries: see answeredLater.
	client, err := c.newClient(kgo.RequestRetries(0))
	if err != nil {
		return nil, err
	}
	p := &Producer{cluster: c, client: client, member: lease, sequences: map[Partition]int32{}}
	if p.id, p.epoch, err = c.takeID(ctx, lease.transactionalID); err != nil {
		client.Close()
		return nil, err
	}
	return p, nil
}

func (c *Cluster) takeID(ctx context.Context, transactionalID string) (id int64, epoch int16, err error) {
	req := kmsg.NewPtrInitProducerIDRequest()
	req.TransactionalID, req.TransactionTimeoutMillis = &transactionalID, int32(c.settings.TransactionTimeout.Milliseconds())
	err = askSoon(ctx, "taking the transactional id "+transactionalID, func() error {
		resp, err := req.RequestWith(ctx, c.client)
		if err != nil {
			return err
		}
		id, epoch = resp.ProducerID, resp.ProducerEpoch
		return kerr.ErrorForCode(resp.ErrorCode)
	})
	return id, epoch, err
}

// Close aborts a transaction that may be open, since that would hold back every reader of its partitions.
func (p *Producer) Close() {
	p.client.Close()
	if p.open {
		ctx, cancel := context.WithTimeout(outage.Impatient(context.Background()), 2*time.Second)
		defer cancel()
		_, _, _ = p.cluster.takeID(ctx, p.member.transactionalID) // or else it times out, or a successor fences it
	}
}

// Commit writes the parcels, in order, and the offsets in one transaction. The
// offsets must cover every partition whose input led to the records: they are
// what fences a replica that has lost its place in the group.
//
// After an error the transaction may still have committed. Only Cluster.Committed can tell.
func (p *Producer) Commit(ctx context.Context, parcels []*Parcel, offsets Offsets) error {
	if len(offsets) == 0 {
		return errors.New("a transaction without offsets would not be fenced")
	}
	ctx, cancel := context.WithTimeout(ctx, p.cluster.settings.TransactionTimeout)
	defer cancel()
	queues := p.queue(parcels)
	p.open = true
	if err := p.addPartitions(ctx, slices.Collect(maps.Keys(queues))); err != nil {
		return err
	}
	if err := p.addGroup(ctx); err != nil {
		return startOver("adding group "+p.member.group+" to a transaction", err)
	}
	if err := p.send(ctx, queues); err != nil {
		return err
	}
	if err := p.commitOffsets(ctx, offsets); err != nil {
		return startOver("committing the offsets of group "+p.member.group, err)
	}
	if err := p.end(ctx); err != nil {
		return startOver("ending a transaction", err)
	}
	p.open = false
	return nil
}

// insist repeats a request while again accepts its error, until the transaction's time is up.
func insist(ctx context.Context, again func(error) bool, request func() error) error {
	for pause := 2 * time.Millisecond; ; pause = min(pause+pause/2, 250*time.Millisecond) {
		err := request()
		if err == nil || permanent("", err) != nil || !again(err) || outage.Sleep(ctx, pause) != nil {
			return err
		}
	}
}

// codes collects the errors of a response's partitions, and keeps the one that says most.
type codes struct {
	err   error
	topic string
}

func (c *codes) add(topic string, code int16) {
	if code != 0 && (c.err == nil || errors.Is(c.err, kerr.OperationNotAttempted)) {
		c.err, c.topic = kerr.ErrorForCode(code), topic
	}
}

func (p *Producer) addPartitions(ctx context.Context, partitions []Partition) error {
	if len(partitions) == 0 {
		return nil
	}
	var failed codes
	err := insist(ctx, answeredLater, func() error {
		req := kmsg.NewPtrAddPartitionsToTxnRequest()
		req.TransactionalID, req.ProducerID, req.ProducerEpoch = p.member.transactionalID, p.id, p.epoch
		for topic, numbers := range byTopic(partitions) {
			req.Topics = append(req.Topics, kmsg.AddPartitionsToTxnRequestTopic{Topic: topic, Partitions: numbers})
		}
		resp, err := req.RequestWith(ctx, p.client)
		if err != nil {
			return err
		}
		failed = codes{}
		for _, t := range resp.Topics {
			for _, partition := range t.Partitions {
				failed.add(t.Topic, partition.ErrorCode)
			}
		}
		return failed.err
	})
	switch {
	case err == nil:
		return nil
	case errors.Is(err, kerr.TopicAuthorizationFailed), errors.Is(err, kerr.UnknownTopicOrPartition):
		p.cluster.forget(failed.topic)
		return startOver("writing to topic "+failed.topic, err)
	default:
		return startOver("beginning a transaction", err)
	}
}

func (p *Producer) addGroup(ctx context.Context) error {
	req := kmsg.NewPtrAddOffsetsToTxnRequest()
	req.TransactionalID, req.ProducerID, req.ProducerEpoch, req.Group = p.member.transactionalID, p.id, p.epoch, p.member.group
	return insist(ctx, answeredLater, func() error {
		resp, err := req.RequestWith(ctx, p.client)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(resp.ErrorCode)
	})
}

func (p *Producer) commitOffsets(ctx context.Context, offsets Offsets) error {
	req := kmsg.NewPtrTxnOffsetCommitRequest()
	req.TransactionalID, req.ProducerID, req.ProducerEpoch = p.member.transactionalID, p.id, p.epoch
	req.Group, req.MemberID = p.member.group, p.member.memberID
	for topic, numbers := range byTopic(slices.Collect(maps.Keys(offsets))) {
		t := kmsg.TxnOffsetCommitRequestTopic{Topic: topic}
		for _, number := range numbers {
			offset := offsets[Partition{topic, number}]
			t.Partitions = append(t.Partitions, kmsg.TxnOffsetCommitRequestTopicPartition{
				Partition: number, Offset: offset.At, LeaderEpoch: -1, Metadata: &offset.Metadata,
			})
		}
		req.Topics = append(req.Topics, t)
	}
	// Another member's arrival changes the generation under a member that still holds its lease.
	again := func(err error) bool {
		return answeredLater(err) || errors.Is(err, kerr.IllegalGeneration) || errors.Is(err, kerr.RebalanceInProgress)
	}
	return insist(ctx, again, func() error {
		var held bool
		if req.Generation, held = p.member.generation(); !held {
			return kerr.UnknownMemberID
		}
		resp, err := req.RequestWith(ctx, p.client)
		if err != nil {
			return err
		}
		var failed codes
		for _, t := range resp.Topics {
			for _, partition := range t.Partitions {
				failed.add(t.Topic, partition.ErrorCode)
			}
		}
		return failed.err
	})
}

func (p *Producer) end(ctx context.Context) error {
	req := kmsg.NewPtrEndTxnRequest()
	req.TransactionalID, req.ProducerID, req.ProducerEpoch, req.Commit = p.member.transactionalID, p.id, p.epoch, true
	return insist(ctx, answeredLater, func() error {
		resp, err := req.RequestWith(ctx, p.client)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(resp.ErrorCode)
	})
}

// answeredLater reports whether the broker answered, and asked to be asked again. A coordinator's request
// that got no answer is never repeated: it could still arrive during the next transaction, so only a new epoch is safe.
func answeredLater(err error) bool {
	_, answered := errors.AsType[*kerr.Error](err)
	return answered && passing(err)
}
