package stream

import (
	"context"
	"errors"
	"fmt"
	"time"

	"partitioner/broker"
	"partitioner/config"
	"partitioner/files"
	"partitioner/files/store"
	"partitioner/record"
)

// filing is the job of a pipeline that writes directories.
type filing struct {
	pipeline *pipeline
	lake     *files.Lake
}

func (j *filing) manifests() string { return j.pipeline.group + config.ManifestsSuffix }

func (j *filing) prepare(ctx context.Context) (_ needs, err error) {
	p := j.pipeline
	if j.lake, err = files.NewLake(p.config, int64(p.memory.total)*5/8); err != nil {
		return needs{}, err
	}
	go func() {
		<-p.stopped
		_ = j.lake.Close()
	}()
	sources, err := p.sources.topics(ctx, p.cluster)
	if err != nil {
		return needs{}, err
	}
	// A new owner reads its whole partition, of which only closed segments get compacted.
	spec := broker.TopicSpec{Partitions: 1, Settings: map[string]string{
		"cleanup.policy": "compact", "segment.bytes": fmt.Sprint(50 << 20), "delete.retention.ms": fmt.Sprint(time.Hour.Milliseconds()),
	}}
	for _, source := range sources {
		spec.Partitions = max(spec.Partitions, source.Partitions)
	}
	topic, err := p.ensureTopic(ctx, j.manifests(), spec)
	if err == nil && topic.CleanupPolicy != "" && topic.CleanupPolicy != "compact" {
		err = fmt.Errorf("topic %s would lose manifests to retention: set its cleanup.policy to compact", topic.Name)
	}
	return needs{ticks: true}, err
}

func (j *filing) newProcessor(t *task) processor {
	in := t.inputs[0]
	return &filer{job: j, task: t, source: in, manifests: broker.Partition{Topic: j.manifests(), Number: in.Number}}
}

// settled has nothing to add, since an offset is committed only once its file is published.
func (*filing) settled(context.Context) (bool, error) { return true, nil }

// A filer connects one source partition's sink to Kafka.
type filer struct {
	job       *filing
	task      *task
	source    *input
	manifests broker.Partition
	sink      *files.Sink
}

func (f *filer) open(ctx context.Context) (err error) {
	history := files.NewHistory(files.Source{Topic: f.source.Topic, Partition: f.source.Number})
	if err := f.readManifests(ctx, history); err != nil {
		return err
	}
	log := f.task.pipeline.log.With("partition", f.source.String())
	f.sink, err = f.job.lake.Open(ctx, history, f.source.committed.Metadata, log, f.task.wake)
	return err
}

func (f *filer) readManifests(ctx context.Context, history *files.History) error {
	cluster, partitions := f.task.pipeline.cluster, []broker.Partition{f.manifests}
	topic, err := cluster.Topic(ctx, f.manifests.Topic)
	if err != nil {
		return err
	}
	if topic == nil || f.manifests.Number >= topic.Partitions {
		if _, err := cluster.Grow(ctx, f.manifests.Topic, f.manifests.Number+1); err != nil {
			return err
		}
	}
	starts, err := cluster.List(ctx, broker.LogStart, partitions)
	if err != nil {
		return err
	}
	ends, err := cluster.List(ctx, broker.LogEnd, partitions)
	if err != nil {
		return err
	}
	return f.task.readRange(ctx, f.manifests, starts[f.manifests], ends[f.manifests], func(m *record.Message) error {
		history.Apply(files.Entry{Key: m.Key, Value: m.Value})
		return nil
	})
}

func (f *filer) wants(*input) bool { return f.sink.Ready() }

func (f *filer) consume(_ *input, m *record.Message) error {
	t := f.task
	if f.sink.Finished(t.offset) {
		return nil
	}
	effects, err := t.process(m)
	if err == nil {
		err = f.sink.Add(t.offset, effects.Outputs)
	}
	if err != nil {
		return f.once(func() error { return t.setAsideIfBad(m, t.child, err) })
	}
	for i := range effects.Outputs {
		t.countOutput(&effects.Outputs[i])
	}
	return nil
}

// once writes the dead letter of the message being consumed, unless an earlier owner has.
func (f *filer) once(setAside func() error) error {
	if f.sink.Finished(f.task.offset) {
		return nil
	}
	if err := setAside(); err != nil {
		return err
	}
	f.sink.SetAside(f.task.offset)
	return nil
}

func (f *filer) tick(now time.Time) (bool, error) {
	err := f.sink.Tick(now)
	if errors.Is(err, store.ErrLost) {
		return false, fmt.Errorf("%w; %w", err, broker.ErrStartOver) // the next attempt writes its records again
	}
	if f.sink.Dirty() {
		f.task.touch()
	}
	return false, err
}

func (f *filer) seal(offsets broker.Offsets) (func() error, error) {
	checkpoint := f.sink.Seal(f.source.position)
	offsets[f.source.Partition] = broker.Offset{At: checkpoint.Offset, Metadata: checkpoint.Metadata}
	if len(checkpoint.Entries) > 0 {
		log, err := f.task.logOf(f.manifests)
		if err != nil {
			return nil, err
		}
		now := time.Now().UnixMilli()
		for _, entry := range checkpoint.Entries {
			log.Append(entry.Key, entry.Value, nil, now)
		}
	}
	return func() error { f.sink.Committed(checkpoint); return nil }, nil
}

func (f *filer) finish() (bool, error) {
	f.sink.Flush()
	return f.sink.Idle(), nil
}

func (f *filer) close() {
	if f.sink != nil {
		f.sink.Close()
	}
}
