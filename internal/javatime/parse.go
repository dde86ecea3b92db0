package javatime

import (
	"errors"
	"slices"
	"strings"
	"time"
)

var (
	errMismatch  = errors.New("the text does not match the date pattern")
	errNoSuch    = errors.New("the text names a date or time that does not exist")
	errNoDate    = errors.New("the text must give a year, a month and a day")
	errNoHour    = errors.New("the text does not fix the hour; with hh or KK it needs AM or PM")
	errAmbiguous = errors.New("the zone's letters in the text stand for several zones; name the one that is meant")
)

// A reading is what the text has said so far.
type reading struct {
	values    [fieldCount]int
	known     uint32
	region    *time.Location
	offset    int
	hasOffset bool
	letters   string // a zone's abbreviation
}

func (r *reading) has(f field) bool { return r.known&(1<<f) != 0 }

// set reports whether the value agrees with an earlier one.
func (r *reading) set(f field, value int) bool {
	agrees := !r.has(f) || r.values[f] == value
	r.values[f], r.known = value, r.known|1<<f
	return agrees
}

// Parse reads the whole of text. An offset or zone in the text takes the place of zone.
func (p *Pattern) Parse(text string, zone *time.Location) (time.Time, error) {
	var r reading
	if rest, ok := r.readAll(text, p.elements); !ok || rest != "" {
		return time.Time{}, errMismatch
	}
	return r.resolve(zone)
}

func (r *reading) readAll(text string, elements []element) (rest string, ok bool) {
	for i := range elements {
		e := &elements[i]
		if e.pad == 0 {
			text, ok = r.read(text, e)
		} else if ok = len(text) >= e.pad; ok {
			rest, ok = r.read(strings.TrimLeft(text[:e.pad], " "), e)
			text, ok = text[e.pad:], ok && rest == ""
		}
		if !ok {
			return text, false
		}
	}
	return text, true
}

func (r *reading) read(text string, e *element) (rest string, ok bool) {
	switch e.style {
	case literal:
		return strings.CutPrefix(text, e.text)
	case optional:
		before := *r
		if rest, ok = r.readAll(text, e.inner); !ok {
			*r, rest = before, text
		}
		return rest, true
	case word:
		best := -1
		for i, w := range e.words {
			if w != "" && strings.HasPrefix(text, w) && (best < 0 || len(w) > len(e.words[best])) {
				best = i
			}
		}
		if best < 0 || slices.Contains(e.words[best+1:], e.words[best]) { // J is three months
			return text, false
		}
		return text[len(e.words[best]):], r.set(e.field, best)
	case offset:
		r.offset, rest, r.hasOffset = e.offsetForm().parse(text)
		return rest, r.hasOffset
	case zoneName, zoneID:
		return r.readZone(text, e)
	default:
		return r.readNumber(text, e)
	}
}

const maxDigits = 18

func (r *reading) readNumber(text string, e *element) (string, bool) {
	sign := byte(0)
	if e.style == number && e.field.isYear() && text != "" && (text[0] == '-' || text[0] == '+') {
		sign, text = text[0], text[1:]
	}
	size := min(countDigits(text), e.max)
	if e.min != e.max {
		size = min(size, max(countDigits(text)-e.reserved, e.min))
	}
	// A year that is longer than its letters has a plus, and no other does.
	needsPlus := e.style == number && e.field.isYear() && e.count >= 4 && size > e.min
	if size < e.min || size > maxDigits || sign != '-' && needsPlus != (sign == '+') {
		return text, false
	}
	n := digitsValue(text[:size])
	switch {
	case sign == '-':
		n = -n
	case e.style == reduced:
		n += 2000
	case e.style == fraction:
		n *= powers[9-size]
	}
	return text[size:], r.set(e.field, n)
}

func (r *reading) readZone(text string, e *element) (string, bool) {
	if e.style == zoneName && e.count == 4 {
		for _, z := range seasons() {
			if rest, ok := strings.CutPrefix(text, z.long); ok {
				r.offset, r.hasOffset = z.seconds, true
				return rest, true
			}
		}
	}
	size := 0
	for size < len(text) && (isLetter(text[size]) || text[size]-'0' <= 9 || strings.IndexByte("/_+-:", text[size]) >= 0) {
		size++
	}
	id, rest := text[:size], text[size:]
	if e.style == zoneName && slices.ContainsFunc(seasons(), func(z zoneNames) bool { return z.short == id }) {
		r.letters = id
		return rest, true
	}
	var err error
	r.region, err = Zone(id)
	return rest, id != "" && err == nil
}

func (r *reading) resolve(zone *time.Location) (time.Time, error) {
	midnight, err := r.date()
	if err != nil {
		return time.Time{}, err
	}
	clock, err := r.clock()
	if err != nil {
		return time.Time{}, err
	}
	// Every field must read back as it was written, which rules out 31 April and a wrong weekday alike.
	m := momentOf(midnight.Add(clock % (24 * time.Hour)))
	for f := year; f < fieldCount; f++ {
		if r.has(f) && m.value(f) != r.values[f] && (f != hour || clock != 24*time.Hour) {
			return time.Time{}, errNoSuch
		}
	}
	local := midnight.Add(clock)
	switch {
	case r.hasOffset:
		return local.Add(-time.Duration(r.offset) * time.Second), nil
	case r.letters != "":
		return inNamedZone(local, r.letters, zone)
	case r.region != nil:
		return inZone(local, r.region), nil
	default:
		return inZone(local, zone), nil
	}
}

// Years beyond this do not fit in epoch milliseconds.
const maxYear = 200_000_000

func (r *reading) date() (time.Time, error) {
	v := &r.values
	y := v[year]
	switch {
	case r.has(year):
	case r.has(yearOfEra) && r.has(era) && v[era] == 0:
		y = 1 - v[yearOfEra]
	case r.has(yearOfEra):
		y = v[yearOfEra]
	}
	hasYear := r.has(year) || r.has(yearOfEra)
	switch {
	case max(y, -y, v[weekYear], -v[weekYear], v[month], v[day], v[dayOfYear], v[julianDay]) > maxYear:
		return time.Time{}, errNoSuch
	case hasYear && r.has(month) && r.has(day):
		return date(y, v[month], v[day]), nil
	case hasYear && r.has(dayOfYear):
		return date(y, 1, v[dayOfYear]), nil
	case r.has(weekYear) && r.has(weekOfYear) && r.has(weekday):
		return inWeek(v[weekYear], 1, v[weekOfYear], v[weekday]), nil
	case hasYear && r.has(month) && r.has(weekOfMonth) && r.has(weekday):
		return inWeek(y, v[month], v[weekOfMonth], v[weekday]), nil
	case r.has(julianDay):
		return date(1970, 1, 1+v[julianDay]-julianDayEpoch), nil
	default:
		return time.Time{}, errNoDate
	}
}

// inWeek counts weeks from the one that holds the first of a month.
func inWeek(year, month, week, weekday int) time.Time {
	return date(year, month, 7*(week-1)+weekday-int(date(year, month, 1).Weekday()))
}

func (r *reading) clock() (time.Duration, error) {
	v := &r.values
	h, hasHalfHour := v[hour], r.has(clockHour) || r.has(halfDayHour)
	switch {
	case r.has(nanoOfDay):
		return time.Duration(v[nanoOfDay]), nil
	case r.has(milliOfDay):
		return time.Duration(v[milliOfDay]) * time.Millisecond, nil
	case r.has(hour):
	case r.has(hourFromOne):
		h = v[hourFromOne] % 24
	case hasHalfHour && r.has(halfDay):
		h = max(v[clockHour]%12, v[halfDayHour]) + 12*v[halfDay]
	case r.known>>halfDay != 0:
		return 0, errNoHour
	}
	if h > 24 || v[minute] > 59 || v[second] > 59 {
		return 0, errNoSuch
	}
	return time.Duration((h*60+v[minute])*60+v[second])*time.Second + time.Duration(v[nano]), nil
}

// inZone returns when the clocks of a zone show local. As in Java, a time that
// comes twice is the first, and one that is skipped moves on by the gap.
func inZone(local time.Time, zone *time.Location) time.Time {
	if zone == time.UTC {
		return local
	}
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := offsetAt(local.Add(-24*time.Hour)), offsetAt(local.Add(24*time.Hour))
	if before != after && offsetAt(local.Add(-before)) != before && offsetAt(local.Add(-after)) == after {
		return local.Add(-after)
	}
	return local.Add(-before)
}

func inNamedZone(local time.Time, letters string, zone *time.Location) (time.Time, error) {
	t := inZone(local, zone)
	if own, _ := t.In(zone).Zone(); own == letters {
		return t, nil
	}
	if letters == "IST" { // India, Ireland and Israel
		return time.Time{}, errAmbiguous
	}
	i := slices.IndexFunc(seasons(), func(z zoneNames) bool { return z.short == letters })
	return local.Add(-time.Duration(seasons()[i].seconds) * time.Second), nil
}
