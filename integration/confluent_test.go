package integration

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"partitioner/integration/harness"
)

// The ids are large, since Python's Avro deserializer refuses a key of five bytes or fewer.
var confluentOrders = []string{
	`{"id":9007199254740993,"created_at":"2024-02-29T17:30:00Z","customer":{"name":"Zoë","ssn":"078-05-1120","home":{"state":"CA","zip":"00501"}},"tags":["a","b"],"labels":{"gift":"yes"},"total":"-12.05"}`,
	`{"id":-9007199254740995,"created_at":"2024-02-29T23:59:59Z","customer":{"name":"東京","ssn":"078-05-1120","home":{"state":"NY","zip":"10001"}},"tags":["c"],"labels":{"a b":""},"total":"1.10"}`,
}

const confluentPipelines = `
kafka:
  brokers: ${env:BROKERS}
registry:
  url: ${env:REGISTRY}
pipelines:
  - name: ${env:IN}-route
    from:
      topic: ${env:IN}
    steps:
      - partition:
          day: format(/created_at, 'yyyy-MM-dd')
    to:
      - topic: ${env:IN}.bare
        headers: false
        also: true
      - topic: ${env:IN}.${day}
  - name: ${env:IN}-redact
    from:
      topic: ${env:IN}
    steps:
      - remove:
          - /customer/ssn
    to:
      - topic: ${env:IN}.json
        format: json
        also: true
      - topic: ${env:IN}.redacted
`

func TestConfluentsPythonClientWritesAndReads(t *testing.T) {
	python := harness.Env(t, "PARTITIONER_TEST_PYTHON", "scripts/confluent-python")
	for _, framing := range []string{"prefix", "header"} {
		for _, format := range []string{"avro", "protobuf", "json_schema"} {
			t.Run(framing+"/"+format, func(t *testing.T) {
				t.Parallel()
				registry := harness.Registry(t).URL() // Apicurio has no GUIDs
				if framing == "prefix" {
					registry = harness.Env(t, "PARTITIONER_TEST_APICURIO", "scripts/apicurio")
				}
				k := harness.SharedKafka(t)
				in := k.CreateTopic(k.Name("confluent"), 1)
				k.Env = append(k.Env, "REGISTRY="+registry, "IN="+in, "ORDERS=["+strings.Join(confluentOrders, ",")+"]")
				client := func(action string, topics ...string) string {
					args := append([]string{"-B", harness.Path(t, "integration/testdata/confluent/client.py"), action, format, framing}, topics...)
					return harness.Start(t, k.Env, python, args...).Succeeds().Stdout()
				}
				client("write", in)
				config := harness.File(t, "c.yaml", confluentPipelines)
				k.Start("check", "--online", "-c", config).Succeeds()
				k.Start("run", "--until-end", "-c", config).Succeeds()

				var whole, redacted []string
				for _, order := range confluentOrders {
					key, _, _ := strings.Cut(order, ",")
					whole = append(whole, fmt.Sprintf(`{"key":%s},"value":%s}`, key, order))
					redacted = append(redacted, strings.Replace(whole[len(whole)-1], `"ssn":"078-05-1120",`, "", 1))
				}
				topics := []string{in + ".2024-02-29", in + ".bare", in + ".redacted"}
				want := fmt.Sprintf(`{%q:[%s],%q:[%[2]s],%[4]q:[%s]}`, topics[0], strings.Join(whole, ","), topics[1], topics[2], strings.Join(redacted, ","))
				if got := client("read", topics...); !reflect.DeepEqual(exactJSON(t, got), exactJSON(t, want)) {
					t.Errorf("Python read\n%s\nwant\n%s", got, want)
				}
				if got := harness.Values(k.Read(in + ".json")); len(got) != 2 || strings.Contains(got[0], "078-05") ||
					!strings.HasPrefix(got[0], `{"id":9007199254740993,"created_at":"2024-02-29T17:30:00Z","customer":{"name":"Zoë"`) {
					t.Errorf("as JSON: %s", got)
				}
				if got, sent := harness.Values(k.Read(topics[0])), harness.Values(k.Read(in)); !slices.Equal(got, sent) {
					t.Errorf("untouched records changed from %q to %q", sent, got)
				}
				requireSubjects(t, registry, topics)
			})
		}
	}
}

func requireSubjects(t *testing.T, registry string, topics []string) {
	t.Helper()
	client, err := sr.NewClient(sr.URLs(registry))
	if err != nil {
		t.Fatal(err)
	}
	for _, topic := range topics {
		for _, subject := range []string{topic + "-key", topic + "-value"} {
			if _, err := client.SchemaByVersion(t.Context(), subject, 1); err != nil {
				t.Errorf("subject %s: %v", subject, err)
			}
		}
	}
}

// exactJSON parses text without rounding its numbers.
func exactJSON(t *testing.T, text string) (value any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}
