package harness

import "testing"

// For returns a view of the cluster for a subtest, whose processes end with it.
func (c *Cluster) For(t testing.TB) *Kafka {
	k := connect(t, c.Brokers)
	k.disposable = true
	return k
}
