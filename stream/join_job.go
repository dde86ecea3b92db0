package stream

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"partitioner/broker"
	"partitioner/config"
	"partitioner/join"
	"partitioner/topology"
	"partitioner/webcall"
)

// joining is the job of a pipeline with enrich steps.
//
// Task N owns partition N of the sources and of each step's changelog and inbox, and holds
// the originals that wait there. Each partition of a response topic is a task of its own,
// which forwards a response to the inbox that its correlation id names. Under match an
// original is first forwarded too, through the topic of originals, to the task that its value names.
type joining struct {
	pipeline *pipeline
	steps    []*joinStep
	trimmer  *trimmer
	// complete is set once a bounded run has nothing left to wait for.
	complete atomic.Bool
}

// A joinStep is what the tasks of one enrich step share.
type joinStep struct {
	*config.Enrich
	stage int
	tag   join.Tag
	// These name the step's own topics. One that its mode has no use for is empty.
	changelog, inbox, originals string

	catalog *catalog
	// maxBody is the most that one original or response may take in those topics.
	maxBody int
	// slots is how many partitions match spreads values over. It never changes, or pending joins would be stranded.
	slots int32
	// responseStarts holds where the response topic ended before the first request was sent.
	responseStarts map[int32]int64
	horizons       *horizons
	service        *webcall.Client
	callers        *crew
}

func newJoining(p *pipeline, steps []*config.Enrich) *joining {
	j := &joining{pipeline: p, trimmer: newTrimmer(p)}
	for stage, settings := range steps {
		j.steps = append(j.steps, &joinStep{Enrich: settings, stage: stage})
	}
	return j
}

const matchMode = "match"

// modeOf names the way in which responses reach a step's originals.
func modeOf(step *config.Enrich) string {
	switch {
	case step.HTTP != nil:
		return "http"
	case step.Match != nil:
		return matchMode
	}
	return "id"
}

func (j *joining) prepare(ctx context.Context) (needs, error) {
	p, n := j.pipeline, needs{together: true, ticks: true}
	sources, err := p.sources.topics(ctx, p.cluster)
	if err != nil {
		return n, err
	}
	widest := slices.MaxFunc(sources, func(a, b *broker.Topic) int { return int(a.Partitions - b.Partitions) })
	var tasks int32
	for _, step := range j.steps {
		count, err := step.createTopics(ctx, p, widest)
		if err == nil {
			err = step.start(ctx, p)
		}
		if err != nil {
			return n, fmt.Errorf("enrich %s: %w", step.Name, err)
		}
		tasks = max(tasks, count)
		n.topics = append(n.topics, step.ownTopics()...)
		if step.HTTP == nil && !slices.Contains(n.alone, step.Response.Topic) {
			n.alone = append(n.alone, step.Response.Topic)
		}
	}
	n.topics = append(n.topics, n.alone...)
	if err := j.grow(ctx, tasks); err != nil {
		return n, err
	}
	go j.trimmer.run(ctx)
	return n, j.skipStaleResponses(ctx, n.alone)
}

func (j *joining) newProcessor(t *task) processor {
	if t.id.Topic != "" {
		return newForwarder(j, t)
	}
	return &joiner{job: j, task: t}
}

func (j *joining) settled(ctx context.Context) (bool, error) {
	if j.complete.Load() {
		return true, nil
	}
	// A node of a static map answers for its own partitions, unless match has spread their records over all.
	var own []int32
	if p := j.pipeline; p.nodes != nil && !slices.ContainsFunc(j.steps, func(step *joinStep) bool { return step.Match != nil }) {
		own = append([]int32{}, nodeTable(p.nodes)[p.node]...)
	}
	if waiting, err := j.pipeline.waitingJoins(ctx, own); err != nil || len(waiting) > 0 {
		return false, err
	}
	j.complete.Store(true)
	j.trimmer.trim(ctx)
	return true, nil
}

func (j *joining) newEnricher(t *task, host topology.Host) *topology.Enricher {
	keepings := make([]topology.Keeping, len(j.steps))
	for i, step := range j.steps {
		keepings[i] = topology.Keeping{Catalog: step.catalog, MaxBody: step.maxBody}
	}
	return t.worker.steps.NewEnricher(t.ctx, j.pipeline.group, host, keepings)
}
