package stream

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"partitioner/internal/deadletter"
	"partitioner/internal/outage"
)

const (
	recentDeadLetters = 20
	mostGroups        = 1000
	longestGroupLabel = 200
	// warnEvery keeps a stream of bad records from flooding the log.
	warnEvery = 10 * time.Second
)

// A tally counts a chunk's work. It is reported only if the chunk commits.
type tally struct {
	read        int64
	written     []int64 // for each destination
	deadLetters map[string]int64
	events      map[Event]int64
	groups      map[string]int64
	recent      []DeadLetter
}

func newTally(p *pipeline) tally { return tally{written: make([]int64, len(p.config.To))} }

func increase[K comparable](counts *map[K]int64, key K, n int64) {
	if *counts == nil {
		*counts = map[K]int64{}
	}
	(*counts)[key] += n
}

func (t *tally) sample(group string) {
	increase(&t.groups, strings.ToValidUTF8(group[:min(len(group), longestGroupLabel)], ""), groupSampling)
}

func (t *tally) deadLetter(l *deadletter.Letter, now time.Time) {
	increase(&t.deadLetters, l.Reason, 1)
	if len(t.recent) < recentDeadLetters {
		o := &l.Original
		t.recent = append(t.recent, DeadLetter{now, o.Topic, o.Partition, o.Offset, l.Reason, deadletter.Shorten(l.Message)})
	}
}

// count adds to a job's own counter, as part of the next commit.
func (t *task) count(event Event, n int64) {
	increase(&t.worker.tally.events, event, n)
	t.touch()
}

// A meter holds what a pipeline has committed in this replica, and how it stands.
type meter struct {
	pipeline *pipeline
	outages  *outage.Board
	watched  bool

	mu          sync.Mutex
	totals      tally
	commits     Histogram
	startOvers  int64
	warned      time.Time
	tasks       []*task
	assigned    bool
	left, total int64
	status      GroupStatus
}

func newMeter(p *pipeline, watched bool) *meter {
	return &meter{pipeline: p, outages: outage.NewBoard(p.log), watched: watched, totals: newTally(p)}
}

func (m *meter) commit(chunks []*chunk, took time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.commits.observe(took)
	for _, c := range chunks {
		m.totals.add(&c.tally)
		if len(c.tally.recent) > 0 && time.Since(m.warned) > warnEvery {
			m.warned = time.Now()
			d := c.tally.recent[0]
			m.pipeline.log.Warn("set aside a bad record", "topic", d.Topic, "partition", d.Partition, "offset", d.Offset,
				"reason", d.Reason, "cause", d.Message, "dead_letters", sum(maps.Values(m.totals.deadLetters)))
		}
	}
}

func (t *tally) add(more *tally) {
	t.read += more.read
	for i, n := range more.written {
		t.written[i] += n
	}
	for reason, n := range more.deadLetters {
		increase(&t.deadLetters, reason, n)
	}
	for event, n := range more.events {
		increase(&t.events, event, n)
	}
	for group, n := range more.groups {
		increase(&t.groups, group, n)
	}
	if len(t.groups) > mostGroups { // the smaller half makes room
		median := slices.Sorted(maps.Values(t.groups))[len(t.groups)/2]
		maps.DeleteFunc(t.groups, func(_ string, n int64) bool { return n <= median })
	}
	t.recent = append(t.recent, more.recent...)
	t.recent = t.recent[max(len(t.recent)-recentDeadLetters, 0):]
}

func sum(counts iter.Seq[int64]) (total int64) {
	for n := range counts {
		total += n
	}
	return total
}

func (m *meter) logTotals() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pipeline.log.Info("stopped", "read", m.totals.read, "written", sum(slices.Values(m.totals.written)), "dead_letters", sum(maps.Values(m.totals.deadLetters)))
}

func (m *meter) startOver() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.startOvers++
}

// show records the tasks that the replica has, and whether the group has had its say.
func (m *meter) show(tasks []*task, assigned bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tasks, m.assigned = tasks, assigned
}

// settled reports whether this replica's tasks have all finished.
func (m *meter) settled() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.assigned && !slices.ContainsFunc(m.tasks, func(t *task) bool { return !t.settled.Load() })
}

// remaining records how many offsets a bounded run has left.
func (m *meter) remaining(left int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.left, m.total = left, max(m.total, left)
}
