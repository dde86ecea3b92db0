package stream

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"partitioner/broker"
	"partitioner/config"
	"partitioner/internal/outage"
)

// join checks the pipeline against the cluster, sets up its topics and enters its group.
func (p *pipeline) join(ctx context.Context) (*broker.Member, error) {
	topics, err := p.awaitSources(ctx)
	if err != nil {
		return nil, err
	}
	if err := p.checkMaps(ctx, topics); err != nil {
		return nil, err
	}
	if err := p.checkSchemas(ctx, topics); err != nil {
		return nil, err
	}
	if err := p.refuseAbandonedJoins(ctx); err != nil {
		return nil, err
	}
	partitions := partitionsOf(topics)
	if err := p.seed(ctx, partitions); err != nil {
		return nil, err
	}
	if p.bounded {
		if err := p.findEnds(ctx, partitions); err != nil {
			return nil, err
		}
	}
	if p.config.OnBad == config.DeadLetter {
		if _, err := p.deadLetterTopic(ctx); err != nil {
			return nil, err
		}
	}
	if p.needs, err = p.job.prepare(ctx); err != nil {
		return nil, err
	}
	subscription := broker.Subscription{
		Group: p.group, Topics: slices.Concat(p.sources.names, p.needs.topics), Plan: p.plan,
		Identity: broker.Identity{Node: p.node, Nodes: nodeTable(p.nodes), Together: p.needs.together, Alone: p.needs.alone},
	}
	if p.sources.pattern != nil {
		subscription.Pattern = p.sources.pattern.String()
	}
	p.log.Info("started", "group", p.group, "node", p.node)
	return p.cluster.Join(ctx, subscription, p)
}

// awaitSources returns the source topics. A service waits for them to be created.
func (p *pipeline) awaitSources(ctx context.Context) (topics []*broker.Topic, err error) {
	err = outage.Wait(ctx, "the source topic", func() error {
		topics, err = p.sources.topics(ctx, p.cluster)
		if errors.Is(err, errNoSource) && !p.bounded {
			return outage.Retry(err)
		}
		return err
	})
	return topics, err
}

// checkSchemas refuses a remove that the registered schema shows to be misspelt, since the real field would leak.
func (p *pipeline) checkSchemas(ctx context.Context, topics []*broker.Topic) error {
	if !p.topology.Redacts() || p.replaying {
		return nil
	}
	for _, topic := range topics {
		problems, err := p.topology.CheckRemovals(ctx, topic.Name)
		if err != nil {
			return err
		}
		if err := problems.Err(); err != nil {
			return err
		}
	}
	return nil
}

// checkMaps refuses static maps and fixed partitions that do not fit their topics.
func (p *pipeline) checkMaps(ctx context.Context, sources []*broker.Topic) error {
	problems := mapProblems(p.nodes, sources)
	for _, to := range p.config.To {
		if to.Nodes == nil && to.Partition == nil {
			continue
		}
		if name, fixed := to.Topic.Constant(); fixed {
			topic, err := p.cluster.Topic(ctx, name)
			if err != nil {
				return err
			}
			problems = append(problems, destinationProblems(to, topic)...)
		}
	}
	return problems.Err()
}

// seed commits from.start for every partition at the very first start, so that it is
// worked out only once. A partition that appears later is read from its beginning.
func (p *pipeline) seed(ctx context.Context, partitions []broker.Partition) error {
	moment := broker.LogEnd
	if !p.start.Time.IsZero() {
		moment = broker.At(p.start.Time)
	} else if !p.start.Latest {
		return nil
	}
	offsets, err := p.cluster.List(ctx, moment, partitions)
	if err != nil {
		return err
	}
	committed, err := p.cluster.Committed(ctx, p.group, partitions)
	if err != nil || len(committed) > 0 {
		return err
	}
	return p.cluster.Seed(ctx, p.group, offsets)
}

func (p *pipeline) findEnds(ctx context.Context, partitions []broker.Partition) (err error) {
	if p.nodes != nil {
		own := nodeTable(p.nodes)[p.node]
		partitions = slices.DeleteFunc(slices.Clone(partitions), func(q broker.Partition) bool { return !slices.Contains(own, q.Number) })
	}
	moment := broker.LogEnd
	if !p.until.IsZero() {
		moment = broker.At(p.until)
	}
	p.ends, err = p.cluster.List(ctx, moment, partitions)
	return err
}

// awaitEnd halts a bounded run once the whole group, not only this replica, is through.
func (p *pipeline) awaitEnd(ctx context.Context) {
	partitions := slices.Collect(maps.Keys(p.ends))
	starts, err := p.cluster.List(ctx, broker.LogStart, partitions)
	for done := false; err == nil && !done; {
		if err = outage.Sleep(ctx, 50*time.Millisecond); err == nil {
			done, err = p.reachedEnd(ctx, partitions, starts)
		}
	}
	if err == nil {
		err = errReachedEnd
	}
	p.halt(err)
}

func (p *pipeline) reachedEnd(ctx context.Context, partitions []broker.Partition, starts map[broker.Partition]int64) (bool, error) {
	committed, err := p.cluster.AllCommitted(ctx, p.group)
	if err != nil {
		return false, err
	}
	var left int64
	for _, partition := range partitions {
		left += max(p.ends[partition]-max(starts[partition], committed[partition].At), 0)
	}
	p.meter.remaining(left)
	if left > 0 {
		return false, nil
	}
	settled, err := p.job.settled(ctx)
	return settled && p.meter.settled(), err
}
