package javatime

import "time"

// A template is the fast form of a pattern that has only text and the usual fixed-width
// numbers, such as yyyy-MM-dd HH: its text with gaps, each for two digits.
type template struct {
	text     []byte
	gaps     []gap
	hasClock bool
}

type gap struct{ at, part int }

// The first part of each, in the order of template.append.
var templateParts = map[field]int{year: 0, yearOfEra: 0, month: 2, day: 3, hour: 4, minute: 5, second: 6}

// newTemplate returns nil for any other pattern.
func newTemplate(elements []element) *template {
	t := new(template)
	for _, e := range elements {
		part, ok := templateParts[e.field]
		switch {
		case e.style == literal:
			t.text = append(t.text, e.text...)
		case !ok || e.style != number || e.pad > 0 || e.field.isYear() && e.count != 4 || !e.field.isYear() && e.count != 2:
			return nil
		default:
			for i := range e.count / 2 {
				t.gaps, t.text = append(t.gaps, gap{len(t.text), part + i}), append(t.text, "00"...)
			}
			t.hasClock = t.hasClock || e.field >= hour
		}
	}
	return t
}

// Day numbers the day that t falls on in its zone, if the pattern shows nothing but the date.
func (p *Pattern) Day(t time.Time) (day int64, onlyDate bool) {
	if p.template == nil || p.template.hasClock {
		return 0, false
	}
	seconds := t.Unix()
	if t.Location() != time.UTC {
		_, offset := t.Zone()
		seconds += int64(offset)
	}
	return seconds / secondsPerDay, seconds >= 0
}

// append needs a year from 1 to 9999.
func (t *template) append(dst []byte, at time.Time, year, month, day int) []byte {
	parts := [7]int{year / 100, year % 100, month, day}
	if t.hasClock {
		parts[4], parts[5], parts[6] = at.Clock()
	}
	start := len(dst)
	dst = append(dst, t.text...)
	for _, g := range t.gaps {
		n := byte(parts[g.part])
		dst[start+g.at], dst[start+g.at+1] = '0'+n/10, '0'+n%10
	}
	return dst
}
