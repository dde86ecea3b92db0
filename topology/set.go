package topology

import (
	"partitioner/config"
	"partitioner/edit"
	"partitioner/recordpath"
)

// A setStep is one entry of a set. The next entry sees what it wrote.
type setStep struct {
	edit   *edit.Set
	value  *expression
	target *recordpath.Path
	// relative tells that the value is a path that starts from each target, with . or ..
	relative bool
}

func (c *compiler) set(cfg config.Assignment) *setStep {
	s := &setStep{value: c.expression(cfg.Value)}
	if s.target = c.path(cfg.Name); s.target == nil {
		return s
	}
	s.relative = s.value.path != nil && s.value.path.IsRelative()
	var err error
	if s.edit, err = edit.NewSet(s.target, s.relative); err != nil {
		c.problems.Errorf(cfg.Name.Pos, "name a field, as in /customer/tier", "%v", err)
	}
	return s
}

func (s *setStep) derive(in typing) edit.Derived {
	if !s.relative {
		return s.edit.Derive(in.value, s.value.typeIn(in))
	}
	t, _ := s.value.path.CheckAt(s.target, in.value, in.key)
	return s.edit.Derive(in.value, s.value.gather.Type(t))
}

func (s *setStep) check(c *checker) {
	if !s.relative {
		c.expression(s.value)
		return
	}
	_, faults := s.value.path.CheckAt(s.target, c.types.value, c.types.key)
	c.report(faults, s.value.source.Pos)
}

func (s *setStep) apply(w *Worker, index int) (bool, error) {
	if w.tombstone {
		return true, nil
	}
	targets, err := s.edit.Targets(&w.workspace, w.record)
	if err != nil {
		return false, w.failed(EditFailed, "%v", err)
	}
	if len(targets) > 0 {
		if err := s.fill(w, targets); err != nil {
			return false, err
		}
		if w.record, err = s.edit.Apply(&w.workspace, w.record, targets); err != nil {
			return false, w.failed(EditFailed, "%v", err)
		}
		w.edited = true
	}
	w.conform(index)
	return true, nil
}

// fill gives each target its new value.
func (s *setStep) fill(w *Worker, targets []recordpath.Location) (err error) {
	if !s.relative {
		v, err := w.evaluate(s.value, w.record)
		for i := range targets {
			targets[i].Value = v
		}
		return err
	}
	for i := range targets {
		if w.selected, err = s.value.path.SelectAt(w.selected[:0], &w.scope, targets[i]); err != nil {
			return w.pathFailed(s.value.path, err)
		}
		targets[i].Value = s.value.gather.Value(&w.arena, w.selected)
	}
	return nil
}
