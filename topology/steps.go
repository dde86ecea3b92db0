package topology

import (
	"partitioner/config"
	"partitioner/edit"
	"partitioner/record"
)

// A step is one operation on the record in hand.
type step interface {
	// derive describes what the step gives for records of a schema.
	derive(in typing) edit.Derived
	// check holds the step's paths against a schema.
	check(c *checker)
	// apply runs the step, which has the given index in the worker's plan, and says whether the next one follows.
	apply(w *Worker, index int) (goOn bool, err error)
}

type boundStep struct {
	step
	derived edit.Derived
}

// unchanged is for the steps that leave the record as it is.
type unchanged struct{}

func (unchanged) derive(in typing) edit.Derived { return edit.Derived{Schema: in.value} }

func (unchanged) leavesRecord() {}

type partitionStep struct {
	unchanged
	assignments []assignment
}

type assignment struct {
	slot  int
	value *expression
}

func (c *compiler) partition(cfg config.Assignments) *partitionStep {
	s := &partitionStep{}
	for _, a := range cfg {
		name, value := a.Name.Text, c.expression(a.Value)
		if ref, known := c.attributes.resolve(name); known && ref.source != fromSlot || name == splitIndex || name == correlationID {
			c.problems.Errorf(a.Name.Pos, "choose another name", "the attribute %q is built in, and cannot be set", name)
			continue
		}
		slot := c.declare(name, &declaration{pos: a.Name.Pos, value: value})
		for _, ref := range value.reads {
			c.attributes[slot].Private = c.attributes[slot].Private || ref.source == fromSlot && ref.slot >= 0 && c.attributes[ref.slot].Private
		}
		s.assignments = append(s.assignments, assignment{slot, value})
	}
	return s
}

func (s *partitionStep) check(c *checker) {
	for _, a := range s.assignments {
		c.expression(a.value)
	}
}

func (s *partitionStep) apply(w *Worker, _ int) (bool, error) {
	for _, a := range s.assignments {
		values, skipped, err := w.applied(a.value)
		if err == nil && !skipped && a.value.path == nil {
			values[0], err = w.asJSON(values[0])
		}
		switch attribute := &w.attributes[a.slot]; {
		case err != nil:
			return false, err
		case skipped:
			attribute.Text, attribute.State = "", Unset
		case len(values) == 1:
			w.setAttribute(a.slot, values[0])
		case len(values) == 0:
			w.setAttribute(a.slot, record.Value{})
		default:
			attribute.Text, attribute.State = "", NotScalar
		}
	}
	return true, nil
}

type filterStep struct {
	unchanged
	condition *expression
}

func (s *filterStep) check(c *checker) { c.expression(s.condition) }

func (s *filterStep) apply(w *Worker, _ int) (bool, error) {
	holds, skipped, err := w.holds(s.condition)
	if !holds && !skipped {
		w.tally[filtered]++
	}
	return holds || skipped, err
}
