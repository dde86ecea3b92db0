package protobuf

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"partitioner/codec/json"
	"partitioner/record"
)

func forSeeds(t *testing.T, unknown bool, property func(g generator, m *Message, arena *record.Arena, data []byte)) {
	m, arena := everything(t), new(record.Arena)
	for seed := range uint64(400) {
		g := generator{rand.New(rand.NewPCG(seed, 0)), unknown}
		arena.Reset()
		if property(g, m, arena, g.message(m.descriptor, 0)); t.Failed() {
			t.Fatalf("with seed %d", seed)
		}
	}
}

func encode(t testing.TB, m *Message, v record.Value) []byte {
	t.Helper()
	data, err := m.Append([]byte("frame"), v)
	if err != nil {
		t.Fatal(err)
	}
	return bytes.TrimPrefix(data, []byte("frame"))
}

func TestReadsWhatTheReferenceReads(t *testing.T) {
	forSeeds(t, true, func(_ generator, m *Message, arena *record.Arena, data []byte) {
		v := decode(t, m, arena, data)
		if got, want := ours(t, v), theirs(unmarshal(t, m, data)); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
		if got := encode(t, m, v); !bytes.Equal(got, data) {
			t.Errorf("an untouched message became %x, from %x", got, data)
		}
	})
}

// dropSome makes the same random removals, at any depth, from a value and from the reference's message.
func dropSome(g generator, arena *record.Arena, v record.Value, want protoreflect.Message) record.Value {
	for range 1 + g.IntN(3) {
		fields := want.Descriptor().Fields()
		f := fields.Get(g.IntN(fields.Len()))
		change := record.Change{Op: record.Drop, Name: string(f.Name())}
		if child, _ := v.Child(change.Name); child.Kind() == record.Record && g.IntN(4) > 0 {
			change.Op, change.Value = record.Replace, dropSome(g, arena, child, want.Mutable(f).Message())
		} else {
			want.Clear(f)
		}
		v = arena.Patch(v, []record.Change{change})
	}
	return v
}

func TestPatchClearsEveryOccurrenceAndKeepsTheRest(t *testing.T) {
	forSeeds(t, true, func(g generator, m *Message, arena *record.Arena, data []byte) {
		want := unmarshal(t, m, data)
		got := unmarshal(t, m, encode(t, m, dropSome(g, arena, decode(t, m, arena, data), want)))
		if !proto.Equal(got, want) {
			t.Errorf("\n got %v\nwant %v", got, want)
		}
	})
}

func TestBuildKeepsEveryFieldButTheUnknown(t *testing.T) {
	forSeeds(t, true, func(_ generator, m *Message, arena *record.Arena, data []byte) {
		var entries []record.Entry
		for name, child := range decode(t, m, arena, data).Children() {
			entries = append(entries, record.Entry{Name: name, Value: child})
		}
		got, want := unmarshal(t, m, encode(t, m, arena.Build(record.Record, entries))), unmarshal(t, m, data)
		if want.SetUnknown(nil); theirs(got) != theirs(want) || len(got.GetUnknown()) > 0 {
			t.Errorf("\n got %v\nwant %v", got, want)
		}
	})
}

func TestSurvivesJSON(t *testing.T) {
	forSeeds(t, false, func(_ generator, m *Message, arena *record.Arena, data []byte) {
		text, err := json.Append(nil, decode(t, m, arena, data))
		if err != nil {
			t.Fatal(err)
		}
		got, want := unmarshal(t, m, encode(t, m, parseJSON(t, arena, string(text)))), unmarshal(t, m, data)
		if theirs(got) != theirs(want) {
			t.Errorf("\n got %v\nwant %v", got, want)
		}
	})
}

func FuzzAgreesWithTheReference(f *testing.F) {
	m, other := everything(f), everything(f)
	for seed := range uint64(30) {
		f.Add(generator{rand.New(rand.NewPCG(seed, 0)), true}.message(m.descriptor, 1))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		arena := new(record.Arena)
		rows, err := m.Decode(nil, arena, data)
		// These are refused on purpose, though the reference takes them.
		if err != nil && (strings.Contains(err.Error(), "another schema") || strings.Contains(err.Error(), "levels deep")) {
			return
		}
		want := dynamicpb.NewMessage(m.descriptor)
		if theirErr := proto.Unmarshal(data, want); (err == nil) != (theirErr == nil) {
			t.Fatalf("our error is %v, and the reference's %v", err, theirErr)
		}
		if err != nil {
			return
		}
		if got := ours(t, rows[0]); got != theirs(want) {
			t.Fatalf("\n got %s\nwant %s", got, theirs(want))
		}
		// The same schema parsed again shares no bytes, so this converts every value.
		if converted, err := other.Append(nil, rows[0]); err == nil && theirs(unmarshal(t, m, converted)) != theirs(want) {
			t.Fatalf("converted to %v, from %v", unmarshal(t, m, converted), want)
		}
		dropped := encode(t, m, arena.Patch(rows[0], []record.Change{{Op: record.Drop, Name: "text"}}))
		if want.Clear(m.descriptor.Fields().ByName("text")); theirs(unmarshal(t, m, dropped)) != theirs(want) {
			t.Fatalf("dropping a field gave %x", dropped)
		}
	})
}
