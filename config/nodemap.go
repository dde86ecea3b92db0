package config

import (
	"slices"
	"strconv"
	"strings"
)

// maxPartition is the highest partition that a map may name.
const maxPartition = 99_999

const partitionsHint = `write a list such as [0, 3], a range such as 1-2, or [] for a spare`

func (m *NodeMap) read(r *reader, n *node, f field) {
	before := len(r.problems)
	owners := map[int32]string{}
	names := map[string]bool{}
	for _, e := range r.entries(n, f) {
		name, named := r.word(e.key, field{key: "the node's name"})
		if named && names[name] {
			r.errorf(e.key.pos, "merge the two", "node %s is listed twice", r.quote(e.key.pos, name))
		}
		names[name] = true
		*m = append(*m, Node{Pos: e.key.pos, Name: name, Partitions: r.claim(e, owners)})
	}
	if len(r.problems) > before {
		return // a partition that could not be read is no gap
	}
	if len(owners) == 0 {
		r.errorf(n.pos, "give every partition of the topic to one node", "%s gives no partition to any node", f.label())
	}
	for partition := range int32(len(owners)) {
		if _, owned := owners[partition]; !owned {
			r.errorf(n.pos, "give every partition from 0 up to one node", "%s has a gap: no node has partition %d", f.label(), partition)
			break
		}
	}
}

// claim reads one node's partitions, and records it as their owner.
func (r *reader) claim(e entry, owners map[int32]string) (partitions []int32) {
	if e.value.isNull() {
		r.errorf(e.key.pos, partitionsHint, "node %q has no value", e.key.text)
		return nil
	}
	for _, item := range e.value.list() {
		text, _ := r.text(item, field{key: e.key.text})
		for span := range strings.SplitSeq(text, ",") {
			if strings.TrimSpace(span) == "" {
				continue
			}
			first, last, valid := parseSpan(span)
			if !valid {
				r.errorf(item.pos, partitionsHint, "%s is not a partition, or a rising range of them, from 0 to %d", r.quote(item.pos, span), maxPartition)
				continue
			}
			for partition := first; partition <= last; partition++ {
				if owner, taken := owners[partition]; taken {
					r.errorf(item.pos, "give each partition to one node", "partition %d is repeated: node %q has it already", partition, owner)
					break
				}
				owners[partition] = e.key.text
				partitions = append(partitions, partition)
			}
		}
	}
	slices.Sort(partitions)
	return partitions
}

func parseSpan(span string) (first, last int32, valid bool) {
	from, to, isRange := strings.Cut(span, "-")
	if !isRange {
		to = from
	}
	low, lowErr := strconv.ParseUint(strings.TrimSpace(from), 10, 31)
	high, highErr := strconv.ParseUint(strings.TrimSpace(to), 10, 31)
	return int32(low), int32(high), lowErr == nil && highErr == nil && low <= high && high <= maxPartition
}

func (*NodeMap) schema() *schema { return mappingOf(oneOrList(typed("string", "integer"))) }
