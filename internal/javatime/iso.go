package javatime

import (
	"strings"
	"time"
)

// ParseISO reads an ISO-8601 date, with or without a time and an offset: 2024-06-15,
// 2024-06-15T14:30Z or 2024-06-15 14:30:45.123+05:30. With no offset, it is in UTC.
func ParseISO(text string) (time.Time, bool) {
	if len(text) >= 15 && countDigits(text) == 8 && text[8] == 'T' { // the basic form, 20240615T143045Z
		text = text[:4] + "-" + text[4:6] + "-" + text[6:11] + ":" + text[11:13] + ":" + text[13:]
	}
	if len(text) < len(time.DateOnly) || countDigits(text[:4]) != 4 {
		return time.Time{}, false
	}
	m, okMonth := pairAfter(text[4:], '-')
	d, okDay := pairAfter(text[7:], '-')
	t := date(digitsValue(text[:4]), m, d)
	if !okMonth || !okDay || m < 1 || m > 12 || d < 1 || d > 28 && t.Day() != d {
		return time.Time{}, false
	}
	rest := text[10:]
	if rest != "" && (rest[0]|0x20 == 't' || rest[0] == ' ') {
		clock, after, ok := isoClock(rest)
		if !ok {
			return time.Time{}, false
		}
		t, rest = t.Add(clock), after
	}
	if rest == "" || rest == "Z" || rest == "z" {
		return t, true
	}
	if strings.HasSuffix(rest, "]") { // Java adds the region after the offset
		rest, _, _ = strings.Cut(rest, "[")
	}
	seconds, ok := parseAnyOffset(strings.TrimPrefix(rest, " "))
	return t.Add(-time.Duration(seconds) * time.Second), ok || rest == "Z" || rest == " UTC"
}

// pairAfter reads a separator and two digits.
func pairAfter(text string, separator byte) (int, bool) {
	if len(text) < 3 || text[0] != separator || text[1]-'0' > 9 || text[2]-'0' > 9 {
		return 0, false
	}
	return int(text[1]-'0')*10 + int(text[2]-'0'), true
}

func isoClock(text string) (clock time.Duration, rest string, ok bool) {
	h, ok := pairAfter(text, text[0])
	if !ok {
		return 0, "", false
	}
	minutes, ok := pairAfter(text[3:], ':')
	if !ok {
		return 0, "", false
	}
	rest = text[6:]
	seconds, hasSeconds := pairAfter(rest, ':')
	if hasSeconds {
		if rest = rest[3:]; len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') && rest[1]-'0' <= 9 {
			size := countDigits(rest[1:])
			kept := min(size, 9)
			clock, rest = time.Duration(digitsValue(rest[1:1+kept])*powers[9-kept]), rest[1+size:]
		}
	}
	if seconds == 60 && minutes == 59 { // a leap second stays in its day
		seconds = 59
	}
	clock += time.Duration((h*60+minutes)*60+seconds) * time.Second
	return clock, rest, minutes < 60 && seconds < 60 && clock <= 24*time.Hour
}
