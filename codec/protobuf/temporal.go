package protobuf

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"

	"partitioner/internal/exact"
	"partitioner/record"
)

// parts are the whole numbers that a message for a time is made of.
type parts [4]int64

// numbered returns the view of a message whose fields are all whole numbers.
func numbered(schema *record.Schema, read func(*record.Arena, parts) (record.Value, bool),
	split func(record.Value) (parts, exact.Misfit), kinds ...protoreflect.Kind,
) *view {
	return &view{
		kinds: kinds, schema: schema,
		read: func(o occurrence) (record.Value, bool) { return read(o.doc.Arena, o.parts()) },
		write: func(w *writer, dst []byte, m *message, v record.Value) []byte {
			p, why := split(v)
			w.refuse(m.name, v, why)
			for rank, f := range m.fields {
				dst = w.field(dst, f, record.IntValue(p[rank]))
			}
			return dst
		},
	}
}

// parts reads the usual message, which holds its own fields and nothing else, without opening it.
func (o occurrence) parts() (p parts) {
	tape, fields := entries(o.doc), o.field.message.fields
	data, i := o.doc.Data[:tape[o.at].end], int(tape[o.at].body)
	for rank, f := range fields {
		if i < len(data) && data[i] == byte(f.number<<3) {
			var bits uint64
			if bits, i = varintAt(data, i+1); f.kind == protoreflect.Int32Kind {
				bits = uint64(int32(bits))
			}
			p[rank] = int64(bits)
		}
	}
	if merged := !o.field.repeated && tape[o.at+1].field == o.field.id; merged || i < len(data) {
		for rank := range fields {
			p[rank] = o.get(rank).Int()
		}
	}
	return p
}

const (
	nanosPerSecond = int64(time.Second)
	secondsPerDay  = 24 * 60 * 60
	// A Timestamp lies in the years 1 to 9999, and a Duration within 10,000 years.
	minTimestamp, maxTimestamp = -62135596800, 253402300799
	maxDuration                = 315576000000
)

// readTimestamp counts nanoseconds, or outside the years 1678 to 2261, where they overflow, microseconds.
// An instant that neither can hold is its ISO-8601 text.
func readTimestamp(arena *record.Arena, p parts) (record.Value, bool) {
	switch seconds, nanos := p[0], p[1]; {
	case seconds < minTimestamp || seconds > maxTimestamp || nanos < 0 || nanos >= nanosPerSecond:
		return record.Value{}, false
	case max(seconds, -seconds) < math.MaxInt64/nanosPerSecond:
		return record.TimestampValue(seconds*nanosPerSecond+nanos, record.Nanos), true
	case nanos%1e3 == 0:
		return record.TimestampValue(seconds*1e6+nanos/1e3, record.Micros), true
	default:
		text := time.Unix(seconds, nanos).UTC().AppendFormat(arena.Buffer(), "2006-01-02T15:04:05.000000000Z")
		return record.StringValue(arena.KeepString(text)), true
	}
}

// timeOf takes a temporal value or ISO-8601 text. It refuses a number, which does not say its unit.
func timeOf(v record.Value, kind record.Kind) (time.Time, exact.Misfit) {
	if v.Kind().IsTemporal() && (v.Kind() == record.Time) == (kind == record.Time) {
		return v.Time(), exact.Fits
	}
	if v.Kind().IsNumber() {
		return time.Time{}, "does not say its unit: convert it with toTimestamp"
	}
	if v.Kind() != record.String {
		return time.Time{}, exact.WrongKind
	}
	t, ok := exact.ParseTime(v.Str(), kind)
	if _, offset := t.Zone(); offset != 0 && kind != record.Timestamp {
		return t, "has a zone offset, which would be lost"
	}
	return t, exact.Unless(ok, "is not in ISO-8601 form, or does not exist")
}

func timestampParts(v record.Value) (parts, exact.Misfit) {
	t, why := timeOf(v, record.Timestamp)
	return parts{t.Unix(), int64(t.Nanosecond())}, cmp.Or(why, exact.Unless(t.Unix() >= minTimestamp && t.Unix() <= maxTimestamp, exact.OutOfRange))
}

func readDate(_ *record.Arena, p parts) (record.Value, bool) {
	t := time.Date(int(p[0]), time.Month(p[1]), int(p[2]), 0, 0, 0, 0, time.UTC)
	date := record.DateValue(t.Unix() / secondsPerDay)
	back, why := dateParts(date)
	return date, why == exact.Fits && back == p
}

func dateParts(v record.Value) (parts, exact.Misfit) {
	t, why := timeOf(v, record.Date)
	year, month, day := t.Date()
	return parts{int64(year), int64(month), int64(day)}, cmp.Or(why,
		exact.Unless(t.Unix()%secondsPerDay == 0 && t.Nanosecond() == 0, "has a time of day"),
		exact.Unless(year >= 1 && year <= 9999, exact.OutOfRange))
}

func readTimeOfDay(_ *record.Arena, p parts) (record.Value, bool) {
	nanos := ((p[0]*60+p[1])*60+p[2])*nanosPerSecond + p[3]
	clock := record.TimeValue(nanos, record.Nanos)
	if nanos%1e3 == 0 {
		clock = record.TimeValue(nanos/1e3, record.Micros)
	}
	back, _ := timeOfDayParts(clock)
	return clock, back == p
}

func timeOfDayParts(v record.Value) (parts, exact.Misfit) {
	t, why := timeOf(v, record.Time)
	return parts{int64(t.Hour()), int64(t.Minute()), int64(t.Second()), int64(t.Nanosecond())}, why
}

// readDuration gives the text that Protobuf's own JSON has, such as 1.500s.
func readDuration(arena *record.Arena, p parts) (record.Value, bool) {
	seconds, nanos := max(p[0], -p[0]), max(p[1], -p[1])
	if uint64(seconds) > maxDuration || nanos >= nanosPerSecond || p[0] < 0 && p[1] > 0 || p[0] > 0 && p[1] < 0 {
		return record.Value{}, false
	}
	text := arena.Buffer()
	if p[0] < 0 || p[1] < 0 {
		text = append(text, '-')
	}
	if text = strconv.AppendInt(text, seconds, 10); nanos != 0 {
		point := len(text)
		text = strconv.AppendInt(text, nanosPerSecond+nanos, 10) // the leading 1 keeps the zeros, and makes way for the point
		for text[point] = '.'; string(text[len(text)-3:]) == "000"; {
			text = text[:len(text)-3]
		}
	}
	return record.StringValue(arena.KeepString(append(text, 's'))), true
}

func durationParts(v record.Value) (parts, exact.Misfit) {
	if v.Kind() != record.String {
		return parts{}, exact.WrongKind
	}
	text, inSeconds := strings.CutSuffix(v.Str(), "s")
	text, negative := strings.CutPrefix(text, "-")
	whole, fraction, _ := strings.Cut(text, ".")
	seconds, wholeErr := strconv.ParseUint(whole, 10, 64)
	nanos, fractionErr := strconv.ParseUint((fraction + "000000000")[:9], 10, 64)
	p := parts{int64(seconds), int64(nanos)}
	if negative {
		p = parts{-p[0], -p[1]}
	}
	ok := inSeconds && wholeErr == nil && fractionErr == nil && len(fraction) <= 9 && seconds <= maxDuration
	return p, exact.Unless(ok, "is not a number of seconds such as 1.5s")
}
