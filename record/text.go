package record

import (
	"encoding/base64"
	"math"
	"strconv"
	"time"
)

// AppendText appends a scalar as it appears in an attribute, a CSV cell or JSON
// (unquoted): dates and times in ISO-8601, bytes in base64, and numbers exactly.
// Null and the kinds that are not scalar append nothing.
func (v Value) AppendText(dst []byte) []byte {
	switch v.Kind() {
	case Bool:
		return strconv.AppendBool(dst, v.Bool())
	case Int:
		return strconv.AppendInt(dst, v.num, 10)
	case Float, Double, Decimal:
		return v.appendFraction(dst)
	case String:
		return append(dst, v.Str()...)
	case Bytes:
		return base64.StdEncoding.AppendEncode(dst, v.Bytes())
	case Date:
		return appendDate(dst, v.Time())
	case Time:
		// MySQL's TIME, as Debezium sends it, may be negative or last many days.
		t := v.Time()
		if v.num < 0 && v.num != math.MinInt64 {
			dst, t = append(dst, '-'), v.Unit().Time(-v.num)
		}
		return appendClock(dst, uint64(t.Unix()), t.Nanosecond())
	case Timestamp:
		t := v.Time()
		seconds := (t.Unix()%secondsPerDay + secondsPerDay) % secondsPerDay
		dst = appendClock(append(appendDate(dst, t), 'T'), uint64(seconds), t.Nanosecond())
		if v.IsLocal() {
			return dst
		}
		return append(dst, 'Z')
	default:
		return dst
	}
}

func (v Value) appendFraction(dst []byte) []byte {
	if text, ok := v.Literal(); ok {
		return append(dst, text...)
	}
	bits := 64
	if v.Kind() == Float {
		bits = 32
	} else if text, ok := appendAmount(dst, math.Float64frombits(uint64(v.num))); ok {
		return text
	}
	switch f := v.Float(); {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case f != 0 && (math.Abs(f) < 1e-6 || math.Abs(f) >= 1e21):
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	default:
		return strconv.AppendFloat(dst, f, 'f', -1, bits)
	}
}

// appendAmount writes a number of at most four decimals, such as a price, several times as fast as strconv does.
// No two decimals of up to 15 digits give the same float64, so one that gives f is the shortest.
func appendAmount(dst []byte, f float64) (_ []byte, ok bool) {
	const scale, limit = 1e4, 1e11
	size := math.Abs(f)
	if !(size > 0 && size < limit) {
		return dst, false
	}
	scaled := int64(size*scale + 0.5)
	if float64(scaled)/scale != size {
		return dst, false
	}
	if f < 0 {
		dst = append(dst, '-')
	}
	whole, part := uint64(scaled)/scale, uint64(scaled)%scale
	if dst = strconv.AppendUint(dst, whole, 10); part == 0 {
		return dst, true
	}
	dst = append(dst, '.', '0'+byte(part/1000), '0'+byte(part/100%10), '0'+byte(part/10%10), '0'+byte(part%10))
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst, true
}

func appendDate(dst []byte, t time.Time) []byte {
	year, month, day := t.Date()
	if year < 0 {
		dst, year = append(dst, '-'), -year
	} else if year > 9999 {
		dst = append(dst, '+')
	}
	dst = appendPair(appendPair(dst, uint64(year/100)), uint64(year%100))
	return appendPair(append(appendPair(append(dst, '-'), uint64(month)), '-'), uint64(day))
}

// appendClock writes the fraction in groups of three digits, as java.time does.
func appendClock(dst []byte, seconds uint64, nanos int) []byte {
	dst = append(appendPair(dst, seconds/3600), ':')
	dst = appendPair(append(appendPair(dst, seconds/60%60), ':'), seconds%60)
	if nanos != 0 {
		dst = append(dst, '.')
	}
	for ; nanos != 0; nanos = nanos % 1e6 * 1e3 {
		group := nanos / 1e6
		dst = appendPair(append(dst, '0'+byte(group/100)), uint64(group%100))
	}
	return dst
}

// appendPair writes at least two digits.
func appendPair(dst []byte, n uint64) []byte {
	if n > 99 {
		return strconv.AppendUint(dst, n, 10)
	}
	return append(dst, '0'+byte(n/10), '0'+byte(n%10))
}
