package avro

import (
	"slices"
	"testing"

	"partitioner/internal/avrotest"
)

// FuzzSkim holds the fast path to the walker: where it accepts a message, both give the same tape.
func FuzzSkim(f *testing.F) {
	const schemas = 100
	decoders, skimmed := make([]*Decoder, schemas), 0
	for seed := range uint8(schemas) {
		c := avrotest.New(f, uint64(seed))
		s, err := Parse(c.Schema)
		if err != nil {
			f.Fatal(err)
		}
		data, _ := c.Next()
		decoders[seed] = NewDecoder(s)
		if _, end, _ := skim(decoders[seed].firstMove, data, make(tape, 1<<14)); end != failed {
			skimmed++
		}
		f.Add(seed, data)
	}
	if skimmed < schemas/2 {
		f.Errorf("only %d of %d valid messages take the fast path", skimmed, schemas)
	}
	f.Fuzz(func(t *testing.T, schema uint8, data []byte) {
		d, fast := decoders[schema%schemas], make(tape, 1<<14)
		used, end, lastMap := skim(d.firstMove, data, fast)
		if end == failed || !(&walker{data: data, tape: fast[:used]}).chainedKeysDiffer(lastMap) {
			return
		}
		slow := walker{data: data, budget: maxValues}
		if want := slow.run(d.root, 1, 0); want != end {
			t.Fatalf("skim ends at %d, and the walker at %d: %s", end, want, slow.cause)
		}
		if len(slow.tape) != used {
			return // hash tables lie elsewhere
		}
		for at := 0; at < used; at += slotWords {
			if n := d.reader.nodes[fast[at+labelWord]>>labelShift]; n != nil && !n.nests {
				fast[at+linkWord] = slow.tape[at+linkWord] // a scalar has no link
			}
		}
		if !slices.Equal(fast[:used], slow.tape) {
			t.Fatalf("skim gave\n%v, and the walker\n%v", fast[:used], slow.tape)
		}
	})
}
