package javaregex

import (
	"errors"
	"unicode"
)

// class reads what follows "[".
func (t *translator) class() (set, error) {
	if err := t.enter(); err != nil {
		return nil, err
	}
	negate := t.accept("^")
	var members set
	result := set{}.negated()
	for first, hasMembers := true, false; ; first = false {
		if !t.more() {
			return nil, errors.New(`"[" is never closed`)
		}
		if closed := !first && t.accept("]"); closed || t.accept("&&") {
			if hasMembers {
				result, members, hasMembers = result.within(members.sorted()), nil, false
			}
			if closed {
				break
			}
			continue
		}
		member, err := t.classMember()
		if err != nil {
			return nil, err
		}
		members, hasMembers = append(members, member...), true
	}
	if t.depth--; negate {
		return result.negated(), nil
	}
	return result, nil
}

func (t *translator) classMember() (set, error) {
	if t.accept("[") {
		return t.class()
	}
	s, isCharacter, err := t.classCharacter()
	if err != nil || !isCharacter {
		return s, err
	}
	if len(t.rest) > 1 && t.rest[0] == '-' && t.rest[1] != ']' && t.rest[1] != '[' {
		t.accept("-")
		last, isCharacter, err := t.classCharacter()
		if err != nil {
			return nil, err
		}
		if !isCharacter || last[0].to < s[0].from {
			return nil, errors.New(`a range in a class runs backwards; put a "-" that stands for itself last`)
		}
		s[0].to = last[0].to
	}
	return t.folded(s), nil
}

func (t *translator) classCharacter() (s set, isCharacter bool, err error) {
	if t.accept(`\`) {
		return t.escapedSet()
	}
	r := t.nextRune()
	return set{{r, r}}, true, nil
}

// folded adds the other cases of the characters in s. Without (?u), Java folds only ASCII.
func (t *translator) folded(s set) set {
	if !t.has(ignoreCase) {
		return s
	}
	last := rune(unicode.MaxASCII)
	if t.has(unicodeCase) {
		last = rune(unicode.CaseRanges[len(unicode.CaseRanges)-1].Hi)
	}
	var others set
	for _, span := range s {
		for r := span.from; r <= min(span.to, last); r++ {
			for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
				if other <= last {
					others = append(others, runeRange{other, other})
				}
			}
		}
	}
	return s.with(others)
}
