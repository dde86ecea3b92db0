// Package join keeps the originals that wait for an enrichment, and gives each exactly one outcome.
//
// A [Set] does no I/O and reads no clock. It describes every change in log
// records, from which a [Restorer] builds it again. Its caller must:
//
//   - commit the records, the [Checkpoint] of [Set.Seal], the requests and the
//     outputs made from outcomes in one transaction, in the order of sealing;
//   - report each commit with [Set.Committed];
//   - throw the set away after any failure, and restore it with a new nonce;
//   - call [Set.Expire] with a time only after passing on every response that existed then.
package join

import (
	"cmp"
	"math"
	"slices"
	"time"
	"unsafe"
)

// A Result is how an original's wait ended.
type Result uint8

// The results. Their numbers are stored.
const (
	waiting Result = iota
	Answered
	TimedOut
	Skipped // it asked nothing, and only waited for its turn
	finished
)

// A Verdict is what became of a response.
type Verdict uint8

// The verdicts.
const (
	Accepted Verdict = iota
	Surplus          // its original already has a result: it is late, or a repeat
	Unknown          // it answers no request that was committed
)

// A Ticket names one request. The nonce tells it from a request of an attempt
// that was aborted, which had the same sequence number and may still be answered.
type Ticket struct {
	Nonce uint32
	Seq   uint64
}

// An Original is what waits. The set copies it.
type Original struct {
	// Keys keep order: originals that share one have their outcomes in the order
	// of arrival. In a set that matches, the one key is the value to match instead.
	Keys [][]byte
	Body []byte
}

// An Outcome ends one original's wait. Its bytes are valid until the next Seal.
type Outcome struct {
	Ticket   Ticket
	Result   Result
	Body     []byte
	Response []byte
}

// Options are what a Set needs from its caller.
type Options struct {
	// Nonce must differ from that of every earlier attempt.
	Nonce uint32
	// Timeout is the wait of each new original. With zero, they wait for ever.
	Timeout time.Duration
	// Match has responses find originals by value, not by ticket.
	Match bool
	// Slack is how many bytes the log may hold beyond twice what is pending.
	Slack int64
	// Write takes the next log record, and must copy it.
	Write func(record []byte)
	// Settle takes an outcome, and must not call the set. Its error is passed on.
	Settle func(Outcome) error
}

// A Set holds the pending originals of one partition. It is for one goroutine.
type Set struct {
	options Options
	log     log
	order   order
	matches map[string][]uint64 // who waits on each value, oldest first

	entries []entry // by sequence number; Seal clears out the finished
	pending int
	next    uint64   // the next original's sequence number
	started uint64   // those below this number have a deadline
	soonest int64    // no deadline is earlier
	ready   []uint64 // those with a result and nothing to wait behind
	sealed  int64    // the floor of the last checkpoint

	recentResponses int64 // their bytes, as a decaying sum
}

// An entry has no pointers, so that the collector skips millions of them.
type entry struct {
	seq       uint64
	deadline  int64 // milliseconds since the epoch; 0 until the request has committed
	original  place
	response  place
	followers uint32 // the first link to those that wait behind this one
	blockers  uint32 // how many this one waits behind
	result    Result
}

const never = math.MaxInt64

// Pending returns how many originals have no outcome yet.
func (s *Set) Pending() int { return s.pending }

// Size returns about how many bytes of memory the set holds, and will need for
// the responses that have been asked for, since any of them may have to wait its turn.
func (s *Set) Size() int64 {
	const perKey = 48
	keys := s.order.last.used + 2*len(s.matches)
	indexes := len(s.entries)*int(unsafe.Sizeof(entry{})) + keys*perKey
	return s.log.held + int64(indexes) + int64(s.pending)*s.recentResponses/recentCount
}

// recentCount is about how many responses their expected size is taken from.
const recentCount = 16

// NextTicket returns the ticket that the next original will get, for building its request.
func (s *Set) NextTicket() Ticket { return Ticket{s.options.Nonce, s.next} }

// Add makes o wait under NextTicket.
func (s *Set) Add(o Original) {
	at, keys := s.log.add(s.NextTicket(), o)
	s.entries = append(s.entries, entry{seq: s.next, original: at})
	s.next++
	s.pending++
	s.index(&s.entries[len(s.entries)-1], keys)
}

// Skip takes an original that needs no response but must not overtake the others of its keys.
func (s *Set) Skip(o Original) error {
	s.applyOrder()
	if s.options.Match || !slices.ContainsFunc(o.Keys, s.order.isBusy) {
		return s.options.Settle(Outcome{Result: Skipped, Body: o.Body})
	}
	s.Add(o)
	s.hold(&s.entries[len(s.entries)-1], Skipped, nil)
	return nil
}

// ExpectedAtOnce is how many parcels Expect takes.
const ExpectedAtOnce = 16

// Expect says which responses come next. It changes nothing, but their originals have
// long left the processor's cache, and it is quicker to wait for several at once.
func (s *Set) Expect(responses []Parcel) {
	places := make([]place, 0, ExpectedAtOnce)
	for i := range responses {
		if e := s.find(responses[i].Ticket.Seq); e != nil {
			places = append(places, e.original)
		}
	}
	s.log.fetch(places)
}

// Answer gives a response to the original that has the ticket.
func (s *Set) Answer(t Ticket, response []byte) (Verdict, error) {
	s.recentResponses += int64(len(response)) - s.recentResponses/recentCount
	e := s.find(t.Seq)
	if e == nil {
		if t.Seq < s.next {
			return Surplus, nil
		}
		return Unknown, nil
	}
	s.linkArrivals()
	add := s.log.read(e.original)
	switch {
	case add.ticket.Nonce != t.Nonce:
		return Unknown, nil
	case e.result != waiting:
		return Surplus, nil
	case e.blockers > 0:
		s.hold(e, Answered, response)
		return Accepted, nil
	default:
		return Accepted, s.finish(e, &add, Answered, response)
	}
}

// Match gives a response to every original that waits on value.
func (s *Set) Match(value, response []byte) (Verdict, error) {
	waiters, ok := s.matches[string(value)]
	if !ok {
		return Surplus, nil
	}
	delete(s.matches, string(value))
	if len(waiters) == 1 {
		e := s.find(waiters[0])
		add := s.log.read(e.original)
		return Accepted, s.finish(e, &add, Answered, response)
	}
	// There may be more than one transaction could carry.
	var at place
	for _, seq := range waiters {
		at = s.log.share(seq, response, at)
		e := s.find(seq)
		e.result, e.response = Answered, at
	}
	s.ready = append(s.ready, waiters...)
	return Accepted, nil
}

// HasReady reports whether Release has work to do.
func (s *Set) HasReady() bool { return len(s.ready) > 0 }

// Release settles the oldest original that timed out, or whose turn has come.
// One response can free any number of them, so the caller sets the pace.
func (s *Set) Release() error {
	e := s.find(s.ready[0])
	s.ready = s.ready[1:]
	s.linkArrivals()
	add := s.log.read(e.original)
	return s.finish(e, &add, e.result, s.responseOf(e))
}

// Unanswered returns the first original from a sequence number on that awaits a
// response and whose record has committed. Its body is valid until the next Seal.
func (s *Set) Unanswered(from uint64) (t Ticket, body []byte, ok bool) {
	for i := s.search(from); i < len(s.entries) && s.entries[i].seq < s.started; i++ {
		if e := &s.entries[i]; e.result == waiting {
			add := s.log.read(e.original)
			return add.ticket, add.data, true
		}
	}
	return Ticket{}, nil, false
}

// hold records a result that cannot be settled yet.
func (s *Set) hold(e *entry, result Result, response []byte) {
	s.linkArrivals()
	e.result, e.response = result, s.log.hold(e.seq, result, response)
	if e.blockers == 0 {
		s.ready = append(s.ready, e.seq)
	}
}

func (s *Set) responseOf(e *entry) []byte {
	if e.result != Answered {
		return nil
	}
	return s.log.read(e.response).data
}

func (s *Set) finish(e *entry, add *op, result Result, response []byte) error {
	s.log.forget(e)
	s.log.done(e.seq)
	e.result = finished
	s.pending--
	if !s.options.Match {
		s.leaveOrder(e, add.keys)
	}
	return s.options.Settle(Outcome{Ticket: add.ticket, Result: result, Body: add.data, Response: response})
}

// find returns the pending entry with a sequence number, or nil.
func (s *Set) find(seq uint64) *entry {
	if i := s.search(seq); i < len(s.entries) && s.entries[i].seq == seq && s.entries[i].result != finished {
		return &s.entries[i]
	}
	return nil
}

// search returns the index of the first entry from seq on. The newest entries
// have no gaps between them, so counting back from the end usually finds it.
func (s *Set) search(seq uint64) int {
	n := uint64(len(s.entries))
	if back := s.next - seq; back-1 < n && s.entries[n-back].seq == seq {
		return int(n - back)
	}
	i, _ := slices.BinarySearchFunc(s.entries, seq, func(e entry, seq uint64) int { return cmp.Compare(e.seq, seq) })
	return i
}
