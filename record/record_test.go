package record_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"partitioner/record"
)

func TestAppendText(t *testing.T) {
	for want, v := range map[string]record.Value{
		"":                               {},
		"true":                           record.BoolValue(true),
		"-9007199254740993":              record.IntValue(-9007199254740993),
		"0.1":                            record.FloatValue(0.1),
		"100000000000000000000":          record.DoubleValue(1e20),
		"1e+21":                          record.DoubleValue(1e21),
		"-Infinity":                      record.DoubleValue(math.Inf(-1)),
		"NaN":                            record.DoubleValue(math.NaN()),
		"1.10":                           record.DoubleLiteral("1.10"),
		"-12.05":                         record.DecimalValue("-12.05"),
		"+0s=":                           record.BytesValue([]byte{0xfb, 0x4b}),
		"2024-03-01":                     record.DateValue(19783),
		"0001-01-01":                     record.DateValue(-719162),
		"-0001-12-31":                    record.DateValue(-719529),
		"+10000-01-01":                   record.DateValue(2932897),
		"00:00:01.050":                   record.TimeValue(1050, record.Millis),
		"838:59:59":                      record.TimeValue(3020399e6, record.Micros),
		"-00:00:01.500":                  record.TimeValue(-1500, record.Millis),
		"1969-12-31T23:59:59.999999999Z": record.TimestampValue(-1, record.Nanos),
		"2024-03-01T00:00:00.004005Z":    record.TimestampValue(1709251200004005, record.Micros),
		"1970-01-01T00:01:00":            record.LocalTimestampValue(60, record.Seconds),
	} {
		if got := string(v.AppendText(nil)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTimestampTextReadsBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		unit := record.Unit(r.IntN(3))
		v := record.TimestampValue(int64(r.Uint64())>>(19-9*unit), unit)
		if got, err := time.Parse(time.RFC3339, string(v.AppendText(nil))); err != nil || !got.Equal(v.Time()) {
			t.Fatalf("%s reads as %v, %v; want %v", v.AppendText(nil), got, err, v.Time())
		}
	}
}

func TestStackedPatchesActLikeEditingAList(t *testing.T) {
	for seed := range uint64(200) {
		r, arena := rand.New(rand.NewPCG(seed, 0)), new(record.Arena)
		want := []record.Entry{{Name: "a", Value: record.IntValue(-1)}, {Name: "b", Value: record.IntValue(-2)}}
		v := arena.Build(record.Record, slices.Clone(want))
		index := func(name string) int {
			return slices.IndexFunc(want, func(e record.Entry) bool { return e.Name == name })
		}
		for round := range int64(6) {
			var changes []record.Change
			for _, letter := range r.Perm(5)[:r.IntN(4)] {
				c := record.Change{Name: string(rune('a' + letter)), Value: record.IntValue(round)}
				switch i := index(c.Name); {
				case r.IntN(3) == 0:
					c.Op, want = record.Drop, slices.DeleteFunc(want, func(e record.Entry) bool { return e.Name == c.Name })
				case i >= 0:
					c.Op, want[i].Value = record.Replace, c.Value
				default:
					c.Op, want = record.Add, append(want, record.Entry{Name: c.Name, Value: c.Value})
				}
				changes = append(changes, c)
			}
			v = arena.Patch(v, changes)
		}
		var got []record.Entry
		for name, child := range v.Children() {
			got = append(got, record.Entry{Name: name, Value: child})
		}
		if !slices.Equal(got, want) || v.Len() != len(want) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
		for name := range strings.FieldsSeq("a b c d e") {
			if child, ok := v.Child(name); ok != (index(name) >= 0) || ok && child != want[index(name)].Value {
				t.Fatalf("seed %d: Child(%q) is %v, %v", seed, name, child, ok)
			}
		}
	}
}

func TestNestedLoansDoNotOverwriteEachOther(t *testing.T) {
	var arena record.Arena
	for round := range 3 {
		arena.Reset()
		var got, want []string
		for i := range 100 {
			outer := fmt.Appendf(arena.Buffer(), "outer %d", i)
			inner := arena.KeepString(fmt.Appendf(arena.Buffer(), "inner %d", i))
			got = append(got, inner, arena.KeepString(append(outer, '!')))
			want = append(want, fmt.Sprint("inner ", i), fmt.Sprint("outer ", i, "!"))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("round %d: got %q", round, got)
		}
	}
}

func TestAWarmArenaAllocatesNothing(t *testing.T) {
	var arena record.Arena
	use := func() {
		arena.Reset()
		for range 100 {
			text := record.StringValue(arena.KeepString(append(arena.Buffer(), "some text"...)))
			v := arena.Build(record.Record, append(arena.Entries(1), record.Entry{Name: "a", Value: text}))
			arena.Patch(v, append(arena.Changes(1), record.Change{Name: "a"}))
			d := arena.Document(nil, nil)
			d.Tape = append(d.Tape, 1)
		}
	}
	for range 5 {
		use()
	}
	if allocations := testing.AllocsPerRun(10, use); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestOrNull(t *testing.T) {
	text := &record.Schema{Kind: record.String}
	nullable := text.OrNull()
	if text.AllowsNull() || !nullable.AllowsNull() || nullable.Choices()[1] != text || nullable.OrNull() != nullable {
		t.Errorf("got %+v", nullable)
	}
}

func TestHeaderGivesTheLastOfAKey(t *testing.T) {
	m := record.Message{Headers: []record.Header{{Key: "a", Value: []byte("1")}, {Key: "a"}}}
	if value, ok := m.Header("a"); !ok || value != nil {
		t.Errorf("got %q, %v", value, ok)
	}
}
