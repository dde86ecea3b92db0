// Package javaregex runs regular expressions written for java.util.regex, by
// translating them for regexp2, whose dialect differs in many quiet ways.
//
// A match is bounded in time and memory, and its errors quote no text.
package javaregex

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

const (
	timeLimit      = 500 * time.Millisecond
	backtrackSlots = 1 << 22
	maxKeptRunes   = 1 << 18
)

var (
	errTooSlow = fmt.Errorf("the regex ran for more than %v; look for a repeat inside a repeat", timeLimit)
	errTooDeep = errors.New("the regex needs too much memory to backtrack; make its repeats possessive, as in (a|b)*+")
)

// A Regexp is safe for concurrent use.
type Regexp struct {
	anywhere *regexp2.Regexp
	whole    func() (*regexp2.Regexp, error)
	groups   int
	names    map[string]int
}

// Compile parses a Java regular expression.
func Compile(pattern string) (*Regexp, error) {
	t := translator{rest: unquote(pattern), names: make(map[string]int)}
	expr, err := t.translate()
	if err != nil {
		return nil, fmt.Errorf("invalid regex: %w", err)
	}
	re := &Regexp{groups: t.groups, names: t.names}
	re.whole = sync.OnceValues(func() (*regexp2.Regexp, error) { return compile(`\A(?:` + expr + `)\z`) })
	re.anywhere, err = compile(expr)
	return re, err
}

func compile(expr string) (*regexp2.Regexp, error) {
	re, err := regexp2.Compile(expr, regexp2.OptionMaxBacktrackingStackSize(backtrackSlots))
	if err != nil {
		return nil, errors.New("invalid regex: it uses a form that is not supported")
	}
	re.MatchTimeout = timeLimit
	return re, nil
}

// bounded gives a match that ran out of time a second try, since the clock also runs while the process is paused.
func bounded(match func() error) error {
	err := match()
	if errors.Is(err, regexp2.ErrMatchTimeout) {
		err = match()
	}
	switch {
	case errors.Is(err, regexp2.ErrMatchTimeout): // its message quotes the text
		return errTooSlow
	case errors.Is(err, regexp2.ErrBacktrackingStackLimit):
		return errTooDeep
	default:
		return err
	}
}

// Contains reports whether the expression matches anywhere in text.
func (re *Regexp) Contains(text string) (bool, error) { return found(re.anywhere, text) }

// Matches reports whether the expression matches the whole of text.
func (re *Regexp) Matches(text string) (bool, error) {
	whole, err := re.whole()
	if err != nil {
		return false, err
	}
	return found(whole, text)
}

func found(re *regexp2.Regexp, text string) (ok bool, err error) {
	err = bounded(func() (err error) {
		ok, err = re.MatchString(text)
		return err
	})
	return ok, err
}

var runeBuffers = sync.Pool{New: func() any { return new([]rune) }}

// AppendReplaced appends text with every match replaced, as Matcher.replaceAll does.
// It fails rather than let the result grow past limit bytes.
func (re *Regexp) AppendReplaced(dst []byte, text, replacement string, limit int) ([]byte, error) {
	buffer := runeBuffers.Get().(*[]rune)
	input := (*buffer)[:0]
	for _, r := range text {
		input = append(input, r)
	}
	start := len(dst)
	err := bounded(func() (err error) {
		dst, err = re.replace(dst[:start], input, replacement, start+limit)
		return err
	})
	if cap(input) <= maxKeptRunes {
		*buffer = input
		runeBuffers.Put(buffer)
	}
	return dst, err
}

// The engine's own limit is for each match, so the total is looked at after every few.
const matchesPerClockCheck = 4

func (re *Regexp) replace(dst []byte, input []rune, replacement string, limit int) ([]byte, error) {
	var failure error
	var began time.Time
	copied, matches := 0, 0
	err := re.anywhere.FindRunesMatches(input, 0, func(m regexp2.MatchView) bool {
		at, size, _ := m.GroupRange(0)
		dst, copied = appendRunes(dst, input[copied:at]), at+size
		for rest := replacement; rest != "" && failure == nil; {
			var text string
			var group int
			text, group, rest, failure = re.cutReplacement(rest)
			at, size, _ := m.GroupRange(group)
			if dst = appendRunes(append(dst, text...), input[at:at+size]); len(dst) > limit {
				failure = fmt.Errorf("the result is larger than %d MiB", limit>>20)
			}
		}
		if matches++; matches == matchesPerClockCheck {
			began = time.Now()
		} else if matches%matchesPerClockCheck == 0 && time.Since(began) > timeLimit+time.Duration(len(input))*time.Microsecond {
			failure = regexp2.ErrMatchTimeout
		}
		return failure == nil
	})
	return appendRunes(dst, input[copied:]), errors.Join(err, failure)
}

func appendRunes(dst []byte, runes []rune) []byte {
	for _, r := range runes {
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}

// CheckReplacement returns the error that AppendReplaced would give at its first match.
func (re *Regexp) CheckReplacement(replacement string) (err error) {
	for replacement != "" && err == nil {
		_, _, replacement, err = re.cutReplacement(replacement)
	}
	return err
}

const noGroup = -1

// cutReplacement takes some text, or a reference to a group, off the front of a replacement.
func (re *Regexp) cutReplacement(from string) (text string, group int, rest string, err error) {
	switch special := strings.IndexAny(from, `\$`); {
	case special < 0:
		return from, noGroup, "", nil
	case special > 0:
		return from[:special], noGroup, from[special:], nil
	case len(from) > 1 && from[0] == '\\':
		return from[1:2], noGroup, from[2:], nil
	case strings.HasPrefix(from, "${"):
		name, rest, closed := strings.Cut(from[2:], "}")
		if group, ok := re.names[name]; ok && closed {
			return "", group, rest, nil
		}
	case len(from) > 1 && isDigit(from[1]):
		if group, rest = cutGroupNumber(from[1:], re.groups); group <= re.groups {
			return "", group, rest, nil
		}
	default:
		return "", noGroup, "", errors.New(`in a replacement, write \$ for a dollar sign and \\ for a backslash`)
	}
	return "", noGroup, "", errors.New("the replacement names a group that the regex does not have")
}

// cutGroupNumber takes one digit, and more for as long as they name a group that exists.
func cutGroupNumber(text string, groups int) (group int, rest string) {
	group, rest = int(text[0]-'0'), text[1:]
	for rest != "" && isDigit(rest[0]) && group*10+int(rest[0]-'0') <= groups {
		group, rest = group*10+int(rest[0]-'0'), rest[1:]
	}
	return group, rest
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
