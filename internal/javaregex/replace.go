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
