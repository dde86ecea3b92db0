package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Produce writes records to a topic, each to the partition that its Partition field names.
func (k *Kafka) Produce(topic string, records ...*kgo.Record) {
	k.t.Helper()
	client := k.Client(kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchMaxBytes(batchLimit(records)))
	defer client.Close()
	ctx, cancel := context.WithTimeout(k.t.Context(), Patience)
	defer cancel()
	must(k.t, client.ProduceSync(ctx, records...).FirstErr())
}

// batchLimit keeps batches within a broker's default limit, unless one record alone is past it.
func batchLimit(records []*kgo.Record) int32 {
	limit := 1_000_000
	for _, r := range records {
		limit = max(limit, len(r.Key)+len(r.Value)+4096)
	}
	return int32(limit)
}

// Topics returns the names of the topics that start with prefix, in order.
func (k *Kafka) Topics(prefix string) []string {
	k.t.Helper()
	topics, err := k.Admin.ListTopics(k.t.Context())
	must(k.t, err)
	return slices.DeleteFunc(topics.Names(), func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

// Read returns every record that is committed by now, sorted by topic, partition and offset.
// A name that ends in * stands for all topics with that prefix, and a missing topic is empty.
func (k *Kafka) Read(topics ...string) []*kgo.Record {
	k.t.Helper()
	return k.Collect(0, topics...)
}

// Collect is Read, once at least n records are committed. It returns any surplus too.
func (k *Kafka) Collect(n int, topics ...string) []*kgo.Record {
	k.t.Helper()
	r := reader{kafka: k, patterns: topics, next: map[place]int64{}}
	r.client = k.Client(kgo.KeepControlRecords(), kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{}))
	defer r.client.Close()
	Eventually(k.t, Scale(Patience, 10*Patience), func() error {
		if err := r.catchUp(); err != nil {
			return err
		}
		if len(r.records) < n {
			return fmt.Errorf("%v holds %d committed records, want %d", topics, len(r.records), n)
		}
		return nil
	})
	slices.SortStableFunc(r.records, func(a, b *kgo.Record) int {
		return cmp.Or(strings.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
	})
	return r.records
}

// Values returns the records' values as text.
func Values(records []*kgo.Record) []string {
	values := make([]string, len(records))
	for i, r := range records {
		values[i] = string(r.Value)
	}
	return values
}

type place struct {
	topic     string
	partition int32
}

type reader struct {
	kafka    *Kafka
	client   *kgo.Client
	patterns []string
	next     map[place]int64
	records  []*kgo.Record
}

// catchUp reads to the high watermarks, and so waits for the transactions that are open now to end.
func (r *reader) catchUp() error {
	ends, err := r.follow()
	if err != nil {
		return err
	}
	for !r.reached(ends) {
		ctx, cancel := context.WithTimeout(r.kafka.t.Context(), 2*time.Second)
		fetches := r.client.PollFetches(ctx)
		cancel()
		for record := range fetches.RecordsAll() {
			r.next[place{record.Topic, record.Partition}] = record.Offset + 1
			if !record.Attrs.IsControl() {
				r.records = append(r.records, record)
			}
		}
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("reading %v to the end, with %d records so far: %w", r.patterns, len(r.records), err)
		}
	}
	return nil
}

// follow starts to consume the partitions that are new, and returns the ends of all.
func (r *reader) follow() (kadm.ListedOffsets, error) {
	ctx, admin := r.kafka.t.Context(), r.kafka.Admin
	all, err := admin.ListTopics(ctx)
	topics := slices.DeleteFunc(all.Names(), func(name string) bool { return !r.wants(name) })
	if err != nil || len(topics) == 0 {
		return nil, err
	}
	starts, startsErr := admin.ListStartOffsets(ctx, topics...)
	ends, endsErr := admin.ListEndOffsets(ctx, topics...)
	if err := errors.Join(startsErr, endsErr, starts.Error(), ends.Error()); err != nil {
		return nil, err
	}
	added := kadm.Offsets{}
	starts.Each(func(start kadm.ListedOffset) {
		at := place{start.Topic, start.Partition}
		if _, known := r.next[at]; !known {
			added.AddOffset(start.Topic, start.Partition, start.Offset, -1)
		}
		r.next[at] = max(r.next[at], start.Offset)
	})
	r.client.AddConsumePartitions(added.KOffsets())
	return ends, nil
}

func (r *reader) wants(topic string) bool {
	return slices.ContainsFunc(r.patterns, func(pattern string) bool {
		prefix, wild := strings.CutSuffix(pattern, "*")
		return topic == pattern || wild && strings.HasPrefix(topic, prefix)
	})
}

func (r *reader) reached(ends kadm.ListedOffsets) bool {
	reached := true
	ends.Each(func(end kadm.ListedOffset) {
		reached = reached && r.next[place{end.Topic, end.Partition}] >= end.Offset
	})
	return reached
}
