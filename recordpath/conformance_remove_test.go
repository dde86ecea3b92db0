package recordpath_test

import (
	"bytes"
	stdjson "encoding/json"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"testing"

	"partitioner/edit"
	"partitioner/internal/must"
	"partitioner/record"
	"partitioner/recordpath"
)

func removed(path string, from record.Value) (record.Value, bool) {
	p, err := recordpath.Compile(path)
	if err != nil {
		return from, false
	}
	removal, faults := edit.NewRemove([]*recordpath.Path{p})
	if faults != nil {
		return from, false
	}
	workspace := &edit.Workspace{Scope: &recordpath.Scope{Arena: new(record.Arena)}}
	v, _, err := removal.Apply(workspace, from, make([]int64, 1))
	return v, err == nil
}

var wholeDouble = regexp.MustCompile(`map\[\$double:(\d+)\]`)

// narrowed undoes what NiFi's reader does to a list such as [1, 2.5], where it makes every number a double.
func narrowed(v any) string { return wholeDouble.ReplaceAllString(fmt.Sprint(v), "$1") }

func TestRemovalConformance(t *testing.T) {
	samples, checked := loadSamples(), 0
	for line := range bytes.Lines(must.Get(os.ReadFile("testdata/conformance/cases.jsonl"))) {
		var c struct {
			conformanceCase
			Result any
		}
		decoder := stdjson.NewDecoder(bytes.NewReader(line))
		decoder.UseNumber()
		if must.Get(0, decoder.Decode(&c)); c.Op != "remove" || c.Quirk != "" {
			continue
		}
		checked++
		v, ok := removed(c.Path, samples[c.Record].value)
		if got, want := canonical(v), expected(c.Result); ok != (c.Error == "") || ok && narrowed(got) != narrowed(want) {
			t.Errorf("%s: %s\n got: %v\nwant: %v%s", c.ID, c.Path, got, want, c.Error)
		}
	}
	if checked == 0 {
		t.Error("there are no cases")
	}
}

// Where NiFi's answer is an accident, exactly what the path selects is removed, or the path is refused.
func TestRemovalQuirks(t *testing.T) {
	const sample = `{"a":[10,60,70,20],"l":[{"q":1,"p":1},{"q":2,"p":2},{"q":3,"p":3}],"h":{"zip":1}}`
	for _, tc := range []struct{ path, field, want string }{
		{"/a[0..1]", "a", `[70,20]`},
		{"/a[3, 1]", "a", `[10,70]`},
		{"/a[*][. > 50]", "a", `[10,20]`},
		{"/a[-9]", "a", `[10,60,70,20]`},
		{"/l[0..1]/q", "l", `[{"p":1},{"p":2},{"q":3,"p":3}]`},
		{"//p[../q = 2]", "l", `[{"q":1,"p":1},{"q":2},{"q":3,"p":3}]`},
		{"/h['zip']", "h", `{}`},
		{path: "toUpperCase(/h)"},
		{path: "/"},
	} {
		v, ok := removed(tc.path, parseJSON(sample))
		if got, _ := v.Child(tc.field); ok != (tc.want != "") || ok && !reflect.DeepEqual(canonical(got), canonical(parseJSON(tc.want))) {
			t.Errorf("%s: got %v, want %s", tc.path, canonical(got), tc.want)
		}
	}
}
