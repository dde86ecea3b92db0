package topology

import (
	"slices"
	"sync"

	"partitioner/config"
	"partitioner/edit"
	"partitioner/recordpath"
	"partitioner/serde"
	"partitioner/sqljoin"
)

// CorrelationHeader is the header in which a request carries its id.
const CorrelationHeader = "correlation-id"

// The reasons that only an enrich step gives.
const (
	TimedOut    Reason = "timeout"  // no response came in time
	BadResponse Reason = "response" // the response cannot be read or joined, or the service refused the call
	JoinFailed  Reason = "join"     // the SQL failed, or the original has no value to match
)

// An enrich is a compiled enrich step.
type enrich struct {
	config *config.Enrich

	fields  []*expression
	key     *template
	headers []*template
	// addressing are the attributes that decide where a request goes. All of a batch must agree on them.
	addressing []reference
	requests   *serde.Output

	responses *serde.Input
	// originalID is set under match. responseID is set then too, or by response.id.
	originalID, responseID *expression

	at     *recordpath.Path
	insert *edit.Insert
	query  *sqljoin.Query

	responseOutline, rowOutline inference
	// derived holds what is worked out once for each pair of schemas, so that equal schemas are one pointer.
	derived sync.Map
}

func (c *compiler) compileEnrich(step *config.Enrich) *enrich {
	e := &enrich{config: step, key: c.template(step.Request.Key)}
	e.responseOutline.key, e.rowOutline.key = "response outline", "row outline"
	for _, field := range step.Request.Fields {
		e.fields = append(e.fields, c.expression(field.Value))
	}
	for _, header := range step.Request.Headers.Set {
		e.headers = append(e.headers, c.template(header.Value))
	}
	addresses := append([]*template{e.key}, e.headers...)
	if step.HTTP != nil {
		addresses = append(addresses, c.template(step.HTTP.URL))
		for _, header := range step.HTTP.Headers.Set {
			addresses = append(addresses, c.template(header.Value))
		}
	}
	for _, t := range slices.DeleteFunc(addresses, func(t *template) bool { return t == nil }) {
		for _, p := range t.parts {
			if p.attribute != nil && p.attribute.name != correlationID {
				e.addressing = append(e.addressing, *p.attribute)
			}
		}
	}

	var requestProblems, responseProblems config.Problems
	e.requests, requestProblems = serde.NewRequestOutput(&step.Request, c.input)
	e.responses, responseProblems = serde.NewResponseInput(&step.Response, c.registry)
	c.problems = slices.Concat(c.problems, requestProblems, responseProblems)

	if step.Match != nil {
		e.originalID, e.responseID = c.expression(step.Match.Original), c.expression(step.Match.Response)
	} else if step.Response.ID != nil {
		e.responseID = c.expression(*step.Response.ID)
	}
	switch step.Join {
	case config.JoinInsert:
		if e.at = c.path(step.At); e.at != nil {
			var err error
			if e.insert, err = edit.NewInsert(e.at); err != nil {
				c.problems.Errorf(step.At.Pos, "", "nothing can be inserted there: %v", err)
			}
		}
	case config.JoinSQL:
		e.query = c.query(step.SQL)
	}
	return e
}

// once returns what derive gives for a key, from the first call that succeeded.
func (e *enrich) once[K comparable, V any](key K, derive func() (V, error)) (V, error) {
	if known, found := e.derived.Load(key); found {
		return known.(V), nil
	}
	value, err := derive()
	if err != nil {
		return value, err
	}
	first, _ := e.derived.LoadOrStore(key, value)
	return first.(V), nil
}

// A memo spares a goroutine the look-up in once while the key stays the same.
type memo[K comparable, V any] struct {
	key   K
	value V
	known bool
}

func (m *memo[K, V]) get(e *enrich, key K, derive func() (V, error)) (_ V, err error) {
	if !m.known || m.key != key {
		m.value, err = e.once(key, derive)
		m.key, m.known = key, err == nil
	}
	return m.value, err
}
