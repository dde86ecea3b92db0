package json_test

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strings"
	"testing"

	"partitioner/codec/json"
	"partitioner/record"
)

func wideObject(fields int, last string) string {
	var b strings.Builder
	for i := range fields {
		fmt.Fprintf(&b, `"field_%d":%d,`, i, i)
	}
	return "{" + b.String() + last + "}"
}

// detach rebuilds v from its decoded parts, so that writing it can copy nothing.
func detach(t *testing.T, arena *record.Arena, v record.Value) record.Value {
	switch v.Kind() {
	case record.String:
		return record.StringValue(v.Str())
	case record.Int:
		return record.IntValue(v.Int())
	case record.Double, record.Decimal:
		return record.DecimalValue(v.Str())
	case record.Bool:
		return record.BoolValue(v.Bool())
	case record.Null:
		return record.Value{}
	}
	var entries []record.Entry
	for name, child := range v.Children() {
		if found, ok := v.Child(name); v.Kind() == record.Record && (!ok || found.Position() != child.Position()) {
			t.Fatalf("Child(%q) is not the child that Next gave", name)
		}
		entries = append(entries, record.Entry{Name: name, Value: detach(t, arena, child)})
	}
	return arena.Build(v.Kind(), entries)
}

func FuzzAgreesWithJSONText(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0,2.50,1e+9,-12,true,false,null],"b":{"":"","c":"caf\u00e9 \ud83d\ude00\n\/\\"}}`,
		"\uFEFF {\n\t\"a b\" : [ 1 , { } , [ ] ] ,\r\n \"é\\\"\" : \"x  \\\\\" }\n",
		`{"a":1,"\u0061":2}`, `{"a":1,"b":{"a":1},"a":2}`, `"\ud800"`, `"\udc00\ud800"`, "\"\xff\"", "\"\xed\xa0\x80\"",
		`01`, `-`, `1.`, `1e`, `.5`, `[1,]`, `{"a":1,}`, `nul`, ``, `1 2`, "\"a long line\x01\"", `123456789012345678901234`,
		wideObject(40, `"z":0`), wideObject(40, `"field_3":0`),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var arena record.Arena
		v, err := json.Parse(&arena, data)
		want := jsontext.Value(bytes.Clone(bytes.TrimPrefix(data, []byte("\uFEFF"))))
		if syntax := new(json.SyntaxError); errors.As(err, &syntax) && strings.Contains(syntax.Cause, "levels deep") {
			return
		}
		if valid := want.IsValid(); valid != (err == nil) {
			t.Fatalf("jsontext says valid is %v, and Parse says %v", valid, err)
		}
		if err != nil {
			return
		}
		check := func(what string, v record.Value) {
			t.Helper()
			if got, err := json.AppendCompact(nil, v); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("%s: got %s, %v; want %s", what, got, err, want)
			}
		}
		if err := want.Compact(); err != nil {
			t.Fatal(err)
		}
		check("copied", v)
		if v.Kind() == record.Record {
			check("patched", arena.Patch(v, nil))
			for name, child := range v.Children() {
				check("replaced", arena.Patch(v, []record.Change{{Op: record.Replace, Name: name, Value: child}}))
			}
		}
		if err := want.Format(); err != nil { // spells each string in the shortest way
			t.Fatal(err)
		}
		check("rebuilt", detach(t, &arena, v))
	})
}
