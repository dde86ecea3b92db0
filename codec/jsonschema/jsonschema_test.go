package jsonschema

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"partitioner/codec/json"
	"partitioner/record"
)

const order = `{"$id":"https://schemas.test/shop/order.json","title":"Order","type":"object","additionalProperties":false,"required":["id","home"],
 "properties":{"id":{"type":"integer","maximum":9007199254740993},"home":{"$ref":"address.json"},
  "code":{"type":"string","pattern":"^(?!x)"},"price":{"type":"number","multipleOf":0.01},
  "tags":{"type":"object","additionalProperties":{"type":"string"}}}}`

var references = map[string]string{"address.json": `{"type":"object","required":["state"],"properties":{"zip":{"type":["string","null"]},"state":{"enum":["CA","NY"]}}}`}

func parse(t testing.TB, text string) *Schema {
	t.Helper()
	schema, err := Parse(text, references)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func sketch(s *record.Schema, above ...*record.Schema) string {
	if s == nil {
		return "any"
	}
	if slices.Contains(above, s) {
		return "^"
	}
	above = append(above, s)
	var parts []string
	for _, field := range s.Fields {
		parts = append(parts, field.Name+":"+sketch(field.Type, above...))
	}
	for _, branch := range s.Branches {
		parts = append(parts, sketch(branch, above...))
	}
	switch s.Kind {
	case record.Record:
		return "{" + strings.Join(parts, " ") + "}"
	case record.Union:
		return strings.Join(parts, "|")
	case record.List, record.Map:
		return fmt.Sprintf("%s<%s>", s.Kind, sketch(s.Elem, above...))
	}
	return s.Kind.String()
}

func TestView(t *testing.T) {
	for _, tc := range []struct{ text, want string }{
		{order, "{id:integer home:{zip:null|string state:string} code:null|string price:null|double tags:null|map<string>}"},
		{`{"properties":{"next":{"$ref":"#"},"all":{"type":"array","items":{"$ref":"#"}}},"required":["all"]}`, "{next:null|^ all:list<^>}"},
		{`{"allOf":[{"properties":{"z":{},"b":{"type":"boolean"}}},{"required":["b"],"properties":{"a":true}}]}`, "{z:any b:boolean a:any}"},
		{`{"oneOf":[{"type":"null"},{"$ref":"address.json"}]}`, "null|{zip:null|string state:string}"},
		{`{"type":"object","anyOf":[{"properties":{"a":{}}},{"properties":{"b":{}}}]}`, "{a:any}|{b:any}"},
		{`{"properties":{"k":{}},"if":{"required":["k"]},"then":{"properties":{"v":{"type":"string"}}}}`, "{k:any v:null|string}"},
		{`{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"array","items":{"type":"integer"}}`, "list<integer>"},
		{`{"anyOf":[{"$ref":"#"},{"type":"string"}]}`, "any"},
		{`{"type":"object"}`, "map<any>"},
		{`{}`, "any"},
	} {
		if got := sketch(parse(t, tc.text).Schema()); got != tc.want {
			t.Errorf("%s\n got: %s\nwant: %s", tc.text, got, tc.want)
		}
	}
}

func TestAppendValidatesAndQuotesNoData(t *testing.T) {
	schema := parse(t, order)
	const home = `"home":{"state":"CA"}`
	for _, tc := range []struct{ value, want string }{
		{`{"id":9007199254740993,` + home + `,"price":1.10,"code":"a"}`, ""},
		{`{"id":9007199254740994,` + home + `}`, "it breaks the rule at #/properties/id/maximum"},
		{`{` + home + `}`, `it lacks "id", which # requires`},
		{`{"id":1,"home":{"state":"SECRET"}}`, "it breaks the rule at https://schemas.test/shop/address.json#/properties/state/enum"},
		{`{"id":1,` + home + `,"SECRET":1}`, "it has a field that # does not list, and additionalProperties is false"},
		{`{"id":1,` + home + `,"tags":{"SECRET":1}}`, "it has a value of type number where #/properties/tags/additionalProperties wants string"},
		{`{"id":1,` + home + `,"code":"xSECRET"}`, "it breaks the rule at #/properties/code/pattern"},
		{`{"id":1,` + home + `,"price":1e999999}`, errHugeNumber.Error()},
	} {
		value, err := json.Parse(new(record.Arena), []byte(tc.value))
		if err != nil {
			t.Fatal(err)
		}
		out, err := schema.Append(nil, value)
		if tc.want == "" && (err != nil || string(out) != tc.value) || tc.want != "" && (err == nil || err.Error() != tc.want) {
			t.Errorf("%s\n got: %s, %v\nwant: %s", tc.value, out, err, tc.want)
		}
	}
}

func TestConverter(t *testing.T) {
	converter := parse(t, `{"required":["n"],"properties":{"n":{"type":["number","null"]},"s":{"type":"string"},"b":{"type":"boolean"},
		"all":{"type":"array","items":{"$ref":"#"}}}}`).Converter()
	for value, want := range map[string]string{
		`{"n":"1.10","s":"007","b":"true","other":"1"}`:  `{"n":1.10,"s":"007","b":true,"other":"1"}`,
		`{"n":"","s":"","b":""}`:                         `{"n":null,"s":""}`,
		`{"n":null,"s":null,"all":[{"n":"1","b":null}]}`: `{"n":null,"all":[{"n":1}]}`,
		`{"n":"007"}`: "",
	} {
		parsed, _ := json.Parse(new(record.Arena), []byte(value))
		if got, err := converter.Append(nil, parsed); string(got) != want {
			t.Errorf("%s: got %s, %v", value, got, err)
		}
	}
}

func TestReferencesComeOnlyFromTheRegistry(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a reference was fetched") }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "local.json")
	if err := os.WriteFile(file, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, address := range []string{server.URL + "/a.json", "file://" + file, file} {
		for _, keyword := range []string{"$ref", "$schema"} {
			if _, err := Parse(fmt.Sprintf("{%q:%q}", keyword, address), references); err == nil {
				t.Errorf("%s %s was resolved", keyword, address)
			}
		}
		if _, err := Parse(fmt.Sprintf(`{"$ref":%q}`, address), map[string]string{address: "{}"}); err != nil {
			t.Errorf("%s as a reference's name: %v", address, err)
		}
	}
}

func TestHolds(t *testing.T) {
	schema := parse(t, order)
	for _, tc := range []struct{ edited, want string }{
		{`{"properties":{"id":{},"home":{"properties":{"state":{},"added":{}}}}}`, "<nil>"},
		{`{"properties":{"id":{},"home":{"properties":{"zip":{}}}}}`, "it requires /home/state"},
		{`{"properties":{"id":{},"home":{},"added":{}}}`, "it has no field /added, and additionalProperties is false"},
	} {
		if got := fmt.Sprint(schema.Holds(parse(t, tc.edited).Schema())); got != tc.want {
			t.Errorf("%s\n got: %s\nwant: %s", tc.edited, got, tc.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(order, `{"id":1,"home":{"state":"CA"}}`)
	f.Add(`{"anyOf":[{"$ref":"#"},{"items":{"allOf":[{"$ref":"#"}]}}]}`, `[[1e5]]`)
	f.Fuzz(func(t *testing.T, text, data string) {
		schema, err := Parse(text, references)
		if err != nil {
			return
		}
		if err := schema.Holds(schema.Schema()); err != nil {
			t.Errorf("the schema does not hold itself: %v", err)
		}
		if rows, err := schema.Decode(nil, new(record.Arena), []byte(data)); err == nil {
			if out, err := schema.Append(nil, rows[0]); err == nil && !strings.Contains(data, string(out)) {
				t.Errorf("%s was written as %s", data, out)
			}
		}
	})
}
