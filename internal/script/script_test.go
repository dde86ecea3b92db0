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
		`record.big + 1`:                        `123456789012345678901235`,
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

func TestArithmeticKeepsItsDigits(t *testing.T) {
	const input = `{"max":9223372036854775807,"min":-9223372036854775808,"p":19.99,"long":12345678901234567.89,
		"l":[0.1,0.2],"pi":3.141592653589793,"huge":1e999999999,"t":"a"}`
	const overflow = "does not fit a 64-bit integer"
	for text, want := range map[string]string{
		`record.max + 1`:                        overflow,
		`record.min - 1`:                        overflow,
		`record.max * 2`:                        overflow,
		`-1 * record.min`:                       overflow,
		`-record.min`:                           overflow,
		`abs(record.min)`:                       overflow,
		`sum([record.max, 1])`:                  overflow,
		`int(1e30)`:                             overflow,
		`9223372036854775807 + 1`:               overflow,
		`record.huge + 1`:                       "more than 400 digits",
		`record.t * 2`:                          "column 10: invalid operation",
		`max(record.long, 1)`:                   "invalid argument",
		`record.max + record.min - 0`:           `=-1`,
		`[record.max / 1, round(record.max)]`:   `=[9223372036854775807,9223372036854775807]`,
		`[record.p * 3, int(record.p * 100)]`:   `=[59.97,1999]`,
		`[sum(record.l), sum(record.l, # * 3)]`: `=[0.3,0.9]`,
		`0.1 + 0.2 == 0.3`:                      `=true`,
		`record.long + 0.01`:                    `=12345678901234567.9`,
		`123456789012.34 * 1.0825 + record.p`:   `=133641974125.84805`,
		`1 < record.long < record.huge`:         `=true`,
		`record.long + 1 - 1 == record.long`:    `=true`,
		`let n = -record.long; [abs(n), floor(n), ceil(n), round(n), int(n)]`: `=[12345678901234567.89,-12345678901234568,-12345678901234567,-12345678901234568,-12345678901234567]`,
		`[1 / 3, record.pi * 2, 7 / 2, 7 % 2]`:                                `=[0.3333333333333333,6.283185307179586,3.5,1]`,
		`[record.t + "b", int("7"), (1..3)[len(record.t) - 2]]`:               `=["ab",7,3]`,
		`date("2024-03-01") - duration("24h")`:                                `="2024-02-29T00:00:00Z"`,
	} {
		got := run(t, new(Runner), text, input)
		if result, isResult := strings.CutPrefix(want, "="); isResult && got != result || !isResult && !strings.Contains(got, want) {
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
		`all(record.l, sum(record.l) > 0)`,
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

func TestADistantTimeDoesNotWrap(t *testing.T) {
	for _, instant := range []string{
		"2024-06-15T14:30:45.123456789Z",
		"9999-12-31T23:59:59.999999Z",
		"9999-12-31T23:59:59.999999999Z",
		"1600-01-01T00:00:00.000000001Z",
	} {
		want := `"` + instant + `"`
		if got := run(t, new(Runner), `date(record.at)`, `{"at":`+want+`}`); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
