package stream

import (
	"context"
	"slices"
	"sync"
	"time"

	"partitioner/join"
	"partitioner/record"
	"partitioner/topology"
)

// A worker runs some of a session's tasks on one goroutine. Their outputs share its
// outbox, which it seals into a chunk while the chunk before is being committed.
type worker struct {
	session *session
	steps   *topology.Worker
	out     *outputs
	tally   tally

	tasks           []*task
	urgent, sources rotation
	touched         []*task
	message         record.Message
	sinceClock      int
	originals       originals
	responses       []join.Parcel

	due      time.Time // of the next tick and seal
	overdue  bool      // a seal waits for the commit before it
	tickDue  bool
	inFlight bool
	returned chan *chunk

	mu       sync.Mutex
	mail     []func() error
	doorbell chan struct{}
}

func newWorker(s *session) *worker {
	w := &worker{session: s, steps: s.pipeline.topology.NewWorker(), returned: make(chan *chunk, 1), doorbell: make(chan struct{}, 1)}
	w.out, w.tally = newOutputs(s.pipeline), newTally(s.pipeline)
	w.steps.Vet = func(ctx context.Context, source string, out *topology.Output) error {
		_, err := w.destination(ctx, source, out)
		return err
	}
	return w
}

// post has do run on the worker. It never blocks.
func (w *worker) post(do func() error) {
	w.mu.Lock()
	w.mail = append(w.mail, do)
	w.mu.Unlock()
	select {
	case w.doorbell <- struct{}{}:
	default:
	}
}

func (w *worker) run() error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for w.session.ctx.Err() == nil {
		busy, err := w.step()
		if err != nil {
			return err
		}
		if !busy {
			if err := w.wait(timer); err != nil {
				return err
			}
		}
	}
	return nil
}

// step does a little of everything, and reports whether there may be more to do at once.
func (w *worker) step() (busy bool, err error) {
	if err := w.readMail(); err != nil {
		return false, err
	}
	now := time.Now()
	w.advanceClock(now)
	tickAll := w.tickDue
	w.tickDue = false
	for _, t := range slices.Backward(w.tasks) { // backwards, since a task may close
		again, err := w.attend(t, now, tickAll)
		if err != nil {
			return false, err
		}
		busy = busy || again
	}
	if err := w.sealIfDue(); err != nil {
		return false, err
	}
	in := w.urgent.pick(now)
	if in == nil {
		in = w.sources.pick(now)
	}
	if in == nil {
		return busy, nil
	}
	return true, w.takeTurn(in)
}

// advanceClock notes the end of a commit interval. Intervals are aligned
// to the clock, so that all workers seal together and share a transaction.
func (w *worker) advanceClock(now time.Time) {
	if now.Before(w.due) {
		return
	}
	interval := w.session.pipeline.kafka.CommitInterval
	w.due = now.Add(interval - time.Duration(now.UnixNano())%interval)
	w.overdue, w.tickDue = len(w.touched) > 0, w.session.pipeline.needs.ticks
}

func (w *worker) readMail() error {
	w.mu.Lock()
	mail := w.mail
	w.mail = nil
	w.mu.Unlock()
	for _, do := range mail {
		if err := do(); err != nil {
			return err
		}
	}
	select {
	case c := <-w.returned:
		return w.afterCommit(c)
	default:
		return nil
	}
}

func (w *worker) wait(timer *time.Timer) error {
	var alarm <-chan time.Time
	if len(w.touched) > 0 || w.session.pipeline.needs.ticks && len(w.tasks) > 0 {
		timer.Reset(time.Until(w.due))
		alarm = timer.C
	}
	select {
	case <-w.doorbell:
	case <-alarm:
	case c := <-w.returned:
		return w.afterCommit(c)
	case <-w.session.ctx.Done():
	}
	return nil
}

// attend ticks a task, and moves it towards its end if that has come.
func (w *worker) attend(t *task, now time.Time, tick bool) (again bool, err error) {
	if tick || t.woken {
		if t.woken, err = t.processor.tick(now); err != nil {
			return false, err
		}
		// What a tick wrote has waited for long enough.
		w.overdue = w.overdue || tick && t.touched
	}
	if !t.exhausted() {
		return t.woken, nil
	}
	if t.finished, err = t.processor.finish(); err != nil {
		return false, err
	}
	w.overdue = w.overdue || t.touched && t.releasing
	if t.finished && !t.touched && !t.uncommitted {
		if t.settled.Store(true); t.releasing {
			w.drop(t)
			return false, nil
		}
	}
	return t.woken, nil
}

// adopt starts a task that has opened.
func (w *worker) adopt(t *task) {
	if t.releasing || t.ctx.Err() != nil { // it may not have opened
		w.drop(t)
		return
	}
	t.woken = true
	t.opened.Store(true)
	w.tasks = append(w.tasks, t)
	for _, in := range t.inputs {
		if in.source {
			w.sources.inputs = append(w.sources.inputs, in)
		} else {
			w.urgent.inputs = append(w.urgent.inputs, in)
		}
		if !in.isCommitted {
			t.touch() // so that lag shows, and a loss to retention is noticed
		}
		in.follow()
	}
}

// release stops a task's reading. It closes once its work is committed.
func (w *worker) release(t *task) {
	t.releasing = true
	if !t.opened.Load() {
		t.cancel()
	}
	for _, in := range t.inputs {
		in.unfollow()
	}
}

func (w *worker) drop(t *task) {
	ofTask := func(in *input) bool { return in.task == t }
	w.sources.inputs, w.urgent.inputs = slices.DeleteFunc(w.sources.inputs, ofTask), slices.DeleteFunc(w.urgent.inputs, ofTask)
	w.tasks = slices.DeleteFunc(w.tasks, func(other *task) bool { return other == t })
	t.close()
}

func (t *task) close() {
	select {
	case <-t.closed:
	default:
		t.cancel()
		t.processor.close()
		close(t.closed)
	}
}
