package topology

import (
	"bytes"
	"context"
	"slices"

	"partitioner/config"
	"partitioner/record"
	"partitioner/sqljoin"
)

func (c *compiler) query(source config.Text) *sqljoin.Query {
	query, err := sqljoin.Compile(source.Text)
	if err != nil {
		c.problems.Errorf(source.Pos, "", "the query cannot be used: %v", err)
	}
	return query
}

// sqlScratch is a station's memory for joins by SQL.
type sqlScratch struct {
	runner              *sqljoin.Runner
	original, enriching []record.Value
	rows                []sqljoin.Row
}

// joinBySQL runs the query over the restored originals. A response that is a list gives the table a row for each entry.
func (s *station) joinBySQL(enrichment record.Value, schema *record.Schema, id string) (err error) {
	q, first := &s.sql, &s.originals[0].fork
	if q.runner == nil {
		q.runner = s.query.NewRunner()
	}
	q.original, q.enriching = emptied(q.original), emptied(q.enriching)
	originalSchema := exactSchema(first.Type.Format, first.Schema)
	for i := range s.originals {
		if q.original = append(q.original, s.originals[i].fork.Record); s.originals[i].fork.Schema != first.Schema {
			originalSchema = nil
		}
	}
	if enrichment.Kind() != record.List {
		q.enriching = append(q.enriching, enrichment)
	} else {
		schema = elemOf(schema)
		for _, row := range enrichment.Children() {
			q.enriching = append(q.enriching, row)
		}
	}
	q.rows, err = q.runner.Run(s.ctx, emptied(q.rows), s.arena,
		sqljoin.Table{Rows: q.original, Schema: originalSchema}, sqljoin.Table{Rows: q.enriching, Schema: schema})
	if err != nil {
		if s.ctx.Err() != nil {
			return s.ctx.Err()
		}
		return Bad(JoinFailed, "the SQL of enrich %q fails: %v", s.config.Name, err)
	}
	rowSchema, err := s.rowSchema(originalSchema, schema)
	if err != nil {
		return err
	}

	if len(s.originals) == 1 {
		return s.resumeRows(&s.originals[0], q.rows, rowSchema, id)
	}
	if slices.ContainsFunc(q.rows, func(row sqljoin.Row) bool { return row.Original < 0 }) {
		return s.resumeRows(common(s.originals), q.rows, rowSchema, id)
	}
	slices.SortStableFunc(q.rows, func(a, b sqljoin.Row) int { return a.Original - b.Original })
	for rows := q.rows; len(rows) > 0; {
		i, count := rows[0].Original, 1
		for count < len(rows) && rows[count].Original == i {
			count++
		}
		if err := s.setAside(s.originals[i:i+1], s.resumeRows(&s.originals[i], rows[:count], rowSchema, id)); err != nil {
			return err
		}
		rows = rows[count:]
	}
	return nil
}

// resumeRows runs the next stage on the rows of one original. They stand or fall together, as a replay brings them all again.
func (s *station) resumeRows(o *original, rows []sqljoin.Row, schema *record.Schema, id string) error {
	s.worker.Reset()
	o.fork.Schema, o.fork.Edited = schema, true
	effects, err := s.worker.resumeRows(s.ctx, &o.Message, &o.fork, id, rows)
	if err != nil {
		return err
	}
	return s.carry(&o.Origin, effects)
}

// resumeRows is Resume for each row. Those that reach another enrich step have outcomes
// of their own, so they are numbered as the entries of a split are.
func (w *Worker) resumeRows(ctx context.Context, m *record.Message, fork *Fork, id string, rows []sqljoin.Row) (*Effects, error) {
	next, children := w.pipeline.stages[fork.Stage+1], 0
	for _, row := range rows {
		fork.Record = row.Value
		w.focus(ctx, m, fork, id)
		w.children = children
		err := w.bind(fork.Stage+1, fork.Type, fork.Schema)
		if err == nil {
			numbered := next.enrich != nil && next.lastSplit < 0 && (len(rows) > 1 || w.wantedChild() != 0)
			if !numbered || w.nextChild() {
				err = w.run(0)
			}
		}
		if children = w.children; err != nil {
			return w.finish(err)
		}
	}
	return w.finish(nil)
}

type queryKey struct{ original, enrichment *record.Schema }

// rowSchema returns a schema for the rows in hand if a destination needs one. Where the query's text does not tell, the rows do.
func (s *station) rowSchema(original, enrichment *record.Schema) (schema *record.Schema, err error) {
	if !s.writesAvro(&s.originals[0].fork) {
		return nil, nil
	}
	if enrichment == nil && !slices.ContainsFunc(s.sql.enriching, func(v record.Value) bool { return !v.IsNull() }) {
		if enrichment, err = s.registeredResponse(); err != nil {
			return nil, err
		}
	}
	if original != nil || enrichment != nil {
		schema, _ = s.once(queryKey{original, enrichment}, func() (*record.Schema, error) {
			schema, _ := s.query.Schema(original, enrichment)
			return schema, nil
		})
	}
	if schema != nil {
		return schema, nil
	}
	for _, row := range s.sql.rows { // it only widens, so the last holds them all
		if schema, err = s.rowOutline.schemaOf(s.ctx, s.catalog, row.Value); schema == nil {
			return nil, err
		}
	}
	return schema, nil
}

// common stands for a batch whose rows belong to no one original. It has the position
// of the first, and the key, the headers and the attributes that all of them share.
func common(originals []original) *original {
	c := originals[0]
	m := &c.Message
	c.fork.Attributes, m.Headers = slices.Clone(c.fork.Attributes), slices.Clone(m.Headers)
	for i := range originals[1:] {
		other := &originals[1+i]
		if !bytes.Equal(m.Key, other.Message.Key) {
			m.Key = nil
		}
		m.Headers = slices.DeleteFunc(m.Headers, func(h record.Header) bool {
			value, found := other.Message.Header(h.Key)
			return !found || !bytes.Equal(value, h.Value)
		})
		for j := range c.fork.Attributes {
			a := &c.fork.Attributes[j]
			if theirs := other.fork.Attributes.find(a.Name); theirs == nil || theirs.Text != a.Text || theirs.State != a.State {
				a.Text, a.State = "", Null
			}
		}
	}
	return &c
}
