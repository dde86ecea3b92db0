package integration

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"partitioner/integration/harness"
)

// A joinRig is a pipeline with an enrich step named risk, and its topics.
type joinRig struct {
	*harness.Kafka
	t                                        *testing.T
	name, in, requests, responses, out, dead string
	partitions                               int32
	// top and from are more lines for the file and for its source.
	top, from string
}

// newJoinRig gives the request and response topics other partition counts than the source has.
func newJoinRig(t *testing.T, partitions int32) *joinRig {
	k := harness.SharedKafka(t)
	name := k.Name("join")
	return &joinRig{
		Kafka: k, t: t, name: name, partitions: partitions, from: "format: json", out: name + "-out", dead: name + ".dead-letters",
		in: k.CreateTopic(name+"-in", partitions), requests: k.CreateTopic(name+"-requests", 2), responses: k.CreateTopic(name+"-responses", partitions+1),
	}
}

// enrich returns the step that asks about /id, with more of its keys in flow style.
func (r *joinRig) enrich(more string) string {
	return fmt.Sprintf("{enrich: {name: risk, request: {topic: %s, fields: {id: /id}}, response: {topic: %s, unmatched: %s-unmatched}, %s}}", r.requests, r.responses, r.name, more)
}

func (r *joinRig) config(steps ...string) string {
	return harness.File(r.t, "join.yaml", fmt.Sprintf(`
kafka:
  brokers: ${env:BROKERS}
  session_timeout: 6s
  transaction_timeout: 6s
%s
pipelines:
  - name: %s
    from:
      topic: %s
      %s
    steps: [%s]
    to:
      topic: %s
`, r.top, r.name, r.in, r.from, strings.Join(steps, ", "), r.out))
}

// order returns record number id. Its key is one of a limited number, and fixes its partition.
func (r *joinRig) order(id, keys int, padding string) *kgo.Record {
	key := id % keys
	return &kgo.Record{Partition: int32(key) % r.partitions, Key: []byte(strconv.Itoa(key)), Value: fmt.Appendf(nil, `{"id":%d%s}`, id, padding)}
}

func (r *joinRig) produce(from, to, keys int, padding string) {
	for ; from < to; from += 50_000 {
		var records []*kgo.Record
		for id := from; id < min(from+50_000, to); id++ {
			records = append(records, r.order(id, keys, padding))
		}
		r.Produce(r.in, records...)
	}
}

// uniqueKeys is more keys than any test has records.
const uniqueKeys = 1 << 30

// numberAfter reads the first whole number that follows a field's name, or gives -1.
func numberAfter(value []byte, field string) int {
	_, rest, _ := strings.Cut(string(value), `"`+field+`":`)
	n, err := strconv.Atoi(rest[:max(strings.IndexAny(rest, ",}"), 0)])
	if err != nil {
		return -1
	}
	return n
}

// scored is the right response to a request: it echoes the key and the headers.
func scored(request *kgo.Record) *kgo.Record {
	return &kgo.Record{Key: request.Key, Headers: request.Headers, Value: fmt.Appendf(nil, `{"score":%d}`, 7*numberAfter(request.Value, "id"))}
}

// follow calls each for the records of a topic on a goroutine of its own, until the test ends.
func (r *joinRig) follow(topic string, each func(*kgo.Record), options ...kgo.Opt) {
	client := r.Client(append(options, kgo.ConsumeTopics(topic))...)
	var running sync.WaitGroup
	r.t.Cleanup(running.Wait)
	running.Go(func() {
		for ctx := r.t.Context(); ctx.Err() == nil; {
			client.PollFetches(ctx).EachRecord(each)
		}
	})
}

// replier returns a function that sends a response to a partition of its own choosing.
func (r *joinRig) replier() func(*kgo.Record) {
	client := r.Client(kgo.DefaultProduceTopic(r.responses), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()))
	return func(response *kgo.Record) { client.Produce(context.WithoutCancel(r.t.Context()), response, nil) }
}

// respond answers every request with what answer gives, unless that is nil.
func (r *joinRig) respond(answer func(request *kgo.Record) *kgo.Record, options ...kgo.Opt) {
	reply := r.replier()
	r.follow(r.requests, func(request *kgo.Record) {
		if response := answer(request); response != nil {
			reply(response)
		}
	}, options...)
}

// pending asks `status` how many joins wait.
func (r *joinRig) pending(config string) (total int) {
	r.t.Helper()
	text := r.Start("status", "--json", "-c", config).Succeeds().Stdout()
	for _, rest := range strings.Split(text, `"pending_joins":`)[1:] {
		var n int
		if err := json.NewDecoder(strings.NewReader(rest)).Decode(&n); err != nil {
			r.t.Fatalf("%v in %s", err, text)
		}
		total += n
	}
	return total
}

func (r *joinRig) awaitPending(config string, want int) {
	r.t.Helper()
	harness.Eventually(r.t, harness.Patience, func() error {
		if got := r.pending(config); got != want {
			return fmt.Errorf("%d joins are pending, want %d", got, want)
		}
		return nil
	})
}

func (r *joinRig) expectValues(records []*kgo.Record, want ...string) {
	r.t.Helper()
	if got := slices.Sorted(slices.Values(harness.Values(records))); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		r.t.Errorf("got  %q\nwant %q", got, want)
	}
}

// expectHeaders checks that some header of each record holds a text.
func (r *joinRig) expectHeaders(records []*kgo.Record, text string) {
	r.t.Helper()
	for _, record := range records {
		if !slices.ContainsFunc(record.Headers, func(h kgo.RecordHeader) bool { return strings.Contains(string(h.Value), text) }) {
			r.t.Errorf("no header of %s says %q: %q", record.Value, text, record.Headers)
		}
	}
}
