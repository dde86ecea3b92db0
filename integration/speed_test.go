package integration

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"partitioner/integration/harness"
	"partitioner/internal/testorders"
)

// A shape is one kind of work for BenchmarkShapes. Its zero fields mean small JSON records, routed by their field "to".
type shape struct {
	name                string
	records             int
	partitions, targets int
	value               func(r *rand.Rand, to int) string
	format, steps       string
	// tinyBatches has three or four records in each batch.
	tinyBatches bool
}

func smallRecord(r *rand.Rand, to int) string {
	return fmt.Sprintf(`{"id":%d,"to":%d,"sensor":"s-%05d","reading":%.3f,"unit":"celsius","at":%d}`, r.Int32(), to, r.IntN(1e5), 100*r.Float64(), 1772323200000+r.IntN(1e9))
}

func repeated(count int, item func(i int) string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",")
}

// BenchmarkShapes gives the processor time that `run` takes, from start to exit, on inputs unlike those of the race.
func BenchmarkShapes(b *testing.B) {
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"tier":"gold"}`) }))
	defer service.Close()
	enrich := fmt.Sprintf("{name: tier, request: {fields: {id: /id}}, http: {url: %q}, ", service.URL)
	for _, s := range []shape{
		{name: "100B", records: 2_000_000},
		{name: "100B-a-tenth", records: 200_000},
		{name: "100B-tiny-batches", records: 300_000, tinyBatches: true},
		{name: "100KB", records: 3000, value: func(r *rand.Rand, to int) string {
			return fmt.Sprintf(`{"readings":[%s],"to":%d}`, repeated(1000, func(int) string { return smallRecord(r, 0) }), to)
		}},
		{name: "500-fields", records: 30_000, steps: "{remove: [/f7, /f490]},", value: func(r *rand.Rand, to int) string {
			return fmt.Sprintf(`{%s,"to":%d}`, repeated(500, func(i int) string { return fmt.Sprintf(`"f%d":%d`, i, r.IntN(1e6)) }), to)
		}},
		{name: "100-deep", records: 300_000, value: func(r *rand.Rand, to int) string {
			return fmt.Sprintf(`{"a":%s%s%s,"to":%d}`, strings.Repeat(`{"a":`, 100), smallRecord(r, 0), strings.Repeat("}", 100), to)
		}},
		{name: "1-source-partition", records: 2_000_000, partitions: 1},
		{name: "64-source-partitions", records: 2_000_000, partitions: 64},
		{name: "1000-destination-partitions", records: 2_000_000, targets: 1000},
		{name: "half-bad", records: 2_000_000, value: func(r *rand.Rand, to int) string { return smallRecord(r, to)[r.IntN(2):] }},
		{name: "script", records: 1_000_000, steps: "{filter: {script: record.reading >= 0}},"},
		{name: "csv", records: 1_000_000, format: "csv, columns: [id, to, sensor, reading]", value: func(r *rand.Rand, to int) string {
			return fmt.Sprintf("%d,%d,s-%05d,%.3f", r.Int32(), to, r.IntN(1e5), 100*r.Float64())
		}},
		{name: "grok", records: 1_000_000, format: `grok, grok: "%{TIMESTAMP_ISO8601:at} %{LOGLEVEL:level} %{INT:to} %{GREEDYDATA:text}"`,
			value: func(r *rand.Rand, to int) string {
				return fmt.Sprintf("2026-03-01T09:%02d:00Z WARN %d pump %d is slow", r.IntN(60), to, r.Int32())
			}},
		{name: "http", records: 100_000, steps: "{enrich: " + enrich + "join: insert}},"},
		{name: "http-sql", records: 100_000, steps: "{enrich: " + enrich + `join: sql, sql: 'SELECT o."to", o.id, e.tier FROM original o, enrichment e'}},`},
	} {
		b.Run(s.name, s.run)
	}
}

func (s shape) run(b *testing.B) {
	k, r := harness.SharedKafka(b), rand.New(rand.NewPCG(1, 1))
	partitions, targets := cmp.Or(s.partitions, 4), cmp.Or(s.targets, 8)
	source, sink := k.CreateTopic(k.Name("shape"), int32(partitions)), k.CreateTopic(k.Name("sink"), int32(targets))
	if s.value == nil {
		s.value = smallRecord
	}
	options := []kgo.Opt{kgo.DefaultProduceTopic(source), kgo.RecordPartitioner(kgo.ManualPartitioner())}
	if s.tinyBatches {
		options = append(options, kgo.ProducerBatchMaxBytes(512))
	}
	client, bytes := k.Client(options...), 0
	var produced kgo.FirstErrPromise
	for n := range s.records {
		value := s.value(r, r.IntN(targets))
		bytes += len(value)
		client.Produce(b.Context(), &kgo.Record{Partition: int32(n % partitions), Value: []byte(value)}, produced.Promise())
	}
	if err := produced.Err(); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		run := k.Start("run", "--until-end", "-c", harness.File(b, "shape.yaml", fmt.Sprintf(`
kafka: {brokers: "${env:BROKERS}"}
pipelines:
  - name: %s
    from: {topic: %s, format: %s}
    steps: [%s {partition: {to: /to}}]
    to: {topic: %s, partition: "${to}"}`, k.Name("run"), source, cmp.Or(s.format, "json"), s.steps, sink))).Succeeds()
		if log := run.Log(); !strings.Contains(log, fmt.Sprint("read=", s.records)) || strings.Contains(log, "dead_letters=0") == (s.name == "half-bad") {
			b.Fatal(log)
		}
		b.ReportMetric(float64(run.CPU())/float64(s.records), "CPU-ns/record")
		b.ReportMetric(float64(bytes)/1e6/run.CPU().Seconds(), "MB/CPU-s")
		b.ReportMetric(float64(run.PeakRSS()>>20), "peak-MiB")
	}
}

// BenchmarkLatency sends 10,000 orders a second, and times each from its timestamp to a read-committed consumer. Then it lets the replica idle.
func BenchmarkLatency(b *testing.B) {
	const perMillisecond, seconds, idle = 10, 20, 10 * time.Second
	k := harness.SharedKafka(b)
	orders := make([][]byte, 1000)
	for id := range orders {
		orders[id] = []byte(testorders.JSON(id))
	}
	for b.Loop() {
		name := k.Name("latency")
		source, sink := k.CreateTopic(name+"-in", 4), k.CreateTopic(name+"-out", 4)
		replica := k.Start("run", "-c", harness.File(b, "latency.yaml", fmt.Sprintf(`
kafka: {brokers: "${env:BROKERS}"}
pipelines:
  - name: %s
    from: {topic: %s, format: json}
    steps: [{partition: {state: /customer/home/state}}]
    to: {topic: %s, key: "${state}"}`, name, source, sink)))
		replica.AwaitLog("assigned")
		producer, consumer := k.Client(kgo.DefaultProduceTopic(source)), k.Client(kgo.ConsumeTopics(sink))
		const total = perMillisecond * 1000 * seconds
		go func() {
			for n, start := 0, time.Now(); n < total; n++ {
				time.Sleep(time.Until(start.Add(time.Duration(n/perMillisecond) * time.Millisecond)))
				producer.Produce(b.Context(), kgo.KeySliceRecord(fmt.Append(nil, n), orders[n%len(orders)]), nil)
			}
		}()
		ctx, cancel := context.WithTimeout(b.Context(), harness.Patience)
		var delays []time.Duration
		for len(delays) < total && ctx.Err() == nil {
			consumer.PollFetches(ctx).EachRecord(func(r *kgo.Record) { delays = append(delays, time.Since(r.Timestamp)) })
		}
		if cancel(); len(delays) != total {
			b.Fatalf("%d of %d records arrived", len(delays), total)
		}
		slices.Sort(delays)
		b.ReportMetric(float64(delays[total/2].Milliseconds()), "p50-ms")
		b.ReportMetric(float64(delays[total*99/100].Milliseconds()), "p99-ms")

		time.Sleep(time.Second)
		before := replica.CPU()
		time.Sleep(idle)
		b.ReportMetric(100*float64(replica.CPU()-before)/float64(idle), "idle-CPU-%")
	}
}
