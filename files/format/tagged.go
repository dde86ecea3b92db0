package format

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"partitioner/record"
)

// Tagged rows hold records whose schema is not known yet. Each value starts with its kind, so
// that a timestamp stays one, which it would not in JSON. They never outlive the process.
const (
	kindMask    = 0x1f
	literalFlag = 0x20 // a Double with its text
	localFlag   = 0x40 // a Timestamp that names no zone
)

var (
	errNotUTF8    = errors.New("a string is not UTF-8")
	errOutOfRange = errors.New("a date or time is out of range")
	errTooDeep    = fmt.Errorf("the record nests more than %d deep", record.MaxDepth)
)

func appendTagged(dst []byte, v record.Value, depth int) ([]byte, error) {
	kind := v.Kind()
	dst = append(dst, byte(kind))
	switch kind {
	case record.Null:
		return dst, nil
	case record.Bool, record.Int:
		return binary.AppendVarint(dst, v.Int()), nil
	case record.Float, record.Double:
		if text, ok := v.Literal(); ok {
			dst[len(dst)-1] |= literalFlag
			return appendSized(dst, text), nil
		}
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v.Float())), nil
	case record.String, record.Decimal, record.Bytes:
		if kind == record.String && !utf8.ValidString(v.Str()) {
			return dst, errNotUTF8
		}
		return appendSized(dst, v.Str()), nil
	case record.Date, record.Time, record.Timestamp:
		return appendTemporal(dst, v)
	}
	if depth > record.MaxDepth+1 { // one more, for a value that was wrapped in a record
		return dst, errTooDeep
	}
	countAt := len(dst)
	dst = append(dst, 0, 0, 0, 0)
	for at, count := record.Cursor(0), uint32(0); ; count++ {
		name, child, next := v.Next(at)
		if next == 0 {
			binary.LittleEndian.PutUint32(dst[countAt:], count)
			return dst, nil
		}
		var err error
		if dst, err = appendTagged(dst, child, depth+1); err != nil {
			return dst, err
		}
		if kind != record.List {
			if !utf8.ValidString(name) {
				return dst, errNotUTF8
			}
			dst = appendSized(dst, name)
		}
		at = next
	}
}

var millisIn = [...]int64{record.Seconds: 1000, record.Days: 24 * 60 * 60 * 1000}

// appendTemporal also moves a value to a unit that Avro and Parquet both have.
func appendTemporal(dst []byte, v record.Value) ([]byte, error) {
	n, unit, limit := v.Int(), v.Unit(), int64(math.MaxInt64)
	millis := millisIn[unit]
	if v.Kind() != record.Date && millis != 0 {
		if n*millis/millis != n {
			return dst, errOutOfRange
		}
		n, unit = n*millis, record.Millis
	}
	if v.Kind() == record.Date || v.Kind() == record.Time && unit == record.Millis {
		limit = math.MaxInt32
	}
	if n > limit || n < -limit-1 {
		return dst, errOutOfRange
	}
	if v.IsLocal() {
		dst[len(dst)-1] |= localFlag
	}
	return binary.AppendVarint(append(dst, byte(unit)), n), nil
}

type taggedReader struct {
	data  []byte
	at    int
	arena record.Arena
}

// eachTagged visits the records in blocks of tagged rows.
func eachTagged(blocks Blocks, visit func(record.Value) error) error {
	var r taggedReader
	return blocks(func(block Block) error {
		for r.data, r.at = block.Data, 0; r.at < len(r.data); r.arena.Reset() {
			if err := visit(r.value()); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *taggedReader) take(n int) []byte {
	r.at += n
	return r.data[r.at-n : r.at]
}

func (r *taggedReader) long() int64 {
	n, rest := long(r.data[r.at:])
	r.at = len(r.data) - len(rest)
	return n
}

func (r *taggedReader) text() string { return record.Borrow(r.take(int(r.long()))) }

func (r *taggedReader) value() record.Value {
	tag := r.take(1)[0]
	switch kind := record.Kind(tag & kindMask); kind {
	case record.Null:
		return record.Value{}
	case record.Bool:
		return record.BoolValue(r.long() != 0)
	case record.Int:
		return record.IntValue(r.long())
	case record.Float, record.Double:
		if tag&literalFlag != 0 {
			return record.DoubleLiteral(r.text())
		}
		f := math.Float64frombits(binary.LittleEndian.Uint64(r.take(8)))
		if kind == record.Float {
			return record.FloatValue(float32(f))
		}
		return record.DoubleValue(f)
	case record.Decimal:
		return record.DecimalValue(r.text())
	case record.String:
		return record.StringValue(r.text())
	case record.Bytes:
		return record.BytesValue(r.take(int(r.long())))
	case record.Date, record.Time, record.Timestamp:
		return r.temporal(kind, tag&localFlag != 0)
	default:
		return r.container(kind)
	}
}

func (r *taggedReader) temporal(kind record.Kind, local bool) record.Value {
	unit := record.Unit(r.take(1)[0])
	switch n := r.long(); {
	case kind == record.Date:
		return record.DateValue(n)
	case kind == record.Time:
		return record.TimeValue(n, unit)
	case local:
		return record.LocalTimestampValue(n, unit)
	default:
		return record.TimestampValue(n, unit)
	}
}

func (r *taggedReader) container(kind record.Kind) record.Value {
	count := int(binary.LittleEndian.Uint32(r.take(4)))
	entries := r.arena.Entries(count)[:count]
	for i := range entries {
		entry := &entries[i]
		if entry.Value, entry.Name = r.value(), ""; kind != record.List {
			entry.Name = r.text()
		}
	}
	return r.arena.Build(kind, entries)
}
