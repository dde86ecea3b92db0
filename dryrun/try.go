package dryrun

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"partitioner/broker"
	"partitioner/config"
	"partitioner/dryrun/input"
	"partitioner/internal/outage"
	"partitioner/record"
	"partitioner/registry"
	"partitioner/serde"
	"partitioner/stream"
	"partitioner/topology"
)

// fileTime is the timestamp of a message from a file. It is fixed, so that a trial gives the same output every time.
var fileTime = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// A Trial says what to run through a pipeline, and what to do with the outcome.
type Trial struct {
	Input Input
	// Envelopes tells that each value of Input is a whole message, and not only its value.
	Envelopes bool
	// Live, if not 0, is how many messages to sample from the source in place of Input.
	Live int
	// Responses, if not nil, holds one JSON value for each enrichment request.
	Responses io.Reader
	// Expect, if not nil, holds the right output. Only differences from it are printed.
	Expect io.Reader
	// Readable prints for people, in place of one JSON object a line.
	Readable bool
}

// Try runs a trial through the one pipeline of file, and prints each output and dead letter.
func Try(ctx context.Context, file *config.File, trial Trial, out io.Writer) (err error) {
	if len(file.Pipelines) != 1 {
		return UsageError("pass --pipeline with one of: " + strings.Join(file.Names(), ", "))
	}
	buffered := bufio.NewWriterSize(out, outputBufferSize)
	defer func() {
		if flushErr := buffered.Flush(); err == nil {
			err = flushErr
		}
	}()
	r := &rehearsal{file: file, settings: file.Pipelines[0], sandbox: new(serde.Sandbox)}
	sink, err := newSink(trial, buffered)
	if err != nil {
		return err
	}
	r.viewer = &viewer{pipeline: r.settings, sink: sink, created: map[string]bool{}}
	if r.viewer.rows, err = newRowTester(r.settings); err != nil {
		return err
	}
	if trial.Responses != nil {
		if r.responses, err = jsonValues("--responses", trial.Responses); err != nil {
			return err
		}
	}
	if ctx = outage.Impatient(ctx); trial.Live > 0 {
		return r.playSample(ctx, trial.Live)
	}
	return r.playFile(ctx, trial, buffered)
}

// A rehearsal is one run of Try.
type rehearsal struct {
	file      *config.File
	settings  *config.Pipeline
	sandbox   *serde.Sandbox
	responses [][]byte
	compiled  *topology.Pipeline
	pipeline  *topology.Offline
	viewer    *viewer
}

// compile waits until the sandbox knows how the messages are encoded.
func (r *rehearsal) compile(ctx context.Context) error {
	pipeline, problems := topology.Compile(r.settings, r.sandbox)
	if problems.Failed() {
		return r.file.Conceal(problems)
	}
	r.compiled, r.pipeline = pipeline, pipeline.NewOffline(ctx, r.responses, r.viewer)
	return nil
}

func (r *rehearsal) playSample(ctx context.Context, count int) (err error) {
	if r.sandbox.Live, err = registry.Open(r.file.Registry); err != nil {
		return err
	}
	if err := r.compile(ctx); err != nil {
		return err
	}
	cluster, err := broker.Connect(r.file.Kafka)
	if err != nil {
		return err
	}
	defer cluster.Close()
	r.viewer.existing = func(name string) (int32, error) {
		topic, err := cluster.Topic(ctx, name)
		if topic == nil {
			return 0, err
		}
		return topic.Partitions, nil
	}
	messages, err := stream.Sample(ctx, r.file, r.settings, count)
	if err != nil {
		return err
	}
	if err := r.checkRemovals(ctx, messages); err != nil {
		return err
	}
	for i := range messages {
		if err := r.pipeline.Process(&messages[i]); err != nil {
			return err
		}
	}
	return r.finish()
}

// checkRemovals refuses what a run would, before a misspelt path can put the field on the screen.
func (r *rehearsal) checkRemovals(ctx context.Context, sample []record.Message) error {
	checked := map[string]bool{}
	for i := range sample {
		topic := sample[i].Topic
		if checked[topic] {
			continue
		}
		checked[topic] = true
		problems, err := r.compiled.CheckRemovals(ctx, topic)
		if err != nil {
			return err
		}
		if problems.Failed() {
			return r.file.Conceal(problems)
		}
	}
	return nil
}

// openInput opens the file in the pipeline's format or, for a registry's, in whichever stands in for it.
func (r *rehearsal) openInput(trial Trial, out *bufio.Writer) (*input.Reader, error) {
	in, format := trial.Input, r.settings.From.Format
	switch {
	case trial.Envelopes:
		in.Format = config.FormatJSON
	case format != config.FormatRegistry && in.Format != "" && in.Format != format:
		return nil, UsageError(fmt.Sprintf("the pipeline reads %s, and --format cannot change that", format))
	case format != config.FormatRegistry:
		in.Format = format
	}
	reader, err := in.open(out)
	if err == nil && reader.Container != nil && (format != config.FormatRegistry || trial.Envelopes) {
		return nil, UsageError(fmt.Sprintf("%s is an Avro container, and %s is expected", in.Name, in.Format))
	}
	return reader, err
}

func (r *rehearsal) playFile(ctx context.Context, trial Trial, out *bufio.Writer) error {
	reader, err := r.openInput(trial, out)
	if err != nil {
		return err
	}
	var framed []byte
	if reader.Container != nil {
		framed = r.sandbox.AvroPrefix(reader.Container.Text)
	} else if r.settings.From.Format == config.FormatRegistry {
		r.sandbox.StandIn.Format = reader.Format
	}
	if err := r.compile(ctx); err != nil {
		return err
	}
	prefix := len(framed)
	plain := record.Message{Topic: r.settings.Name + ".source", Timestamp: fileTime.UnixMilli()}
	if topics := r.settings.From.Topics; len(topics) > 0 {
		plain.Topic = topics[0]
	}
	for m := new(record.Message); ; plain.Offset++ {
		var line int
		*m = plain
		m.Value, line, err = reader.Next()
		switch {
		case errors.Is(err, io.EOF):
			return r.finish()
		case errors.Is(err, input.ErrTooLarge):
			_ = r.viewer.SetAside(m, &topology.BadRecord{Reason: topology.TooLarge, Message: err.Error()}) // it cannot fail
			continue
		case err != nil:
			return trial.Input.failed(err)
		case trial.Envelopes:
			if err := openEnvelope(m, r.settings.From); err != nil {
				return UsageError(fmt.Sprintf("%s, line %d: %v", trial.Input.Name, line, err))
			}
		case prefix > 0:
			framed = append(framed[:prefix], m.Value...)
			m.Value = framed
		}
		if err := r.pipeline.Process(m); err != nil {
			return err
		}
	}
}

// finish sends the batches that are not full.
func (r *rehearsal) finish() error {
	unused, err := r.pipeline.Finish()
	if err != nil {
		return err
	}
	if unused > 0 {
		slog.Warn("--responses holds more values than there were requests", "unused", unused)
	}
	if count := r.pipeline.Mismatches(); count > 0 {
		slog.Warn("responses were joined by their order, but in a run they would not be: match.response does not give their request's value", "responses", count)
	}
	r.warnOfIdleRemovals()
	return r.viewer.sink.finish()
}

// warnOfIdleRemovals points to paths that may be misspelt, since a file has no registered schema to hold them against.
func (r *rehearsal) warnOfIdleRemovals() {
	required := map[string]int{}
	for _, step := range r.settings.Steps {
		for _, selection := range step.Remove {
			if !selection.Optional {
				required[selection.Path.Text] = selection.Path.Pos.Line
			}
		}
	}
	for _, removed := range r.compiled.Counts().Removed {
		if line, isRequired := required[removed.Path]; isRequired && removed.Matches == 0 {
			slog.Warn("a remove path matched nothing in the records that got through; check its spelling", "line", line)
		}
	}
}
