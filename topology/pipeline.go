// Package topology compiles a pipeline into pure steps: a message in, effects out.
//
// A message either has all of its effects or is a [BadRecord] and has none. The
// same code serves `run`, `try` and `check`. Its only I/O is to the schema registry.
//
// A [Pipeline] is safe for concurrent use. Give each goroutine its own [Worker],
// and finish with a worker's [Effects] before calling it again.
package topology

import (
	"sync"

	"partitioner/config"
	"partitioner/record"
	"partitioner/serde"
)

// A Pipeline is a compiled config.Pipeline.
type Pipeline struct {
	config       *config.Pipeline
	input        *serde.Input
	keys         *serde.Input // nil if keys are not decoded
	stages       []*stage
	destinations []*Destination
	// attributes holds one unset Attribute for each slot.
	attributes Attributes
	redacts    bool
	reserved   reservedTopics
	counters   counters
	// fieldNames are all that its paths name.
	fieldNames []string

	mutex sync.Mutex
	plans map[planKey]*plan
}

// A stage is the steps between two enrich steps, or the ends of the pipeline.
type stage struct {
	steps []step
	// enrich ends the stage. The last stage has none, and ends at the destinations.
	enrich *enrich
	// lastSplit is the step that numbers the children of a message, or -1.
	lastSplit int
	// copiesKey tells that a step writes part of the key into the record.
	copiesKey bool
}

// A compiler builds a Pipeline, and gathers its problems.
type compiler struct {
	*Pipeline
	registry serde.Registry
	problems config.Problems
	// declared goes with Pipeline.attributes. So far it holds those that are in scope.
	declared []*declaration
	// fansOut tells that one message may have become several records.
	fansOut bool
	// enriches counts the enrich steps that have begun.
	enriches int32
}

// Compile checks a pipeline's paths, scripts and attributes, and makes it ready to run.
// It does no I/O. The Pipeline is nil if the problems are more than warnings.
func Compile(cfg *config.Pipeline, registry serde.Registry) (*Pipeline, config.Problems) {
	c := &compiler{Pipeline: &Pipeline{config: cfg, plans: map[planKey]*plan{}}, registry: registry}
	var valueProblems, keyProblems config.Problems
	c.input, valueProblems = serde.NewInput(&cfg.From, registry)
	c.keys, keyProblems = serde.NewKeyInput(&cfg.From, registry)
	c.problems = append(valueProblems, keyProblems...)
	c.fansOut = cfg.From.Format != config.FormatJSON && cfg.From.Format != config.FormatRegistry
	c.reserved = reserve(cfg)

	c.stages = []*stage{{lastSplit: -1}}
	for i := range cfg.Steps {
		c.compileStep(&cfg.Steps[i])
	}
	for i, to := range cfg.To {
		c.destinations = append(c.destinations, c.destination(i, to))
	}
	c.reportUnused()
	if c.problems.Failed() {
		return nil, c.problems.Sorted()
	}
	c.counters.allocate()
	return c.Pipeline, c.problems.Sorted()
}

func (c *compiler) compileStep(cfg *config.Step) {
	current := c.stages[len(c.stages)-1]
	switch {
	case cfg.Partition != nil:
		current.steps = append(current.steps, c.partition(cfg.Partition))
	case cfg.Filter != nil:
		current.steps = append(current.steps, &filterStep{condition: c.expression(*cfg.Filter)})
	case cfg.Remove != nil:
		current.steps = append(current.steps, c.prune(cfg.Remove, false))
	case cfg.Keep != nil:
		current.steps = append(current.steps, c.prune(cfg.Keep, true))
	case cfg.Set != nil:
		for _, assignment := range cfg.Set {
			set := c.set(assignment)
			current.steps, current.copiesKey = append(current.steps, set), current.copiesKey || set.value.readsKey
		}
	case cfg.Split != nil:
		current.lastSplit, c.fansOut = len(current.steps), true
		current.steps = append(current.steps, c.split(cfg.Split))
	case cfg.Enrich != nil:
		c.enriches++
		c.declare(correlationID, nil)
		current.enrich = c.compileEnrich(cfg.Enrich)
		c.fansOut = c.fansOut || cfg.Enrich.Join == config.JoinSQL
		c.stages = append(c.stages, &stage{lastSplit: -1})
	}
}

// Redacts reports whether the pipeline removes fields. Its dead letters must then go by reference.
func (p *Pipeline) Redacts() bool { return p.redacts }

type planKey struct {
	stage  int
	typ    *serde.Type // nil for tombstones
	schema *record.Schema
	// keyType is set only if a step copies from the key, so that its schema matters.
	keyType *serde.Type
}

// A plan is a stage bound to one type of input. Workers share it, so a derived schema is one pointer.
type plan struct {
	planKey
	steps []boundStep
	// result describes the records that reach the end of the stage.
	result  *record.Schema
	outputs sync.Map // of binding
}

// maxRemembered bounds each cache whose keys the data chooses. A full one starts afresh.
const maxRemembered = 1 << 14

func (p *Pipeline) plan(key planKey) *plan {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if known := p.plans[key]; known != nil {
		return known
	}
	bound, types := &plan{planKey: key}, typing{value: key.schema}
	if key.keyType != nil {
		types.key = key.keyType.Schema
	}
	for _, step := range p.stages[key.stage].steps {
		derived := step.derive(types)
		bound.steps, types.value = append(bound.steps, boundStep{step, derived}), derived.Schema
	}
	if bound.result = types.value; len(p.plans) >= maxRemembered {
		clear(p.plans)
	}
	p.plans[key] = bound
	return bound
}
