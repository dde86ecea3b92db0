package integration

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"partitioner/integration/harness"
)

var orderWords = strings.Fields(`amber birch cedar delta ember fjord grove haven iris juniper kestrel lagoon meadow
	nimbus orchard prairie quarry ridge summit tundra umber valley willow zephyr café señor`)

// randomOrder returns an order of one of seven days, like those of the race against Kafka Streams.
func randomOrder(r *rand.Rand, id int) string {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	word := func() string { return pick(orderWords...) }
	var lines []string
	for i := range 3 {
		lines = append(lines, fmt.Sprintf(`{"line_id":%d,"sku":"SKU-%06d","quantity":%d,"price":%de-2}`, 3*id+i, r.IntN(1e6), 1+r.IntN(9), r.IntN(20000)))
	}
	note := pick("null", "null", "null", fmt.Sprintf(`"leave at the \"%s\" gate, %s side"`, word(), word()))
	return fmt.Sprintf(`{"order_id":%d,"status":%q,"channel":%q,"currency":%q,"total":%de-2,
		"customer":{"customer_id":%d,"name":"%s %s","email":"%s%d@example.com","ssn":"000-%02d-%04d",
		"home":{"street":"%d %s Road","city":"%s","state":%q,"zip":"%05d"}},
		"lines":[%s],"tags":{"campaign":"%s","session":"%016x"},"note":%s,"created_at":%d}`,
		id, pick("PLACED", "PAID", "SHIPPED", "RETURNED"), pick("web", "ios", "android", "store"), pick("USD", "EUR", "GBP"), r.IntN(1e5),
		r.IntN(1e6), word(), word(), word(), r.IntN(1e4), r.IntN(100), r.IntN(1e4),
		r.IntN(9999), word(), word(), pick(strings.Fields("CA NY TX WA FL IL OH GA NC MI NJ VA AZ MA CO OR")...), r.IntN(1e5),
		strings.Join(lines, ","), word(), r.Uint64(), note, 1772323200000+r.Int64N(7*24*60*60*1000))
}

// BenchmarkFilesAgainstRouting gives the processor time that the binary takes for each
// order, on one processor and from start to exit, to topics and then to local files.
func BenchmarkFilesAgainstRouting(b *testing.B) {
	const orders, batch, partitions = 2_000_000, 100_000, 4
	k := harness.SharedKafka(b)
	source := k.CreateTopic(k.Name("orders"), partitions)
	schema, err := os.ReadFile(harness.Path(b, "files/format/testdata/order.avsc"))
	if err != nil {
		b.Fatal(err)
	}
	frame, registry := registerAvro(b, source, string(schema))
	random, records := rand.New(rand.NewPCG(1, 1)), make([]*kgo.Record, batch)
	for id := range orders {
		records[id%batch] = &kgo.Record{Partition: int32(id % partitions), Key: fmt.Append(nil, id), Value: frame(randomOrder(random, id))}
		if id%batch == batch-1 {
			k.Produce(source, records...)
		}
	}
	for b.Loop() {
		var routing time.Duration
		for _, format := range []string{"route", "avro", "jsonl", "parquet"} {
			name := k.Name(format)
			to := fmt.Sprintf("directory: file://%s/day=${day}\n      format: %s", b.TempDir(), format)
			if format == "route" {
				to = "topic: " + name + ".${day}"
			}
			run := exec.Command(harness.Binary(b), "run", "--until-end", "-c", harness.File(b, "speed.yaml", fmt.Sprintf(`
kafka:
  brokers: ${env:BROKERS}
registry:
  url: %s
pipelines:
  - name: %s
    from: {topic: %s}
    steps:
      - partition:
          day: format(/created_at, 'yyyy-MM-dd')
    to:
      %s
`, registry, name, source, to)))
			run.Env = append(append(os.Environ(), k.Env...), "GOMAXPROCS=1")
			if output, err := run.CombinedOutput(); err != nil || !strings.Contains(string(output), fmt.Sprint("written=", orders)) {
				b.Fatalf("%v: %s", err, output)
			}
			took := run.ProcessState.UserTime() + run.ProcessState.SystemTime()
			b.ReportMetric(float64(took)/orders, format+"-ns/record")
			if format == "route" {
				routing = took
			} else {
				b.ReportMetric(float64(took)/float64(routing), format+"/route")
			}
		}
	}
}
