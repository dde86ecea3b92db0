package broker

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"partitioner/internal/outage"
)

const (
	refreshEvery = 15 * time.Second
	noLeader     = -1
)

// A Topic is what was last known of a topic. It is immutable.
type Topic struct {
	Name       string
	Partitions int32
	Settings

	id      [16]byte
	leaders []int32 // empty for a topic that was only just created
	loaded  time.Time
}

// All lists the topic's partitions.
func (t *Topic) All() []Partition {
	partitions := make([]Partition, t.Partitions)
	for i := range partitions {
		partitions[i] = Partition{t.Name, int32(i)}
	}
	return partitions
}

// Age tells how old this knowledge is.
func (t *Topic) Age() time.Duration { return time.Since(t.loaded) }

type knownTopic struct {
	*Topic
	used bool // since the last refresh; the rest are forgotten
}

// Topic returns a topic as it was at most a few seconds ago, or nil if it does not exist.
func (c *Cluster) Topic(ctx context.Context, name string) (*Topic, error) {
	if t := c.Known(name); t != nil {
		return t, nil
	}
	topics, err := c.FreshTopics(ctx, name)
	return topics[0], err
}

// FreshTopics is Topic without the cache, for one or more names.
func (c *Cluster) FreshTopics(ctx context.Context, names ...string) ([]*Topic, error) {
	err := ask(ctx, "describing topic "+strings.Join(names[:min(len(names), 5)], ", "), func() error { return c.load(ctx, true, names...) })
	topics := make([]*Topic, len(names))
	for i, name := range names {
		topics[i] = c.Known(name)
	}
	return topics, err
}

// TopicNames lists the topics that may be described, other than Kafka's own.
func (c *Cluster) TopicNames(ctx context.Context) (names []string, err error) {
	err = ask(ctx, "listing topics", func() error {
		resp, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, c.client)
		if err != nil {
			return err
		}
		for _, t := range resp.Topics {
			if !t.IsInternal && t.Topic != nil {
				names = append(names, *t.Topic)
			}
		}
		return nil
	})
	slices.Sort(names)
	return names, err
}

// Known is Topic without asking: it returns nil if the topic is not in the cache.
func (c *Cluster) Known(name string) *Topic {
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.topics[name]
	if known == nil {
		return nil
	}
	known.used = true
	return known.Topic
}

// leader returns the broker that leads p, as far as is known, and the id of p's topic.
func (c *Cluster) leader(p Partition) (node int32, topicID [16]byte) {
	t := c.Known(p.Topic)
	if t == nil || int(p.Number) >= len(t.leaders) {
		return noLeader, topicID
	}
	return t.leaders[p.Number], t.id
}

func (c *Cluster) metadata(ctx context.Context, names []string, operations bool) ([]kmsg.MetadataResponseTopic, error) {
	req := kmsg.NewPtrMetadataRequest()
	req.IncludeTopicAuthorizedOperations = operations
	for _, name := range names {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	resp, err := req.RequestWith(ctx, c.client)
	if err != nil {
		return nil, err
	}
	return resp.Topics, nil
}

// load reads the topics' leaders, and their settings if asked to or if those are unknown.
func (c *Cluster) load(ctx context.Context, settings bool, names ...string) error {
	described, err := c.metadata(ctx, names, false)
	if err != nil {
		return err
	}
	found := map[string]*Topic{}
	var gone, unread []string
	for _, d := range described {
		switch err := kerr.ErrorForCode(d.ErrorCode); {
		case errors.Is(err, kerr.UnknownTopicOrPartition):
			gone = append(gone, *d.Topic)
			continue
		case err != nil:
			return err
		}
		t := describedTopic(d)
		if old := c.Known(t.Name); old != nil && !settings {
			t.Settings = old.Settings
		} else {
			unread = append(unread, t.Name)
		}
		found[t.Name] = t
	}
	if err := c.loadSettings(ctx, found, unread); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range gone {
		// Brokers learn of a new topic a moment after its creator does.
		if old := c.topics[name]; old != nil && (len(old.leaders) > 0 || old.Age() > refreshEvery) {
			delete(c.topics, name)
		}
	}
	for name, t := range found {
		if limit, learnt := c.limits[name]; learnt && limit.setting == t.maxBytesSetting {
			t.MaxBytes = limit.bytes
		}
		c.topics[name] = &knownTopic{Topic: t}
	}
	return nil
}

func describedTopic(d kmsg.MetadataResponseTopic) *Topic {
	t := &Topic{
		Name: *d.Topic, Partitions: int32(len(d.Partitions)), Settings: defaultSettings,
		id: d.TopicID, leaders: slices.Repeat([]int32{noLeader}, len(d.Partitions)), loaded: time.Now(),
	}
	for _, p := range d.Partitions {
		if p.Partition < t.Partitions {
			t.leaders[p.Partition] = p.Leader
		}
	}
	return t
}

func (c *Cluster) keepTopicsFresh(ctx context.Context) {
	for outage.Sleep(ctx, refreshEvery) == nil {
		var names []string
		c.mu.Lock()
		for name, known := range c.topics {
			if known.used {
				names = append(names, name)
			} else if known.Age() > refreshEvery {
				delete(c.topics, name)
			}
		}
		c.mu.Unlock()
		if len(names) > 0 {
			_ = c.load(ctx, true, names...) // whoever needs a topic meets the same fault, and reports it
		}
	}
}

func (c *Cluster) forget(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.topics, name)
}

// doubtLeader forgets who leads p, until its topic is loaded again.
func (c *Cluster) doubtLeader(p Partition) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.topics[p.Topic]; known != nil && int(p.Number) < len(known.leaders) {
		doubted := *known.Topic
		doubted.leaders = slices.Clone(doubted.leaders)
		doubted.leaders[p.Number] = noLeader
		known.Topic = &doubted
	}
}
