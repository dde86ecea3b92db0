package record

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestAmountsAreWrittenAsStrconvWritesThem(t *testing.T) {
	random, written := rand.New(rand.NewPCG(1, 1)), 0
	for range 200_000 {
		f := float64(random.Int64()>>random.IntN(63)) / math.Pow10(random.IntN(7)) * float64(1-2*random.IntN(2))
		if random.IntN(10) == 0 {
			f = math.Nextafter(f, 0)
		}
		if got, ok := appendAmount(nil, f); ok {
			if written++; string(got) != strconv.FormatFloat(f, 'f', -1, 64) {
				t.Fatalf("%v is written as %s", f, got)
			}
		}
	}
	if written < 50_000 {
		t.Errorf("only %d numbers were written", written)
	}
}
