package topology

import (
	"fmt"
	"strings"
	"testing"

	"partitioner/record"
)

const orderSchema = `{"type":"record","name":"Order","namespace":"shop","fields":[
{"name":"order_id","type":"long"},
{"name":"status","type":{"type":"enum","name":"Status","symbols":["PLACED","PAID"]}},
{"name":"channel","type":"string"},{"name":"currency","type":"string"},{"name":"total","type":"double"},
{"name":"customer","type":{"type":"record","name":"Customer","fields":[
  {"name":"customer_id","type":"long"},{"name":"name","type":"string"},{"name":"email","type":"string"},
  {"name":"ssn","type":["null","string"],"default":null},
  {"name":"home","type":{"type":"record","name":"Address","fields":[
    {"name":"street","type":"string"},{"name":"city","type":"string"},{"name":"state","type":"string"},{"name":"zip","type":"string"}]}}]}},
{"name":"lines","type":{"type":"array","items":{"type":"record","name":"Line","fields":[
  {"name":"line_id","type":"long"},{"name":"sku","type":"string"},{"name":"quantity","type":"int"},{"name":"price","type":"double"}]}}},
{"name":"tags","type":{"type":"map","values":"string"}},
{"name":"note","type":["null","string"],"default":null},
{"name":"created_at","type":{"type":"long","logicalType":"timestamp-millis"}}]}`

func order(n, lines int) string {
	entries := make([]string, lines)
	for i := range entries {
		entries[i] = fmt.Sprintf(`{"line_id":%d,"sku":"SKU-%06d","quantity":%d,"price":%d.25}`, n*lines+i, n*7919%1e6, 1+(n+i)%9, n%200)
	}
	return fmt.Sprintf(`{"order_id":%d,"status":"PAID","channel":"web","currency":"EUR","total":%d.75,`+
		`"customer":{"customer_id":%d,"name":"River Stone","email":"stone%d@example.com","ssn":"000-12-%04d",`+
		`"home":{"street":"%d Mill Road","city":"Salem","state":"%s","zip":"%05d"}},"lines":[%s],`+
		`"tags":{"campaign":"spring","session":"%016x"},"note":null,"created_at":%d}`,
		n, n%900, n*31, n, n, n, []string{"OR", "WA", "CA"}[n%3], n%1000, strings.Join(entries, ","), n*2654435761, 1772323200000+n%7*86400123)
}

const (
	byDay     = "steps: [{partition: {day: \"format(/created_at, 'yyyy-MM-dd')\"}}]\nto: {topic: 'out.${day}'}"
	redaction = "steps: [{remove: [/customer/ssn, /customer/email]}, {partition: {state: /customer/home/state}}]\nto: {topic: out, key: '${state}'}"
	splitting = "steps: [{split: {path: /lines, include_scalar_parents: true}}]\nto: {topic: out}"
)

// A job is a pipeline and its input: orders in JSON, or in some versions of an Avro schema.
type job struct {
	name, pipeline  string
	versions, lines int
	halfBad         bool
	allocates       bool
}

func oneStep(text string) string { return "steps: [{" + text + "}]\nto: {topic: out}" }

var jobs = []job{
	{name: "route-avro", pipeline: byDay, versions: 1},
	{name: "route-json", pipeline: byDay},
	{name: "redact-avro", pipeline: redaction, versions: 1},
	{name: "redact-json", pipeline: redaction},
	{name: "split-json", pipeline: splitting},
	{name: "split-avro", pipeline: splitting, versions: 1},
	{name: "keep-avro", pipeline: oneStep(`keep: [/order_id, /customer/home/state, "/lines[*]/sku"]`), versions: 1},
	{name: "set-avro", pipeline: oneStep(`set: {/customer/state: /customer/home/state, "/lines[*]/total": "multiply(../quantity, ../price)"}`), versions: 1},
	{name: "remove-descendants-json", pipeline: oneStep("remove: [//ssn]")},
	{name: "remove-descendants-avro", pipeline: oneStep("remove: [//ssn]"), versions: 1},
	{name: "remove-some-avro", pipeline: oneStep(`remove: ["/lines[*][./quantity > 4]/price"]`), versions: 1},
	{name: "headers-json", pipeline: "steps: [{partition: {id: /order_id}}]\nto: {topic: out, partition_by: 'a${id}', headers: {at: '${kafka.offset}'}}"},
	{name: "1000-topics-avro", pipeline: "steps: [{partition: {zip: /customer/home/zip}}]\nto: {topic: 'out.${zip}'}", versions: 1},
	{name: "50-versions-route", pipeline: byDay, versions: 50},
	{name: "50-versions-redact", pipeline: redaction, versions: 50},
	{name: "script-avro", pipeline: oneStep(`filter: {script: 'record.total > 100 && record.customer.home.state != "CA"'}`), versions: 1, allocates: true},
	{name: "half-bad-json", pipeline: byDay, halfBad: true, allocates: true},
	{name: "split-1000-lines", pipeline: splitting, lines: 1000},
	{name: "split-10000-lines", pipeline: splitting, lines: 10000, allocates: true},
	{name: "remove-some-1000-lines", pipeline: oneStep(`remove: ["/lines[*][./quantity > 4]/price"]`), lines: 1000},
	{name: "remove-some-10000-lines", pipeline: oneStep(`remove: ["/lines[*][./quantity > 4]/price"]`), lines: 10000, allocates: true},
}

// prepare returns a worker that has seen all of the job's messages twice.
func (j job) prepare(t testing.TB) (*rig, []*record.Message) {
	from, messages := fromJSON, make([]*record.Message, 1000)
	if j.versions > 0 {
		from = "from: {topic: in}\n"
	}
	if j.lines > 0 {
		messages = messages[:2]
	}
	r := newRig(t, from+j.pipeline)
	for n := range messages {
		switch plain := order(n, max(j.lines, 3)); {
		case j.versions > 0:
			messages[n] = r.avroMessage(strings.Replace(orderSchema, "{", fmt.Sprintf(`{"doc":"version %d",`, n%j.versions), 1), plain)
		case j.halfBad && n%2 == 0:
			messages[n] = message(plain[:len(plain)/2])
		default:
			messages[n] = message(plain)
		}
	}
	for _, m := range append(messages, messages...) {
		if _, err := r.Process(t.Context(), m); err != nil && !j.halfBad {
			t.Fatal(err)
		}
	}
	return r, messages
}

func TestWarmWorkersDoNotAllocate(t *testing.T) {
	for _, j := range jobs {
		if j.allocates || j.lines > 0 {
			continue
		}
		r, messages := j.prepare(t)
		ctx, n := t.Context(), 0
		if allocations := testing.AllocsPerRun(len(messages), func() {
			n++
			_, _ = r.Process(ctx, messages[n%len(messages)])
		}); allocations > 0 {
			t.Errorf("%s: %v allocations for each message", j.name, allocations)
		}
	}
}

func BenchmarkProcess(b *testing.B) {
	for _, j := range jobs {
		b.Run(j.name, func(b *testing.B) {
			r, messages := j.prepare(b)
			ctx := b.Context()
			b.ReportAllocs()
			for n := 0; b.Loop(); n++ {
				_, _ = r.Process(ctx, messages[n%len(messages)])
			}
		})
	}
}

// With -cpu 1,2, the time for each message should halve.
func BenchmarkWorkers(b *testing.B) {
	for _, j := range jobs[:5] {
		b.Run(j.name, func(b *testing.B) {
			r, messages := j.prepare(b)
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				w, ctx := r.pipeline.NewWorker(), b.Context()
				for n := 0; pb.Next(); n++ {
					_, _ = w.Process(ctx, messages[n%len(messages)])
				}
			})
		})
	}
}
