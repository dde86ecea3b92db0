// Package avrotest makes seeded random Avro schemas and values for tests.
// goavro encodes the values, so they owe nothing to the code under test.
package avrotest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/linkedin/goavro/v2"
)

// A Case is one random record schema.
type Case struct {
	Schema string
	Codec  *goavro.Codec

	t    testing.TB
	root *shape
}

// New returns the case for a seed. Field names repeat at different levels, named
// types are used in several places, and some refer to themselves.
func New(t testing.TB, seed uint64) *Case {
	t.Helper()
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	root := g.record(0)
	codec, err := goavro.NewCodec(root.text)
	if err != nil {
		t.Fatalf("seed %d: goavro refuses %s: %v", seed, root.text, err)
	}
	return &Case{Schema: root.text, Codec: codec, t: t, root: root}
}

// Next returns another value, as Avro and as the plain JSON that it stands for.
func (c *Case) Next() (binary []byte, plain string) {
	c.t.Helper()
	native, plain := c.root.value(0)
	binary, err := c.Codec.BinaryFromNative(nil, native)
	if err != nil {
		c.t.Fatalf("goavro cannot encode %s: %v", plain, err)
	}
	return binary, plain
}

// A shape is a type, and the way to make its values.
type shape struct {
	text   string
	branch string // goavro's name for it in a union
	value  func(depth int) (native any, plain string)
}

type generator struct {
	*rand.Rand
	named []*shape // references to the types that are complete
	open  []*shape // and to the records that are not
	count int
}

const maxDepth = 4

func (g *generator) shape(depth int) *shape {
	if depth < maxDepth && g.IntN(4) == 0 {
		return g.union(depth)
	}
	return g.branch(depth)
}

func (g *generator) branch(depth int) *shape {
	switch n := g.IntN(12); {
	case n == 0 && len(g.named) > 0:
		return g.named[g.IntN(len(g.named))]
	case n > 4 || depth >= maxDepth:
		return g.scalar()
	case n > 2:
		return g.record(depth + 1)
	case n == 2:
		return g.array(g.shape(depth + 1))
	default:
		return g.dictionary(g.shape(depth + 1))
	}
}

func (g *generator) name(stem string) string {
	g.count++
	return fmt.Sprintf("%s.%s%d", pick(g, "shop", "shop.eu", "bank"), stem, g.count)
}

func (g *generator) define(s *shape) *shape {
	g.named = append(g.named, &shape{quote(s.branch), s.branch, s.value})
	return s
}

func (g *generator) record(depth int) *shape {
	s := &shape{branch: g.name("Record")}
	var names, texts []string
	var types []*shape
	s.value = func(depth int) (any, string) {
		natives, members := map[string]any{}, make([]string, len(names))
		for i, name := range names {
			native, plain := types[i].value(depth + 1)
			natives[name], members[i] = native, quote(name)+":"+plain
		}
		return natives, "{" + strings.Join(members, ",") + "}"
	}
	g.open = append(g.open, &shape{quote(s.branch), s.branch, s.value})
	count := 1 + g.IntN(6)
	if depth == 0 && g.IntN(8) == 0 {
		count = 30
	}
	for _, n := range g.Perm(count + 2)[:count] {
		var field *shape
		if g.IntN(15) == 0 {
			field = g.oneOf(null, pick(g, g.open...))
		} else {
			field = g.shape(depth)
		}
		name := fmt.Sprintf("f%d", n)
		names, types = append(names, name), append(types, field)
		texts = append(texts, fmt.Sprintf(`{"name":%q,"type":%s}`, name, field.text))
	}
	g.open = g.open[:len(g.open)-1]
	s.text = fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, s.branch, strings.Join(texts, ","))
	return g.define(s)
}

// length is now and then too large for one byte.
func (g *generator) length(depth int) int {
	switch {
	case depth > 2*maxDepth:
		return 0
	case depth == 1 && g.IntN(20) == 0:
		return 70
	default:
		return g.IntN(4)
	}
}

func (g *generator) array(item *shape) *shape {
	return &shape{`{"type":"array","items":` + item.text + "}", "array", func(depth int) (any, string) {
		natives := make([]any, g.length(depth))
		plains := make([]string, len(natives))
		for i := range natives {
			natives[i], plains[i] = item.value(depth + 1)
		}
		return natives, "[" + strings.Join(plains, ",") + "]"
	}}
}

// The entries of a map are in any order in Avro, since goavro takes them from a Go map.
func (g *generator) dictionary(item *shape) *shape {
	return &shape{`{"type":"map","values":` + item.text + "}", "map", func(depth int) (any, string) {
		natives, members := map[string]any{}, make([]string, g.length(depth))
		for i := range members {
			key := fmt.Sprintf("k%d", i)
			native, plain := item.value(depth + 1)
			natives[key], members[i] = native, quote(key)+":"+plain
		}
		return natives, "{" + strings.Join(members, ",") + "}"
	}}
}

func (g *generator) union(depth int) *shape {
	var branches []*shape
	if g.IntN(4) > 0 {
		branches = append(branches, null)
	}
	taken := map[string]bool{"null": true}
	for range 1 + g.IntN(3) {
		defined := len(g.named)
		branch := g.branch(depth + 1)
		underlying, _, _ := strings.Cut(branch.branch, ".")
		if isPrimitive := strings.Contains("int long bytes", underlying); !isPrimitive {
			underlying = branch.branch
		}
		if taken[underlying] {
			g.named = g.named[:defined]
			continue
		}
		taken[underlying], branches = true, append(branches, branch)
	}
	if len(branches) == 0 || len(branches) == 1 && branches[0] == null {
		return g.oneOf(null, g.text())
	}
	if branches[0] == null && g.IntN(4) == 0 {
		branches = append(branches[1:], null)
	}
	return g.oneOf(branches...)
}

// oneOf takes the first branch when it is deep, which ends recursion.
func (g *generator) oneOf(branches ...*shape) *shape {
	texts := make([]string, len(branches))
	for i, branch := range branches {
		texts[i] = branch.text
	}
	return &shape{text: "[" + strings.Join(texts, ",") + "]", value: func(depth int) (any, string) {
		branch := branches[0]
		if depth <= maxDepth {
			branch = pick(g, branches...)
		}
		native, plain := branch.value(depth)
		return goavro.Union(branch.branch, native), plain
	}}
}

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

func quote(s string) string { return plainOf(s) }

func plainOf(v any) string {
	text, _ := json.Marshal(v) // only scalars come here
	return string(text)
}
