package integration

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"partitioner/integration/harness"
)

func (l *ledger) awaitOwners(members int, want string) {
	l.t.Helper()
	harness.Eventually(l.t, harness.Patience, func() error {
		if got := fmt.Sprint(l.owners(members)); got != want {
			return fmt.Errorf("the owners are %s, want %s", got, want)
		}
		return nil
	})
}

func scrape(t *testing.T, address, path string) (string, error) {
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+path, nil)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s %s", path, response.Status, body)
	}
	return string(body), err
}

func TestStaticMap(t *testing.T) {
	k := harness.SharedKafka(t)
	l := newLedger(t, k, 4, "", `nodes: {ash: "0,3", elm: 1-2, oak: []}`)
	listen := harness.Loopback(harness.FreePorts(t, 1))
	ash := k.Start(l.run("ash")...)
	spare := k.Start("run", "--node", "oak", "-c", withListen(t, l.config, listen))
	l.awaitOwners(2, "map[ash:[0 3]]")
	l.flows(0, 3)

	// A down node's partitions wait, and everything says so.
	if offsets, err := l.offsets(); err != nil || !slices.Equal(slices.Sorted(maps.Keys(offsets)), []int32{0, 3}) {
		t.Errorf("with elm down, the offsets are %v (%v)", offsets, err)
	}
	ash.AwaitLog("node elm is down")
	if status := k.Start("status", "-c", l.config).Succeeds().Stdout(); strings.Count(status, "node elm is down") != 2 {
		t.Errorf("status:\n%s", status)
	}
	harness.Eventually(t, harness.Patience, func() error {
		metrics, err := scrape(t, listen, "/metrics")
		if err == nil && !regexp.MustCompile(`(?m)^partitioner_unowned_partitions\S* 2$`).MatchString(metrics) {
			return fmt.Errorf("the metrics show no two unowned partitions:\n%s", metrics)
		}
		return err
	})
	if _, err := scrape(t, listen, "/readyz"); err != nil {
		t.Errorf("the spare is not ready: %v", err)
	}
	spare.Terminate().Succeeds()

	// A twin stands by, and takes over when the first stops.
	elm := k.Start(l.run("elm")...)
	l.awaitOwners(2, "map[ash:[0 3] elm:[1 2]]")
	twin := k.Start(l.run("elm")...)
	twin.AwaitLog("two replicas have one node name")
	if l.flows(); !strings.Contains(twin.Log(), "partitions=none") || strings.Count(elm.Log(), "assigned") != 1 {
		t.Errorf("the first elm:\n%s\nits twin:\n%s", elm.Log(), twin.Log())
	}
	elm.Terminate().Succeeds()
	l.flows()

	// During a change of the map only the disputed partition waits.
	l.config = l.configWith("", `nodes: {ash: 0, elm: 1-3}`)
	twin.Terminate().Succeeds()
	elm = k.Start(l.run("elm")...)
	l.awaitOwners(2, "map[ash:[0] elm:[1 2]]")
	elm.AwaitLog("replicas disagree")
	l.flows(0, 1, 2)
	ash.Terminate().Succeeds()
	k.Start(l.run("ash")...)
	l.awaitOwners(2, "map[ash:[0] elm:[1 2 3]]")

	// A partition added later is reported, and the map then no longer fits.
	if _, err := k.Admin.CreatePartitions(t.Context(), 1, l.source()); err != nil {
		t.Fatal(err)
	}
	elm.AwaitLog("gives partition 4 to no node")
	l.balances()
	for node, want := range map[string]string{"elm": "from.nodes maps 4 partitions, but topic", "fir": `from.nodes has no node "fir"`} {
		if refused := k.Start(l.run(node)...); refused.Wait() != 2 || !strings.Contains(refused.Log(), want) {
			t.Errorf("node %s exited with %d:\n%s", node, refused.Wait(), refused.Log())
		}
	}
}

func withListen(t *testing.T, config, address string) string {
	text, err := os.ReadFile(config)
	if err != nil {
		t.Fatal(err)
	}
	return harness.File(t, "listening.yaml", "listen: "+address+"\n"+string(text))
}
