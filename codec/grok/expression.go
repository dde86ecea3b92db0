package grok

import (
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

const (
	maxLine = 1 << 20
	// lineTime is what one expression may take on one line.
	lineTime = 250 * time.Millisecond
)

var errTooSlow = errors.New("matching takes too long: start the expression with ^, and use narrower patterns than DATA and GREEDYDATA")

// An expression is one compiled grok expression.
type expression struct {
	regex    *regexp2.Regexp
	captures []capture
	groups   []int // the number of each capture's group
	fields   *field
}

func compile(source string, patterns map[string]string) (*expression, error) {
	expanded := expansion{custom: patterns}
	if err := expanded.add(source); err != nil {
		return nil, err
	}
	if len(expanded.captures) == 0 {
		return nil, errors.New("it captures nothing; name a field, as in %{WORD:name}")
	}
	fields, err := fieldsOf(expanded.captures)
	if err != nil {
		return nil, err
	}
	regex, err := regexp2.Compile(expanded.regex.String(), regexp2.RE2)
	if err != nil {
		return nil, fmt.Errorf("it is not a regular expression: %w", err)
	}
	regex.MatchTimeout = lineTime
	e := &expression{regex: regex, captures: expanded.captures, fields: fields}
	for i := range e.captures {
		e.groups = append(e.groups, regex.GroupNumberFromName(groupName(i)))
	}
	return e, nil
}

// A span is a range of bytes. A capture that took no part in a match has the start -1.
type span struct{ start, end int }

// A subject is one line, as the regular expression engine takes it.
type subject struct {
	runes []rune
	// offsets holds where each rune starts and the last one ends. It is empty for ASCII.
	offsets []int32
}

func (s *subject) set(line string) {
	s.runes, s.offsets = s.runes[:0], s.offsets[:0]
	for _, r := range line {
		s.runes = append(s.runes, r)
	}
	if len(s.runes) == len(line) {
		return
	}
	s.offsets = append(s.offsets, 0)
	for i, r := range s.runes {
		s.offsets = append(s.offsets, s.offsets[i]+int32(utf8.RuneLen(r)))
	}
}

// match appends the span of each capture in the line. It appends nothing if there is no match.
func (e *expression) match(spans []span, s *subject) ([]span, error) {
	err := e.regex.FindRunesMatches(s.runes, 0, func(m regexp2.MatchView) bool {
		for _, group := range e.groups {
			switch start, length, ok := m.GroupRange(group); {
			case !ok:
				spans = append(spans, span{start: -1})
			case len(s.offsets) == 0:
				spans = append(spans, span{start, start + length})
			default:
				spans = append(spans, span{int(s.offsets[start]), int(s.offsets[start+length])})
			}
		}
		return false
	})
	if err != nil {
		return nil, errTooSlow // out of time, or of stack to backtrack with
	}
	return spans, nil
}
