package avro

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"partitioner/record"
)

// A misfit is why a value cannot be written as a type. The empty one means that it was.
type misfit string

const (
	fits       misfit = ""
	wrongKind  misfit = "is of another kind"
	notNumber  misfit = "is not a number"
	outOfRange misfit = "is out of range"
	notExact   misfit = "would lose digits"
)

// appendScalar converts v to a type that has no members.
func appendScalar(dst []byte, n *node, v record.Value) ([]byte, misfit) {
	if !v.Kind().IsScalar() || v.IsNull() != (n.wire == wireNull) {
		return dst, wrongKind
	}
	switch {
	case n.wire == wireNull:
		return dst, fits
	case n.wire == wireString:
		return appendAsString(dst, v)
	case n.wire == wireInt || n.wire == wireLong:
		return appendAsCount(dst, n, v)
	case n.wire == wireFloat || n.wire == wireDouble:
		return appendAsFloat(dst, n, v)
	case n.wire == wireBool:
		return appendAsBool(dst, v)
	case n.kind == record.Decimal:
		return appendAsDecimal(dst, n, v)
	case n.kind == record.Bytes:
		return appendAsBytes(dst, n, v)
	case v.Kind() == record.Bytes && n.wire == wireFixed:
		return appendAsBytes(dst, n, v)
	case v.Kind() != record.String:
		return dst, wrongKind
	case n.wire == wireEnum:
		symbol, ok := n.index[v.Str()]
		return appendLong(dst, int64(symbol)), unless(ok, "is not one of its symbols")
	case n.schema.Size == durationSize:
		dst, ok := appendDuration(dst, v.Str())
		return dst, unless(ok, "is not an ISO-8601 duration")
	default:
		dst, ok := appendUUID(dst, v.Bytes())
		return dst, unless(ok, "is not a UUID")
	}
}

func unless(ok bool, why misfit) misfit {
	if ok {
		return fits
	}
	return why
}

// setCount writes a count over the one byte that was kept for it at an offset.
func setCount(dst []byte, at, count int) []byte {
	if count < 64 {
		dst[at] = byte(count << 1)
		return dst
	}
	var buffer [binary.MaxVarintLen64]byte
	return slices.Replace(dst, at, at+1, appendLong(buffer[:0], int64(count))...)
}

// setLength is setCount for the bytes that follow.
func setLength(dst []byte, at int) []byte { return setCount(dst, at, len(dst)-at-1) }

func appendAsString(dst []byte, v record.Value) ([]byte, misfit) {
	if v.Kind() == record.String || v.Kind() == record.Bytes {
		return appendString(dst, v.Str()), unless(utf8.ValidString(v.Str()), "is not UTF-8")
	}
	return setLength(v.AppendText(append(dst, 0)), len(dst)), fits
}

func appendAsBool(dst []byte, v record.Value) ([]byte, misfit) {
	switch text := textOf(v); {
	case v.Kind() == record.Bool && v.Bool(), strings.EqualFold(text, "true"):
		return append(dst, 1), fits
	case v.Kind() == record.Bool, strings.EqualFold(text, "false"):
		return append(dst, 0), fits
	default:
		return dst, "is neither true nor false"
	}
}

// appendAsBytes takes text as base64, which is how bytes appear in JSON, unless it is an Avro string.
func appendAsBytes(dst []byte, n *node, v record.Value) ([]byte, misfit) {
	start := len(dst)
	if n.wire == wireBytes {
		dst = append(dst, 0)
	}
	switch {
	case v.Kind() == record.Bytes, v.Kind() == record.String && sourceNode(v) != nil:
		dst = append(dst, v.Str()...)
	case v.Kind() == record.String:
		var err error
		if dst, err = base64.StdEncoding.AppendDecode(dst, v.Bytes()); err != nil {
			return dst, "is not base64"
		}
	default:
		return dst, wrongKind
	}
	if n.wire == wireBytes {
		return setLength(dst, start), fits
	}
	return dst, unless(len(dst)-start == n.schema.Size, "has another length")
}

// numberRoom holds the text of nearly every number, so that reading one allocates nothing.
type numberRoom [48]byte

func numberOf(room *numberRoom, v record.Value) (number, misfit) {
	if !v.Kind().IsNumber() && v.Kind() != record.String {
		return number{}, wrongKind
	}
	// The digits overwrite the text, and never overtake the place that is being read.
	text := v.AppendText(room[:0])
	n, ok := parseNumber(text[:0], text)
	return n, unless(ok, notNumber)
}

func wholeNumberOf(v record.Value) (int64, misfit) {
	if v.Kind() == record.Int {
		return v.Int(), fits
	}
	var room numberRoom
	n, why := numberOf(&room, v)
	if why != fits {
		return 0, why
	}
	if _, whole := n.precisionAt(0); !whole {
		return 0, "is not a whole number"
	}
	count, ok := n.int64At(0)
	return count, unless(ok, outOfRange)
}

func appendAsCount(dst []byte, n *node, v record.Value) ([]byte, misfit) {
	var count int64
	var why misfit
	switch {
	case n.kind.IsTemporal():
		count, why = temporalCount(n, v)
	case v.Kind().IsTemporal() && sourceNode(v) != nil:
		count = v.Int() // as Avro resolves it: a reader may ignore a logical type
	default:
		count, why = wholeNumberOf(v)
	}
	if why == fits && n.wire == wireInt && count != int64(int32(count)) {
		why = outOfRange
	}
	return appendLong(dst, count), why
}

func appendAsFloat(dst []byte, n *node, v record.Value) ([]byte, misfit) {
	if n.wire == wireFloat {
		f, why := floatOf(v, 32)
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(f))), why
	}
	f, why := floatOf(v, 64)
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f)), why
}

// floatOf takes a number for a float if that float, printed, gives every digit back.
// So 0.1 fits, and 9007199254740993 does not.
func floatOf(v record.Value, bitSize int) (float64, misfit) {
	if _, literal := v.Literal(); !literal && (v.Kind() == record.Float || v.Kind() == record.Double) {
		if f := v.Float(); bitSize == 64 || float64(float32(f)) == f || math.IsNaN(f) {
			return f, fits
		}
	}
	switch textOf(v) {
	case "NaN":
		return math.NaN(), fits
	case "Infinity":
		return math.Inf(1), fits
	case "-Infinity":
		return math.Inf(-1), fits
	}
	var room, printed numberRoom
	n, why := numberOf(&room, v)
	if why != fits {
		return 0, why
	}
	f, err := strconv.ParseFloat(string(v.AppendText(printed[:0])), bitSize)
	if err != nil {
		return 0, outOfRange
	}
	safeDigits := 15
	if bitSize == 32 {
		safeDigits = 6
	}
	const normalExponent = -37 // neither size of float has lost precision yet
	if len(n.digits) <= safeDigits && n.exponent >= normalExponent {
		return f, fits
	}
	for _, places := range [...]int{-1, len(n.digits) - 1} {
		text := strconv.AppendFloat(printed[:0], f, 'e', places, bitSize)
		if back, _ := parseNumber(text[:0], text); back.equals(n) {
			return f, fits
		}
	}
	return 0, notExact
}

func appendAsDecimal(dst []byte, n *node, v record.Value) ([]byte, misfit) {
	var room, bytesRoom numberRoom
	exact, why := numberOf(&room, v)
	if why != fits {
		return dst, why
	}
	scale := n.schema.Scale
	if n.wire == wireBigDecimal || n.wire == wireScaledDecimal {
		scale = exact.scale
	}
	digits, whole := exact.precisionAt(scale)
	if !whole {
		return dst, "has more places than its scale"
	}
	if digits > maxDecimalDigits || n.schema.Precision > 0 && digits > n.schema.Precision {
		return dst, "has more digits than its precision"
	}
	unscaled := exact.appendUnscaled(bytesRoom[:0], scale)
	switch n.wire {
	case wireFixed:
		for range n.schema.Size - len(unscaled) {
			dst = append(dst, signFill(unscaled[0]))
		}
		return append(dst, unscaled...), unless(len(unscaled) <= n.schema.Size, outOfRange)
	case wireBigDecimal:
		inner := appendString(append(dst, 0), record.Borrow(unscaled))
		return setLength(appendLong(inner, int64(scale)), len(dst)), fits
	case wireScaledDecimal:
		dst = appendLong(dst, int64(scale))
	}
	return appendString(dst, record.Borrow(unscaled)), fits
}
