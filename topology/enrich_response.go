package topology

import (
	"errors"
	"fmt"

	"partitioner/codec/json"
	"partitioner/internal/wire"
	"partitioner/record"
)

// A response is stored as its kind and these fields. Like a body, it takes its version from the record around it.
const (
	messageResponse = 'm' // key, headers, value
	jsonResponse    = 'j' // a value that is JSON whatever the step's format
	failedResponse  = 'f' // reason, message
)

// schemaHeader is the one header that reading a value may need.
const schemaHeader = "__value_schema_id"

// AppendResponse appends a response as Settle takes it. Unless whole is set, it keeps only what joining needs.
func AppendResponse(dst []byte, m *record.Message, whole bool) []byte {
	dst = append(dst, messageResponse)
	if whole {
		dst = appendHeaders(wire.AppendNullable(dst, m.Key), m.Headers)
	} else if frame, found := m.Header(schemaHeader); found {
		dst = appendHeaders(wire.AppendNullable(dst, nil), []record.Header{{Key: schemaHeader, Value: frame}})
	} else {
		dst = appendHeaders(wire.AppendNullable(dst, nil), nil)
	}
	return wire.AppendNullable(dst, m.Value)
}

// AppendFailure appends a response that makes bad records of its originals.
func AppendFailure(dst []byte, fault *BadRecord) []byte {
	return wire.AppendBytes(wire.AppendBytes(append(dst, failedResponse), string(fault.Reason)), fault.Message)
}

// ReadResponse fills the key, headers and value of m from what AppendResponse wrote, which they borrow.
func ReadResponse(m *record.Message, response []byte) error {
	r := wire.NewReader(response)
	if r.Byte() != messageResponse {
		r.Fail()
	}
	m.Key, m.Headers, m.Value = r.Nullable(), readHeaders(m.Headers[:0], &r), r.Nullable()
	if err := r.Err(); err != nil {
		return fmt.Errorf("a stored response cannot be read: %w", err)
	}
	return nil
}

// enrichment decodes a response. Its schema is nil if it has none that lists all of its fields.
func (s *station) enrichment(response []byte) (v record.Value, schema *record.Schema, err error) {
	r := wire.NewReader(response)
	switch r.Byte() {
	case failedResponse:
		return v, nil, &BadRecord{Reason(r.Bytes()), string(r.Bytes())}
	case jsonResponse:
		if v, err = json.Parse(s.arena, response[1:]); err != nil {
			err = Bad(BadResponse, "the response cannot be read: %v", err)
		}
		return v, nil, err
	}
	if err := ReadResponse(&s.response, response); err != nil {
		return v, nil, err
	}
	return s.decodeResponse(&s.response)
}

func (s *station) decodeResponse(m *record.Message) (v record.Value, schema *record.Schema, err error) {
	if m.Value == nil {
		return v, nil, nil
	}
	rows, typ, err := s.responses.Read(s.ctx, s.rows[:0], s.arena, m)
	if s.rows = rows; err != nil {
		if fault, isBad := errors.AsType[*BadRecord](fromSerde(err)); isBad {
			err = Bad(BadResponse, "the response cannot be read: %s", fault.Message)
		}
		return v, nil, err
	}
	switch len(rows) {
	case 0:
		return v, nil, nil
	case 1:
		return rows[0], exactSchema(typ.Format, typ.Schema), nil
	}
	entries := s.arena.Entries(len(rows))
	for _, row := range rows {
		entries = append(entries, record.Entry{Value: row})
	}
	return s.arena.Build(record.List, entries), nil, nil
}

// ResponseID returns the text at match.response or response.id, or nil if a response has none.
// It is valid until the Enricher's next call.
func (e *Enricher) ResponseID(stage int, m *record.Message) ([]byte, error) {
	s := e.stations[stage]
	s.arena.Reset()
	var id []byte
	v, _, err := s.decodeResponse(m)
	if err == nil {
		id, err = s.responseIDOf(m, v)
	}
	if _, isBad := errors.AsType[*BadRecord](err); isBad {
		return nil, nil
	}
	return id, err
}

func (s *station) responseIDOf(m *record.Message, response record.Value) ([]byte, error) {
	w := s.worker
	w.Reset()
	w.focus(s.ctx, m, &Fork{Record: response}, "")
	v, err := w.evaluate(s.responseID, response)
	if err != nil {
		return nil, err
	}
	if text, state := w.text(v); state == Set {
		return record.StringValue(text).Bytes(), nil
	}
	return nil, nil
}
