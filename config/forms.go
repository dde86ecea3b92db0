package config

import (
	"strings"
	"unicode/utf8"
)

// This file holds the small types that have a spelling of their own, each with its schema beside its parser.

func (t *Text) read(r *reader, n *node, f field) {
	t.Pos = n.pos
	var ok bool
	if t.Text, ok = r.text(n, f); ok && strings.TrimSpace(t.Text) == "" {
		r.errorf(n.pos, "give it a value, or remove it", "%s is empty", f.label())
	}
	// A block scalar ends in a line break that nobody means.
	t.Text = strings.TrimRight(t.Text, "\n")
}

func (*Text) schema() *schema { return typed("string") }

func (s *Secret) read(r *reader, n *node, f field) {
	text, _ := r.text(n, f)
	*s = NewSecret(text)
}

func (*Secret) schema() *schema { return typed("string", "number") }

func (p *PEM) read(r *reader, n *node, f field) {
	if p.Secret.read(r, n, f); p.IsSet() && !p.inline() {
		p.Secret = NewSecret(r.resolve(p.Reveal()))
	}
}

func (p *FilePath) read(r *reader, n *node, f field) {
	if path, ok := r.word(n, f); ok {
		*p = FilePath(r.resolve(path))
	}
}

func (*FilePath) schema() *schema { return typed("string") }

func (*Strings) schema() *schema { return oneOrList(typed("string", "number")) }

func (s *Strings) read(r *reader, n *node, f field) { *s = r.separated(n, f) }

// separated reads a list, or one comma-separated string.
func (r *reader) separated(n *node, f field) (values []string) {
	for _, item := range n.list() {
		text, ok := r.word(item, f)
		if !ok {
			return values
		}
		if fill, filled := r.fills[item.pos]; filled {
			r.fills[n.pos] = fill // checks know only the position of the whole list
		}
		if n.isList() {
			values = append(values, text)
			continue
		}
		for value := range strings.SplitSeq(text, ",") {
			if value = strings.TrimSpace(value); value != "" {
				values = append(values, value)
			}
		}
	}
	if len(values) == 0 {
		r.errorf(n.pos, "list at least one", "%s is empty", f.label())
	}
	return values
}

func (c *Character) read(r *reader, n *node, f field) {
	text, ok := r.text(n, f)
	if text == `\t` || strings.EqualFold(text, "tab") {
		text = "\t"
	}
	character, size := utf8.DecodeRuneInString(text)
	switch {
	case !ok:
	case size == 0 || size != len(text) || strings.ContainsRune("\x00\"\r\n\uFFFD", character):
		r.errorf(n.pos, `write one such as ";", "|" or "\t"`, "%s must be one character other than a quote or a line break", f.label())
	default:
		*c = Character(character)
	}
}

func (*Character) schema() *schema { return typed("string") }

func (s *Start) read(r *reader, n *node, f field) {
	text, ok := r.word(n, f)
	if !ok {
		return
	}
	var isTime bool
	if s.Time, isTime = ParseTime(text); !isTime {
		s.Latest = strings.EqualFold(text, "latest")
		if !s.Latest && !strings.EqualFold(text, "earliest") {
			r.errorf(n.pos, "write earliest, latest, or a time such as 2026-03-01T00:00:00Z", "%s cannot be %s", f.label(), r.quote(n.pos, text))
		}
	}
}

func (*Start) schema() *schema {
	return anyOf(&schema{Enum: []string{"earliest", "latest"}}, typed("string"))
}

func (a *Assignments) read(r *reader, n *node, f field) {
	for _, e := range r.entries(n, f) {
		var assignment Assignment
		assignment.Name.read(r, e.key, field{key: "the name"})
		assignment.Value.read(r, e.value, field{key: e.key.text})
		*a = append(*a, assignment)
	}
	if n.isMapping() && len(n.entries) == 0 {
		r.errorf(n.pos, `add a "name: /path"`, "%s is empty", f.label())
	}
}

func (*Assignments) schema() *schema { return mappingOf(new(Expr).schema()) }

func (h *Headers) read(r *reader, n *node, f field) {
	if n.isScalar() {
		pass, _ := r.boolean(n, f, "write false to drop all headers, or a mapping of names to templates")
		h.DropAll = !pass
		return
	}
	for _, e := range r.entries(n, f) {
		name, _ := r.word(e.key, field{key: "the header's name"})
		header := Header{name, new(Template)}
		header.Value.read(r, e.value, field{key: e.key.text, nullable: true})
		h.Set = append(h.Set, header)
	}
}

func (*Headers) schema() *schema {
	return anyOf(typed("boolean"), mappingOf(typed("string", "number", "boolean", "null")))
}

// boolean reads the true or false that stands for a whole mapping.
func (r *reader) boolean(n *node, f field, hint string) (value, ok bool) {
	text, ok := r.word(n, f)
	if !ok {
		return false, false
	}
	if value, ok = parseBool(text); !ok {
		r.errorf(n.pos, hint, "%s cannot be %s", f.label(), r.quote(n.pos, text))
	}
	return value, ok
}

func (t *TLS) spellOut(r *reader, n *node, f field) *node {
	t.Enabled, _ = r.boolean(n, f, "write true, or a mapping with ca, cert and key")
	return nil
}

func (*TLS) shortSchema() *schema { return orReference(typed("boolean")) }

func (c *Create) spellOut(r *reader, n *node, f field) *node {
	create, _ := r.boolean(n, f, "write false, or a mapping with partitions, replication and config")
	c.Disabled = !create
	return nil
}

func (*Create) shortSchema() *schema { return orReference(typed("boolean")) }

func (*Selection) spellOut(_ *reader, n *node, _ field) *node { return n.under("path") }

func (*Selection) shortSchema() *schema { return typed("string") }

func (*Split) spellOut(_ *reader, n *node, _ field) *node { return n.under("path") }

func (*Split) shortSchema() *schema { return typed("string") }

func (*Cache) spellOut(_ *reader, n *node, _ field) *node { return n.under("ttl") }

func (*Cache) shortSchema() *schema { return typed("string") }

func (*Registry) spellOut(_ *reader, n *node, _ field) *node { return n.under("url") }

func (*Registry) shortSchema() *schema { return typed("string") }

func (*SchemaRef) spellOut(r *reader, n *node, f field) *node {
	text, ok := r.word(n, f)
	if !ok {
		return nil
	}
	for _, extension := range []string{".avsc", ".proto", ".json"} {
		if strings.HasSuffix(strings.ToLower(text), extension) {
			return n.under("file")
		}
	}
	return n.under("subject")
}

func (*SchemaRef) shortSchema() *schema { return typed("string") }

func (a *Auth) spellOut(r *reader, n *node, f field) *node {
	a.Username, a.Password = r.pair(n, f, "USER:PASSWORD")
	return nil
}

func (*Auth) shortSchema() *schema { return typed("string") }

func (c *S3Credentials) spellOut(r *reader, n *node, f field) *node {
	id, secret := r.pair(n, f, "ACCESS_KEY:SECRET_KEY")
	c.AccessKey, c.SecretKey = NewSecret(id), secret
	return nil
}

func (*S3Credentials) shortSchema() *schema { return typed("string") }

// pair reads a name and a secret with a colon between them.
func (r *reader) pair(n *node, f field, shape string) (string, Secret) {
	text, ok := r.word(n, f)
	name, secret, found := strings.Cut(text, ":")
	if ok && !found {
		r.errorf(n.pos, "write a mapping, or "+shape, "%s holds no colon", f.label())
	}
	return name, NewSecret(secret)
}
