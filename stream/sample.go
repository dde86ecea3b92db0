package stream

import (
	"cmp"
	"context"
	"slices"

	"partitioner/broker"
	"partitioner/config"
	"partitioner/internal/outage"
	"partitioner/record"
)

// Sample returns up to n of the latest committed messages of a pipeline's sources, oldest first.
// It joins no group and commits nothing.
func Sample(ctx context.Context, file *config.File, p *config.Pipeline, n int) ([]record.Message, error) {
	ctx = outage.Impatient(ctx)
	cluster, err := broker.Connect(file.Kafka)
	if err != nil {
		return nil, err
	}
	defer cluster.Close()
	topics, err := sourcesOf(file, p).topics(ctx, cluster)
	if err != nil {
		return nil, err
	}
	partitions := partitionsOf(topics)
	starts, err := cluster.List(ctx, broker.LogStart, partitions)
	if err != nil {
		return nil, err
	}
	ends, err := cluster.List(ctx, broker.StableEnd, partitions)
	if err != nil {
		return nil, err
	}
	fetcher, err := cluster.NewFetcher(ctx, budgetOf(file).fetch)
	if err != nil {
		return nil, err
	}
	defer fetcher.Close()

	// Offsets also count markers and aborted records, so it reads back in growing steps until it has enough.
	var sample []record.Message
	for step := int64(n/len(partitions) + 1); len(sample) < n && len(partitions) > 0; step *= 2 {
		var earlier []record.Message
		for _, partition := range partitions {
			from := max(ends[partition]-step, starts[partition])
			err := fetcher.ReadRange(ctx, partition, from, ends[partition], func(m *record.Message) error {
				if !m.Oversize {
					earlier = append(earlier, cloneMessage(m))
				}
				return nil
			})
			if err != nil {
				return nil, err
			}
			ends[partition] = from
		}
		sample = append(earlier, sample...)
		partitions = slices.DeleteFunc(partitions, func(q broker.Partition) bool { return ends[q] <= starts[q] })
	}
	slices.SortStableFunc(sample, func(a, b record.Message) int { return cmp.Compare(a.Timestamp, b.Timestamp) })
	return sample[max(len(sample)-n, 0):], nil
}
