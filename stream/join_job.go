package stream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"
	"golang.org/x/sync/errgroup"

	"partitioner/broker"
	"partitioner/config"
	"partitioner/join"
	"partitioner/record"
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
	if waiting, err := p.waitingJoins(ctx); err != nil || len(waiting) > 0 {
		return err
	}
	return p.cluster.Seed(ctx, p.group, skips)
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
	if waiting, err := j.pipeline.waitingJoins(ctx); err != nil || len(waiting) > 0 {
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
