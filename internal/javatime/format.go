package javatime

import (
	"slices"
	"strconv"
	"time"
)

// Append writes t, in its own zone.
func (p *Pattern) Append(dst []byte, t time.Time) []byte {
	y, mon, d := t.Date()
	if p.template != nil && y >= 1 && y <= 9999 {
		return p.template.append(dst, t, y, int(mon), d)
	}
	m := moment{t, y, int(mon), d}
	return m.appendAll(dst, p.elements)
}

func (m *moment) appendAll(dst []byte, elements []element) []byte {
	for i := range elements {
		e, start := &elements[i], len(dst)
		switch e.style {
		case literal:
			if len(e.text) == 1 {
				dst = append(dst, e.text[0])
			} else {
				dst = append(dst, e.text...)
			}
		case number:
			n := m.value(e.field)
			if e.count >= 4 && e.field.isYear() && e.count < len(powers) && n >= powers[e.count] {
				dst = append(dst, '+')
			}
			dst = appendNumber(dst, n, e.min)
		case optional:
			dst = m.appendAll(dst, e.inner)
		case reduced:
			n := m.value(e.field)
			dst = appendNumber(dst, max(n, -n)%100, 2)
		case fraction:
			dst = appendNumber(dst, m.Nanosecond()/powers[9-e.count], e.count)
		case word:
			dst = append(dst, e.words[m.value(e.field)]...)
		case offset:
			_, seconds := m.Zone()
			dst = e.offsetForm().append(dst, seconds)
		case zoneName:
			dst = appendZoneName(dst, m.Time, e.count == 4, e.letter == 'v')
		case zoneID:
			dst = append(dst, m.Location().String()...)
		}
		for len(dst)-start < e.pad {
			dst = slices.Insert(dst, start, ' ')
		}
	}
	return dst
}

var powers = [...]int{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}

func appendNumber(dst []byte, n, width int) []byte {
	switch u := uint(n); {
	case width == 2 && u < 100:
		return append(dst, byte('0'+u/10), byte('0'+u%10))
	case width == 4 && u < 10000:
		return append(dst, byte('0'+u/1000), byte('0'+u/100%10), byte('0'+u/10%10), byte('0'+u%10))
	case n < 0:
		dst, n = append(dst, '-'), -n
	}
	var buffer [20]byte
	digits := strconv.AppendInt(buffer[:0], int64(n), 10)
	for range width - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}
