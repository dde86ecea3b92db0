package stream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"golang.org/x/sync/errgroup"

	"partitioner/broker"
	"partitioner/config"
	"partitioner/join"
	"partitioner/record"
	"partitioner/webcall"
)

func (s *joinStep) ownTopics() []string {
	return slices.DeleteFunc([]string{s.changelog, s.inbox, s.originals}, func(name string) bool { return name == "" })
}

// createTopics returns how many tasks the step's topics and the source make.
func (s *joinStep) createTopics(ctx context.Context, p *pipeline, source *broker.Topic) (tasks int32, _ error) {
	stem := p.group + "." + s.Name
	s.tag, s.changelog, s.catalog = join.TagOf(p.group, s.Name), stem+config.ChangelogSuffix, newCatalog(p, stem+config.CatalogSuffix)
	if s.HTTP == nil {
		s.inbox = stem + config.InboxSuffix
	}
	if s.Match != nil {
		s.originals = stem + config.OriginalsSuffix
	}
	group, ctx := errgroup.WithContext(ctx)
	own := make([]*broker.Topic, len(s.ownTopics()))
	for i, name := range s.ownTopics() {
		group.Go(func() (err error) {
			own[i], err = p.ensureStateTopic(ctx, name, source.Partitions)
			return err
		})
	}
	group.Go(func() error {
		_, err := p.ensureStateTopic(ctx, s.catalog.partition.Topic, 1)
		return err
	})
	if s.HTTP == nil {
		shared := map[string]config.Create{s.Response.Topic: {}, s.Response.Unmatched: {}, s.Request.Topic: s.Request.Create}
		delete(shared, "")
		for name, create := range shared {
			group.Go(func() error { return p.ensureLike(ctx, name, source, create) })
		}
	}
	if err := group.Wait(); err != nil {
		return 0, err
	}
	const sharedWith = 64 << 10 // the others in its record
	tasks, s.maxBody = source.Partitions, 2*record.MaxSize
	for _, topic := range own {
		tasks, s.maxBody = max(tasks, topic.Partitions), min(s.maxBody, topic.MaxBytes-sharedWith)
	}
	s.slots = own[len(own)-1].Partitions
	return tasks, nil
}

func (p *pipeline) ensureLike(ctx context.Context, name string, source *broker.Topic, create config.Create) error {
	if topic, err := p.cluster.Topic(ctx, name); topic != nil || err != nil {
		return err
	}
	if create.Disabled {
		return fmt.Errorf("topic %s does not exist, and create is false", name)
	}
	spec, err := p.specLike(ctx, source.Name, create)
	if err == nil {
		_, err = p.cluster.Create(ctx, name, spec)
	}
	return err
}

// ensureStateTopic returns a topic that only trimming shortens, and that takes the largest record that the cluster allows.
func (p *pipeline) ensureStateTopic(ctx context.Context, name string, partitions int32) (topic *broker.Topic, err error) {
	for _, maxBytes := range []int{2*record.MaxSize + 1<<20, 8 << 20, 1 << 20} {
		topic, err = p.ensureTopic(ctx, name, broker.TopicSpec{Partitions: partitions, Settings: map[string]string{
			"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1", "max.message.bytes": strconv.Itoa(maxBytes),
			"segment.bytes": strconv.Itoa(128 << 20), // trimming frees whole segments
		}})
		if !errors.Is(err, kerr.PolicyViolation) && !errors.Is(err, kerr.InvalidConfig) {
			break
		}
	}
	if err == nil && topic.Compacted {
		return nil, fmt.Errorf("topic %s is compacted, which would lose pending joins: set its cleanup.policy to delete", name)
	}
	return topic, err
}

// start settles what all replicas must agree on, and starts the step's work in the background.
func (s *joinStep) start(ctx context.Context, p *pipeline) (err error) {
	if s.HTTP != nil {
		s.callers = newCrew(ctx, 8*s.HTTP.Concurrency)
		if s.service, err = webcall.New(s.HTTP); err == nil {
			context.AfterFunc(ctx, s.service.Close)
		}
		return err
	}
	if s.Match != nil {
		if s.slots, err = agree(ctx, s.catalog, "slots", s.slots); err != nil {
			return err
		}
	}
	// No replica sends a request before it has come through here, so whichever was first listed ends that no response lies before.
	ends, err := p.listTopic(ctx, broker.LogEnd, s.Response.Topic)
	if err != nil {
		return err
	}
	starts := map[int32]int64{}
	for partition, end := range ends {
		starts[partition.Number] = end
	}
	if s.responseStarts, err = agree(ctx, s.catalog, "start of "+s.Response.Topic, starts); err != nil {
		return err
	}
	// A start beyond the end belongs to an earlier topic of this name.
	if ends, err = p.listTopic(ctx, broker.LogEnd, s.Response.Topic); err != nil {
		return err
	}
	maps.DeleteFunc(s.responseStarts, func(number int32, start int64) bool {
		return start > ends[broker.Partition{Topic: s.Response.Topic, Number: number}]
	})
	s.horizons = newHorizons(p, s)
	go s.horizons.run(ctx)
	return nil
}

// listTopic lists every partition that a topic has now.
func (p *pipeline) listTopic(ctx context.Context, moment broker.Moment, name string) (map[broker.Partition]int64, error) {
	topics, err := p.cluster.FreshTopics(ctx, name)
	if err != nil {
		return nil, err
	}
	if topics[0] == nil {
		return nil, fmt.Errorf("topic %s has been deleted", name)
	}
	return p.cluster.List(ctx, moment, topics[0].All())
}

// grow gives every step a changelog and an inbox for so many tasks.
func (j *joining) grow(ctx context.Context, tasks int32) error {
	for _, step := range j.steps {
		for _, name := range step.ownTopics() {
			topic, err := j.pipeline.cluster.Topic(ctx, name)
			if err == nil && topic != nil && topic.Partitions < tasks && name != step.originals {
				_, err = j.pipeline.cluster.Grow(ctx, name, tasks)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// skipStaleResponses moves a stopped group that waits for nothing past the responses that
// retention has deleted since, or in a replay or a backfill past all that went to others.
func (j *joining) skipStaleResponses(ctx context.Context, topics []string) error {
	p, skips := j.pipeline, map[broker.Partition]int64{}
	for _, name := range topics {
		ends, err := p.listTopic(ctx, broker.LogEnd, name)
		if err != nil {
			return err
		}
		partitions := slices.Collect(maps.Keys(ends))
		starts, err := p.cluster.List(ctx, broker.LogStart, partitions)
		if err != nil {
			return err
		}
		committed, err := p.cluster.AllCommitted(ctx, p.group)
		if err != nil {
			return err
		}
		for partition, end := range ends {
			if offset, found := committed[partition]; found && (offset.At < starts[partition] || p.group != p.config.Group) {
				skips[partition] = end
			}
		}
	}
	if len(skips) == 0 {
		return nil
	}
	// In this order: whoever joins from now on sends requests whose responses lie past the ends.
	if peers, _, err := p.cluster.Members(ctx, p.group); err != nil || len(peers) > 0 {
		return err
	}
	if waiting, err := p.waitingJoins(ctx, nil); err != nil || len(waiting) > 0 {
		return err
	}
	return p.cluster.Seed(ctx, p.group, skips)
}
