package integration

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"partitioner/integration/harness"
)

// A ledger feeds numbered records to a pipeline for as long as a test lasts, and then audits the output.
type ledger struct {
	t          *testing.T
	kafka      *harness.Kafka
	name       string
	partitions int32
	config     string

	stop    context.CancelFunc
	feeding sync.WaitGroup
	sent    int // to each partition
}

type entry struct {
	Partition int32  `json:"p"`
	Number    int    `json:"n"`
	Lane      string `json:"lane,omitempty"`
}

// Every badEvery-th record has no lane, so that dead letters are audited too.
const badEvery = 97

// newLedger starts feeding. kafkaKeys and fromKeys are lines to add to the config.
func newLedger(t *testing.T, k *harness.Kafka, partitions int32, kafkaKeys, fromKeys string) *ledger {
	l := &ledger{t: t, kafka: k, name: k.Name("ledger"), partitions: partitions}
	k.CreateTopic(l.source(), partitions)
	l.config = l.configWith(kafkaKeys, fromKeys)
	ctx, stop := context.WithCancel(t.Context())
	l.stop = stop
	client := k.Client(kgo.DefaultProduceTopic(l.source()), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.UnknownTopicRetries(-1))
	l.feeding.Go(func() {
		var failed kgo.FirstErrPromise
		for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			for partition := range partitions {
				e := entry{Partition: partition, Number: l.sent}
				if l.sent%badEvery != 0 {
					e.Lane = string(rune('a' + l.sent%2))
				}
				value, _ := json.Marshal(e)
				client.Produce(t.Context(), &kgo.Record{Partition: partition, Key: fmt.Append(nil, l.sent%7), Value: value}, failed.Promise())
			}
			l.sent++
		}
		if err := failed.Err(); err != nil && t.Context().Err() == nil {
			t.Error(err)
		}
	})
	t.Cleanup(l.feeding.Wait)
	return l
}

func (l *ledger) source() string { return l.name + "-in" }

func (l *ledger) configWith(kafkaKeys, fromKeys string) string {
	return harness.File(l.t, "ledger.yaml", fmt.Sprintf(`
kafka:
  brokers: ${env:BROKERS}
  %[2]s
pipelines:
  - name: %[1]s
    from:
      topic: %[1]s-in
      format: json
      %[3]s
    steps:
      - partition:
          lane: /lane
    to:
      topic: %[1]s.${lane}
`, l.name, strings.ReplaceAll(kafkaKeys, "\n", "\n  "), fromKeys))
}

func (l *ledger) run(node string) []string { return []string{"run", "-c", l.config, "--node", node} }

func (l *ledger) offsets() (map[int32]int64, error) {
	ctx, cancel := context.WithTimeout(l.t.Context(), 3*time.Second)
	defer cancel()
	fetched, err := l.kafka.Admin.FetchOffsets(ctx, l.name)
	if err != nil {
		l.kafka.Admin = kadm.NewClient(l.kafka.Client()) // the old one would keep asking a dead coordinator
	}
	offsets := map[int32]int64{}
	fetched.Each(func(o kadm.OffsetResponse) { offsets[o.Partition] = o.At })
	return offsets, err
}

// flows waits until each of the partitions, or all if none is named, has had two more commits, and returns how long that took.
// The first could be the last act of a former owner.
func (l *ledger) flows(partitions ...int32) time.Duration {
	l.t.Helper()
	if len(partitions) == 0 {
		for p := range l.partitions {
			partitions = append(partitions, p)
		}
	}
	started := time.Now()
	var last map[int32]int64
	moves := map[int32]int{}
	harness.Eventually(l.t, harness.Patience, func() error {
		offsets, err := l.offsets()
		if err != nil {
			return err
		}
		for _, p := range partitions {
			if last != nil && offsets[p] > last[p] {
				moves[p]++
			}
			if moves[p] < 2 {
				err = fmt.Errorf("partition %d is stuck at %d", p, offsets[p])
			}
		}
		last = offsets
		return err
	})
	return time.Since(started)
}

// audit ends the feed, waits for the replicas to catch up, and returns what is wrong with the output.
func (l *ledger) audit() error {
	l.t.Helper()
	l.stop()
	l.feeding.Wait()
	harness.Eventually(l.t, harness.Patience, func() error {
		offsets, err := l.offsets()
		for p := range l.partitions {
			if offsets[p] < int64(l.sent) {
				return errors.Join(err, fmt.Errorf("partition %d is at %d of %d", p, offsets[p], l.sent))
			}
		}
		return nil
	})
	seen := map[entry]bool{}
	latest := map[string]int{}
	var repeated, reordered, misrouted int
	for _, r := range l.kafka.Read(l.name + ".*") {
		var e entry
		if err := json.Unmarshal(r.Value, &e); err != nil {
			return err
		}
		route := fmt.Sprint(e.Partition, r.Topic, r.Partition)
		switch last, used := latest[route]; {
		case seen[e]:
			repeated++
		case used && e.Number < last:
			reordered++
		case r.Topic != l.name+"."+cmp.Or(e.Lane, "dead-letters"):
			misrouted++
		}
		seen[e], latest[route] = true, e.Number
	}
	if lost := l.sent*int(l.partitions) - len(seen); lost != 0 || repeated+reordered+misrouted > 0 {
		return fmt.Errorf("%d lost, %d repeated, %d reordered, %d misrouted", lost, repeated, reordered, misrouted)
	}
	l.t.Logf("%d records, each once and in order", len(seen))
	return nil
}

func (l *ledger) balances() {
	l.t.Helper()
	if err := l.audit(); err != nil {
		l.t.Error(err)
	}
}

// owners waits until the group is stable with the given number of members, and returns the partitions of each node.
func (l *ledger) owners(members int) map[string][]int32 {
	l.t.Helper()
	var owners map[string][]int32
	harness.Eventually(l.t, harness.Patience, func() error {
		groups, err := l.kafka.Admin.DescribeGroups(l.t.Context(), l.name)
		group := groups[l.name]
		if err != nil || group.State != "Stable" || len(group.Members) != members {
			return fmt.Errorf("the group is %s with %d members (%w)", group.State, len(group.Members), err)
		}
		owners = map[string][]int32{}
		for _, member := range group.Members {
			var identity struct{ Node string }
			if meta, ok := member.Join.AsConsumer(); ok {
				_ = json.Unmarshal(meta.UserData, &identity)
			}
			if assigned, ok := member.Assigned.AsConsumer(); ok && len(assigned.Topics) > 0 {
				owners[identity.Node] = slices.Sorted(slices.Values(assigned.Topics[0].Partitions))
			}
		}
		return nil
	})
	return owners
}

// shared waits until each of so many replicas has partitions, and all of those flow.
func (l *ledger) shared(replicas int) map[string][]int32 {
	l.t.Helper()
	var owners map[string][]int32
	harness.Eventually(l.t, harness.Patience, func() error {
		if owners = l.owners(replicas); len(owners) != replicas {
			return fmt.Errorf("the owners are %v", owners)
		}
		return nil
	})
	l.flows()
	return owners
}
