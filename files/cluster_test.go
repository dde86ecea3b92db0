package files

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"partitioner/codec/json"
	"partitioner/config"
	"partitioner/files/store/storetest"
	"partitioner/internal/must"
	"partitioner/record"
	"partitioner/topology"
)

// A kafka holds what is committed for one source partition, and fences all but its last owner.
type kafka struct {
	t         testing.TB
	directory *storetest.Directory
	lake      *Lake

	manifests   []Entry
	offset      int64
	metadata    string
	deadLetters []int64
	owner       *replica
}

func newKafka(t testing.TB, kind, settings string, memory int64) *kafka {
	k := &kafka{t: t, directory: storetest.New(t, kind)}
	k.configure(settings, memory)
	return k
}

func (k *kafka) configure(settings string, memory int64) {
	text := fmt.Sprintf("pipelines:\n- name: p\n  from: {topic: in, format: json}\n  to:\n    directory: %s/day=${day}\n    %s\n    %s\n",
		k.directory.URL, k.directory.Settings(), strings.ReplaceAll(settings, "\n", "\n    "))
	file, problems := config.Parse("test.yaml", []byte(text), config.Offline)
	if err := problems.Err(); err != nil {
		k.t.Fatal(err)
	}
	lake := must.Get(NewLake(file.Pipelines[0], memory))
	k.lake = lake
	k.t.Cleanup(func() { _ = lake.Close() })
}

var source = Source{Topic: "in", Partition: 3}

func (k *kafka) history() *History {
	history := NewHistory(source)
	for _, entry := range k.manifests {
		history.Apply(entry)
	}
	return history
}

// A replica drives a sink as the engine does.
type replica struct {
	*Sink
	kafka       *kafka
	position    int64
	deadLetters []int64
	woken       chan struct{}
}

func (k *kafka) takeOver() *replica {
	r := &replica{kafka: k, position: k.offset, woken: make(chan struct{}, 1)}
	r.Sink = must.Get(k.lake.Open(k.t.Context(), k.history(), k.metadata, slog.New(slog.DiscardHandler), func() {
		select {
		case r.woken <- struct{}{}:
		default:
		}
	}))
	k.owner = r
	return r
}

// A row is one output: its JSON, and the day that it goes to.
type row struct {
	day, json string
	schema    *record.Schema
}

var firstDestination = &topology.Destination{}

// consume gives the sink the next message, which leads to rows. A row that is no JSON stands for one that no format takes.
func (r *replica) consume(rows ...row) {
	offset := r.position
	if r.position++; r.Finished(offset) {
		return
	}
	var outputs []topology.Output
	for _, row := range rows {
		v, err := json.Parse(new(record.Arena), []byte(row.json))
		if err != nil {
			v = record.StringValue("\xff")
		}
		outputs = append(outputs, topology.Output{
			Destination: firstDestination, Directory: r.kafka.directory.URL + "/day=" + row.day, Record: v, Schema: row.schema,
		})
	}
	err := r.Add(offset, outputs)
	if _, bad := errors.AsType[*topology.BadRecord](err); bad {
		r.SetAside(offset)
		r.deadLetters = append(r.deadLetters, offset)
	} else if err != nil {
		r.kafka.t.Fatal(err)
	}
}

// commitUnheard commits, unless the replica is fenced, and does not tell the sink.
func (r *replica) commitUnheard() (Checkpoint, bool) {
	checkpoint, k := r.Seal(r.position), r.kafka
	if k.owner != r {
		return checkpoint, false
	}
	k.manifests, k.deadLetters = append(k.manifests, checkpoint.Entries...), append(k.deadLetters, r.deadLetters...)
	k.offset, k.metadata, r.deadLetters = checkpoint.Offset, checkpoint.Metadata, nil
	return checkpoint, true
}

func (r *replica) commit() {
	if checkpoint, ok := r.commitUnheard(); ok {
		r.Committed(checkpoint)
	}
}

func (r *replica) await(done func() bool, meanwhile func()) {
	r.kafka.t.Helper()
	for timeout := time.After(time.Minute); ; {
		if err := r.Tick(time.Now()); err != nil {
			r.kafka.t.Fatal(err)
		}
		if meanwhile(); done() {
			return
		}
		select {
		case <-r.woken:
		case <-time.After(20 * time.Millisecond):
		case <-timeout:
			r.kafka.t.Fatal("the sink is stuck")
		}
	}
}

// publishRolled returns once the groups that have rolled are published.
func (r *replica) publishRolled() { r.await(r.publisher.idle, r.commit); r.commit() }

// stageAll returns once the open groups are staged, and their manifests wait for a checkpoint.
func (r *replica) stageAll() {
	r.publishRolled()
	r.Flush()
	r.await(r.Dirty, func() {})
}

func (r *replica) finish() {
	r.Flush()
	r.await(r.Idle, r.commit)
	r.Close()
}

// lines counts the lines of the published files, each with its directory.
func (k *kafka) lines() map[string]int {
	lines := map[string]int{}
	for name, content := range k.directory.Files() {
		day, _, _ := strings.Cut(strings.TrimPrefix(name, "day="), "/")
		for line := range strings.Lines(string(content)) {
			lines[day+" "+strings.TrimSpace(line)]++
		}
	}
	return lines
}

func (k *kafka) expect(rows ...row) {
	k.t.Helper()
	lines := k.lines()
	for _, row := range rows {
		if n := lines[row.day+" "+row.json]; n != 1 {
			k.t.Fatalf("%.60s is in day %s %d times", row.json, row.day, n)
		}
	}
	if len(lines) != len(rows) {
		k.t.Errorf("%d lines, and %d expected", len(lines), len(rows))
	}
	if left := k.directory.Unfinished(); len(left) > 0 {
		k.t.Errorf("left behind: %q", left)
	}
}
