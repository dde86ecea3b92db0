package recordpath

import (
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"partitioner/record"
)

// units returns the length of text in UTF-16 units, which is how NiFi counts.
func units(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

// offsetOf returns the byte offset of the first character that starts at or after a UTF-16 index.
func offsetOf(text string, index int) int {
	for offset, r := range text {
		if index <= 0 {
			return offset
		}
		index -= utf16.RuneLen(r)
	}
	return len(text)
}

func substring(s *Scope, v, from, to record.Value) (record.Value, error) {
	text, err := s.text(v)
	start, okStart := asIndex(from)
	end, okEnd := asIndex(to)
	if start < 0 {
		start += units(text) + 1
	}
	if end < 0 {
		end += units(text) + 1
	}
	if !okStart || !okEnd || start < 0 || end <= start {
		return *emptyText, err
	}
	return record.StringValue(text[offsetOf(text, start):offsetOf(text, end)]), err
}

func keepBefore(text string, at, _ int) string   { return text[:at] }
func keepAfter(text string, at, size int) string { return text[at+size:] }

func cutAt(find func(text, mark string) int, keep func(text string, at, size int) string) builder {
	apply := func(s *Scope, v, mark, _ record.Value) (record.Value, error) {
		text, markText, err := s.texts(v, mark)
		if at := find(text, markText); at >= 0 && markText != "" && !mark.IsNull() {
			return record.StringValue(keep(text, at, len(markText))), err
		}
		return v, err
	}
	return func(c *call) (node, error) { return &each{call: c, apply: apply, result: textOrSame}, nil }
}

func textOrSame(in *record.Schema) *record.Schema {
	if in != nil && in.Kind == record.String {
		return primitives[record.String]
	}
	return record.UnionOf(primitives[record.String], in)
}

// replacing returns a function that leaves a value as it is when either of its other arguments is null.
func replacing(c *call, replace func(s *Scope, text string, search record.Value, with string) (record.Value, error)) node {
	e := &each{call: c, result: textOrSame, apply: func(s *Scope, v, search, with record.Value) (record.Value, error) {
		if search.IsNull() || with.IsNull() {
			return v, nil
		}
		text, withText, err := s.texts(v, with)
		if err != nil {
			return v, err
		}
		return replace(s, text, search, withText)
	}}
	_, fixedSearch := c.constant(1)
	if _, fixedWith := c.constant(2); fixedSearch && fixedWith {
		e.result = is(record.String)
	}
	return e
}

func buildReplace(c *call) (node, error) { return replacing(c, replace), nil }

func replace(s *Scope, text string, search record.Value, with string) (record.Value, error) {
	old, err := s.text(search)
	n := strings.Count(text, old)
	if err != nil || n == 0 {
		return record.StringValue(text), err
	}
	if len(text)+n*(len(with)-len(old)) > record.MaxSize {
		return record.Value{}, errTooLarge
	}
	b := s.arena().Buffer()
	for i := range n {
		at := strings.Index(text, old)
		if old == "" && i > 0 {
			_, at = utf8.DecodeRuneInString(text)
		}
		b, text = append(append(b, text[:at]...), with...), text[at+len(old):]
	}
	return s.keep(append(b, text...))
}

var (
	toUpperCase = recase('a', func() cases.Caser { return cases.Upper(language.Und) })
	toLowerCase = recase('A', func() cases.Caser { return cases.Lower(language.Und) })
)

// recase flips the ASCII letters from a to z itself, and leaves any other text to Unicode's full mapping.
func recase(a byte, newCaser func() cases.Caser) applier {
	casers := sync.Pool{New: func() any { return new(newCaser()) }}
	return func(s *Scope, v, _, _ record.Value) (record.Value, error) {
		text, err := s.text(v)
		if err != nil {
			return v, err
		}
		b := append(s.arena().Buffer(), text...)
		for i, c := range b {
			if c >= utf8.RuneSelf {
				caser := casers.Get().(*cases.Caser)
				b = append(b[:0], caser.String(text)...)
				casers.Put(caser)
				break
			}
			if c-a < 26 {
				b[i] ^= 'a' - 'A'
			}
		}
		return s.keep(b)
	}
}

func trim(s *Scope, v, _, _ record.Value) (record.Value, error) {
	text, err := s.text(v)
	return record.StringValue(strings.TrimFunc(text, func(r rune) bool { return r <= ' ' })), err
}

func padded(left bool) applier {
	return func(s *Scope, v, length, pad record.Value) (record.Value, error) {
		text, padText, err := s.texts(v, pad)
		want, ok := asIndex(length)
		if err != nil || !ok {
			return *emptyText, err
		}
		if pad.IsNull() || padText == "" {
			padText = "_"
		}
		missing, padUnits := max(want-units(text), 0), units(padText)
		if missing/padUnits*len(padText) > record.MaxSize {
			return v, errTooLarge
		}
		b := s.arena().Buffer()
		if !left {
			b, text = append(b, text...), ""
		}
		for range missing / padUnits {
			b = append(b, padText...)
		}
		return s.keep(append(append(b, padText[:offsetOf(padText, missing%padUnits)]...), text...))
	}
}

// A joining is concat, or join, which has a separator and opens lists.
type joining struct {
	*call
	separated bool
}

func (j joining) eval(s *Scope) error {
	args, separator := j.args, ""
	if j.separated {
		v, _, err := s.first(args[0])
		if err == nil && !v.IsNull() {
			separator, err = s.text(v)
		}
		if err != nil {
			return err
		}
		args = args[1:]
	}
	from, err := evalAll(s, args)
	if err != nil {
		return err
	}
	b := s.arena().Buffer()
	for i := from; i < len(s.stack) && len(b) <= record.MaxSize; i++ {
		b = j.append(b, s.stack[i].value, separator)
	}
	s.stack = s.stack[:from]
	if len(b) <= record.MaxSize {
		b = b[:max(len(b)-len(separator), 0)]
	}
	joined, err := s.keep(b)
	if err != nil {
		return j.path.errorAt(j.at, "%s(): %v", j.name, err)
	}
	return j.give(s, joined)
}

// append writes a separator after each value.
func (j joining) append(dst []byte, v record.Value, separator string) []byte {
	if !j.separated || v.Kind() != record.List {
		return append(appendText(dst, v), separator...)
	}
	for _, entry := range v.Children() {
		if dst = j.append(dst, entry, separator); len(dst) > record.MaxSize {
			break
		}
	}
	return dst
}

func (j joining) check(c *checker) shape {
	c.all(j.args)
	return shape{schema: primitives[record.String]}
}
