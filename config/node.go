package config

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// Limits on a document once its aliases are expanded.
const (
	maxNodes    = 200_000
	maxDepth    = 100
	maxTextSize = 4 * maxFileSize
)

// A node is a YAML value with its aliases and merges resolved, and no key twice.
type node struct {
	pos     Pos
	kind    yaml.Kind
	tag     string
	text    string // as written, before ${env:} and ${file:} are filled in
	oneLine bool   // a collection in [ ] or { }
	items   []*node
	entries []entry
}

type entry struct{ key, value *node }

func (n *node) isNull() bool    { return n.tag == "!!null" }
func (n *node) isScalar() bool  { return n.kind == yaml.ScalarNode && !n.isNull() }
func (n *node) isList() bool    { return n.kind == yaml.SequenceNode }
func (n *node) isMapping() bool { return n.kind == yaml.MappingNode }

// list returns the items of a list, and takes anything else for a list of one.
func (n *node) list() []*node {
	if n.isList() {
		return n.items
	}
	return []*node{n}
}

// under returns the mapping that has n as the value of key.
func (n *node) under(key string) *node {
	return &node{pos: n.pos, kind: yaml.MappingNode, entries: []entry{{&node{pos: n.pos, kind: yaml.ScalarNode, text: key}, n}}}
}

func (n *node) describe() string {
	switch {
	case n.isList():
		return "a list"
	case n.isMapping():
		return "a mapping"
	case n.isNull():
		return "empty"
	}
	return "a single value"
}

// A resolver turns the parser's graph into a tree of bounded size.
type resolver struct {
	*reader
	nodes, textSize int
	exhausted       bool
}

func (t *resolver) resolveNode(source *yaml.Node, depth int) *node {
	for source.Kind == yaml.AliasNode {
		source = source.Alias
	}
	n := &node{
		pos:  Pos{t.name, source.Line, source.Column},
		kind: source.Kind, tag: source.ShortTag(), text: source.Value, oneLine: source.Style&yaml.FlowStyle != 0,
	}
	t.nodes++
	t.textSize += len(n.text)
	if !t.exhausted && (t.nodes > maxNodes || depth > maxDepth || t.textSize > maxTextSize) {
		t.exhausted = true
		t.errorf(n.pos, "look for an alias that holds itself, or aliases of aliases",
			"with its aliases expanded, the file is past the limit of %d values, %d levels or %d MiB", maxNodes, maxDepth, maxTextSize>>20)
	}
	if t.exhausted {
		return n
	}
	if !strings.HasPrefix(n.tag, "!!") || n.tag == "!!binary" {
		t.errorf(n.pos, "put the value in quotes", "YAML takes a value that starts with ! for a tag, and tags are not supported")
		n.text = n.tag + n.text
	}
	switch {
	case n.isList():
		for _, item := range source.Content {
			n.items = append(n.items, t.resolveNode(item, depth+1))
		}
	case n.isMapping():
		t.resolveEntries(n, source.Content, depth+1)
	}
	return n
}

func (t *resolver) resolveEntries(n *node, content []*yaml.Node, depth int) {
	seen := map[string]Pos{}
	var merged []entry
	for i := 0; i+1 < len(content) && !t.exhausted; i += 2 {
		key, value := t.resolveNode(content[i], depth), t.resolveNode(content[i+1], depth)
		first, repeated := seen[key.text]
		switch {
		case key.kind != yaml.ScalarNode:
			t.errorf(key.pos, "put the text in quotes; an attribute is written ${name}", "a key must be text, but this is %s", key.describe())
		case key.tag == "!!merge":
			merged = append(merged, t.mergedEntries(value)...)
		case n.oneLine && len(n.entries) > 0 && value.isNull() && value.text == "":
			previous := &n.entries[len(n.entries)-1]
			t.errorf(previous.value.pos, quoteHint, "inside { }, a comma ends the value of %q, and YAML takes what follows for another key", previous.key.text)
			// Reading on as the author meant avoids reporting the halves as well.
			previous.value.text += "," + key.text
		case repeated:
			t.errorf(key.pos, "remove one, or merge the two", "%q is set twice: here and on line %d", key.text, first.Line)
		default:
			seen[key.text] = key.pos
			n.entries = append(n.entries, entry{key, value})
		}
	}
	for _, inherited := range merged {
		if _, overridden := seen[inherited.key.text]; !overridden {
			seen[inherited.key.text] = inherited.key.pos
			n.entries = append(n.entries, inherited)
		}
	}
}

func (t *resolver) mergedEntries(value *node) (entries []entry) {
	for _, source := range value.list() {
		if !source.isMapping() {
			t.errorf(source.pos, "write <<: *name, where &name marks a mapping", "<< merges mappings, but this is %s", source.describe())
		}
		entries = append(entries, source.entries...)
	}
	return entries
}
