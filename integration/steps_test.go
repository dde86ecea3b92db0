package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/linkedin/goavro/v2"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"partitioner/integration/harness"
)

const redactingPipeline = `
kafka:
  brokers: ${env:BROKERS}
registry:
  url: ${env:REGISTRY}
pipelines:
  - name: ${env:IN}
    from:
      topic: ${env:IN}
    steps:
      - filter:
          script: record.id != 3 || int(record.ssn) > 0
      - remove:
          - ${env:REMOVE}
      - split:
          path: $parts
          include_scalar_parents: true
      - set:
          /share: divide(6, /value)
    to:
      topic: ${env:IN}.out
`

func TestARemovedFieldReachesNoTopicOrLog(t *testing.T) {
	t.Parallel()
	const marker = "MARKER-7731"
	const schema = `{"type":"record","name":"Order","fields":[{"name":"id","type":"int"},{"name":"ssn","type":"string"},
		{"name":"parts","type":{"type":"array","items":"long"}}]}`
	k, registry := harness.SharedKafka(t), harness.Registry(t)
	in := k.CreateTopic(k.Name("redact"), 1)
	k.Env = append(k.Env, "REGISTRY="+registry.URL(), "IN="+in, "REMOVE=/snn")
	registry.SeedSchema(in+"-value", 1, 1, sr.Schema{Schema: schema})
	config := harness.File(t, "c.yaml", redactingPipeline)
	writer, err := goavro.NewCodec(schema)
	if err != nil {
		t.Fatal(err)
	}
	// The first is good. The others fail in a later step, in a script, and in decoding.
	for i, parts := range [][]any{{2, 3}, {1, 0}, {1}, {1}} {
		value, err := writer.BinaryFromNative([]byte{0, 0, 0, 0, 1}, map[string]any{"id": i + 1, "ssn": marker, "parts": parts})
		if err != nil {
			t.Fatal(err)
		}
		k.Produce(in, &kgo.Record{Value: value[:len(value)-i/3]})
	}

	if misspelt := k.Start("run", "--until-end", "-c", config); misspelt.Wait() == 0 || !strings.Contains(misspelt.Log(), "did you mean") {
		t.Fatalf("a misspelt path is not refused:\n%s", misspelt.Log())
	}
	k.Env = append(k.Env, "REMOVE=/ssn")
	written := k.Start("run", "--until-end", "-c", config).Succeeds().Log()

	outputs, dead := k.Read(in+".out"), k.Read(in+".dead-letters")
	if len(outputs) != 2 || len(dead) != 3 {
		t.Fatalf("%d outputs and %d dead letters, want 2 and 3", len(outputs), len(dead))
	}
	for _, r := range append(outputs, dead...) {
		written += fmt.Sprintf("%s %s %s\n", r.Key, r.Value, r.Headers)
	}
	derived, _ := registry.GetSchema(in+".out-value", 1)
	if strings.Contains(written, marker) || strings.Contains(derived.Schema.Schema, "ssn") {
		t.Errorf("the field is in:\n%s\n%s", written, derived.Schema.Schema)
	}
	reader, err := goavro.NewCodec(derived.Schema.Schema)
	if err != nil {
		t.Fatal(err)
	}
	if got, _, err := reader.NativeFromBinary(outputs[1].Value[5:]); err != nil || !strings.HasPrefix(fmt.Sprint(got), "map[id:1 share:") {
		t.Errorf("got %v, %v", got, err)
	}
}
