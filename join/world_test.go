package join

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"
)

const simTimeout = 10 * time.Second

// world is Kafka, a responder and a clock around one set. Only what a transaction committed survives a crash.
type world struct {
	t     *testing.T
	name  string
	rand  *rand.Rand
	match bool
	now   time.Time

	source    []simOriginal
	inbox     []simResponse
	thinking  []simResponse // what the responder will send
	log       [][]byte      // nil stands for a marker, an aborted record or a trimmed one
	committed transaction
	outputs   []simOutput
	askedAt   map[int]time.Time // when each original's request committed
	tickets   map[int]Ticket

	set      *Set
	attempts uint32
	open     transaction
	inFlight []transaction
	horizon  *simHorizon
}

type simOriginal struct {
	keys [][]byte
	skip bool
}

type simResponse struct {
	ticket   Ticket
	original int
	at       time.Time
}

type simOutput struct {
	original int
	result   Result
	response string
	at       time.Time
}

type simHorizon struct {
	asOf     time.Time
	inboxEnd int
}

type transaction struct {
	sourceAt, inboxAt int
	checkpoint        *Checkpoint
	records           [][]byte
	requests          []simResponse
	outputs           []simOutput
}

func newWorld(t *testing.T, seed uint64, originals int) *world {
	w := &world{t: t, name: fmt.Sprint("seed ", seed), rand: rand.New(rand.NewPCG(seed, 0)), match: seed%4 == 3, now: time.Unix(1e9, 0)}
	w.askedAt, w.tickets = map[int]time.Time{}, map[int]Ticket{}
	for range originals {
		o, keys := simOriginal{skip: w.rand.IntN(10) == 0}, w.rand.IntN(3)
		if w.match {
			keys = 1
		}
		for range keys {
			o.keys = append(o.keys, []byte{byte(w.rand.IntN(originals/4 + 1))})
		}
		w.source = append(w.source, o)
	}
	w.restart()
	return w
}

func (w *world) failf(format string, args ...any) {
	w.t.Helper()
	w.t.Fatalf(w.name+": "+format, args...)
}

// bodyOf varies in size, so that bodies share blocks, fill them and exceed them.
func bodyOf(original int) []byte {
	return append(fmt.Appendf(nil, "%d ", original), make([]byte, []int{0, 50, 700, 7000, 0, 9000, 0, 300, 20, 0, 10, 34000}[original%12])...)
}

func (w *world) answerTo(original int, ticket Ticket) string {
	if w.match {
		return fmt.Sprintf("for value %x", w.source[original].keys[0])
	}
	return fmt.Sprint("for ", original, ticket)
}

func (w *world) settle(o Outcome) error {
	number, _, _ := bytes.Cut(o.Body, []byte(" "))
	original, err := strconv.Atoi(string(number))
	if err != nil || !bytes.Equal(o.Body, bodyOf(original)) {
		w.failf("a body came back changed: %.20q", o.Body)
	}
	w.open.outputs = append(w.open.outputs, simOutput{original, o.Result, string(o.Response), w.now})
	return nil
}

func (w *world) restart() {
	restorer, from := NewRestorer(), 0
	checkpoint := w.committed.checkpoint
	if checkpoint != nil {
		parsed, err := ParseCheckpoint(checkpoint.Floor, checkpoint.Metadata())
		if err != nil {
			w.failf("%v", err)
		}
		checkpoint, from = &parsed, int(parsed.Floor)
	}
	if w.rand.IntN(8) == 0 { // the committed offset has expired
		checkpoint, from = nil, 0
	}
	for offset := from; offset < len(w.log); offset++ {
		if w.log[offset] != nil {
			if err := restorer.Apply(int64(offset), w.log[offset]); err != nil {
				w.failf("offset %d: %v", offset, err)
			}
		}
	}
	w.attempts++
	w.open, w.inFlight, w.horizon = transaction{sourceAt: w.committed.sourceAt, inboxAt: w.committed.inboxAt}, nil, nil
	var err error
	w.set, err = restorer.Finish(checkpoint, int64(len(w.log)), w.now, Options{
		Nonce: w.attempts, Timeout: simTimeout, Match: w.match, Settle: w.settle,
		Write: func(record []byte) { w.open.records = append(w.open.records, bytes.Clone(record)) },
	})
	if err != nil {
		w.failf("%v", err)
	}
}

func (w *world) crash() {
	if len(w.inFlight) > 0 && w.rand.IntN(2) == 0 {
		w.commit() // it went through, unknown to its writer
	}
	w.log = append(w.log, make([][]byte, w.rand.IntN(3))...)
	w.now = w.now.Add(time.Duration(w.rand.IntN(3)) * simTimeout * 2 / 3)
	w.restart()
}

func (w *world) readOriginal() {
	n := w.open.sourceAt
	if n == len(w.source) {
		return
	}
	w.open.sourceAt++
	o := Original{Keys: w.source[n].keys, Body: bodyOf(n)}
	if w.source[n].skip {
		_ = w.set.Skip(o)
		return
	}
	request := simResponse{ticket: w.set.NextTicket(), original: n}
	w.set.Add(o)
	w.open.requests = append(w.open.requests, request)
	// The responder reads uncommitted, and answers never, once or twice, at once, soon or late.
	for range []int{0, 1, 1, 1, 1, 2}[w.rand.IntN(6)] {
		request.at = w.now.Add([]time.Duration{0, 0, simTimeout / 10, simTimeout * 9 / 10, simTimeout * 3}[w.rand.IntN(5)])
		w.thinking = append(w.thinking, request)
	}
}

func (w *world) respond() {
	w.thinking = slices.DeleteFunc(w.thinking, func(r simResponse) bool {
		if r.at.After(w.now) {
			return false
		}
		r.at = w.now
		w.inbox = append(w.inbox, r)
		return true
	})
}

func (w *world) readResponse() {
	if w.open.inboxAt == len(w.inbox) {
		return
	}
	r := w.inbox[w.open.inboxAt]
	w.open.inboxAt++
	if w.match {
		_, _ = w.set.Match(w.source[r.original].keys[0], []byte(w.answerTo(r.original, r.ticket)))
	} else {
		_, _ = w.set.Answer(r.ticket, []byte(w.answerTo(r.original, r.ticket)))
	}
}

func (w *world) expire() {
	switch {
	case w.horizon == nil && w.set.IsOverdue(w.now):
		w.horizon = &simHorizon{w.now, len(w.inbox)}
	case w.horizon != nil && w.open.inboxAt >= w.horizon.inboxEnd:
		w.set.Expire(w.horizon.asOf)
		w.horizon = nil
	}
}

func (w *world) release() {
	if w.set.HasReady() {
		_ = w.set.Release()
	}
}

func (w *world) seal() {
	if len(w.inFlight) == 2 {
		return
	}
	checkpoint := w.set.Seal()
	w.open.checkpoint = &checkpoint
	w.inFlight = append(w.inFlight, w.open)
	w.open = transaction{sourceAt: w.open.sourceAt, inboxAt: w.open.inboxAt}
}

func (w *world) commit() {
	if len(w.inFlight) == 0 {
		return
	}
	w.committed, w.inFlight = w.inFlight[0], w.inFlight[1:]
	end := 0
	if len(w.committed.records) > 0 {
		w.log = append(w.log, w.committed.records...)
		end = len(w.log)
		w.log = append(w.log, nil)
	}
	w.outputs = append(w.outputs, w.committed.outputs...)
	for _, request := range w.committed.requests {
		w.askedAt[request.original], w.tickets[request.original] = w.now, request.ticket
	}
	w.set.Committed(*w.committed.checkpoint, int64(end), w.now)
}

func (w *world) trim() {
	if c := w.committed.checkpoint; c != nil {
		clear(w.log[:c.Floor])
	}
}

func (w *world) pass() { w.now = w.now.Add(time.Duration(w.rand.Int64N(int64(simTimeout / 10)))) }

// run steps until every original has an outcome, and returns how many steps that took.
func (w *world) run(crashesAt func(step int) bool) int {
	actions := []func(){w.readOriginal, w.readOriginal, w.respond, w.readResponse, w.readResponse, w.expire, w.release, w.seal, w.commit, w.trim, w.pass}
	step := 0
	for ; w.committed.sourceAt < len(w.source) || w.committed.checkpoint.Pending > 0; step++ {
		if step > 1000*len(w.source) {
			w.failf("stuck with %d pending", w.set.Pending())
		}
		if crashesAt(step) {
			w.crash()
		}
		actions[w.rand.IntN(len(actions))]()
	}
	w.verify()
	return step
}
