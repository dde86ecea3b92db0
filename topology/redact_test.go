package topology

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"partitioner/record"
	"partitioner/serde"
)

const marker = "MARKER-7731"

// everything is all that leaves a worker for topics, files, state, logs and pages.
func (r *rig) everything(m *record.Message) string {
	return r.show(m, func(out Output) string {
		return fmt.Sprintf("%s %s %s %s %s", placeOf(out), out.Key, out.Headers, out.Value, out.Attributes.Group())
	})
}

func TestRemovedValuesReachNothing(t *testing.T) {
	const good = `{"id":1,"c":{"ssn":"` + marker + `"},"l":[{"n":0}]}`
	inputs := []string{good, good[:len(good)-1], good + marker, marker, `"` + marker, `{"c":{"ssn":` + marker + `}}`,
		`{"c":{"ssn":"` + marker + `","ssn":1}}`, `{"c":{},"c":{"ssn":"` + marker + `"}}`, `{"c":{"ssn":"` + marker + `\x"}}`}
	for _, prune := range []string{"{remove: [/c/ssn]}", "{remove: [//ssn]}", "{keep: [/id, /l]}"} {
		for _, pipeline := range []string{
			"steps: [%s]\nto: {topic: out}",
			"steps: [%s, {split: {path: /l, include_paths: [/c], null_safe: true}}]\nto: {topic: out}",
			"steps: [%s, {set: {/all: escapeJson(/), /s: {script: 'toJSON(record)'}}}]\nto: {topic: out}",
			"steps: [%s, {split: {path: /id}}]\nto: {topic: out}",
			"steps: [{filter: {script: 'int(record.c.ssn) > 0'}}, %s]\nto: {topic: out}",
			"steps: [{filter: {script: 'date(record.c.ssn) > now()'}}, %s]\nto: {topic: out}",
			"steps: [{filter: \"format(/c/ssn, 'yyyy')\"}, %s]\nto: {topic: out}",
			"steps: [{filter: 'toNumber(/c/ssn) > 1'}, %s]\nto: {topic: out}",
			"steps: [{set: {/c/ssn/x: /id}}, %s]\nto: {topic: out}",
			"steps: [{partition: {a: /c/ssn}}, %s]\nto: {topic: out, partition_by: '${a}'}",
			"steps: [{partition: {a: toUpperCase(/c/ssn), b: attribute('a')}}, %s]\nto: {topic: out, partition: '${b}'}",
			"steps: [{partition: {a: escapeJson(/c), b: {script: record}}}, %s]\nto: {topic: out, partition_by: '${a}${b}'}",
			"steps: [{partition: {a: /c/ssn}}, %s]\nto: {topic: out, node: '${a}', nodes: {ash: [0]}}",
			"steps: [{partition: {a: /c/ssn}}, %s]\nto: {topic: '${a}.dead-letters'}",
		} {
			r := newRig(t, fromJSON+fmt.Sprintf(pipeline, prune))
			if !r.pipeline.Redacts() {
				t.Errorf("%s does not redact", prune)
			}
			for _, in := range inputs {
				if got := r.everything(message(in)); got == "" || strings.Contains(got, marker) {
					t.Errorf("%s with %s\non %s\ngives %q", pipeline, prune, in, got)
				}
			}
		}
	}
}

func TestOtherPipelinesSayWhatFailed(t *testing.T) {
	r := newRig(t, fromJSON+"steps: [{filter: {script: 'int(record.a) > 0'}}]\nto: {topic: out}")
	if got := r.everything(message(`{"a":"` + marker + `"}`)); r.pipeline.Redacts() || !strings.Contains(got, marker) {
		t.Errorf("got %q", got)
	}
}

func TestGroupsShowWhatIsNotRemoved(t *testing.T) {
	r := newRig(t, fromJSON+`steps: [{partition: {state: /c/state, day: "format(/at, 'yyyy')", who: /c/ssn}}, {remove: [/c/ssn]}]
to: {topic: '${state}.${day}', partition_by: '${who}'}`)
	group := r.outputs(message(`{"at":0,"c":{"state":"OR","ssn":"1"}}`))[0].Attributes.Group()
	if !strings.HasPrefix(group, "state=OR day=1970 who=#") {
		t.Errorf("got %q", group)
	}
}

func TestRemovedValuesLeaveAvroAndItsSchema(t *testing.T) {
	const schema = `{"type":"record","name":"R","fields":[
		{"name":"c","default":{"ssn":"` + marker + `","name":"nobody"},"type":{"type":"record","name":"C","fields":[
			{"name":"ssn","type":"string","default":"` + marker + `"},{"name":"name","type":"string"}]}},
		{"name":"tags","type":{"type":"map","values":"string"},"default":{"ssn":"` + marker + `"}}]}`
	for _, prune := range []string{"remove: [//ssn]", "remove: [/c/ssn, /tags/ssn]", "keep: [/c/name, /tags/other]"} {
		r := newRig(t, "from: {topic: in}\n"+oneStep(prune))
		m := r.avroMessage(schema, `{"c":{"ssn":"`+marker+`","name":"Ada"},"tags":{"ssn":"`+marker+`"}}`)
		out := r.outputs(m)[0]
		expect(t, valueOf(out), `{"c":{"name":"Ada"},"tags":{}}`)
		if text := r.schemaOf(out); strings.Contains(text, marker) || !strings.Contains(text, `"default":{"name":"nobody"}`) {
			t.Errorf("%s: the schema is %s", prune, text)
		}
		for m.Value = m.Value[:len(m.Value)-1]; len(m.Value) > 0; m.Value = m.Value[:len(m.Value)-1] {
			if got := r.everything(m); !strings.HasPrefix(got, "bad decode") || strings.Contains(got, "MARK") {
				t.Errorf("got %q", got)
			}
		}
	}
}

func TestFieldsThatTheSchemaDoesNotDeclare(t *testing.T) {
	const frame = "\x00\x00\x00\x00\x01"
	proto := sr.Schema{Type: sr.TypeProtobuf, Schema: `syntax = "proto3"; message M { string id = 1; string ssn = 2; }`}
	open := sr.Schema{Type: sr.TypeJSON, Schema: `{"type":"object","properties":{"id":{"type":"string"},"ssn":{"type":"string"}}}`}
	for _, tc := range []struct {
		schema          sr.Schema
		steps, in, want string
	}{
		{proto, "remove: [/ssn]", "\x00\x0a\x01a\x12\x01s\x1a\x01u", "\x00\x0a\x01a\x1a\x01u"},
		{proto, "keep: [/id, /ssn]", "\x00\x0a\x01a\x12\x01s\x1a\x01u", "\x00\x0a\x01a\x12\x01s"},
		{open, "remove: [//ssn]", `{"id":"a","ssn":"s","new":{"ssn":"s","n":null}}`, `{"id":"a","new":{"n":null}}`},
		{open, "keep: [/id]", `{"id":"a","ssn":"s","new":"u"}`, `{"id":"a"}`},
		{open, "remove: [//ssn]", `{"id":"a","new":null}`, `{"id":"a","new":null}`},
	} {
		r := newRigOn(t, &serde.Sandbox{Live: &oneSchema{schema: tc.schema}}, "from: {topic: in}\n"+oneStep(tc.steps))
		expect(t, r.show(message(frame+tc.in), func(out Output) string { return string(out.Value[len(frame):]) }), tc.want)
	}
}

func TestForksCarryNoRemovedValueThatIsNotNeeded(t *testing.T) {
	r := newRig(t, fromJSON+`steps:
- partition: {used: /ssn, spent: /ssn}
- filter: attribute('spent')
- remove: [/ssn]
- enrich: {name: e, request: {topic: q, fields: {id: /id}}, response: {topic: a}}
to: {topic: out, partition_by: '${used}'}`)
	effects, err := r.Process(t.Context(), message(`{"ssn":"1"}`))
	if err != nil {
		t.Fatal(err)
	}
	if attributes := effects.Forks[0].Attributes; attributes.find("used").Text != "1" || attributes.find("spent").Text != "" {
		t.Errorf("got %+v", attributes)
	}
}
