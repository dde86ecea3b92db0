// Package javatime formats and parses dates with the patterns of Java's
// DateTimeFormatter, in US English, whatever the host's zone and locale.
//
// Unlike Java it never guesses: a date that does not exist, or that the text does not
// fix, is an error. Errors of Parse quote no text.
package javatime

import (
	"errors"
	"fmt"
	"strings"
)

// A Pattern is a compiled date pattern. It is safe for concurrent use.
type Pattern struct {
	elements []element
	template *template
	letters  map[byte]int // the longest run of each
}

type style uint8

const (
	literal  style = iota
	optional       // [...]
	number
	reduced // the last two digits of a year
	fraction
	word
	offset
	zoneName
	zoneID
)

type element struct {
	style    style
	letter   byte
	count    int
	field    field
	text     string
	words    []string // by the field's value
	inner    []element
	min, max int // digits
	reserved int // digits that the fixed-width numbers right after this one need
	pad      int
}

const maxOptionalDepth = 16

// Compile parses a pattern such as yyyy-MM-dd'T'HH:mm.
func Compile(pattern string) (*Pattern, error) {
	if pattern == "" {
		return nil, errors.New("the date pattern is empty")
	}
	p := &Pattern{letters: make(map[byte]int)}
	var err error
	p.elements, _, err = p.section(pattern, 0)
	p.template = newTemplate(p.elements)
	return p, err
}

// section parses up to the end of the pattern, or of the optional section that it is in.
func (p *Pattern) section(rest string, depth int) (elements []element, after string, err error) {
	defer func() { reserveDigits(elements) }()
	for rest != "" {
		var e element
		switch c := rest[0]; {
		case c == ']' && depth > 0:
			return elements, rest[1:], nil
		case c == '[' && depth < maxOptionalDepth:
			e.style = optional
			e.inner, rest, err = p.section(rest[1:], depth+1)
		case strings.IndexByte("[]{}#", c) >= 0:
			err = fmt.Errorf("a date pattern cannot have %q here; for text, write '%[1]c'", c)
		case c == '\'':
			e.text, rest, err = quoted(rest)
		case isLetter(c):
			e, rest, err = p.letterRun(rest)
		default:
			e.text, rest = rest[:1], rest[1:]
		}
		if err != nil {
			return nil, "", err
		}
		if last := len(elements) - 1; e.style == literal && last >= 0 && elements[last].style == literal {
			elements[last].text += e.text
		} else {
			elements = append(elements, e)
		}
	}
	return elements, "", nil
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

func quoted(rest string) (text, after string, err error) {
	for i := 1; i < len(rest); i++ {
		if strings.HasPrefix(rest[i:], "''") {
			i++
		} else if rest[i] == '\'' && i == 1 {
			return "'", rest[2:], nil
		} else if rest[i] == '\'' {
			return strings.ReplaceAll(rest[1:i], "''", "'"), rest[i+1:], nil
		}
	}
	return "", "", errors.New("a quote in the date pattern is never closed")
}

func (p *Pattern) letterRun(rest string) (element, string, error) {
	unpadded := strings.TrimLeft(rest, "p")
	if unpadded == "" || !isLetter(unpadded[0]) {
		return element{}, "", errors.New("in a date pattern, p must come before the letter that it pads")
	}
	after := strings.TrimLeft(unpadded, unpadded[:1])
	e := element{letter: unpadded[0], count: len(unpadded) - len(after), pad: len(rest) - len(unpadded)}
	p.letters[e.letter] = max(p.letters[e.letter], e.count)
	rule, known := letters[e.letter]
	switch {
	case !known:
		return e, "", fmt.Errorf(`%q is not a date pattern letter; put text in single quotes, as in "yyyy-MM-dd'T'HH:mm"`, e.letter)
	case strings.IndexByte(rule.counts, "0123456789abcdefghij-"[min(e.count, 20)]) < 0:
		return e, "", fmt.Errorf("%s has the wrong number of letters for a date pattern", unpadded[:e.count])
	}
	e.field = rule.field
	e.shape(rule)
	return e, after, nil
}

// A rule says what one pattern letter means.
type rule struct {
	field  field
	counts string // the allowed lengths of a run, in base 20
	digits int    // the most that the number can have; 0 if it is never a number
	words  *names
}

const anyCount = "123456789abcdefghij"

var letters = map[byte]rule{
	'G': {era, "12345", 0, eras},
	'u': {year, anyCount, 19, nil}, 'y': {yearOfEra, anyCount, 19, nil}, 'Y': {weekYear, anyCount, 19, nil},
	'Q': {quarter, "12345", 2, quarters}, 'q': {quarter, "12345", 2, quarters},
	'M': {month, "12345", 2, months}, 'L': {month, "12345", 2, months},
	'w': {weekOfYear, "12", 2, nil}, 'W': {weekOfMonth, "1", 1, nil}, 'F': {alignedWeek, "1", 1, nil},
	'd': {day, "12", 2, nil}, 'D': {dayOfYear, "123", 3, nil}, 'g': {julianDay, anyCount, 19, nil},
	'E': {weekday, "12345", 0, weekdays}, 'e': {weekday, "12345", 2, weekdays}, 'c': {weekday, "1345", 2, weekdays},
	'a': {halfDay, "1", 0, halfDays}, 'B': {dayPeriod, "145", 0, dayPeriods},
	'H': {hour, "12", 2, nil}, 'k': {hourFromOne, "12", 2, nil}, 'K': {halfDayHour, "12", 2, nil}, 'h': {clockHour, "12", 2, nil},
	'm': {minute, "12", 2, nil}, 's': {second, "12", 2, nil},
	'S': {nano, "123456789", 9, nil}, 'n': {nano, anyCount, 19, nil},
	'A': {milliOfDay, anyCount, 19, nil}, 'N': {nanoOfDay, anyCount, 19, nil},
	'X': {counts: "12345"}, 'x': {counts: "12345"}, 'Z': {counts: "12345"}, 'O': {counts: "14"},
	'z': {counts: "1234"}, 'v': {counts: "14"}, 'V': {counts: "2"},
}

func (e *element) shape(r rule) {
	switch {
	case strings.IndexByte("XxZO", e.letter) >= 0:
		e.style = offset
	case e.letter == 'z' || e.letter == 'v':
		e.style = zoneName
	case e.letter == 'V':
		e.style = zoneID
	case r.words != nil && (r.digits == 0 || e.count > 2):
		e.style, e.words = word, r.words[max(e.count-3, 0)]
	case e.letter == 'S':
		e.style, e.min, e.max = fraction, e.count, e.count
	case e.field.isYear() && e.count == 2:
		e.style, e.min, e.max = reduced, 2, 2
	case e.count == 1 && strings.IndexByte("ecW", e.letter) >= 0:
		e.style, e.min, e.max = number, 1, 1
	case e.count == 1 && e.letter != 'w':
		e.style, e.min, e.max = number, 1, 19
	default:
		e.style, e.min, e.max = number, e.count, r.digits
	}
}

// reserveDigits lets the year in yyyyMMdd leave four digits for what follows it.
func reserveDigits(elements []element) {
	reserved := 0
	for i := len(elements) - 1; i >= 0; i-- {
		e := &elements[i]
		e.reserved = reserved
		if e.min > 0 && e.min == e.max && e.pad == 0 {
			reserved += e.min
		} else {
			reserved = 0
		}
	}
}

// Advice describes what is legal in the pattern, but probably a mistake.
func (p *Pattern) Advice() (advice []string) {
	has := func(letters string) bool {
		return strings.ContainsFunc(letters, func(c rune) bool { return p.letters[byte(c)] > 0 })
	}
	if has("Y") && has("MLdDQq") {
		advice = append(advice, "YYYY is the week-based year, so 30 December 2024 comes out in 2025; write yyyy for the calendar year")
	}
	if has("D") && has("ML") && !has("d") {
		advice = append(advice, "DD is the day of the year; write dd for the day of the month")
	}
	if has("m") && has("yud") && !has("MLHkKhs") {
		advice = append(advice, "mm is minutes; write MM for the month")
	}
	if has("h") && !has("aBHk") {
		advice = append(advice, "hh counts from 1 to 12, so morning and afternoon look alike; write HH, or add a for AM and PM")
	}
	return advice
}
