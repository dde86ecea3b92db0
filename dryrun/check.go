// Package dryrun shows what a configuration or a path would do.
//
// It compiles and drives the same topology as a real run, but writes no topic,
// file, offset or schema, and calls no web service.
package dryrun

import (
	"context"
	"slices"

	"partitioner/config"
	"partitioner/registry"
	"partitioner/serde"
	"partitioner/stream"
	"partitioner/topology"
	"partitioner/webcall"
)

// A UsageError says that the command line is wrong, as opposed to the data or a server.
type UsageError string

func (e UsageError) Error() string { return string(e) }

// Check loads a configuration and compiles its pipelines, to find every problem that needs no server.
func Check(path string, options ...config.Option) (*config.File, config.Problems) {
	file, problems := config.Load(path, options...)
	if file == nil {
		return nil, problems
	}
	reported := map[config.Pos]bool{{}: problems.Failed()} // a value that is missing has no position
	for _, problem := range problems {
		reported[problem.Pos] = reported[problem.Pos] || !problem.Warning
	}
	for _, pipeline := range file.Pipelines {
		_, found := topology.Compile(pipeline, new(serde.Sandbox))
		found = append(found, checkWebServices(pipeline)...)
		// A value that could not be read does not compile either, which is no news.
		found = slices.DeleteFunc(found, func(p config.Problem) bool { return reported[p.Pos] })
		problems = append(problems, file.Conceal(found)...)
	}
	return file, problems.Sorted()
}

func checkWebServices(pipeline *config.Pipeline) (problems config.Problems) {
	for _, step := range pipeline.Enrichments() {
		if step.HTTP == nil {
			continue
		}
		service := *step.HTTP
		if service.URL == nil || service.URL.Incomplete {
			continue
		}
		service.TLS = config.TLS{} // the loader has dealt with it, and offline its files may be missing
		if _, err := webcall.New(&service); err != nil {
			problems.Errorf(service.Pos, "correct the url or the headers", "%v", err)
		}
	}
	return problems
}

// CheckOnline finds the further problems that the brokers and the registry reveal.
// The error says that one of them could not be asked.
func CheckOnline(ctx context.Context, file *config.File) (config.Problems, error) {
	live, err := registry.Open(file.Registry)
	if err != nil {
		return nil, err
	}
	var pipelines []*topology.Pipeline
	for _, settings := range file.Pipelines {
		pipeline, problems := topology.Compile(settings, &serde.Sandbox{Live: live})
		if problems.Failed() {
			return file.Conceal(problems), nil
		}
		pipelines = append(pipelines, pipeline)
	}
	problems, err := stream.CheckOnline(ctx, file, pipelines)
	return file.Conceal(problems).Sorted(), err
}
