package registry

import (
	"context"
	"errors"
	"sync"
	"time"

	"partitioner/serde"
)

const (
	// absenceLasts is how long "no such schema" is believed: long enough that a run
	// of bad records costs few calls, short enough that a new schema is soon seen.
	absenceLasts = time.Second
	maxCached    = 1 << 14
)

// A cache remembers schemas, and lets one caller fetch each while the others wait.
type cache struct {
	mu      sync.Mutex
	entries map[string]*entry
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
	if errors.Is(err, serde.ErrNotRegistered) {
		e.absentAt = time.Now()
	}
	e.schema = schema
	return schema, err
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
