package registry

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"partitioner/internal/outage"
	"partitioner/serde"
)

const (
	// absenceLasts is how long "no such schema" is believed: long enough that a run
	// of bad records costs few calls, short enough that a new schema is soon seen.
	absenceLasts = time.Second
	maxCached    = 1 << 14

	// One of a registry's nodes may not have heard yet of a schema that a producer has just
	// registered with another. So an absence is checked again, though rarely enough that
	// a run of bad records is not slowed.
	secondLookAfter = 250 * time.Millisecond
	secondLookEvery = 5 * time.Second
)

// A cache remembers schemas, and lets one caller fetch each while the others wait.
type cache struct {
	mu      sync.Mutex
	entries map[string]*entry
	// lookedTwice is when an absence was last confirmed by a second look, in Unix nanoseconds.
	lookedTwice atomic.Int64
}

type entry struct {
	turn     chan struct{} // holds a token while someone uses the fields below
	schema   *serde.Definition
	absentAt time.Time
}

func (c *cache) get(ctx context.Context, key string, fetch func() (*serde.Definition, error)) (*serde.Definition, error) {
	e := c.entry(key)
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if e.schema != nil {
		return e.schema, nil
	}
	if time.Since(e.absentAt) < absenceLasts {
		return nil, serde.ErrNotRegistered
	}
	schema, err := fetch()
	if errors.Is(err, serde.ErrNotRegistered) && c.mayLookTwice() {
		if err = outage.Sleep(ctx, secondLookAfter); err == nil {
			schema, err = fetch()
		}
		if errors.Is(err, serde.ErrNotRegistered) {
			c.lookedTwice.Store(time.Now().UnixNano())
		}
	}
	if errors.Is(err, serde.ErrNotRegistered) {
		e.absentAt = time.Now()
	}
	e.schema = schema
	return schema, err
}

func (c *cache) mayLookTwice() bool {
	return time.Since(time.Unix(0, c.lookedTwice.Load())) >= secondLookEvery
}

func (c *cache) entry(key string) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	if e == nil {
		if c.entries == nil || len(c.entries) >= maxCached {
			c.entries = map[string]*entry{}
		}
		e = &entry{turn: make(chan struct{}, 1)}
		c.entries[key] = e
	}
	return e
}
