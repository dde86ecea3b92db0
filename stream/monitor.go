package stream

import (
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"partitioner/config"
	"partitioner/internal/outage"
	"partitioner/topology"
)

// A Monitor lets other goroutines follow a run. The zero Monitor is ready.
type Monitor struct {
	pipelines atomic.Pointer[[]*pipeline]
}

// A Report is how one pipeline stands. Its counts are of what this replica has committed since it started.
type Report struct {
	Config *config.Pipeline
	// Ready tells that the replica is in its group and has restored its tasks. A spare is ready.
	Ready   bool
	Outages []outage.Outage

	Read int64
	// Written has a count for each entry of Config.To.
	Written []int64
	// DeadLetters counts by reason. Recent holds the latest, oldest first.
	DeadLetters map[string]int64
	Recent      []DeadLetter
	Events      map[Event]int64
	// Steps also counts work that was dropped and done again.
	Steps topology.Counts
	// Groups estimates, from a sample, the records of the largest groups.
	Groups       map[string]int64
	PendingJoins int64
	Commits      Histogram
	// StartOvers counts the times that uncommitted work was dropped.
	StartOvers int64

	// Done and Total are a bounded run's progress, in offsets. Records in open files count as done.
	Done, Total int64
	// Status is the whole group's, as of a few seconds ago.
	Status GroupStatus
}

// SetAside counts all dead letters.
func (r Report) SetAside() int64 { return sum(maps.Values(r.DeadLetters)) }

// An Event is something that one step counts, such as a late response.
type Event struct{ Step, Name string }

// A DeadLetter is the origin of a bad record and its reason.
type DeadLetter struct {
	At              time.Time
	Topic           string
	Partition       int32
	Offset          int64
	Reason, Message string
}

// CommitBounds are the upper bounds of a Histogram's buckets, in seconds.
var CommitBounds = [...]float64{0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10}

// A Histogram counts commits by how long they took.
type Histogram struct {
	Count uint64
	Sum   time.Duration
	// AtMost counts the commits that took no longer than each of CommitBounds.
	AtMost [len(CommitBounds)]uint64
}

func (h *Histogram) observe(took time.Duration) {
	h.Count++
	h.Sum += took
	for i, bound := range CommitBounds {
		if took.Seconds() <= bound {
			h.AtMost[i]++
		}
	}
}

// Reports returns one report for each pipeline, or none before the run has begun.
func (m *Monitor) Reports() (reports []Report) {
	if pipelines := m.pipelines.Load(); pipelines != nil {
		for _, p := range *pipelines {
			reports = append(reports, p.meter.report())
		}
	}
	return reports
}

func (m *meter) report() Report {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := Report{
		Config: m.pipeline.config, Ready: m.assigned, Outages: m.outages.Current(),
		Read: m.totals.read, Written: slices.Clone(m.totals.written), DeadLetters: maps.Clone(m.totals.deadLetters), Recent: slices.Clone(m.totals.recent),
		Events: maps.Clone(m.totals.events), Steps: m.pipeline.topology.Counts(), Groups: maps.Clone(m.totals.groups),
		Commits: m.commits, StartOvers: m.startOvers, Done: max(m.total-m.left, min(m.totals.read, m.total)), Total: m.total, Status: m.status,
	}
	for _, t := range m.tasks {
		r.Ready = r.Ready && t.opened.Load()
		r.PendingJoins += t.pending.Load()
	}
	return r
}
