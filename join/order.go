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
	last  newest
	links []link // index 0 ends a list
	free  uint32

	// due are the changes to last that have yet to be made. In a batch, their cache misses overlap.
	due     []keyChange
	arrived bool // some of them are arrivals
}

type keyChange struct {
	keySlot
	leaves bool
}

const keyBatch = 64

type link struct {
	follower uint64
	next     uint32
}

func newOrder() order {
	return order{seed: maphash.MakeSeed(), links: make([]link, 1)}
}

// hash is never 0.
func (o *order) hash(key []byte) uint64 { return maphash.Bytes(o.seed, key) | 1<<63 }

func (o *order) isBusy(key []byte) bool { return o.last.has(o.hash(key)) }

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
		s.order.arrived = true
		s.changeOrder(keyChange{keySlot: keySlot{s.order.hash(r.Bytes()), e.seq}})
	}
}

func (s *Set) changeOrder(c keyChange) {
	if s.order.due = append(s.order.due, c); len(s.order.due) == keyBatch {
		s.applyOrder()
	}
}

// linkArrivals must come before any look at blockers or followers.
func (s *Set) linkArrivals() {
	if s.order.arrived {
		s.applyOrder()
	}
}

func (s *Set) applyOrder() {
	o := &s.order
	o.last.fetch(o.due)
	for _, c := range o.due {
		if c.leaves {
			o.last.forget(c.hash, c.seq)
		} else if seq, busy := o.last.swap(c.hash, c.seq); busy && seq != c.seq {
			ahead := s.find(seq)
			ahead.followers = o.newLink(link{c.seq, ahead.followers})
			s.find(c.seq).blockers++
		}
	}
	o.due, o.arrived = o.due[:0], false
}

// leaveOrder frees those that waited behind e, which has finished.
func (s *Set) leaveOrder(e *entry, keys []byte) {
	o := &s.order
	for r := wire.NewReader(keys); r.Len() > 0; {
		s.changeOrder(keyChange{keySlot{o.hash(r.Bytes()), e.seq}, true})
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
