package stream

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"partitioner/broker"
)

// rebalance gives each peer what the plan says, and returns how many partitions changed hands.
func rebalance(peers []broker.Peer, topics map[string]int32) (moved int) {
	plan := (&pipeline{sources: sources{names: []string{"in", "more"}}}).plan(peers, topics)
	for i := range peers {
		for _, p := range peers[i].Holds {
			if owner, owned := plan[p]; !owned || owner != i {
				moved++
			}
		}
		peers[i].Holds = nil
	}
	for p, i := range plan {
		peers[i].Holds = append(peers[i].Holds, p)
		slices.SortFunc(peers[i].Holds, broker.Partition.Compare)
	}
	return moved
}

func TestScalingMovesAsFewPartitionsAsItCan(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 200 {
		topics := map[string]int32{"in": 1 + r.Int32N(30), "more": r.Int32N(4)}
		total := int(topics["in"] + topics["more"])
		var peers []broker.Peer
		for range 12 {
			fewest := 0
			if len(peers) > 1 && r.IntN(3) == 0 {
				gone := r.IntN(len(peers))
				peers = slices.Delete(peers, gone, gone+1)
			} else {
				peers = slices.Insert(peers, r.IntN(len(peers)+1), broker.Peer{Topics: []string{"in", "more"}})
				if len(peers) > 1 {
					fewest = total / len(peers)
				}
			}
			if moved := rebalance(peers, topics); moved != fewest {
				t.Fatalf("%v over %d peers: moved %d, want %d", topics, len(peers), moved, fewest)
			}
			held := 0
			for _, peer := range peers {
				if held += len(peer.Holds); len(peer.Holds) < total/len(peers) || len(peer.Holds) > total/len(peers)+1 {
					t.Fatalf("%v: one of %d peers holds %d", topics, len(peers), len(peer.Holds))
				}
			}
			if held != total {
				t.Fatalf("%d of %d partitions are held", held, total)
			}
		}
	}
}

func TestPlans(t *testing.T) {
	type table = map[string][]int32
	old, changed := table{"ash": {0, 3}, "elm": {1, 2}, "oak": {}}, table{"ash": {0}, "elm": {1, 2, 3}}
	node := func(name string, nodes table, since int64, holds ...int32) broker.Peer {
		peer := broker.Peer{Node: name, Nodes: nodes, Since: since, Topics: []string{"in"}}
		for _, number := range holds {
			peer.Holds = append(peer.Holds, broker.Partition{Topic: "in", Number: number})
		}
		return peer
	}
	joining := func(peer broker.Peer) broker.Peer {
		peer.Together, peer.Alone, peer.Topics = true, []string{"responses"}, []string{"in", "inbox", "responses"}
		return peer
	}
	four, joined := map[string]int32{"in": 4}, map[string]int32{"in": 4, "inbox": 4, "responses": 2}
	for _, tc := range []struct {
		name   string
		topics map[string]int32
		peers  []broker.Peer
		want   string
	}{
		{"each node has its own", four, []broker.Peer{node("ash", old, 0), node("elm", old, 0), node("oak", old, 0)}, "[in[0] in[3]] [in[1] in[2]] []"},
		{"a down node's wait", four, []broker.Peer{node("elm", old, 0), node("oak", old, 0)}, "[in[1] in[2]] []"},
		{"added partitions wait", map[string]int32{"in": 6}, []broker.Peer{node("ash", old, 0)}, "[in[0] in[3]]"},
		{"disputed partitions wait", four, []broker.Peer{node("ash", old, 0, 0, 3), node("elm", changed, 0)}, "[in[0]] [in[1] in[2]]"},
		{"the earlier twin wins", four, []broker.Peer{node("ash", old, 9), node("ash", old, 1)}, "[] [in[0] in[3]]"},
		{"the holder wins whatever the clocks", four, []broker.Peer{node("ash", old, 9, 0, 3), node("ash", old, 1)}, "[in[0] in[3]] []"},
		{"an inbox follows its source", joined, []broker.Peer{joining(node("a", nil, 0, 2, 3)), joining(node("b", nil, 0))},
			"[in[2] in[3] inbox[2] inbox[3] responses[0]] [in[0] in[1] inbox[0] inbox[1] responses[1]]"},
		{"a down node stalls no responses", joined, []broker.Peer{joining(node("ash", old, 0))}, "[in[0] in[3] inbox[0] inbox[3] responses[0] responses[1]]"},
	} {
		rebalance(tc.peers, tc.topics)
		var holds []string
		for _, peer := range tc.peers {
			holds = append(holds, fmt.Sprint(peer.Holds))
		}
		if got := strings.Join(holds, " "); got != tc.want {
			t.Errorf("%s:\n got %s\nwant %s", tc.name, got, tc.want)
		}
	}
}
