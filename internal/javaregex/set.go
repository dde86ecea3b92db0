package javaregex

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A set of characters is ranges that are sorted and apart.
type set []runeRange

type runeRange struct{ from, to rune }

func chars(members string) (s set) {
	for _, r := range members {
		s = append(s, runeRange{r, r})
	}
	return s.sorted()
}

// spans reads pairs of characters, each the two ends of a range.
func spans(ends string) (s set) {
	for pair := range slices.Chunk([]rune(ends), 2) {
		s = append(s, runeRange{pair[0], pair[1]})
	}
	return s.sorted()
}

func fromTables(tables ...*unicode.RangeTable) (s set) {
	add := func(from, to, stride rune) {
		if stride == 1 {
			s = append(s, runeRange{from, to})
			return
		}
		for r := from; r <= to; r += stride {
			s = append(s, runeRange{r, r})
		}
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return s.sorted()
}

// sorted makes a set of any ranges, in place.
func (s set) sorted() set {
	slices.SortFunc(s, func(a, b runeRange) int { return cmp.Compare(a.from, b.from) })
	merged := s[:0]
	for _, r := range s {
		if last := len(merged) - 1; last >= 0 && r.from <= merged[last].to+1 {
			merged[last].to = max(merged[last].to, r.to)
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

func (s set) with(other set) set { return slices.Concat(s, other).sorted() }

func (s set) within(other set) set { return s.negated().with(other.negated()).negated() }

func (s set) negated() (rest set) {
	next := rune(0)
	for _, r := range s {
		if r.from > next {
			rest = append(rest, runeRange{next, r.from - 1})
		}
		next = r.to + 1
	}
	if next <= unicode.MaxRune {
		rest = append(rest, runeRange{next, unicode.MaxRune})
	}
	return rest
}

// String returns the set as regexp2 reads it.
func (s set) String() string {
	switch {
	case len(s) == 0:
		return "(?!)"
	case len(s) == 1 && s[0].from == s[0].to:
		return fmt.Sprintf(`\x{%x}`, s[0].from)
	}
	var out strings.Builder
	out.WriteByte('[')
	if rest := s.negated(); len(rest) > 0 && len(rest) < len(s) {
		out.WriteByte('^')
		s = rest
	}
	for _, r := range s {
		if fmt.Fprintf(&out, `\x{%x}`, r.from); r.to > r.from {
			fmt.Fprintf(&out, `-\x{%x}`, r.to)
		}
	}
	return out.String() + "]"
}
