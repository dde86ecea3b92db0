package javaregex

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Java's inline flags, in the order of their bits.
const flagLetters = "idmsuxU"

const (
	ignoreCase = 1 << iota
	unixLines
	multiline
	dotAll
	unicodeCase
	comments
	unicodeClasses
)

const (
	maxDepth      = 100
	maxTranslated = 1 << 20
)

// A translator writes Java's meaning without flags, names or shorthands: every
// character becomes an explicit set, so that regexp2's own rules never apply.
type translator struct {
	rest   string
	flags  int
	depth  int
	groups int
	names  map[string]int

	// A reference to a later group takes a second pass, which knows allGroups.
	refersAhead bool
	allGroups   int
}

// unquote turns each \Q...\E into escaped characters.
func unquote(pattern string) string {
	var out strings.Builder
	for {
		at := strings.IndexByte(pattern, '\\')
		if at < 0 || at == len(pattern)-1 {
			return out.String() + pattern
		}
		if pattern[at+1] != 'Q' {
			out.WriteString(pattern[:at+2])
			pattern = pattern[at+2:]
			continue
		}
		out.WriteString(pattern[:at])
		var quoted string
		quoted, pattern, _ = strings.Cut(pattern[at+2:], `\E`)
		for _, r := range quoted {
			fmt.Fprintf(&out, `\x{%x}`, r)
		}
	}
}

func (t *translator) has(flag int) bool { return t.flags&flag != 0 }

func (t *translator) accept(prefix string) (ok bool) {
	t.rest, ok = strings.CutPrefix(t.rest, prefix)
	return ok
}

func (t *translator) nextRune() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

// more skips what (?x) ignores, and reports whether anything is left.
func (t *translator) more() bool {
	for t.has(comments) {
		if t.rest = strings.TrimLeft(t.rest, " \t\n\v\f\r"); !t.accept("#") {
			break
		}
		_, t.rest, _ = strings.Cut(t.rest, "\n")
	}
	return t.rest != ""
}

func (t *translator) translate() (string, error) {
	expr, err := t.alternatives()
	if err == nil && t.rest != "" {
		err = errors.New(`")" closes nothing`)
	}
	return expr, err
}

func (t *translator) enter() error {
	if t.depth++; t.depth > maxDepth {
		return fmt.Errorf("it nests more than %d deep", maxDepth)
	}
	return nil
}

func (t *translator) alternatives() (string, error) {
	var out strings.Builder
	for t.more() && t.rest[0] != ')' {
		if t.accept("|") {
			out.WriteByte('|')
			continue
		}
		atom, err := t.atom()
		if err == nil && atom != "" {
			atom, err = t.repeated(atom)
		}
		if err != nil {
			return "", err
		}
		if out.WriteString(atom); out.Len() > maxTranslated {
			return "", errors.New("it is too large")
		}
	}
	return out.String(), nil
}

var counted = regexp.MustCompile(`^\{(\d+)(?:,(\d*))?\}`)

func (t *translator) repeated(atom string) (string, error) {
	if !t.more() || strings.IndexByte("*+?{", t.rest[0]) < 0 {
		return atom, nil
	}
	repeat := t.rest[:1]
	if repeat == "{" {
		m := counted.FindStringSubmatch(t.rest)
		if m == nil {
			return "", errors.New(`"{" must start a count such as {2} or {2,5}; write \{ for the character`)
		}
		least, errLeast := strconv.ParseInt(m[1], 10, 32)
		most, errMost := strconv.ParseInt(m[2], 10, 32)
		if errLeast != nil || m[2] != "" && (errMost != nil || most < least) {
			return "", fmt.Errorf("the count %s is out of range", m[0])
		}
		repeat = m[0]
	}
	t.rest = t.rest[len(repeat):]
	switch t.more(); {
	case t.accept("?"):
		return atom + repeat + "?", nil
	case t.accept("+"):
		return "(?>" + atom + repeat + ")", nil
	default:
		return atom + repeat, nil
	}
}

// atom returns something that a repeat can follow, or nothing after a change of flags.
func (t *translator) atom() (string, error) {
	if t.rest[0] == '{' { // Java repeats nothing here
		return "(?:)", nil
	}
	switch r := t.nextRune(); r {
	case '*', '+', '?':
		return "", fmt.Errorf(`%q repeats nothing; write \%[1]c for the character`, r)
	case '(':
		return t.group()
	case '[':
		s, err := t.class()
		return s.String(), err
	case '\\':
		return t.escape()
	case '.':
		if t.has(dotAll) {
			return set{}.negated().String(), nil
		}
		return t.lineEnds().negated().String(), nil
	case '^':
		return t.lineStart(), nil
	case '$':
		return t.lineEnd(t.has(multiline)), nil
	default:
		return t.folded(set{{r, r}}).String(), nil
	}
}

func (t *translator) lineEnds() set {
	if t.has(unixLines) {
		return chars("\n")
	}
	return chars("\n\r\u0085\u2028\u2029")
}

func (t *translator) lineStart() string {
	switch {
	case !t.has(multiline):
		return `(?:\A)`
	case t.has(unixLines):
		return `(?:(?<![^\n])(?!\z))`
	default:
		return `(?:(?<![^\n\r\x85\u2028\u2029])(?!\z|(?<=\r)\n))`
	}
}

func (t *translator) lineEnd(ofAnyLine bool) string {
	lineBreak := `\r\n|[\r\x85\u2028\u2029]|(?<!\r)\n`
	if t.has(unixLines) {
		lineBreak = `\n`
	}
	if ofAnyLine {
		return `(?=\z|` + lineBreak + `)`
	}
	return `(?=\z|(?:` + lineBreak + `)\z)`
}

var (
	groupName = regexp.MustCompile(`^<([a-zA-Z][a-zA-Z0-9]*)>`)
	groupKind = regexp.MustCompile(`^(?:[=!>]|<[=!])`)
	flagGroup = regexp.MustCompile(`^([idmsuxUc]*)(?:-([idmsuxUc]*))?([:)])`)
)

// match takes a match of re off the front, and returns its groups.
func (t *translator) match(re *regexp.Regexp) []string {
	m := re.FindStringSubmatch(t.rest)
	if m != nil {
		t.rest = t.rest[len(m[0]):]
	}
	return m
}

func (t *translator) group() (string, error) {
	outer, open := t.flags, "("
	if !t.accept("?") {
		t.groups++
	} else if m := t.match(groupKind); m != nil {
		open = "(?" + m[0]
	} else if m := t.match(groupName); m != nil {
		if _, taken := t.names[m[1]]; taken {
			return "", fmt.Errorf("two groups are named %s", m[1])
		}
		t.groups++
		t.names[m[1]] = t.groups
	} else if m := t.match(flagGroup); m != nil {
		if t.flags = (t.flags | flagsOf(m[1])) &^ flagsOf(m[2]); m[3] == ")" {
			return "", nil
		}
		open = "(?:"
	} else {
		return "", errors.New(`unknown kind of group after "(?"; a named one is (?<name>...), with only letters and digits`)
	}
	if err := t.enter(); err != nil {
		return "", err
	}
	inner, err := t.alternatives()
	if err == nil && !t.accept(")") {
		err = errors.New(`"(" is never closed`)
	}
	t.flags, t.depth = outer, t.depth-1
	return open + inner + ")", err
}

func flagsOf(letters string) (flags int) {
	for i, letter := range flagLetters {
		if strings.ContainsRune(letters, letter) {
			flags |= 1 << i
		}
	}
	if flags&unicodeClasses != 0 {
		flags |= unicodeCase
	}
	return flags
}
