package json_test

import (
	"math"
	"strings"
	"testing"

	"partitioner/codec/json"
	"partitioner/record"
)

func parse(t testing.TB, arena *record.Arena, text string) record.Value {
	t.Helper()
	v, err := json.Parse(arena, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func wantText(t *testing.T, v record.Value, want string) {
	t.Helper()
	if got, err := json.Append(nil, v); err != nil || string(got) != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func TestErrorsGiveThePlaceAndNoData(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                         "2: it is empty",
		`{"ssn":"secret`:              "14: it ends before the value is complete",
		`{"ssn":secret}`:              "7: expected a value",
		"\xff\xfe1\x00":               "0: it is not UTF-8",
		`{"a":1, }`:                   "8: a comma comes before the closing bracket",
		`[1,NaN]`:                     "3: JSON has no NaN or Infinity: quote it, or write null",
		`[1 // one`:                   "3: JSON has no comments",
		`{'a':1}`:                     "1: expected a name in double quotes",
		`{"a" 1}`:                     `5: expected ":"`,
		`{"a":1 "b":2}`:               `7: expected "," or "}"`,
		`[1 2]`:                       `3: expected "," or "]"`,
		`[007]`:                       "1: a number has a leading zero",
		`[1.]`:                        "3: expected a digit",
		`{} {}`:                       "3: more follows the first value",
		`"\x"`:                        "1: a string has an invalid escape",
		"\"a\nb\"":                    "2: a string has a line break or control character that is not escaped",
		"\"caf\xe9\"":                 "4: a string is not UTF-8",
		`{"a":{"ssn":1},"a":{}}`:      "15: an object has the same name twice",
		`{"a":{"ssn":1},"\u0061":{}}`: "15: an object has the same name twice",
		strings.Repeat("[", 1e6):      "200: it nests more than 200 levels deep",
		strings.Repeat(`{"":`, 201):   "800: it nests more than 200 levels deep",
	} {
		if _, err := json.Parse(new(record.Arena), []byte(text)); err == nil || err.Error() != "invalid JSON at byte "+want {
			t.Errorf("%.30q: got %v, want %s", text, err, want)
		}
	}
	parse(t, new(record.Arena), strings.Repeat("[", record.MaxDepth)+strings.Repeat("]", record.MaxDepth))
}

func TestKindsOfNumbers(t *testing.T) {
	for text, want := range map[string]record.Kind{
		"0": record.Int, "-9223372036854775808": record.Int, "9223372036854775807": record.Int,
		"9223372036854775808": record.Decimal, "1.0": record.Double, "1e2": record.Double, "-0": record.Double,
	} {
		if v := parse(t, new(record.Arena), text); v.Kind() != want || string(v.AppendText(nil)) != text {
			t.Errorf("%s is the %s %s", text, v.Kind(), v.AppendText(nil))
		}
	}
}

func TestPatchesKeepTheTextOfTheRest(t *testing.T) {
	var arena record.Arena
	const kept = `"id":9007199254740993,"big":123456789012345678901234,"p":1.10`
	v := parse(t, &arena, `{`+kept+`,"\u0078":0,"s":"\u00e9\/"}`)
	drop := func(names ...string) (changes []record.Change) {
		for _, name := range names {
			changes = append(changes, record.Change{Op: record.Drop, Name: name})
		}
		return changes
	}
	wantText(t, arena.Patch(v, drop("x")), `{`+kept+`,"s":"\u00e9\/"}`)
	wantText(t, arena.Patch(v, drop("id", "big", "p", "x", "s")), `{}`)
	wantText(t, arena.Patch(arena.Patch(v, drop("s")), drop("x")), `{`+kept+`}`)
	wantText(t, arena.Patch(v, append(drop("id", "big"),
		record.Change{Op: record.Add, Name: `"`, Value: record.IntValue(1)},
		record.Change{Op: record.Replace, Name: "x"},
	)), `{"p":1.10,"\u0078":null,"s":"\u00e9\/","\"":1}`)
}

func TestBuiltEntriesAreCopiedOnlyUnderTheirOwnNames(t *testing.T) {
	var arena record.Arena
	first, second := parse(t, &arena, `{"a":1,"b":2,"c":3,"l":["k",4]}`), parse(t, &arena, `{"x":5,"y":6}`)
	entry := func(name string, from record.Value, field string) record.Entry {
		v, _ := from.Child(field)
		return record.Entry{Name: name, Value: v}
	}
	list := entry("", first, "l").Value
	_, _, next := list.Next(0)
	_, item, _ := list.Next(next)
	wantText(t, arena.Build(record.Record, []record.Entry{entry("a", first, "a"), entry("b", first, "b"), entry("d", first, "c")}), `{"a":1,"b":2,"d":3}`)
	wantText(t, arena.Build(record.Record, []record.Entry{entry("a", first, "a"), entry("c", first, "c"), {Name: "k", Value: item}}), `{"a":1,"c":3,"k":4}`)
	wantText(t, arena.Build(record.Record, []record.Entry{entry("a", first, "a"), entry("y", second, "y")}), `{"a":1,"y":6}`)
}

func TestTypedValues(t *testing.T) {
	var entries []record.Entry
	for _, v := range []record.Value{
		record.DateValue(19783), record.BytesValue([]byte{1}), record.DecimalValue("-12.05"), record.DoubleValue(math.NaN()),
		record.FloatValue(float32(math.Inf(1))), record.DoubleLiteral("1e999"), record.StringValue("<é\x00\t\"\\/>"),
	} {
		entries = append(entries, record.Entry{Value: v})
	}
	wantText(t, new(record.Arena).Build(record.List, entries), `["2024-03-01","AQ==",-12.05,"NaN","Infinity",1e999,"<é\u0000\t\"\\/>"]`)
}

func TestWritingFailsRatherThanChangeAValue(t *testing.T) {
	if got, err := json.Append([]byte("kept"), record.StringValue("caf\xe9")); err == nil || string(got) != "kept" {
		t.Errorf("got %q, %v", got, err)
	}
	if got := string(json.AppendString(nil, "caf\xe9")); got != "\"caf\uFFFD\"" {
		t.Errorf("got %q", got)
	}
}

func TestAValueThatRepeatsItsPartsIsBounded(t *testing.T) {
	arena, v := new(record.Arena), record.StringValue(strings.Repeat("x", 1<<20))
	for range 40 {
		v = arena.Build(record.List, []record.Entry{{Value: v}, {Value: v}})
	}
	if _, err := json.Append(nil, v); err == nil || !strings.Contains(err.Error(), "more than 33554432 bytes") {
		t.Errorf("got %v", err)
	}
}
