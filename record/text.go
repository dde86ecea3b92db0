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
		return v.Time().AppendFormat(dst, time.DateOnly)
	case Time:
		return appendClock(dst, v.Time())
	case Timestamp:
		t := v.Time()
		dst = appendClock(append(t.AppendFormat(dst, time.DateOnly), 'T'), t)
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

// appendClock writes the fraction in groups of three digits, as java.time does.
func appendClock(dst []byte, t time.Time) []byte {
	switch nanos := t.Nanosecond(); {
	case nanos == 0:
		return t.AppendFormat(dst, time.TimeOnly)
	case nanos%1e6 == 0:
		return t.AppendFormat(dst, time.TimeOnly+".000")
	case nanos%1e3 == 0:
		return t.AppendFormat(dst, time.TimeOnly+".000000")
	default:
		return t.AppendFormat(dst, time.TimeOnly+".000000000")
	}
}
