package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"partitioner/internal/outage"
)

// A TopicSpec says how to create a topic. Replication 0 means the broker's default.
type TopicSpec struct {
	Partitions  int32
	Replication int16
	Settings    map[string]string
}

func (s TopicSpec) forAdmin() (replication int16, settings map[string]*string) {
	settings = map[string]*string{}
	for key, value := range s.Settings {
		settings[key] = &value
	}
	return cmp.Or(s.Replication, -1), settings
}

// Create makes a topic. It is no error that another replica was quicker.
func (c *Cluster) Create(ctx context.Context, name string, spec TopicSpec) (*Topic, error) {
	replication, settings := spec.forAdmin()
	err := ask(ctx, "creating topic "+name, func() error {
		created, err := c.admin.CreateTopic(ctx, spec.Partitions, replication, settings, name)
		if errors.Is(err, kerr.TopicAlreadyExists) {
			return c.loadExisting(ctx, name)
		}
		if err != nil {
			return withMessage(err, created.ErrMessage)
		}
		t := &Topic{Name: name, Partitions: spec.Partitions, Settings: defaultSettings, loaded: time.Now()}
		for key, setting := range created.Configs {
			t.apply(key, orEmpty(setting.Value))
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.topics[name] = &knownTopic{Topic: t, used: true}
		return nil
	})
	return c.Known(name), err
}

// loadExisting gives brokers a moment to hear of a topic, so that this is not reported as an outage.
func (c *Cluster) loadExisting(ctx context.Context, name string) error {
	for range 20 {
		if err := c.load(ctx, true, name); err != nil || c.Known(name) != nil {
			return err
		}
		if err := outage.Sleep(ctx, 25*time.Millisecond); err != nil {
			return err
		}
	}
	return kerr.UnknownTopicOrPartition
}

// Grow gives a topic at least the given number of partitions.
func (c *Cluster) Grow(ctx context.Context, name string, partitions int32) (*Topic, error) {
	err := ask(ctx, "adding partitions to "+name, func() error {
		grown, err := c.admin.UpdatePartitions(ctx, int(partitions), name)
		if err == nil && !errors.Is(grown[name].Err, kerr.InvalidPartitions) { // which means that it has enough
			err = withMessage(grown[name].Err, grown[name].ErrMessage)
		}
		if err == nil {
			err = c.load(ctx, false, name)
		}
		if t := c.Known(name); err == nil && (t == nil || t.Partitions < partitions) {
			return errors.New("the new partitions are not known yet")
		}
		return err
	})
	return c.Known(name), err
}

// Trim deletes the records of p that lie below offset.
func (c *Cluster) Trim(ctx context.Context, p Partition, offset int64) error {
	return ask(ctx, "trimming "+p.String(), func() error {
		var below kadm.Offsets
		below.AddOffset(p.Topic, p.Number, offset, -1)
		deleted, err := c.admin.DeleteRecords(ctx, below)
		if err != nil {
			return err
		}
		return deleted.Error()
	})
}

func withMessage(err error, message string) error {
	if code, ok := errors.AsType[*kerr.Error](err); ok && message != "" {
		return fmt.Errorf("%w: %s", shortCode{code}, message)
	}
	return err
}
