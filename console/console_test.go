package console

import (
	"strings"
	"testing"
	"time"

	"partitioner/internal/outage"
	"partitioner/stream"
)

func TestProgress(t *testing.T) {
	for want, reports := range map[string][]stream.Report{
		"[                    ]   0%  0 read  0/s": nil,
		"[#####               ]  25%  2,500 read  250/s  3 set aside  30s left": {
			{Done: 500, Total: 8000, Read: 500, DeadLetters: map[string]int64{"decode": 1, "path": 2}},
			{Done: 2000, Total: 2000, Read: 2000},
		},
		"[##########          ]  50%  10 read  1/s  waiting for Kafka": {{Done: 10, Total: 20, Read: 10, Outages: []outage.Outage{{What: "Kafka"}}}},
	} {
		if got := progress(reports, 10*time.Second); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestStatusTable(t *testing.T) {
	var out strings.Builder
	err := WriteStatus(&out, []stream.GroupStatus{{Pipeline: "p", Group: "g", Nodes: []string{"ash"}, Partitions: []stream.PartitionStatus{
		{Topic: "orders", Partition: 0, Owner: "ash", Offset: 120, Lag: 3, PendingJoins: 7},
		{Topic: "orders", Partition: 1, Waiting: "node elm is down", Lag: 900},
	}}}, false)
	const want = `pipeline p, group g, replicas: ash
TOPIC   PARTITION  OFFSET  LAG  PENDING JOINS  OWNER
orders  0          120     3    7              ash
orders  1          0       900  0              unowned: node elm is down
`
	if out.String() != want || err != nil {
		t.Errorf("got %v and:\n%s", err, &out)
	}
}
