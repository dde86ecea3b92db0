package protobuf

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"partitioner/internal/exact"
	"partitioner/record"
)

func scalarSchema(kind protoreflect.Kind) *record.Schema {
	switch kind {
	case protoreflect.BoolKind:
		return &record.Schema{Kind: record.Bool}
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		return &record.Schema{Kind: record.Int, Size: 4}
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return &record.Schema{Kind: record.Decimal, Precision: len("18446744073709551615")}
	case protoreflect.FloatKind:
		return &record.Schema{Kind: record.Float}
	case protoreflect.DoubleKind:
		return &record.Schema{Kind: record.Double}
	case protoreflect.StringKind:
		return &record.Schema{Kind: record.String}
	case protoreflect.BytesKind:
		return &record.Schema{Kind: record.Bytes}
	default:
		return &record.Schema{Kind: record.Int}
	}
}

// scalar decodes the value at i, and returns its end. Text runs to the end of data.
func (f *field) scalar(arena *record.Arena, data []byte, i int) (_ record.Value, end int) {
	var bits uint64
	switch f.wire {
	case protowire.BytesType:
		if f.kind == protoreflect.BytesKind {
			return record.BytesValue(data[i:]), len(data)
		}
		return record.StringValue(record.Borrow(data[i:])), len(data)
	case protowire.Fixed32Type:
		bits, end = uint64(binary.LittleEndian.Uint32(data[i:])), i+4
	case protowire.Fixed64Type:
		bits, end = binary.LittleEndian.Uint64(data[i:]), i+8
	default:
		bits, end = varintAt(data, i)
	}
	return f.number64(arena, bits), end
}

// number64 returns the value that the bits of a varint or a fixed number stand for.
func (f *field) number64(arena *record.Arena, bits uint64) record.Value {
	switch f.kind {
	case protoreflect.BoolKind:
		return record.BoolValue(bits != 0)
	case protoreflect.EnumKind:
		if name, ok := f.enum.names[int32(bits)]; ok {
			return record.StringValue(name)
		}
		return record.IntValue(int64(int32(bits)))
	case protoreflect.Int32Kind, protoreflect.Sfixed32Kind:
		return record.IntValue(int64(int32(bits)))
	case protoreflect.Uint32Kind:
		return record.IntValue(int64(uint32(bits)))
	case protoreflect.Sint32Kind:
		return record.IntValue(protowire.DecodeZigZag(uint64(uint32(bits))))
	case protoreflect.Sint64Kind:
		return record.IntValue(protowire.DecodeZigZag(bits))
	case protoreflect.FloatKind:
		return record.FloatValue(math.Float32frombits(uint32(bits)))
	case protoreflect.DoubleKind:
		return record.DoubleValue(math.Float64frombits(bits))
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		if bits > math.MaxInt64 {
			return record.DecimalValue(arena.KeepString(strconv.AppendUint(arena.Buffer(), bits, 10)))
		}
	}
	return record.IntValue(int64(bits))
}

func (f *field) defaultOf(d protoreflect.FieldDescriptor) record.Value {
	switch v := d.Default().Interface().(type) {
	case bool:
		return record.BoolValue(v)
	case float32:
		return record.FloatValue(v)
	case float64:
		return record.DoubleValue(v)
	case string:
		return record.StringValue(v)
	case []byte:
		return record.BytesValue(v)
	case protoreflect.EnumNumber:
		return f.number64(nil, uint64(v))
	case uint32, uint64:
		return f.number64(new(record.Arena), d.Default().Uint())
	default:
		return record.IntValue(d.Default().Int())
	}
}

// appendScalar converts v to the field's type, and appends it without a tag.
func (f *field) appendScalar(dst []byte, v record.Value) ([]byte, exact.Misfit) {
	if v.IsNull() || !v.Kind().IsScalar() {
		return dst, exact.WrongKind
	}
	if f.wire == protowire.BytesType {
		return f.appendText(dst, v)
	}
	switch bits, why := f.bitsOf(v); f.wire {
	case protowire.Fixed32Type:
		return protowire.AppendFixed32(dst, uint32(bits)), why
	case protowire.Fixed64Type:
		return protowire.AppendFixed64(dst, bits), why
	default:
		return protowire.AppendVarint(dst, bits), why
	}
}

// appendText takes text for bytes as base64, which is how bytes appear in JSON.
func (f *field) appendText(dst []byte, v record.Value) ([]byte, exact.Misfit) {
	switch isString := f.kind == protoreflect.StringKind; {
	case v.Kind() == record.Bytes, v.Kind() == record.String && isString:
		return protowire.AppendString(dst, v.Str()), exact.Unless(!isString || utf8.ValidString(v.Str()), "is not UTF-8")
	case isString:
		return setLength(v.AppendText(append(dst, 0)), len(dst)), exact.Fits
	case v.Kind() == record.String:
		decoded, err := base64.StdEncoding.AppendDecode(append(dst, 0), v.Bytes())
		return setLength(decoded, len(dst)), exact.Unless(err == nil, "is not base64")
	default:
		return dst, exact.WrongKind
	}
}

func (f *field) bitsOf(v record.Value) (uint64, exact.Misfit) {
	switch f.kind {
	case protoreflect.BoolKind:
		b, why := exact.Bool(v)
		return protowire.EncodeBool(b), why
	case protoreflect.EnumKind:
		return f.enum.bitsOf(v)
	case protoreflect.FloatKind:
		x, why := exact.Float(v, 32)
		return uint64(math.Float32bits(float32(x))), why
	case protoreflect.DoubleKind:
		x, why := exact.Float(v, 64)
		return math.Float64bits(x), why
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return exact.Uint(v)
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		n, why := exact.Uint(v)
		return n, cmp.Or(why, exact.Unless(n <= math.MaxUint32, exact.OutOfRange))
	}
	n, why := exact.Int(v)
	if f.schema.Size == 4 && n != int64(int32(n)) {
		why = exact.OutOfRange
	}
	if f.kind == protoreflect.Sint32Kind || f.kind == protoreflect.Sint64Kind {
		return protowire.EncodeZigZag(n), why
	}
	return uint64(n), why
}

func (e *enum) bitsOf(v record.Value) (uint64, exact.Misfit) {
	const notASymbol = "is not one of its symbols"
	if v.Kind() == record.String {
		n, ok := e.numbers[v.Str()]
		return uint64(n), exact.Unless(ok, notASymbol)
	}
	n, why := exact.Int(v)
	_, named := e.names[int32(n)]
	return uint64(n), cmp.Or(why, exact.Unless(n == int64(int32(n)) && (named || !e.closed), notASymbol))
}

// setLength writes the length of what follows over the one byte that was kept for it at an offset.
func setLength(dst []byte, at int) []byte {
	size := len(dst) - at - 1
	if size < 0x80 {
		dst[at] = byte(size)
		return dst
	}
	var room [binary.MaxVarintLen64]byte
	return slices.Replace(dst, at, at+1, protowire.AppendVarint(room[:0], uint64(size))...)
}
