package serde_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"partitioner/config"
	"partitioner/record"
	"partitioner/serde"
)

func TestFraming(t *testing.T) {
	r := newRig(t, "", "")
	header := func(value string) []record.Header {
		return []record.Header{{Key: "__value_schema_id", Value: []byte(value)}}
	}
	for _, tc := range []struct {
		name    string
		value   []byte
		headers []record.Header
		json    string
		reason  serde.Reason
	}{
		{"GUID in a header", []byte(userBytes), []record.Header{r.guidHeader("value", "in-value", "")}, userJSON, ""},
		{"prefix", framed(avroID, userBytes), nil, userJSON, ""},
		{"id in a header", []byte(userBytes), header(string(framed(avroID, ""))), userJSON, ""},
		{"cut short", []byte{0, 0, 1}, nil, "", serde.Malformed},
		{"no bytes", []byte{}, nil, "", serde.Malformed},
		{"unknown id", framed(99, userBytes), nil, "", serde.UnknownSchema},
		{"unknown id with a known low byte", framed(256+avroID, userBytes), nil, "", serde.UnknownSchema},
		{"negative id", framed(-1, userBytes), nil, "", serde.UnknownSchema},
		{"unknown GUID", []byte(userBytes), header("\x01" + strings.Repeat("x", 16)), "", serde.UnknownSchema},
		{"short GUID", []byte(userBytes), header("\x01xxxxx"), "", serde.Malformed},
		{"plain JSON", []byte(userJSON), nil, "", serde.Malformed},
		{"bad payload", framed(avroID, "\x0e\x7f"), nil, "", serde.Malformed},
		{"JSON Schema", framed(jsonSchemaID, userJSON), nil, userJSON, ""},
		{"indexes 00", framed(protobufID, "\x00"+userProtoBytes), nil, userJSON, ""},
		{"indexes 02 00", framed(protobufID, "\x02\x00"+userProtoBytes), nil, userJSON, ""},
		{"indexes 04 02 00", framed(protobufID, "\x04\x02\x00\x0a\x01n"), nil, `{"note":"n"}`, ""},
		{"indexes in a header", []byte("\x0a\x01n"), []record.Header{r.guidHeader("value", "users-proto", "\x04\x02\x00")}, `{"note":"n"}`, ""},
		{"indexes 02 01", framed(protobufID, "\x02\x01"), nil, "", serde.Malformed},
		{"indexes 02 0a", framed(protobufID, "\x02\x0a"), nil, "", serde.Malformed},
		{"no indexes", framed(protobufID, ""), nil, "", serde.Malformed},
		{"2^40 indexes", framed(protobufID, "\x80\x80\x80\x80\x80\x40"), nil, "", serde.Malformed},
	} {
		for range 2 { // the second finds the Type interned
			out, err := r.pass(record.Message{Value: tc.value, Headers: tc.headers}, nil)
			if reason(err) != tc.reason || out.json != tc.json {
				t.Errorf("%s: got %s, %v", tc.name, out.json, err)
			}
			if err == nil && (!bytes.Equal(out.Value, tc.value) || len(out.Headers) != len(tc.headers)) {
				t.Errorf("%s: became %q with %v", tc.name, out.Value, out.Headers)
			}
		}
	}
}

func TestAvroReferencesAreReadAndRegisteredAtTheirVersion(t *testing.T) {
	r := newRig(t, "", "")
	register := func(name, fields string, references ...string) int {
		schema := sr.Schema{Schema: fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, fields)}
		for _, reference := range references {
			schema.References = append(schema.References, sr.SchemaReference{Name: reference, Subject: reference, Version: 1})
		}
		id, _, err := r.fake.RegisterSchema(name, schema)
		if err != nil {
			t.Fatal(err)
		}
		return id
	}
	register("Address", `{"name":"zip","type":"int"}`)
	register("Address", `{"name":"city","type":"string"}`)
	register("Buyer", `{"name":"home","type":"Address"}`, "Address")
	register("Shop", `{"name":"site","type":"Address"}`, "Address")
	order := record.Message{Value: framed(register("Order", `{"name":"buyer","type":"Buyer"},{"name":"shop","type":"Shop"}`, "Buyer", "Shop"), "\x02\x04")}

	if out := r.mustPass(order, nil); out.json != `{"buyer":{"home":{"zip":1}},"shop":{"site":{"zip":2}}}` || !bytes.Equal(out.Value, order.Value) {
		t.Errorf("untouched: got %s as %q", out.json, out.Value)
	}
	if registered, _ := r.fake.GetSchema("out-value", 1); len(registered.References) != 2 {
		t.Errorf("registered %+v", registered)
	}
	if out := r.mustPass(r.mustPass(order, remove("buyer")).Message, nil); out.json != `{"shop":{"site":{"zip":2}}}` {
		t.Errorf("edited, and read back: got %s", out.json)
	}
}

// versions registers n schemas whose ids are step apart, and returns a message of each.
func versions(r *rig, n, step int) (messages []record.Message) {
	for i := range n {
		id := 100 + i*step
		r.fake.SeedSchema("in-value", 2+i, id, sr.Schema{Schema: fmt.Sprintf(`{"type":"record","name":"V","fields":[{"name":"f%d","type":"int"}]}`, i)})
		messages = append(messages, record.Message{Topic: "in", Key: framed(stringID, "\x02k"), Value: framed(id, "\x02")})
	}
	return messages
}

func TestInterleavedVersionsAreEachReadWithTheirOwn(t *testing.T) {
	r := newRig(t, "", "")
	messages := versions(r, 3, 128)
	for _, i := range []int{0, 1, 0, 2, 0, 2} {
		if out := r.mustPass(messages[i], nil); out.json != fmt.Sprintf(`{"f%d":1}`, i) {
			t.Errorf("version %d: got %s", i, out.json)
		}
	}
}

// forwarder returns what a worker does for each record that it routes.
func forwarder(r *rig, messages []record.Message) func() {
	var (
		arena    record.Arena
		scratch  serde.Scratch
		rows     []record.Value
		out      record.Message
		next     int
		ctx      = r.Context()
		bindings = map[*serde.Type]*serde.Binding{}
	)
	check := func(err error) {
		if err != nil {
			r.Fatal(err)
		}
	}
	forward := func() {
		m := &messages[next%len(messages)]
		next++
		arena.Reset()
		scratch.Reset()
		var t *serde.Type
		var err error
		rows, t, err = r.in.Read(ctx, rows[:0], &arena, m)
		check(err)
		if bindings[t] == nil {
			bindings[t], err = r.out.Bind(ctx, t, nil, false)
			check(err)
		}
		writer, err := bindings[t].Writer(ctx, "out")
		check(err)
		out.Key, out.Headers = m.Key, m.Headers
		check(writer.Write(ctx, &scratch, m, rows[0], &out))
	}
	for range 3 * len(messages) {
		forward()
	}
	return forward
}

func TestTheHotPathAllocatesNothing(t *testing.T) {
	for _, to := range []string{"", "format: json"} {
		r := newRig(t, "", to)
		messages := append(versions(r, 50, 8),
			record.Message{Value: []byte(userBytes), Headers: []record.Header{{Key: "a"}, r.guidHeader("value", "in-value", "")}},
			record.Message{Value: framed(protobufID, "\x00"+userProtoBytes)}, record.Message{Value: framed(protobufID, "\x04\x02\x00")})
		forward := forwarder(r, messages)
		if allocations := testing.AllocsPerRun(3, func() {
			for range messages {
				forward()
			}
		}); allocations != 0 {
			t.Errorf("%q: %v allocations for %d records", to, allocations, len(messages))
		}
	}
}

func BenchmarkForward(b *testing.B) {
	for _, n := range []int{1, 50} {
		for _, framedKeys := range []bool{false, true} {
			b.Run(fmt.Sprintf("versions=%d/framedKeys=%v", n, framedKeys), func(b *testing.B) {
				r := newRig(b, "", "")
				messages := versions(r, n, 1)
				for i := range messages {
					if !framedKeys {
						messages[i].Key = []byte("order-1")
					}
				}
				forward := forwarder(r, messages)
				b.ReportAllocs()
				for b.Loop() {
					forward()
				}
			})
		}
	}
}

func TestCandidatesAreTheTypesThatMessagesHave(t *testing.T) {
	r := newRig(t, "", "")
	if _, _, err := r.fake.RegisterSchema("proto-value", sr.Schema{Schema: userProto, Type: sr.TypeProtobuf}); err != nil {
		t.Fatal(err)
	}
	for topic, values := range map[string][][]byte{
		"in": {avroUser.Value}, "proto": {protobufUser.Value, framed(protobufID, "\x02\x02")}, "absent": nil,
	} {
		var want []*serde.Type
		for _, value := range values {
			_, read, _ := r.in.Read(t.Context(), nil, new(record.Arena), &record.Message{Value: value})
			want = append(want, read)
		}
		if got, err := r.in.Candidates(t.Context(), topic); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v, want %v", topic, got, err, want)
		}
	}
}

func TestAJSONSchemaThatCannotValidateStillRoutes(t *testing.T) {
	r := newRig(t, "", "")
	id, _, _ := r.fake.RegisterSchema("in-value", sr.Schema{Type: sr.TypeJSON, Schema: `{"$ref":"absent.json"}`})
	m := record.Message{Value: framed(id, userJSON)}
	if out := r.mustPass(m, nil); !bytes.Equal(out.Value, m.Value) {
		t.Errorf("got %q", out.Value)
	}
	if _, err := r.pass(m, remove("ssn")); reason(err) != serde.Unwritable || !strings.Contains(err.Error(), "absent.json") {
		t.Errorf("edited: got %v", err)
	}
}

func TestAvroBytesHaveNoLength(t *testing.T) {
	r := newRig(t, "", "schema: raw")
	var ids [2]int
	ids[0], _, _ = r.fake.RegisterSchema("in-value", sr.Schema{Schema: `"bytes"`})
	ids[1], _, _ = r.fake.RegisterSchema("raw", sr.Schema{Schema: `{"type":"bytes","doc":"another"}`})
	if out := r.mustPass(record.Message{Value: framed(ids[0], "abc")}, nil); out.json != `"YWJj"` || !bytes.Equal(out.Value, framed(ids[1], "abc")) {
		t.Errorf("got %s as %q", out.json, out.Value)
	}
}

func TestOfflineFilesStandInForARegistry(t *testing.T) {
	container := new(serde.Sandbox)
	for _, tc := range []struct {
		sandbox         *serde.Sandbox
		to, value, want string
	}{
		{new(serde.Sandbox), "", userJSON, userJSON},
		{new(serde.Sandbox), "format: avro", userJSON, userJSON},
		{new(serde.Sandbox), "schema: {subject: elsewhere}", userJSON, userJSON},
		{new(serde.Sandbox), "schema: user.avsc", `{"ssn":"x","id":7}`, userJSON},
		{new(serde.Sandbox), "schema: user.avsc", `{"id":"seven"}`, ""},
		{&serde.Sandbox{StandIn: config.Reading{Format: config.FormatCSV}}, "", "id\n007", `{"id":"007"}`},
		{&serde.Sandbox{StandIn: config.Reading{Format: config.FormatCSV}}, "schema: user.json", "id,ssn\n7,x", userJSON},
		{container, "", string(container.AvroPrefix(userSchema)) + userBytes, userJSON},
	} {
		r, problems := compile(t, tc.sandbox, "", tc.to)
		if problems.Failed() {
			t.Fatal(problems)
		}
		if out, err := r.pass(record.Message{Value: []byte(tc.value)}, nil); out.json != tc.want || (reason(err) == serde.Unwritable) != (tc.want == "") {
			t.Errorf("%q to {%s}: got %s, %v", tc.value, tc.to, out.json, err)
		}
	}
}

func TestALiveSandboxRegistersNothing(t *testing.T) {
	fake := newFake(t)
	r, _ := compile(t, &serde.Sandbox{Live: connect(t, fake)}, "", "")
	out := r.mustPass(record.Message{Key: framed(stringID, "\x02k"), Value: framed(avroID, userBytes)}, remove("ssn"))
	if out.json != `{"id":7}` || fake.SubjectExists("out-value") || fake.SubjectExists("out-key") {
		t.Errorf("got %s, or a subject was made", out.json)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(framed(protobufID, "\x04\x02\x00\x0a\x01n"), []byte(nil))
	f.Add([]byte(userBytes), framed(avroID, ""))
	r := newRig(f, "", "")
	f.Fuzz(func(t *testing.T, value, header []byte) {
		r.TB = t
		m := record.Message{Key: header, Value: value, Headers: []record.Header{{Key: "__value_schema_id", Value: header}}}
		if out, err := r.pass(m, nil); err != nil && reason(err) == "" || err == nil && !bytes.Equal(out.Value, value) {
			t.Errorf("got %q, %v", out.Value, err)
		}
	})
}
