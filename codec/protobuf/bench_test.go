package protobuf

import (
	"fmt"
	"strings"
	"testing"

	"partitioner/codec"
	"partitioner/codec/avro"
	"partitioner/record"
)

const orderProto = `syntax = "proto3"; import "google/protobuf/timestamp.proto";
message Order {
	enum Status { PLACED = 0; PAID = 1; }
	message Address { string street = 1; string city = 2; string state = 3; string zip = 4; }
	message Customer { int64 customer_id = 1; string name = 2; string email = 3; optional string ssn = 4; Address home = 5; }
	message Line { int64 line_id = 1; string sku = 2; int32 quantity = 3; double price = 4; }
	int64 order_id = 1; Status status = 2; string channel = 3; string currency = 4; double total = 5; Customer customer = 6;
	repeated Line lines = 7; map<string, string> tags = 8; optional string note = 9; google.protobuf.Timestamp created_at = 10;
}`

type format struct {
	name string
	codec.Decoder
	codec.Encoder
	data []byte
}

// orders returns the same order in Protobuf and in Avro.
func orders(tb testing.TB, lines int) []format {
	line := `{"line_id":48211907,"sku":"SKU-20417","quantity":2,"price":19.99}`
	order := parseJSON(tb, new(record.Arena), `{"order_id":4821190,"status":"PAID","channel":"web","currency":"USD","total":119.94,
		"customer":{"customer_id":70113,"name":"Customer 70113","email":"customer70113@example.com","ssn":"078-05-1120",
			"home":{"street":"113 Harbour Road","city":"Portland","state":"OR","zip":"97201"}},
		"lines":[`+strings.Repeat(line+",", lines-1)+line+`],"tags":{"campaign":"spring","device":"phone"},"created_at":"2024-02-29T17:30:00.123Z"}`)
	m := parse(tb, orderProto, nil)
	formats := []format{{"protobuf", m, m, nil}, {"avro", avro.NewDecoder(m.Schema()), avro.NewEncoder(m.Schema()), nil}}
	for i, f := range formats {
		var err error
		if formats[i].data, err = f.Append(nil, order); err != nil {
			tb.Fatal(err)
		}
	}
	return formats
}

// A job holds what a worker keeps from one record to the next.
type job struct {
	arena record.Arena
	rows  []record.Value
	out   []byte
}

func (j *job) decode(tb testing.TB, f *format) (order, customer record.Value) {
	j.arena.Reset()
	var err error
	if j.rows, err = f.Decode(j.rows[:0], &j.arena, f.data); err != nil {
		tb.Fatal(err)
	}
	customer, _ = j.rows[0].Child("customer")
	return j.rows[0], customer
}

func (j *job) route(tb testing.TB, f *format) {
	order, customer := j.decode(tb, f)
	home, _ := customer.Child("home")
	state, _ := home.Child("state")
	if at, _ := order.Child("created_at"); state.Str() != "OR" || at.Int() != 1709227800123e6 {
		tb.Fatal("read the wrong values")
	}
}

func (j *job) remove(tb testing.TB, f *format) {
	order, customer := j.decode(tb, f)
	customer = j.arena.Patch(customer, append(j.arena.Changes(1), record.Change{Op: record.Drop, Name: "ssn"}))
	order = j.arena.Patch(order, append(j.arena.Changes(1), record.Change{Op: record.Replace, Name: "customer", Value: customer}))
	var err error
	if j.out, err = f.Append(j.out[:0], order); err != nil {
		tb.Fatal(err)
	}
}

func TestRoutingAndRemovingAllocateNothing(t *testing.T) {
	var j job
	f := &orders(t, 3)[0]
	if n := testing.AllocsPerRun(100, func() { j.route(t, f); j.remove(t, f) }); n > 0 {
		t.Errorf("%v allocations for each record", n)
	}
}

func benchmark(b *testing.B, work func(*job, testing.TB, *format)) {
	for _, lines := range []int{3, 10_000} {
		for _, f := range orders(b, lines) {
			b.Run(fmt.Sprintf("lines=%d/%s", lines, f.name), func(b *testing.B) {
				b.ReportAllocs()
				var j job
				for b.Loop() {
					work(&j, b, &f)
				}
			})
		}
	}
}

// The time for each key must not grow with the number of keys.
func BenchmarkLookUpEveryKey(b *testing.B) {
	m := oneField(b, "map<string, int32>")
	for _, size := range []int{10, 100_000} {
		var pairs []record.Entry
		for i := range size {
			pairs = append(pairs, record.Entry{Name: fmt.Sprint("key", i), Value: record.IntValue(int64(i))})
		}
		var arena record.Arena
		data := encode(b, m, arena.Build(record.Record, []record.Entry{{Name: "v", Value: arena.Build(record.Map, pairs)}}))
		b.Run(fmt.Sprint("keys=", size), func(b *testing.B) {
			for b.Loop() {
				arena.Reset()
				v, _ := decode(b, m, &arena, data).Child("v")
				for _, pair := range pairs {
					if got, _ := v.Child(pair.Name); got.Int() != pair.Value.Int() {
						b.Fatal("read the wrong value")
					}
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*size), "ns/key")
		})
	}
}

func BenchmarkRoute(b *testing.B)  { benchmark(b, (*job).route) }
func BenchmarkRemove(b *testing.B) { benchmark(b, (*job).remove) }
