package stream

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"partitioner/broker"
	"partitioner/config"
)

// sources are the topics that a pipeline's records come from.
type sources struct {
	names   []string
	pattern *regexp.Regexp
	// own are the pipeline's topics and its groups, which a pattern must not take in.
	own []string
}

var errNoSource = errors.New("does not exist")

func sourcesOf(p *config.Pipeline) sources {
	s := sources{names: p.From.Topics, own: []string{p.DeadLetters}}
	if p.From.Pattern == "" {
		return s
	}
	s.pattern = regexp.MustCompile("^(?:" + p.From.Pattern + ")$") // config has compiled it
	for _, step := range p.Steps {
		if e := step.Enrich; e != nil {
			s.own = append(s.own, e.Request.Topic, e.Response.Topic, e.Response.Unmatched)
		}
	}
	return s
}

// internalTopic matches Kafka's own topics, and those that any pipeline keeps its state in.
var internalTopic = regexp.MustCompile(`^__|\.(inbox|changelog|originals|catalog|manifests)$`)

func (s sources) has(topic string) bool {
	if s.pattern == nil {
		return slices.Contains(s.names, topic)
	}
	return s.pattern.MatchString(topic) && !slices.Contains(s.own, topic) && !internalTopic.MatchString(topic)
}

// topics returns the source topics as they are now. At least one must exist.
func (s sources) topics(ctx context.Context, cluster *broker.Cluster) ([]*broker.Topic, error) {
	names := s.names
	if s.pattern != nil {
		all, err := cluster.TopicNames(ctx)
		if err != nil {
			return nil, err
		}
		if names = slices.DeleteFunc(all, func(name string) bool { return !s.has(name) }); len(names) == 0 {
			return nil, fmt.Errorf("a topic that matches %s %w", s.pattern, errNoSource)
		}
	}
	topics, err := cluster.FreshTopics(ctx, names...)
	if missing := slices.Index(topics, nil); err == nil && missing >= 0 {
		return nil, fmt.Errorf("topic %s %w", names[missing], errNoSource)
	}
	return topics, err
}

func partitionsOf(topics []*broker.Topic) (partitions []broker.Partition) {
	for _, topic := range topics {
		partitions = append(partitions, topic.All()...)
	}
	return partitions
}

// describePartitions lists the sources among sorted partitions, as in "orders[0,3]".
func describePartitions(partitions []broker.Partition, s sources) string {
	var text strings.Builder
	topic := ""
	for _, p := range partitions {
		switch {
		case !s.has(p.Topic):
		case p.Topic == topic:
			fmt.Fprintf(&text, ",%d", p.Number)
		default:
			fmt.Fprintf(&text, "] %s[%d", p.Topic, p.Number)
			topic = p.Topic
		}
	}
	if topic == "" {
		return "none"
	}
	return text.String()[len("] "):] + "]"
}
