package topology

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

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
