package stream

import (
	"context"
	"sync/atomic"
)

// A crew runs each job at once, on a goroutine that has done one before if there is any. A new one would have to grow its stack.
type crew struct {
	ctx  context.Context
	jobs chan func()
	// vacancies is how many more goroutines may wait for a job.
	vacancies atomic.Int64
}

func newCrew(ctx context.Context, mostIdle int) *crew {
	c := &crew{ctx: ctx, jobs: make(chan func())}
	c.vacancies.Store(int64(mostIdle))
	return c
}

func (c *crew) run(job func()) {
	select {
	case c.jobs <- job:
	default:
		go func() {
			for ; job != nil; job = c.next() {
				job()
			}
		}()
	}
}

// next returns nil if the goroutine is not needed.
func (c *crew) next() (job func()) {
	defer c.vacancies.Add(1)
	if c.vacancies.Add(-1) >= 0 {
		select {
		case job = <-c.jobs:
		case <-c.ctx.Done():
		}
	}
	return job
}
