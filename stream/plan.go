package stream

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"partitioner/broker"
	"partitioner/config"
)

// tasks groups partitions by the task that they belong to, keeping their order.
func (n needs) tasks(partitions []broker.Partition) map[broker.Partition][]broker.Partition {
	tasks := map[broker.Partition][]broker.Partition{}
	for _, p := range partitions {
		id := p
		if n.together && !slices.Contains(n.alone, p.Topic) {
			id.Topic = ""
		}
		tasks[id] = append(tasks[id], p)
	}
	return tasks
}

// A planning is the group leader's work of giving each task to a replica.
type planning struct {
	peers  []broker.Peer
	tasks  map[broker.Partition][]broker.Partition
	claims map[broker.Partition]int // for each partition, the peer that held it last
	reads  []map[string]bool        // for each peer, its topics
	owners map[broker.Partition]int // for each task
}

// plan implements broker.Planner. It goes by what the peers say, since their configs may differ during a rollout.
func (p *pipeline) plan(peers []broker.Peer, topics map[string]int32) map[broker.Partition]int {
	var shape needs
	for _, peer := range peers {
		shape.together, shape.alone = shape.together || peer.Together, append(shape.alone, peer.Alone...)
	}
	var partitions []broker.Partition
	for topic, count := range topics {
		if p.sources.pattern == nil || p.sources.has(topic) || slices.Contains(p.needs.topics, topic) || !p.sources.pattern.MatchString(topic) {
			partitions = append(partitions, (&broker.Topic{Name: topic, Partitions: count}).All()...)
		}
	}
	slices.SortFunc(partitions, broker.Partition.Compare)
	pl := newPlanning(peers, shape.tasks(partitions))

	static := slices.ContainsFunc(peers, func(peer broker.Peer) bool { return peer.Nodes != nil })
	var heavy, light []broker.Partition
	for _, id := range slices.SortedFunc(maps.Keys(pl.tasks), broker.Partition.Compare) {
		switch {
		case !slices.ContainsFunc(pl.tasks[id], func(q broker.Partition) bool { return p.sources.has(q.Topic) }):
			light = append(light, id)
		case static:
			pl.pin(id)
		default:
			heavy = append(heavy, id)
		}
	}
	pl.spread(heavy)
	pl.spread(light)

	plan := map[broker.Partition]int{}
	for id, owner := range pl.owners {
		for _, partition := range pl.tasks[id] {
			if pl.reads[owner][partition.Topic] {
				plan[partition] = owner
			}
		}
	}
	return plan
}

func newPlanning(peers []broker.Peer, tasks map[broker.Partition][]broker.Partition) *planning {
	pl := &planning{peers: peers, tasks: tasks, claims: map[broker.Partition]int{}, owners: map[broker.Partition]int{}}
	for i, peer := range peers {
		for _, p := range peer.Holds {
			if rival, claimed := pl.claims[p]; !claimed || peer.Generation > peers[rival].Generation {
				pl.claims[p] = i
			}
		}
		pl.reads = append(pl.reads, map[string]bool{})
		for _, topic := range peer.Topics {
			pl.reads[i][topic] = true
		}
	}
	return pl
}

// holder returns the peer that holds a task now, or -1.
func (pl *planning) holder(id broker.Partition) int {
	for _, p := range pl.tasks[id] {
		if peer, claimed := pl.claims[p]; claimed {
			return peer
		}
	}
	return -1
}

// able returns the peers that read the most of a task's topics.
func (pl *planning) able(id broker.Partition) (able []int) {
	most := 1
	for i := range pl.peers {
		reads := 0
		for _, p := range pl.tasks[id] {
			if pl.reads[i][p.Topic] {
				reads++
			}
		}
		if reads > most {
			most, able = reads, nil
		}
		if reads == most {
			able = append(able, i)
		}
	}
	return able
}

// spread evens out the tasks, moving as few as it can.
func (pl *planning) spread(ids []broker.Partition) {
	held := make([][]broker.Partition, len(pl.peers))
	var free []broker.Partition
	for _, id := range ids {
		if holder := pl.holder(id); slices.Contains(pl.able(id), holder) {
			held[holder] = append(held[holder], id)
		} else {
			free = append(free, id)
		}
	}
	// The odd tasks stay with the peers that have most.
	fullest := make([]int, len(pl.peers))
	for i := range fullest {
		fullest[i] = i
	}
	slices.SortStableFunc(fullest, func(a, b int) int { return len(held[b]) - len(held[a]) })
	for rank, i := range fullest {
		keep := min(len(held[i]), (len(ids)+len(pl.peers)-1-rank)/len(pl.peers))
		free, held[i] = append(free, held[i][keep:]...), held[i][:keep:keep]
	}
	for _, id := range free {
		if able := pl.able(id); len(able) > 0 {
			emptiest := slices.MinFunc(able, func(a, b int) int { return len(held[a]) - len(held[b]) })
			held[emptiest] = append(held[emptiest], id)
		}
	}
	for i, ids := range held {
		for _, id := range ids {
			pl.owners[id] = i
		}
	}
}

// pin gives a task to its node, if that is up. Of twins, the one that was there first gets it.
func (pl *planning) pin(id broker.Partition) {
	node, err := nodeOf(pl.peers, id.Number)
	if err != nil {
		return
	}
	twins := slices.DeleteFunc(pl.able(id), func(i int) bool { return pl.peers[i].Node != node })
	if len(twins) == 0 {
		return
	}
	pl.owners[id] = slices.MinFunc(twins, func(a, b int) int { return cmp.Compare(pl.peers[a].Since, pl.peers[b].Since) })
	if holder := pl.holder(id); slices.Contains(twins, holder) {
		pl.owners[id] = holder
	}
}

// nodeOf returns the node that the peers' maps give a partition to, or why they give it to none.
func nodeOf(peers []broker.Peer, number int32) (string, error) {
	named := map[string]bool{}
	for _, peer := range peers {
		if peer.Nodes == nil {
			named["any node"] = true
		}
		for node, numbers := range peer.Nodes {
			if slices.Contains(numbers, number) {
				named[node] = true
			}
		}
	}
	names := slices.Sorted(maps.Keys(named))
	switch len(names) {
	case 0:
		return "", fmt.Errorf("from.nodes gives partition %d to no node", number)
	case 1:
		return names[0], nil
	default:
		return "", fmt.Errorf("replicas disagree on from.nodes: %s", strings.Join(names, " or "))
	}
}

func nodeTable(nodes config.NodeMap) map[string][]int32 {
	if nodes == nil {
		return nil
	}
	table := map[string][]int32{}
	for _, node := range nodes {
		table[node.Name] = node.Partitions
	}
	return table
}
