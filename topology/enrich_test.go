package topology

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"partitioner/codec/avro"
	"partitioner/record"
)

// A transcript is a Viewer that writes a line for each request, output and bad record.
type transcript struct {
	lines    []string
	describe func(Output) string
	requests bool
}

func (s *transcript) Emit(_ *record.Message, outputs []Output) error {
	for _, out := range outputs {
		if out.Destination != nil {
			s.lines = append(s.lines, s.describe(out))
		} else if s.requests {
			s.lines = append(s.lines, fmt.Sprintf("ask %s %s %s", out.Key, out.Headers, valueOf(out)))
		}
	}
	return nil
}

func (s *transcript) SetAside(m *record.Message, fault *BadRecord) error {
	s.lines = append(s.lines, fmt.Sprintf("bad %s %s", fault.Reason, m.Value))
	return nil
}

func (r *rig) offline(viewer *transcript, responses []string, messages ...*record.Message) string {
	r.t.Helper()
	var answers [][]byte
	for _, response := range responses {
		answers = append(answers, []byte(response))
	}
	o := r.pipeline.NewOffline(r.t.Context(), answers, viewer)
	for _, m := range messages {
		if err := o.Process(m); err != nil {
			r.t.Fatal(err)
		}
	}
	if _, err := o.Finish(); err != nil {
		r.t.Fatal(err)
	}
	return strings.Join(viewer.lines, "\n")
}

func enrichStep(more string) string {
	return "{enrich: {name: e, request: {topic: ask, fields: {id: /id}}, response: {topic: reply}, " + more + "}}"
}

func pipelineOf(from string, steps ...string) string {
	return from + "steps: [" + strings.Join(steps, ", ") + "]\nto: {topic: out}"
}

func TestEnrich(t *testing.T) {
	const join = "join: sql, sql: 'SELECT o.id, e.n FROM original o JOIN enrichment e ON o.id = e.id', "
	for _, tc := range []struct{ name, steps, in, responses, want string }{
		{"wrapper", enrichStep(""), `{"id":1.10}`, `{"n":9007199254740993}`, `{"original":{"id":1.10},"enrichment":{"n":9007199254740993}}`},
		{"the response wins a clash", enrichStep("join: insert"), `{"id":1,"a":1,"b":2}`, `{"a":null,"c":3}`, `{"id":1,"a":null,"b":2,"c":3}`},
		{"a missing target is created", enrichStep("join: insert, at: /x/y"), `{"id":1}`, `{"a":2}`, `{"id":1,"x":{"y":{"a":2}}}`},
		{"a null adds nothing", enrichStep("join: insert, at: /x"), `{"id":1.0}`, `null`, `{"id":1.0}`},
		{"a scalar cannot be inserted", enrichStep("join: insert"), `{"id":1}`, `7`, `bad response {"id":1}`},
		{"a malformed response", enrichStep(""), `{"id":1}`, `{`, `bad response {"id":1}`},
		{"a timeout", enrichStep(""), `{"id":1}`, ``, `bad timeout {"id":1}`},
		{"a timeout passes", enrichStep("on_timeout: pass"), `{"id":1}`, ``, `{"original":{"id":1},"enrichment":null}`},
		{"a dead letter has the source's bytes", "{set: {/a: /id}}, " + enrichStep(""), `{"id":1}`, ``, `bad timeout {"id":1}`},
		{"unless a field is removed", "{remove: [/a]}, " + enrichStep(""), `{"id":1,"a":2}`, ``, `bad timeout `},
		{"each child has its own outcome", "{split: {path: /}}, " + enrichStep("join: insert"), `[{"id":1},{"id":2}]`, `{"a":1}`, `{"id":1,"a":1} bad timeout `},
		{"a bad child takes its siblings along", "{split: {path: /}}, " + enrichStep("match: {original: /id, response: /id}"), `[{"id":1},{}]`, `{}`, `bad join [{"id":1},{}]`},
		{"attributes pass through", "{partition: {p: /id}}, " + enrichStep("join: insert") + `, {set: {/p: "attribute('p')", /c: "attribute('correlation.id')"}}`,
			`{"id":1}`, `{}`, `{"id":1,"p":"1","c":"request-1"}`},
		{"a batch pairs by index", enrichStep("join: insert, batch: 2"), `{"id":1} {"id":2} {"id":3}`, `[{"a":1},null] [{"a":3}]`, `{"id":1,"a":1} {"id":2} {"id":3,"a":3}`},
		{"one bad pair of a batch", enrichStep("join: insert, batch: 2"), `{"id":1} {"id":2}`, `[5,{"a":2}]`, `bad response {"id":1} {"id":2,"a":2}`},
		{"a long reply", enrichStep("batch: 2"), `{"id":1} {"id":2}`, `[1,2,3]`, `bad response {"id":1} bad response {"id":2}`},
		{"a reply that is no list", enrichStep("batch: 2"), `{"id":1}`, `{}`, `bad response {"id":1}`},
		{"two steps", enrichStep("join: insert") + ", " + strings.Replace(enrichStep("batch: 5"), "name: e", "name: f", 1),
			`{"id":1} {"id":2}`, `{"a":1} {"a":2} [3,4]`, `{"original":{"id":1,"a":1},"enrichment":3} {"original":{"id":2,"a":2},"enrichment":4}`},
		{"sql gives a record for each row", enrichStep(join), `{"id":1} {"id":2}`, `[{"id":1,"n":1},{"id":1,"n":2}] []`, `{"id":1,"n":1} {"id":1,"n":2}`},
		{"sql over a batch", enrichStep(join + "batch: 3"), `{"id":1} {"id":2} {"id":3}`, `[{"id":3,"n":3},{"id":1,"n":1}]`, `{"id":1,"n":1} {"id":3,"n":3}`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var messages []*record.Message
			for value := range strings.FieldsSeq(tc.in) {
				messages = append(messages, message(value))
			}
			got := newRig(t, pipelineOf(fromJSON, tc.steps)).offline(&transcript{describe: valueOf}, strings.Fields(tc.responses), messages...)
			if got = strings.ReplaceAll(got, "\n", " "); got != tc.want {
				t.Errorf("\n got: %s\nwant: %s", got, tc.want)
			}
		})
	}
}

func TestRowsOfABatchKeepWhatIsTheirs(t *testing.T) {
	for query, want := range map[string]string{
		"SELECT id FROM original":            "a a {\"id\":1}\nb b {\"id\":2}",
		"SELECT count(*) AS n FROM original": `  {"n":2}`,
	} {
		r := newRig(t, pipelineOf(fromJSON, "{partition: {p: /p}}", enrichStep("batch: 2, join: sql, sql: '"+query+"'")))
		a, b := message(`{"id":1,"p":"a"}`), message(`{"id":2,"p":"b"}`)
		a.Key, b.Key = []byte("a"), []byte("b")
		describe := func(out Output) string { return fmt.Sprintf("%s %s %s", out.Key, out.Attributes[0].Text, valueOf(out)) }
		expect(t, r.offline(&transcript{describe: describe}, []string{"[]"}, a, b), want)
	}
}

func TestRequests(t *testing.T) {
	for _, tc := range []struct{ name, request, more, want string }{
		{"only the named fields leave", "", "", `ask request-1 [{correlation-id request-1}] {"id":1}` + "\n" + `ask request-2 [{correlation-id request-2}] {"id":2}`},
		{"under match the value is the id", "", "match: {original: /p, response: /p}", `ask a [{correlation-id a}] {"id":1}` + "\n" + `ask b [{correlation-id b}] {"id":2}`},
		{"a batch", "", "batch: 9", `ask request-1 [{correlation-id request-1}] [{"id":1},{"id":2}]`},
		{"a batch holds one address", `key: "${p}", headers: {correlation-id: null, re: "${correlation.id}"},`, "batch: 9",
			`ask a [{re request-1}] [{"id":1}]` + "\n" + `ask b [{re request-2}] [{"id":2}]`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			step := strings.Replace(enrichStep(tc.more), "request: {", "request: {"+tc.request, 1)
			first := message(`{"id":1,"p":"a"}`)
			first.Headers = []record.Header{{Key: "token", Value: []byte("private")}}
			viewer := &transcript{requests: true, describe: func(Output) string { return "" }}
			got := newRig(t, pipelineOf(fromJSON, "{partition: {p: /p}}", step)).offline(viewer, []string{"null", "null"}, first, message(`{"id":2,"p":"b"}`))
			expect(t, strings.TrimSpace(strings.ReplaceAll(got, "\n\n", "\n")), tc.want)
		})
	}
}

func TestEnrichedAvro(t *testing.T) {
	const schema = `{"type":"record","name":"Order","fields":[{"name":"id","type":"int"},{"name":"ssn","type":"string"},
		{"name":"total","type":{"type":"bytes","logicalType":"decimal","precision":6,"scale":2}}]}`
	responses := []string{`{"tier":"gold","score":1}`, `{"score":1.5,"tags":["a"]}`, `null`}
	for _, tc := range []struct{ name, steps, want string }{
		{"insert", "{remove: [/ssn]}, " + enrichStep("join: insert"), `{"id":1,"total":12.05,"tier":"gold","score":1}
{"id":1,"total":12.05,"tier":null,"score":1.5,"tags":["a"]}
{"id":1,"total":12.05}`},
		{"wrapper", enrichStep("") + ", {remove: [/original/ssn]}", `{"original":{"id":1,"total":12.05},"enrichment":{"tier":"gold","score":1}}
{"original":{"id":1,"total":12.05},"enrichment":{"tier":null,"score":1.5,"tags":["a"]}}
{"original":{"id":1,"total":12.05},"enrichment":null}`},
		{"sql", enrichStep("join: sql, sql: 'SELECT o.total, e.score FROM original o LEFT JOIN enrichment e'"), `{"total":12.05,"score":1}
{"total":12.05,"score":1.5}
{"total":12.05,"score":null}`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := newRig(t, pipelineOf("from: {topic: in}\n", strings.Replace(tc.steps, "request: {", "request: {format: avro, ", 1)))
			m := r.avroMessage(schema, `{"id":1,"ssn":"secret","total":12.05}`)
			describe := func(out Output) string {
				if _, err := avro.Text(out.Type.Schema); err != nil {
					return err.Error()
				}
				return valueOf(out)
			}
			expect(t, r.offline(&transcript{describe: describe}, responses, m, m, m), tc.want)
		})
	}
}

func TestAnInferredSchemaOnlyWidensAcrossReplicas(t *testing.T) {
	catalog, texts := memoryCatalog{}, map[string]bool{}
	var last string
	for _, value := range []record.Value{record.StringValue("a"), record.IntValue(1), {}, record.StringValue("b")} {
		replica, arena := inference{key: "k"}, new(record.Arena)
		schema, err := replica.schemaOf(t.Context(), catalog, arena.Build(record.Record, []record.Entry{{Name: "f", Value: value}}))
		if err == nil {
			last, err = avro.Text(schema)
		}
		if texts[last] = true; err != nil {
			t.Fatal(err)
		}
	}
	if len(texts) != 2 || !strings.Contains(last, `"type":["null","string","long"],"default":null`) {
		t.Errorf("got the schemas %v", texts)
	}
	expect(t, string(catalog["k"][1]), `{"record":true,"fields":[{"name":"f","scalars":[{"kind":6},{"kind":2}]}]}`)
}

// What version 1 stored must open in every later release.
func TestStoredVersion1(t *testing.T) {
	const (
		body     = "6f0402696e045280d7d3debe63010100026b01016802760101700131000d31206a736f6e202d206a736f6e0e7b226964223a312c226e223a317d087b226964223a317d"
		response = "6d0000087b2261223a327d"
	)
	r := newRig(t, pipelineOf(fromJSON, "{partition: {p: /id}}", "{set: {/n: /id}}", enrichStep("join: insert")))
	viewer := &transcript{describe: func(out Output) string {
		return fmt.Sprintf("%s %s %d %s %s", out.Key, out.Headers, out.Timestamp, out.Attributes[0].Text, valueOf(out))
	}}
	o, m := r.pipeline.NewOffline(t.Context(), nil, viewer), message(`{"id":1}`)
	m.Headers = []record.Header{{Key: "h", Value: []byte("v")}}
	effects, err := o.worker.Process(t.Context(), m)
	if err == nil {
		err = o.enricher.Carry(m, m.Offset, effects)
	}
	if err != nil {
		t.Fatal(err)
	}
	expect(t, fmt.Sprintf("%x %x", o.waiting[0].body, AppendResponse(nil, message(`{"a":2}`), false)), body+" "+response)

	storedBody, _ := hex.DecodeString(body)
	storedResponse, _ := hex.DecodeString(response)
	for _, response := range [][]byte{storedResponse, nil} {
		if err := o.enricher.Settle(0, storedBody, response, "id"); err != nil {
			t.Fatal(err)
		}
	}
	expect(t, strings.Join(viewer.lines, "\n"), `k [{h v}] 1709227800000 1 {"id":1,"n":1,"a":2}`+"\n"+`bad timeout {"id":1}`)
	for cut := range storedBody {
		if o.enricher.Settle(0, storedBody[:cut], storedResponse, "id") == nil {
			t.Errorf("the first %d bytes of a body were accepted", cut)
		}
	}
}

// echoHost keeps the last body, and drops all else.
type echoHost struct {
	offlineHost
	body []byte
}

func (*echoHost) Emit(*Origin, []Output) error          { return nil }
func (*echoHost) AppendID(dst []byte, _, _ int) []byte  { return append(dst, "id"...) }
func (h *echoHost) Keep(_ int, _ [][]byte, body []byte) { h.body = append(h.body[:0], body...) }

func BenchmarkEnrich(b *testing.B) {
	for _, fields := range []int{5, 25, 500} {
		b.Run(fmt.Sprint(fields, " fields"), func(b *testing.B) {
			r, host := newRig(b, pipelineOf(fromJSON, enrichStep("join: insert, at: /customer"))), new(echoHost)
			e := r.NewEnricher(b.Context(), "g", host, []Keeping{{memoryCatalog{}, maxBytes}})
			value := `{"id":1,"customer":{"name":"Ada"}`
			for i := range fields {
				value += fmt.Sprintf(`,"field%d":"some text"`, i)
			}
			m, response := message(value+"}"), AppendResponse(nil, message(`{"tier":"gold","score":12}`), false)
			b.ReportAllocs()
			for b.Loop() {
				effects, err := r.Process(b.Context(), m)
				if err != nil || e.Carry(m, m.Offset, effects) != nil || e.Settle(0, host.body, response, "id") != nil {
					b.Fatal("the join failed")
				}
			}
		})
	}
}
