package recordpath_test

import (
	"bytes"
	"encoding/hex"
	stdjson "encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"partitioner/codec/avro"
	"partitioner/codec/json"
	"partitioner/internal/must"
	"partitioner/record"
	"partitioner/recordpath"
)

var update = flag.Bool("update", false, "rewrite testdata/quirks.txt")

type conformanceCase struct {
	ID, Record, Op, Path, Error, Quirk string
	Values                             stdjson.RawMessage
}

type sample struct {
	value  record.Value
	schema *record.Schema
}

func parseJSON(text string) record.Value {
	return must.Get(json.Parse(new(record.Arena), []byte(text)))
}

func loadCases() (cases []conformanceCase) {
	for line := range bytes.Lines(must.Get(os.ReadFile("testdata/conformance/cases.jsonl"))) {
		var c conformanceCase
		must.Get(0, stdjson.Unmarshal(line, &c))
		cases = append(cases, c)
	}
	return cases
}

// loadSamples passes each record that has a schema through Avro.
func loadSamples() map[string]sample {
	samples, arena := make(map[string]sample), new(record.Arena)
	for name, entry := range parseJSON(string(must.Get(os.ReadFile("testdata/conformance/records.json")))).Children() {
		var s sample
		s.value, _ = entry.Child("value")
		if text, ok := entry.Child("schema"); ok {
			s.schema = must.Get(avro.Parse(string(must.Get(json.Append(nil, text)))))
			var fields []record.Entry
			for _, f := range s.schema.Fields {
				v, _ := s.value.Child(f.Name)
				if f.Type.Kind == record.Bytes {
					v = record.BytesValue(must.Get(hex.DecodeString(v.Str())))
				}
				fields = append(fields, record.Entry{Name: f.Name, Value: v})
			}
			data := must.Get(avro.NewEncoder(s.schema).Append(nil, arena.Build(record.Record, fields)))
			s.value = must.Get(avro.NewDecoder(s.schema).Decode(nil, arena, data))[0]
		}
		samples[name] = s
	}
	return samples
}

// canonical returns a value in the form of the cases, with numbers normalised as by expected.
func canonical(v record.Value) any {
	tagged := func(content any) any { return map[string]any{"$" + v.Kind().String(): content} }
	switch kind := v.Kind(); kind {
	case record.Null:
		return nil
	case record.Bool:
		return v.Bool()
	case record.String:
		return v.Str()
	case record.Int:
		return stdjson.Number(v.AppendText(nil))
	case record.Double, record.Float:
		return tagged(floatText(v.Float()))
	case record.Decimal:
		return tagged(string(v.AppendText(nil)))
	case record.Bytes:
		return tagged(hex.EncodeToString(v.Bytes()))
	case record.Date, record.Time, record.Timestamp:
		return tagged(stdjson.Number(strconv.FormatInt(v.Time().UnixMilli(), 10)))
	}
	list, fields := []any{}, map[string]any{}
	for name, child := range v.Children() {
		list, fields[name] = append(list, canonical(child)), canonical(child)
	}
	switch v.Kind() {
	case record.List:
		return list
	case record.Map:
		return tagged(fields)
	default:
		return fields
	}
}

func floatText(f float64) string { return strconv.FormatFloat(f, 'g', -1, 64) }

func expected(v any) any {
	switch v := v.(type) {
	case []any:
		for i := range v {
			v[i] = expected(v[i])
		}
	case map[string]any:
		for name, child := range v {
			if bits, ok := map[string]int{"$double": 64, "$float": 32}[name]; ok {
				v[name] = floatText(must.Get(strconv.ParseFloat(child.(string), bits)))
			} else {
				v[name] = expected(child)
			}
		}
	}
	return v
}

func TestConformance(t *testing.T) {
	samples := loadSamples()
	var scope recordpath.Scope
	for _, c := range loadCases() {
		if c.Quirk != "" || c.Op != "select" {
			continue
		}
		var values []record.Value
		stage := "compile"
		p, err := recordpath.Compile(c.Path)
		if err == nil {
			stage = "eval"
			values, err = p.Select(nil, &scope, samples[c.Record].value)
		}
		if err != nil || c.Error != "" {
			if err == nil || stage != c.Error {
				t.Errorf("%s: %s\n got: error at %s: %v\nwant: %s%s", c.ID, c.Path, stage, err, c.Error, c.Values)
			}
			continue
		}
		var want any
		decoder := stdjson.NewDecoder(bytes.NewReader(c.Values))
		decoder.UseNumber()
		must.Get(0, decoder.Decode(&want))
		got := []any{}
		for _, v := range values {
			got = append(got, canonical(v))
		}
		if !reflect.DeepEqual(got, expected(want)) {
			t.Errorf("%s: %s\n got: %s\nwant: %s", c.ID, c.Path, must.Get(stdjson.Marshal(got)), c.Values)
		}
	}
}

// answer gives what a path selects as JSON, or its error.
func answer(expr string, env recordpath.Env, root record.Value) string {
	p, err := recordpath.Compile(expr)
	if err != nil {
		return "compile error: " + err.Error()
	}
	values, err := p.Select(nil, &recordpath.Scope{Env: env}, root)
	if err != nil {
		return "error: " + err.Error()
	}
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = string(must.Get(json.AppendCompact(nil, v)))
	}
	return "[" + strings.Join(texts, ",") + "]"
}

func TestQuirksHaveOurAnswers(t *testing.T) {
	samples := loadSamples()
	var got strings.Builder
	for _, c := range loadCases() {
		if c.Quirk != "" && c.Op == "select" {
			fmt.Fprintf(&got, "%s: %s => %s\n", c.Record, c.Path, answer(c.Path, nil, samples[c.Record].value))
		}
	}
	const golden = "testdata/quirks.txt"
	if *update {
		must.Get(0, os.WriteFile(golden, []byte(got.String()), 0o644))
	}
	if want := string(must.Get(os.ReadFile(golden))); got.String() != want {
		t.Errorf("the answers differ from %s; run with -update and read the diff", golden)
	}
}

func TestLocateAndCheckAgreeWithSelect(t *testing.T) {
	samples := loadSamples()
	for _, c := range loadCases() {
		if p, err := recordpath.Compile(c.Path); err == nil {
			agreeWithSelect(t, p, samples[c.Record])
		}
	}
}

// An edit relies on Locate, and a derived schema on Check.
func agreeWithSelect(t *testing.T, p *recordpath.Path, s sample) {
	var scope recordpath.Scope
	typ, _ := p.Check(s.schema, nil)
	values, err := p.Select(nil, &scope, s.value)
	if err != nil {
		return
	}
	if len(values) == 0 && !typ.Optional || len(values) > 1 && !typ.Many {
		t.Errorf("%s selects %d values, but its type is %+v", p, len(values), typ)
	}
	for _, v := range values {
		if !fits(v, typ.Schema) {
			t.Errorf("%s selects a %s, which its type %+v does not allow", p, v.Kind(), typ.Schema)
		}
	}
	if _, isPath := p.Steps(); !isPath {
		return
	}
	locations, err := p.Locate(nil, &scope, s.value)
	if len(locations) != len(values) {
		t.Fatalf("%s has %d locations for %d values: %v", p, len(locations), len(values), err)
	}
	for i, l := range locations {
		if v, exists := valueAt(s.value, l.Keys); exists != l.Exists || !reflect.DeepEqual(canonical(v), canonical(values[i])) {
			t.Errorf("%s: value %d is not at %v", p, i, l.Keys)
		}
	}
}

func valueAt(v record.Value, keys []recordpath.Key) (record.Value, bool) {
	if len(keys) == 0 {
		return v, true
	}
	i := 0
	for name, child := range v.Children() {
		if i == keys[0].Index || keys[0].Index < 0 && v.Kind().IsNamed() && name == keys[0].Name {
			return valueAt(child, keys[1:])
		}
		i++
	}
	return record.Value{}, false
}

func fits(v record.Value, s *record.Schema) bool {
	for _, choice := range s.Choices() {
		if choice == nil {
			return true
		}
		ok := choice.Kind == v.Kind()
		for name, child := range v.Children() {
			if i := choice.FieldIndex(name); ok && choice.Kind == record.Record {
				ok = i >= 0 && fits(child, choice.Fields[i].Type)
			} else {
				ok = ok && fits(child, choice.Elem)
			}
		}
		if ok {
			return true
		}
	}
	return false
}
