package harness

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// A Cluster is a Kafka of one test's own, run by scripts/kafka, whose brokers the test may kill.
type Cluster struct {
	*Kafka

	dir        string
	port       int
	properties []string
	nodes      []*Process
}

// StartCluster starts three brokers, with ids 1 to 3 and three replicas of every topic.
func StartCluster(t testing.TB, properties ...string) *Cluster {
	t.Helper()
	return startNodes(t, 3, FreePorts(t, 6), properties)
}

// StartBroker starts one broker, with id 1, on port and with its controller on port+1. The
// properties may add listeners, but must keep a plain one on port, which the harness uses.
func StartBroker(t testing.TB, port int, properties ...string) *Cluster {
	t.Helper()
	return startNodes(t, 1, port, properties)
}

func startNodes(t testing.TB, count, port int, properties []string) *Cluster {
	t.Helper()
	Env(t, "PARTITIONER_TEST_BROKERS", "tests that start their own brokers run only where scripts/kafka is in use")
	if _, err := exec.LookPath("java"); err != nil {
		Unavailable(t, "scripts/kafka needs Java: "+err.Error())
	}
	c := &Cluster{dir: t.TempDir(), port: port, properties: properties, nodes: make([]*Process, count)}
	var brokers []string
	for i := range count {
		brokers = append(brokers, Loopback(port+2*i))
	}
	c.Kafka = connect(t, brokers)
	c.disposable = true
	for id := 1; id <= count; id++ {
		c.Restart(int32(id))
	}
	c.AwaitBrokers()
	return c
}

// Node returns the process of the broker with an id.
func (c *Cluster) Node(id int32) *Process { return c.nodes[id-1] }

// Restart starts a broker that has stopped, on its old data. It does not wait for it.
func (c *Cluster) Restart(id int32) {
	c.t.Helper()
	node := strconv.Itoa(int(id))
	args := append([]string{filepath.Join(c.dir, node), strconv.Itoa(c.port)}, c.properties...)
	if len(c.nodes) > 1 {
		args = append([]string{"--node", node}, args...)
	}
	c.nodes[id-1] = Start(c.t, nil, Path(c.t, "scripts/kafka"), args...)
}

// AwaitBrokers waits until every broker serves, and every replica is in sync.
func (c *Cluster) AwaitBrokers() {
	c.t.Helper()
	Eventually(c.t, 3*Patience, func() error {
		for _, node := range c.nodes {
			if !node.Running() {
				c.t.Fatalf("%s has exited", node.name)
			}
		}
		ctx, cancel := context.WithTimeout(c.t.Context(), 3*time.Second)
		defer cancel()
		metadata, err := c.Admin.Metadata(ctx)
		if err != nil {
			return err
		}
		if len(metadata.Brokers) < len(c.nodes) {
			return fmt.Errorf("%d of %d brokers are up", len(metadata.Brokers), len(c.nodes))
		}
		for _, topic := range metadata.Topics {
			for _, p := range topic.Partitions {
				if len(p.ISR) < len(p.Replicas) {
					return fmt.Errorf("%s/%d is out of sync", p.Topic, p.Partition)
				}
			}
		}
		versions, err := c.Admin.ApiVersions(ctx)
		for _, broker := range versions {
			if broker.Err != nil {
				return broker.Err
			}
		}
		return err
	})
}
