package files

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"partitioner/files/format"
)

// scratchRest is how long scratch space is left alone after it failed.
const scratchRest = time.Minute

func (s *Sink) charge(g *group) {
	now := g.memory()
	s.memory += now - g.charged
	g.charged = now
}

// cutBlock compresses a group's tail, if its format allows that, and puts it away.
func (s *Sink) cutBlock(g *group) {
	c := g.tailChunk()
	packer, packs := g.layout.(format.Packer)
	if packs {
		s.packed = packer.Pack(s.packed[:0], c.Block)
		g.packedFrom += int64(len(c.Data))
		g.packedTo += int64(len(s.packed))
		c.Data, c.Packed = s.packed, true
	}
	if !packs || !s.extendDraft(g, packer, c) {
		s.keep(g, c)
	}
	g.clearTail()
	if cap(s.packed)+cap(s.buffer) > 8*blockSize {
		s.packed, s.buffer = nil, nil
	}
}

// keep holds a chunk. If memory is short, it goes to scratch at once, while it is still in the cache.
func (s *Sink) keep(g *group, c chunk) {
	spilled := s.memory > s.share/2 && s.trySpill(func() error {
		if err := g.spillHeld(&s.scratch, &s.buffer); err != nil {
			return err
		}
		return g.spill(c, &s.scratch, &s.buffer)
	})
	if !spilled {
		g.hold(c)
	}
}

func (s *Sink) trySpill(spill func() error) bool {
	if !s.scratchFailed.IsZero() && time.Since(s.scratchFailed) < scratchRest {
		return false
	}
	err := spill()
	if err != nil {
		s.scratchFailed = time.Now()
		s.log.Warn("files are closed early, for want of scratch space: set TMPDIR, or raise memory", "cause", err)
	}
	return err == nil
}

// freeMemory spills the largest groups until half the share is free. Only if that
// is not enough, as the groups are too many or scratch fails, does it roll any.
func (s *Sink) freeMemory() {
	groups := slices.SortedFunc(maps.Values(s.groups), func(a, b *group) int {
		return cmp.Or(cmp.Compare(b.charged, a.charged), cmp.Compare(a.first, b.first))
	})
	for _, g := range groups {
		if s.memory <= s.share/2 {
			return
		}
		if g.draft != nil && g.tail.Rows > 0 {
			s.cutBlock(g)
		}
		s.trySpill(func() error { return g.spillAll(&s.scratch, &s.buffer) })
		s.charge(g)
	}
	for _, g := range groups {
		if s.memory <= s.share*7/8 {
			return
		}
		s.roll(g)
	}
}
