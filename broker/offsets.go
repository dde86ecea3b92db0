package broker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// An Offset is a group's place in a partition: the next record to read.
type Offset struct {
	At       int64
	Metadata string
}

// Offsets holds a group's places. A partition that it never committed is absent.
type Offsets map[Partition]Offset

// A Moment picks an offset in each partition's log.
type Moment int64

// The moments that are not times.
const (
	LogEnd   Moment = -1 // the high watermark, which open transactions do not hold back
	LogStart Moment = -2
	// StableEnd is as far as a read-committed reader gets now.
	StableEnd Moment = math.MinInt64
)

// At picks the first record at or after t, or the log's end if there is none.
func At(t time.Time) Moment { return Moment(max(t.UnixMilli(), 0)) }

// List returns each partition's offset at a moment.
func (c *Cluster) List(ctx context.Context, moment Moment, partitions []Partition) (map[Partition]int64, error) {
	offsets := map[Partition]int64{}
	if len(partitions) == 0 {
		return offsets, nil
	}
	req := kmsg.NewPtrListOffsetsRequest()
	if moment == StableEnd {
		moment, req.IsolationLevel = LogEnd, 1
	}
	for topic, numbers := range byTopic(partitions) {
		asked := kmsg.ListOffsetsRequestTopic{Topic: topic}
		for _, number := range numbers {
			p := kmsg.NewListOffsetsRequestTopicPartition()
			p.Partition, p.Timestamp = number, int64(moment)
			asked.Partitions = append(asked.Partitions, p)
		}
		req.Topics = append(req.Topics, asked)
	}
	var pastEnd []Partition
	err := askSoon(ctx, "listing offsets", func() error {
		resp, err := req.RequestWith(ctx, c.client)
		if err != nil {
			return err
		}
		pastEnd = nil
		for _, t := range resp.Topics {
			for _, p := range t.Partitions {
				if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
					return fmt.Errorf("%s: %w", Partition{t.Topic, p.Partition}, err)
				}
				if offsets[Partition{t.Topic, p.Partition}] = p.Offset; p.Offset < 0 && moment >= 0 {
					pastEnd = append(pastEnd, Partition{t.Topic, p.Partition})
				}
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	ends, err := c.List(ctx, LogEnd, pastEnd)
	maps.Copy(offsets, ends)
	return offsets, err
}

// Committed returns a group's offsets in the partitions, once no transaction is about to change them.
func (c *Cluster) Committed(ctx context.Context, group string, partitions []Partition) (Offsets, error) {
	if len(partitions) == 0 {
		return Offsets{}, nil
	}
	// The partitions are named, since a request for all leaves out those whose first commit is pending.
	asked := kmsg.NewOffsetFetchRequestGroup()
	asked.Group = group
	for topic, numbers := range byTopic(partitions) {
		asked.Topics = append(asked.Topics, kmsg.OffsetFetchRequestGroupTopic{Topic: topic, Partitions: numbers})
	}
	return c.fetchOffsets(ctx, asked, true)
}

// AllCommitted returns all of a group's offsets as they stand, for reports.
func (c *Cluster) AllCommitted(ctx context.Context, group string) (Offsets, error) {
	asked := kmsg.NewOffsetFetchRequestGroup()
	asked.Group = group
	return c.fetchOffsets(ctx, asked, false)
}

func (c *Cluster) fetchOffsets(ctx context.Context, asked kmsg.OffsetFetchRequestGroup, stable bool) (Offsets, error) {
	offsets := Offsets{}
	err := c.askCoordinator(ctx, asked.Group, "reading the offsets of", func() error {
		req := kmsg.NewPtrOffsetFetchRequest()
		req.RequireStable, req.Groups = stable, []kmsg.OffsetFetchRequestGroup{asked}
		resp, err := req.RequestWith(ctx, c.client)
		if err != nil {
			return err
		}
		for _, g := range resp.Groups {
			if err := kerr.ErrorForCode(g.ErrorCode); err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
				return err
			}
			for _, t := range g.Topics {
				for _, p := range t.Partitions {
					if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
						return err
					}
					if p.Offset >= 0 {
						offsets[Partition{t.Topic, p.Partition}] = Offset{p.Offset, orEmpty(p.Metadata)}
					}
				}
			}
		}
		return nil
	})
	return offsets, err
}

// Seed gives a group its first offsets. It does nothing once the group has a member.
func (c *Cluster) Seed(ctx context.Context, group string, at map[Partition]int64) error {
	var offsets kadm.Offsets
	for p, offset := range at {
		offsets.AddOffset(p.Topic, p.Number, offset, -1)
	}
	return askSoon(ctx, "setting the first offsets of group "+group, func() error {
		committed, err := c.admin.CommitOffsets(ctx, group, offsets)
		if err == nil {
			err = committed.Error()
		}
		if errors.Is(err, kerr.UnknownMemberID) || errors.Is(err, kerr.IllegalGeneration) || errors.Is(err, kerr.RebalanceInProgress) {
			return nil
		}
		return err
	})
}

// askSoon is ask for requests that a healthy broker often puts off for a moment.
func askSoon(ctx context.Context, doing string, request func() error) error {
	return ask(ctx, doing, func() error {
		soon, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		return insist(soon, answeredLater, request)
	})
}

// askCoordinator is askSoon for requests that franz-go splits by group. For those it keeps
// dialling a coordinator that has died, while any plain group request makes it look for the new one.
func (c *Cluster) askCoordinator(ctx context.Context, group, doing string, request func() error) error {
	return askSoon(ctx, doing+" group "+group, func() error {
		err := request()
		if _, answered := errors.AsType[*kerr.Error](err); err != nil && !answered {
			_, _ = (&kmsg.HeartbeatRequest{Group: group, Generation: -1}).RequestWith(ctx, c.client) // of no member, so it changes nothing
		}
		return err
	})
}

func byTopic(partitions []Partition) map[string][]int32 {
	topics := map[string][]int32{}
	for _, p := range partitions {
		topics[p.Topic] = append(topics[p.Topic], p.Number)
	}
	return topics
}

func orEmpty(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}
