package serde_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"partitioner/record"
	"partitioner/serde"
)

var (
	avroUser       = record.Message{Value: framed(avroID, userBytes)}
	protobufUser   = record.Message{Value: framed(protobufID, "\x00"+userProtoBytes)}
	jsonSchemaUser = record.Message{Value: framed(jsonSchemaID, userJSON)}
	jsonUser       = record.Message{Value: []byte(userJSON)}
)

func TestEveryFormatConvertsToEveryOther(t *testing.T) {
	for to, want := range map[string][]byte{
		"format: json":                       jsonUser.Value,
		"format: json, schema: user.json":    jsonUser.Value,
		"format: csv":                        []byte("id,ssn\n7,x"),
		"format: csv, columns: [ssn, id]":    []byte("x,7"),
		"schema: user.avsc":                  avroUser.Value,
		"schema: avro.json":                  avroUser.Value,
		"format: avro, schema: in-value":     avroUser.Value,
		"schema: user.proto":                 protobufUser.Value,
		"schema: users-proto":                protobufUser.Value,
		"schema: user.json":                  jsonSchemaUser.Value,
		"format: registry, schema: in-value": avroUser.Value,
	} {
		registry := newRig(t, "", to)
		for r, messages := range map[*rig][]record.Message{
			registry:                      {avroUser, protobufUser, jsonSchemaUser},
			newRig(t, "format: json", to): {jsonUser},
			newRig(t, `format: grok, grok: ["%{INT:id:int} %{WORD:ssn}"]`, to): {{Value: []byte("7 x")}},
		} {
			for _, m := range messages {
				if out, err := r.pass(m, nil); !bytes.Equal(out.Value, want) {
					t.Errorf("%q to {%s}: got %q, %v", m.Value, to, out.Value, err)
				}
			}
		}
	}
}

func TestEdits(t *testing.T) {
	long := &record.Schema{Kind: record.Int}
	for _, tc := range []struct {
		name, to      string
		m             record.Message
		change        edit
		json, refusal string
	}{
		{"Avro is derived", "", avroUser, remove("ssn"), `{"id":7}`, ""},
		{"Avro of no known type", "", avroUser, add("n", nil), "", `set "schema"`},
		{"Protobuf clears", "", protobufUser, remove("ssn"), `{"id":7,"ssn":""}`, ""},
		{"Protobuf has no room", "", protobufUser, add("n", long), "", `it has no field /n; set "schema"`},
		{"Protobuf as Avro", "format: avro", protobufUser, add("n", long), `{"id":7,"ssn":"x","n":1}`, ""},
		{"JSON Schema allows it", "", jsonSchemaUser, remove("ssn"), `{"id":7}`, ""},
		{"JSON Schema requires it", "", jsonSchemaUser, remove("id"), "", `it requires /id; set "schema"`},
		{"JSON Schema as Avro", "format: avro", jsonSchemaUser, remove("id"), `{"ssn":"x"}`, ""},
		{"Avro as Protobuf", "format: protobuf", avroUser, nil, "", `"schema"`},
	} {
		fake := newFake(t)
		r, problems := compile(t, connect(t, fake), "", tc.to)
		if problems.Failed() {
			t.Errorf("%s: %v", tc.name, problems)
			continue
		}
		out, err := r.pass(tc.m, tc.change)
		if tc.refusal != "" {
			if reason(err) != serde.Unwritable || !strings.Contains(err.Error(), tc.refusal) || fake.SubjectExists("out-value") {
				t.Errorf("%s: got %v, want %q", tc.name, err, tc.refusal)
			}
			continue
		}
		if err != nil {
			t.Errorf("%s: %v", tc.name, err)
			continue
		}
		registered, _ := fake.GetSchema("out-value", 1)
		reader, _ := compile(t, connect(t, fake), "", "format: json")
		if back := reader.mustPass(out.Message, nil); back.json != tc.json || !bytes.HasPrefix(out.Value, framed(registered.ID, "")) {
			t.Errorf("%s: read back %s from %q", tc.name, back.json, out.Value)
		}
	}
}

func TestMisfitsShowBeforeAnyRecord(t *testing.T) {
	for to, want := range map[string]string{
		"schema: user.avsc": "/n", "schema: user.proto": "/n", "format: text": "/id", "format: csv, columns: [id, n]": "/ssn",
		"": "<nil>", "format: json": "<nil>", "format: csv": "<nil>",
	} {
		r := newRig(t, "", to)
		rows, read, _ := r.in.Read(t.Context(), nil, new(record.Arena), &avroUser)
		_, schema := add("n", &record.Schema{Kind: record.Int})(rows[0], read.Schema)
		binding, err := r.out.Bind(t.Context(), read, schema, true)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(binding.Misfit()); !strings.Contains(got, want) {
			t.Errorf("{%s}: got %s, want %s", to, got, want)
		}
	}
}

func TestRowsKeepTheirBytesOnlyWhenAlone(t *testing.T) {
	for _, tc := range []struct{ from, to, value, want string }{
		{"format: csv", "", "\"id\",n\r\n007,\"a\"\r\n", "\"id\",n\r\n007,\"a\"\r\n"},
		{"format: csv", "", "id,n\n1,a\n2,b", "id,n\n1,a"},
		{"format: csv", `delimiter: ";"`, "id,n\n1,a", "id;n\n1;a"},
		{`format: csv, columns: [id, n], delimiter: "|"`, "", "1|a\n2|b", "1|a"},
		{"format: text", "", "\nb", ""},
		{`format: grok, grok: ["%{WORD:w}"]`, "", "a", `{"w":"a"}`},
	} {
		if out := newRig(t, tc.from, tc.to).mustPass(record.Message{Value: []byte(tc.value)}, nil); string(out.Value) != tc.want || out.Value == nil {
			t.Errorf("%q from {%s} to {%s}: got %q", tc.value, tc.from, tc.to, out.Value)
		}
	}
}

func TestProblemsThatNeedNoRegistry(t *testing.T) {
	for _, tc := range []struct{ from, to, want string }{
		{"format: json", "format: avro", "schema"},
		{"format: csv", "format: registry", "schema"},
		{"format: text", "format: protobuf", "schema"},
		{"", "format: protobuf, schema: user.avsc", "the schema is avro, and the format is protobuf"},
		{"", "schema: broken.avsc", "nonesuch"},
		{"", "schema: {file: user.proto, message: Absent}", "Absent"},
		{"", "format: csv, schema: in-value", "schema"},
		{`format: grok, grok: ["%{ABSENT:a}"]`, "", "ABSENT"},
	} {
		_, problems := compile(t, new(serde.Sandbox), tc.from, tc.to)
		if len(problems) != 1 || !strings.Contains(problems[0].String(), tc.want) || problems[0].Pos.Line == 0 {
			t.Errorf("from {%s} to {%s}: got %v, want %q", tc.from, tc.to, problems, tc.want)
		}
	}
}

func TestSubjectStrategies(t *testing.T) {
	for strategy, subjects := range map[string][]string{
		"topic": {"out-value", "out-key"}, "record": {"shop.User", "User", "out-key"}, "topic_record": {"out-shop.User", "out-User", "out-key"},
	} {
		r := newRig(t, "", "subject_strategy: "+strategy)
		for _, m := range []record.Message{avroUser, protobufUser, jsonSchemaUser} {
			m.Key = framed(stringID, "\x02k")
			r.mustPass(m, nil)
		}
		for _, subject := range subjects {
			if !r.fake.SubjectExists(subject) || r.fake.SubjectExists("out-value") != (strategy == "topic") {
				t.Errorf("%s: %s is missing, or out-value is not", strategy, subject)
			}
		}
	}
}

func TestWithoutRegisteringAnEquivalentVersionIsUsed(t *testing.T) {
	r := newRig(t, "", "register: false")
	if out := r.mustPass(avroUser, nil); !bytes.Equal(out.Value, avroUser.Value) {
		t.Errorf("untouched: got %q", out.Value)
	}
	register := func(field string) int {
		id, _, _ := r.fake.RegisterSchema("out-value", sr.Schema{Schema: `{"type":"record","name":"Public","doc":"d","fields":[` + field + `]}`})
		return id
	}
	register(`{"name":"other","type":"long"}`)
	if _, err := r.pass(avroUser, remove("ssn")); reason(err) != "" || !strings.Contains(fmt.Sprint(err), `"out-value"`) {
		t.Errorf("with no version that fits: got %v, want a wait that names the subject", err)
	}
	id := register(`{"name":"id","type":"long"}`)
	register(`{"name":"id","type":"string"}`)
	if out := r.mustPass(avroUser, remove("ssn")); !bytes.Equal(out.Value, framed(id, "\x0e")) {
		t.Errorf("got %q, want id %d", out.Value, id)
	}
}

func TestAnotherIDReframesTheValue(t *testing.T) {
	r := newRig(t, "", "")
	r.fake.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
		if request.Method == http.MethodPost {
			fmt.Fprint(w, `{"id":77}`)
		}
		return request.Method == http.MethodPost
	})
	if out := r.mustPass(protobufUser, nil); !bytes.Equal(out.Value, framed(77, "\x00"+userProtoBytes)) {
		t.Errorf("got %q", out.Value)
	}
}

func TestSchemaHeadersAgreeWithWhatIsWritten(t *testing.T) {
	for _, tc := range []struct {
		to                  string
		change              edit
		key, value, headers string
	}{
		{"", nil, "\x02k", userBytes, "__key_schema_id trace __value_schema_id"},
		{"", remove("ssn"), "\x02k", string(framed(stringID+1, "\x0e")), "__key_schema_id trace"},
		{"format: json", nil, "\x02k", userJSON, "__key_schema_id trace"},
		{`key: "${kafka.key}"`, nil, "\x02k", userBytes, "__key_schema_id trace __value_schema_id"},
		{"key: new", nil, "\x02k", userBytes, "trace __value_schema_id"},
		{"headers: false", nil, string(framed(stringID, "\x02k")), string(avroUser.Value), ""},
	} {
		r := newRig(t, "", tc.to)
		headers := []record.Header{r.guidHeader("key", "in-key", ""), {Key: "trace"}, r.guidHeader("value", "in-value", "")}
		out := r.mustPass(record.Message{Key: []byte("\x02k"), Value: []byte(userBytes), Headers: headers}, tc.change)
		var names []string
		for _, header := range out.Headers {
			names = append(names, header.Key)
		}
		if string(out.Key) != tc.key || string(out.Value) != tc.value || strings.Join(names, " ") != tc.headers || headers[1].Key != "trace" {
			t.Errorf("{%s}: got key %q, value %q and headers %v", tc.to, out.Key, out.Value, names)
		}
		if r.fake.SubjectExists("out-key") == (tc.to == "key: new") {
			t.Errorf("{%s}: out-key exists: %v", tc.to, r.fake.SubjectExists("out-key"))
		}
	}
}

func TestKeysThatPassThrough(t *testing.T) {
	for _, tc := range []struct {
		name, from string
		key, value []byte
		registered bool
	}{
		{"framed", "", framed(stringID, "\x02k"), avroUser.Value, true},
		{"framed, of a tombstone", "", framed(stringID, "\x02k"), nil, true},
		{"framed, beside JSON", "format: json", framed(stringID, "\x02k"), jsonUser.Value, true},
		{"declared, under any subject", "key_format: registry", avroUser.Value, avroUser.Value, true},
		{"declared as text", "key_format: text", framed(stringID, "\x02k"), avroUser.Value, false},
		{"a small long", "", binary.BigEndian.AppendUint64(nil, 42), avroUser.Value, false},
		{"a long that a value's schema decodes", "", avroUser.Value, avroUser.Value, false},
		{"a long with a key schema's id", "", framed(stringID, "\x7f\x00\x00"), avroUser.Value, false},
		{"an unknown id", "", framed(99, "abc"), avroUser.Value, false},
	} {
		r := newRig(t, tc.from, "")
		out := r.mustPass(record.Message{Key: tc.key, Value: tc.value}, nil)
		if !bytes.Equal(out.Key, tc.key) || (out.Value == nil) != (tc.value == nil) || r.fake.SubjectExists("out-key") != tc.registered {
			t.Errorf("%s: got key %q, value %q, registered: %v", tc.name, out.Key, out.Value, r.fake.SubjectExists("out-key"))
		}
	}
}

func TestBinaryKeysCostFewCalls(t *testing.T) {
	r := newRig(t, "format: json", "")
	var calls atomic.Int32
	r.fake.Intercept(func(http.ResponseWriter, *http.Request) bool { calls.Add(1); return false })
	for id := range 5000 {
		r.mustPass(record.Message{Key: framed(1000+id, "abc"), Value: jsonUser.Value}, nil)
	}
	if calls.Load() > 100 {
		t.Errorf("%d calls for 5,000 keys", calls.Load())
	}
}
