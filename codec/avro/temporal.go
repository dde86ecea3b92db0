package avro

import (
	"strings"
	"time"

	"partitioner/record"
)

const (
	secondsPerDay = 24 * 60 * 60
	tooFine       = misfit("is more precise than its unit")
)

var nanosPer = [...]int64{record.Millis: 1e6, record.Micros: 1e3, record.Nanos: 1}

// temporalCount converts a temporal value, ISO-8601 text, or a number that already counts n's unit.
func temporalCount(n *node, v record.Value) (int64, misfit) {
	switch {
	case v.Kind() == n.kind && v.Unit() == n.unit:
		return v.Int(), fits
	case v.Kind().IsTemporal():
		if (v.Kind() == record.Time) != (n.kind == record.Time) {
			return 0, wrongKind
		}
		return countOf(v.Time(), n.unit)
	case v.Kind() != record.String:
		return wholeNumberOf(v)
	}
	t, ok := parseTime(v.Str(), n.kind)
	if !ok {
		if count, why := wholeNumberOf(v); why == fits && n.kind == record.Timestamp && isEpochCount(v.Str()) {
			return count, fits
		}
		return 0, "is not in ISO-8601 form, or does not exist"
	}
	if _, offset := t.Zone(); offset != 0 && (n.kind != record.Timestamp || n.schema.Local) {
		return 0, "has a zone offset, which would be lost"
	}
	return countOf(t, n.unit)
}

// isEpochCount tells a count in a cell from digits such as 20240301093000, which would be silently misread.
func isEpochCount(digits string) bool {
	return len(digits) != len("20060102") && len(digits) != len("20060102150405")
}

// Parsing takes any fraction after the seconds. Text that names no zone is in UTC.
var (
	clockLayouts   = []string{time.TimeOnly, "15:04", "15:04:05Z07:00"}
	dateLayouts    = []string{time.DateOnly}
	instantLayouts = []string{
		time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07",
		"2006-01-02T15:04Z07:00", "2006-01-02T15:04",
	}
)

func parseTime(text string, kind record.Kind) (time.Time, bool) {
	const dateSize = len(time.DateOnly)
	layouts := instantLayouts
	switch {
	case kind == record.Time:
		layouts = clockLayouts
	case len(text) <= dateSize:
		layouts = dateLayouts
	case text[dateSize] == ' ':
		text = strings.Replace(text, " ", "T", 1)
	}
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			if kind == record.Time {
				t = t.AddDate(1970, 0, 0)
			}
			return t, true
		}
	}
	return time.Time{}, false
}

func countOf(t time.Time, unit record.Unit) (int64, misfit) {
	seconds, nanos := t.Unix(), int64(t.Nanosecond())
	if unit == record.Days {
		return seconds / secondsPerDay, unless(seconds%secondsPerDay == 0 && nanos == 0, "has a time of day")
	}
	if nanos%nanosPer[unit] != 0 {
		return 0, tooFine
	}
	count := seconds*(1e9/nanosPer[unit]) + nanos/nanosPer[unit]
	return count, unless(unit.Time(count).Equal(t), outOfRange)
}
