package integration

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"partitioner/integration/harness"
)

// Every claim of exactly once rests on the harness seeing what is committed, all of it, and nothing else.
func TestHarnessReadsExactlyWhatIsCommitted(t *testing.T) {
	k := harness.SharedKafka(t)
	topic := k.CreateTopic(k.Name("harness"), 2)
	k.Produce(topic, &kgo.Record{Partition: 1, Value: []byte("plain")})

	producer := k.Client(kgo.TransactionalID(topic), kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	for _, value := range []string{"aborted", "first", "surplus", "aborted"} {
		if err := producer.BeginTransaction(); err != nil {
			t.Fatal(err)
		}
		if err := producer.ProduceSync(t.Context(), kgo.StringRecord(value)).FirstErr(); err != nil {
			t.Fatal(err)
		}
		if err := producer.EndTransaction(t.Context(), value != "aborted"); err != nil {
			t.Fatal(err)
		}
	}
	got := harness.Values(k.Collect(1, topic+"*", topic+".missing"))
	if want := []string{"first", "surplus", "plain"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
