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
