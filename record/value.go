// Package record is the data model that every format, path and step shares.
//
// A [Value] is either a span of an encoded message, which a format's [Reader]
// decodes on demand, or a node built in an [Arena]. Values are immutable. They
// borrow the message's bytes and the arena's memory, so copy whatever must
// outlive either.
package record

import (
	"math"
	"strconv"
	"time"
	"unsafe"
)

// A Value is one node of a record. The zero Value is null.
//
// It is four words, the most that the compiler keeps in registers.
type Value struct {
	data *byte // text of length num, where the kind has text
	num  int64
	doc  *Document
	tag  uint64 // kind, unit, flags and the position in doc
}

const (
	unitShift     = 8
	literalFlag   = 1 << 16
	localFlag     = 1 << 17
	positionShift = 32
)

// BoolValue returns a Bool.
func BoolValue(b bool) Value {
	if b {
		return Value{num: 1, tag: uint64(Bool)}
	}
	return Value{tag: uint64(Bool)}
}

// IntValue returns an Int.
func IntValue(n int64) Value { return Value{num: n, tag: uint64(Int)} }

// FloatValue returns a Float.
func FloatValue(f float32) Value {
	return Value{num: int64(math.Float64bits(float64(f))), tag: uint64(Float)}
}

// DoubleValue returns a Double.
func DoubleValue(f float64) Value {
	return Value{num: int64(math.Float64bits(f)), tag: uint64(Double)}
}

// DoubleLiteral returns a Double that keeps its text, which must be a JSON number.
func DoubleLiteral(text string) Value { return textValue(uint64(Double)|literalFlag, text) }

// DecimalValue returns an exact number. The text must be a JSON number.
func DecimalValue(text string) Value { return textValue(uint64(Decimal)|literalFlag, text) }

// StringValue returns a String.
func StringValue(s string) Value { return textValue(uint64(String), s) }

// BytesValue returns a Bytes that borrows b.
func BytesValue(b []byte) Value { return textValue(uint64(Bytes), Borrow(b)) }

// DateValue returns the Date that is days after 1970-01-01.
func DateValue(days int64) Value { return temporal(Date, days, Days) }

// TimeValue returns the Time that is n units after midnight.
func TimeValue(n int64, unit Unit) Value { return temporal(Time, n, unit) }

// TimestampValue returns the instant that is n units after the epoch.
func TimestampValue(n int64, unit Unit) Value { return temporal(Timestamp, n, unit) }

// LocalTimestampValue returns a Timestamp that names no zone.
func LocalTimestampValue(n int64, unit Unit) Value {
	v := temporal(Timestamp, n, unit)
	v.tag |= localFlag
	return v
}

func textValue(tag uint64, s string) Value {
	return Value{data: unsafe.StringData(s), num: int64(len(s)), tag: tag}
}

func temporal(kind Kind, n int64, unit Unit) Value {
	return Value{num: n, tag: uint64(kind) | uint64(unit)<<unitShift}
}

// Borrow views b as a string without copying. b must not change while the string is in use.
func Borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Kind returns the value's kind, which is never Union.
func (v Value) Kind() Kind { return Kind(v.tag) }

// IsNull reports whether the value is null.
func (v Value) IsNull() bool { return v.Kind() == Null }

// Bool returns a Bool's value.
func (v Value) Bool() bool { return v.num != 0 }

// Int returns an Int's value, or the count of units in a Date, Time or Timestamp.
func (v Value) Int() int64 { return v.num }

// Unit returns what Int counts for a Date, Time or Timestamp.
func (v Value) Unit() Unit { return Unit(v.tag >> unitShift) }

// IsLocal reports whether a Timestamp names no zone.
func (v Value) IsLocal() bool { return v.tag&localFlag != 0 }

// Float returns any number as the nearest float64.
func (v Value) Float() float64 {
	if text, ok := v.Literal(); ok {
		f, _ := strconv.ParseFloat(text, 64) // out of range gives an infinity, which is nearest
		return f
	}
	if v.Kind() == Int {
		return float64(v.num)
	}
	return math.Float64frombits(uint64(v.num))
}

// PrintedFloat is Float, but reads a value of the kind Float as it prints: 0.1, and not 0.10000000149.
func (v Value) PrintedFloat() float64 {
	f := v.Float()
	if v.Kind() == Float {
		var buffer [32]byte
		f, _ = strconv.ParseFloat(string(strconv.AppendFloat(buffer[:0], f, 'e', -1, 32)), 64)
	}
	return f
}

// Literal returns the exact text of a Decimal, or of a Double that was read from text.
func (v Value) Literal() (string, bool) {
	if v.tag&literalFlag == 0 {
		return "", false
	}
	return v.Str(), true
}

// Str returns the borrowed content of a String or Bytes.
func (v Value) Str() string {
	if v.data == nil {
		return ""
	}
	return unsafe.String(v.data, v.num)
}

// Bytes is Str as a slice, which the caller must not change.
func (v Value) Bytes() []byte {
	if v.data == nil {
		return []byte{}
	}
	return unsafe.Slice(v.data, v.num)
}

// Time returns a Date, Time or Timestamp in UTC. A Time falls on 1970-01-01.
func (v Value) Time() time.Time { return v.Unit().Time(v.num) }
