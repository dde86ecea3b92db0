package avro

import (
	"time"

	"partitioner/internal/exact"
	"partitioner/record"
)

const (
	secondsPerDay = 24 * 60 * 60
	tooFine       = exact.Misfit("is more precise than its unit")
)

var nanosPer = [...]int64{record.Millis: 1e6, record.Micros: 1e3, record.Nanos: 1}

// temporalCount converts a temporal value, ISO-8601 text, or a number that already counts n's unit.
func temporalCount(n *node, v record.Value) (int64, exact.Misfit) {
	switch {
	case v.Kind() == n.kind && v.Unit() == n.unit:
		return v.Int(), exact.Fits
	case v.Kind().IsTemporal():
		if (v.Kind() == record.Time) != (n.kind == record.Time) {
			return 0, exact.WrongKind
		}
		return countOf(v.Time(), n.unit)
	case v.Kind() != record.String:
		return exact.Int(v)
	}
	t, ok := exact.ParseTime(v.Str(), n.kind)
	if !ok {
		if count, why := exact.Int(v); why == exact.Fits && n.kind == record.Timestamp && isEpochCount(v.Str()) {
			return count, exact.Fits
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
	return len(digits) > len("20060102") && len(digits) != len("20060102150405")
}

func countOf(t time.Time, unit record.Unit) (int64, exact.Misfit) {
	seconds, nanos := t.Unix(), int64(t.Nanosecond())
	if unit == record.Days {
		return seconds / secondsPerDay, exact.Unless(seconds%secondsPerDay == 0 && nanos == 0, "has a time of day")
	}
	if nanos%nanosPer[unit] != 0 {
		return 0, tooFine
	}
	count := seconds*(1e9/nanosPer[unit]) + nanos/nanosPer[unit]
	return count, exact.Unless(unit.Time(count).Equal(t), exact.OutOfRange)
}
