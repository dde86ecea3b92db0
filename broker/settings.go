package broker

import (
	"context"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Settings are those of a topic that decide which records it accepts.
type Settings struct {
	// MaxBytes is the size of the largest batch.
	MaxBytes      int
	CleanupPolicy string
	Compacted     bool

	maxBytesSetting int
	// before and after are how many milliseconds a timestamp may be from the broker's clock, unless it stamps records itself.
	before, after int64
	stamps        bool
}

const defaultMaxBytes = 1<<20 + 12

// defaultSettings are assumed where a topic's may not be read. The broker still has the last word on each batch.
var defaultSettings = Settings{MaxBytes: defaultMaxBytes, maxBytesSetting: defaultMaxBytes, before: math.MaxInt64, after: math.MaxInt64}

const (
	maxBytesName  = "max.message.bytes"
	cleanupName   = "cleanup.policy"
	beforeName    = "message.timestamp.before.max.ms"
	afterName     = "message.timestamp.after.max.ms"
	timestampName = "message.timestamp.type"
)

func (c *Cluster) loadSettings(ctx context.Context, topics map[string]*Topic, names []string) error {
	if len(names) == 0 {
		return nil
	}
	req := kmsg.NewPtrDescribeConfigsRequest()
	for _, name := range names {
		req.Resources = append(req.Resources, kmsg.DescribeConfigsRequestResource{
			ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: name,
			ConfigNames: []string{maxBytesName, cleanupName, beforeName, afterName, timestampName},
		})
	}
	resp, err := req.RequestWith(ctx, c.client)
	if err != nil {
		return err
	}
	for _, resource := range resp.Resources {
		for _, setting := range resource.Configs {
			topics[resource.ResourceName].apply(setting.Name, orEmpty(setting.Value))
		}
	}
	return nil
}

func (s *Settings) apply(name, value string) {
	number, err := strconv.ParseInt(value, 10, 64)
	switch {
	case name == cleanupName:
		s.CleanupPolicy, s.Compacted = value, strings.Contains(value, "compact")
	case name == timestampName:
		s.stamps = value == "LogAppendTime"
	case err != nil:
	case name == maxBytesName:
		s.MaxBytes, s.maxBytesSetting = int(number), int(number)
	case name == beforeName:
		s.before = number
	case name == afterName:
		s.after = number
	}
}

// Accepts reports false for a timestamp that the topic is sure to refuse. Clocks differ, so close cases are left to the broker.
func (t *Topic) Accepts(timestamp int64) bool {
	const none, margin = -1, int64(time.Minute / time.Millisecond)
	ahead := timestamp - t.loaded.UnixMilli()
	if t.stamps || timestamp == none || -ahead-margin <= t.before && ahead-margin <= t.after {
		return true
	}
	return ahead > 0 && timestamp-time.Now().UnixMilli()-margin <= t.after
}
