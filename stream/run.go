// Package stream runs pipelines against Kafka, exactly once.
//
// The group gives a replica tasks. Workers run them, and seal their outputs, dead
// letters, state changes and input offsets into chunks, each of which commits in
// one transaction: a read-committed consumer sees all of it or none. After any
// fault everything in memory is dropped and rebuilt from what was committed.
//
// Call [Run] or [Replay] once; cancel the context to commit and stop.
package stream

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"partitioner/broker"
	"partitioner/config"
	"partitioner/registry"
	"partitioner/topology"
)

// Options are what a run takes besides its configuration.
type Options struct {
	// Node names this replica, in reports and in a static map.
	Node string
	// UntilEnd stops once everything that was in the sources at the start has an outcome.
	UntilEnd bool
	Backfill *Backfill
	// Only, if set, names the one pipeline to run.
	Only string
	// Monitor, if set, follows the run.
	Monitor *Monitor
	// Log defaults to slog.Default.
	Log *slog.Logger
}

// A Backfill reads the sources again under a group of its own.
type Backfill struct {
	// Group is followed by a dot and the pipeline's name if the file has several pipelines.
	Group string
	// From and Until stand for the first record of each partition at or after that time.
	// A backfill with an Until stops there.
	From, Until time.Time
}

// Run runs every pipeline of a file. It returns when ctx ends, a bounded run is complete, or one
// pipeline meets a fault that needs a person. That error is a config.Problems if the file is at fault.
func Run(ctx context.Context, file *config.File, options Options) error {
	return run(ctx, file, options, func(p *pipeline) {
		b := options.Backfill
		if b == nil {
			return
		}
		p.group, p.nodes, p.start, p.until = b.Group, nil, config.Start{Time: b.From}, b.Until
		p.bounded = p.bounded || !b.Until.IsZero()
		if len(file.Pipelines) > 1 {
			p.group += "." + p.config.Name
		}
	})
}

// Replay runs the dead letters that exist now through their pipelines, each once however often it is called.
func Replay(ctx context.Context, file *config.File, options Options) error {
	return run(ctx, file, options, func(p *pipeline) {
		p.group, p.nodes, p.start = p.group+config.ReplaySuffix, nil, config.Start{}
		p.sources, p.replaying, p.bounded = sources{names: []string{p.config.DeadLetters}}, true, true
	})
}

func run(ctx context.Context, file *config.File, options Options, adapt func(*pipeline)) error {
	topologies, err := compile(file)
	if err != nil {
		return err
	}
	cluster, err := broker.Connect(file.Kafka)
	if err != nil {
		return err
	}
	defer cluster.Close()
	tuneRuntime(file.Memory)

	var pipelines []*pipeline
	var problems config.Problems
	for i, settings := range file.Pipelines {
		if options.Only != "" && options.Only != settings.Name {
			continue
		}
		p := &pipeline{
			config: settings, kafka: file.Kafka, topology: topologies[i], cluster: cluster, memory: budgetOf(file),
			log:   cmp.Or(options.Log, slog.Default()).With("pipeline", settings.Name),
			group: settings.Group, node: options.Node, nodes: settings.From.Nodes, sources: sourcesOf(file, settings), start: settings.From.Start,
			bounded: options.UntilEnd, assignments: make(chan assignment), stopped: make(chan struct{}),
		}
		adapt(p)
		if options.Backfill != nil && slices.ContainsFunc(file.Pipelines, func(live *config.Pipeline) bool { return live.Group == p.group }) {
			problems.Errorf(settings.Pos, "choose another --group", "a backfill needs a group of its own, and %s is a pipeline's", p.group)
		}
		if p.nodes != nil && !slices.Contains(p.nodes.Names(), p.node) {
			problems.Errorf(settings.From.PosOf("nodes"), "pass --node with one of: "+strings.Join(p.nodes.Names(), ", "), "from.nodes has no node %q", p.node)
		}
		p.chunkLimit.Store(int64(p.memory.chunk))
		p.meter, p.job = newMeter(p, options.Monitor != nil), newJob(p)
		pipelines = append(pipelines, p)
	}
	if problems.Failed() {
		return problems
	}
	if options.Monitor != nil {
		options.Monitor.pipelines.Store(&pipelines)
	}
	running, ctx := errgroup.WithContext(ctx)
	for _, p := range pipelines {
		running.Go(func() error {
			if err := p.run(ctx); err != nil {
				return fmt.Errorf("pipeline %s: %w", p.config.Name, err)
			}
			p.meter.logTotals()
			return nil
		})
	}
	return running.Wait()
}

func compile(file *config.File) ([]*topology.Pipeline, error) {
	schemas, err := registry.Open(file.Registry)
	if err != nil {
		return nil, err
	}
	var topologies []*topology.Pipeline
	var problems config.Problems
	for _, settings := range file.Pipelines {
		compiled, found := topology.Compile(settings, schemas)
		topologies, problems = append(topologies, compiled), append(problems, found...)
	}
	return topologies, problems.Sorted().Err()
}
