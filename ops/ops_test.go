package ops

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"partitioner/config"
	"partitioner/internal/outage"
	"partitioner/stream"
)

const markup = `<script>alert("x")</script>`

func report(t *testing.T) stream.Report {
	t.Setenv("SALT", "hunter2")
	file, problems := config.Parse("test.yaml", []byte(`
kafka: {brokers: "127.0.0.1:1"}
pipelines:
  - name: orders
    from: {topic: in, format: json}
    steps:
      - set: {/token: {value: hunter2}}
      - set: {/email: "hash(concat(., '${env:SALT}'), 'SHA-256')"}
      - enrich: {name: risk, request: {fields: {id: /id}}, http: {url: "http://127.0.0.1:1/?key=hunter2"}}
    to: [{when: /test, drop: true}, {topic: out}]`))
	if problems.Failed() {
		t.Fatal(problems)
	}
	return stream.Report{
		Config: file.Pipelines[0], Ready: true, Written: []int64{0, 7}, PendingJoins: 3, DeadLetters: map[string]int64{"decode": 2},
		Groups: map[string]int64{markup: 30, "small": 10}, Recent: []stream.DeadLetter{{Reason: "decode", Message: markup}},
		Events: map[stream.Event]int64{{Step: "risk", Name: "late"}: 5},
		Status: stream.GroupStatus{Partitions: []stream.PartitionStatus{{Topic: "in", Owner: "ash"}, {Topic: "in", Partition: 1, Lag: 1234, Waiting: "node elm is down"}}},
	}
}

func get(reports func() []stream.Report, method, path string) (int, string) {
	response := httptest.NewRecorder()
	Handler(Replica{Node: "ash", Reports: reports}).ServeHTTP(response, httptest.NewRequest(method, path, nil))
	return response.Code, response.Body.String()
}

func expect(t *testing.T, body string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(body, want) {
			t.Errorf("no %s in:\n%s", want, body)
		}
	}
}

func TestPageShowsRatesAndKeepsTextAsText(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		started := time.Now()
		_, body := get(func() []stream.Report {
			r := report(t)
			r.Read = 2 * time.Since(started).Milliseconds()
			return []stream.Report{r}
		}, http.MethodGet, "/")
		expect(t, body, "2,000/s · 1,000", "none: node elm is down", "1,234", "75%", "late 5", "${env:SALT}", "&lt;script&gt;")
		if strings.Contains(body, markup) || strings.Contains(body, "hunter2") {
			t.Errorf("the page holds markup or a secret:\n%s", body)
		}
	})
}

func TestMetrics(t *testing.T) {
	_, body := get(func() []stream.Report { return []stream.Report{report(t)} }, http.MethodGet, "/metrics")
	expect(t, body, `partitioner_lag{partition="1",pipeline="orders",topic="in"} 1234`, `partitioner_unowned_partitions{pipeline="orders"} 1`,
		`partitioner_dead_letters_total{pipeline="orders",reason="decode"} 2`, `partitioner_pending_joins{pipeline="orders"} 3`,
		`partitioner_records_written_total{destination="1",pipeline="orders"} 7`, `partitioner_commit_seconds_count{pipeline="orders"} 0`)
}

func TestHealth(t *testing.T) {
	restoring, waiting := report(t), report(t)
	restoring.Ready, waiting.Outages = false, []outage.Outage{{What: "Kafka"}}
	for want, reports := range map[string][]stream.Report{
		"ok": {report(t)}, "starting": nil, "orders: joining its group and restoring": {report(t), restoring}, "orders: waiting for Kafka": {waiting},
	} {
		current := func() []stream.Report { return reports }
		if status, body := get(current, http.MethodGet, "/readyz"); body != want+"\n" || (status == http.StatusOK) != (want == "ok") {
			t.Errorf("/readyz gave %d %q, want %q", status, body, want)
		}
		if status, _ := get(current, http.MethodGet, "/healthz"); status != http.StatusOK {
			t.Errorf("/healthz gave %d while %s", status, want)
		}
		if status, _ := get(current, http.MethodPost, "/"); status != http.StatusMethodNotAllowed {
			t.Errorf("POST gave %d", status)
		}
	}
}
