package stream

import (
	"context"
	"fmt"
	"slices"
	"time"

	"partitioner/broker"
	"partitioner/config"
	"partitioner/internal/outage"
)

// A GroupStatus is how a pipeline's whole group stands, as the brokers see it.
type GroupStatus struct {
	Pipeline string `json:"pipeline"`
	Group    string `json:"group"`
	// Rebalancing tells that owners are unknown for the moment.
	Rebalancing bool              `json:"rebalancing"`
	Nodes       []string          `json:"nodes"`
	Partitions  []PartitionStatus `json:"partitions"`
}

// A PartitionStatus is how one source partition stands.
type PartitionStatus struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	// Owner is the node that has the partition. If it is empty, Waiting says why.
	Owner   string `json:"owner"`
	Waiting string `json:"waiting,omitempty"`
	// Offset is the next to be read, and Lag how many follow it. Both count transaction markers.
	Offset       int64 `json:"offset"`
	Lag          int64 `json:"lag"`
	PendingJoins int64 `json:"pending_joins"`
}

// Status asks the brokers how each pipeline stands. It does not wait out an outage.
func Status(ctx context.Context, file *config.File) ([]GroupStatus, error) {
	cluster, err := broker.Connect(file.Kafka)
	if err != nil {
		return nil, err
	}
	defer cluster.Close()
	var statuses []GroupStatus
	for _, settings := range file.Pipelines {
		p := &pipeline{config: settings, cluster: cluster, group: settings.Group, nodes: settings.From.Nodes, sources: sourcesOf(file, settings)}
		status, err := p.status(outage.Impatient(ctx))
		if err != nil {
			return nil, fmt.Errorf("pipeline %s: %w", settings.Name, err)
		}
		statuses = append(statuses, status)
	}
	return statuses, nil
}

func (p *pipeline) status(ctx context.Context) (GroupStatus, error) {
	status := GroupStatus{Pipeline: p.config.Name, Group: p.group, Nodes: []string{}}
	topics, err := p.sources.topics(ctx, p.cluster)
	if err != nil {
		return status, err
	}
	partitions := partitionsOf(topics)
	peers, settled, err := p.cluster.Members(ctx, p.group)
	if err != nil {
		return status, err
	}
	committed, err := p.cluster.AllCommitted(ctx, p.group)
	if err != nil {
		return status, err
	}
	starts, err := p.cluster.List(ctx, broker.LogStart, partitions)
	if err != nil {
		return status, err
	}
	ends, err := p.cluster.List(ctx, broker.LogEnd, partitions)
	if err != nil {
		return status, err
	}
	owners := map[broker.Partition]string{}
	for _, peer := range peers {
		if settled {
			status.Nodes = append(status.Nodes, peer.Node)
		}
		for _, held := range peer.Holds {
			owners[held] = peer.Node
		}
	}
	slices.Sort(status.Nodes)
	status.Rebalancing = !settled
	for _, partition := range partitions {
		s := PartitionStatus{Topic: partition.Topic, Partition: partition.Number, Owner: owners[partition], Offset: starts[partition]}
		if offset, found := committed[partition]; found {
			s.Offset = offset.At
		}
		s.Lag = max(ends[partition]-s.Offset, 0)
		if s.Owner == "" {
			s.Waiting = p.whyUnowned(partition.Number, peers, settled)
		}
		status.Partitions = append(status.Partitions, s)
	}
	return status, countPendingJoins(status.Partitions, committed)
}

func (p *pipeline) whyUnowned(number int32, peers []broker.Peer, settled bool) string {
	const moving = "the group is rebalancing"
	if !settled {
		return moving
	}
	if len(peers) == 0 {
		peers = []broker.Peer{{Nodes: nodeTable(p.nodes)}}
		if p.nodes == nil {
			return "no replica is running"
		}
	}
	if !slices.ContainsFunc(peers, func(peer broker.Peer) bool { return peer.Nodes != nil }) {
		return moving
	}
	node, err := nodeOf(peers, number)
	switch {
	case err != nil:
		return err.Error()
	case slices.ContainsFunc(peers, func(peer broker.Peer) bool { return peer.Node == node }):
		return moving
	default:
		return "node " + node + " is down"
	}
}

// watch keeps the group's status for a monitor, and logs what a static map leaves unread.
func (p *pipeline) watch(ctx context.Context) {
	if p.nodes == nil && !p.meter.watched {
		return
	}
	warned := map[string]bool{}
	for pause := 500 * time.Millisecond; outage.Sleep(ctx, pause) == nil; pause = 2 * time.Second {
		status, err := p.status(outage.Impatient(ctx))
		if err != nil {
			continue // the pipeline meets the same fault, and reports it
		}
		p.meter.mu.Lock()
		p.meter.status = status
		p.meter.mu.Unlock()
		if p.nodes != nil && !status.Rebalancing {
			warned = p.warnOfMap(status, warned)
		}
	}
}

// warnOfMap logs each trouble once for as long as it lasts.
func (p *pipeline) warnOfMap(status GroupStatus, warned map[string]bool) map[string]bool {
	troubles := map[string]bool{}
	warn := func(key, message string, args ...any) {
		if troubles[key] = true; !warned[key] {
			p.log.Warn(message, args...)
		}
	}
	for _, s := range status.Partitions {
		if s.Owner == "" {
			warn(fmt.Sprint(s.Topic, s.Partition, s.Waiting), "a partition has no owner, and waits", "topic", s.Topic, "partition", s.Partition, "cause", s.Waiting)
		}
	}
	for i := 1; i < len(status.Nodes); i++ {
		if node := status.Nodes[i]; node == status.Nodes[i-1] {
			warn(node, "two replicas have one node name: the first keeps its partitions, and the other stands by", "node", node)
		}
	}
	return troubles
}
