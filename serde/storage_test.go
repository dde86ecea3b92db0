package serde_test

import (
	"strings"
	"testing"

	"partitioner/record"
)

// The names and bytes here are what joins have stored. They must never change.
func TestStoredRecordsComeBackInAnotherProcess(t *testing.T) {
	const edited = `{"type":"record","name":"User","namespace":"shop","fields":[{"name":"id","type":"long"}]}`
	for _, tc := range []struct {
		from, to             string
		m                    record.Message
		change               edit
		name, stored, output string
	}{
		{"format: json", "", record.Message{Value: []byte(" [1.10] ")}, nil, "1 json -", " [1.10] ", " [1.10] "},
		{"format: json", "", jsonUser, remove("ssn"), "1 json - json", `{"id":7}`, `{"id":7}`},
		{"format: csv", "", record.Message{Value: []byte("id\n007\n008")}, nil, "1 csv - json", `{"id":"007"}`, "id\n007"},
		{"", "", avroUser, nil, "1 avro p0000000001", string(avroUser.Value), string(avroUser.Value)},
		{"", "", avroUser, remove("ssn"), "1 avro p0000000001 avro " + edited, "\x0e", string(framed(stringID+1, "\x0e"))},
		{"", "format: json", avroUser, add("n", nil), "1 avro p0000000001 json", `{"id":7,"ssn":"x","n":1}`, `{"id":7,"ssn":"x","n":1}`},
		{
			"", "", record.Message{Value: framed(protobufID, "\x00"+userProtoBytes+"\x48\x01")}, remove("ssn"),
			"1 protobuf p000000000300 own " + edited, "\x08\x07\x48\x01", string(framed(protobufID, "\x00\x08\x07\x48\x01")),
		},
	} {
		r := newRig(t, tc.from, tc.to)
		rows, read, err := r.in.Read(t.Context(), nil, new(record.Arena), &tc.m)
		if err != nil {
			t.Fatal(err)
		}
		value, schema := rows[0], read.Schema
		if tc.change != nil {
			value, schema = tc.change(value, schema)
		}
		storage, err := r.in.Storage(t.Context(), read, schema, tc.change != nil)
		if err != nil {
			t.Fatal(err)
		}
		if stored, err := storage.Store(nil, &tc.m, value); storage.Name() != tc.name || string(stored) != tc.stored {
			t.Errorf("stored %q, %v\n as: %s\nwant: %s", stored, err, storage.Name(), tc.name)
		}

		later, _ := compile(t, connect(t, r.fake), "format: text", tc.to)
		restored, err := later.in.Named(t.Context(), tc.name)
		if err != nil {
			t.Fatal(err)
		}
		if rows, err = restored.Decode(nil, new(record.Arena), []byte(tc.stored)); err != nil {
			t.Fatal(err)
		}
		if out, err := later.write(record.Message{Value: []byte(tc.stored)}, restored, rows[0], nil); string(out.Value) != tc.output {
			t.Errorf("%s: wrote %q, %v", tc.name, out.Value, err)
		}
	}
}

func TestUnknownNamesAreRefused(t *testing.T) {
	r := newRig(t, "", "")
	for name, want := range map[string]string{"2 json -": `version "2"`, "": "version", "1 avro pzz": "frame", "1 avro": "frame", "1 json - cbor": "encoding"} {
		if _, err := r.in.Named(t.Context(), name); err == nil || reason(err) != "" || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", name, err, want)
		}
	}
}
