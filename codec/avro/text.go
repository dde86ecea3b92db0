package avro

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	twmb "github.com/twmb/avro"

	"partitioner/codec/json"
	"partitioner/record"
)

// Text returns s as a self-contained Avro schema. s may be derived, or come from another format.
//
// It names anonymous types after their fields, numbers the variants of a type
// that was edited in only some of its places, and drops a default that no longer
// fits. It fails if a field has no known type, or a name that Avro forbids.
func Text(s *record.Schema) (string, error) {
	text, err := printSchema(s, true)
	if err == nil {
		err = checkStructure(s)
	}
	if err != nil {
		return "", fmt.Errorf("cannot make an Avro schema: %w", err)
	}
	return text, nil
}

// checkStructure applies the specification's rules, such as those for unions, to s without its annotations.
func checkStructure(s *record.Schema) error {
	bare, err := printSchema(s, false)
	if err == nil {
		_, err = twmb.Parse(bare, twmb.WithLaxNames(nil))
	}
	return err
}

type printer struct {
	text      []byte
	annotated bool
	names     names
	printed   map[string]bool
	path      []string // the fields that lead to the type being printed
	err       error
}

func printSchema(s *record.Schema, annotated bool) (string, error) {
	g := newGraph()
	root := g.compile(s)
	p := printer{annotated: annotated, names: newNames(g), printed: map[string]bool{}}
	p.schema(root, "")
	return string(p.text), p.err
}

func (p *printer) raw(text string)    { p.text = append(p.text, text...) }
func (p *printer) quoted(text string) { p.text = json.AppendString(p.text, text) }

func (p *printer) key(name string) {
	p.raw(",")
	p.quoted(name)
	p.raw(":")
}

func (p *printer) list(count int, item func(i int)) {
	p.raw("[")
	for i := range count {
		if i > 0 {
			p.raw(",")
		}
		item(i)
	}
	p.raw("]")
}

func (p *printer) fail(problem string) {
	if p.err == nil {
		p.err = fmt.Errorf("/%s %s", strings.Join(p.path, "/"), problem)
	}
}

func (p *printer) schema(n *node, namespace string) {
	switch {
	case n.wire == wireUnknown:
		p.fail("has no known type")
	case n.wire == wireUnion:
		p.list(len(n.members), func(i int) { p.schema(n.members[i], namespace) })
	case n.wire.isNamed():
		p.named(n, namespace)
	default:
		p.unnamed(n, namespace)
	}
}

func (p *printer) unnamed(n *node, namespace string) {
	props := p.typeProps(n.schema)
	if len(props) == 0 && len(n.members) == 0 {
		p.quoted(n.wire.String())
		return
	}
	p.raw(`{"type":`)
	p.quoted(n.wire.String())
	switch n.wire {
	case wireArray:
		p.key("items")
		p.schema(n.members[0], namespace)
	case wireMap:
		p.key("values")
		p.schema(n.members[1], namespace)
	}
	p.closeWith(props)
}

func (p *printer) named(n *node, enclosing string) {
	s, field := n.schema, ""
	if len(p.path) > 0 {
		field = p.path[len(p.path)-1]
	}
	full := p.names.assign(s, cmp.Or(s.Name, qualify(typeNameFor(field), enclosing)))
	if p.printed[full] {
		p.quoted(full)
		return
	}
	p.printed[full] = true

	namespace, name := splitName(full)
	p.raw(`{"type":`)
	p.quoted(n.wire.String())
	p.key("name")
	p.quoted(name)
	if namespace != enclosing {
		p.key("namespace")
		p.quoted(namespace)
	}
	switch n.wire {
	case wireFixed:
		p.key("size")
		p.raw(strconv.Itoa(s.Size))
	case wireEnum:
		p.key("symbols")
		p.list(len(s.Symbols), func(i int) { p.quoted(s.Symbols[i]) })
		if p.annotated && slices.ContainsFunc(s.Symbols, func(symbol string) bool { return !legalName.MatchString(symbol) }) {
			p.fail("has an enum symbol that Avro forbids: " + nameRule)
		}
	default:
		p.key("fields")
		p.list(len(s.Fields), func(i int) { p.field(n, i, namespace) })
	}
	props := p.typeProps(s)
	if full != s.Name {
		props = without(props, "aliases") // they belong to the variant that kept the name
	}
	p.closeWith(props)
}

const nameRule = "use only letters, digits and _, and no digit first"

func (p *printer) field(n *node, i int, namespace string) {
	f := n.schema.Fields[i]
	p.path = append(p.path, f.Name)
	if p.annotated && !legalName.MatchString(f.Name) {
		p.fail("has a name that Avro forbids: " + nameRule)
	}
	p.raw(`{"name":`)
	p.quoted(f.Name)
	p.key("type")
	p.schema(n.members[i], namespace)
	p.closeWith(p.fieldProps(n, i))
	p.path = p.path[:len(p.path)-1]
}

func (p *printer) typeProps(s *record.Schema) []record.Prop {
	if !p.annotated {
		return nil
	}
	return append(logicalProps(s), without(s.Props, typeKeys...)...)
}

func (p *printer) fieldProps(n *node, i int) []record.Prop {
	if !p.annotated {
		return nil
	}
	props := without(n.schema.Fields[i].Props, fieldKeys...)
	at := slices.IndexFunc(props, func(prop record.Prop) bool { return prop.Name == "default" })
	if at < 0 {
		return props
	}
	switch d, member := n.defaultOf(i), n.members[i]; {
	case d.fits:
		text, _ := json.Append(nil, d.value) // it is made of parsed JSON
		props[at].JSON = string(text)
	case member.wire == wireUnion && member.nullBranch == 0:
		props[at].JSON = "null"
	default:
		props = without(props, "default")
	}
	return props
}

func without(props []record.Prop, names ...string) []record.Prop {
	return slices.DeleteFunc(slices.Clone(props), func(p record.Prop) bool { return slices.Contains(names, p.Name) })
}

func (p *printer) closeWith(props []record.Prop) {
	for _, prop := range props {
		p.key(prop.Name)
		p.raw(prop.JSON)
	}
	p.raw("}")
}
