package recordpath

import (
	stdjson "encoding/json"
	"fmt"
	"math"
	"strings"

	"partitioner/codec/json"
	"partitioner/record"
)

func escapeJSON(s *Scope, v, _, _ record.Value) (record.Value, error) {
	return s.keep(appendJSON(s.arena().Buffer(), v))
}

// appendJSON writes JSON as NiFi's Jackson does, which json.Append does not: numbers
// in Java's text, dates as epoch milliseconds, and escapes in upper case.
func appendJSON(dst []byte, v record.Value) []byte {
	switch kind := v.Kind(); {
	case kind == record.String:
		return appendQuoted(dst, v.Str())
	case kind == record.Bytes, kind == record.Time, isNotFinite(v):
		return append(v.AppendText(append(dst, '"')), '"')
	case kind.IsScalar():
		return appendScalar(dst, v)
	}
	brackets, separator := "[]", ""
	if v.Kind().IsNamed() {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for name, child := range v.Children() {
		if dst = append(dst, separator...); v.Kind().IsNamed() {
			dst = append(appendQuoted(dst, name), ':')
		}
		if dst = appendJSON(dst, child); len(dst) > record.MaxSize {
			break
		}
		separator = ","
	}
	return append(dst, brackets[1])
}

func isNotFinite(v record.Value) bool {
	if _, hasText := v.Literal(); hasText || !v.Kind().IsNumber() {
		return false
	}
	return math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)
}

func appendQuoted(dst []byte, text string) []byte {
	const hexDigits = "0123456789ABCDEF"
	dst = append(dst, '"')
	for _, c := range []byte(text) {
		if c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if i := strings.IndexByte("\"\\\b\f\n\r\t", c); i >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[i])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&15])
		}
	}
	return append(dst, '"')
}

func buildUnescapeJSON(c *call) (node, error) {
	return &each{call: c, apply: unescapeJSON, result: func(*record.Schema) *record.Schema { return nil }}, nil
}

func unescapeJSON(s *Scope, v, toRecord, deep record.Value) (record.Value, error) {
	if v.Kind() != record.String {
		return v, wrongKind(v, "text")
	}
	if err := s.reserve(len(v.Str())); err != nil {
		return v, err
	}
	parsed, err := json.Parse(s.arena(), v.Bytes())
	if err != nil && stdjson.Valid(v.Bytes()) {
		parsed, err = parseKeepingLast(s.arena(), v.Str())
	}
	switch {
	case err != nil:
		return v, fmt.Errorf("the text is not JSON: %w", err)
	case isTrue(toRecord) && isTrue(deep):
		return parsed, nil
	default:
		return s.withMaps(parsed, isTrue(toRecord), true)
	}
}

// parseKeepingLast reads JSON that repeats a name, which json.Parse refuses and NiFi does not.
func parseKeepingLast(arena *record.Arena, text string) (record.Value, error) {
	decoder := stdjson.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var tree any
	if decoder.Decode(&tree) == nil {
		if unique, err := stdjson.Marshal(tree); err == nil {
			text = string(unique)
		}
	}
	return json.Parse(arena, []byte(text))
}

func isTrue(v record.Value) bool {
	return v.Kind() == record.Bool && v.Bool() || v.Kind() == record.String && strings.EqualFold(v.Str(), "true")
}

// withMaps rebuilds parsed JSON with its objects as maps, or as records until a list below the top is entered.
func (s *Scope) withMaps(v record.Value, asRecord, isTop bool) (record.Value, error) {
	kind := v.Kind()
	switch {
	case kind.IsScalar():
		return v, nil
	case kind == record.List:
		asRecord = asRecord && isTop
	case !asRecord:
		kind = record.Map
	}
	entries, err := s.entries(v.Len())
	if err != nil {
		return v, err
	}
	for name, child := range v.Children() {
		if child, err = s.withMaps(child, asRecord, false); err != nil {
			return v, err
		}
		entries = append(entries, record.Entry{Name: name, Value: child})
	}
	return s.arena().Build(kind, entries), nil
}
