package integration

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"partitioner/integration/harness"
)

func TestAJoinTimesOutInSilence(t *testing.T) {
	t.Parallel()
	r := newJoinRig(t, 2)
	r.produce(0, 1, 1, "")
	r.Start("run", "-c", r.config(r.enrich("timeout: 3s")))
	request, letters := r.Collect(1, r.requests)[0], r.Collect(1, r.dead)
	r.expectValues(letters, `{"id":0}`)
	r.expectHeaders(letters, "timeout")
	took := letters[0].Timestamp.Sub(request.Timestamp)
	if t.Logf("timed out after %s", took); took < 3*time.Second || took > 8*time.Second {
		t.Errorf("a timeout of 3s took %s", took)
	}
}

func TestATimelyResponseJoinsAfterDowntimeAndBehindABacklog(t *testing.T) {
	t.Parallel()
	r := newJoinRig(t, 1)
	r.produce(0, 2, 2, "")
	config := r.config(strings.Replace(r.enrich("join: insert, timeout: 8s, on_timeout: pass"), ", unmatched: "+r.name+"-unmatched", "", 1))
	run := r.Start("run", "-c", config)
	requests := r.Collect(2, r.requests)
	run.Terminate().Succeeds()

	backlog := make([]*kgo.Record, harness.Scale(200_000, 2_000_000))
	for i := range backlog {
		backlog[i] = &kgo.Record{Value: []byte(`{"for":"someone else"}`)}
	}
	for _, request := range requests {
		if numberAfter(request.Value, "id") == 1 {
			r.Produce(r.responses, append(backlog, scored(request))...)
		}
	}
	time.Sleep(time.Until(requests[0].Timestamp.Add(10 * time.Second)))
	r.Start("run", "--until-end", "-c", config).Succeeds()
	r.expectValues(r.Read(r.out), `{"id":0}`, `{"id":1,"score":7}`)
}

func TestEarlyLateAndRepeatedResponses(t *testing.T) {
	t.Parallel()
	r := newJoinRig(t, 1)
	r.produce(0, 3, 3, "")
	requests, reply := make(chan *kgo.Record, 100), r.replier()
	r.follow(r.requests, func(request *kgo.Record) { requests <- request }, kgo.FetchIsolationLevel(kgo.ReadUncommitted()))

	// The transaction that carries the requests stays open until they have been answered.
	var late *kgo.Record
	answered, proxy := make(chan struct{}), r.Proxy()
	proxy.Judge(func(key kmsg.Key) harness.Verdict {
		if key == kmsg.EndTxn {
			if ends, _ := r.Admin.ListEndOffsets(t.Context(), r.requests); ends[r.requests][0].Offset+ends[r.requests][1].Offset > 0 {
				<-answered
			}
		}
		return harness.Pass
	})
	listen := harness.Loopback(harness.FreePorts(t, 1))
	r.top = "listen: " + listen
	proxy.Start("run", "-c", r.config(r.enrich("join: insert, timeout: 3s")))
	for range 3 {
		switch request := <-requests; numberAfter(request.Value, "id") {
		case 0:
			r.Produce(r.responses, scored(request))
		case 1:
			late = scored(request)
		case 2:
			r.Produce(r.responses, scored(request), scored(request))
		}
	}
	close(answered)
	r.expectValues(r.Collect(1, r.dead), `{"id":1}`)
	reply(late)
	reply(&kgo.Record{Key: []byte("stray"), Value: []byte(`{}`)})

	unmatched := r.Collect(3, r.name+"-unmatched")
	r.expectValues(unmatched, `{"score":7}`, `{"score":14}`, `{}`)
	for i, response := range unmatched {
		r.expectHeaders(unmatched[i:i+1], map[bool]string{true: "unknown", false: "late_or_repeated"}[string(response.Key) == "stray"])
	}
	r.expectValues(r.Read(r.out), `{"id":0,"score":0}`, `{"id":2,"score":14}`)
	harness.Eventually(t, harness.Patience, func() error {
		metrics, err := scrape(t, listen, "/metrics")
		for event, count := range map[string]int{"answered": 2, "timed_out": 1, "late_or_repeated": 2, "unknown": 1} {
			if !regexp.MustCompile(fmt.Sprintf(`event="%s".*} %d\n`, event, count)).MatchString(metrics) {
				return fmt.Errorf("%s is not counted %d times: %w", event, count, err)
			}
		}
		return nil
	})
}

func TestADownNodeCausesNoFalseTimeouts(t *testing.T) {
	t.Parallel()
	r := newJoinRig(t, 2)
	r.from += "\n      nodes: {ash: [0], elm: [1]}"
	r.produce(0, 20, uniqueKeys, "")
	config := r.config(r.enrich("join: insert, timeout: 6s"))
	elm := r.Start("run", "--node", "elm", "-c", config)
	r.Collect(10, r.requests)
	elm.Terminate().Succeeds()

	// The responses land in every partition, and ash is alone for longer than the timeout.
	r.respond(scored)
	r.Start("run", "--node", "ash", "-c", config)
	r.Collect(10, r.out)
	time.Sleep(6 * time.Second)
	r.Start("run", "--node", "elm", "-c", config)
	var want []string
	for id := range 20 {
		want = append(want, fmt.Sprintf(`{"id":%d,"score":%d}`, id, 7*id))
	}
	r.expectValues(r.Collect(20, r.out, r.dead), want...)
}
