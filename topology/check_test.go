package topology

import (
	"context"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"partitioner/config"
	"partitioner/serde"
)

// expectProblems checks that each problem holds the text that is wanted of it, in order.
func expectProblems(t *testing.T, problems config.Problems, want ...string) {
	t.Helper()
	if len(problems) != len(want) {
		t.Fatalf("want %d problems, got:\n%v", len(want), problems)
	}
	for i, problem := range problems {
		if !strings.Contains(problem.String(), want[i]) {
			t.Errorf("got %q, want %q in it", problem, want[i])
		}
	}
}

func TestCompileReportsEveryProblem(t *testing.T) {
	pipeline, problems := Compile(parse(t, fromJSON+`steps:
- partition:
    day: format(/at, 'YYYY-MM-dd')
    spare: /a
- filter: /a[
- filter: {script: 'recrd.a'}
- filter: {script: 'attributes.dya == "x"'}
- filter: true
- filter:
    script: any(record.l, # > 1)
- filter: key(/id)
- remove: [/, toUpperCase(/a)]
- split: {path: "$a[*].[(_p)]"}
to:
  topic: out.${dya}
  key: ${day}${correlation.id}`), nil)
	expectProblems(t, problems,
		"week", `warning: nothing uses the attribute "spare"`, "test.yaml:8:15: the path is wrong at column", "unknown name recrd",
		`did you mean "day"?`, "{value: CONSTANT}", "for a comment", "key_format", "the whole record", "computes a value", `from ".[(_p)]" on`,
		`unknown attribute "dya"`, "only from an enrich step on")
	if pipeline != nil {
		t.Error("got a pipeline")
	}
}

// oneSchema is a registry that holds one schema, as in-value and reply-value, with id 1.
type oneSchema struct {
	serde.Sandbox
	schema sr.Schema
}

func (r *oneSchema) ByID(context.Context, int) (*serde.Definition, error) {
	return &serde.Definition{Schema: r.schema, ID: 1}, nil
}

func (r *oneSchema) Version(ctx context.Context, subject string, _ int) (*serde.Definition, error) {
	if subject != "in-value" && subject != "reply-value" {
		return nil, serde.ErrNotRegistered
	}
	return r.ByID(ctx, 1)
}

func TestCheckOnline(t *testing.T) {
	for _, tc := range []struct {
		steps, want string
		refusesRun  bool
	}{
		{steps: `remove: [/customer/ssn, {path: /old, optional: true}]}, {split: {path: "$lines[*]"}}, {filter: /sku`},
		{`remove: [/customer/snn]`, `did you mean "ssn"?`, true},
		{`remove: [/lines/price]`, "write [*] before /price", true},
		{`remove: [/customer//snn]`, "optional: true", true},
		{`keep: [/order_di]`, `did you mean "order_id"?`, false},
		{`remove: [/note]}, {filter: /note`, `after the steps so far: the schema has no field "note"`, false},
		{`split: {path: /customer}`, "/customer is not a list", false},
		{`set: {"/lines[*]/t": ../pirce}`, `did you mean "price"?`, false},
		{`set: {/t: {script: record.total * 2}}`, `set "schema"`, false},
		{steps: `set: {/t: {script: float(record.total) * 2}, /topic: attribute('kafka.topic')}`},
	} {
		t.Run(tc.steps, func(t *testing.T) {
			pipeline := expectOnline(t, "from: {topic: in}\n"+oneStep(tc.steps), tc.want, tc.refusesRun)
			problems, _ := pipeline.CheckOnline(t.Context(), "other")
			expectProblems(t, problems, `warning: the registry has no subject "other-value"`)
		})
	}
}

// expectOnline holds a pipeline against orderSchema. It expects the one problem want, if that is not empty.
func expectOnline(t *testing.T, text, want string, refusesRun bool) *Pipeline {
	t.Helper()
	pipeline, _ := Compile(parse(t, text), &oneSchema{schema: sr.Schema{Schema: orderSchema}})
	problems, err := pipeline.CheckOnline(t.Context(), "in")
	if err != nil {
		t.Fatal(err)
	}
	if want == "" {
		expectProblems(t, problems)
	} else {
		expectProblems(t, problems, want)
	}
	if problems, err = pipeline.CheckRemovals(t.Context(), "in"); err != nil || problems.Failed() != refusesRun {
		t.Errorf("CheckRemovals: %v, %v", problems, err)
	}
	return pipeline
}

func TestChecksFollowAJoin(t *testing.T) {
	const registered = "{enrich: {name: e, request: {topic: ask, fields: {id: /note}}, response: {topic: reply, format: registry}, join: insert, at: /x}}"
	wrapper, insert := strings.Replace(enrichStep(""), "/id", "/note", 1), strings.Replace(enrichStep("join: insert"), "/id", "/note", 1)
	sql := strings.Replace(wrapper, "}, }}", "}, join: sql, sql: SELECT o.note FROM original o}}", 1)
	for _, tc := range []struct{ join, step, want string }{
		{wrapper, "remove: [/original/customer/ssn, /enrichment/any/thing, //token]", ""},
		{wrapper, "remove: [/customer/ssn]", `no field "customer"`},
		{wrapper, "remove: [/original/customer/snn]", `did you mean "ssn"?`},
		{insert, "remove: [/customer/ssn, /debug/trace, //token]", ""},
		{insert, "remove: [/customer/snn]", `did you mean "ssn"?`},
		{insert, "filter: /customer/snn", "warning:"},
		{registered, "remove: [/x/customer/ssn]", ""},
		{registered, "remove: [/x/debug]", `no field "debug"`},
		{sql, "remove: [/note]", ""},
		{sql, "remove: [/customer]", `no field "customer"`},
	} {
		t.Run(tc.step, func(t *testing.T) {
			text := pipelineOf("from: {topic: in}\n", tc.join, "{"+tc.step+"}")
			refused := tc.want != "" && tc.want != "warning:"
			expectOnline(t, text, tc.want, refused)
		})
	}
}

func TestVersionsWithoutTheRemovedFieldFlow(t *testing.T) {
	r := newRig(t, "from: {topic: in}\n"+oneStep("remove: [/ssn]"))
	old := r.avroMessage(`{"type":"record","name":"R","fields":[{"name":"id","type":"int"}]}`, `{"id":1}`)
	current := r.avroMessage(`{"type":"record","name":"R","fields":[{"name":"ssn","type":"string"},{"name":"id","type":"int"}]}`, `{"ssn":"x","id":2}`)
	expect(t, string(r.outputs(old)[0].Value), string(old.Value))
	expect(t, r.show(current, valueOf), `{"id":2}`)
	expect(t, r.show(old, valueOf), `{"id":1}`)
}
