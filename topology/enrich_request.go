package topology

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"slices"

	"partitioner/config"
	"partitioner/internal/wire"
	"partitioner/record"
	"partitioner/serde"
)

// fieldsOf makes a fork the record in hand, and returns what its request holds.
func (s *station) fieldsOf(origin *Origin, fork *Fork, id string) (record.Value, error) {
	w := s.worker
	w.focus(s.ctx, &origin.Message, fork, id)
	entries := w.arena.Entries(len(s.fields))
	for i, field := range s.fields {
		v, err := w.evaluate(field, fork.Record)
		if err != nil {
			return v, err
		}
		entries = append(entries, record.Entry{Name: s.config.Request.Fields[i].Name.Text, Value: v})
	}
	return w.arena.Build(record.Record, entries), nil
}

func (s *station) attributeText(ref *reference) (string, error) {
	text, state, err := s.worker.attribute(ref)
	if err == nil && state != Set {
		err = Bad(BadAttribute, "the request of enrich %q needs the attribute %q, which is null, missing or not scalar", s.config.Name, ref.name)
	}
	return text, err
}

func (s *station) request(out *Output, origin *Origin, fork *Fork, id string) error {
	fields, err := s.fieldsOf(origin, fork, id)
	if err != nil {
		return err
	}
	return s.encode(out, fork, fields, false, id)
}

// requestOf is request for restored originals. It leaves the last of them in hand.
func (s *station) requestOf(out *Output, originals []original, isList bool, id string) error {
	last := &originals[len(originals)-1]
	if !isList {
		return s.request(out, &last.Origin, &last.fork, id)
	}
	entries := s.worker.arena.Entries(len(originals))
	for i := range originals {
		fields, err := s.fieldsOf(&originals[i].Origin, &originals[i].fork, id)
		if err != nil {
			return err
		}
		entries = append(entries, record.Entry{Value: fields})
	}
	return s.encode(out, &last.fork, s.worker.arena.Build(record.List, entries), true, id)
}

func (s *station) encode(out *Output, fork *Fork, v record.Value, isList bool, id string) (err error) {
	w, settings, m := s.worker, &s.config.Request, &s.worker.encoded
	key := requestKey{fork.Type, fork.Schema, isList}
	writer, err := s.writer.get(s.enrich, key, func() (*serde.Writer, error) { return s.bindRequest(key) })
	if err != nil {
		return fromSerde(err)
	}
	start := len(w.headerLog)
	if m.Key = record.StringValue(id).Bytes(); !settings.Headers.DropAll {
		w.headerLog = append(w.headerLog, record.Header{Key: CorrelationHeader, Value: m.Key})
	}
	if m.Headers = slices.Clip(w.headerLog[start:]); s.enrich.headers != nil {
		if m.Headers, err = w.mergeHeaders(m.Headers, settings.Headers.Set, s.enrich.headers); err != nil {
			return err
		}
	}
	if settings.Key != nil {
		if m.Key = nil; s.key != nil {
			if m.Key, err = w.render(s.key); err != nil {
				return err
			}
		}
	}
	if err := writer.Write(s.ctx, &w.written, w.message, v, m); err != nil {
		return fromSerde(err)
	}
	out.Topic, out.Key, out.Headers, out.Value, out.Type = settings.Topic, m.Key, m.Headers, m.Value, writer.Type()
	out.Record, out.Attributes = v, w.snapshot()
	out.placement.number = spread(m.Key, false, w.message.Partition)
	return nil
}

type requestKey struct {
	typ    *serde.Type
	schema *record.Schema
	isList bool
}

func (s *station) bindRequest(key requestKey) (*serde.Writer, error) {
	schema := &record.Schema{Kind: record.Record, Name: "Request"}
	for i, field := range s.fields {
		schema.Fields = append(schema.Fields, record.Field{Name: s.config.Request.Fields[i].Name.Text, Type: field.typeIn(typing{value: key.schema})})
	}
	if key.isList {
		schema = &record.Schema{Kind: record.List, Elem: schema}
	}
	if format := s.config.Request.Format; format != config.FormatAvro && format != config.FormatRegistry {
		schema = nil
	}
	binding, err := s.enrich.requests.Bind(s.ctx, key.typ, schema, true)
	if err != nil {
		return nil, err
	}
	return binding.Writer(s.ctx, cmp.Or(s.config.Request.Topic, s.config.Name))
}

func (s *station) send(originals []original, isList bool, id string) error {
	request := []Output{{}}
	if err := s.requestOf(&request[0], originals, isList, id); err != nil {
		return err
	}
	return s.host.Emit(&originals[0].Origin, request)
}

// A batch is the originals that will share a request.
type batch struct {
	address []byte
	stored  []byte
	// ends and keys have an item for each original: where it ends in stored, and its key or nil.
	ends []int
	keys [][]byte
}

// maxBatchBytes cuts a batch of large records short.
const maxBatchBytes = 4 << 20

func (s *station) gather(key []byte, in entering) error {
	b := &s.batch
	if !bytes.Equal(b.address, in.address) || len(b.stored)+len(in.body) > min(maxBatchBytes, s.maxBody/2) {
		if err := s.flush(); err != nil {
			return err
		}
		b.address = append(b.address[:0], in.address...)
	}
	b.stored = append(b.stored, in.body[1:]...)
	b.ends, b.keys = append(b.ends, len(b.stored)), append(b.keys, bytes.Clone(key))
	if len(b.ends) < s.config.Batch {
		return nil
	}
	return s.flush()
}

// Flush sends the batches that are not full. It must come before the offsets of their records are committed.
func (e *Enricher) Flush() error {
	for _, s := range e.stations {
		if err := s.flush(); err != nil {
			return err
		}
	}
	return nil
}

func (s *station) flush() error {
	b := &s.batch
	if len(b.ends) == 0 {
		return nil
	}
	err := s.flushPart(0, len(b.ends))
	b.stored, b.ends, b.keys = b.stored[:0], b.ends[:0], b.keys[:0]
	return err
}

// flushPart halves a batch whose request cannot be sent, until it fits or the bad record is alone.
func (s *station) flushPart(from, to int) (err error) {
	b, start := &s.batch, 0
	if from > 0 {
		start = b.ends[from-1]
	}
	body := append([]byte{listed}, b.stored[start:b.ends[to-1]]...)
	if s.config.HTTP == nil {
		if _, err = s.restore(body); err == nil {
			err = s.send(s.originals, true, string(s.host.AppendID(nil, s.stage, 0)))
		}
	}
	if err == nil {
		s.host.Keep(s.stage, slices.DeleteFunc(slices.Clone(b.keys[from:to]), func(key []byte) bool { return key == nil }), body)
		return nil
	}
	if _, isBad := errors.AsType[*BadRecord](err); !isBad || to-from == 1 {
		return s.setAside(s.originals, err)
	}
	middle := (from + to) / 2
	if err := s.flushPart(from, middle); err != nil {
		return err
	}
	return s.flushPart(middle, to)
}

// A Call is a request to a web service. It is valid until the Enricher's next call.
type Call struct {
	Output
	// ID is the same whenever the same records are asked about, in any process.
	ID string
	// Attribute gives the text of an attribute, for the URL and the headers.
	Attribute func(name string) ([]byte, error)
}

// Call returns the request of a body that waits at an http step. It returns a *BadRecord as it is.
func (e *Enricher) Call(stage int, body []byte) (*Call, error) {
	s := e.stations[stage]
	e.worker.Reset()
	isList, err := s.restore(body)
	if err != nil {
		return nil, err
	}
	call := &Call{ID: s.callID()}
	call.Attribute = func(name string) ([]byte, error) {
		ref, _ := e.worker.attributes.resolve(name) // compileEnrich has checked it
		text, err := s.attributeText(&ref)
		return []byte(text), err
	}
	return call, s.requestOf(&call.Output, s.originals, isList, call.ID)
}

func (s *station) callID() string {
	identity := wire.AppendBytes(wire.AppendBytes(nil, s.group), s.config.Name)
	for i := range s.originals {
		o := &s.originals[i]
		identity = wire.AppendBytes(wire.AppendBytes(identity, o.Message.Topic), o.lineage)
		// The timestamp tells a topic from an earlier one of its name.
		for _, n := range [...]int64{int64(o.Message.Partition), o.Message.Offset, o.Message.Timestamp, int64(o.Child)} {
			identity = binary.AppendVarint(identity, n)
		}
	}
	digest := sha256.Sum256(identity)
	return hex.EncodeToString(digest[:16])
}
