package config

import (
	"encoding/json"
	"strings"
)

func (e *Expr) read(r *reader, n *node, f field) {
	e.Pos = n.pos
	if n.isNull() {
		r.errorf(n.pos, "write a path, or {value: null} for the constant", "%s has no value", f.label())
		return
	}
	if n.isMapping() {
		if len(n.entries) != 1 {
			r.errorf(n.pos, "write a path, {value: CONSTANT} or {script: EXPR}", "%s must have exactly one of value and script", f.label())
			return
		}
		only := n.entries[0]
		kind, known := r.fieldFor(only.key, []field{{key: "value", typ: textType}, {key: "script", typ: textType}}, f)
		if !known {
			return
		}
		if n = only.value; kind.key == "value" {
			e.Kind, e.Text = ExprConstant, string(r.appendJSON(nil, n))
			return
		}
		e.Kind, f = ExprScript, kind
	}
	var text Text
	text.read(r, n, f)
	e.Pos, e.Text = text.Pos, text.Text
	e.unfilled = strings.TrimRight(r.fills[n.pos].written, "\n")
}

func (*Expr) schema() *schema {
	return anyOf(
		&schema{Type: []string{"string", "number", "boolean"}, Description: "A RecordPath."},
		object(map[string]*schema{"value": {Description: "A constant."}}, "value"),
		object(map[string]*schema{"script": {Type: []string{"string", "number", "boolean"}, Description: "An expr script, which sees record and attributes."}}, "script"),
	)
}

// appendJSON writes a constant as JSON. Numbers keep their digits, and mappings their order.
func (r *reader) appendJSON(dst []byte, n *node) []byte {
	switch {
	case n.isList():
		dst = append(dst, '[')
		for i, item := range n.items {
			dst = r.appendJSON(appendComma(dst, i), item)
		}
		return append(dst, ']')
	case n.isMapping():
		dst = append(dst, '{')
		for i, e := range n.entries {
			dst = appendJSONString(appendComma(dst, i), e.key.text)
			dst = r.appendJSON(append(dst, ':'), e.value)
		}
		return append(dst, '}')
	case n.isNull():
		return append(dst, "null"...)
	case n.tag == "!!bool" || n.tag == "!!int" || n.tag == "!!float":
		literal := strings.ToLower(n.text)
		if json.Valid([]byte(literal)) {
			return append(dst, literal...)
		}
		r.errorf(n.pos, "write a plain decimal number, or quote it to keep it as text", "%s could be a number or text", n.text)
	}
	text, _ := r.text(n, field{key: "value"})
	return appendJSONString(dst, text)
}

func appendComma(dst []byte, index int) []byte {
	if index > 0 {
		return append(dst, ',')
	}
	return dst
}

func appendJSONString(dst []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // cannot fail for a string
	return append(dst, quoted...)
}

func (t *Template) read(r *reader, n *node, f field) {
	t.Pos = n.pos
	if t.Null = n.isNull() && f.nullable; t.Null || !r.wantScalar(n, f) {
		t.Incomplete = !t.Null
		return
	}
	pieces, ok := r.pieces(n)
	t.Incomplete = !ok
	var literal strings.Builder
	flush := func() {
		if literal.Len() > 0 {
			t.Parts = append(t.Parts, Part{Literal: literal.String()})
			literal.Reset()
		}
	}
	defer flush()
	for _, piece := range pieces {
		text := piece.text
		for piece.reference == "" && strings.Contains(text, "${") {
			before, rest, _ := strings.Cut(text, "${")
			name, after, closed := strings.Cut(rest, "}")
			if name = strings.TrimSpace(name); !closed || name == "" {
				r.errorf(n.pos, `write ${name} for an attribute, or $${ for the characters themselves`, `"${" must be followed by a name and "}"`)
				t.Incomplete = true
				return
			}
			literal.WriteString(before)
			flush()
			t.Parts, text = append(t.Parts, Part{Attribute: name}), after
		}
		literal.WriteString(text)
	}
}

func (*Template) schema() *schema { return typed("string", "number", "boolean") }
