package stream

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"partitioner/broker"
	"partitioner/config"
	"partitioner/join"
)

// checkpointsIn returns the checkpoints among a group's offsets.
func checkpointsIn(committed broker.Offsets) (map[broker.Partition]join.Checkpoint, error) {
	checkpoints := map[broker.Partition]join.Checkpoint{}
	for partition, offset := range committed {
		if strings.HasSuffix(partition.Topic, config.ChangelogSuffix) && join.IsCheckpoint(offset.Metadata) {
			checkpoint, err := join.ParseCheckpoint(offset.At, offset.Metadata)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", partition, err)
			}
			checkpoints[partition] = checkpoint
		}
	}
	return checkpoints, nil
}

// countPendingJoins gives each partition number's pending joins to the first source partition that has it.
func countPendingJoins(statuses []PartitionStatus, committed broker.Offsets) error {
	checkpoints, err := checkpointsIn(committed)
	pending := map[int32]int64{}
	for partition, checkpoint := range checkpoints {
		pending[partition.Number] += int64(checkpoint.Pending)
	}
	for i := range statuses {
		statuses[i].PendingJoins = pending[statuses[i].Partition]
		delete(pending, statuses[i].Partition)
	}
	return err
}

// waitingJoins returns, by name, the mode of each enrich step for which the group has read originals that have no outcome yet.
// Unless only is nil, it looks at just those partitions of a changelog.
func (p *pipeline) waitingJoins(ctx context.Context, only []int32) (map[string]string, error) {
	committed, err := p.cluster.AllCommitted(ctx, p.group)
	if err != nil {
		return nil, err
	}
	checkpoints, err := checkpointsIn(committed)
	if err != nil {
		return nil, err
	}
	nameOf := func(topic, suffix string) string {
		return strings.TrimSuffix(strings.TrimPrefix(topic, p.group+"."), suffix)
	}
	waiting, matching := map[string]string{}, map[string]bool{}
	for partition, checkpoint := range checkpoints {
		name := nameOf(partition.Topic, config.ChangelogSuffix)
		if checkpoint.Pending > 0 && (only == nil || slices.Contains(only, partition.Number)) {
			waiting[name] = checkpoint.Mode
		}
		if checkpoint.Mode == matchMode {
			matching[name] = true
		}
	}
	// Listed after the offsets were read, so that no original is between the two.
	for name := range matching {
		topic, err := p.cluster.Topic(ctx, p.group+"."+name+config.OriginalsSuffix)
		if err != nil {
			return nil, err
		}
		if topic == nil || waiting[name] != "" {
			continue
		}
		ends, err := p.cluster.List(ctx, broker.LogEnd, topic.All())
		if err != nil {
			return nil, err
		}
		for partition, end := range ends {
			if committed[partition].At < end {
				waiting[name] = matchMode
			}
		}
	}
	return waiting, nil
}

// refuseAbandonedJoins stops a pipeline whose config has no place for joins that are still pending.
func (p *pipeline) refuseAbandonedJoins(ctx context.Context) error {
	waiting, err := p.waitingJoins(ctx, nil)
	if err != nil {
		return err
	}
	steps := p.config.Enrichments()
	for _, name := range slices.Sorted(maps.Keys(waiting)) {
		change := "has been removed or renamed"
		if i := slices.IndexFunc(steps, func(step *config.Enrich) bool { return step.Name == name }); i >= 0 {
			if modeOf(steps[i]) == waiting[name] {
				continue
			}
			change = fmt.Sprintf("has changed from pairing by %s to pairing by %s", waiting[name], modeOf(steps[i]))
		}
		return fmt.Errorf("enrich %q has pending joins, and %s: put it back as it was until `partitioner status` shows none, "+
			"or give those records up by deleting the topics %s.%s.*", name, change, p.group, name)
	}
	return nil
}
