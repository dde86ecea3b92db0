package format

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"partitioner/codec/json"
	"partitioner/config"
	"partitioner/internal/must"
	"partitioner/record"
)

func TestInferredTypes(t *testing.T) {
	for values, want := range map[string]string{
		`1 null -9223372036854775808`:  "int64 v",
		`1 1.10 0.30000000000000004`:   "double v",
		`9007199254740993 0.5`:         "v (DECIMAL(38,1))",
		`123456789012345678901234 -1`:  "v (DECIMAL(38,0))",
		`0.1234567890123456789010 1e3`: "v (DECIMAL(38,22))",
		`1e400`:                        "v (JSON)",
		`1 "1"`:                        "v (JSON)",
		`{} null`:                      "v (JSON)",
		`null`:                         "v (STRING)",
		`[] [1]`:                       "int64 element",
		`{"b":true} {"a":"x"}`:         "group v { optional boolean b; optional binary a (STRING); }",
	} {
		var lines string
		for v := range strings.FieldsSeq(values) {
			lines += `{"v":` + v + "}\n"
		}
		file := fileOf(t, newFormat(config.FormatParquet, "").Layout(nil), parseLines(lines))
		if got := columnsOfFile(file); !strings.Contains(got, want) {
			t.Errorf("%s: the schema is %s", values, got)
		}
		checkNothingIsLost(t, parseLines(lines))
	}
}

func TestInferenceKeepsWhatStepsAndSchemasSay(t *testing.T) {
	declared := &record.Schema{Kind: record.Record, Fields: []record.Field{
		{Name: "price", Type: (&record.Schema{Kind: record.Decimal, Precision: 6, Scale: 2}).OrNull()},
		{Name: "at"},
	}}
	v := new(record.Arena).Build(record.Record, []record.Entry{{Name: "price"}, {Name: "at", Value: record.TimestampValue(2, record.Seconds)}})
	file := fileOf(t, newFormat(config.FormatParquet, "").Layout(declared), []record.Value{v})
	if got := columnsOfFile(file); !strings.Contains(got, "price (DECIMAL(38,2))") || !strings.Contains(got, "at (TIMESTAMP(isAdjustedToUTC=true,unit=MILLIS))") {
		t.Errorf("the schema is %s", got)
	}
	if got := jsonLines(readParquet(t, file)); got != `{"price":null,"at":2000}`+"\n" {
		t.Errorf("got %s", got)
	}
}

func TestAvroGetsLegalNames(t *testing.T) {
	file := fileOf(t, newFormat(config.FormatAvro, "").Layout(nil), parseLines(`{"a-b":1,"a_x2Db":2,"":3,"1é":4}`))
	if got := jsonLines(readContainer(t, file)); got != `{"a_x2Db_":1,"a_x2Db":2,"_":3,"_1_xE9":4}`+"\n" {
		t.Errorf("got %s", got)
	}
}

func TestEndlessKeysAndDepthMakeFewColumns(t *testing.T) {
	var nested, top strings.Builder
	for i := range maxShapes + 1 {
		fmt.Fprintf(&top, `{"k%d":1}`+"\n", i)
		if i < 100 {
			fmt.Fprintf(&nested, `{"id":1,"by":{"k%d":1}}`+"\n", i)
		}
	}
	deep := `{"d":` + strings.Repeat("[", 190) + strings.Repeat("]", 190) + "}"
	for lines, want := range map[string]string{nested.String(): "by (JSON)", top.String(): "value (JSON)", deep: "element (JSON)"} {
		values := parseLines(lines)
		file := fileOf(t, newFormat(config.FormatParquet, "").Layout(nil), values)
		if got := columnsOfFile(file); !strings.Contains(got, want) || len(readParquet(t, file)) != len(values) {
			t.Errorf("want %s in %.200s", want, got)
		}
	}
}

// holds reports whether got, from a file, says all that want did, and no more.
func holds(got, want record.Value) bool {
	if got.Kind() == record.String && (want.Kind() != record.String || got.Str() != want.Str()) {
		text, err := json.Parse(new(record.Arena), got.Bytes())
		return err == nil && jsonLines([]record.Value{rebuilt(text)}) == jsonLines([]record.Value{rebuilt(want)})
	}
	switch kind := want.Kind(); {
	case kind.IsNumber():
		a, okA := new(big.Rat).SetString(string(got.AppendText(nil)))
		b, okB := new(big.Rat).SetString(string(want.AppendText(nil)))
		return got.Kind().IsNumber() && (okA && okB && a.Cmp(b) == 0 || !okB && got.Float() == 0)
	case kind.IsScalar():
		return got.Kind() == kind && string(got.AppendText(nil)) == string(want.AppendText(nil))
	case kind == record.List:
		var items []record.Value
		for _, item := range got.Children() {
			items = append(items, item)
		}
		for _, item := range want.Children() {
			if len(items) == 0 || !holds(items[0], item) {
				return false
			}
			items = items[1:]
		}
		return got.Kind() == kind && len(items) == 0
	}
	found := 0
	for name, child := range got.Children() {
		wanted, ok := want.Child(name)
		if !holds(child, wanted) {
			return false
		} else if ok {
			found++
		}
	}
	return got.Kind() == want.Kind() && found == want.Len()
}

// rebuilt drops the text that a value was read from.
func rebuilt(v record.Value) record.Value {
	return (&taggedReader{data: must.Get(appendTagged(nil, v, 0))}).value()
}

func checkNothingIsLost(t *testing.T, values []record.Value) {
	t.Helper()
	for name, read := range map[config.Format]func(testing.TB, []byte) []record.Value{"parquet": readParquet, "avro": readContainer} {
		rows := read(t, fileOf(t, newFormat(name, "").Layout(nil), values))
		if len(rows) != len(values) {
			t.Fatalf("%s: %d rows of %d", name, len(rows), len(values))
		}
		for i, want := range values {
			if !want.Kind().IsNamed() {
				want = wrapped(want)
			}
			if !holds(rows[i], want) && !holds(rows[i], wrapped(want)) {
				t.Fatalf("%s: %s became %s, among\n%s", name, jsonLines(values[i:i+1]), jsonLines(rows[i:i+1]), jsonLines(values))
			}
		}
	}
}

var scalars = strings.Fields(`0 -0 7 -9223372036854775808 9007199254740993 123456789012345678901234 -128.000000000000000000001
	1.10 -0.0 1e2 2.5E-7 1e-400 1e38 0e99 99999999999999999999999999999999999999 "" "1" "é\n" true false`)

// randomJSON mostly keeps to one type at one place, so that not everything ends up as text.
func randomJSON(r *rand.Rand, place uint64, depth int) string {
	kind := place % 7
	if r.IntN(25) == 0 {
		kind = r.Uint64N(7)
	}
	var parts []string
	switch {
	case r.IntN(6) == 0:
		return "null"
	case depth == 0 || kind < 2 && depth < 4:
		for _, i := range r.Perm(4)[:r.IntN(5)] {
			parts = append(parts, fmt.Sprintf(`"f%d":%s`, i, randomJSON(r, place*31+uint64(i)*977>>1, depth+1)))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case kind < 4 && depth < 4:
		for range r.IntN(3) {
			parts = append(parts, randomJSON(r, place*17+5, depth+1))
		}
		return "[" + strings.Join(parts, ",") + "]"
	default:
		return scalars[(place/7+kind+r.Uint64N(2))%uint64(len(scalars))]
	}
}

func TestInferenceLosesNothing(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		var lines string
		for range 1 + r.IntN(8) {
			lines += randomJSON(r, seed, 0) + "\n"
		}
		checkNothingIsLost(t, parseLines(lines))
	}
}

// Writing a file must never fail for rows that were accepted: the pipeline could not get past them.
func FuzzAcceptedRowsAreWritten(f *testing.F) {
	f.Add(`{"a":[1,{"":2e9999999}],"é":{}}`, `{"a":1.50,"b":0e-50,"c":1e30}`)
	f.Add(`{"c":0.00000000000000000000000000000000000001}`, `[[null]]`)
	f.Add(``, ``)
	f.Fuzz(func(t *testing.T, first, second string) {
		for name := range compressions {
			layout := newFormat(name, "none").Layout(nil)
			var accepted []record.Value
			for _, text := range []string{first, second} {
				if v, err := json.Parse(new(record.Arena), []byte(text)); err == nil {
					if _, err := layout.AppendRow(nil, v); err == nil {
						accepted = append(accepted, v)
					}
				}
			}
			if file := fileOf(t, layout, accepted); name == config.FormatAvro && len(readContainer(t, file)) != len(accepted) {
				t.Error("rows are missing")
			}
		}
	})
}

func TestARecordOfTooManyValuesIsRefused(t *testing.T) {
	for count, want := range map[int]bool{maxValues - 2: true, maxValues: false} {
		v := parseLines(`{"a":[` + strings.Repeat("1,", count-1) + "1]}")[0]
		if _, err := newFormat(config.FormatParquet, "").Layout(nil).AppendRow(nil, v); (err == nil) != want {
			t.Errorf("%d values: %v", count, err)
		}
	}
}
