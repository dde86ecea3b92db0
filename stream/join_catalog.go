package stream

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"partitioner/broker"
	"partitioner/record"
)

// A catalog is a small topic that is only ever added to, where the replicas keep what they must
// agree on about one enrich step. It is seldom read: at start, and when a schema is new.
type catalog struct {
	pipeline  *pipeline
	partition broker.Partition

	mu      sync.Mutex
	read    int64
	entries map[string][][]byte
}

// catalogVersion starts every key.
const catalogVersion = "1 "

func newCatalog(p *pipeline, topic string) *catalog {
	return &catalog{pipeline: p, partition: broker.Partition{Topic: topic}, entries: map[string][][]byte{}}
}

// Add implements topology.Catalog.
func (c *catalog) Add(ctx context.Context, key string, value []byte) error {
	return c.pipeline.cluster.Append(ctx, c.partition, []byte(catalogVersion+key), value)
}

// Lookup implements topology.Catalog.
func (c *catalog) Lookup(ctx context.Context, key string) ([][]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.catchUp(ctx)
	return slices.Clip(c.entries[key]), err
}

func (c *catalog) catchUp(ctx context.Context) error {
	p, partitions := c.pipeline, []broker.Partition{c.partition}
	ends, err := p.cluster.List(ctx, broker.LogEnd, partitions)
	if err != nil || ends[c.partition] <= c.read {
		return err
	}
	starts, err := p.cluster.List(ctx, broker.LogStart, partitions)
	if err != nil {
		return err
	}
	fetcher, err := p.cluster.NewFetcher(ctx, p.memory.fetch/2)
	if err != nil {
		return err
	}
	defer fetcher.Close()
	return fetcher.ReadRange(ctx, c.partition, max(c.read, starts[c.partition]), ends[c.partition], func(m *record.Message) error {
		key, known := strings.CutPrefix(string(m.Key), catalogVersion)
		if !known {
			return fmt.Errorf("offset %d of %s has a format version that this release does not know: run the release that wrote it, or a later one", m.Offset, m.Topic)
		}
		c.entries[key], c.read = append(c.entries[key], bytes.Clone(m.Value)), m.Offset+1
		return nil
	})
}

// agree returns the first value that any replica proposed under a key.
func agree[T any](ctx context.Context, c *catalog, key string, proposal T) (agreed T, _ error) {
	for {
		values, err := c.Lookup(ctx, key)
		if err != nil {
			return agreed, err
		}
		if len(values) > 0 {
			if err := json.Unmarshal(values[0], &agreed); err != nil {
				return agreed, fmt.Errorf("the entry %q of %s cannot be read: %w", key, c.partition.Topic, err)
			}
			return agreed, nil
		}
		text, err := json.Marshal(proposal)
		if err == nil {
			err = c.Add(ctx, key, text)
		}
		if err != nil {
			return agreed, err
		}
	}
}
