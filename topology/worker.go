package topology

import (
	"context"
	"slices"
	"sync/atomic"

	"partitioner/config"
	"partitioner/edit"
	"partitioner/internal/script"
	"partitioner/record"
	"partitioner/recordpath"
	"partitioner/serde"
)

// What one message may lead to.
const (
	maxRecords = 250_000
	maxBytes   = 2 * record.MaxSize
)

// A Worker runs a Pipeline on one goroutine. Once warm, it allocates nothing.
type Worker struct {
	// Vet, if set, may refuse an output's topic before any schema is registered for it.
	Vet func(ctx context.Context, source string, out *Output) error

	pipeline  *Pipeline
	arena     record.Arena
	scope     recordpath.Scope
	workspace edit.Workspace
	written   serde.Scratch
	encoded   record.Message
	scripts   script.Runner
	// stationArenas are shared by the enrichers of all partitions, which run one at a time.
	stationArenas []record.Arena

	// The message in hand.
	ctx     context.Context
	message *record.Message
	key     decodedKey
	// only is the child that the stage began with, and children counts those that it has numbered.
	only, children int
	// records and bytes count towards the limits.
	records, bytes int
	// fault is why an attribute or the key could not be had, which a path would report as its own failure.
	fault error
	// missedValue tells that an expression read an attribute that a tombstone lacks.
	missedValue bool

	// The record in hand.
	plan       *workerPlan
	record     record.Value
	edited     bool
	tombstone  bool
	child      int
	attributes Attributes

	effects Effects
	// These hold what the effects refer to, and stacks of values.
	headerLog    []record.Header
	attributeLog Attributes
	rows         []record.Value
	selected     []record.Value

	plans  map[planKey]*workerPlan
	places []places // for each destination
	name   []byte
	tally  []int64
	stripe []atomic.Int64
}

// A workerPlan adds to a plan what one worker has bound so far.
type workerPlan struct {
	*plan
	// bindings are for each destination, and for untouched and edited records.
	bindings [][2]binding
}

// NewWorker returns a worker for one goroutine.
func (p *Pipeline) NewWorker() *Worker {
	w := &Worker{
		pipeline:      p,
		attributes:    slices.Clone(p.attributes),
		stationArenas: make([]record.Arena, len(p.stages)),
		plans:         map[planKey]*workerPlan{},
		places:        make([]places, len(p.destinations)),
		tally:         make([]int64, p.counters.size()),
		stripe:        p.counters.stripe(),
	}
	w.scope.Arena, w.scope.Env, w.workspace.Scope = &w.arena, (*pathEnv)(w), &w.scope
	return w
}

// Process runs a message through the pipeline, as far as its destinations or its first enrich step.
func (w *Worker) Process(ctx context.Context, m *record.Message) (*Effects, error) {
	return w.ProcessChild(ctx, m, Whole)
}

// ProcessChild is Process for only one of the records that a message gives, by its Fork.Child.
func (w *Worker) ProcessChild(ctx context.Context, m *record.Message, child int) (*Effects, error) {
	w.Reset()
	w.begin(ctx, m)
	w.only, w.child = child, child
	return w.finish(w.process())
}

// Reset drops the effects so far, and frees their memory for the next. Process does so itself.
func (w *Worker) Reset() {
	w.arena.Reset()
	w.written.Reset()
	w.effects.Outputs, w.effects.Forks = emptied(w.effects.Outputs), emptied(w.effects.Forks)
	w.headerLog, w.attributeLog, w.rows = emptied(w.headerLog), emptied(w.attributeLog), emptied(w.rows)
	w.records, w.bytes = 0, 0
}

// emptied keeps a slice's memory, unless one huge message made it large.
func emptied[T any](s []T) []T {
	if cap(s) > 1<<14 {
		return nil
	}
	return s[:0]
}

// Resume runs the stage after fork's, on the record that its join gave. m stands for the
// original message, and needs no value if fork.Edited is set. Resume adds to the effects
// since the last Reset, and an error voids them all. Pass the same pointer for equal schemas.
func (w *Worker) Resume(ctx context.Context, m *record.Message, fork *Fork, id string) (*Effects, error) {
	w.focus(ctx, m, fork, id)
	err := w.bind(fork.Stage+1, fork.Type, fork.Schema)
	if err == nil {
		err = w.run(0)
	}
	return w.finish(err)
}

// focus makes a fork the record in hand, for expressions and templates.
func (w *Worker) focus(ctx context.Context, m *record.Message, fork *Fork, id string) {
	w.begin(ctx, m)
	w.record, w.edited, w.tombstone = fork.Record, fork.Edited, fork.Tombstone
	w.only, w.child = fork.Child, fork.Child
	for i := range w.attributes {
		a := &w.attributes[i]
		if stored := fork.Attributes.find(a.Name); stored != nil {
			a.Text, a.State = stored.Text, stored.State
		}
		if a.Name == correlationID && id != "" {
			a.Text, a.State = id, Set
		}
	}
}

func (w *Worker) begin(ctx context.Context, m *record.Message) {
	w.ctx, w.message, w.key.read, w.fault = ctx, m, false, nil
	w.children = 0
	for i := range w.attributes {
		w.attributes[i].Text, w.attributes[i].State = "", Unset
	}
}

// finish publishes the counts, unless the message turned out bad.
func (w *Worker) finish(err error) (*Effects, error) {
	for i, n := range w.tally {
		if n != 0 {
			if w.tally[i] = 0; err == nil {
				w.stripe[i].Add(n)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return &w.effects, nil
}

func (w *Worker) process() (err error) {
	var typ *serde.Type
	var schema *record.Schema
	switch w.tombstone = w.message.Value == nil; {
	case !w.tombstone:
		if w.rows, typ, err = w.pipeline.input.Read(w.ctx, w.rows, &w.arena, w.message); err != nil {
			return fromSerde(err)
		}
		schema = typ.Schema
	case w.pipeline.config.From.Tombstones == config.Drop:
		w.tally[dropped]++
		return nil
	default:
		w.rows = append(w.rows, record.Value{})
	}
	if err := w.bind(0, typ, schema); err != nil {
		return err
	}
	if len(w.rows) == 1 {
		w.record, w.edited = w.rows[0], false
		return w.run(0)
	}
	return w.runEach(w.rows, 0, -1)
}

func (w *Worker) bind(stage int, typ *serde.Type, schema *record.Schema) error {
	key := planKey{stage: stage, typ: typ, schema: schema}
	if w.pipeline.stages[stage].copiesKey && schema != nil {
		if err := w.readKey(); err != nil {
			return err
		}
		key.keyType = w.key.typ
	}
	if w.plan != nil && w.plan.planKey == key {
		return nil
	}
	if w.plan = w.plans[key]; w.plan == nil {
		if len(w.plans) >= maxRemembered {
			clear(w.plans)
		}
		w.plan = &workerPlan{w.pipeline.plan(key), make([][2]binding, len(w.pipeline.destinations))}
		w.plans[key] = w.plan
	}
	return nil
}
