package topology

import (
	"slices"
	"strings"
	"testing"
)

const orders = `{"shop":"north","id":1,"orders":[` +
	`{"id":2,"buyer":{"name":"Ada"},"lines":[{"sku":"a"},{"sku":"b","id":3}],"note":null},` +
	`{"id":4,"buyer":{"name":"Bo"},"lines":[]},` +
	`{"id":5,"buyer":{"name":null},"lines":[{"sku":"c"}]}],"crew":["x"],"open":true}`

func TestStepsOnJSON(t *testing.T) {
	for _, tc := range []struct{ name, steps, in, want string }{
		{"remove keeps number text", `remove: [/x]`,
			`{"id":9007199254740993,"big":123456789012345678901234,"p":1.10,"x":0}`, `{"id":9007199254740993,"big":123456789012345678901234,"p":1.10}`},
		{"remove paths see the same input", `remove: ["/a[0]", "/a[1]", /kind, "/b[../kind = 'x']"]`, `{"a":[1,2,3],"kind":"x","b":1}`, `{"a":[3]}`},
		{"remove by name and wildcard", `remove: [/m/a/x, "/m[*]/y"]`, `{"m":{"a":{"x":1,"y":2,"z":3},"b":{"x":1,"y":2}}}`, `{"m":{"a":{"z":3},"b":{"x":1}}}`},
		{"remove an escaped name", `remove: [/ssn]`, `{"s\u0073n":1,"a":2}`, `{"a":2}`},
		{"remove in a top-level list", `remove: [//ssn]`, `[{"ssn":1,"a":[{"ssn":2}]}]`, `[{"a":[{}]}]`},
		{"remove does not pass a top-level list by mistake", `remove: [/ssn]`, `[{"ssn":1}]`, "bad edit: /ssn removes nothing, though an entry has that field; the record is a list"},
		{"remove cannot reach the root", `remove: [//a/..]`, `{"a":1}`, "bad edit: the path selects the whole record"},
		{"keep", `keep: [/b/c, /a]`, `{"new":0,"a":[1],"b":{"d":1,"c":2.50}}`, `{"a":[1],"b":{"c":2.50}}`},
		{"keep leaves the lists on the way", `keep: ["/l[*]/a", "/e[*]/a", /n/a]`, `{"l":[{"a":1,"b":2},{"b":3},"leak"],"e":[],"n":null}`, `{"l":[{"a":1},{}],"e":[],"n":null}`},
		{"keep drops a scalar on the way", `keep: [/c/name]`, `{"c":"secret"}`, `{}`},
		{"keep by predicate", `keep: ["/l[*][./q > 1]/a", /id]`, `{"id":1,"l":[{"a":1,"q":1},{"a":2,"q":2}],"x":{}}`, `{"id":1,"l":[{"a":2}]}`},
		{"keep descendants", `keep: [//id]`, `{"id":1,"a":{"b":2},"c":[{"id":3,"d":4}]}`, `{"id":1,"c":[{"id":3}]}`},
		{"keep on a bare value", `keep: [/a]`, `"secret"`, "bad edit"},
		{"set replaces in place and adds at the end", `set: {/a: /b, /c/d/e: {value: [1.50, {x: null}]}}`, `{"a":1,"b":2.0}`, `{"a":2.0,"b":2.0,"c":{"d":{"e":[1.50,{"x":null}]}}}`},
		{"set entries see earlier ones", `set: {/a: {value: 1}, /b: /a}`, `{}`, `{"a":1,"b":1}`},
		{"set through null", `set: {/a/b: /missing}`, `{"a":null}`, `{"a":{"b":null}}`},
		{"set through a scalar", `set: {/a/b: {value: 1}}`, `{"a":5}`, "bad edit: cannot write /a/b"},
		{"set relative to each target", `set: {"/l[*]/t": "multiply(../q, ../p)", /s: toUpperCase(.)}`, `{"s":"x","l":[{"q":2,"p":3},{"q":1,"p":4}]}`, `{"s":"X","l":[{"q":2,"p":3,"t":6},{"q":1,"p":4,"t":4}]}`},
		{"set an entry", `set: {"/l[-1]": {value: z}, //pin: {value: "*"}}`, `{"l":[1,2],"a":{"pin":5}}`, `{"l":[1,"z"],"a":{"pin":"*"}}`},
		{"set from a wildcard is always a list", `set: {/s: "/l[*]/a"}`, `{"l":[{"a":1}]}`, `{"l":[{"a":1}],"s":[1]}`},
		{"set the root", `set: {/: /after}`, `{"after":{"a":1}}`, `{"a":1}`},
		{"set by script", `set: {/t: {script: 'record.q * 2'}, /c: {script: 'record.q > 1 ? record.p : record.big'}}`, `{"q":2,"p":1.10}`, `{"q":2,"p":1.10,"t":4,"c":1.10}`},
		{"filter passes zero and empty", `filter: /a`, `{"a":0}`, `{"a":0}`},
		{"filter false", `filter: /a`, `{"a":false}`, ``},
		{"filter any", `filter: "/l[*] > 2"`, `{"l":[1,3]}`, `{"l":[1,3]}`},
		{"split", `split: {path: $stops}`, `{"van":"v7","stops":[{"at":"mill"},7,null,[{"at":"quay"}]]}`, `{"at":"mill"}|{"value":7}|{"value":null}|{"at":"quay"}`},
		{"split the root", `split: {path: /}`, `[{"a":1},{"a":2}]`, `{"a":1}|{"a":2}`},
		{"split with parents from every level", `split: {path: "$orders[*].lines[*]", include_scalar_parents: true}`, orders,
			`{"sku":"a","id":2,"note":null,"shop":"north","open":true}|{"sku":"b","id":3,"note":null,"shop":"north","open":true}|{"sku":"c","id":5,"shop":"north","open":true}`},
		{"split includes follow the entry's own parents", `split: {path: "/orders[*]/lines", include_paths: [$crew, "$orders[*].buyer.name"]}`, orders,
			`{"sku":"a","name":"Ada","crew":["x"]}|{"sku":"b","id":3,"name":"Ada","crew":["x"]}|{"sku":"c","crew":["x"]}`},
		{"split shows nulls", `split: {path: /l, include_paths: [/n, /gone], show_nulls: true, null_safe: true}`, `{"l":[{}],"n":null}`, `{"n":null}`},
		{"split misses an include", `split: {path: /l, include_paths: [/gone]}`, `{"l":[{}]}`, "bad split: cannot split /l: the include path /gone is not in the record"},
		{"split includes the deeper of two", `split: {path: /l, include_scalar_parents: true, include_paths: [/c/id]}`, `{"id":1,"c":{"id":2},"l":[{}]}`, `{"id":2}`},
		{"split with its list", `split: {path: "$['a b']", exclude_list: false}`, `{"a b":[1,2]}`, `{"value":1,"a b":[1,2]}|{"value":2,"a b":[1,2]}`},
		{"split chosen entries", `split: {path: "/l[*][./q > 1]", include_scalar_parents: true}`, `{"l":[{"q":1},{"q":2}],"a":1}`, `{"q":2,"a":1}`},
		{"split a chosen list", `split: {path: "$orders[2].lines", include_scalar_parents: true}`, orders, `{"sku":"c","id":5,"shop":"north","open":true}`},
		{"split a computed list", `split: {path: unescapeJson(/p), include_scalar_parents: true}`, `{"p":"[1]"}`, `{"value":1,"p":"[1]"}`},
		{"split nothing", `split: {path: /l}`, `{"l":[]}`, ``},
		{"split a missing list", `split: {path: "/o[*]/l"}`, `{"o":[{"l":[1]},{}]}`, "bad split: cannot split /o[*]/l: the list is missing"},
		{"split a missing outer list", `split: {path: "/o[*][./x = 1]/l"}`, `{}`, "bad split"},
		{"split a string", `split: {path: /l}`, `{"l":"x"}`, "bad split: cannot split /l: the path meets a value of type string"},
		{"split twice", `split: {path: /o}}, {split: {path: /l, include_scalar_parents: true}}, {set: {/i: attribute('split.index')}`,
			`{"o":[{"n":1,"l":[1,2]},{"n":2,"l":[3]}]}`, `{"value":1,"n":1,"i":"0"}|{"value":2,"n":1,"i":"1"}|{"value":3,"n":2,"i":"0"}`},
		{"one bad child voids all", `split: {path: /l}}, {set: {/d: "divide(6, /value)"}`, `{"l":[1,0]}`, "bad path"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := newRig(t, fromJSON+"steps: [{"+tc.steps+"}]\nto: {topic: out}")
			for range 2 { // the second run is on used memory
				expect(t, r.show(message(tc.in), valueOf), strings.ReplaceAll(tc.want, "|", "\n"))
			}
		})
	}
}

func TestUntouchedRecordsKeepTheirBytes(t *testing.T) {
	const spaced = " { \"a\" : 1.0 ,\n \"b\":\"\\u00e9\" } \n"
	r := newRig(t, fromJSON+`steps: [{remove: [/x, //y]}, {set: {"/l[*]/z": /a}}]`+"\nto: {topic: out}")
	expect(t, string(r.outputs(message(spaced))[0].Value), spaced)
}

func TestCounts(t *testing.T) {
	r := newRig(t, fromJSON+`steps: [{remove: ["/l[*]/a", //b, /c]}, {filter: /ok}, {split: {path: /l}}]
to: [{when: /drop, drop: true}, {topic: out}]`)
	for _, in := range []string{
		`{"l":[{"a":1,"b":1},{"a":2,"drop":true}],"ok":true}`, `{"b":1}`, `{"l":[],"ok":true}`, `{"c":1,"ok":true}`, // the last is bad
	} {
		r.show(message(in), valueOf)
	}
	got := r.pipeline.Counts()
	if want := []PathCount{{"/l[*]/a", 2}, {"//b", 2}, {"/c", 0}}; got.Filtered != 1 || got.Dropped != 1 || got.EmptySplits != 1 || !slices.Equal(got.Removed, want) {
		t.Errorf("got %+v", got)
	}
}

func TestRowsAreSetAsideWhole(t *testing.T) {
	r := newRig(t, "from: {topic: in, format: csv}\nsteps: [{partition: {s: /state}}]\nto: {topic: 'out.${s}', format: json}")
	describe := func(out Output) string { return out.Topic + " " + string(out.Value) }
	expect(t, r.show(message("id,state\n007,OR\n8,WA\n"), describe), `out.OR {"id":"007","state":"OR"}`+"\n"+`out.WA {"id":"8","state":"WA"}`)
	expect(t, r.show(message("id,state\n007,OR\n8,\n"), describe), "bad ")
}

func TestOneMessageIsBounded(t *testing.T) {
	list := func(n int) string { return "[" + strings.Repeat("1,", n-1) + "1]" }
	for name, tc := range map[string]struct{ options, in string }{
		"records": {"", `{"l":` + list(maxRecords+1) + `}`},
		"bytes":   {", include_scalar_parents: true", `{"text":"` + strings.Repeat("x", 1<<20) + `","l":` + list(100) + `}`},
		"copies":  {", exclude_list: false", `{"l":` + list(50_000) + `}`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, fromJSON+"steps: [{split: {path: /l"+tc.options+"}}]\nto: {topic: out}")
			expect(t, r.show(message(tc.in), placeOf), "bad too_large")
			expect(t, r.show(message(`{"l":[1]}`), placeOf), "out")
		})
	}
}

func TestSnapLogicPaths(t *testing.T) {
	for text, want := range map[string]string{
		"$": "/", "$[*]": "/[*]", "$a[*].b[*].c": "/a[*]/b[*]/c", "$.a.b": "/a/b", "['name with spaces']": "/'name with spaces'",
		"$a.['b.c'][0]": "/a/'b.c'[0]", "$2024.contains": "/'2024'/'contains'", "$a[*].[(_p)]": "", "$a[?(@.b)]": "", "$..a": "",
	} {
		if got, _ := fromSnapLogic(text); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
