package topology

import (
	"slices"

	"partitioner/config"
	"partitioner/record"
)

// A template is a compiled config.Template.
type template struct {
	source *config.Template
	parts  []part
	// sole is the part that is an attribute, if there is only one.
	sole *part
}

// A part is a literal, or else an attribute.
type part struct {
	literal   string
	attribute *reference
}

// template returns nil for a template that is absent or null.
func (c *compiler) template(source *config.Template) *template {
	if source == nil || source.Null {
		return nil
	}
	t := &template{source: source}
	for _, p := range source.Parts {
		if p.Attribute == "" {
			t.parts = append(t.parts, part{literal: p.Literal})
		} else {
			t.parts = append(t.parts, part{attribute: new(c.reference(p.Attribute, source.Pos))})
		}
	}
	isAttribute := func(p part) bool { return p.attribute != nil }
	if first := slices.IndexFunc(t.parts, isAttribute); first >= 0 && !slices.ContainsFunc(t.parts[first+1:], isAttribute) {
		t.sole = &t.parts[first]
	}
	return t
}

// lacksValue reports whether the template reads an attribute that the tombstone in hand does not have.
func (w *Worker) lacksValue(t *template) bool {
	if t != nil {
		for _, p := range t.parts {
			if p.attribute != nil && p.attribute.source == fromSlot && w.attributes[p.attribute.slot].State == Unset {
				return true
			}
		}
	}
	return false
}

const listHint = "the record is a list: split at / to open it"

func (w *Worker) partText(t *template, p *part) (string, error) {
	if p.attribute == nil {
		return p.literal, nil
	}
	text, state, err := w.attribute(p.attribute)
	switch {
	case err != nil, state == Set:
		return text, err
	case state == NotScalar:
		return "", Bad(BadAttribute, "%s needs the attribute %q, which is a list, a record or several values", t.source, p.attribute.name)
	case w.record.Kind() == record.List:
		return "", Bad(BadAttribute, "%s needs the attribute %q, which is null or missing; %s", t.source, p.attribute.name, listHint)
	}
	return "", Bad(BadAttribute, "%s needs the attribute %q, which is null or missing", t.source, p.attribute.name)
}

// render fills in a template. The result is never nil, and lasts until Reset.
func (w *Worker) render(t *template) ([]byte, error) {
	if len(t.parts) == 1 {
		text, err := w.partText(t, &t.parts[0])
		return record.StringValue(text).Bytes(), err
	}
	// Not in the arena's buffer, which attributes may borrow meanwhile.
	text, err := w.expand(w.name[:0], t, nil)
	if w.name = text; len(text) == 0 {
		return []byte{}, err
	}
	return w.arena.Keep(append(w.arena.Buffer(), text...)), err
}

// An escaper appends an attribute's text to a name.
type escaper func(dst []byte, text string) []byte

// expand appends a template to dst. If attributes are to be escaped, they must not be empty.
func (w *Worker) expand(dst []byte, t *template, escape escaper) ([]byte, error) {
	for i := range t.parts {
		p := &t.parts[i]
		switch text, err := w.partText(t, p); {
		case err != nil:
			return dst, err
		case escape == nil || p.attribute == nil:
			dst = append(dst, text...)
		case text == "":
			return dst, Bad(BadName, "%s needs the attribute %q, which is empty", t.source, p.attribute.name)
		default:
			dst = escape(dst, text)
		}
	}
	return dst, nil
}
