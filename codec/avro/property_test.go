package avro_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/linkedin/goavro/v2"

	"partitioner/codec/avro"
	"partitioner/codec/json"
	"partitioner/internal/avrotest"
	"partitioner/record"
)

func forEachValue(t *testing.T, check func(t *testing.T, c *avrotest.Case, s *record.Schema, data []byte, want string)) {
	for seed := range uint64(100) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c := avrotest.New(t, seed)
			s := parse(t, c.Schema)
			for range 4 {
				data, want := c.Next()
				check(t, c, s, data, want)
			}
		})
	}
}

func native(t *testing.T, schema string, data []byte) any {
	t.Helper()
	codec, err := goavro.NewCodec(schema)
	if err != nil {
		t.Fatalf("goavro: %v in %s", err, schema)
	}
	v, rest, err := codec.NativeFromBinary(data)
	if err != nil || len(rest) > 0 {
		t.Fatalf("goavro: %v, with %d bytes left", err, len(rest))
	}
	return v
}

// rebuilt copies every container through Child, shuffling the fields of records.
func rebuilt(t *testing.T, arena *record.Arena, r *rand.Rand, v record.Value) record.Value {
	if v.Kind().IsScalar() {
		return v
	}
	var entries []record.Entry
	for name, child := range v.Children() {
		if found, ok := v.Child(name); v.Kind().IsNamed() && (!ok || found.Position() != child.Position()) {
			t.Fatalf("Child(%q) is not the child that Next gave", name)
		}
		entries = append(entries, record.Entry{Name: name, Value: rebuilt(t, arena, r, child)})
	}
	if v.Kind() == record.Record {
		r.Shuffle(len(entries), reflect.Swapper(entries))
	}
	return arena.Rebuild(v, entries)
}

func TestReadsWhatGoavroWrites(t *testing.T) {
	forEachValue(t, func(t *testing.T, _ *avrotest.Case, s *record.Schema, data []byte, want string) {
		if got := plain(t, decode(t, s, data)); !sameJSON(t, got, want) {
			t.Fatalf("\n got %s\nwant %s", got, want)
		}
		decoder := avro.NewDecoder(s)
		for size := 0; size < len(data); size += 1 + len(data)/20 {
			if _, err := decoder.Decode(nil, new(record.Arena), data[:size]); err == nil {
				t.Fatalf("accepted the first %d of %d bytes", size, len(data))
			}
		}
	})
}

func TestWritesTheSameBytesByEveryRoute(t *testing.T) {
	forEachValue(t, func(t *testing.T, c *avrotest.Case, s *record.Schema, data []byte, _ string) {
		v, arena := decode(t, s, data), new(record.Arena)
		twin := parse(t, textOf(t, s))
		shuffled := rebuilt(t, arena, rand.New(rand.NewPCG(1, 2)), v)
		for route, got := range map[string][]byte{
			"copied":             encode(t, s, v),
			"patched":            encode(t, s, arena.Patch(v, nil)),
			"rebuilt":            encode(t, s, shuffled),
			"converted":          encode(t, twin, v),
			"rebuilt, converted": encode(t, twin, shuffled),
		} {
			if !bytes.Equal(got, data) {
				t.Fatalf("%s: %s\n got %x\nwant %x", route, c.Schema, got, data)
			}
		}
		if !reflect.DeepEqual(native(t, textOf(t, s), data), native(t, c.Schema, data)) {
			t.Fatalf("goavro reads another value with %s", textOf(t, s))
		}
	})
}

// JSON does not say which branch a value had, so a few values take another.
func TestGoavroReadsWhatCameFromJSON(t *testing.T) {
	exact := 0
	forEachValue(t, func(t *testing.T, c *avrotest.Case, s *record.Schema, data []byte, want string) {
		out := encode(t, s, fromJSON(t, want))
		if reflect.DeepEqual(native(t, c.Schema, out), native(t, c.Schema, data)) {
			exact++
		}
		if got := plain(t, decode(t, s, out)); !sameValues(fromJSON(t, got), fromJSON(t, want)) {
			t.Fatalf("%s\n got %s\nwant %s", c.Schema, got, want)
		}
	})
	if exact < 300 {
		t.Errorf("only %d of 400 values kept their branches", exact)
	}
}

// sameValues lets 5 equal 5.0000, and a field that is absent equal null.
func sameValues(a, b record.Value) bool {
	switch {
	case a.Kind().IsNumber() && b.Kind().IsNumber():
		return a.Float() == b.Float()
	case a.Kind() != b.Kind():
		return false
	case a.Kind().IsScalar():
		return bytes.Equal(a.AppendText(nil), b.AppendText(nil))
	case a.Kind() == record.List:
		_, x, i := a.Next(0)
		_, y, j := b.Next(0)
		for i != 0 && j != 0 && sameValues(x, y) {
			_, x, i = a.Next(i)
			_, y, j = b.Next(j)
		}
		return i == 0 && j == 0
	}
	for _, side := range []record.Value{a, b} {
		for name := range side.Children() {
			x, _ := a.Child(name)
			y, _ := b.Child(name)
			if !sameValues(x, y) {
				return false
			}
		}
	}
	return true
}

func TestPatchesAgreeWithTheSamePatchOnJSON(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	text := &record.Schema{Kind: record.String}
	forEachValue(t, func(t *testing.T, _ *avrotest.Case, s *record.Schema, data []byte, before string) {
		changes := []record.Change{{Op: record.Drop, Name: "never_there"}}[:r.IntN(2)]
		derived := edited(s, func(fields []record.Field) []record.Field {
			for i, f := range slices.Backward(fields) {
				switch r.IntN(6) {
				case 0:
					changes, fields = append(changes, record.Change{Op: record.Drop, Name: f.Name}), slices.Delete(fields, i, i+1)
				case 1:
					changes, fields[i].Type = append(changes, record.Change{Op: record.Replace, Name: f.Name, Value: record.StringValue("new")}), text
				}
			}
			changes = append(changes, record.Change{Op: record.Add, Name: "added", Value: record.StringValue("x")})
			return append(fields, record.Field{Name: "added", Type: text})
		})
		var arena record.Arena
		out := encode(t, derived, arena.Patch(decode(t, s, data), changes))
		native(t, textOf(t, derived), out)
		got, want := plain(t, decode(t, parse(t, textOf(t, derived)), out)), plain(t, arena.Patch(fromJSON(t, before), changes))
		if !sameJSON(t, got, want) {
			t.Fatalf("\n got %s\nwant %s", got, want)
		}
	})
}

const everyType = `{"type":"record","name":"All","fields":[
	{"name":"b","type":"boolean"},{"name":"i","type":"int"},{"name":"s","type":["null","string","double","float"]},
	{"name":"e","type":{"type":"enum","name":"E","symbols":["A","B"]}},
	{"name":"m","type":{"type":"map","values":{"type":"array","items":["null","All",
		{"type":"bytes","logicalType":"big-decimal"},{"type":"long","logicalType":"timestamp-micros"},
		{"type":"int","logicalType":"time-millis"},{"type":"fixed","name":"D","size":12,"logicalType":"duration"},
		{"type":"fixed","name":"U","size":16,"logicalType":"uuid"},
		{"type":"fixed","name":"N","size":9,"logicalType":"decimal","precision":20,"scale":3},
		{"type":"record","name":"io.debezium.data.VariableScaleDecimal","fields":[{"name":"scale","type":"int"},{"name":"value","type":"bytes"}]}]}}}]}`

func FuzzDecode(f *testing.F) {
	s := parse(f, everyType)
	decoder, encoder := avro.NewDecoder(s), avro.NewEncoder(s)
	f.Add(encode(f, s, fromJSON(f, `{"b":true,"i":-7,"s":"x","e":"B","m":{"a":[null,1.50,"12:00:00","P1D"],
		"b":[{"b":false,"i":0,"s":2.5,"e":"A","m":{}},"2024-03-01T00:00:00Z"]}}`)))
	f.Fuzz(func(t *testing.T, data []byte) {
		var arena record.Arena
		rows, err := decoder.Decode(nil, &arena, data)
		if err != nil {
			return
		}
		out, err := encoder.Append(nil, rebuilt(t, &arena, rand.New(rand.NewPCG(1, 2)), rows[0]))
		if err != nil {
			t.Fatal(err)
		}
		before, err := json.Append(nil, rows[0])
		if err != nil {
			return // a string that is not UTF-8
		}
		if after := plain(t, decode(t, s, out)); after != string(before) {
			t.Fatalf("%s became %s", before, after)
		}
		if _, err := json.ParseToDepth(&arena, before, record.MaxDepth); err != nil {
			t.Fatalf("%v in %s", err, before)
		}
	})
}

func FuzzEncode(f *testing.F) {
	s := parse(f, everyType)
	encoder := avro.NewEncoder(s)
	f.Add(`{"e":"B","b":"true","i":"1e2","s":0.1,"m":{"a":[null,-1.50e-3,"12:00","PT1.5S","00000000-0000-4000-8000-00000000000a"]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		v, err := json.Parse(new(record.Arena), []byte(text))
		if err != nil {
			return
		}
		if out, err := encoder.Append(nil, v); err == nil {
			plain(t, decode(t, s, out))
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(everyType)
	f.Add(annotated)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := avro.Parse(text)
		if err != nil {
			return
		}
		avro.NewEncoder(s)
		_, _ = avro.NewDecoder(s).Decode(nil, new(record.Arena), []byte{2, 2, 2, 0, 0})
		if printed, err := avro.Text(s); err == nil {
			parse(t, printed)
		}
	})
}
