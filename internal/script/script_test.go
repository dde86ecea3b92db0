package script

import (
	"strings"
	"testing"

	"partitioner/codec/json"
	"partitioner/record"
)

const sample = `{"id":9007199254740993,"big":123456789012345678901234,"p":1.10,"c":{"z":1,"a":2.50},"l":[{"q":1},{"q":2}],"n":null}`

func run(t *testing.T, runner *Runner, text, input string) string {
	t.Helper()
	s, fault := Compile(text)
	if fault != nil {
		t.Fatalf("%s: %v", text, fault)
	}
	arena := new(record.Arena)
	v, err := json.Parse(arena, []byte(input))
	if err != nil {
		t.Fatal(err)
	}
	if v, err = runner.Run(s, arena, v, []record.Entry{{Name: "kafka.topic", Value: record.StringValue("in")}}); err != nil {
		return "error: " + err.Error()
	}
	result, _ := json.Append(nil, v)
	return string(result)
}

func TestResults(t *testing.T) {
	runner := new(Runner)
	for text, want := range map[string]string{
		`record.id + 2`:                         `9007199254740995`,
		`[record.big, record.p, record.c]`:      `[123456789012345678901234,1.10,{"z":1,"a":2.50}]`,
		`string(record.big)`:                    `"123456789012345678901234"`,
		`record.big + 1`:                        "error: column 12: invalid operation",
		`record.c.z + len(record.c)`:            `3`,
		`let c = record.c; c.z`:                 `1`,
		`record["c"]?.a > 2 && "z" in record.c`: `true`,
		`$env.record.c.z`:                       `1`,
		`record.n?.x ?? record.gone ?? "none"`:  `"none"`,
		`record.n.x`:                            "error: column 10",
		`sum(record.l, .q)`:                     `3`,
		`map(filter(record.l, .q > 1), #index)`: `[0]`,
		`{b: 1, a: attributes["kafka.topic"]}`:  `{"a":"in","b":1}`,
		`date("2024-02-29").AddDate(0, 0, 1)`:   `"2024-03-01T00:00:00Z"`,
	} {
		if got := run(t, runner, text, sample); got != want && (!strings.HasPrefix(want, "error") || !strings.HasPrefix(got, want)) {
			t.Errorf("%s\n got: %s\nwant: %s", text, got, want)
		}
	}
}

func TestScriptsAreBounded(t *testing.T) {
	input := `{"l":[` + strings.Repeat("1,", 9999) + `1]}`
	for _, text := range []string{
		`all(record.l, all(record.l, all(record.l, # > 0)))`,
		`count(record.l, 2 in record.l)`,
		`toJSON(reduce(1..80, [#acc, #acc], 1))`,
		`reduce(1..80, #acc + #acc, "x")`,
		`repeat(repeat("x", 100000), 100000)`,
		`len(1..1000000000)`,
	} {
		if got := run(t, new(Runner), text, input); !strings.Contains(got, "steps") && !strings.Contains(got, "memory budget") {
			t.Errorf("%s gives %.100s", text, got)
		}
	}
}

func TestOnlyNamedFieldsAreRead(t *testing.T) {
	s, _ := Compile(`record.a.b > len(record.c) && attributes.day != ""`)
	names, all := s.Attributes()
	a, c := s.fields.field("a"), s.fields.field("c")
	if s.fields.whole || a.whole || !a.field("b").whole || !c.whole || all || len(names) != 1 || s.Type().Kind != record.Bool {
		t.Errorf("got %+v, %v, %t", s.fields, names, all)
	}
}
