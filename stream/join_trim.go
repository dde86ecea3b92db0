package stream

import (
	"context"
	"sync"
	"time"

	"partitioner/broker"
	"partitioner/internal/outage"
)

// A trimmer deletes the records of a join's own topics that lie below committed offsets.
type trimmer struct {
	pipeline *pipeline

	mu           sync.Mutex
	due, trimmed map[broker.Partition]int64
	warning      sync.Once
}

const trimEvery = 3 * time.Second

func newTrimmer(p *pipeline) *trimmer {
	return &trimmer{pipeline: p, due: map[broker.Partition]int64{}, trimmed: map[broker.Partition]int64{}}
}

// allow notes an offset that has been committed.
func (t *trimmer) allow(partition broker.Partition, offset int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if offset > t.trimmed[partition] {
		t.due[partition] = offset
	}
}

func (t *trimmer) run(ctx context.Context) {
	for outage.Sleep(ctx, trimEvery) == nil {
		t.trim(ctx)
	}
}

// trim lets a failure pass: that costs disk and no correctness, and the next commit asks again.
func (t *trimmer) trim(ctx context.Context) {
	t.mu.Lock()
	due := t.due
	t.due = map[broker.Partition]int64{}
	t.mu.Unlock()
	for partition, offset := range due {
		if err := t.pipeline.cluster.Trim(ctx, partition, offset); err == nil {
			t.mu.Lock()
			t.trimmed[partition] = offset
			t.mu.Unlock()
		} else if ctx.Err() == nil {
			t.warning.Do(func() {
				t.pipeline.log.Warn("finished joins cannot be deleted, so their topics will grow", "cause", err)
			})
		}
	}
}
