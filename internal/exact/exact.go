// Package exact converts scalars to the types that a schema asks for, and refuses rather than change a value.
package exact

import (
	"math"
	"strconv"
	"strings"
	"time"

	"partitioner/internal/decimal"
	"partitioner/record"
)

// A Misfit is why a value cannot be had as a type, as the end of a sentence. It never quotes the value.
type Misfit string

// The misfits that callers tell apart.
const (
	Fits       Misfit = ""
	WrongKind  Misfit = "is of another kind"
	OutOfRange Misfit = "is out of range"
	notNumber  Misfit = "is not a number"
	notExact   Misfit = "would lose digits"
)

// Unless returns Fits if ok, and otherwise why.
func Unless(ok bool, why Misfit) Misfit {
	if ok {
		return Fits
	}
	return why
}

func textOf(v record.Value) string {
	if v.Kind() == record.String {
		return v.Str()
	}
	return ""
}

// Bool takes a Bool, or the text true or false in any case.
func Bool(v record.Value) (bool, Misfit) {
	if v.Kind() == record.Bool {
		return v.Bool(), Fits
	}
	isTrue := strings.EqualFold(textOf(v), "true")
	return isTrue, Unless(isTrue || strings.EqualFold(textOf(v), "false"), "is neither true nor false")
}

// Room holds the text of nearly every number, so that reading one allocates nothing.
type Room [48]byte

// NumberOf takes any number, or text that is one. The result borrows room.
func NumberOf(room *Room, v record.Value) (Number, Misfit) {
	if !v.Kind().IsNumber() && v.Kind() != record.String {
		return Number{}, WrongKind
	}
	// The digits overwrite the text, and never overtake the place that is being read.
	text := v.AppendText(room[:0])
	n, ok := parseNumber(text[:0], text)
	return n, Unless(ok, notNumber)
}

// Int takes a whole number, however it is written.
func Int(v record.Value) (int64, Misfit) {
	if v.Kind() == record.Int {
		return v.Int(), Fits
	}
	var room Room
	n, why := NumberOf(&room, v)
	if why != Fits {
		return 0, why
	}
	if _, whole := n.PrecisionAt(0); !whole {
		return 0, "is not a whole number"
	}
	count, ok := n.int64At(0)
	return count, Unless(ok, OutOfRange)
}

// Uint is Int for the range of an unsigned number.
func Uint(v record.Value) (uint64, Misfit) {
	if n, why := Int(v); why != OutOfRange {
		if why == Fits && n < 0 {
			why = OutOfRange
		}
		return uint64(n), why
	}
	var room Room
	n, _ := NumberOf(&room, v)
	if digits, _ := n.PrecisionAt(0); n.negative || digits > len("18446744073709551615") {
		return 0, OutOfRange
	}
	large, err := strconv.ParseUint(string(n.digits)+strings.Repeat("0", n.exponent), 10, 64)
	return large, Unless(err == nil, OutOfRange)
}

// Float takes a number for a float if that float, printed, gives every digit back.
// So 0.1 fits, and 9007199254740993 does not.
func Float(v record.Value, bitSize int) (float64, Misfit) {
	if _, literal := v.Literal(); !literal && (v.Kind() == record.Float || v.Kind() == record.Double) {
		if f := v.Float(); bitSize == 64 || float64(float32(f)) == f || math.IsNaN(f) {
			return f, Fits
		}
	}
	if text, literal := v.Literal(); literal && bitSize == 64 && len(text) <= decimal.DoubleDigits && strings.IndexByte(text, 'e') < 0 && strings.IndexByte(text, 'E') < 0 {
		return v.Float(), Fits
	}
	switch textOf(v) {
	case "NaN":
		return math.NaN(), Fits
	case "Infinity":
		return math.Inf(1), Fits
	case "-Infinity":
		return math.Inf(-1), Fits
	}
	var room, printed Room
	n, why := NumberOf(&room, v)
	if why != Fits {
		return 0, why
	}
	f, err := strconv.ParseFloat(string(v.AppendText(printed[:0])), bitSize)
	if err != nil {
		return 0, OutOfRange
	}
	safeDigits := decimal.DoubleDigits
	if bitSize == 32 {
		safeDigits = 6
	}
	const normalExponent = -37 // neither size of float has lost precision yet
	if len(n.digits) <= safeDigits && n.exponent >= normalExponent {
		return f, Fits
	}
	for _, places := range [...]int{-1, len(n.digits) - 1} {
		text := strconv.AppendFloat(printed[:0], f, 'e', places, bitSize)
		if back, _ := parseNumber(text[:0], text); back.equals(n) {
			return f, Fits
		}
	}
	return 0, notExact
}

// Parsing takes any fraction after the seconds. Text that names no zone is in UTC.
var (
	clockLayouts   = []string{time.TimeOnly, "15:04", "15:04:05Z07:00"}
	dateLayouts    = []string{time.DateOnly}
	localLayouts   = []string{"2006-01-02T15:04:05", "2006-01-02T15:04"}
	instantLayouts = []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04Z07:00"}
)

// ParseTime reads ISO-8601 text as a Date, a Time or a Timestamp.
func ParseTime(text string, kind record.Kind) (time.Time, bool) {
	const dateSize = len(time.DateOnly)
	layouts := instantLayouts
	switch {
	case kind == record.Time:
		layouts = clockLayouts
	case len(text) <= dateSize:
		layouts = dateLayouts
	case !strings.ContainsAny(text[dateSize:], "Z+-"):
		layouts = localLayouts
	}
	if isFinerThanNanos(text) {
		return time.Time{}, false
	}
	if len(text) > dateSize && text[dateSize] == ' ' {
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

// isFinerThanNanos reports whether text has a fraction whose last digits parsing would drop.
func isFinerThanNanos(text string) bool {
	const places = 9
	_, fraction, _ := strings.Cut(text, ".")
	if len(fraction) <= places {
		return false
	}
	zone := strings.TrimLeft(fraction, "0123456789")
	return len(strings.TrimRight(fraction[:len(fraction)-len(zone)], "0")) > places
}
