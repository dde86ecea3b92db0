package integration

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"partitioner/integration/harness"
	"partitioner/internal/testorders"
)

// A feature is a step, a destination's settings, or a path that becomes the key.
type feature struct{ name, source, step, to, path string }

var features = []feature{
	{name: "copy", source: "json"},
	{name: "copy", source: "avro"},
	{name: "copy", source: "50-versions"},
	{name: "copy", source: "protobuf"},
	{name: "remove", source: "json", step: "remove: [/customer/ssn]"},
	{name: "remove", source: "avro", step: "remove: [/customer/ssn]"},
	{name: "remove", source: "50-versions", step: "remove: [/customer/ssn]"},
	{name: "remove", source: "protobuf", step: "remove: [/customer/ssn]"},
	{name: "remove-anywhere", source: "json", step: "remove: [//ssn]"},
	{name: "remove-anywhere", source: "avro", step: "remove: [//ssn]"},
	{name: "keep", source: "json", step: `keep: [/order_id, "/lines[*]/sku"]`},
	{name: "keep", source: "avro", step: `keep: [/order_id, "/lines[*]/sku"]`},
	{name: "set", source: "json", step: `set: {"/lines[*]/total": "multiply(../quantity, ../price)"}`},
	{name: "set", source: "avro", step: `set: {"/lines[*]/total": "multiply(../quantity, ../price)"}`},
	{name: "split", source: "json", step: "split: {path: /lines, include_scalar_parents: true}"},
	{name: "split", source: "avro", step: "split: {path: /lines, include_scalar_parents: true}"},
	{name: "script", source: "json", step: `set: {/sum: {script: "sum(record.lines, .quantity)"}}`},
	{name: "to-avro", source: "json", to: "format: avro, schema: {file: $AVSC}"},
	{name: "to-protobuf", source: "json", to: "format: protobuf, schema: {file: $PROTO}"},
	{name: "to-csv", source: "json", to: "format: csv, columns: [order_id, status, total]", step: "keep: [/order_id, /status, /total]"},
	{name: "to-json", source: "avro", to: "format: json"},
	{name: "to-json", source: "protobuf", to: "format: json"},
	{name: "to-avro", source: "protobuf", to: "format: avro"},
	{name: "jsonl-files", source: "json", to: "directory: 'file://$LAKE', format: jsonl"},
	{name: "avro-files", source: "json", to: "directory: 'file://$LAKE', format: avro"},
	{name: "parquet-files", source: "json", to: "directory: 'file://$LAKE', format: parquet"},
	{name: "csv-files", source: "json", to: "directory: 'file://$LAKE', format: csv"},
	{name: "predicates", source: "json", path: "count(/lines[*][./quantity > 4])"},
	{name: "dates", source: "json", path: "format(/created_at, 'yyyy-MM-dd HH:mm XXX', 'America/New_York')"},
	{name: "strings", source: "json", path: "toUpperCase(concat(substringBefore(/customer/email, '@'), padLeft(/order_id, 9, '0')))"},
	{name: "regex", source: "json", path: `replaceRegex(/customer/email, '(\w+)@(\w+)', '$2:$1')`},
	{name: "numbers", source: "json", path: "multiply(/total, /lines[0]/quantity)"},
	{name: "digests", source: "json", path: "hash(/customer/email, 'SHA-256')"},
	{name: "encodings", source: "json", path: "base64Encode(escapeJson(/customer/home))"},
}

// BenchmarkFeatures gives the processor time, from start to exit, that each feature takes for one of the
// race's orders: in `run`, and if it reads JSON also in `try` and `path`, on files of two sizes.
func BenchmarkFeatures(b *testing.B) {
	const orders = 300_000
	k, lines := harness.SharedKafka(b), make([]string, orders)
	for id := range lines {
		lines[id] = testorders.JSON(id)
	}
	files := map[int]string{}
	for _, count := range []int{10_000, 100_000} {
		files[count] = harness.File(b, "orders.jsonl", strings.Join(lines[:count], "\n"))
	}
	registry, sources := harness.Registry(b), map[string]string{"protobuf": k.CreateTopic(k.Name("protobuf"), 4)}
	for name, versions := range map[string]int{"json": 0, "avro": 1, "50-versions": 50} {
		sources[name] = k.CreateTopic(k.Name(name), 4)
		frames := make([]func(string) []byte, max(versions, 1))
		frames[0] = func(line string) []byte { return []byte(line) }
		for v := range versions {
			frames[v] = framer(b, registry, sources[name], strings.Replace(testorders.Schema, `"channel"`, fmt.Sprintf(`"channel","doc":"version %d"`, v), 1))
		}
		records := make([]*kgo.Record, orders)
		for id, line := range lines {
			records[id] = &kgo.Record{Partition: int32(id % 4), Value: frames[id/4%len(frames)](line)}
		}
		k.Produce(sources[name], records...)
	}
	schemas := []string{"$AVSC", harness.File(b, "order.avsc", testorders.Schema), "$PROTO", harness.File(b, "order.proto", testorders.Proto)}
	configOf := func(b *testing.B, f feature, sink string) string {
		return harness.File(b, "feature.yaml", strings.NewReplacer(append(schemas, "$LAKE", b.TempDir())...).Replace(
			f.config(registry.URL(), k.Name("feature"), sources[f.source], sink)))
	}
	k.Start("run", "--until-end", "-c", configOf(b, feature{source: "json", to: "format: protobuf, schema: {file: $PROTO}"}, sources["protobuf"])).Succeeds()

	for _, f := range features {
		b.Run(f.source+"/"+f.name, func(b *testing.B) {
			timed := func(unit string, count int, args ...string) (log string) {
				var logged strings.Builder
				cmd := exec.CommandContext(b.Context(), harness.Binary(b), args...)
				cmd.Env, cmd.Stderr = append(os.Environ(), k.Env...), &logged
				if err := cmd.Run(); err != nil {
					b.Fatalf("%v: %s", err, &logged)
				}
				b.ReportMetric(float64(cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())/1e3/float64(count), unit)
				return logged.String()
			}
			for b.Loop() {
				config := configOf(b, f, k.CreateTopic(k.Name("sink"), 4))
				if log := timed("run-µs", orders, "run", "--until-end", "-c", config); !strings.Contains(log, fmt.Sprint("read=", orders)) || !strings.Contains(log, "dead_letters=0") {
					b.Fatal(log)
				}
				for count, file := range files {
					if f.source == "json" {
						timed(fmt.Sprintf("try-%dk-µs", count/1000), count, "try", "-c", config, file)
					}
					if f.path != "" {
						timed(fmt.Sprintf("path-%dk-µs", count/1000), count, "path", f.path, file)
					}
				}
			}
		})
	}
}

func (f feature) config(registry, name, source, sink string) string {
	format, steps, to := "registry", "", f.to
	if f.source == "json" {
		format = "json"
	}
	if f.path != "" {
		steps, to = fmt.Sprintf("{partition: {key: %q}}", f.path), `key: "${key}"`
	} else if f.step != "" {
		steps = "{" + f.step + "}"
	}
	if !strings.HasPrefix(to, "directory") {
		to = "topic: " + sink + ", " + to
	}
	return fmt.Sprintf(`
kafka: {brokers: "${env:BROKERS}"}
registry: {url: %q}
pipelines:
  - {name: %s, from: {topic: %s, format: %s}, steps: [%s], to: {%s}}`, registry, name, source, format, steps, to)
}
