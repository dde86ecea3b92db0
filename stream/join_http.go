package stream

import (
	"errors"
	"sync"

	"partitioner/config"
	"partitioner/join"
	"partitioner/record"
	"partitioner/topology"
	"partitioner/webcall"
)

// mostUncalled is how far a task reads ahead of a web service, so that an outage shows as lag.
const mostUncalled = 10_000

// calls are a store's calls to a web service. They run outside transactions, and only for originals
// that have been committed to the changelog, so that a successor repeats a batch exactly as it was.
type calls struct {
	next    uint64 // the sequence number from which no original has been called for
	running int

	mu       sync.Mutex
	returned []returnedCall
}

type returnedCall struct {
	ticket join.Ticket
	body   []byte
	err    error
}

// call answers the originals whose calls have returned, and starts more.
func (s *joinStore) call() error {
	if !s.joiner.hasRoom(s.step.stage + 1) {
		return nil
	}
	c := &s.calls
	c.mu.Lock()
	returned := c.returned
	c.returned = nil
	c.mu.Unlock()
	for _, r := range returned {
		c.running--
		if err := s.answerCall(r); err != nil {
			return err
		}
	}
	// The client holds all tasks to the concurrency. Twice as many keep it busy while this worker is.
	for c.running < 2*s.step.HTTP.Concurrency {
		ticket, body, found := s.set.Unanswered(c.next)
		if !found {
			break
		}
		c.next = ticket.Seq + 1
		if err := s.startCall(ticket, body); err != nil {
			if err := s.answerCall(returnedCall{ticket: ticket, err: err}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *joinStore) startCall(ticket join.Ticket, body []byte) error {
	call, err := s.joiner.enricher.Call(s.step.stage, body)
	if err != nil {
		return err
	}
	request, err := s.step.service.Request(call.Attribute, call.Value, contentTypeOf(call.Type.Format))
	if err != nil {
		return err
	}
	c, key := &s.calls, call.ID
	c.running++
	s.step.callers.run(func() {
		body, err := s.step.service.Call(s.task.ctx, request, key)
		c.mu.Lock()
		c.returned = append(c.returned, returnedCall{ticket, body, err})
		first := len(c.returned) == 1
		c.mu.Unlock()
		if first {
			s.task.wake()
		}
	})
	return nil
}

func (s *joinStore) answerCall(r returnedCall) error {
	var response []byte
	if refused, isRefused := errors.AsType[*webcall.Refused](r.err); isRefused {
		response = topology.AppendFailure(nil, topology.Bad(topology.BadResponse, "%s", refused.Message))
	} else if bad, isBad := errors.AsType[*topology.BadRecord](r.err); isBad {
		response = topology.AppendFailure(nil, bad)
	} else if r.err != nil {
		return r.err
	} else {
		response = s.step.fitted(topology.AppendResponse(nil, &record.Message{Value: r.body}, false))
	}
	_, err := s.set.Answer(r.ticket, response)
	return err
}

func contentTypeOf(format config.Format) string {
	switch format {
	case config.FormatJSON:
		return "application/json"
	case config.FormatCSV:
		return "text/csv; charset=utf-8"
	case config.FormatText:
		return "text/plain; charset=utf-8"
	}
	return "application/octet-stream"
}
