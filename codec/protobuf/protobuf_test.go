package protobuf

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"

	"partitioner/codec/json"
	"partitioner/record"
)

func parseJSON(t testing.TB, arena *record.Arena, text string) record.Value {
	t.Helper()
	v, err := json.Parse(arena, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func asJSON(t testing.TB, v record.Value) string {
	t.Helper()
	text, err := json.Append(nil, v)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func fromHex(t testing.TB, text string) []byte {
	t.Helper()
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func TestMessageIndexes(t *testing.T) {
	file, err := Parse(`syntax = "proto3"; package shop;
		message First {}
		message Second { message Nested {} }
		message Third { map<string, string> tags = 1; message AfterMap {} }`, nil)
	if err != nil {
		t.Fatal(err)
	}
	for name, indexes := range map[string][]int{"shop.First": {0}, "shop.Second.Nested": {1, 0}, "shop.Third.AfterMap": {2, 1}} {
		byIndex, err := file.Message(indexes)
		byName, _ := file.Named(strings.TrimPrefix(name, "shop."))
		if err != nil || byIndex.Name() != name || byName != byIndex || !slices.Equal(byIndex.Indexes(), indexes) {
			t.Errorf("%v does not lead to %s and back: %v", indexes, name, err)
		}
	}
	if m, err := file.Message([]int{2, 0}); err != nil || m.Name() != "shop.Third.AfterMap" {
		t.Errorf("an index that does not count map entries fails: %v", err)
	}
	for _, indexes := range [][]int{{-1}, {5}, {0, 0}, {2, 2}} {
		_, err := file.Message(indexes)
		wantError(t, err, fmt.Sprint("no message at the indexes ", indexes))
	}
	_, err = file.Named("shop.Secnod")
	wantError(t, err, "did you mean shop.Second?")
}

func TestSchemaAsDescriptors(t *testing.T) {
	text := everything(t)
	inBase64 := func(file protoreflect.FileDescriptor) string {
		descriptor := protodesc.ToFileDescriptorProto(file)
		for _, f := range descriptor.MessageType[0].Field {
			f.JsonName = nil // as Python registers it
		}
		return base64.StdEncoding.EncodeToString(marshal(t, descriptor))
	}
	legacy := text.descriptor.Fields().ByName("legacy").Message().ParentFile()
	binary := parse(t, inBase64(text.descriptor.ParentFile()), map[string]string{"legacy.proto": inBase64(legacy)})
	data := fromJSON(t, text, `{"at":"2024-02-29T17:30:00Z","legacy":{"name":"x"},"maybe":0,"labels":{"a":"b"}}`)
	if got, want := asJSON(t, decode(t, binary, new(record.Arena), data)), asJSON(t, decode(t, text, new(record.Arena), data)); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestMapsAsOlderRegistriesSpellThem(t *testing.T) {
	m := parse(t, `syntax = "proto3"; package shop; message M {
		repeated .shop.M.MyTagsEntry my_tags = 1;
		message MyTagsEntry { option map_entry = true; optional string key = 1; optional int32 value = 2; } }`, nil)
	if got := asJSON(t, decode(t, m, new(record.Arena), fromHex(t, "0a 05 0a 01 61 10 07"))); got != `{"my_tags":{"a":7}}` {
		t.Error(got)
	}
}

func TestSchemaErrors(t *testing.T) {
	_, err := Parse(`syntax = "proto3"; import "buyer.proto"; message A {}`, nil)
	wantError(t, err, `the import "buyer.proto" is not among the schema's references`)
	_, err = Parse("syntax = \"proto3\";\nmessage A { strin a = 1; }", nil)
	wantError(t, err, "schema.proto:2:13")
}

func TestBuiltInImportsCompile(t *testing.T) {
	var imports strings.Builder
	for name := range googleTypes {
		fmt.Fprintf(&imports, "import %q;", "google/type/"+name+".proto")
	}
	m := parse(t, `syntax = "proto3"; import "confluent/meta.proto";`+imports.String()+
		`message A { google.type.Money price = 1 [(confluent.field_meta) = {tags: ["PII"]}]; }`, nil)
	if got := asJSON(t, decode(t, m, new(record.Arena), fromHex(t, "0a 02 10 05"))); got != `{"price":{"currency_code":"","units":5,"nanos":0}}` {
		t.Error(got)
	}
}

func oneField(t testing.TB, declaration string) *Message {
	return parse(t, `syntax = "proto3";
		import "google/protobuf/timestamp.proto"; import "google/protobuf/duration.proto"; import "google/protobuf/wrappers.proto";
		import "google/protobuf/struct.proto"; import "google/type/date.proto"; import "google/type/timeofday.proto";
		import "google/type/decimal.proto"; import "confluent/type/decimal.proto";
		message M { `+declaration+` v = 1; enum E { A = 0; B = 1; } }`, nil)
}

func TestValues(t *testing.T) {
	for _, tc := range []struct {
		declaration, protoJSON, want string
		kind                         record.Kind
	}{
		{"uint64", `"18446744073709551615"`, `18446744073709551615`, record.Decimal},
		{"int64", `"-9007199254740993"`, `-9007199254740993`, record.Int},
		{"int32", `null`, `0`, record.Int},
		{"optional int32", `null`, `null`, record.Null},
		{"optional int32", `0`, `0`, record.Int},
		{"float", `0.1`, `0.1`, record.Float},
		{"E", `"B"`, `"B"`, record.String},
		{"E", `7`, `7`, record.Int},
		{"repeated string", `[]`, `[]`, record.List},
		{"map<sint32, bytes>", `{"-1":"/w=="}`, `{"-1":"/w=="}`, record.Map},
		{"google.protobuf.Timestamp", `"2024-02-29T17:30:00.000000001Z"`, `"2024-02-29T17:30:00.000000001Z"`, record.Timestamp},
		{"google.protobuf.Timestamp", `"1969-12-31T23:59:59.500Z"`, `"1969-12-31T23:59:59.500Z"`, record.Timestamp},
		{"google.protobuf.Timestamp", `"0001-01-01T00:00:00Z"`, `"0001-01-01T00:00:00Z"`, record.Timestamp},
		{"google.protobuf.Timestamp", `"9999-12-31T23:59:59.999999999Z"`, `"9999-12-31T23:59:59.999999999Z"`, record.String},
		{"google.protobuf.Timestamp", `null`, `null`, record.Null},
		{"google.protobuf.Duration", `"-0.5s"`, `"-0.500s"`, record.String},
		{"google.protobuf.BoolValue", `false`, `false`, record.Bool},
		{"google.protobuf.Struct", `{"a":[1.5,null,{"b":"c"},[]]}`, `{"a":[1.5,null,{"b":"c"},[]]}`, record.Map},
		{"google.type.Date", `{"year":2024,"month":2,"day":29}`, `"2024-02-29"`, record.Date},
		{"google.type.Date", `{"month":2,"day":29}`, `{"year":0,"month":2,"day":29}`, record.Record},
		{"google.type.TimeOfDay", `{"hours":17,"minutes":30}`, `"17:30:00"`, record.Time},
		{"google.type.TimeOfDay", `{"hours":24}`, `{"hours":24,"minutes":0,"seconds":0,"nanos":0}`, record.Record},
		{"google.type.Decimal", `{"value":"1.10"}`, `1.10`, record.Decimal},
		{"confluent.type.Decimal", `{"value":"+0s=","precision":4,"scale":2}`, `-12.05`, record.Decimal},
	} {
		t.Run(tc.declaration+" "+tc.protoJSON, func(t *testing.T) {
			m, arena := oneField(t, tc.declaration), new(record.Arena)
			data := fromJSON(t, m, `{"v":`+tc.protoJSON+`}`)
			v, _ := decode(t, m, arena, data).Child("v")
			if got := asJSON(t, v); got != tc.want || v.Kind() != tc.kind {
				t.Errorf("read the %v %s, want the %v %s", v.Kind(), got, tc.kind, tc.want)
			}
			if got := encode(t, m, parseJSON(t, arena, `{"v":`+tc.want+`}`)); !bytes.Equal(got, data) {
				t.Errorf("wrote %x, want %x", got, data)
			}
		})
	}
}

func TestRefusesToChangeAValue(t *testing.T) {
	for _, tc := range []struct{ declaration, value, want string }{
		{"int32", `2147483648`, "/v needs int32, and the integer there is out of range"},
		{"uint32", `-1`, "is out of range"},
		{"uint64", `18446744073709551616`, "is out of range"},
		{"int64", `1.5`, "is not a whole number"},
		{"double", `9007199254740993`, "would lose digits"},
		{"E", `"secret"`, "/v needs M.E, and the string there is not one of its symbols"},
		{"string", `["secret"]`, "/v needs string, not list"},
		{"repeated int32", `[1,null]`, "/v[*] needs int32, not null"},
		{"map<int32, int32>", `{"secret":1}`, "/v has a key that needs int32"},
		{"M", `{"v":{"w":"secret"}}`, "/v/v/w is not in M"},
		{"google.protobuf.Timestamp", `1709251200`, "does not say its unit"},
		{"google.protobuf.Timestamp", `"2023-02-29T00:00:00Z"`, "does not exist"},
		{"google.type.Date", `"2024-02-29T17:30:00Z"`, "has a time of day"},
	} {
		out, err := oneField(t, tc.declaration).Append([]byte("frame"), parseJSON(t, new(record.Arena), `{"v":`+tc.value+`}`))
		if wantError(t, err, tc.want); string(out) != "frame" || strings.Contains(fmt.Sprint(err), "secret") {
			t.Errorf("%s: wrote %q, and said %v", tc.value, out, err)
		}
	}
}

func TestCellsOfText(t *testing.T) {
	m := parse(t, `syntax = "proto3"; message M { sint32 unit_count = 1; optional double price = 2; optional string note = 3; bool paid = 4; }`, nil)
	got := encode(t, m, parseJSON(t, new(record.Arena), `{"unitCount":"-007","price":"","note":"","paid":"TRUE"}`))
	if want := fromJSON(t, m, `{"unit_count":-7,"note":"","paid":true}`); !bytes.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}

func TestEditionsFollowTheirFeatures(t *testing.T) {
	m := parse(t, `edition = "2023"; message M { int32 a = 1; int32 b = 2 [features.field_presence = IMPLICIT]; M c = 3 [features.message_encoding = DELIMITED]; }`, nil)
	got := asJSON(t, decode(t, m, new(record.Arena), fromJSON(t, m, `{"c":{"a":1}}`)))
	if want := `{"a":null,"b":0,"c":{"a":1,"b":0,"c":null}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEditsThatTheSchemaCannotHold(t *testing.T) {
	m := parse(t, `message M { required int32 id = 1; oneof contact { string email = 2; string phone = 3; } }`, nil)
	arena := new(record.Arena)
	v := decode(t, m, arena, fromJSON(t, m, `{"id":1,"email":"a"}`))
	for want, change := range map[string]record.Change{
		"/id is required by M":            {Op: record.Drop, Name: "id"},
		"/phone is in a oneof with email": {Op: record.Replace, Name: "phone", Value: record.StringValue("1")},
		"/day is not in M":                {Op: record.Add, Name: "day", Value: record.IntValue(1)},
	} {
		_, err := m.Append(nil, arena.Patch(v, []record.Change{change}))
		wantError(t, err, want)
	}
}

func TestADefaultIsReadButNotWritten(t *testing.T) {
	m := parse(t, `message M { optional int32 a = 1 [default = 3]; optional int32 b = 2; }`, nil)
	arena := new(record.Arena)
	a, _ := decode(t, m, arena, nil).Child("a")
	got := encode(t, m, arena.Build(record.Record, []record.Entry{{Name: "a", Value: a}, {Name: "b", Value: a}}))
	if want := fromHex(t, "10 03"); !bytes.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}

func TestRemovedBytesAreGone(t *testing.T) {
	m, arena := everything(t), new(record.Arena)
	var data []byte // joined messages merge, and hide what the first ones held
	for _, text := range []string{`{"text":"secret 1","email":"secret 2"}`, `{"i32":7,"text":"secret 3","phone":5}`} {
		data = append(data, fromJSON(t, m, text)...)
	}
	got := encode(t, m, arena.Patch(decode(t, m, arena, data), []record.Change{{Name: "text"}, {Name: "phone"}}))
	if want := fromHex(t, "08 07"); !bytes.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMalformed(t *testing.T) {
	m := everything(t)
	var deep []byte
	for range record.MaxDepth {
		deep = protowire.AppendBytes(protowire.AppendTag(nil, 18, protowire.BytesType), deep)
	}
	for _, tc := range []struct{ data, want string }{
		{"08 01 7a 05 61", "at byte 2: the data ends in the middle of a field"},
		{"7a ff ff ff ff ff ff ff ff ff 01", "the data ends"},
		{"08 ff ff ff ff ff ff ff ff ff 02", "a number is incomplete or too large"},
		{"00 00", "no field can start with this byte"},
		{"0a 00", "the field i32 is not encoded as its type, int32, is"},
		{"92 01 03 7a 01 ff", "at byte 3: the string text is not UTF-8"},
		{"b2 01 03 00 00 00", "the packed field doubles does not hold whole numbers"},
		{"9b 06 08 01", "a group is malformed or never closed"},
		{hex.EncodeToString(deep), "nests more than 200 levels"},
	} {
		_, err := m.Decode(nil, new(record.Arena), fromHex(t, tc.data))
		wantError(t, err, tc.want)
	}
}
