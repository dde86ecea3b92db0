package broker

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// An Identity is what a replica tells the rest of its group about itself.
// Replicas of different releases read each other's, so only ever add to it.
type Identity struct {
	Node string `json:"node"`
	// Nodes is the static map as this replica has it, or nil if it has none.
	Nodes map[string][]int32 `json:"nodes,omitempty"`
	// Together asks for partition N of all topics, other than those in Alone, to have one owner.
	Together bool     `json:"together,omitempty"`
	Alone    []string `json:"alone,omitempty"`
	// Since is when the replica joined, in milliseconds.
	Since           int64  `json:"since"`
	TransactionalID string `json:"transactional_id"`
}

// A Peer is one member of a group.
type Peer struct {
	Identity
	MemberID string
	Topics   []string
	// Holds are the partitions that it has, or while planning those that it claims.
	Holds []Partition
	// Generation is when its claims were made.
	Generation int32
}

// A Planner returns the index of the peer that each partition should go to, given
// each topic's partition count. A partition that it leaves out has no owner.
type Planner func(peers []Peer, topics map[string]int32) map[Partition]int

// balancer is cooperative: only the partitions that move are stopped.
type balancer struct {
	identity Identity
	plan     Planner
}

func (*balancer) ProtocolName() string { return "partitioner" }
func (*balancer) IsCooperative() bool  { return true }

func (*balancer) ParseSyncAssignment(assignment []byte) (map[string][]int32, error) {
	return kgo.ParseConsumerSyncAssignment(assignment)
}

func (b *balancer) JoinGroupMetadata(topics []string, held map[string][]int32, generation int32) []byte {
	meta := kmsg.NewConsumerMemberMetadata()
	meta.Version, meta.Topics, meta.Generation = 3, topics, generation
	meta.UserData, _ = json.Marshal(b.identity) // strings and numbers cannot fail
	for topic, numbers := range held {
		meta.OwnedPartitions = append(meta.OwnedPartitions, kmsg.ConsumerMemberMetadataOwnedPartition{Topic: topic, Partitions: numbers})
	}
	return meta.AppendTo(nil)
}

func (b *balancer) MemberBalancer(members []kmsg.JoinGroupResponseMember) (kgo.GroupMemberBalancer, map[string]struct{}, error) {
	consumers, err := kgo.NewConsumerBalancer(b, members)
	return consumers, consumers.MemberTopics(), err
}

func (b *balancer) Balance(consumers *kgo.ConsumerBalancer, topics map[string]int32) kgo.IntoSyncAssignment {
	var peers []Peer
	consumers.EachMember(func(member *kmsg.JoinGroupResponseMember, meta *kmsg.ConsumerMemberMetadata) {
		peer := newPeer(member.MemberID, meta)
		for _, owned := range meta.OwnedPartitions {
			peer.hold(owned.Topic, owned.Partitions)
		}
		peers = append(peers, peer)
	})
	plan := consumers.NewPlan()
	for p, index := range b.plan(peers, topics) {
		member, _ := consumers.MemberAt(index)
		plan.AddPartition(member, p.Topic, p.Number)
	}
	plan.AdjustCooperative(consumers)
	return plan
}

func newPeer(memberID string, meta *kmsg.ConsumerMemberMetadata) Peer {
	peer := Peer{MemberID: memberID, Topics: meta.Topics, Generation: meta.Generation}
	_ = json.Unmarshal(meta.UserData, &peer.Identity) // another kind of consumer has no identity
	return peer
}

func (p *Peer) hold(topic string, numbers []int32) {
	for _, number := range numbers {
		p.Holds = append(p.Holds, Partition{topic, number})
	}
}

// Members describes a group. During a rebalance it is not settled, and its members hold nothing.
func (c *Cluster) Members(ctx context.Context, group string) (peers []Peer, settled bool, err error) {
	err = c.askCoordinator(ctx, group, "describing", func() error {
		groups, err := c.admin.DescribeGroups(ctx, group)
		if err != nil {
			return err
		}
		described := groups[group]
		if described.Err != nil && !errors.Is(described.Err, kerr.GroupIDNotFound) {
			return described.Err
		}
		settled = described.State == "Stable" || len(described.Members) == 0
		for _, member := range described.Members {
			peer := Peer{MemberID: member.MemberID}
			if meta, ok := member.Join.AsConsumer(); ok {
				peer = newPeer(member.MemberID, meta)
			}
			if assigned, ok := member.Assigned.AsConsumer(); ok {
				for _, t := range assigned.Topics {
					peer.hold(t.Topic, t.Partitions)
				}
			}
			peers = append(peers, peer)
		}
		return nil
	})
	return peers, settled, err
}
