package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"partitioner/integration/harness"
)

// commitSteps are the requests of a transaction, in order. It is open from the second on.
var commitSteps = []kmsg.Key{kmsg.AddPartitionsToTxn, kmsg.AddOffsetsToTxn, kmsg.Produce, kmsg.TxnOffsetCommit, kmsg.EndTxn}

// quickSessions makes takeovers fast, on brokers that allow it.
const (
	quickSessions      = "session_timeout: 2s"
	allowQuickSessions = "group.min.session.timeout.ms=1000"
)

// TestFaults shares one three-broker cluster, since starting it takes longer than most faults.
func TestFaults(t *testing.T) {
	cluster := harness.StartCluster(t, allowQuickSessions, "broker.session.timeout.ms=4000", "broker.heartbeat.interval.ms=1000")
	for _, fault := range []struct {
		name string
		test func(*testing.T, *harness.Cluster)
	}{
		{"killed", killed}, {"one, three, one", oneThreeOne}, {"frozen", frozen}, {"connections cut", connectionsCut},
		{"the suite can fail", brokenOnPurpose}, {"brokers killed", brokersKilled},
	} {
		t.Run(fault.name, func(t *testing.T) { fault.test(t, cluster) })
	}
}

func killed(t *testing.T, cluster *harness.Cluster) {
	k, r := cluster.For(t), harness.Rand(t)
	l, proxy := newLedger(t, k, 4, quickSessions, ""), k.Proxy()
	kills, open := harness.Scale(5, 20), 0
	for i := range kills {
		replica := proxy.Start(l.run("a")...)
		l.flows()
		time.Sleep(time.Duration(r.IntN(200)) * time.Millisecond)
		if i%5 == 0 {
			replica.Kill()
			continue
		}
		// The request that it was sending is lost, or arrives after its death.
		verdict := []harness.Verdict{harness.CutBefore, harness.CutAfter}[r.IntN(2)]
		proxy.At(commitSteps[i%5], func() harness.Verdict { replica.Kill(); return verdict })
		if ongoing, _ := k.Admin.ListTransactions(t.Context(), nil, []string{"Ongoing"}); len(ongoing) > 0 {
			open++
		}
	}
	if open < kills/4 {
		t.Errorf("only %d of %d kills left a transaction open", open, kills)
	}
	proxy.Start(l.run("a")...)
	l.balances()
	t.Logf("%d kills, %d with a transaction open", kills, open)
}

func oneThreeOne(t *testing.T, cluster *harness.Cluster) {
	k := cluster.For(t)
	l, slow := newLedger(t, k, 6, quickSessions, ""), k.Proxy()
	slow.Judge(func(key kmsg.Key) harness.Verdict {
		if key == kmsg.Produce {
			time.Sleep(700 * time.Millisecond)
		}
		return harness.Pass
	})
	first := k.Start(l.run("a")...)
	l.shared(1)
	for round := range harness.Scale(1, 5) {
		slowed, last := slow.Start(l.run("b")...), k.Start(l.run(fmt.Sprint("c", round))...) // the last round's still runs
		l.shared(3)
		if log := first.Log(); strings.Contains(log, "dropped") {
			t.Errorf("a replica that kept some partitions was disturbed:\n%s", log)
		}
		first.Terminate()
		slowed.Terminate().Succeeds()
		first.Succeeds()
		l.shared(1)
		first = last
	}
	l.balances()
}

// freezeAndWake freezes a replica just before a request, and wakes it after another has taken over and gone on.
func freezeAndWake(l *ledger, proxy *harness.Proxy, replica *harness.Process, at kmsg.Key) {
	thawed := make(chan struct{})
	stopped := make(chan struct{})
	var struck atomic.Bool
	proxy.Judge(func(key kmsg.Key) harness.Verdict {
		if key == at && struck.CompareAndSwap(false, true) {
			replica.Freeze()
			close(stopped)
			<-thawed
		}
		return harness.Pass
	})
	select {
	case <-stopped:
	case <-time.After(harness.Patience):
		l.t.Fatalf("no %s request came", at.Name())
	}
	l.shared(1)
	replica.Thaw()
	close(thawed)
}

func frozen(t *testing.T, cluster *harness.Cluster) {
	k := cluster.For(t)
	l, proxy := newLedger(t, k, 4, quickSessions+"\ntransaction_timeout: 60s", ""), k.Proxy()
	zombie := proxy.Start(l.run("zombie")...)
	k.Start(l.run("other")...)
	for _, at := range harness.Scale([]kmsg.Key{kmsg.AddPartitionsToTxn, kmsg.EndTxn}, commitSteps) {
		l.shared(2)
		freezeAndWake(l, proxy, zombie, at)
	}
	l.shared(2)
	l.balances()
}

func connectionsCut(t *testing.T, cluster *harness.Cluster) {
	k := cluster.For(t)
	l, proxy := newLedger(t, k, 4, "", ""), k.Proxy()
	replica := proxy.Start(l.run("a")...)
	for range harness.Scale(1, 5) {
		for _, at := range append(slices.Clone(commitSteps), kmsg.Fetch, kmsg.Heartbeat) {
			for _, verdict := range []harness.Verdict{harness.CutBefore, harness.CutAfter} {
				l.flows()
				proxy.At(at, func() harness.Verdict { return verdict })
			}
		}
	}
	l.balances()
	replica.Terminate().Succeeds()
}

func brokersKilled(t *testing.T, cluster *harness.Cluster) {
	k := cluster.For(t)
	l := newLedger(t, k, 6, "", "")
	replicas := []*harness.Process{k.Start(l.run("a")...), k.Start(l.run("b")...)}
	for round := range harness.Scale(1, 4) {
		l.shared(2)
		victim := k.Admin.FindGroupCoordinators(t.Context(), l.name)[l.name].NodeID
		if round%2 == 1 {
			transactions, _ := k.Admin.ListTransactions(t.Context(), nil, nil)
			for id, transaction := range transactions {
				if strings.HasPrefix(id, l.name) {
					victim = transaction.Coordinator
				}
			}
		}
		cluster.Node(victim).Kill()
		t.Logf("broker %d killed; flowing again after %v", victim, l.flows().Round(time.Millisecond))
		cluster.Restart(victim)
		cluster.AwaitBrokers()
	}
	l.balances()
	for _, replica := range replicas {
		replica.Terminate().Succeeds()
	}
}

// brokenOnPurpose builds a binary that commits without naming its membership.
func brokenOnPurpose(t *testing.T, cluster *harness.Cluster) {
	broken := mutant(t, "broker/producer.go",
		"		resp, err := req.RequestWith(ctx, p.client)\n		if err != nil {\n			return err\n		}\n		var failed codes",
		"		req.Generation, req.MemberID = -1, \"\"\n		resp, err := req.RequestWith(ctx, p.client)\n		if err != nil {\n			return err\n		}\n		var failed codes",
		"		if req.Generation, held = p.member.generation(); !held {", "		if held {",
		"	ctx, cancel := context.WithTimeout(ctx, p.cluster.settings.TransactionTimeout)", "	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))")
	k := cluster.For(t)
	l, proxy := newLedger(t, k, 4, quickSessions, ""), k.Proxy()
	zombie := harness.Start(t, proxy.Env(), broken, l.run("zombie")...)
	k.Start(l.run("other")...)
	l.shared(2)
	freezeAndWake(l, proxy, zombie, kmsg.AddPartitionsToTxn)
	l.shared(2)
	if err := l.audit(); err == nil || strings.Contains(err.Error(), " 0 repeated") {
		t.Errorf("the audit missed the repeats: %v", err)
	} else {
		t.Log("the audit reports:", err)
	}
}

// mutant builds partitioner with pieces of one file replaced.
func mutant(t *testing.T, file string, oldAndNew ...string) string {
	path := harness.Path(t, file)
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for pair := range slices.Chunk(oldAndNew, 2) {
		if strings.Count(string(source), pair[0]) != 1 {
			t.Fatalf("%s does not hold this once:\n%s", file, pair[0])
		}
	}
	mutated := harness.File(t, "mutant.go", strings.NewReplacer(oldAndNew...).Replace(string(source)))
	overlay, _ := json.Marshal(map[string]map[string]string{"Replace": {path: mutated}})
	binary := filepath.Join(t.TempDir(), "mutant")
	build := exec.CommandContext(t.Context(), "go", "build", "-overlay", harness.File(t, "overlay.json", string(overlay)), "-o", binary, "partitioner/cmd/partitioner")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return binary
}

// TestHandover reports the times that the docs promise. It asserts only that no timeout was sat out.
func TestHandover(t *testing.T) {
	k := harness.SharedKafka(t)
	l, proxy := newLedger(t, k, 4, "transaction_timeout: 5m", ""), k.Proxy()
	k.Start(l.run("stays")...)
	stopped := k.Start(l.run("stops")...)
	l.shared(2)
	stopped.Terminate()
	started := time.Now()
	stopped.Succeeds()
	l.flows()
	t.Logf("after a clean stop: %v", time.Since(started).Round(time.Millisecond))

	dies := proxy.Start(l.run("dies")...)
	l.shared(2)
	proxy.At(kmsg.EndTxn, func() harness.Verdict { dies.Kill(); return harness.CutBefore })
	t.Logf("after a kill with a transaction open: %v", l.flows().Round(time.Millisecond))
	l.balances()
}

func TestAnAbsentBrokerIsWaitedFor(t *testing.T) {
	k := harness.SharedKafka(t)
	l, proxy := newLedger(t, k, 2, "", ""), k.Proxy()
	away := func(kmsg.Key) harness.Verdict { return harness.CutBefore }
	proxy.Judge(away)
	replica := proxy.Start(l.run("a")...)
	for outage := 1; outage <= 2; outage++ {
		harness.Eventually(t, harness.Patience, func() error {
			if strings.Count(replica.Log(), `"waiting for Kafka"`) < outage {
				return fmt.Errorf("outage %d is not in the log", outage)
			}
			return nil
		})
		proxy.Judge(nil)
		l.flows()
		if outage == 1 {
			proxy.Judge(away)
		}
	}
	l.balances()
	proxy.Judge(away)
	replica.Terminate().Succeeds()
}
