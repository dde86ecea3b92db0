package topology

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"partitioner/edit"
	"partitioner/internal/wire"
	"partitioner/record"
	"partitioner/serde"
)

// An Origin is the source message that a record on its way through enrich steps came from.
type Origin struct {
	// Message has the source's key, headers and position. Its Value is not the source's.
	Message record.Message
	// Source is the source's value, unless a dead letter must go by reference.
	Source      []byte
	ByReference bool
	// Child is which of the message's records this is, or Whole.
	Child int
	// lineage tells apart all the records that one message leads to.
	lineage []byte
}

// A Host does for an Enricher what takes I/O or state. Stage n is the pipeline's nth enrich step.
// What its methods are given is valid until they return.
type Host interface {
	// Emit writes all of the outputs, or returns a *BadRecord and writes none. A request has no Destination.
	Emit(origin *Origin, outputs []Output) error
	SetAside(origin *Origin, bad *BadRecord) error
	// AppendID appends the correlation id of the original that will be kept after so many others.
	AppendID(dst []byte, stage, after int) []byte
	// Keep holds a body until it has an outcome, and then gives it to Enricher.Settle.
	// Bodies that share a key must be settled in order. Under match, the one key is the value to match.
	Keep(stage int, keys [][]byte, body []byte)
	// Pass is Keep for a tombstone, which waits for nothing but its turn.
	Pass(stage int, keys [][]byte, body []byte) error
	// Forward takes a body to whoever owns a value, who gives it to Enricher.Arrive.
	Forward(stage int, value, body []byte) error
}

// A Catalog keeps the little that all replicas must share about one enrich step.
type Catalog interface {
	// Add stores a value before it returns.
	Add(ctx context.Context, key string, value []byte) error
	// Lookup returns every value that was added under a key, oldest first.
	Lookup(ctx context.Context, key string) ([][]byte, error)
}

// An Enricher takes records into and out of a pipeline's enrich steps. It is for the goroutine
// of its Worker. It sets bad records aside through its Host, unless a method says otherwise.
type Enricher struct {
	ctx      context.Context
	group    string
	worker   *Worker
	host     Host
	stations []*station
	origin   Origin
}

// A station is an Enricher's memory for one step. Work at one station can lead only to later ones.
type station struct {
	*Enricher
	*enrich
	stage   int
	catalog Catalog
	maxBody int

	// What enter has made of the forks in hand.
	entering []entering
	buffer   []byte
	requests []Output
	keys     [][]byte
	batch    batch

	// What restore has made of a body.
	arena      *record.Arena // the worker's, for this stage
	originals  []original
	headers    []record.Header
	attributes Attributes
	rows       []record.Value
	response   record.Message
	topics     map[string]string

	storages map[storageKey]storage
	types    map[string]*serde.Type
	writer   memo[requestKey, *serde.Writer]
	inserted memo[insertKey, edit.Derived]
	wrapped  memo[wrapperKey, *record.Schema]
	sql      sqlScratch
}

type entering struct{ body, address []byte }

// A Keeping is where one enrich step keeps things.
type Keeping struct {
	Catalog Catalog
	// MaxBody is the most bytes that a body and its keys may have.
	MaxBody int
}

// NewEnricher returns an enricher for a consumer group that runs steps on w. It needs a Keeping for each enrich step.
func (w *Worker) NewEnricher(ctx context.Context, group string, host Host, keepings []Keeping) *Enricher {
	e := &Enricher{ctx: ctx, group: group, worker: w, host: host}
	for stage, keeping := range keepings {
		e.stations = append(e.stations, &station{
			Enricher: e, enrich: w.pipeline.stages[stage].enrich, stage: stage, arena: &w.stationArenas[stage], catalog: keeping.Catalog, maxBody: keeping.MaxBody,
			topics: map[string]string{}, storages: map[storageKey]storage{}, types: map[string]*serde.Type{},
		})
	}
	return e
}

// Carry takes on the effects of Worker.Process. position is the offset at which m was read, which
// in a replay is its dead letter's. If Carry returns a *BadRecord, nothing has come of the message.
func (e *Enricher) Carry(m *record.Message, position int64, effects *Effects) error {
	o := &e.origin
	o.Message, o.Source, o.ByReference, o.lineage = *m, m.Value, e.worker.pipeline.redacts, o.lineage[:0]
	if position != m.Offset {
		o.lineage = binary.AppendVarint(o.lineage, position)
	}
	return e.carry(o, effects)
}

func (e *Enricher) carry(origin *Origin, effects *Effects) error {
	switch {
	case len(effects.Forks) > 0:
		return e.stations[effects.Forks[0].Stage].enter(origin, effects.Forks)
	case len(effects.Outputs) > 0:
		return e.host.Emit(origin, effects.Outputs)
	}
	return nil
}

// enter prepares every fork before it keeps any, so that a bad one leaves no trace of its siblings.
func (s *station) enter(origin *Origin, forks []Fork) error {
	s.entering, s.buffer, s.requests = emptied(s.entering), s.buffer[:0], emptied(s.requests)
	if cap(s.buffer) > maxKeptBuffer {
		s.buffer = nil
	}
	for i := range forks {
		if err := s.prepare(origin, &forks[i], i); err != nil {
			return err
		}
		if len(s.buffer) > maxBytes {
			return Bad(TooLarge, "the records of the message take more than %d bytes to keep", maxBytes)
		}
	}
	if len(s.requests) > 0 {
		if err := s.host.Emit(origin, s.requests); err != nil {
			return err
		}
	}
	key := origin.Message.Key
	if key == nil && s.config.HTTP != nil {
		key = []byte{} // every call is answered, so keeping these in order holds none back for long
	}
	if s.keys = s.keys[:0]; key != nil {
		s.keys = append(s.keys, key)
	}
	for _, in := range s.entering {
		var err error
		switch {
		case forks[0].Tombstone:
			if slices.ContainsFunc(s.batch.keys, func(other []byte) bool { return other != nil && bytes.Equal(key, other) }) {
				err = s.flush()
			}
			if err == nil {
				err = s.host.Pass(s.stage, s.keys, in.body)
			}
		case s.originalID != nil:
			err = s.host.Forward(s.stage, in.address, in.body)
		case s.config.Batch > 0:
			err = s.gather(key, in)
		default:
			s.host.Keep(s.stage, s.keys, in.body)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

const maxKeptBuffer = 1 << 20

func (s *station) prepare(origin *Origin, fork *Fork, ordinal int) (err error) {
	start := len(s.buffer)
	switch {
	case fork.Tombstone:
	case s.originalID != nil:
		err = s.appendMatchValue(origin, fork)
	case s.config.Batch > 0 || s.config.HTTP != nil:
		err = s.appendAddress(origin, fork)
	default:
		w := s.worker
		id := w.arena.KeepString(s.host.AppendID(w.arena.Buffer(), s.stage, ordinal))
		s.requests = append(s.requests, Output{})
		err = s.request(&s.requests[ordinal], origin, fork, id)
	}
	if err != nil {
		return err
	}
	middle := len(s.buffer)
	if s.buffer, err = s.store(append(s.buffer, single), origin, fork, ordinal); err != nil {
		return err
	}
	if size := len(s.buffer) - start + len(origin.Message.Key); size > s.maxBody {
		return Bad(TooLarge, "the record takes %d bytes to keep, and the topics of enrich %q take %d", size, s.config.Name, s.maxBody)
	}
	s.entering = append(s.entering, entering{body: s.buffer[middle:], address: s.buffer[start:middle]})
	return nil
}

func (s *station) appendMatchValue(origin *Origin, fork *Fork) error {
	w := s.worker
	if _, err := s.fieldsOf(origin, fork, ""); err != nil {
		return err
	}
	v, err := w.evaluate(s.originalID, fork.Record)
	if err != nil {
		return err
	}
	id := fork.Attributes.find(correlationID)
	if id.Text, id.State = w.text(v); id.State != Set || id.Text == "" {
		return Bad(JoinFailed, "match.original, %s, gives no value to match: it is missing, empty or not scalar", s.originalID.source.Text)
	}
	s.buffer = append(s.buffer, id.Text...)
	return nil
}

// appendAddress checks a fork whose request is made later, and appends what decides where that goes.
func (s *station) appendAddress(origin *Origin, fork *Fork) error {
	if _, err := s.fieldsOf(origin, fork, ""); err != nil {
		return err
	}
	for i := range s.addressing {
		text, err := s.attributeText(&s.addressing[i])
		if err != nil {
			return err
		}
		s.buffer = wire.AppendBytes(s.buffer, text)
	}
	return nil
}

// Arrive takes an original that was forwarded to the owner of its value, and sends its request.
func (e *Enricher) Arrive(stage int, value, body []byte) error {
	s := e.stations[stage]
	e.worker.Reset()
	_, err := s.restore(body)
	if err == nil {
		err = s.send(s.originals, false, record.Borrow(value))
	}
	if err == nil {
		s.keys = append(s.keys[:0], value)
		e.host.Keep(stage, s.keys, body)
	}
	return s.setAside(s.originals, err)
}

// setAside gives originals a *BadRecord as their outcome, and returns any other error.
func (s *station) setAside(originals []original, err error) error {
	if err == nil {
		return nil
	}
	fault, isBad := errors.AsType[*BadRecord](err)
	if !isBad {
		return err
	}
	for i := range originals {
		if err := s.host.SetAside(&originals[i].Origin, fault); err != nil {
			return err
		}
	}
	return nil
}
