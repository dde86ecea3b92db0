package codec_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"partitioner/codec"
	"partitioner/codec/avro"
	"partitioner/codec/json"
	"partitioner/internal/must"
	"partitioner/record"
)

// A shape is a record whose first field is a record of at least two.
type shape struct{ name, schema, json string }

func joined(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",")
}

func shapes() []shape {
	with := func(name, fields, members string) shape {
		return shape{name, `{"type":"record","name":"Trip","fields":[{"name":"rider","type":{"type":"record","name":"Rider","fields":[
			{"name":"phone","type":["null","string"]},{"name":"card","type":"string"},{"name":"id","type":"long"}]}},` + fields + `]}`,
			`{"rider":{"phone":"555-0100","card":"0000 1111 2222","id":480211},` + members + `}`}
	}
	const legs = `{"name":"legs","type":{"type":"array","items":{"type":"record","name":"Leg","fields":[
		{"name":"stop","type":"string"},{"name":"distance","type":"double"},{"name":"zone","type":"int"},{"name":"paid","type":"boolean"},
		{"name":"fare","type":{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}},
		{"name":"left_at","type":{"type":"long","logicalType":"timestamp-millis"}}]}}}`
	legsOf := func(n int) string {
		return `"legs":[` + joined(n, func(i int) string {
			return fmt.Sprintf(`{"stop":"Harbour Street %d","distance":%d.25,"zone":%d,"paid":true,"fare":3.40,"left_at":"2026-03-01T08:15:30.250Z"}`, i, i, i%9)
		}) + `]`
	}
	deepField, deepMember := `{"name":"leaf","type":"int"}`, `"leaf":1`
	for i := range 100 {
		deepField = fmt.Sprintf(`{"name":"in","type":{"type":"record","name":"Level%d","fields":[%s]}}`, i, deepField)
		deepMember = `"in":{` + deepMember + `}`
	}
	return []shape{
		with("100B", `{"name":"note","type":"string"}`, `"note":"window seat, near a door"`),
		with("600B", legs, legsOf(5)),
		with("100KB", legs, legsOf(850)),
		with("100KB-text", `{"name":"note","type":"string"}`, `"note":"`+strings.Repeat("Поезд отправляется. The train now leaves from platform two.", 1300)+`"`),
		with("500-fields", joined(500, func(i int) string { return fmt.Sprintf(`{"name":"column_%d","type":["null","long"]}`, i) }),
			joined(500, func(i int) string { return fmt.Sprintf(`"column_%d":%d`, i, i*i) })),
		with("100-deep", deepField, deepMember),
	}
}

// A job is what a pipeline does to one message.
type job struct {
	name string
	size int
	run  func()
}

func redact(arena *record.Arena, v record.Value) record.Value {
	rider, _ := v.Child("rider")
	rider = arena.Patch(rider, append(arena.Changes(2), record.Change{Name: "phone"}, record.Change{Name: "card"}))
	return arena.Patch(v, append(arena.Changes(1), record.Change{Op: record.Replace, Name: "rider", Value: rider}))
}

// widen adds the rider's fields to the record, as a split adds those of its parents.
func widen(arena *record.Arena, v record.Value) record.Value {
	rider, _ := v.Child("rider")
	changes := arena.Changes(3)
	for name, child := range rider.Children() {
		changes = append(changes, record.Change{Op: record.Add, Name: name, Value: child})
	}
	return arena.Patch(v, changes)
}

func redactedSchema(s *record.Schema) *record.Schema {
	trip, rider := *s, *s.Fields[0].Type
	trip.Fields, rider.Fields = slices.Clone(s.Fields), rider.Fields[2:]
	trip.Fields[0].Type = &rider
	return &trip
}

func (s shape) jobs() []job {
	var arena record.Arena
	var rows []record.Value
	var out []byte
	newJob := func(name string, data []byte, from codec.Decoder, edit func(*record.Arena, record.Value) record.Value, to codec.Encoder) job {
		return job{s.name + "/" + name, len(data), func() {
			arena.Reset()
			if rows = must.Get(from.Decode(rows[:0], &arena, data)); edit != nil {
				rows[0] = edit(&arena, rows[0])
			}
			if to != nil {
				out = must.Get(to.Append(out[:0], rows[0]))
			}
		}}
	}
	schema, text := must.Get(avro.Parse(s.schema)), []byte(s.json)
	decoder, encoder := avro.NewDecoder(schema), avro.NewEncoder(schema)
	binary := must.Get(encoder.Append(nil, must.Get(json.Parse(&arena, text))))
	return []job{
		newJob("read-json", text, json.Decoder{}, nil, nil),
		newJob("redact-json", text, json.Decoder{}, redact, json.Encoder{}),
		newJob("widen-json", text, json.Decoder{}, widen, json.Encoder{}),
		newJob("read-avro", binary, decoder, nil, nil),
		newJob("redact-avro", binary, decoder, redact, avro.NewEncoder(redactedSchema(schema))),
		newJob("json-to-avro", text, json.Decoder{}, nil, encoder),
		newJob("avro-to-json", binary, decoder, nil, json.Encoder{}),
	}
}

func TestJSONAndAvroAllocateNothingForEachRecord(t *testing.T) {
	for _, s := range shapes() {
		for _, j := range s.jobs() {
			for range 3 {
				j.run()
			}
			if allocations := testing.AllocsPerRun(5, j.run); allocations > 0 {
				t.Errorf("%s: %v allocations", j.name, allocations)
			}
		}
	}
}

func BenchmarkJSONAndAvro(b *testing.B) {
	for _, s := range shapes() {
		for _, j := range s.jobs() {
			b.Run(j.name, func(b *testing.B) {
				b.SetBytes(int64(j.size))
				for b.Loop() {
					j.run()
				}
			})
		}
	}
}
