package integration

import (
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"partitioner/integration/harness"
)

// A route is a JSON pipeline, in whose config NAME stands for its name.
type route struct {
	*harness.Kafka
	t    *testing.T
	name string
}

func newRoute(t *testing.T, partitions int32, settings ...string) route {
	k := harness.SharedKafka(t)
	r := route{k, t, k.Name("route")}
	k.CreateTopic(r.name+"-in", partitions, settings...)
	return r
}

// config takes the pipeline's keys other than its name, and then any top-level keys.
func (r route) config(keys string) string {
	text := "kafka:\n  brokers: ${env:BROKERS}\npipelines:\n  - name: NAME\n    " + strings.TrimSpace(keys) + "\n"
	return harness.File(r.t, "route.yaml", strings.ReplaceAll(text, "NAME", r.name))
}

func (r route) runToEnd(keys string, flags ...string) *harness.Process {
	return r.Start(append([]string{"run", "--until-end", "-c", r.config(keys)}, flags...)...)
}

func (r route) feed(values ...string) {
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, kgo.StringRecord(value))
	}
	r.Produce(r.name+"-in", records...)
}

func (r route) expect(suffix string, want ...string) {
	r.t.Helper()
	if got := harness.Values(r.Read(r.name + suffix)); !slices.Equal(got, want) {
		r.t.Errorf("%s holds %d records: %.500q\nwant %d: %.500q", suffix, len(got), got, len(want), want)
	}
}

// letters describes each dead letter by the named headers of its own.
func (r route) letters(names ...string) (letters []string) {
	for _, letter := range r.Read(r.name + ".dead-letters") {
		var parts []string
		for _, h := range letter.Headers {
			if slices.Contains(names, strings.TrimPrefix(h.Key, "dead-letter.")) {
				parts = append(parts, string(h.Value))
			}
		}
		letters = append(letters, strings.Join(parts, " "))
	}
	return letters
}

const (
	fromJSON = "from: {topic: NAME-in, format: json}\n    "
	copyAll  = fromJSON + "to: {topic: NAME.out}"
)
