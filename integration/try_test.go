package integration

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"partitioner/integration/harness"
)

func TestTryLiveWritesNothingAndPredictsTheRun(t *testing.T) {
	t.Parallel()
	const count = 40
	k := harness.SharedKafka(t)
	name := k.Name("try")
	source := k.CreateTopic(name+".in", 3)
	k.CreateTopic(name+".out.0", 7) // the other destination is missing, and will have the source's count
	var records []*kgo.Record
	for id := range count {
		records = append(records, &kgo.Record{Partition: int32(id % 3), Key: fmt.Append(nil, id), Value: fmt.Appendf(nil, `{"side":%d}`, id%2)})
	}
	k.Produce(source, records...)
	config := harness.File(t, "c.yaml", fmt.Sprintf(`
kafka:
  brokers: ${env:BROKERS}
pipelines:
  - name: %[1]s
    from: {topic: %[2]s, format: json}
    steps:
      - partition: {side: /side}
    to:
      topic: %[1]s.out.${side}
`, name, source))

	predicted := map[string]string{}
	for line := range strings.Lines(k.Start("try", "-c", config, "--live", "100").Succeeds().Stdout()) {
		var outcome struct {
			Topic, Key string
			Partition  json.Number
		}
		if err := json.Unmarshal([]byte(line), &outcome); err != nil {
			t.Fatal(err)
		}
		predicted[outcome.Key] = fmt.Sprint(outcome.Topic, "/", outcome.Partition)
	}
	if topics, written := k.Topics(name), k.Read(name+".out.*"); len(topics) != 2 || len(written) > 0 {
		t.Errorf("try left the topics %q, and %d records", topics, len(written))
	}

	k.Start("run", "-c", config, "--until-end").Succeeds()
	actual := map[string]string{}
	for _, r := range k.Collect(count, name+".out.*") {
		actual[string(r.Key)] = fmt.Sprint(r.Topic, "/", r.Partition)
	}
	if !maps.Equal(predicted, actual) {
		t.Errorf("try said %v\nrun did  %v", predicted, actual)
	}
}
