package integration

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"partitioner/integration/harness"
	"partitioner/internal/testorders"
)

// BenchmarkFilesAgainstRouting gives the processor time that the binary takes for each
// order, on one processor and from start to exit, to topics and then to local files.
func BenchmarkFilesAgainstRouting(b *testing.B) {
	const orders, batch, partitions = 2_000_000, 100_000, 4
	k := harness.SharedKafka(b)
	source := k.CreateTopic(k.Name("orders"), partitions)
	frame, registry := registerAvro(b, source, testorders.Schema)
	random, records := rand.New(rand.NewPCG(1, 1)), make([]*kgo.Record, batch)
	for id := range orders {
		records[id%batch] = &kgo.Record{Partition: int32(id % partitions), Key: fmt.Append(nil, random.IntN(1e6)), Value: frame(testorders.JSON(id))}
		if id%batch == batch-1 {
			k.Produce(source, records...)
		}
	}
	took := map[string][]time.Duration{}
	for b.Loop() {
		for _, format := range []string{"route", "avro", "jsonl", "parquet"} {
			name, lake := k.Name(fmt.Sprint(format, len(took[format]))), b.TempDir()
			to := fmt.Sprintf("directory: file://%s/day=${day}\n      format: %s", lake, format)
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
			took[format] = append(took[format], run.ProcessState.UserTime()+run.ProcessState.SystemTime())
			// Or each run would fill more of the page cache than the one before, and on a virtual machine fresh pages are dear.
			if err := os.RemoveAll(lake); err != nil {
				b.Fatal(err)
			}
		}
	}
	median := func(format string) float64 {
		slices.Sort(took[format])
		return float64(took[format][len(took[format])/2])
	}
	for format := range took {
		if b.ReportMetric(median(format)/orders, format+"-ns/record"); format != "route" {
			b.ReportMetric(median(format)/median("route"), format+"/route")
		}
	}
}
