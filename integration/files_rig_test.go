package integration

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"partitioner/files/store/storetest"
	"partitioner/integration/harness"
)

// A landing is a pipeline from JSON to dated JSON lines, and what it has been given.
type landing struct {
	t *testing.T
	*harness.Kafka
	*storetest.Directory
	name, source, config string
	// good holds each record after its directory, and bad counts those that have no day.
	good []string
	bad  int
}

const landingPartitions = 4

func newLanding(t *testing.T, directory *storetest.Directory, settings, topLevel string) *landing {
	l := &landing{t: t, Kafka: harness.SharedKafka(t), Directory: directory}
	l.name = l.Name("files")
	l.source = l.CreateTopic(l.name+".in", landingPartitions)
	l.configure("/day", settings, topLevel)
	return l
}

func (l *landing) configure(day, settings, topLevel string) {
	l.config = harness.File(l.t, "files.yaml", fmt.Sprintf(`
kafka:
  brokers: ${env:BROKERS}
  session_timeout: 6s
  transaction_timeout: 5s
%s
pipelines:
  - name: %s
    from: {topic: %s, format: json}
    steps:
      - partition:
          day: %s
    to:
      directory: %s/day=${day}
      %s
      %s
`, topLevel, l.name, l.source, day, l.URL, settings, l.Settings()))
}

// feed produces a record for each day. An empty day makes a bad one.
func (l *landing) feed(padding int, days ...string) {
	var records []*kgo.Record
	for _, day := range days {
		id := len(l.good) + l.bad
		value := fmt.Sprintf(`{"id":%d,"day":%q,"pad":"%s"}`, id, day, strings.Repeat("x", padding))
		if day == "" {
			value = fmt.Sprintf(`{"id":%d}`, id)
			l.bad++
		} else {
			l.good = append(l.good, "day="+day+" "+value)
		}
		records = append(records, &kgo.Record{Partition: int32(id % landingPartitions), Value: []byte(value)})
	}
	l.Produce(l.source, records...)
}

func (l *landing) run(args ...string) *harness.Process {
	return l.Start(append([]string{"run", "-c", l.config}, args...)...)
}

func (l *landing) lines() map[string]int {
	lines := map[string]int{}
	for name, content := range l.Files() {
		for line := range strings.Lines(string(content)) {
			lines[path.Dir(name)+" "+strings.TrimSuffix(line, "\n")]++
		}
	}
	return lines
}

func (l *landing) eachLanded(times int) error {
	lines := l.lines()
	for _, want := range l.good {
		if lines[want] != times {
			return fmt.Errorf("%.80s is in %d files", want, lines[want])
		}
	}
	if len(lines) != len(l.good) {
		return fmt.Errorf("%d lines for %d records", len(lines), len(l.good))
	}
	return nil
}

func (l *landing) verify() {
	l.t.Helper()
	if err := l.eachLanded(1); err != nil {
		l.t.Error(err)
	}
	if left := l.Unfinished(); len(left) > 0 {
		l.t.Errorf("left behind: %q", left)
	}
	letters := harness.Values(l.Read(l.name + ".dead-letters"))
	if distinct := len(slices.Compact(slices.Sorted(slices.Values(letters)))); len(letters) != l.bad || distinct != l.bad {
		l.t.Errorf("%d dead letters, of %d records, for %d bad ones", len(letters), distinct, l.bad)
	}
}

func onEachStore(t *testing.T, test func(*testing.T, *storetest.Directory)) {
	t.Parallel()
	for _, kind := range storetest.Kinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, storetest.New(t, kind))
		})
	}
}
