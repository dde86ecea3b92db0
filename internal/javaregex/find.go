package javaregex

import (
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// A Finder gives the places of some named groups in the first match, without allocating.
type Finder struct {
	regex  *regexp2.Regexp
	groups []int
	sieve  sieve
}

// Finder returns the Finder for groups that the expression has.
func (re *Regexp) Finder(names ...string) *Finder {
	f := &Finder{regex: re.anywhere, sieve: newSieve(re.anywhere.String())}
	for _, name := range names {
		f.groups = append(f.groups, re.names[name])
	}
	return f
}

// A Span is a range of bytes. A group that took no part in a match has the Start -1.
type Span struct{ Start, End int }

// A Subject is a text made ready for any number of searches. It is for one goroutine, and can be used again.
type Subject struct {
	text  string
	runes []rune
	// offsets holds where each rune starts and the last one ends. It is empty for ASCII.
	offsets []int32
}

// Set makes text, which must be UTF-8, the subject.
func (s *Subject) Set(text string) {
	s.text, s.runes, s.offsets = text, s.runes[:0], s.offsets[:0]
	for _, r := range text {
		s.runes = append(s.runes, r)
	}
	if len(s.runes) == len(text) {
		return
	}
	s.offsets = append(s.offsets, 0)
	for i, r := range s.runes {
		s.offsets = append(s.offsets, s.offsets[i]+int32(utf8.RuneLen(r)))
	}
}

// Find appends the span of each group. It appends nothing if there is no match.
func (f *Finder) Find(spans []Span, s *Subject) ([]Span, error) {
	if len(s.text) >= f.sieve.from && f.sieve.rejects(s.text) {
		return spans, nil
	}
	err := bounded(func() error {
		return f.regex.FindRunesMatches(s.runes, 0, func(m regexp2.MatchView) bool {
			for _, group := range f.groups {
				switch start, length, ok := m.GroupRange(group); {
				case !ok:
					spans = append(spans, Span{Start: -1})
				case len(s.offsets) == 0:
					spans = append(spans, Span{start, start + length})
				default:
					spans = append(spans, Span{int(s.offsets[start]), int(s.offsets[start+length])})
				}
			}
			return false
		})
	})
	if err != nil && f.sieve.rejects(s.text) {
		return spans, nil
	}
	return spans, err
}
