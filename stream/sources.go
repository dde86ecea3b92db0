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
	// A pattern must not take in the pipelines' own topics, nor their state under any group, such as a backfill's.
	skipped, stateEndings []string
}

var errNoSource = errors.New("does not exist")

func sourcesOf(file *config.File, p *config.Pipeline) sources {
	s := sources{names: p.From.Topics, pattern: p.From.Matcher()}
	for _, other := range file.Pipelines {
		s.skipped, s.stateEndings = append(s.skipped, other.DeadLetters), append(s.stateEndings, other.StateTopics("")...)
	}
	for _, e := range p.Enrichments() {
		s.skipped = append(s.skipped, e.Request.Topic, e.Response.Topic, e.Response.Unmatched)
	}
	return s
}

func (s sources) has(topic string) bool {
	if s.pattern == nil {
		return slices.Contains(s.names, topic)
	}
	return s.pattern.MatchString(topic) && !strings.HasPrefix(topic, "__") && !slices.Contains(s.skipped, topic) &&
		!slices.ContainsFunc(s.stateEndings, func(ending string) bool { return strings.HasSuffix(topic, ending) })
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
