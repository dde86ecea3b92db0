package javatime

import "strings"

// An offsetForm is one way of writing the distance from UTC.
type offsetForm struct {
	prefix     string
	zero       string // stands for no offset, if it is not empty
	separator  string
	hourDigits int
	min, max   int // how many of hours, minutes and seconds
}

var (
	isoForms = [...]offsetForm{
		{"", "Z", "", 2, 1, 2}, {"", "Z", "", 2, 2, 2}, {"", "Z", ":", 2, 2, 2}, {"", "Z", "", 2, 2, 3}, {"", "Z", ":", 2, 2, 3},
	}
	shortGMT = offsetForm{"GMT", "GMT", ":", 1, 1, 3}
	longGMT  = offsetForm{"GMT", "GMT", ":", 2, 2, 3}
)

func (e *element) offsetForm() offsetForm {
	switch {
	case e.letter == 'O' && e.count == 1:
		return shortGMT
	case e.letter == 'O' || e.letter == 'Z' && e.count == 4:
		return longGMT
	case e.letter == 'X' || e.letter == 'Z' && e.count == 5:
		return isoForms[e.count-1]
	}
	form := isoForms[1]
	if e.letter == 'x' {
		form = isoForms[e.count-1]
	}
	form.zero = ""
	return form
}

func (f offsetForm) append(dst []byte, seconds int) []byte {
	sign := byte('+')
	if seconds < 0 {
		sign, seconds = '-', -seconds
	}
	parts := []int{seconds / 3600, seconds / 60 % 60, seconds % 60}[:f.max]
	for len(parts) > 0 && parts[len(parts)-1] == 0 {
		parts = parts[:len(parts)-1]
	}
	if len(parts) == 0 {
		if sign = '+'; f.zero != "" {
			return append(dst, f.zero...)
		}
	}
	parts = parts[:max(len(parts), f.min)]
	dst = appendNumber(append(append(dst, f.prefix...), sign), parts[0], f.hourDigits)
	for _, part := range parts[1:] {
		dst = appendNumber(append(dst, f.separator...), part, 2)
	}
	return dst
}

const maxOffset = 18 * 60 * 60

func (f offsetForm) parse(text string) (seconds int, rest string, ok bool) {
	rest, ok = strings.CutPrefix(text, f.prefix)
	if !ok || rest == "" || rest[0] != '+' && rest[0] != '-' {
		rest, ok = strings.CutPrefix(text, f.zero)
		return 0, rest, ok && f.zero != ""
	}
	sign := rest[0]
	size := min(countDigits(rest[1:]), 2)
	if size < f.hourDigits {
		return 0, text, false
	}
	seconds, rest = digitsValue(rest[1:1+size])*3600, rest[1+size:]
	read := 1
	for unit := 60; read < f.max; read, unit = read+1, 1 {
		after, separated := strings.CutPrefix(rest, f.separator)
		if !separated || countDigits(after) < 2 || after[0] > '5' {
			break
		}
		seconds, rest = seconds+digitsValue(after[:2])*unit, after[2:]
	}
	ok = read >= f.min && seconds <= maxOffset
	if sign == '-' {
		seconds = -seconds
	}
	return seconds, rest, ok
}

// parseAnyOffset reads the whole of +2, +0530 or -07:00.
func parseAnyOffset(text string) (int, bool) {
	if len(text) == 4 && countDigits(text[1:]) == 3 {
		text = text[:1] + "0" + text[1:]
	}
	for _, separator := range [...]string{":", ""} {
		if seconds, rest, ok := (offsetForm{"", "", separator, 1, 1, 3}).parse(text); ok && rest == "" {
			return seconds, true
		}
	}
	return 0, false
}

func countDigits(text string) (n int) {
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

func digitsValue(digits string) (n int) {
	for _, c := range []byte(digits) {
		n = n*10 + int(c-'0')
	}
	return n
}
