package recordpath_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"partitioner/codec/avro"
	"partitioner/internal/must"
	"partitioner/record"
	"partitioner/recordpath"
)

type message struct {
	key       string
	tombstone bool
}

var errNoKey = errors.New("the key cannot be read")

func (message) Attribute(name string) (record.Value, error) {
	return map[string]record.Value{"day": record.StringValue("2024-06-15")}[name], nil
}

func (m message) Key() (record.Value, error) {
	if m.key == "" {
		return record.Value{}, errNoKey
	}
	return parseJSON(m.key), nil
}

func (m message) IsTombstone() bool { return m.tombstone }

func TestBeyondNiFi(t *testing.T) {
	root := parseJSON(`{"n":5,"p":1.10,"csv":"3.50","ok":true,"none":null,"l":[1,null,3],"big":123456789012345678901234,
		"fine":0.1234567890123456789012,"a":{"x":1,"y":[2]},"b":{"y":[2],"x":1.0},"secs":1709227800.123,"twice":"{\"a\":1,\"a\":2.50}"}`)
	for expr, want := range map[string]string{
		"/n > 1 and /n < 9":                            "[true]",
		"/n = 5 or /n = 1 and /ok = false":             "[true]",
		"(/n = 5 or /n = 1) and /ok = false":           "[false]",
		"not(/n = 1 or isEmpty(/csv))":                 "[true]",
		"/ok and /none":                                "[false]",
		"/ok or divide(1, 0) = 1":                      "[true]",
		"/n!=5":                                        "[false]",
		"/l[*] = null":                                 "[false,true,false]",
		"null != /missing":                             "[false]",
		"/csv = 3.5":                                   "[true]",
		"/p = 1.1 and /p >= -00.5":                     "[true]",
		"/big > '123456789012345678901233'":            "[true]",
		"/fine > 0.1234567890123456789011":             "[true]",
		"concat(/big, ' ', /fine, ' ', /p)":            `["123456789012345678901234 0.1234567890123456789012 1.1"]`,
		"/a = /b":                                      "[true]",
		"/a = /":                                       "[false]",
		"/[./n = 5]/csv":                               `["3.50"]`,
		"/l[*][. = count(/l[*])]":                      "[3]",
		"unescapeJson(/twice)":                         `[{"a":2.50}]`,
		"hash('abc', 'MD2')":                           `["da853b0d3f88d99b30283a69e6ded6bb"]`,
		"concat(attribute('day'), attribute('other'))": `["2024-06-15null"]`,
		"/l[*][. = key(/id)]":                          "[3]",
		"key(/)":                                       `[{"id":3}]`,
		"not(isTombstone())":                           "[true]",
		"isTombstone() = false":                        "[true]",

		"toTimestamp(/secs, 'seconds')":                                   `["2024-02-29T17:30:00.123Z"]`,
		"toTimestamp(19783, 'days')":                                      `["2024-03-01T00:00:00Z"]`,
		"toTimestamp('1709251200004005', 'micros')":                       `["2024-03-01T00:00:00.004005Z"]`,
		"format(toTimestamp(1709251200000000007, 'nanos'), 'n')":          `["7"]`,
		"toTimestamp(9223372036854775, 'days')":                           "error: column 1: toTimestamp(): the number is too large to be a time in that unit",
		"format('2024-02-29T23:30:00-02:00', 'yyyy-MM-dd')":               `["2024-03-01"]`,
		"format(/missing, 'yyyy-MM-dd')":                                  "[]",
		"anchored(arrayOf(/a, recordOf('y', /l)), /y[*][. >= count(/*)])": "[2,1,3]",
	} {
		if got := answer(expr, message{key: `{"id":3}`}, root); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", expr, got, want)
		}
	}
}

func TestAMessageThatIsAList(t *testing.T) {
	if got := answer("//ssn", nil, parseJSON(`[{"ssn":1},[{"ssn":2}]]`)); got != "[1,2]" {
		t.Errorf("got %s", got)
	}
}

func TestTheEnvironmentsErrorComesBackAsItIs(t *testing.T) {
	_, err := must.Get(recordpath.Compile("trim(key(/id))")).Select(nil, &recordpath.Scope{Env: message{}}, record.Value{})
	if !errors.Is(err, errNoKey) {
		t.Errorf("got %v", err)
	}
}

func TestDaysIgnoreTheHostsZone(t *testing.T) {
	if os.Getenv("TZ") != "Asia/Tokyo" {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "TZ=Asia/Tokyo")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	root := parseJSON(`{"text":"2024-02-29T17:30:00Z","millis":1709227800000}`)
	for expr, want := range map[string]string{
		"format(/*, 'yyyy-MM-dd')":               `["2024-02-29","2024-02-29"]`,
		"format(/*, 'yyyy-MM-dd', 'Asia/Tokyo')": `["2024-03-01","2024-03-01"]`,
		"toDate('2024-02-29', 'yyyy-MM-dd')":     `["2024-02-29T00:00:00Z"]`,
	} {
		if got := answer(expr, nil, root); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", expr, got, want)
		}
	}
}

func TestDebeziumUnits(t *testing.T) {
	schema := must.Get(avro.Parse(`{"type":"record","name":"Row","fields":[
		{"name":"day","type":{"type":"int","connect.name":"io.debezium.time.Date"}},
		{"name":"at","type":["null",{"type":"long","connect.name":"io.debezium.time.MicroTimestamp"}]}]}`))
	data := must.Get(avro.NewEncoder(schema).Append(nil, parseJSON(`{"day":19783,"at":1709251200004005}`)))
	root := must.Get(avro.NewDecoder(schema).Decode(nil, new(record.Arena), data))[0]
	if got, want := answer("format(/*, 'yyyy-MM-dd SSSSSS')", nil, root), `["2024-03-01 000000","2024-03-01 004005"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCompileErrors(t *testing.T) {
	for expr, want := range map[string]string{
		"/items[0":               `column 7: "[" is never closed; add "]"`,
		"/order/":                `column 8: expected a field name after "/"`,
		"state":                  `column 1: write /state for a field, or 'state' for text`,
		"$.a.b":                  `column 1: a RecordPath starts with "/", as in /a/b`,
		"/名前/0":                  `column 5: quote a name that starts with a digit or "-"; a list's entry is written [0]`,
		"/a = 1 && /b = 2":       `column 8: expected the end of the expression, found "&&"; write and`,
		"/a == 1":                `column 5: expected a path, a function or a constant, found "="; equality is one =`,
		"toUppercase(/a)":        `column 1: unknown function "toUppercase"; did you mean "toUpperCase"?`,
		"substring(/a, 1)":       `column 1: wrong number of arguments: write substring(value, start, end)`,
		"attribute(/a)":          `column 11: attribute() takes a name in quotes, as in attribute('kafka.topic')`,
		"toTimestamp(/a, 'eon')": `column 17: unknown unit "eon"; use seconds, millis, micros, nanos or days`,
		"matchesRegex(/a, '(')":  `column 18: invalid regex: "(" is never closed`,

		strings.Repeat("trim(", 500): `column 501: the expression nests more than 100 deep`,
		strings.Repeat("/a[.", 500):  `column 404: the expression nests more than 100 deep`,
	} {
		if _, err := recordpath.Compile(expr); err == nil || err.Error() != want {
			t.Errorf("Compile(%.40s)\n got: %v\nwant: %s", expr, err, want)
		}
	}
}

func TestWhatAPathNeeds(t *testing.T) {
	for expr, want := range map[string]string{
		"/a":                                     "value=true key=false [] []",
		"isTombstone() or key(/a[./b = /c]) = 1": "value=false key=true [] []",
		"concat(attribute('a'), attribute('a'))": "value=false key=false [a] []",
		"format(attribute('a'), 'YYYY-ww')":      "value=false key=false [a] []",
		"format(/a, 'YYYY-MM-dd')":               "value=true key=false [] [column 12: YYYY is the week-based year, so 30 December 2024 comes out in 2025; write yyyy for the calendar year]",
		"replaceRegex(., '(a)', '$2')":           "value=true key=false [] [column 24: the replacement names a group that the regex does not have]",
		"hash(anchored(key(/), /a), 'SHA-257')":  `value=false key=true [] [column 28: unknown algorithm "SHA-257"; use a name such as SHA-256, SHA3-256 or MD5]`,
	} {
		p := must.Get(recordpath.Compile(expr))
		if got := fmt.Sprintf("value=%t key=%t %v %v", p.NeedsValue(), p.NeedsKey(), p.Attributes(), p.Warnings()); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", expr, got, want)
		}
	}
}

func TestSteps(t *testing.T) {
	got, _ := must.Get(recordpath.Compile("/a/.['b','c']/*[*][0,1..-1]//d/..[. = 1]")).Steps()
	want := []recordpath.Step{
		{Kind: recordpath.Child, Names: []string{"a"}}, {Kind: recordpath.Child, Names: []string{"b", "c"}},
		{Kind: recordpath.Fields}, {Kind: recordpath.Entries}, {Kind: recordpath.Index, Ranges: []recordpath.Range{{0, 0}, {1, -1}}},
		{Kind: recordpath.Descendant, Names: []string{"d"}}, {Kind: recordpath.Parent}, {Kind: recordpath.Predicate},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestCheck(t *testing.T) {
	schema := must.Get(avro.Parse(`{"type":"record","name":"Order","fields":[{"name":"id","type":"int"},{"name":"total","type":"double"},
		{"name":"next","type":["null","Order"]},{"name":"labels","type":{"type":"map","values":"string"}},
		{"name":"lines","type":{"type":"array","items":{"type":"record","name":"Line","fields":[{"name":"qty","type":"long"}]}}}]}`))
	for expr, want := range map[string]string{
		"/id":                          `"int"`,
		"/next/id":                     `["null","int"]`,
		"/labels/any":                  `["null","string"]`,
		"coalesce(/next/id, 0)":        `"long"`,
		"add(/id, /total)":             `"double"`,
		"multiply(/next/id, 2)":        `"long" optional`,
		"//qty":                        `["string","long"] optional many`, // a label may be called qty
		"/lines[0]/qty/../../../id":    `"int" optional`,
		"arrayOf(/id, /lines[*]/qty)":  `{"type":"array","items":"long"}`,
		"anchored(/lines, /qty) > 1":   `"boolean" optional many`,
		"attribute('day')":             `["null","string"]`,
		"/nxt/id/more":                 `column 2: the schema has no field "nxt" here; did you mean "next"?`,
		"/lines/qty":                   `column 8: the schema has no field "qty" here; this is a list, so write [*] before /qty`,
		"/lines[*][./qyt > 1]":         `column 13: the schema has no field "qyt" here; did you mean "qty"?`,
		"/lines//qty":                  `column 9: this is a list, so write [*] before //`,
		"concat(/id[0], key(/totals))": `column 12: the schema has no list here; column 21: the schema has no field "totals" here; did you mean "total"?`,
	} {
		typ, problems := must.Get(recordpath.Compile(expr)).Check(schema, schema)
		got := must.Get(avro.Text(typ.Schema)) + map[bool]string{true: " optional"}[typ.Optional] + map[bool]string{true: " many"}[typ.Many]
		if problems != nil {
			got = problems[0].Error()
			for _, p := range problems[1:] {
				got += "; " + p.Error()
			}
		}
		if got != want {
			t.Errorf("%s\n got: %s\nwant: %s", expr, got, want)
		}
	}
}

func longList(n int) record.Value {
	return parseJSON(`{"limit":2,"l":[` + strings.Repeat(`{"q":1,"s":"some text"},`, n-1) + `{"q":3}]}`)
}

// Each of these would pass the limit on work if it evaluated its absolute part for every entry.
func TestAbsolutePartsAreEvaluatedOnce(t *testing.T) {
	const n = 30_000
	root := longList(n)
	for expr, want := range map[string]string{
		"count(/l[*][./q < count(/l[*])])": "[30000]",
		"count(/l[*][/l[*]/q = 3])":        "[30000]",
		"count(/l[*][./q != /l[*]/q])":     "[1]",
	} {
		if got := answer(expr, nil, root); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", expr, got, want)
		}
	}
	var scope recordpath.Scope
	value := must.Get(recordpath.Compile("add(../q, count(/l[*]))"))
	for _, root := range []record.Value{root, longList(2)} {
		locations := must.Get(must.Get(recordpath.Compile("/l[*]/new")).Locate(nil, &scope, root))
		var got []record.Value
		for _, at := range locations {
			got = must.Get(value.SelectAt(got, &scope, at))
		}
		if size := int64(len(locations)); got[0].Int() != size+1 || got[size-1].Int() != size+3 {
			t.Errorf("of %d entries, the first gives %d and the last %d", size, got[0].Int(), got[size-1].Int())
		}
	}
}

func TestLimitsAndErrorsQuoteNoData(t *testing.T) {
	root := parseJSON(`{"m":"(MARKER","n":2000000000,"text":"` + strings.Repeat("MARKER", 2000) + `",
		"deep":` + strings.Repeat(`{"a":`, 150) + "1" + strings.Repeat("}", 150) + "}")
	for expr, want := range map[string]string{
		"padLeft(/m, /n)":                         "larger than 32 MiB",
		"replace(/text, '', /text)":               "larger than 32 MiB",
		"replaceRegex(/text, '', /text)":          "larger than 32 MiB",
		"join(/text, //*//*)":                     "larger than 32 MiB",
		"padLeft(//*, 20000000)":                  "larger than 32 MiB",
		"//*//*//*//*":                            "selects more than",
		"matchesRegex(/text, '(\\w+\\w+)+\\1!')":  "the regex ran for more than",
		"containsRegex(/text, /m)":                "does not select a valid regex",
		"replaceRegex(/m, 'M', concat('${', /m))": "names a group",
		"format(/n, /m)":                          "valid date pattern",
		"format(/n, 'yyyy', /m)":                  "valid time zone",
		"format(/m, 'yyyy')":                      "not an ISO-8601 date",
		"toDate(/m, 'yyyy-MM-dd')":                "does not match",
		"toBytes(/m, /m)":                         "valid charset",
		"toTimestamp(/n, /m)":                     "valid unit",
		"unescapeJson(/m)":                        "not JSON",
		"base64Decode(/m)":                        "not base64",
		"recordOf(/m, 1, /m, 2)":                  "of this name already",
		"add(/m, 1)":                              "as a number",
	} {
		if got := answer(expr, nil, root); !strings.Contains(got, want) || strings.Contains(got, "MARKER") {
			t.Errorf("%s\n got: %.200s\nwant: %s", expr, got, want)
		}
	}
}

func FuzzPath(f *testing.F) {
	samples := loadSamples()
	for i, c := range loadCases() {
		if i%5 == 0 {
			f.Add(c.Path, c.Record)
		}
	}
	f.Fuzz(func(t *testing.T, expr, name string) {
		p, err := recordpath.Compile(expr)
		if err != nil {
			if placed, ok := errors.AsType[*recordpath.Error](err); !ok || !strings.HasSuffix(placed.Caret(), "^") {
				t.Fatalf("%v has no place", err)
			}
			return
		}
		agreeWithSelect(t, p, samples[name])
	})
}
