package topology

import (
	"context"
	"fmt"
	"slices"

	"partitioner/config"
	"partitioner/record"
	"partitioner/recordpath"
	"partitioner/serde"
)

// CheckOnline holds every path and destination against the schemas that are registered for a
// source topic. It registers nothing. A topic with no subject of its own gives a warning.
func (p *Pipeline) CheckOnline(ctx context.Context, topic string) (config.Problems, error) {
	c, err := p.checkSteps(ctx, topic)
	if err != nil || c.typ == nil {
		return c.problems, err
	}
	for _, d := range p.destinations {
		c.expression(d.when)
	}
	if len(p.stages) == 1 && !c.problems.Failed() {
		err = c.destinations(ctx)
	}
	return c.problems.Sorted(), err
}

// CheckRemovals is the part of CheckOnline without which a pipeline must not start: a remove
// path that the topic's schema lacks is likely misspelt, and would let the field through.
func (p *Pipeline) CheckRemovals(ctx context.Context, topic string) (config.Problems, error) {
	if len(p.counters.removePaths) == 0 {
		return nil, nil
	}
	c, err := p.checkSteps(ctx, topic)
	return c.removals, err
}

// A checker follows a topic's schema through the steps.
type checker struct {
	*Pipeline
	topic        string
	typ, keyType *serde.Type
	types        typing
	// edited tells that a step so far may have changed the record.
	edited bool
	// responses holds the registered schema of each stage's enrichments, or nil.
	responses []*record.Schema
	// unsure tells that a response without a schema may have replaced fields.
	unsure bool
	// removals repeats the problems that are about remove paths.
	problems, removals config.Problems
}

// checkSteps checks against the registered types. Of a Protobuf file's messages, it takes the one that fits best.
func (p *Pipeline) checkSteps(ctx context.Context, topic string) (*checker, error) {
	best := &checker{Pipeline: p, topic: topic}
	types, err := p.input.Candidates(ctx, topic)
	var keyTypes []*serde.Type
	if err == nil && p.keys != nil {
		keyTypes, err = p.keys.Candidates(ctx, topic)
	}
	if err != nil {
		return best, fmt.Errorf("the schema of topic %q: %w", topic, err)
	}
	if len(types) == 0 && p.config.From.Format == config.FormatRegistry {
		best.problems.Warnf(p.config.From.Pos, "", "the registry has no subject %q, so the paths are not checked against a schema", topic+"-value")
	}
	responses, err := p.responseSchemas(ctx)
	if err != nil {
		return best, err
	}
	if len(keyTypes) == 0 {
		keyTypes = []*serde.Type{nil}
	}
	for _, typ := range types {
		for _, keyType := range keyTypes {
			c := &checker{Pipeline: p, topic: topic, typ: typ, keyType: keyType, responses: responses}
			if c.steps(); best.typ == nil || len(c.problems) < len(best.problems) {
				best = c
			}
		}
	}
	return best, nil
}

func (c *checker) steps() {
	if c.types.value = c.typ.Schema; c.keyType != nil {
		c.types.key = c.keyType.Schema
	}
	for i, stage := range c.stages {
		for _, step := range stage.steps {
			step.check(c)
			c.types.value = step.derive(c.types).Schema
			_, reads := step.(interface{ leavesRecord() })
			c.edited = c.edited || !reads
		}
		if stage.enrich != nil {
			stage.enrich.check(c, c.responses[i])
			c.types.value, c.edited = stage.enrich.joined(c, c.responses[i]), true
		}
	}
}

func (c *checker) expression(e *expression) {
	if e != nil && e.path != nil {
		c.path(e.path, e.source.Pos)
	}
}

// path reports the fields that a path names and the schema lacks.
func (c *checker) path(path *recordpath.Path, pos config.Pos) recordpath.Type {
	t, faults := path.Check(c.types.value, c.types.key)
	c.report(faults, pos)
	return t
}

func (c *checker) report(faults []*recordpath.Error, pos config.Pos) {
	for _, fault := range faults {
		c.problems.Errorf(pos, fault.Caret(), "in topic %q%s: %s", c.topic, c.soFar(), fault.Message)
		c.problems[len(c.problems)-1].Warning = c.unsure
	}
}

func (c *checker) soFar() string {
	if c.edited {
		return ", after the steps so far"
	}
	return ""
}

// selection checks a path of remove or keep.
func (c *checker) selection(path *recordpath.Path, pos config.Pos, removes bool) {
	before := len(c.problems)
	c.path(path, pos)
	for i := before; i < len(c.problems); i++ {
		c.problems[i].Hint += "\nif the field is only in other versions, write {path: ..., optional: true}"
		if removes {
			c.problems[i].Warning = false
			c.removals = append(c.removals, c.problems[i])
		}
	}
}

// list checks the path of a split.
func (c *checker) list(path *recordpath.Path, pos config.Pos) {
	before := len(c.problems)
	t := c.path(path, pos)
	canBeList := func(choice *record.Schema) bool { return choice == nil || choice.Kind == record.List }
	if len(c.problems) == before && !c.unsure && !t.Many && !t.Optional && !slices.ContainsFunc(t.Schema.Choices(), canBeList) {
		c.problems.Errorf(pos, "name a list", "in topic %q%s: %s is not a list", c.topic, c.soFar(), path)
	}
}

func (c *checker) destinations(ctx context.Context) error {
	plan := c.plan(planKey{typ: c.typ, schema: c.typ.Schema, keyType: c.keyType})
	for _, d := range c.Pipeline.destinations {
		if d.output == nil {
			continue
		}
		bound, err := c.bindOutput(ctx, plan, d, c.edited)
		if err != nil {
			return err
		}
		if bound.refused != nil {
			c.problems.Errorf(d.name.source.Pos, "", "the records of topic %q cannot be written here: %s", c.topic, bound.refused.Message)
		} else if misfit := bound.Misfit(); misfit != nil {
			c.problems.Errorf(d.name.source.Pos, "", "the records of topic %q cannot be written here: %v", c.topic, misfit)
		}
	}
	return nil
}
