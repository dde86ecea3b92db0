package topology

import (
	"context"
	"fmt"
	"slices"

	"partitioner/record"
)

// responseSchemas returns what one enrichment may be, according to the registry.
func (e *enrich) responseSchemas(ctx context.Context) ([]*record.Schema, error) {
	if e.config.HTTP != nil {
		return nil, nil
	}
	types, err := e.responses.Candidates(ctx, e.config.Response.Topic)
	schemas := make([]*record.Schema, len(types))
	for i, typ := range types {
		if schemas[i] = exactSchema(typ.Format, typ.Schema); e.config.Batch > 0 {
			schemas[i] = elemOf(schemas[i])
		}
	}
	return schemas, err
}

// responseSchemas returns the schema of each stage's enrichments, or nil where the registry does not settle it.
func (p *Pipeline) responseSchemas(ctx context.Context) ([]*record.Schema, error) {
	known := make([]*record.Schema, len(p.stages)-1)
	for i := range known {
		e := p.stages[i].enrich
		schemas, err := e.responseSchemas(ctx)
		if err != nil {
			return nil, fmt.Errorf("the schema of topic %q: %w", e.config.Response.Topic, err)
		}
		if len(schemas) == 1 && schemas[0] != nil && schemas[0].Kind == record.Record {
			known[i] = schemas[0]
		}
	}
	return known, nil
}

func (e *enrich) check(c *checker, response *record.Schema) {
	for _, field := range e.fields {
		c.expression(field)
	}
	c.expression(e.originalID)
	if e.query != nil && !c.unsure {
		if err := e.query.Check(exactSchema(c.typ.Format, c.types.value), response); err != nil {
			c.problems.Errorf(e.config.SQL.Pos, "", "in topic %q%s: %v", c.topic, c.soFar(), err)
		}
	}
}

// joined returns as much as is known of the records that the join gives.
func (e *enrich) joined(c *checker, response *record.Schema) *record.Schema {
	switch original := c.types.value; {
	case e.query != nil:
		rows, _ := e.query.Schema(exactSchema(c.typ.Format, original), response)
		return rows
	case e.insert == nil:
		return wrapperOf(original, response)
	case response == nil:
		c.unsure = true
		return e.insert.Derive(original, e.unknownResponse(c)).Schema
	default:
		return e.insert.Derive(original, response).Schema
	}
}

// unknownResponse stands for a response with no schema. It has every field that
// the pipeline names and the target lacks, so that no path into it is taken as misspelt.
func (e *enrich) unknownResponse(c *checker) *record.Schema {
	target, _ := e.at.Check(c.types.value, c.types.key)
	response := &record.Schema{Kind: record.Record}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(c.fieldNames))) {
		has := func(choice *record.Schema) bool { return choice != nil && choice.FieldIndex(name) >= 0 }
		if !slices.ContainsFunc(target.Schema.Choices(), has) {
			response.Fields = append(response.Fields, record.Field{Name: name})
		}
	}
	return response
}
