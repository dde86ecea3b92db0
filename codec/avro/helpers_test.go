package avro_test

import (
	"encoding/binary"
	"encoding/hex"
	stdjson "encoding/json"
	"reflect"
	"strings"
	"testing"

	"partitioner/codec/avro"
	"partitioner/codec/json"
	"partitioner/record"
)

func parse(t testing.TB, text string, references ...string) *record.Schema {
	t.Helper()
	s, err := avro.Parse(text, references...)
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return s
}

func textOf(t testing.TB, s *record.Schema) string {
	t.Helper()
	text, err := avro.Text(s)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func decode(t testing.TB, s *record.Schema, data []byte) record.Value {
	t.Helper()
	rows, err := avro.NewDecoder(s).Decode(nil, new(record.Arena), data)
	if err != nil {
		t.Fatalf("%v in %x", err, data)
	}
	return rows[0]
}

func encode(t testing.TB, s *record.Schema, v record.Value) []byte {
	t.Helper()
	data, err := avro.NewEncoder(s).Append(nil, v)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func fromJSON(t testing.TB, text string) record.Value {
	t.Helper()
	v, err := json.Parse(new(record.Arena), []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func plain(t testing.TB, v record.Value) string {
	t.Helper()
	text, err := json.Append(nil, v)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func unhex(t testing.TB, text string) []byte {
	t.Helper()
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// sameJSON ignores the order of names, but not the text of numbers.
func sameJSON(t testing.TB, a, b string) bool {
	t.Helper()
	var values [2]any
	for i, text := range []string{a, b} {
		d := stdjson.NewDecoder(strings.NewReader(text))
		d.UseNumber()
		if err := d.Decode(&values[i]); err != nil {
			t.Fatalf("%v in %s", err, text)
		}
	}
	return reflect.DeepEqual(values[0], values[1])
}

func recordOf(fields string) string { return `{"type":"record","name":"R","fields":[` + fields + `]}` }

func logical(underlying, name string) string {
	return `{"type":"` + underlying + `","logicalType":"` + name + `"}`
}

// edited returns a copy of s in which change has had its way with the fields.
func edited(s *record.Schema, change func([]record.Field) []record.Field) *record.Schema {
	derived := *s
	derived.Fields = change(append([]record.Field(nil), s.Fields...))
	return &derived
}

func wantError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func varint(n int64) []byte { return binary.AppendVarint(nil, n) }
