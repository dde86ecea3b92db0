package topology

import (
	"encoding/binary"
	"hash/crc32"
)

// A placement chooses a partition once the topic's partition count is known.
type placement struct {
	// number is a partition if exact is set, and otherwise a hash to spread by.
	number uint32
	exact  bool
}

// Place returns the partition of a topic that has count partitions.
// Its error is a *BadRecord: the topic lacks the partition that the record names.
func (o *Output) Place(count int32) (int32, error) {
	p := o.placement
	switch {
	case !p.exact:
		return int32(p.number % uint32(count)), nil
	case p.number < uint32(count):
		return int32(p.number), nil
	}
	return 0, Bad(BadPartition, "the record's partition is not among the %d of its destination topic", count)
}

// ExactPartition returns the partition if it does not depend on the topic's partition count.
func (o *Output) ExactPartition() (int32, bool) {
	return int32(o.placement.number), o.placement.exact
}

// spread hashes a key as Java's producer does, or as librdkafka does. Where those
// would pick at random it gives the source partition, which keeps records in order.
func spread(key []byte, useCRC32 bool, sourcePartition int32) uint32 {
	switch {
	case key == nil, useCRC32 && len(key) == 0:
		return uint32(sourcePartition)
	case useCRC32:
		return crc32.ChecksumIEEE(key)
	}
	return Murmur2(key)
}

// Murmur2 is the non-negative hash that Java's producer takes modulo the partition count.
func Murmur2(key []byte) uint32 {
	const seed, multiplier = 0x9747b28c, 0x5bd1e995
	h := seed ^ uint32(len(key))
	for ; len(key) >= 4; key = key[4:] {
		k := binary.LittleEndian.Uint32(key) * multiplier
		h = h*multiplier ^ (k^k>>24)*multiplier
	}
	if len(key) > 0 {
		for i, b := range key {
			h ^= uint32(b) << (8 * i)
		}
		h *= multiplier
	}
	h = (h ^ h>>13) * multiplier
	return (h ^ h>>15) & 0x7fffffff
}
