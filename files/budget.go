package files

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

const (
	// scratchLimit is how much of the temporary directory one pipeline uses.
	scratchLimit = 16 << 30
	leastShare   = 256 << 10
	// writerBase covers a file writer's fixed buffers, and part of an upload.
	writerBase = 2 << 20
)

// A budget divides memory and scratch space among the sinks of one pipeline.
type budget struct {
	// buffers is for open groups. Those that wait to be written may hold as much again.
	buffers int64
	// writing is for the files that are being encoded.
	writing  int64
	writers  *semaphore.Weighted
	rowGroup int64
	sinks    atomic.Int64
}

func newBudget(memory int64) *budget {
	writing := max(memory/3, writerBase)
	return &budget{
		buffers:  memory / 3,
		writing:  writing,
		writers:  semaphore.NewWeighted(writing),
		rowGroup: min(max(writing/4, 1<<20), 128<<20),
	}
}

func (b *budget) memoryShare() int64 { return max(b.buffers/max(b.sinks.Load(), 1), leastShare) }

func (b *budget) scratchShare() int64 { return max(scratchLimit/max(b.sinks.Load(), 1), 4*segmentSize) }

// withWriter calls write once there is memory for encoding so many bytes of rows.
func (b *budget) withWriter(ctx context.Context, rows int64, write func() error) error {
	need := min(writerBase+2*min(rows, b.rowGroup), b.writing)
	if err := b.writers.Acquire(ctx, need); err != nil {
		return err
	}
	defer b.writers.Release(need)
	return write()
}
