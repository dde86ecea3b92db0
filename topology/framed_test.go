package topology

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"partitioner/internal/testorders"
	"partitioner/record"
	"partitioner/serde"
)

func TestEditsUnderSchemasThatAreNeverDerived(t *testing.T) {
	proto := sr.Schema{Type: sr.TypeProtobuf, Schema: `syntax = "proto3";
		message Order { int64 id = 1; string ssn = 2; repeated Line lines = 3; } message Line { int64 id = 1; }`}
	const protoOrder = "\x00\x08\x07\x12\x06SECRET\x1a\x02\x08\x09\x4a\x06SECRET" // field 9 is not declared
	open := sr.Schema{Type: sr.TypeJSON, Schema: `{"required":["id"],"properties":{"id":{"type":"integer"},"ssn":{"type":"string"},
		"home":{"properties":{"zip":{"type":"string"}}}}}`}
	const openOrder = `{"id":7,"ssn":"SECRET","home":{"zip":"1","undeclared":"SECRET"},"undeclared":"SECRET"}`
	for _, tc := range []struct {
		schema                  sr.Schema
		payload, step, to, want string
	}{
		{proto, protoOrder, "keep: [/id]", "", `{"id":7,"ssn":"","lines":[]}`},
		{proto, protoOrder, "keep: [/id]", "format: avro", `{"id":7}`},
		{proto, protoOrder, "remove: [/ssn]", "format: json", `{"id":7,"lines":[{"id":9}]}`},
		{proto, protoOrder, "set: {/n: {value: 1}}", "", `it has no field /n; set "schema"`},
		{proto, protoOrder, "split: {path: /lines}", "", `set "schema"`},
		{proto, protoOrder, "split: {path: /lines}", "format: avro", `{"id":9}`},
		{open, openOrder, "keep: [/id, /home/zip]", "", `{"id":7,"home":{"zip":"1"}}`},
		{open, openOrder, "keep: [/id, /home/zip]", "format: avro", `{"id":7,"home":{"zip":"1"}}`},
		{open, openOrder, "remove: [/ssn, {path: //undeclared, optional: true}]", "", `{"id":7,"home":{"zip":"1"}}`},
		{open, openOrder, "remove: [/id]", "", `it requires /id; set "schema"`},
		{open, openOrder, "set: {/id: /ssn}", "", "#/properties/id wants integer"},
		{open, openOrder, "remove: [/ssn]", "format: avro", "is not in the schema"},
	} {
		r := newRig(t, fmt.Sprintf("from: {topic: in}\nsteps: [{%s}]\nto: {topic: out, %s}", tc.step, tc.to))
		id, _ := r.registry.Register(t.Context(), serde.Registration{Schema: &serde.Definition{Schema: tc.schema}})
		effects, err := r.Process(t.Context(), message(string(binary.BigEndian.AppendUint32([]byte{0}, uint32(id)))+tc.payload))
		got := fmt.Sprint(err)
		if err == nil {
			out := effects.Outputs[0]
			shown, _ := out.Type.AppendJSON(nil, out.Value)
			got = fmt.Sprintf("%s from %q", shown, out.Value)
		}
		if !strings.Contains(got, tc.want) || strings.Contains(got, "SECRET") {
			t.Errorf("%s, %s to {%s}\n got: %s\nwant: %s", tc.schema.Type, tc.step, tc.to, got, tc.want)
		}
	}
}

// BenchmarkRouteByFormat routes the same orders, written in Protobuf and in Avro.
func BenchmarkRouteByFormat(b *testing.B) {
	schema := filepath.Join(b.TempDir(), "order.proto")
	if err := os.WriteFile(schema, []byte(testorders.Proto), 0o600); err != nil {
		b.Fatal(err)
	}
	toProtobuf := newRig(b, fmt.Sprintf("from: {topic: in, format: json}\nto: {topic: protobuf, schema: {file: %q}}", schema))
	toAvro := newRigOn(b, toProtobuf.registry, "from: {topic: in}\nto: {topic: avro, format: avro}")
	messages := map[string][]*record.Message{}
	for id := range 1000 {
		m := message(string(toProtobuf.outputs(message(testorders.JSON(id)))[0].Value))
		messages["protobuf"], messages["avro"] = append(messages["protobuf"], m), append(messages["avro"], message(string(toAvro.outputs(m)[0].Value)))
	}
	r := newRigOn(b, toProtobuf.registry, `from: {topic: in}
steps: [{partition: {day: "format(/created_at, 'yyyy-MM-dd')"}}]
to: {topic: "out.${day}"}`)
	for format, messages := range messages {
		b.Run(format, func(b *testing.B) {
			ctx := b.Context()
			for n := 0; b.Loop(); n++ {
				if _, err := r.Process(ctx, messages[n%len(messages)]); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
