package integration

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"partitioner/integration/harness"
)

// An unrulyResponder reads uncommitted, and delays, reorders, repeats and drops. It can hold all responses back.
type unrulyResponder struct {
	mu         sync.Mutex
	rand       *rand.Rand
	holding    bool
	queue      []*kgo.Record
	answeredAt map[string]time.Time // by correlation id
}

func (r *joinRig) respondUnruly(seed uint64) *unrulyResponder {
	u := &unrulyResponder{rand: rand.New(rand.NewPCG(seed, 1)), answeredAt: map[string]time.Time{}}
	r.follow(r.requests, func(request *kgo.Record) {
		u.mu.Lock()
		defer u.mu.Unlock()
		switch luck := u.rand.IntN(1000); {
		case luck == 0:
		case luck < 50:
			u.queue = append(u.queue, scored(request), scored(request))
		default:
			u.queue = append(u.queue, scored(request))
		}
	}, kgo.FetchIsolationLevel(kgo.ReadUncommitted()))
	client := r.Client(kgo.DefaultProduceTopic(r.responses))
	go func() {
		for ctx := r.t.Context(); ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			for _, response := range u.due() {
				client.Produce(ctx, response, u.note)
			}
		}
	}()
	return u
}

// due takes a random half of the queue.
func (u *unrulyResponder) due() (responses []*kgo.Record) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.holding {
		u.rand.Shuffle(len(u.queue), func(i, j int) { u.queue[i], u.queue[j] = u.queue[j], u.queue[i] })
		half := len(u.queue) / 2
		responses, u.queue = u.queue[half:], u.queue[:half:half]
	}
	return responses
}

func (u *unrulyResponder) note(response *kgo.Record, err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if _, again := u.answeredAt[string(response.Key)]; err == nil && !again {
		u.answeredAt[string(response.Key)] = time.Now()
	}
}

func (u *unrulyResponder) hold(holding bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.holding = holding
}

func TestJoinsUnderKillsAndFreezes(t *testing.T) {
	t.Parallel()
	const keys = 20_000
	originals, rounds, timeout := harness.Scale(60_000, 500_000), harness.Scale(3, 5), harness.Scale(12*time.Second, 40*time.Second)
	r, random := newJoinRig(t, 6), harness.Rand(t)
	responder := r.respondUnruly(random.Uint64())
	config := r.config(strings.Replace(r.enrich(fmt.Sprint("join: insert, timeout: ", timeout)), ", unmatched: "+r.name+"-unmatched", "", 1))
	replicas := []*harness.Process{r.Start("run", "-c", config), r.Start("run", "-c", config)}
	pause := func() { time.Sleep(time.Duration(random.Int64N(int64(400 * time.Millisecond)))) }

	each := originals / rounds
	for round := range rounds {
		responder.hold(round%2 == 0)
		r.produce(round*each, (round+1)*each, keys, "")
		if round%2 == 0 {
			harness.Eventually(t, harness.Patience, func() error {
				if pending := r.pending(config); pending < each {
					return fmt.Errorf("only %d joins are pending", pending)
				}
				return nil
			})
			responder.hold(false)
		}
		if round == 0 {
			replicas = append(replicas, r.Start("run", "-c", config))
		}
		pause()
		victim := random.IntN(len(replicas))
		if round%2 == 0 {
			replicas[victim].Kill()
			replicas[victim] = r.Start("run", "-c", config)
		} else {
			replicas[victim].Freeze()
			time.Sleep(8 * time.Second) // past its session
			replicas[victim].Thaw()
		}
	}
	r.Start("run", "--until-end", "-c", config).Succeeds()
	for _, replica := range replicas {
		replica.Terminate().Succeeds()
	}

	outcomes, last := make([]int, originals), map[string]int{}
	for _, out := range r.Read(r.out) {
		id := numberAfter(out.Value, "id")
		if outcomes[id]++; numberAfter(out.Value, "score") != 7*id || last[string(out.Key)] > id {
			t.Fatalf("%s has another's response, or follows %d of its key", out.Value, last[string(out.Key)])
		}
		last[string(out.Key)] = id
	}
	requests := map[int]*kgo.Record{}
	for _, request := range r.Read(r.requests) {
		requests[numberAfter(request.Value, "id")] = request
	}
	letters := r.Read(r.dead)
	responder.mu.Lock()
	defer responder.mu.Unlock()
	for _, letter := range letters {
		id := numberAfter(letter.Value, "id")
		outcomes[id]++
		if at, answered := responder.answeredAt[string(requests[id].Key)]; answered && at.Sub(requests[id].Timestamp) < timeout {
			t.Fatalf("%d timed out, and was answered after %s", id, at.Sub(requests[id].Timestamp))
		}
	}
	for id, count := range outcomes {
		if count != 1 {
			t.Fatalf("%d has %d outcomes", id, count)
		}
	}
	if t.Logf("%d of %d timed out", len(letters), originals); len(letters) == 0 {
		t.Error("no dropped request timed out")
	}
}

// tally follows the output, and counts the records that are rightly joined and the first of their id.
func (r *joinRig) tally(originals int) (joined *atomic.Int64) {
	joined = new(atomic.Int64)
	seen := make([]bool, originals)
	r.follow(r.CreateTopic(r.out, r.partitions), func(out *kgo.Record) {
		if id := numberAfter(out.Value, "id"); seen[id] || numberAfter(out.Value, "score") != 7*id {
			r.t.Errorf("%s is repeated or wrong", out.Value)
		} else {
			seen[id] = true
			joined.Add(1)
		}
	})
	return joined
}

func (r *joinRig) awaitCount(count *atomic.Int64, want int) {
	r.t.Helper()
	harness.Eventually(r.t, harness.Scale(1, time.Duration(4))*harness.Patience, func() error {
		if got := count.Load(); got != int64(want) {
			return fmt.Errorf("%d records of %d", got, want)
		}
		return nil
	})
}

func TestMemoryHoldsWhileTheResponderIsAway(t *testing.T) {
	originals, budget := harness.Scale(400_000, 5_000_000), harness.Scale(80, int64(128))<<20
	r := newJoinRig(t, 4)
	r.top = fmt.Sprintf("memory: %dMiB", budget>>20)
	r.produce(0, originals, uniqueKeys, `,"note":"`+strings.Repeat("x", 300)+`"`)
	joined, config := r.tally(originals), r.config(r.enrich("join: insert"))
	run := r.Start("run", "-c", config)
	waiting := 0
	harness.Eventually(t, harness.Patience, func() error {
		time.Sleep(time.Second)
		before := waiting
		if waiting = r.pending(config); waiting == 0 || waiting != before {
			return fmt.Errorf("reading has not paused: %d pending", waiting)
		}
		return nil
	})
	r.respond(scored)
	r.awaitCount(joined, originals)
	peak := run.PeakRSS()
	if t.Logf("paused at %d pending; peak %d MiB of a budget of %d", waiting, peak>>20, budget>>20); peak > budget*3/2 {
		t.Error("that is over one and a half times the budget")
	}
	r.expectValues(r.Read(r.dead))
}

func TestRestoringGrowsWithWhatIsPending(t *testing.T) {
	originals, pending := harness.Scale(300_000, 5_000_000), harness.Scale(10, 1000)
	r := newJoinRig(t, 2)
	r.produce(0, originals, uniqueKeys, `,"note":"`+strings.Repeat("x", 300)+`"`)
	stragglers := make(chan *kgo.Record, pending)
	r.respond(func(request *kgo.Record) *kgo.Record {
		if numberAfter(request.Value, "id")%(originals/pending) == 0 { // the very first, and all along
			stragglers <- scored(request)
			return nil
		}
		return scored(request)
	})
	joined, config := r.tally(originals), r.config(r.enrich("join: insert, timeout: 1h"))
	first := r.Start("run", "-c", config)
	r.awaitCount(joined, originals-pending)
	harness.Eventually(t, harness.Patience, func() error {
		kept := 0
		for _, record := range r.readTrimmed(r.name+".risk.changelog", r.name+".risk.inbox") {
			kept += len(record.Value)
		}
		if kept > 12<<20 {
			return fmt.Errorf("the internal topics still hold %d MiB", kept>>20)
		}
		return nil
	})
	first.Terminate().Succeeds()
	if got := r.pending(config); got != pending {
		t.Errorf("%d joins are pending, want %d", got, pending)
	}

	reply := r.replier()
	for range pending {
		reply(<-stragglers)
	}
	// The new owner's looks at its offsets fail at first, and it is live but not ready meanwhile.
	listen := harness.Loopback(harness.FreePorts(t, 1))
	r.top = "listen: " + listen
	var member, mended atomic.Bool
	var failures atomic.Int32
	proxy := r.Proxy()
	proxy.Judge(func(key kmsg.Key) harness.Verdict {
		if key == kmsg.SyncGroup {
			member.Store(true)
		}
		if key == kmsg.ListOffsets && member.Load() && !mended.Load() {
			failures.Add(1)
			return harness.CutAfter
		}
		return harness.Pass
	})
	proxy.Start("run", "-c", r.config(r.enrich("join: insert, timeout: 1h"))).AwaitLog("assigned")
	assigned := time.Now()
	for failures.Load() == 0 && time.Since(assigned) < harness.Patience {
		time.Sleep(10 * time.Millisecond)
	}
	_, dead := scrape(t, listen, "/healthz")
	if _, unready := scrape(t, listen, "/readyz"); dead != nil || unready == nil {
		t.Errorf("before restoring, /healthz gives %v and /readyz %v", dead, unready)
	}
	mended.Store(true)
	r.awaitCount(joined, originals)
	if t.Logf("joined the last %s after being assigned", time.Since(assigned)); time.Since(assigned) > 5*time.Second {
		t.Error("that is more than 5s")
	}
}

// readTrimmed is Read, once the start of every partition has been deleted.
func (r *joinRig) readTrimmed(topics ...string) []*kgo.Record {
	harness.Eventually(r.t, harness.Patience, func() error {
		starts, err := r.Admin.ListStartOffsets(context.Background(), topics...)
		for _, partitions := range starts {
			for _, start := range partitions {
				if start.Offset == 0 {
					return fmt.Errorf("%s[%d] has not been trimmed", start.Topic, start.Partition)
				}
			}
		}
		return err
	})
	return r.Read(topics...)
}
