package stream

import (
	"context"
	"maps"
	"sync/atomic"
	"time"

	"partitioner/broker"
	"partitioner/internal/outage"
)

// A horizon tells that every response which existed at asOf lies in an inbox, below its end.
// A task that has read its inbox that far may time out what was due by then.
//
// It takes one clock, this replica's, and costs nothing until a deadline passes.
type horizon struct {
	asOf      time.Time
	inboxEnds map[broker.Partition]int64
}

// horizons finds a step's horizons, when a task asks for one.
type horizons struct {
	pipeline *pipeline
	step     *joinStep
	latest   atomic.Pointer[horizon]
	wanted   chan struct{}
}

const (
	horizonPause = 100 * time.Millisecond
	// forwardingPatience is how long timeouts may wait for a response partition before that is logged.
	forwardingPatience = 30 * time.Second
)

func newHorizons(p *pipeline, step *joinStep) *horizons {
	h := &horizons{pipeline: p, step: step, wanted: make(chan struct{}, 1)}
	h.latest.Store(&horizon{})
	return h
}

func (h *horizons) want() {
	select {
	case h.wanted <- struct{}{}:
	default:
	}
}

func (h *horizons) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-h.wanted:
		}
		found, err := h.find(ctx)
		if err == nil {
			h.latest.Store(found)
			err = outage.Sleep(ctx, horizonPause)
		}
		if err != nil {
			h.pipeline.halt(err)
			return
		}
	}
}

// find relies on a forwarder committing its offset together with what it wrote to the inboxes.
func (h *horizons) find(ctx context.Context) (*horizon, error) {
	p, asOf := h.pipeline, time.Now()
	unforwarded, err := p.listTopic(ctx, broker.LogEnd, h.step.Response.Topic)
	if err != nil {
		return nil, err
	}
	warned := false
	for pause := 10 * time.Millisecond; ; pause = min(pause+pause/2, time.Second) {
		committed, err := p.cluster.AllCommitted(ctx, p.group)
		if err != nil {
			return nil, err
		}
		maps.DeleteFunc(unforwarded, func(partition broker.Partition, end int64) bool {
			return max(committed[partition].At, h.step.responseStarts[partition.Number]) >= end
		})
		if len(unforwarded) == 0 {
			break
		}
		if !warned && time.Since(asOf) > forwardingPatience {
			warned = true
			p.log.Warn("timeouts wait until earlier responses have been read", "enrich", h.step.Name, "topic", h.step.Response.Topic, "partitions", len(unforwarded))
		}
		if err := outage.Sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
	inboxEnds, err := p.listTopic(ctx, broker.LogEnd, h.step.inbox)
	return &horizon{asOf, inboxEnds}, err
}
