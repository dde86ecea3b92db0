package join

import (
	"fmt"
	"slices"
	"testing"
)

func (w *world) verify() {
	seen, lastOfKey := map[int]bool{}, map[string]int{}
	for _, out := range w.outputs {
		n := out.original
		if seen[n] {
			w.failf("original %d has two outcomes", n)
		}
		seen[n] = true
		for _, key := range w.source[n].keys {
			if lastOfKey[string(key)] > n && !w.match {
				w.failf("original %d overtook %d, of the same key", lastOfKey[string(key)], n)
			}
			lastOfKey[string(key)] = n
		}
		switch {
		case w.source[n].skip != (out.result == Skipped):
			w.failf("original %d has result %d", n, out.result)
		case out.result == Answered && out.response != w.answerTo(n, w.tickets[n]):
			w.failf("original %d was joined with the response %q", n, out.response)
		case out.result == TimedOut:
			deadline := w.askedAt[n].Add(simTimeout)
			if out.at.Before(deadline) {
				w.failf("original %d timed out early", n)
			}
			if slices.ContainsFunc(w.inbox, func(r simResponse) bool { return r.ticket == w.tickets[n] && !r.at.After(deadline) }) {
				w.failf("original %d timed out though it was answered in time", n)
			}
		}
	}
	if len(seen) != len(w.source) {
		w.failf("%d of %d originals have an outcome", len(seen), len(w.source))
	}
}

func TestACrashAtEveryStep(t *testing.T) {
	for seed := range uint64(8) {
		steps := newWorld(t, seed, 16).run(func(int) bool { return false })
		for crashAt := range steps {
			w := newWorld(t, seed, 16)
			w.name += fmt.Sprint(", crash at step ", crashAt)
			w.run(func(step int) bool { return step == crashAt })
		}
	}
}

func TestManyCrashes(t *testing.T) {
	results := map[Result]int{}
	for seed := range uint64(40) {
		w := newWorld(t, seed, 200)
		w.run(func(int) bool { return w.rand.IntN(60) == 0 })
		for _, out := range w.outputs {
			results[out.result]++
		}
	}
	if len(results) != 3 {
		t.Errorf("the simulation does not reach every result: %v", results)
	}
}
