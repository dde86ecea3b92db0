package join

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"partitioner/internal/wire"
)

// A Restorer builds a Set from its log.
type Restorer struct {
	log       log
	entries   map[uint64]entry
	unstarted []uint64
	next      uint64
	answer    place // of the last answer that the record in hand holds
}

// NewRestorer returns a restorer that has read nothing.
func NewRestorer() *Restorer { return &Restorer{entries: map[uint64]entry{}} }

// Apply reads the next committed record. The first may lie anywhere up to the checkpoint's floor.
func (r *Restorer) Apply(offset int64, record []byte) error {
	if err := checkVersion(record); err != nil {
		return err
	}
	l := &r.log
	l.end, r.answer = offset, place{}
	blocks := len(l.blocks)
	b := l.room(len(record))
	b.data = append(b.data, record...)
	l.sent, l.length = len(b.data), l.length+int64(len(record))

	ops := wire.NewReader(b.data[len(b.data)-len(record):])
	for ops.Len() > 0 {
		start := len(b.data) - ops.Len()
		if o := readOp(&ops); ops.Err() == nil && !r.apply(&o, l.placeOf(start, len(b.data)-ops.Len())) {
			ops.Fail()
		}
	}
	const sweepEvery = 64
	if len(l.blocks) > blocks && (l.first+uint32(blocks))%sweepEvery == 0 {
		l.sweep()
	}
	return ops.Err()
}

// apply passes over what concerns an original that it does not know: that one
// was added below the floor, so it has finished, or is added again further on.
func (r *Restorer) apply(o *op, at place) (ok bool) {
	seq := o.ticket.Seq
	switch o.code {
	case opAdd:
		r.remove(seq)
		r.entries[seq] = entry{seq: seq, deadline: o.deadline, original: r.log.keep(at)}
		r.next = max(r.next, seq+1)
		if o.deadline == 0 {
			r.unstarted = append(r.unstarted, seq)
		}
		return seq < never
	case opStart:
		r.unstarted = slices.DeleteFunc(r.unstarted, func(unstarted uint64) bool {
			if e, known := r.entries[unstarted]; known && unstarted < seq && e.deadline == 0 {
				e.deadline = o.deadline
				r.entries[unstarted] = e
			}
			return unstarted < seq
		})
	case opHold:
		if r.hold(seq, o.result, at); o.result == Answered {
			r.answer = at
		}
	case opSame:
		if r.answer.size == 0 {
			return false
		}
		r.hold(seq, Answered, r.answer)
	case opDone:
		runs := wire.NewReader(o.data)
		for end := uint64(0); runs.Len() > 0; {
			start := end + uint64(runs.Int())
			end = start + runs.Uint()
			r.removeRun(start, end)
		}
		return runs.Err() == nil
	}
	return true
}

func (r *Restorer) hold(seq uint64, result Result, at place) {
	if e, known := r.entries[seq]; known {
		r.log.drop(e.response)
		e.result, e.response = result, r.log.keep(at)
		r.entries[seq] = e
	}
}

func (r *Restorer) removeRun(start, end uint64) {
	if end-start > uint64(len(r.entries)) {
		for seq := range r.entries {
			if seq >= start && seq < end {
				r.remove(seq)
			}
		}
		return
	}
	for seq := start; seq < end; seq++ {
		r.remove(seq)
	}
}

func (r *Restorer) remove(seq uint64) {
	if e, known := r.entries[seq]; known {
		r.log.forget(&e)
		delete(r.entries, seq)
	}
}

// Finish returns the set, once every record below the offset end has been applied. The
// checkpoint is nil if there is none. An original whose deadline was never logged starts its wait now.
func (r *Restorer) Finish(checkpoint *Checkpoint, end int64, now time.Time, options Options) (*Set, error) {
	s := &Set{options: options, log: r.log, order: newOrder(), matches: map[string][]uint64{}}
	s.pending, s.next = len(r.entries), r.next
	s.log.write, s.log.end = options.Write, end
	s.log.sweep()
	if checkpoint != nil {
		if checkpoint.Pending != s.pending {
			return nil, fmt.Errorf("the log holds %d pending joins where its checkpoint counts %d: records were deleted from it", s.pending, checkpoint.Pending)
		}
		s.next, s.sealed = max(s.next, checkpoint.Next), checkpoint.Floor
	} else if s.pending > 0 {
		s.sealed = -1 // so that they are counted again
	}
	s.entries = slices.SortedFunc(maps.Values(r.entries), func(a, b entry) int { return cmp.Compare(a.seq, b.seq) })
	for i := range s.entries {
		e := &s.entries[i]
		s.index(e, s.log.read(e.original).keys)
		if s.linkArrivals(); e.result != waiting && e.blockers == 0 {
			s.ready = append(s.ready, e.seq)
		}
	}
	s.start(s.next, now)
	return s, nil
}
