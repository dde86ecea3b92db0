package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"partitioner/integration/harness"
)

func TestReplayDeliversEachDeadLetterOnceThoughKilled(t *testing.T) {
	const secret = "000-12-3456"
	r := newRoute(t, 3)
	var records []*kgo.Record
	var want []string
	for n := range 60_000 {
		records = append(records, &kgo.Record{Partition: int32(n % 3), Value: fmt.Appendf(nil, `{"n":%d,"ssn":%q}`, n, secret)})
		want = append(want, fmt.Sprintf(`{"n":%d}`, n))
	}
	r.Produce(r.name+"-in", append(records, kgo.StringRecord(`{"ssn":"`+secret))...)
	keyedBy := func(path string) string {
		return fromJSON + "steps: [{remove: [/ssn]}, {partition: {id: " + path + "}}]\n    to: {topic: NAME.out, key: \"${id}\"}\nmemory: 16MiB"
	}
	first := r.runToEnd(keyedBy("/misspelt")).Succeeds()

	fixed, proxy := r.config(keyedBy("/n")), r.Proxy()
	killed := proxy.Start("replay", "-c", fixed)
	proxy.At(kmsg.EndTxn, func() harness.Verdict { killed.Kill(); return harness.CutAfter })
	if done := len(r.Read(r.name + ".out")); done == len(want) {
		t.Fatalf("the replay was complete before it was killed")
	}
	for range 2 {
		r.Start("replay", "-c", fixed).Succeeds()
		if got := harness.Values(r.Read(r.name + ".out")); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("%d outputs, want each of %d once", len(got), len(want))
		}
	}
	if source := r.Read(r.name + "-in"); len(source) != len(records)+1 {
		t.Errorf("the source has grown to %d records", len(source))
	}
	for _, letter := range r.Read(r.name + ".dead-letters") {
		if text := fmt.Sprintf("%s %s %s %s", letter.Key, letter.Value, letter.Headers, first.Log()); strings.Contains(text, secret) {
			t.Fatalf("a removed field leaked: %s", text)
		}
	}
}

func TestReplayKeepsALetterWhoseOriginalIsGone(t *testing.T) {
	r := newRoute(t, 1)
	r.feed(`{"n":1}`, `{"n":2}`)
	redacting := fromJSON + "steps: [{remove: [/ssn]}]\n    to: "
	r.runToEnd(redacting + "[{when: /never, topic: NAME.out}]").Succeeds()
	var below kadm.Offsets
	below.AddOffset(r.name+"-in", 0, 1, -1)
	if _, err := r.Admin.DeleteRecords(t.Context(), below); err != nil {
		t.Fatal(err)
	}
	r.Start("replay", "-c", r.config(redacting+"{topic: NAME.out}")).Succeeds()
	r.expect(".out", `{"n":2}`)
	if got, want := r.letters("offset", "reason"), []string{"0 no_route", "1 no_route", "0 gone"}; !slices.Equal(got, want) {
		t.Errorf("dead letters %q, want %q", got, want)
	}
}
