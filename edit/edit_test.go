package edit

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"partitioner/codec/avro"
	"partitioner/codec/json"
	"partitioner/internal/must"
	"partitioner/record"
	"partitioner/recordpath"
)

func paths(texts ...string) (compiled []*recordpath.Path) {
	for _, text := range texts {
		compiled = append(compiled, must.Get(recordpath.Compile(text)))
	}
	return compiled
}

func workspace() *Workspace { return &Workspace{Scope: &recordpath.Scope{Arena: new(record.Arena)}} }

func parse(text string) record.Value { return must.Get(json.Parse(new(record.Arena), []byte(text))) }

func show(v record.Value) string { return string(must.Get(json.AppendCompact(nil, v))) }

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("\n got: %s\nwant: %s", got, want)
	}
}

// outline writes a schema in brief, with defaults. A recursive type shows as its name.
func outline(s *record.Schema, within ...*record.Schema) string {
	if slices.Contains(within, s) {
		return s.Name
	}
	if s == nil {
		return "?"
	}
	within = append(within, s)
	var parts []string
	switch s.Kind {
	case record.Record:
		for _, f := range s.Fields {
			part := f.Name + ":" + outline(f.Type, within...)
			if text, has := defaultOf(f); has {
				part += "=" + text
			}
			parts = append(parts, part)
		}
		return s.Name + "{" + strings.Join(parts, " ") + "}"
	case record.Union:
		for _, branch := range s.Branches {
			parts = append(parts, outline(branch, within...))
		}
		return strings.Join(parts, "|")
	case record.List, record.Map:
		return s.Kind.String() + "<" + outline(s.Elem, within...) + ">"
	}
	return s.Kind.String()
}

var person = must.Get(avro.Parse(`{"type":"record","name":"Person","doc":"Someone.","fields":[
	{"name":"born","doc":"Their birthday.","type":{"type":"int","logicalType":"date"},"default":0},
	{"name":"home","type":{"type":"record","name":"Place","fields":[{"name":"zip","type":"string"},{"name":"city","type":"string","default":"x"}]}},
	{"name":"past","type":{"type":"array","items":"Place"},"default":[]},
	{"name":"boss","type":["null","Person"],"default":null}]}`))

// only keeps the fields of a derived person that a test is about.
func only(d Derived, names ...string) string {
	var parts []string
	for _, name := range names {
		parts = append(parts, outline(recordOf(d.Schema.Fields[d.Schema.FieldIndex(name)]), d.Schema))
	}
	return strings.Join(parts, " ")
}

func removal(texts ...string) *Prune {
	p, _ := NewRemove(paths(texts...))
	return p
}

func TestRemoveDerives(t *testing.T) {
	const whole = `Place{zip:string city:string="x"}`
	once := removal("/home/zip").Derive(person)
	expect(t, only(once, "home", "past"), `{home:Place{city:string="x"}} {past:list<`+whole+`>=[]}`)
	if once.Schema.Fields[2].Type != person.Fields[2].Type || once.Schema.Fields[3].Type != person.Fields[3].Type {
		t.Error("untouched nodes are not shared")
	}
	text := must.Get(avro.Text(once.Schema))
	for _, want := range []string{`"Someone."`, `"Their birthday."`, `"logicalType":"date"`, `"default":0`} {
		if !strings.Contains(text, want) {
			t.Errorf("%s is lost from %s", want, text)
		}
	}
	if both := removal("/home/zip", "/past[*]/zip").Derive(person).Schema; both.Fields[1].Type != both.Fields[2].Type.Elem {
		t.Error("equal variants of a type are not one node")
	}
	for _, path := range []string{"/nothing", "/past[0]", "/past[*]"} {
		if removal(path).Derive(person).Schema != person {
			t.Errorf("%s changes the schema", path)
		}
	}
	expect(t, outline(removal("//zip", "//born").Derive(person).Schema),
		`Person{home:Place{city:string="x"} past:list<Place{city:string="x"}>=[] boss:null|Person=null}`)
}

func TestRemovingFromSomeEntriesLeavesNull(t *testing.T) {
	w, edit := workspace(), removal("/past[0]/city")
	derived := edit.Derive(person)
	expect(t, only(derived, "past"), `{past:list<Place{zip:string city:null|string=null}>=[]}`)
	datum := must.Get(avro.NewEncoder(person).Append(nil, parse(`{"home":{"zip":"1"},"past":[{"zip":"2","city":"a"},{"zip":"3","city":"b"}]}`)))
	v, _, err := edit.Apply(w, must.Get(avro.NewDecoder(person).Decode(nil, w.Scope.Arena, datum))[0], make([]int64, 1))
	v, _ = derived.Conform(w.Scope.Arena, must.Get(v, err), true)
	past, _ := v.Child("past")
	expect(t, show(past), `[{"zip":"2","city":null},{"zip":"3","city":"b"}]`)
}

func TestKeepDerives(t *testing.T) {
	for want, texts := range map[string][]string{
		`Person{born:date=0 past:list<Place{zip:string}>=[]}`:  {"/born", "/past[*]/zip"},
		`Person{boss:null|Person{born:date=0}=null}`:           {"/boss/born"},
		`Person{past:list<Place{zip:null|string=null}>=[]}`:    {"/past[0]/zip"},
		`Person{home:Place{zip:string city:null|string=null}}`: {"/home[./zip = '1']", "/home/zip"},
		`Person{born:date=0 boss:null|Person=null}`:            {"//born"},
	} {
		p, _ := NewKeep(paths(texts...))
		if got := outline(p.Derive(person).Schema); got != want {
			t.Errorf("%v\n got: %s\nwant: %s", texts, got, want)
		}
	}
}

func TestSetDerives(t *testing.T) {
	text, flag := &record.Schema{Kind: record.String}, &record.Schema{Kind: record.Bool}
	set := func(path string, value *record.Schema) Derived {
		return must.Get(NewSet(paths(path)[0], false)).Derive(person, value)
	}
	if set("/home/city", text).Schema != person {
		t.Error("writing a string into a string changes the schema")
	}
	expect(t, only(set("/home/city", flag), "home"), `{home:Place{zip:string city:boolean}}`)
	expect(t, only(set("/a/b", text.OrNull()), "a"), `{a:{b:null|string=null}}`)
	expect(t, only(set("/a", nil), "a"), `{a:?}`)
	expect(t, only(set("/past[*]/new", flag), "past"), `{past:list<Place{zip:string city:string="x" new:boolean}>=[]}`)
	expect(t, only(set("/past[0]/new", flag), "past"), `{past:list<Place{zip:string city:string="x" new:null|boolean=null}>=[]}`)
}

func TestInsert(t *testing.T) {
	for _, tc := range []struct{ at, v, fields, want string }{
		{"/", `{"a":1,"b":2}`, `{"c":3,"a":null}`, `{"a":null,"b":2,"c":3}`},
		{"/x/y", `{"x":null}`, `{"c":3}`, `{"x":{"y":{"c":3}}}`},
		{"/l[*]", `{"l":[{},{"c":1}]}`, `{"c":3}`, `{"l":[{"c":3},{"c":3}]}`},
		{"/x", `{}`, `null`, `{}`},
		{"/x", `{"x":1}`, `{}`, "cannot write /x: the path meets a value of type integer, which has no fields"},
	} {
		if v, err := must.Get(NewInsert(paths(tc.at)[0])).Apply(workspace(), parse(tc.v), parse(tc.fields)); err != nil {
			expect(t, err.Error(), tc.want)
		} else {
			expect(t, show(v), tc.want)
		}
	}
	insert, fields := must.Get(NewInsert(paths("/home")[0])), TypeOf(parse(`{"zip":1,"risk":0.5}`))
	expect(t, only(insert.Derive(person, fields), "home"), `{home:Place{zip:integer city:string="x" risk:double}}`)
	expect(t, only(insert.Derive(person, fields.OrNull()), "home"), `{home:Place{zip:string|integer city:string="x" risk:null|double=null}}`)
}

func TestSplitDerives(t *testing.T) {
	split := func(path string, options SplitOptions) *record.Schema {
		s, _ := NewSplit(paths(path)[0], options)
		return s.Derive(person).Schema
	}
	if split("/past", SplitOptions{}) != person.Fields[1].Type {
		t.Error("a bare entry has not its own schema")
	}
	expect(t, outline(split("/past", SplitOptions{ScalarParents: true, Includes: paths("/boss/born"), NullSafe: true})),
		`Place{zip:string city:string="x" born:date boss:null=null}`)
}

// wide is an object with n fields, of which the nth is made by format.
func wide(n int, format string) string {
	fields := make([]string, n)
	for i := range fields {
		fields[i] = fmt.Sprintf(format, i)
	}
	return "{" + strings.Join(fields, ",") + "}"
}

// More changes than a patch holds take other code.
func TestWideRecords(t *testing.T) {
	w := workspace()
	v, _, err := removal("/*/x").Apply(w, parse(wide(100, `"f%[1]d":{"x":0,"y":%[1]d}`)), make([]int64, 1))
	expect(t, show(must.Get(v, err)), wide(100, `"f%[1]d":{"y":%[1]d}`))

	set := must.Get(NewSet(paths("/*/y")[0], false))
	expect(t, show(must.Get(set.Apply(w, v, nulled(must.Get(set.Targets(w, v)))))), wide(100, `"f%d":{"y":null}`))

	entry := wide(50, `"f%d":1`)
	parent := strings.TrimSuffix(wide(100, `"f%d":1`), "}") + `,"l":[` + entry + `]}`
	split, _ := NewSplit(paths("/l")[0], SplitOptions{ScalarParents: true})
	expect(t, show(must.Get(split.Apply(nil, w, parse(parent), 1))[0]), wide(100, `"f%d":1`))
}

func nulled(targets []recordpath.Location) []recordpath.Location {
	for i := range targets {
		targets[i].Value = record.Value{}
	}
	return targets
}

// The time for each field should not grow with their number.
func BenchmarkWideRecords(b *testing.B) {
	set, remove := must.Get(NewSet(paths("/*/y")[0], false)), removal("/*[./x = 0]/x")
	for _, n := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			w, data := workspace(), []byte(wide(n, `"f%d":{"x":0,"y":1}`))
			for b.Loop() {
				w.Scope.Arena.Reset()
				v, _, err := remove.Apply(w, must.Get(json.Parse(w.Scope.Arena, data)), make([]int64, 1))
				must.Get(set.Apply(w, v, must.Get(set.Targets(w, must.Get(v, err)))))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/field")
		})
	}
}
