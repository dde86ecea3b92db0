package topology

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"partitioner/codec"
	"partitioner/codec/avro"
	"partitioner/codec/json"
	"partitioner/config"
	"partitioner/record"
	"partitioner/serde"
)

const fromJSON = "from: {topic: in, format: json}\n"

// parse reads one pipeline, given without its name and indentation.
func parse(t testing.TB, text string) *config.Pipeline {
	t.Helper()
	text = "pipelines:\n  - name: p\n    " + strings.ReplaceAll(strings.ReplaceAll(text, "\t", "  "), "\n", "\n    ")
	file, problems := config.Parse("test.yaml", []byte(text), config.Offline)
	if problems.Failed() {
		t.Fatalf("%v\n%s", problems, text)
	}
	return file.Pipelines[0]
}

// A rig is one worker of a pipeline, with a registry in memory.
type rig struct {
	*Worker
	t        testing.TB
	registry *serde.Sandbox
	encoders map[string]codec.Encoder
}

func newRig(t testing.TB, text string) *rig {
	t.Helper()
	return newRigOn(t, new(serde.Sandbox), text)
}

func newRigOn(t testing.TB, registry *serde.Sandbox, text string) *rig {
	t.Helper()
	pipeline, problems := Compile(parse(t, text), registry)
	if problems.Failed() {
		t.Fatalf("%v\n%s", problems, text)
	}
	return &rig{pipeline.NewWorker(), t, registry, map[string]codec.Encoder{}}
}

func message(value string) *record.Message {
	return &record.Message{Topic: "in", Partition: 2, Offset: 41, Timestamp: 1709227800000, Key: []byte("k"), Value: []byte(value)}
}

// avroMessage frames the record that plain JSON describes.
func (r *rig) avroMessage(schemaText, plain string) *record.Message {
	r.t.Helper()
	if r.encoders[schemaText] == nil {
		schema, err := avro.Parse(schemaText)
		if err != nil {
			r.t.Fatal(err)
		}
		r.encoders[schemaText] = avro.NewEncoder(schema)
	}
	v, err := json.Parse(new(record.Arena), []byte(plain))
	if err != nil {
		r.t.Fatal(err)
	}
	m := message("")
	if m.Value, err = r.encoders[schemaText].Append(r.registry.AvroPrefix(schemaText), v); err != nil {
		r.t.Fatal(err)
	}
	return m
}

func (r *rig) outputs(m *record.Message) []Output {
	r.t.Helper()
	effects, err := r.Process(r.t.Context(), m)
	if err != nil {
		r.t.Fatalf("%q: %v", m.Value, err)
	}
	return effects.Outputs
}

// show describes each output of a message on a line, or gives "bad REASON: MESSAGE".
func (r *rig) show(m *record.Message, describe func(Output) string) string {
	r.t.Helper()
	effects, err := r.Process(r.t.Context(), m)
	if fault, isBad := errors.AsType[*BadRecord](err); isBad && effects == nil {
		return fmt.Sprintf("bad %s: %s", fault.Reason, fault.Message)
	} else if err != nil {
		r.t.Fatal(err)
	}
	lines := make([]string, len(effects.Outputs))
	for i, out := range effects.Outputs {
		lines[i] = describe(out)
	}
	return strings.Join(lines, "\n")
}

// valueOf reads an output's bytes back as JSON.
func valueOf(out Output) string {
	text, err := out.Type.AppendJSON(nil, out.Value)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

func placeOf(out Output) string { return out.Topic + out.Directory }

func keyOf(out Output) string { return string(out.Key) }

// expect compares in full, except that a bad record's message need only start as wanted.
func expect(t testing.TB, got, want string) {
	t.Helper()
	if got != want && (!strings.HasPrefix(want, "bad ") || !strings.HasPrefix(got, want)) {
		t.Errorf("\n got: %s\nwant: %s", got, want)
	}
}
