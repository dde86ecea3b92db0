package topology

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"partitioner/record"
)

// A Viewer is shown what an Offline pipeline would write. What it is given is valid until it returns.
type Viewer interface {
	// Emit is shown the outputs of one record. It may refuse them with a *BadRecord.
	// A request has no Destination, and one to a web service no Topic either.
	Emit(source *record.Message, outputs []Output) error
	SetAside(source *record.Message, bad *BadRecord) error
}

// An Offline runs a whole pipeline with no broker and no web service, on the code that `run` uses.
// The nth response answers the nth request, and a request without one times out.
type Offline struct {
	worker     *Worker
	enricher   *Enricher
	viewer     Viewer
	responses  [][]byte
	waiting    []waiter
	requests   int
	mismatches int
}

type waiter struct {
	stage       int
	value, body []byte
	// asked is the request's value under match.
	asked []byte
	// number counts the requests from 1. It is 0 for a tombstone, and for an original that was only forwarded so far.
	number int
}

// NewOffline returns a runner for one goroutine. Each response is a JSON value. Call Finish in the end.
func (p *Pipeline) NewOffline(ctx context.Context, responses [][]byte, viewer Viewer) *Offline {
	o := &Offline{worker: p.NewWorker(), viewer: viewer, responses: responses}
	var keepings []Keeping
	for range len(p.stages) - 1 {
		keepings = append(keepings, Keeping{memoryCatalog{}, maxBytes})
	}
	o.enricher = o.worker.NewEnricher(ctx, p.config.Group, offlineHost{o}, keepings)
	return o
}

// Process runs one message as far as it goes. Records stay behind in a batch that is not full.
func (o *Offline) Process(m *record.Message) error {
	effects, err := o.worker.Process(o.enricher.ctx, m)
	if err == nil {
		err = o.enricher.Carry(m, m.Offset, effects)
	}
	if fault, isBad := errors.AsType[*BadRecord](err); isBad {
		err = o.viewer.SetAside(m, fault)
	}
	if err != nil {
		return err
	}
	return o.answer()
}

// Finish sends the last batches, and returns how many responses were left over.
func (o *Offline) Finish() (unused int, _ error) {
	for _, s := range o.enricher.stations {
		if err := s.flush(); err != nil {
			return 0, err
		}
		if err := o.answer(); err != nil {
			return 0, err
		}
	}
	return max(len(o.responses)-o.requests, 0), nil
}

// Mismatches counts the responses under match that do not hold the value of the request that they answered.
func (o *Offline) Mismatches() int { return o.mismatches }

func (o *Offline) answer() error {
	for len(o.waiting) > 0 {
		next := o.waiting[0]
		o.waiting = o.waiting[1:]
		if err := o.answerOne(next); err != nil {
			return err
		}
	}
	return nil
}

func (o *Offline) answerOne(w waiter) error {
	if w.value != nil {
		return o.enricher.Arrive(w.stage, w.value, w.body)
	}
	s := o.enricher.stations[w.stage]
	var response []byte
	if w.number > 0 && w.number <= len(o.responses) {
		response = append([]byte{jsonResponse}, o.responses[w.number-1]...)
	}
	if response != nil && s.originalID != nil && !bytes.Equal(s.idIn(response), w.asked) {
		o.mismatches++
	}
	id := offlineID(w.number)
	switch {
	case w.number == 0, s.originalID != nil:
		id = ""
	case s.config.HTTP != nil:
		call, err := o.enricher.Call(w.stage, w.body)
		if err == nil {
			err = o.viewer.Emit(&s.originals[0].Message, []Output{call.Output})
		}
		if err != nil {
			return s.setAside(s.originals, err)
		}
	}
	return o.enricher.Settle(w.stage, w.body, response, id)
}

// idIn returns what match.response gives for a response, or nil.
func (s *station) idIn(response []byte) []byte {
	v, _, err := s.enrichment(response)
	if err != nil {
		return nil
	}
	id, _ := s.responseIDOf(new(record.Message), v)
	return id
}

func offlineID(number int) string { return fmt.Sprintf("request-%d", number) }

type offlineHost struct{ *Offline }

func (h offlineHost) Emit(origin *Origin, outputs []Output) error {
	return h.viewer.Emit(&origin.Message, outputs)
}

func (h offlineHost) SetAside(origin *Origin, fault *BadRecord) error {
	source := origin.Message
	source.Value = origin.Source
	return h.viewer.SetAside(&source, fault)
}

func (h offlineHost) AppendID(dst []byte, _, after int) []byte {
	return append(dst, offlineID(h.requests+after+1)...)
}

func (h offlineHost) Keep(stage int, keys [][]byte, body []byte) {
	h.requests++
	var asked []byte
	if h.enricher.stations[stage].originalID != nil {
		asked = bytes.Clone(keys[0])
	}
	h.waiting = append(h.waiting, waiter{stage: stage, body: bytes.Clone(body), asked: asked, number: h.requests})
}

func (h offlineHost) Pass(stage int, _ [][]byte, body []byte) error {
	h.waiting = append(h.waiting, waiter{stage: stage, body: bytes.Clone(body)})
	return nil
}

func (h offlineHost) Forward(stage int, value, body []byte) error {
	h.waiting = append(h.waiting, waiter{stage: stage, value: bytes.Clone(value), body: bytes.Clone(body)})
	return nil
}

type memoryCatalog map[string][][]byte

func (c memoryCatalog) Add(_ context.Context, key string, value []byte) error {
	c[key] = append(c[key], value)
	return nil
}

func (c memoryCatalog) Lookup(_ context.Context, key string) ([][]byte, error) {
	return slices.Clip(c[key]), nil
}
