package integration

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"partitioner/integration/harness"
)

func TestJoinStrategies(t *testing.T) {
	replyWith := func(pattern, replacement string) func(*kgo.Record) *kgo.Record {
		return func(request *kgo.Record) *kgo.Record {
			return &kgo.Record{Key: request.Key, Value: regexp.MustCompile(pattern).ReplaceAll(request.Value, []byte(replacement))}
		}
	}
	inserted := []string{`{"id":1,"score":7}`, `{"id":2,"score":14}`, `{"id":3,"score":21}`}
	for _, tc := range []struct {
		name, more, response string
		answer               func(*kgo.Record) *kgo.Record
		want, dead           []string
	}{
		{name: "wrapper, with only the key echoed", answer: replyWith(`"id"`, `"n"`), want: []string{
			`{"original":{"id":1},"enrichment":{"n":1}}`, `{"original":{"id":2},"enrichment":{"n":2}}`, `{"original":{"id":3},"enrichment":{"n":3}}`,
		}},
		{name: "insert, with only the header echoed", more: "join: insert", want: inserted, answer: func(request *kgo.Record) *kgo.Record {
			response := scored(request)
			response.Key = []byte("unrelated")
			return response
		}},
		{name: "an id in the response's value", more: `join: sql, sql: 'SELECT o.id, e.score FROM original o, enrichment e'`, response: "id: /re,", want: inserted,
			answer: func(request *kgo.Record) *kgo.Record {
				return &kgo.Record{Value: fmt.Appendf(nil, `{"re":%q,"score":%d}`, request.Key, 7*numberAfter(request.Value, "id"))}
			}},
		{name: "match", more: "join: insert, match: {original: /id, response: /about}", answer: func(request *kgo.Record) *kgo.Record {
			return &kgo.Record{Value: fmt.Appendf(nil, `{"about":"%d"}`, numberAfter(request.Value, "id"))}
		}, want: []string{`{"id":1,"about":"1"}`, `{"id":2,"about":"2"}`, `{"id":3,"about":"3"}`}},
		{name: "batch", more: "join: insert, batch: 2", answer: replyWith(`"id"`, `"n"`), want: []string{`{"id":1,"n":1}`, `{"id":2,"n":2}`, `{"id":3,"n":3}`}},
		{name: "a short reply to a batch", more: "join: insert, batch: 3", answer: replyWith(`\[{.*?},?`, `[`), dead: []string{`{"id":1}`, `{"id":2}`, `{"id":3}`}},
		{name: "sql over a batch", more: `batch: 3, join: sql, sql: 'SELECT o.id, e.id AS found FROM original o LEFT JOIN enrichment e ON o.id = e.id'`,
			answer: replyWith(`{"id":1},?`, ``), want: []string{`{"id":1,"found":null}`, `{"id":2,"found":2}`, `{"id":3,"found":3}`}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			r := newJoinRig(t, 3)
			r.produce(1, 4, 1, "")
			r.respond(tc.answer)
			step := strings.Replace(r.enrich(tc.more), "response: {", "response: {"+tc.response, 1)
			r.Start("run", "--until-end", "-c", r.config(step)).Succeeds()
			outputs := r.Read(r.out)
			r.expectValues(outputs, tc.want...)
			r.expectValues(r.Read(r.dead), tc.dead...)
			for _, out := range outputs {
				if string(out.Key) != "0" {
					t.Errorf("%s has the key %q", out.Value, out.Key)
				}
			}
		})
	}
}

func TestJoinsInARowKeepEachKeysOrder(t *testing.T) {
	t.Parallel()
	r := newJoinRig(t, 2)
	r.Produce(r.in, &kgo.Record{Key: []byte("k"), Value: []byte(`{"ssn":"secret","lines":[{"id":1},{"id":2}]}`)}, &kgo.Record{Key: []byte("k")},
		&kgo.Record{Key: []byte("k"), Value: []byte(`{"lines":[{"id":3}]}`)})
	reply := r.replier()
	r.follow(r.requests, func(request *kgo.Record) { // the first is answered last
		time.AfterFunc(time.Second/time.Duration(numberAfter(request.Value, "id")), func() { reply(scored(request)) })
	})
	second := strings.NewReplacer("name: risk", "name: again", "id: /id", "id: /score").Replace(r.enrich("join: insert, at: /again"))
	steps := []string{"{remove: [/ssn]}", "{split: {path: /lines, include_scalar_parents: true}}", r.enrich("join: insert"), second}
	r.Start("run", "--until-end", "-c", r.config(steps...)).Succeeds()

	want := `{"id":1,"score":7,"again":{"score":49}} {"id":2,"score":14,"again":{"score":98}}  {"id":3,"score":21,"again":{"score":147}}`
	if outputs := r.Read(r.out); strings.Join(harness.Values(outputs), " ") != want || outputs[2].Value != nil {
		t.Errorf("got %q\nwant %s", harness.Values(outputs), want)
	}
}

func TestARemovedFieldIsNotInJoinState(t *testing.T) {
	t.Parallel()
	r := newJoinRig(t, 1)
	r.produce(0, 1, 1, `,"ssn":"secret","kept":"visible"`)
	config := r.config("{remove: [/ssn]}", r.enrich(""))
	r.Start("run", "-c", config)
	r.Collect(1, r.requests)
	state := strings.Join(harness.Values(r.Read(r.name+".risk.*")), "")
	if strings.Contains(state, "secret") || !strings.Contains(state, "visible") {
		t.Errorf("the state holds %q", state)
	}
}

func TestJoinByWebService(t *testing.T) {
	t.Parallel()
	r := newJoinRig(t, 2)
	r.produce(0, 5, 1, "")
	var mu sync.Mutex
	keys := map[int][]string{}
	release := make(chan struct{})
	service := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, call *http.Request) {
		body, _ := io.ReadAll(call.Body)
		id := numberAfter(body, "id")
		mu.Lock()
		keys[id] = append(keys[id], call.Header.Get("Idempotency-Key"))
		attempt := len(keys[id])
		mu.Unlock()
		switch {
		case call.URL.Path != fmt.Sprint("/risk/", id), id == 3:
			w.WriteHeader(http.StatusBadRequest)
		case id == 1 && attempt == 1:
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		case id == 2:
			w.WriteHeader(http.StatusNotFound)
		case id == 4 && attempt == 1:
			close(release)
			<-call.Context().Done() // the caller is killed meanwhile
		default:
			fmt.Fprintf(w, `{"score":%d}`, 7*id)
		}
	}))
	address := harness.Loopback(harness.FreePorts(t, 1))
	config := r.config("{partition: {id: /id}}", fmt.Sprintf("{enrich: {name: risk, request: {fields: {id: /id}}, http: {url: 'http://%s/risk/${id}'}}}", address))

	first := r.Start("run", "-c", config)
	first.AwaitLog("waiting for")
	if early := r.Read(r.out, r.dead); len(early) > 0 {
		t.Errorf("an outage gave %q", harness.Values(early))
	}
	_ = service.Listener.Close()
	var err error
	if service.Listener, err = net.Listen("tcp", address); err != nil {
		t.Fatal(err)
	}
	service.Start()
	defer service.Close()
	<-release
	first.Kill()
	r.Start("run", "--until-end", "-c", config).Succeeds()

	want := `{"original":{"id":0},"enrichment":{"score":0}} {"original":{"id":1},"enrichment":{"score":7}} ` +
		`{"original":{"id":2},"enrichment":null} {"original":{"id":4},"enrichment":{"score":28}}`
	if got := strings.Join(harness.Values(r.Read(r.out)), " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	r.expectValues(r.Read(r.dead), `{"id":3}`)
	mu.Lock()
	defer mu.Unlock()
	if len(keys[4]) != 2 || keys[4][0] != keys[4][1] || keys[1][0] != keys[1][1] || keys[4][0] == keys[1][0] {
		t.Errorf("each record needs one Idempotency-Key of its own: %v", keys)
	}
}

func TestPipelinesShareTheResponseTopic(t *testing.T) {
	t.Parallel()
	r := newJoinRig(t, 2)
	r.Produce(r.responses, &kgo.Record{Value: []byte(`{"from":"long ago"}`)})
	r.produce(0, 2, 2, "")
	r.respond(scored)
	other := *r
	other.name, other.out = r.name+"-other", r.name+"-other-out"
	for _, run := range []*harness.Process{
		r.Start("run", "--until-end", "-c", r.config(r.enrich("join: insert"))),
		r.Start("run", "--until-end", "-c", other.config(other.enrich("join: insert, at: /other"))),
	} {
		run.Succeeds()
	}
	r.expectValues(r.Read(r.out), `{"id":0,"score":0}`, `{"id":1,"score":7}`)
	r.expectValues(r.Read(other.out), `{"id":0,"other":{"score":0}}`, `{"id":1,"other":{"score":7}}`)
	for _, unmatched := range r.Read(r.name+"-unmatched", other.name+"-unmatched") {
		if bytes.Contains(unmatched.Value, []byte("long ago")) {
			t.Error("a new pipeline read the responses from before its first request")
		}
	}
}

func TestPendingJoinsAndAChangeOfConfig(t *testing.T) {
	t.Parallel()
	r := newJoinRig(t, 2)
	r.produce(0, 2, 2, "")
	before := r.config("{partition: {n: /id}}", "{set: {/old: {value: true}}}", r.enrich(""), `{set: {/n: "attribute('n')"}}`)
	run := r.Start("run", "-c", before)
	r.awaitPending(before, 2)
	run.Terminate().Succeeds()

	for _, changed := range []string{"{filter: /id}", strings.Replace(r.enrich(""), "name: risk", "name: renamed", 1), r.enrich("match: {original: /id, response: /id}")} {
		if run := r.Start("run", "-c", r.config(changed)); run.Wait() != 1 || !strings.Contains(run.Log(), `has pending joins`) {
			t.Errorf("%s was not refused: %s", changed, run.Log())
		}
	}
	r.respond(scored)
	after := r.config("{partition: {other: /id, n: /id}}", r.enrich("join: insert"), `{set: {/n: "attribute('n')"}}`)
	r.Start("run", "--until-end", "-c", after).Succeeds()
	r.expectValues(r.Read(r.out), `{"id":0,"old":true,"score":0,"n":"0"}`, `{"id":1,"old":true,"score":7,"n":"1"}`)
	r.Start("run", "--until-end", "-c", r.config("{filter: /id}")).Succeeds()
}

func TestPartitionsAddedUnderPendingJoins(t *testing.T) {
	for name, more := range map[string]string{"by id": "join: insert", "by match": "join: insert, match: {original: /id, response: /id}"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newJoinRig(t, 2)
			r.produce(0, 20, uniqueKeys, "")
			config := r.config(r.enrich(more))
			r.Start("run", "-c", config)
			r.Collect(20, r.requests)
			if grown, err := r.Admin.UpdatePartitions(t.Context(), 5, r.in, r.responses); err != nil || grown.Error() != nil {
				t.Fatal(grown, err)
			}
			harness.Eventually(t, harness.Patience, func() error {
				ends, err := r.Admin.ListEndOffsets(t.Context(), r.in, r.responses)
				if len(ends[r.in])+len(ends[r.responses]) < 10 {
					return fmt.Errorf("the new partitions are not there yet: %w", err)
				}
				return ends.Error()
			})
			r.partitions = 5
			r.produce(20, 40, uniqueKeys, "")
			r.Collect(40, r.requests)
			r.respond(func(request *kgo.Record) *kgo.Record { return &kgo.Record{Key: request.Key, Value: request.Value} })
			if outputs := r.Collect(40, r.out); len(outputs) != 40 {
				t.Errorf("%d outputs of 40 records", len(outputs))
			}
		})
	}
}

func TestReplayOfATimedOutChild(t *testing.T) {
	t.Parallel()
	r := newJoinRig(t, 1)
	r.Produce(r.in, &kgo.Record{Value: []byte(`[{"id":1},{"id":2},{"id":3}]`)})
	asked := map[int]int{}
	r.respond(func(request *kgo.Record) *kgo.Record {
		id := numberAfter(request.Value, "id")
		if asked[id]++; id == 2 && asked[id] == 1 {
			return nil
		}
		return scored(request)
	})
	config := r.config("{split: {path: /}}", r.enrich("join: insert, timeout: 4s"))
	r.Start("run", "--until-end", "-c", config).Succeeds()
	r.expectValues(r.Read(r.out), `{"id":1,"score":7}`, `{"id":3,"score":21}`)
	for range 2 {
		r.Start("replay", "-c", config).Succeeds()
		r.expectValues(r.Read(r.out), `{"id":1,"score":7}`, `{"id":2,"score":14}`, `{"id":3,"score":21}`)
	}
}
