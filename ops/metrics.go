package ops

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"partitioner/stream"
)

// A metric's first label is the pipeline. No label's value comes from a record.
type metric struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
}

func newMetric(kind prometheus.ValueType, name, help string, labels ...string) metric {
	return metric{prometheus.NewDesc("partitioner_"+name, help, append([]string{"pipeline"}, labels...), nil), kind}
}

const counter, gauge = prometheus.CounterValue, prometheus.GaugeValue

var (
	recordsRead    = newMetric(counter, "records_read_total", "Source records that this replica has committed.")
	recordsWritten = newMetric(counter, "records_written_total", "Output records that this replica has committed, by their place in `to`.", "destination")
	deadLetters    = newMetric(counter, "dead_letters_total", "Records that this replica has set aside.", "reason")
	withoutOutput  = newMetric(counter, "records_without_output_total", "Records that were filtered, dropped on purpose, or split into nothing.", "cause")
	removedValues  = newMetric(counter, "removed_values_total", "Values that each remove path has matched.", "path")
	joinEvents     = newMetric(counter, "join_events_total", "Outcomes of joins, and surplus responses.", "step", "event")
	startOvers     = newMetric(counter, "start_overs_total", "Times that uncommitted work was dropped and done again.")
	pendingJoins   = newMetric(gauge, "pending_joins", "Originals in this replica that wait for a response.")
	ready          = newMetric(gauge, "ready", "1 if this replica is in its group, has restored its state and waits for no server.")
	outages        = newMetric(gauge, "outages", "Servers that this replica is waiting for.")
	lag            = newMetric(gauge, "lag", "Offsets that the whole group has yet to commit in a source partition.", "topic", "partition")
	unowned        = newMetric(gauge, "unowned_partitions", "Source partitions that no replica of the group reads.")
	commitSeconds  = newMetric(prometheus.UntypedValue, "commit_seconds", "How long a transaction takes.")

	buildInfo = prometheus.NewDesc("partitioner_build_info", "The release and node name of this replica.", []string{"version", "node"}, nil)
)

type metrics struct{ replica Replica }

// Describe leaves the collector unchecked, since what it collects depends on the run.
func (metrics) Describe(chan<- *prometheus.Desc) {}

func (m metrics) Collect(out chan<- prometheus.Metric) {
	out <- prometheus.MustNewConstMetric(buildInfo, gauge, 1, m.replica.Version, m.replica.Node)
	for _, r := range m.replica.Reports() {
		collect(out, r)
	}
}

func collect(out chan<- prometheus.Metric, r stream.Report) {
	send := func(m metric, value int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(m.desc, m.kind, float64(value), append([]string{r.Config.Name}, labels...)...)
	}
	send(recordsRead, r.Read)
	for i, written := range r.Written {
		send(recordsWritten, written, strconv.Itoa(i))
	}
	for reason, n := range r.DeadLetters {
		send(deadLetters, n, reason)
	}
	send(withoutOutput, r.Steps.Filtered, "filtered")
	send(withoutOutput, r.Steps.Dropped, "dropped")
	send(withoutOutput, r.Steps.EmptySplits, "empty_split")
	for _, removed := range r.Steps.Removed {
		send(removedValues, removed.Matches, removed.Path)
	}
	for event, n := range r.Events {
		send(joinEvents, n, event.Step, event.Name)
	}
	send(startOvers, r.StartOvers)
	send(pendingJoins, r.PendingJoins)
	send(outages, int64(len(r.Outages)))
	var isReady, ownerless int64
	if stateOf(r) == running {
		isReady = 1
	}
	send(ready, isReady)
	for _, p := range r.Status.Partitions {
		send(lag, p.Lag, p.Topic, strconv.Itoa(int(p.Partition)))
		if p.Owner == "" && !r.Status.Rebalancing {
			ownerless++
		}
	}
	send(unowned, ownerless)

	buckets := map[float64]uint64{}
	for i, bound := range stream.CommitBounds {
		buckets[bound] = r.Commits.AtMost[i]
	}
	out <- prometheus.MustNewConstHistogram(commitSeconds.desc, r.Commits.Count, r.Commits.Sum.Seconds(), buckets, r.Config.Name)
}
