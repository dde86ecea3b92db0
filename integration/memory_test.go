package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"partitioner/integration/harness"
)

func TestARecordThatExpandsPastTheLimitIsSetAside(t *testing.T) {
	r := newRoute(t, 1)
	client := r.Client(kgo.DefaultProduceTopic(r.name+"-in"), kgo.ProducerBatchCompression(kgo.ZstdCompression()),
		kgo.ProducerBatchMaxBytes(500<<20), kgo.BrokerMaxWriteBytes(600<<20))
	if err := client.ProduceSync(t.Context(), kgo.StringRecord("1"), kgo.SliceRecord(make([]byte, 300<<20)), kgo.StringRecord("2")).FirstErr(); err != nil {
		t.Fatal(err)
	}
	if peak := r.runToEnd(copyAll + "\nmemory: 64MiB").Succeeds().PeakRSS(); peak > 96<<20 {
		t.Errorf("the peak was %d MiB", peak>>20)
	}
	r.expect(".out", "1", "2")
	if got := fmt.Sprint(r.letters("offset", "reason", "by-reference")); got != "[1 too_large true]" {
		t.Errorf("dead letters %s", got)
	}
}

func TestACompressibleBacklogStaysWithinTheBudget(t *testing.T) {
	const recordSize, destinations = 1000, 1000
	budget := harness.Scale(64<<20, 256<<20)
	r := newRoute(t, 8)
	r.CreateTopic(r.name+".out", destinations)
	client := r.Client(kgo.DefaultProduceTopic(r.name+"-in"), kgo.ProducerBatchCompression(kgo.ZstdCompression()))
	var produced kgo.FirstErrPromise
	padding, count := strings.Repeat("x", recordSize), 10*budget/recordSize
	for n := range count {
		client.Produce(t.Context(), kgo.SliceRecord(fmt.Appendf(nil, `{"to":%d,"padding":"%s"}`, n%destinations, padding)), produced.Promise())
	}
	if err := produced.Err(); err != nil {
		t.Fatal(err)
	}
	replica := r.runToEnd(fromJSON + `steps: [{partition: {to: /to}}]
    to: {topic: NAME.out, partition: "${to}"}
memory: ` + fmt.Sprint(budget)).Succeeds()
	if want := fmt.Sprintf("read=%d written=%d ", count, count); !strings.Contains(replica.Log(), want) {
		t.Errorf("the log lacks %q", want)
	}
	peak := replica.PeakRSS()
	if t.Logf("peak %d MiB, budget %d MiB", peak>>20, budget>>20); peak > int64(budget)*3/2 {
		t.Error("that is over 1.5 times the budget")
	}
}
