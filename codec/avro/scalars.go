package avro

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf8"

	"partitioner/internal/exact"
	"partitioner/internal/uuid"
	"partitioner/record"
)

// appendScalar converts v to a type that has no members.
func appendScalar(dst []byte, n *node, v record.Value) ([]byte, exact.Misfit) {
	if !v.Kind().IsScalar() || v.IsNull() != (n.wire == wireNull) {
		return dst, exact.WrongKind
	}
	switch {
	case n.wire == wireNull:
		return dst, exact.Fits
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
		return dst, exact.WrongKind
	case n.wire == wireEnum:
		symbol, ok := n.index[v.Str()]
		return appendLong(dst, int64(symbol)), exact.Unless(ok, "is not one of its symbols")
	case n.schema.Size == durationSize:
		dst, ok := appendDuration(dst, v.Str())
		return dst, exact.Unless(ok, "is not an ISO-8601 duration")
	default:
		dst, ok := uuid.AppendBytes(dst, v.Bytes())
		return dst, exact.Unless(ok, "is not a UUID")
	}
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

func appendAsString(dst []byte, v record.Value) ([]byte, exact.Misfit) {
	if v.Kind() == record.String || v.Kind() == record.Bytes {
		return appendString(dst, v.Str()), exact.Unless(utf8.ValidString(v.Str()), "is not UTF-8")
	}
	return setLength(v.AppendText(append(dst, 0)), len(dst)), exact.Fits
}

func appendAsBool(dst []byte, v record.Value) ([]byte, exact.Misfit) {
	b, why := exact.Bool(v)
	if b {
		return append(dst, 1), why
	}
	return append(dst, 0), why
}

// appendAsBytes takes text as base64, which is how bytes appear in JSON, unless it is an Avro string.
func appendAsBytes(dst []byte, n *node, v record.Value) ([]byte, exact.Misfit) {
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
		return dst, exact.WrongKind
	}
	if n.wire == wireBytes {
		return setLength(dst, start), exact.Fits
	}
	return dst, exact.Unless(len(dst)-start == n.schema.Size, "has another length")
}

func appendAsCount(dst []byte, n *node, v record.Value) ([]byte, exact.Misfit) {
	var count int64
	var why exact.Misfit
	switch {
	case n.kind.IsTemporal():
		count, why = temporalCount(n, v)
	case v.Kind().IsTemporal() && sourceNode(v) != nil:
		count = v.Int() // as Avro resolves it: a reader may ignore a logical type
	default:
		count, why = exact.Int(v)
	}
	if why == exact.Fits && n.wire == wireInt && count != int64(int32(count)) {
		why = exact.OutOfRange
	}
	return appendLong(dst, count), why
}

func appendAsFloat(dst []byte, n *node, v record.Value) ([]byte, exact.Misfit) {
	if n.wire == wireFloat {
		f, why := exact.Float(v, 32)
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(f))), why
	}
	f, why := exact.Float(v, 64)
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f)), why
}

func appendAsDecimal(dst []byte, n *node, v record.Value) ([]byte, exact.Misfit) {
	var room, bytesRoom exact.Room
	number, why := exact.NumberOf(&room, v)
	if why != exact.Fits {
		return dst, why
	}
	scale := n.schema.Scale
	if n.wire == wireBigDecimal || n.wire == wireScaledDecimal {
		scale = number.Scale
	}
	digits, whole := number.PrecisionAt(scale)
	if !whole {
		return dst, "has more places than its scale"
	}
	if digits > exact.MaxDecimalDigits || n.schema.Precision > 0 && digits > n.schema.Precision {
		return dst, "has more digits than its precision"
	}
	unscaled := number.AppendUnscaled(bytesRoom[:0], scale)
	switch n.wire {
	case wireFixed:
		for range n.schema.Size - len(unscaled) {
			dst = append(dst, exact.SignFill(unscaled[0]))
		}
		return append(dst, unscaled...), exact.Unless(len(unscaled) <= n.schema.Size, exact.OutOfRange)
	case wireBigDecimal:
		inner := appendString(append(dst, 0), record.Borrow(unscaled))
		return setLength(appendLong(inner, int64(scale)), len(dst)), exact.Fits
	case wireScaledDecimal:
		dst = appendLong(dst, int64(scale))
	}
	return appendString(dst, record.Borrow(unscaled)), exact.Fits
}
