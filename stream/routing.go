package stream

import (
	"context"

	"partitioner/record"
)

// routing is the job of a pipeline that goes straight from topics to topics.
type routing struct{}

func (routing) prepare(context.Context) (needs, error) { return needs{}, nil }
func (routing) newProcessor(t *task) processor         { return router{task: t} }
func (routing) settled(context.Context) (bool, error)  { return true, nil }

type router struct {
	stateless
	task *task
}

func (r router) consume(_ *input, m *record.Message) error {
	effects, err := r.task.process(m)
	if err == nil {
		err = r.task.emit(m, effects.Outputs)
	}
	return r.task.setAsideIfBad(m, r.task.child, err)
}
