package serde_test

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"partitioner/config"
	"partitioner/internal/outage"
	"partitioner/record"
	"partitioner/registry"
	"partitioner/serde"
)

const (
	userSchema = `{"type":"record","name":"User","namespace":"shop","fields":[{"name":"id","type":"long"},{"name":"ssn","type":"string"}]}`
	userBytes  = "\x0e\x02x"
	userJSON   = `{"id":7,"ssn":"x"}`

	userJSONSchema = `{"title":"User","properties":{"id":{"type":"integer"},"ssn":{"type":"string"}},"required":["id"],"additionalProperties":false}`
	userProto      = `syntax = "proto3"; package shop; message User { int64 id = 1; string ssn = 2; }
		message Outer { message Inner { string note = 1; } Inner inner = 1; }`
	userProtoBytes = "\x08\x07\x12\x01x"
)

// The ids that every rig's registry has.
const (
	avroID = iota + 1
	jsonSchemaID
	protobufID
	stringID
)

// A rig drives an Input and an Output as a topology does.
type rig struct {
	testing.TB
	fake *srfake.Registry
	in   *serde.Input
	out  *serde.Output
	to   *config.Destination
}

func newFake(t testing.TB) *srfake.Registry {
	fake := srfake.New()
	t.Cleanup(fake.Close)
	for i, schema := range []sr.Schema{
		{Schema: userSchema}, {Schema: userJSONSchema, Type: sr.TypeJSON}, {Schema: userProto, Type: sr.TypeProtobuf}, {Schema: `"string"`},
	} {
		if id, _, err := fake.RegisterSchema([]string{"in-value", "users-json", "users-proto", "in-key"}[i], schema); id != i+1 || err != nil {
			t.Fatal(id, err)
		}
	}
	return fake
}

func connect(t testing.TB, fake *srfake.Registry) serde.Registry {
	client, err := registry.Open(&config.Registry{URLs: []string{fake.URL()}})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// newRig takes more keys for `from` and `to`, each in YAML's one-line style.
func newRig(t testing.TB, from, to string) *rig {
	t.Helper()
	fake := newFake(t)
	r, problems := compile(t, connect(t, fake), from, to)
	if problems.Failed() {
		t.Fatal(problems)
	}
	r.fake = fake
	return r
}

func compile(t testing.TB, registry serde.Registry, from, to string) (*rig, config.Problems) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{
		"user.avsc": userSchema, "avro.json": userSchema, "user.json": userJSONSchema, "user.proto": userProto, "broken.avsc": `{"type":"nonesuch"}`,
		"c.yaml": fmt.Sprintf("pipelines:\n- name: p\n  from: {topic: in, %s}\n  to: {topic: out, %s}\n", from, to),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	file, problems := config.Load(filepath.Join(dir, "c.yaml"), config.Offline)
	if problems.Failed() {
		return nil, problems
	}
	r := &rig{TB: t, to: file.Pipelines[0].To[0]}
	if r.in, problems = serde.NewInput(&file.Pipelines[0].From, registry); !problems.Failed() {
		r.out, problems = serde.NewOutput(r.to, r.in)
	}
	return r, problems
}

func framed(id int, payload string) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(id)), payload...)
}

func (r *rig) guidHeader(part, subject, indexes string) record.Header {
	schema, _ := r.fake.GetSchema(subject, 1)
	guid, err := hex.DecodeString("01" + strings.ReplaceAll(schema.GUID, "-", ""))
	if err != nil {
		r.Fatal(err)
	}
	return record.Header{Key: "__" + part + "_schema_id", Value: append(guid, indexes...)}
}

// An edit stands for the steps.
type edit func(record.Value, *record.Schema) (record.Value, *record.Schema)

func remove(name string) edit {
	return func(v record.Value, s *record.Schema) (record.Value, *record.Schema) {
		if s != nil {
			derived := *s
			derived.Fields = nil
			for _, field := range s.Fields {
				if field.Name != name {
					derived.Fields = append(derived.Fields, field)
				}
			}
			s = &derived
		}
		return new(record.Arena).Patch(v, []record.Change{{Op: record.Drop, Name: name}}), s
	}
}

func add(name string, kind *record.Schema) edit {
	return func(v record.Value, s *record.Schema) (record.Value, *record.Schema) {
		derived := *s
		derived.Fields = append(s.Fields[:len(s.Fields):len(s.Fields)], record.Field{Name: name, Type: kind})
		return new(record.Arena).Patch(v, []record.Change{{Op: record.Add, Name: name, Value: record.IntValue(1)}}), &derived
	}
}

// written is an output message, and its value as JSON.
type written struct {
	record.Message
	json string
}

// pass takes the first record of a message to the topic "out". change may be nil.
func (r *rig) pass(m record.Message, change edit) (written, error) {
	m.Topic = "in"
	if m.Value == nil {
		return r.write(m, nil, record.Value{}, nil)
	}
	rows, t, err := r.in.Read(r.Context(), nil, new(record.Arena), &m)
	if err != nil {
		return written{}, err
	}
	return r.write(m, t, rows[0], change)
}

func (r *rig) write(m record.Message, t *serde.Type, v record.Value, change edit) (out written, err error) {
	ctx := outage.Impatient(r.Context())
	var schema *record.Schema
	if change != nil {
		v, schema = change(v, t.Schema)
	}
	binding, err := r.out.Bind(ctx, t, schema, change != nil)
	if err != nil {
		return out, err
	}
	writer, err := binding.Writer(ctx, "out")
	if err != nil {
		return out, err
	}
	if out.Key = m.Key; !r.to.Headers.DropAll {
		out.Headers = m.Headers
	}
	if err := writer.Write(ctx, new(serde.Scratch), &m, v, &out.Message); err != nil {
		return out, err
	}
	shown, _ := writer.Type().AppendJSON(nil, out.Value) // empty for a string that is not UTF-8
	out.json = string(shown)
	return out, nil
}

func (r *rig) mustPass(m record.Message, change edit) written {
	r.Helper()
	out, err := r.pass(m, change)
	if err != nil {
		r.Fatal(err)
	}
	return out
}

func reason(err error) serde.Reason {
	if bad, ok := errors.AsType[*serde.BadData](err); ok {
		return bad.Reason
	}
	return ""
}
