// Package javaregex runs regular expressions written for java.util.regex, by
// translating them for regexp2, whose dialect differs in many quiet ways.
//
// A match is bounded in time and memory, and its errors quote no text.
package javaregex

import (
	"errors"
	"fmt"
	"sync"
	"time"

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
	if err == nil && t.refersAhead {
		t = translator{rest: unquote(pattern), names: make(map[string]int), allGroups: t.groups}
		expr, err = t.translate()
	}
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

// cutGroupNumber takes one digit, and more for as long as they name a group that exists.
func cutGroupNumber(text string, groups int) (group int, rest string) {
	group, rest = int(text[0]-'0'), text[1:]
	for rest != "" && isDigit(rest[0]) && group*10+int(rest[0]-'0') <= groups {
		group, rest = group*10+int(rest[0]-'0'), rest[1:]
	}
	return group, rest
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
