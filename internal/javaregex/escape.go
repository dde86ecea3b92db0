package javaregex

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

const (
	lineBreak = `(?:\r\n|[\n-\r\x85\u2028\u2029])`
	// A flag, or any character with its marks, skin tones and joined emoji.
	grapheme = `(?>\r\n|\p{Cc}|(?:[\x{1F1E6}-\x{1F1FF}]{2}|[\s\S])(?:\u200D\p{So}?|[\p{M}\u200C\x{1F3FB}-\x{1F3FF}])*)`
)

// escape translates what follows a backslash outside a class.
func (t *translator) escape() (string, error) {
	switch {
	case t.accept("A"):
		return `(?:\A)`, nil
	case t.accept("z"):
		return `(?:\z)`, nil
	case t.accept("G"):
		return `(?:\G)`, nil
	case t.accept("Z"):
		return t.lineEnd(false), nil
	case t.accept("R"):
		return lineBreak, nil
	case t.accept("X"):
		return grapheme, nil
	case t.accept("b"):
		return t.boundary("!", "="), nil
	case t.accept("B"):
		return t.boundary("=", "!"), nil
	case t.accept("k"):
		m := t.match(groupName)
		if m == nil || t.names[m[1]] == 0 {
			return "", errors.New(`\k must name an earlier group, as in \k<name>`)
		}
		return t.backReference(t.names[m[1]]), nil
	case t.rest != "" && t.rest[0] >= '1' && t.rest[0] <= '9':
		var group int
		group, t.rest = cutGroupNumber(t.rest, t.groups)
		return t.backReference(group), nil
	}
	s, isCharacter, err := t.escapedSet()
	if isCharacter {
		s = t.folded(s)
	}
	return s.String(), err
}

// boundary says what must come next after a word character, and after any other.
// A mark on a letter is part of the word.
func (t *translator) boundary(afterWord, afterOther string) string {
	const marked = `[\p{L}\p{Nd}]\p{Mn}+`
	word := `[0-9A-Z_a-z]`
	if t.has(unicodeClasses) {
		word = `[\p{L}\p{M}\p{Nd}\p{Nl}\p{Pc}\u200C\u200D]`
	}
	behind, ahead := word+"|"+marked, word+`|\p{Mn}(?<=`+marked+")"
	return "(?:(?<=" + behind + ")(?" + afterWord + ahead + ")|(?<!" + behind + ")(?" + afterOther + ahead + "))"
}

func (t *translator) backReference(group int) string {
	switch {
	case group > max(t.groups, t.allGroups):
		t.refersAhead = true
		return "(?!)"
	case t.has(ignoreCase):
		return fmt.Sprintf(`(?i:\k<%d>)`, group)
	default:
		return fmt.Sprintf(`\k<%d>`, group)
	}
}

var (
	octal        = regexp.MustCompile(`^0([0-3][0-7]{2}|[0-7]{1,2})`)
	hexadecimal  = regexp.MustCompile(`^(?:x([[:xdigit:]]{2})|x\{([[:xdigit:]]+)\}|u([[:xdigit:]]{4}))`)
	lowSurrogate = regexp.MustCompile(`^\\u([dD][c-fC-F][[:xdigit:]]{2})`)
	propertyName = regexp.MustCompile(`^(?:\{([^}]*)\}|([A-Z]))`)
)

// escapedSet reads the escapes that mean the same inside and outside a class.
func (t *translator) escapedSet() (s set, isCharacter bool, err error) {
	if t.rest == "" {
		return nil, false, errors.New(`it ends in a backslash`)
	}
	if m := t.match(octal); m != nil {
		n, _ := strconv.ParseInt(m[1], 8, 32)
		return set{{rune(n), rune(n)}}, true, nil
	}
	if m := t.match(hexadecimal); m != nil {
		return t.codePoint(m[1] + m[2] + m[3])
	}
	r := t.nextRune()
	switch lower := unicode.ToLower(r); {
	case r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r):
	case strings.ContainsRune("tnrfae", r):
		r = rune("\t\n\r\f\a\x1b"[strings.IndexRune("tnrfae", r)])
	case r == 'c' && t.rest != "":
		r = t.nextRune() ^ 0x40
	case strings.ContainsRune("dswhvp", lower):
		if s, err = t.shorthand(lower); r != lower {
			s = s.negated()
		}
		return s, false, err
	default:
		return nil, false, fmt.Errorf(`\%c is not an escape, or is incomplete`, r)
	}
	return set{{r, r}}, true, nil
}

func (t *translator) codePoint(digits string) (set, bool, error) {
	n, err := strconv.ParseInt(digits, 16, 32)
	if err != nil || n > unicode.MaxRune {
		return nil, false, fmt.Errorf("%s is not a character's number", digits)
	}
	r := rune(n)
	if utf16.IsSurrogate(r) {
		if m := t.match(lowSurrogate); m != nil {
			low, _ := strconv.ParseInt(m[1], 16, 32)
			r = utf16.DecodeRune(r, rune(low))
		}
	}
	return set{{r, r}}, true, nil
}

func (t *translator) shorthand(letter rune) (set, error) {
	switch letter {
	case 'd':
		return t.property("Digit")
	case 's':
		return t.property("Space")
	case 'w':
		return t.posixClass(posixClasses["word"]), nil
	case 'h':
		return chars("\t\u180e").with(fromTables(unicode.Zs)), nil
	case 'v':
		return chars("\n\v\f\r\u0085\u2028\u2029"), nil
	}
	m := t.match(propertyName)
	if m == nil {
		return nil, errors.New(`\p must name a property, as in \p{L}`)
	}
	return t.property(m[1] + m[2])
}
