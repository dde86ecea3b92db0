package join

import (
	"hash/maphash"
	"slices"

	"partitioner/internal/wire"
)

// order chains the originals of each key. Keys are known by their hash alone:
// a collision only makes one original wait behind another without need.
type order struct {
	seed  maphash.Seed
	last  map[uint64]uint64 // the newest pending original of each key
	links []link            // index 0 ends a list
	free  uint32
}

type link struct {
	follower uint64
	next     uint32
}

func newOrder() order {
	return order{seed: maphash.MakeSeed(), last: map[uint64]uint64{}, links: make([]link, 1)}
}

func (o *order) isBusy(key []byte) bool {
	_, busy := o.last[maphash.Bytes(o.seed, key)]
	return busy
}

func (o *order) newLink(l link) uint32 {
	if i := o.free; i != 0 {
		o.free, o.links[i] = o.links[i].next, l
		return i
	}
	o.links = append(o.links, l)
	return uint32(len(o.links) - 1)
}

// index puts e, the newest entry, where its responses and its successors will find it.
func (s *Set) index(e *entry, keys []byte) {
	r := wire.NewReader(keys)
	if s.options.Match {
		if e.result == waiting {
			value := string(r.Bytes())
			s.matches[value] = append(s.matches[value], e.seq)
		}
		return
	}
	for r.Len() > 0 {
		hash := maphash.Bytes(s.order.seed, r.Bytes())
		if seq, busy := s.order.last[hash]; busy && seq != e.seq {
			ahead := s.find(seq)
			ahead.followers = s.order.newLink(link{e.seq, ahead.followers})
			e.blockers++
		}
		s.order.last[hash] = e.seq
	}
}

// leaveOrder frees those that waited behind e, which has finished.
func (s *Set) leaveOrder(e *entry, keys []byte) {
	o := &s.order
	for r := wire.NewReader(keys); r.Len() > 0; {
		if hash := maphash.Bytes(o.seed, r.Bytes()); e.followers == 0 || o.last[hash] == e.seq {
			delete(o.last, hash)
		}
	}
	for i := e.followers; i != 0; {
		l := o.links[i]
		o.links[i].next, o.free = o.free, i
		i = l.next
		follower := s.find(l.follower)
		if follower.blockers--; follower.blockers == 0 && follower.result != waiting {
			s.ready = append(s.ready, follower.seq)
		}
	}
}

// unmatch takes e, which timed out, off the list of its value.
func (s *Set) unmatch(e *entry) {
	keys := wire.NewReader(s.log.read(e.original).keys)
	value := string(keys.Bytes())
	switch waiters := s.matches[value]; {
	case len(waiters) == 1:
		delete(s.matches, value)
	case waiters[0] == e.seq:
		s.matches[value] = waiters[1:]
	default: // the timeout was shortened while older ones waited
		i, _ := slices.BinarySearch(waiters, e.seq)
		s.matches[value] = slices.Delete(waiters, i, i+1)
	}
}
