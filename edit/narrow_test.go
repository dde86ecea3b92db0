package edit

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"partitioner/codec/avro"
	"partitioner/internal/avrotest"
	"partitioner/internal/must"
	"partitioner/record"
)

// somePath leads some way into a schema, and now and then to a field that it lacks.
func somePath(random *rand.Rand, s *record.Schema) (path string) {
	for depth := 0; depth < 6 && (path == "" || random.IntN(5) > 0); depth++ {
		choices := s.Choices()
		switch s = choices[random.IntN(len(choices))]; {
		case s.Kind == record.List:
			path, s = path+"[*]", s.Elem
		case s.Kind == record.Record && len(s.Fields) > 0 && random.IntN(20) > 0:
			field := s.Fields[random.IntN(len(s.Fields))]
			path, s = path+"/"+field.Name, field.Type
		case path == "" || random.IntN(10) == 0:
			return path + "/absent"
		default:
			return path
		}
	}
	return path
}

// byLookup is show with every field found by its name.
func byLookup(v record.Value, like record.Value) (text string) {
	if like.Kind() != record.Record || v.Kind() != record.Record {
		return show(v)
	}
	for name, sibling := range like.Children() {
		if child, exists := v.Child(name); exists {
			text += name + "=" + byLookup(child, sibling) + ";"
		}
	}
	return text
}

func TestNarrowingAgreesWithEditing(t *testing.T) {
	narrowed := map[bool]int{}
	for seed := range uint64(200) {
		c, random := avrotest.New(t, seed), rand.New(rand.NewPCG(seed, 1))
		schema := must.Get(avro.Parse(c.Schema))
		decoder := avro.NewDecoder(schema)
		data, _ := c.Next()
		for range 20 {
			texts, keep := make([]string, 1+random.IntN(3)), random.IntN(2) == 0
			for i := range texts {
				texts[i] = somePath(random, schema)
			}
			prune, faults := newPrune(paths(texts...), keep)
			if faults != nil {
				t.Fatal(texts, faults)
			}
			derived, w := prune.Derive(schema), workspace()
			v := must.Get(decoder.Decode(nil, w.Scope.Arena, data))[0]
			gotMatches, wantMatches := make([]int64, len(texts)), make([]int64, len(texts))
			got, able := derived.Narrow(v, gotMatches)
			if !able {
				continue
			}
			narrowed[keep]++
			want, _, _ := prune.Apply(w, v, wantMatches)
			want, _ = derived.Conform(w.Scope.Arena, want, true)
			if show(got) != show(want) || byLookup(got, v) != byLookup(want, v) || !slices.Equal(gotMatches, wantMatches) || got.Origin() != schema {
				t.Fatalf("seed %d, keep %t, %q:\n got %s %v\nwant %s %v", seed, keep, texts, show(got), gotMatches, show(want), wantMatches)
			}
			encoder := avro.NewEncoder(derived.Schema)
			if got, want := must.Get(encoder.Append(nil, got)), must.Get(encoder.Append(nil, want)); !bytes.Equal(got, want) {
				t.Fatalf("seed %d, keep %t, %q:\n got %x\nwant %x", seed, keep, texts, got, want)
			}
		}
	}
	if narrowed[true] < 500 || narrowed[false] < 500 {
		t.Errorf("only %d keeps and %d removes took the short cut", narrowed[true], narrowed[false])
	}
}

func TestNarrowingAListInSizedBlocks(t *testing.T) {
	schema := must.Get(avro.Parse(`{"type":"record","name":"R","fields":[{"name":"l","type":{"type":"array","items":
		{"type":"record","name":"E","fields":[{"name":"secret","type":"string"},{"name":"n","type":"int"}]}}}]}`))
	const blocks = "\x01\x06\x02a\x02" + "\x04\x02b\x04\x02c\x06" + "\x00" // one item with its block's size, then two
	prune, _ := NewKeep(paths("/l[*]/n"))
	derived := prune.Derive(schema)
	v, able := derived.Narrow(must.Get(avro.NewDecoder(schema).Decode(nil, new(record.Arena), []byte(blocks)))[0], nil)
	if !able {
		t.Fatal("there is no short cut")
	}
	expect(t, show(v), `{"l":[{"n":1},{"n":2},{"n":3}]}`)
	expect(t, string(must.Get(avro.NewEncoder(derived.Schema).Append(nil, v))), "\x06\x02\x04\x06\x00")
}
