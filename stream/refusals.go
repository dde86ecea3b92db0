package stream

import (
	"fmt"
	"hash/maphash"
	"maps"
	"sync/atomic"

	"partitioner/broker"
	"partitioner/record"
	"partitioner/topology"
)

// Refused is the reason of a record that a broker would not take.
const Refused topology.Reason = "refused"

// refusals remembers what brokers have refused. A refusal aborts a whole
// transaction; when its work is done again, only the culprits are set aside.
type refusals struct {
	culprits atomic.Pointer[map[fingerprint]string]
}

// A fingerprint leaves out keys and headers, which may hold a correlation id that differs on each attempt.
type fingerprint struct {
	topic     string
	value     uint64
	timestamp int64
	keyless   bool
}

const mostCulprits = 100_000

var fingerprintSeed = maphash.MakeSeed()

func fingerprintOf(topic string, key, value []byte, timestamp int64) fingerprint {
	return fingerprint{topic, maphash.Bytes(fingerprintSeed, value), timestamp, key == nil}
}

// check returns a *topology.BadRecord if the topic would refuse the record.
func (r *refusals) check(topic *broker.Topic, key, value []byte, headers []record.Header, timestamp int64) error {
	if !topic.Fits(key, value, headers) {
		return topology.Bad(topology.TooLarge, "the record is larger than the %d bytes that topic %s accepts (max.message.bytes)", topic.MaxBytes, topic.Name)
	}
	if key == nil && topic.Compacted {
		return topology.Bad(Refused, "topic %s is compacted, and the record has no key", topic.Name)
	}
	if !topic.Accepts(timestamp) {
		return topology.Bad(Refused, "the record's timestamp is further from now than topic %s accepts (message.timestamp.before.max.ms and after.max.ms)", topic.Name)
	}
	if culprits := r.culprits.Load(); culprits != nil {
		if verdict, known := (*culprits)[fingerprintOf(topic.Name, key, value, timestamp)]; known {
			return topology.Bad(Refused, "topic %s refused the record: %s", topic.Name, verdict)
		}
	}
	return nil
}

// learn returns err, which starts the session over, if the next attempt can do better.
func (r *refusals) learn(refusal *broker.Refusal, err error) error {
	if refusal.TooLarge {
		return err // the cluster has lowered the topic's limit
	}
	culprits := map[fingerprint]string{}
	if old := r.culprits.Load(); old != nil && len(*old) < mostCulprits {
		maps.Copy(culprits, *old)
	}
	before := len(culprits)
	for _, m := range refusal.Culprits {
		culprits[fingerprintOf(m.Topic, m.Key, m.Value, m.Timestamp)] = refusal.Error()
	}
	if len(culprits) == before {
		return fmt.Errorf("a broker refuses a batch in which no record can be set aside to mend that: writing to %s: %w", refusal.Partition, refusal)
	}
	r.culprits.Store(&culprits)
	return err
}
