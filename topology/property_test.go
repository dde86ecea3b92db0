package topology

import (
	"encoding/binary"
	stdjson "encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/linkedin/goavro/v2"

	"partitioner/codec/json"
	"partitioner/internal/avrotest"
	"partitioner/record"
)

var seeds = flag.Uint64("seeds", 80, "how many random schemas the property tests try")

// A pathMaker draws paths that lead somewhere in a sample record.
type pathMaker struct {
	*rand.Rand
	sample record.Value
}

// path returns a path, and the kind of one value that it selects. It stops early at a list if asked to.
func (m pathMaker) path(toList bool) (path string, kind record.Kind) {
	v := m.sample
	for depth := 0; v.Len() > 0 && (depth == 0 || toList || m.IntN(4) > 0); depth++ {
		if toList && v.Kind() == record.List && m.IntN(2) == 0 {
			break
		}
		var name string
		var child record.Value
		index := m.IntN(v.Len())
		for i, at := 0, record.Cursor(0); i <= index; i++ {
			name, child, at = v.Next(at)
		}
		switch n := m.IntN(12); {
		case v.Kind() == record.List && n < 3:
			path += fmt.Sprintf("[%d]", index)
		case v.Kind() == record.List, n == 0 && depth > 0 && strings.HasPrefix(name, "k"):
			path += "[*]"
		case n == 1 && !toList:
			path += "//" + name
		case n == 2 && !toList:
			path += "/*"
		default:
			path += "/" + name
		}
		if v = child; m.IntN(15) == 0 {
			path += "[not(isEmpty(./f1))]"
		}
	}
	return path, v.Kind()
}

func (m pathMaker) paths() string {
	var paths []string
	for range 1 + m.IntN(3) {
		path, _ := m.path(false)
		paths = append(paths, fmt.Sprintf("%q", path))
	}
	return "[" + strings.Join(paths, ", ") + "]"
}

func (m pathMaker) step(kind string) string {
	path, selected := m.path(kind == "split")
	for try := 0; kind == "split" && selected != record.List && try < 30; try++ {
		path, selected = m.path(true)
	}
	switch {
	case kind == "set" && selected.IsNamed():
		path += []string{"/added", "/added/deeper", "/f1"}[m.IntN(3)]
		fallthrough
	case kind == "set":
		return fmt.Sprintf("{set: {%q: {value: %s}}}", path, []string{"true", "null", "{a: [1]}"}[m.IntN(3)])
	case kind == "split":
		return fmt.Sprintf("{split: {path: %q, include_scalar_parents: %t, exclude_list: %t, include_paths: [/f0, /f2/f1], null_safe: true, show_nulls: true}}",
			path, m.IntN(2) == 0, m.IntN(3) > 0)
	}
	return fmt.Sprintf("{%s: %s}", kind, m.paths())
}

// withoutNulls is an output's value with sorted names, and no field that is null.
func withoutNulls(out Output) string {
	var strip func(v any) any
	strip = func(v any) any {
		switch v := v.(type) {
		case map[string]any:
			for name, child := range v {
				if strip(child) == nil {
					delete(v, name)
				}
			}
		case []any:
			for _, child := range v {
				strip(child)
			}
		}
		return v
	}
	decoder := stdjson.NewDecoder(strings.NewReader(valueOf(out)))
	decoder.UseNumber()
	var v any
	if err := decoder.Decode(&v); err != nil {
		return err.Error()
	}
	text, _ := stdjson.Marshal(strip(v))
	return string(text)
}

// sortedLines ignores the order of a split's records, since goavro writes a map's entries in any order.
func sortedLines(text string) string {
	return strings.Join(slices.Sorted(strings.SplitSeq(text, "\n")), "\n")
}

func (r *rig) schemaOf(out Output) string {
	r.t.Helper()
	definition, err := r.registry.ByID(r.t.Context(), int(binary.BigEndian.Uint32(out.Value[1:])))
	if err != nil {
		r.t.Fatal(err)
	}
	return definition.Schema.Schema
}

func TestEditsOnAvroEqualEditsOnJSON(t *testing.T) {
	for _, kind := range []string{"remove", "keep", "set", "split"} {
		t.Run(kind, func(t *testing.T) {
			compared, underivable := 0, 0
			for seed := range *seeds {
				c := avrotest.New(t, seed)
				datum, plain := c.Next()
				sample, _ := json.Parse(new(record.Arena), []byte(plain))
				maker := pathMaker{rand.New(rand.NewPCG(seed, 1)), sample}
				steps := maker.step(kind)
				if seed%4 == 0 {
					steps += ", " + maker.step("remove")
				}
				rest := "steps: [" + steps + "]\nto: {topic: out}"
				onAvro, onJSON := newRig(t, "from: {topic: in}\n"+rest), newRig(t, fromJSON+rest)
				var reference *goavro.Codec
				for range 5 {
					want := onJSON.show(message(plain), withoutNulls)
					got := onAvro.show(message(string(onAvro.registry.AvroPrefix(c.Schema))+string(datum)), func(out Output) string {
						var err error
						if reference == nil {
							if reference, err = goavro.NewCodec(onAvro.schemaOf(out)); err != nil {
								t.Fatalf("seed %d: goavro refuses the schema: %v\n%s", seed, err, onAvro.schemaOf(out))
							}
						}
						if _, rest, err := reference.NativeFromBinary(out.Value[5:]); err != nil || len(rest) > 0 {
							t.Fatalf("seed %d: goavro cannot read the record: %v, %d bytes left", seed, err, len(rest))
						}
						return withoutNulls(out)
					})
					switch {
					case strings.HasPrefix(want, "bad ") && strings.HasPrefix(got, want[:9]):
					case strings.Contains(got, "no Avro schema can be derived") && (kind == "set" || kind == "split"):
						underivable++ // as when one place would need two kinds of list
					case sortedLines(got) != sortedLines(want):
						t.Fatalf("seed %d: %s\n  in: %.600s\n got: %.600s\nwant: %.600s\nschema: %.1500s", seed, steps, plain, got, want, c.Schema)
					default:
						compared++
					}
					datum, plain = c.Next()
				}
			}
			if t.Logf("%d compared, %d underivable", compared, underivable); compared < 5*underivable || compared < int(*seeds)/2 {
				t.Error("too few records were compared")
			}
		})
	}
}

// A predicate that always holds sends a path through Locate, and not through the static tree.
func TestStaticAndLocatedRemovalsAgree(t *testing.T) {
	for seed := range *seeds {
		_, plain := avrotest.New(t, seed).Next()
		sample, _ := json.Parse(new(record.Arena), []byte(plain))
		paths := pathMaker{rand.New(rand.NewPCG(seed, 2)), sample}.paths()
		located := strings.NewReplacer(`",`, `[count(.) = 1]",`, `"]`, `[count(.) = 1]"]`).Replace(paths)
		want := newRig(t, fromJSON+"steps: [{remove: "+located+"}]\nto: {topic: out}").show(message(plain), valueOf)
		if got := newRig(t, fromJSON+"steps: [{remove: "+paths+"}]\nto: {topic: out}").show(message(plain), valueOf); got != want {
			t.Fatalf("seed %d: %s\n got: %s\nwant: %s", seed, paths, got, want)
		}
	}
}
