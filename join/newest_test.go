package join

import (
	"math/rand/v2"
	"testing"
)

func TestNewestAgreesWithAMap(t *testing.T) {
	random, got, want := rand.New(rand.NewPCG(1, 1)), newest{}, map[uint64]uint64{}
	for seq := range uint64(50_000) {
		// Few places, near the table's end, make long runs that wrap around.
		hash := random.Uint64N(40)<<32 | (1<<32 - 1 - random.Uint64N(6))
		last, busy := want[hash]
		if got.has(hash) != busy || got.used != len(want) {
			t.Fatalf("step %d: has is %t with %d in use, want %t with %d", seq, !busy, got.used, busy, len(want))
		}
		if busy && random.IntN(3) > 0 {
			got.forget(hash, last+1)
			if !got.has(hash) {
				t.Fatalf("step %d: forgot a key for an original that is not its newest", seq)
			}
			got.forget(hash, last)
			delete(want, hash)
			continue
		}
		if before, found := got.swap(hash, seq); found != busy || before != last {
			t.Fatalf("step %d: swapped out %d, %t; want %d, %t", seq, before, found, last, busy)
		}
		want[hash] = seq
	}
}
