package javatime

import "time"

type field uint8

const (
	year field = iota + 1
	yearOfEra
	weekYear
	era
	quarter
	month
	day
	dayOfYear
	julianDay
	weekOfYear
	weekOfMonth
	alignedWeek
	weekday // Sunday is 1, as weeks start in the US

	halfDay
	dayPeriod
	hour
	hourFromOne
	halfDayHour
	clockHour
	minute
	second
	nano
	milliOfDay
	nanoOfDay
	fieldCount
)

func (f field) isYear() bool { return f >= year && f <= weekYear }

// names holds a field's short, full and narrow words, by value.
type names [3][]string

var (
	eras     = &names{{"BC", "AD"}, {"Before Christ", "Anno Domini"}, {"B", "A"}}
	halfDays = &names{{"AM", "PM"}}
	quarters = &names{{"", "Q1", "Q2", "Q3", "Q4"}, {"", "1st quarter", "2nd quarter", "3rd quarter", "4th quarter"}, {"", "1", "2", "3", "4"}}
	months   = abbreviate(12, func(i int) string { return time.Month(i + 1).String() })
	weekdays = abbreviate(7, func(i int) string { return time.Weekday(i).String() })

	periods    = []string{"midnight", "noon", "in the morning", "in the afternoon", "in the evening", "at night"}
	dayPeriods = &names{periods, periods, append([]string{"mi", "n"}, periods[2:]...)}
)

func abbreviate(count int, name func(int) string) *names {
	n := names{{""}, {""}, {""}}
	for i := range count {
		n[0], n[1], n[2] = append(n[0], name(i)[:3]), append(n[1], name(i)), append(n[2], name(i)[:1])
	}
	return &n
}

const (
	secondsPerDay  = 24 * 60 * 60
	julianDayEpoch = 40587 // the modified Julian day of 1970-01-01
)

// A moment is a time with its calendar date worked out once.
type moment struct {
	time.Time
	year, month, day int
}

func momentOf(t time.Time) moment {
	y, m, d := t.Date()
	return moment{t, y, int(m), d}
}

func (m *moment) value(f field) int {
	switch f {
	case year:
		return m.year
	case yearOfEra:
		return max(m.year, 1-m.year)
	case month:
		return m.month
	case day:
		return m.day
	case era:
		return min(max(m.year, 0), 1)
	case quarter:
		return (m.month + 2) / 3
	case dayOfYear:
		return m.YearDay()
	case julianDay:
		return int(date(m.year, m.month, m.day).Unix()/secondsPerDay) + julianDayEpoch
	case weekday:
		return int(m.Weekday()) + 1
	case weekYear: // a week belongs to the year of its Saturday
		return m.saturday().Year()
	case weekOfYear:
		return (m.saturday().YearDay() + 6) / 7
	case weekOfMonth:
		return (m.day + 12 - int(m.Weekday())) / 7
	case alignedWeek:
		return (m.day + 6) / 7
	default:
		return m.clockValue(f)
	}
}

func (m *moment) saturday() time.Time {
	return date(m.year, m.month, m.day+int(time.Saturday-m.Weekday()))
}

func date(year, month, day int) time.Time {
	return time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
}

func (m *moment) clockValue(f field) int {
	h, minutes, seconds := m.Clock()
	switch f {
	case hour:
		return h
	case minute:
		return minutes
	case second:
		return seconds
	case nano:
		return m.Nanosecond()
	case halfDay:
		return h / 12
	case dayPeriod:
		if h%12 == 0 && minutes == 0 {
			return h / 12
		}
		return [...]int{5, 5, 2, 2, 3, 3, 4, 5}[h/3]
	case hourFromOne:
		return (h+23)%24 + 1
	case halfDayHour:
		return h % 12
	case clockHour:
		return (h+11)%12 + 1
	case milliOfDay:
		return ((h*60+minutes)*60+seconds)*1e3 + m.Nanosecond()/1e6
	default:
		return ((h*60+minutes)*60+seconds)*1e9 + m.Nanosecond()
	}
}
