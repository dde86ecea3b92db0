package json

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"partitioner/record"
)

// lookUpAll finds every member by its name often enough to fill each table.
func lookUpAll(t *testing.T, v record.Value) {
	for name, child := range v.Children() {
		for range scansBeforeTable + 1 {
			if found, ok := v.Child(name); v.Kind() == record.Record && (!ok || found.Position() != child.Position()) {
				t.Fatalf("Child(%q) is not the child that Next gave", name)
			}
		}
		lookUpAll(t, child)
	}
}

// checkRecalled holds a parse in an arena that has seen other texts to one in a new arena.
func checkRecalled(t *testing.T, used *record.Arena, data []byte) (valid bool) {
	used.Reset()
	got, gotErr := Parse(used, data)
	want, wantErr := Parse(new(record.Arena), data)
	if fmt.Sprint(gotErr) != fmt.Sprint(wantErr) {
		t.Fatalf("%q gives the error %v, and in a new arena %v", data, gotErr, wantErr)
	}
	if wantErr != nil {
		return false
	}
	if lookUpAll(t, got); !slices.Equal(got.Document().Tape, want.Document().Tape) {
		t.Fatalf("%q gives\n%x, and in a new arena\n%x", data, got.Document().Tape, want.Document().Tape)
	}
	return true
}

// someObject draws on few names, so that objects often begin alike and then differ, or repeat a name.
func someObject(random *rand.Rand, depth int) string {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	members := make([]string, []int{0, 1, 3, 5, 30}[random.IntN(5-depth)])
	for i := range members {
		name, colon := fmt.Sprint("n", i), ":"
		if random.IntN(20) == 0 {
			name = pick("n0", "n26", `\u006e1`, "", "é", "a_name_of_some_length_1", "a_name_of_some_length_2", strings.Repeat("long", 9))
		}
		if random.IntN(30) == 0 {
			colon = pick(": ", " :", ":\n\t")
		}
		value := pick(`""`, `"a\"b"`, `"é"`, `"`+strings.Repeat("x", random.IntN(140))+`"`, "0", "0.5", "-1", "1e3", "7 ", "null", "true", "false",
			strings.Repeat("9", 1+random.IntN(20)), "1."+strings.Repeat("0", 1+random.IntN(20)))
		if choice := random.IntN(200); choice == 0 {
			value = pick("01", "1.", "nul", "falsy", `"`, "\"\x01\"", "")
		} else if choice < 30 && depth < 3 {
			value = fmt.Sprintf(pick("%s", "[%s]"), someObject(random, depth+1))
		}
		members[i] = `"` + name + `"` + colon + value
	}
	return "{" + strings.Join(members, pick(",", ",", ",", ", ")) + "}"
}

func TestWhatWasLearntChangesNoResult(t *testing.T) {
	outcomes := map[bool]int{}
	for seed := range uint64(20) {
		random, used := rand.New(rand.NewPCG(seed, 1)), new(record.Arena)
		for range 300 {
			text := someObject(random, 0)
			checkRecalled(t, used, []byte(text))
			outcomes[checkRecalled(t, used, []byte(text))]++
			checkRecalled(t, used, []byte(text[:random.IntN(len(text))]))
		}
		if learnt := used.Learnt.(*memory).members; learnt < 100 || learnt > mostMembers {
			t.Errorf("seed %d: %d members were learnt", seed, learnt)
		}
	}
	if outcomes[true] < 1000 || outcomes[false] < 100 {
		t.Errorf("valid and invalid texts: %v", outcomes)
	}
}

func FuzzMemory(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 30 {
		f.Add([]byte(someObject(random, 0)), []byte(someObject(random, 0)))
	}
	f.Fuzz(func(t *testing.T, first, second []byte) {
		used := new(record.Arena)
		for _, data := range [][]byte{first, first, second, first, second} {
			checkRecalled(t, used, data)
		}
	})
}
