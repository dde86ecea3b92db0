package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"partitioner/broker"
	"partitioner/config"
	"partitioner/topology"
)

// creations limits how many topics a pipeline's data may call into being.
type creations struct {
	mu    sync.Mutex
	times []time.Time // those of the last hour
}

func (p *pipeline) createDestination(ctx context.Context, source string, out *topology.Output) (*broker.Topic, error) {
	if out.Destination == nil || out.Destination.Index < 0 {
		return nil, fmt.Errorf("topic %s has been deleted", out.Topic)
	}
	to := p.config.To[out.Destination.Index]
	_, fixed := to.Topic.Constant()
	name := p.quotable(out.Topic, to.Topic)
	if to.Create.Disabled {
		if fixed {
			return nil, fmt.Errorf("topic %s does not exist, and create is false", out.Topic)
		}
		return nil, topology.Bad(topology.BadName, "topic %s does not exist, and create is false", name)
	}
	c := &p.creations
	c.mu.Lock() // also keeps two workers from creating, and counting, one topic twice
	defer c.mu.Unlock()
	if topic := p.cluster.Known(out.Topic); topic != nil {
		return topic, nil
	}
	for len(c.times) > 0 && time.Since(c.times[0]) > time.Hour {
		c.times = c.times[1:]
	}
	if !fixed && len(c.times) >= p.config.MaxNewTopics {
		return nil, topology.Bad(topology.BadName, "topic %s would be more than max_new_topics (%d) in an hour", name, p.config.MaxNewTopics)
	}
	spec, err := p.specLike(ctx, source, to.Create)
	if err != nil {
		return nil, err
	}
	if to.Nodes != nil && to.Create.Partitions == 0 {
		spec.Partitions = to.Nodes.Partitions()
	}
	if like := p.cluster.Known(source); like != nil && like.Compacted && out.Destination.KeepsKeys {
		spec.Settings["cleanup.policy"] = cmp.Or(spec.Settings["cleanup.policy"], like.CleanupPolicy)
	}
	topic, err := p.cluster.Create(ctx, out.Topic, spec)
	if errors.Is(err, kerr.InvalidTopicException) && !fixed {
		return nil, topology.Bad(topology.BadName, "Kafka refuses to create topic %s: one may exist that differs only in '.' and '_'", name)
	}
	if err != nil {
		return nil, err
	}
	if !fixed {
		c.times = append(c.times, time.Now())
	}
	p.log.Info("created a topic", "topic", out.Topic, "partitions", topic.Partitions)
	return topic, nil
}

// specLike fills in what create leaves out: a topic gets as many partitions as the source has.
func (p *pipeline) specLike(ctx context.Context, source string, create config.Create) (broker.TopicSpec, error) {
	spec := broker.TopicSpec{Partitions: max(create.Partitions, 1), Replication: create.Replication, Settings: map[string]string{}}
	maps.Copy(spec.Settings, create.Config)
	like, err := p.cluster.Topic(ctx, source)
	if like != nil && create.Partitions == 0 {
		spec.Partitions = like.Partitions
	}
	return spec, err
}

// ensureTopic returns one of the pipeline's own topics, and creates it if it is missing.
func (p *pipeline) ensureTopic(ctx context.Context, name string, spec broker.TopicSpec) (*broker.Topic, error) {
	topic, err := p.cluster.Topic(ctx, name)
	if topic != nil || err != nil {
		return topic, err
	}
	return p.cluster.Create(ctx, name, spec)
}

// quotable returns a topic's name, or its template if reasons may quote no values.
func (p *pipeline) quotable(topic string, template *config.Template) string {
	if p.topology.Redacts() {
		return template.String()
	}
	return topic
}
