package topology

import (
	"slices"

	"partitioner/config"
	"partitioner/edit"
	"partitioner/record"
)

// Settle gives the originals of a body their outcomes. response is nil if there was
// none: it timed out, or was a tombstone. id is their correlation id; under match and http it is not needed.
func (e *Enricher) Settle(stage int, body, response []byte, id string) error {
	s := e.stations[stage]
	err := s.settle(body, response, id)
	return s.setAside(s.originals, err)
}

// settle returns a *BadRecord only while none of the originals has an outcome.
func (s *station) settle(body, response []byte, id string) error {
	isList, err := s.restore(body)
	if err != nil {
		return err
	}
	if s.config.HTTP != nil {
		id = s.callID()
	}
	var enrichment record.Value
	var schema *record.Schema
	switch first := &s.originals[0]; {
	case first.fork.Tombstone:
		s.worker.Reset()
		return s.resume(first, "")
	case response != nil:
		if enrichment, schema, err = s.enrichment(response); err != nil {
			return err
		}
	case s.config.OnTimeout == config.DeadLetter:
		return Bad(TimedOut, "no response came to enrich %q within its timeout", s.config.Name)
	}

	if isList && !enrichment.IsNull() && enrichment.Kind() != record.List {
		if s.config.Response.Format == config.FormatJSON || s.config.Response.Format == config.FormatRegistry {
			return Bad(BadResponse, "the request was a list, and the response is of type %s", enrichment.Kind())
		}
		// A CSV or text response of one row.
		enrichment, schema = s.arena.Build(record.List, append(s.arena.Entries(1), record.Entry{Value: enrichment})), nil
	}
	switch {
	case s.query != nil:
		return s.joinBySQL(enrichment, schema, id)
	case isList:
		return s.pairByIndex(enrichment, elemOf(schema), id)
	default:
		return s.pair(&s.originals[0], enrichment, schema, id)
	}
}

func elemOf(list *record.Schema) *record.Schema {
	if list == nil || list.Kind != record.List {
		return nil
	}
	return list.Elem
}

func (s *station) pairByIndex(list record.Value, schema *record.Schema, id string) error {
	if length := list.Len(); !list.IsNull() && length != len(s.originals) {
		return Bad(BadResponse, "the request listed %d records, and the response lists %d", len(s.originals), length)
	}
	var enrichment record.Value
	var at record.Cursor
	for i := range s.originals {
		if !list.IsNull() {
			_, enrichment, at = list.Next(at)
		}
		if err := s.setAside(s.originals[i:i+1], s.pair(&s.originals[i], enrichment, schema, id)); err != nil {
			return err
		}
	}
	return nil
}

// pair joins one original with its enrichment, and runs the next stage.
func (s *station) pair(o *original, enrichment record.Value, schema *record.Schema, id string) (err error) {
	w, fork := s.worker, &o.fork
	w.Reset()
	if s.insert != nil && enrichment.IsNull() {
		return s.resume(o, id)
	}
	if s.insert != nil && !enrichment.Kind().IsNamed() {
		return Bad(BadResponse, "only a record has fields to insert, and the response is of type %s", enrichment.Kind())
	}
	if schema == nil && fork.Schema != nil && s.writesAvro(fork) {
		if schema, err = s.schemaFor(enrichment); err != nil {
			return err
		}
	}
	if s.insert == nil {
		entries := append(w.arena.Entries(2), record.Entry{Name: "original", Value: fork.Record}, record.Entry{Name: "enrichment", Value: enrichment})
		fork.Record, fork.Schema = w.arena.Build(record.Record, entries), s.wrapperSchema(fork.Schema, schema)
	} else {
		w.focus(s.ctx, &o.Message, fork, id)
		if fork.Record, err = s.insert.Apply(&w.workspace, fork.Record, enrichment); err != nil {
			return w.failed(BadResponse, "the response cannot be inserted: %v", err)
		}
		derived := s.insertSchema(fork.Schema, schema)
		fork.Record, _ = derived.Conform(&w.arena, fork.Record, fork.Type.Format == config.FormatAvro)
		fork.Schema = derived.Schema
	}
	fork.Edited = true
	return s.resume(o, id)
}

func (s *station) resume(o *original, id string) error {
	effects, err := s.worker.Resume(s.ctx, &o.Message, &o.fork, id)
	if err != nil {
		return err
	}
	return s.carry(&o.Origin, effects)
}

// writesAvro reports whether a destination derives its Avro schema from the record's.
func (s *station) writesAvro(fork *Fork) bool {
	return slices.ContainsFunc(s.worker.pipeline.config.To, func(to *config.Destination) bool {
		inherits := to.Format == "" && fork.Type.Format == config.FormatAvro
		return to.Schema == nil && (inherits || to.Format == config.FormatAvro || to.Format == config.FormatRegistry && !fork.Type.KeepsSchema())
	})
}

// exactSchema drops a JSON Schema, which need not list every field.
func exactSchema(format config.Format, schema *record.Schema) *record.Schema {
	if format == config.FormatJSONSchema {
		return nil
	}
	return schema
}

// schemaFor returns a schema for an enrichment that came without one.
func (s *station) schemaFor(enrichment record.Value) (*record.Schema, error) {
	if enrichment.IsNull() {
		if schema, err := s.registeredResponse(); schema != nil || err != nil {
			return schema, err
		}
	}
	return s.responseOutline.schemaOf(s.ctx, s.catalog, enrichment)
}

type registeredKey struct{}

// registeredResponse returns the schema of one enrichment according to the registry, or nil.
// A null enrichment takes it, so that the output's schema does not lose those fields each time.
func (s *station) registeredResponse() (*record.Schema, error) {
	return s.once(registeredKey{}, func() (*record.Schema, error) {
		schemas, err := s.responseSchemas(s.ctx)
		if len(schemas) == 0 {
			return nil, fromSerde(err)
		}
		return schemas[0], nil
	})
}

type (
	insertKey  struct{ original, fields *record.Schema }
	wrapperKey struct{ original, enrichment *record.Schema }
)

func (s *station) insertSchema(original, fields *record.Schema) edit.Derived {
	if original == nil || fields == nil {
		return edit.Derived{}
	}
	derived, _ := s.inserted.get(s.enrich, insertKey{original, fields}, func() (edit.Derived, error) {
		return s.insert.Derive(original, fields), nil
	})
	return derived
}

func (s *station) wrapperSchema(original, enrichment *record.Schema) *record.Schema {
	if original == nil || enrichment == nil {
		return nil
	}
	schema, _ := s.wrapped.get(s.enrich, wrapperKey{original, enrichment}, func() (*record.Schema, error) {
		return wrapperOf(original, enrichment), nil
	})
	return schema
}

func wrapperOf(original, enrichment *record.Schema) *record.Schema {
	fields := []record.Field{{Name: "original", Type: original}, record.OptionalField("enrichment", enrichment)}
	return &record.Schema{Kind: record.Record, Name: "Enriched", Fields: fields}
}
