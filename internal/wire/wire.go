// Package wire writes and reads the fields of the binary records that joins keep in Kafka.
package wire

import (
	"encoding/binary"
	"errors"
)

// ErrDamaged is the error of a Reader that met a field which its data cannot hold.
var ErrDamaged = errors.New("the record is cut short or damaged")

// AppendBytes appends b behind its length.
func AppendBytes[T string | []byte](dst []byte, b T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(b))), b...)
}

// AppendNullable is AppendBytes for a slice whose nil differs from empty.
func AppendNullable(dst, b []byte) []byte {
	if b == nil {
		return append(dst, 0)
	}
	return append(binary.AppendUvarint(dst, uint64(len(b))+1), b...)
}

// A Reader takes fields off the front of its data, which they borrow.
// After a failure it gives zero values and has nothing more: check Err once, at the end.
type Reader struct {
	data    []byte
	at      int
	damaged bool
}

// NewReader returns a reader of data.
func NewReader(data []byte) Reader { return Reader{data: data} }

// Len returns how many bytes are left.
func (r *Reader) Len() int { return len(r.data) - r.at }

// Err returns ErrDamaged if any read failed.
func (r *Reader) Err() error {
	if r.damaged {
		return ErrDamaged
	}
	return nil
}

// Fail marks the data as damaged, for a caller that read an impossible value.
func (r *Reader) Fail() { r.at, r.damaged = len(r.data), true }

// Byte reads one byte.
func (r *Reader) Byte() byte {
	if r.at >= len(r.data) {
		r.Fail()
		return 0
	}
	r.at++
	return r.data[r.at-1]
}

// Uint reads what binary.AppendUvarint wrote.
func (r *Reader) Uint() (n uint64) {
	data := r.data
	for i, shift := uint(r.at), uint(0); i < uint(len(data)) && (shift < 63 || data[i] <= 1); i, shift = i+1, shift+7 {
		if n |= uint64(data[i]&0x7f) << (shift & 63); data[i] < 0x80 {
			r.at = int(i + 1)
			return n
		}
	}
	r.Fail()
	return 0
}

// Int reads what binary.AppendVarint wrote.
func (r *Reader) Int() int64 {
	n := r.Uint()
	return int64(n>>1) ^ -int64(n&1)
}

// Count reads a number of items that follow, each at least one byte long.
func (r *Reader) Count() int {
	n := r.Uint()
	if n > uint64(r.Len()) {
		r.Fail()
		return 0
	}
	return int(n)
}

// take reads n bytes.
func (r *Reader) take(n uint64) []byte {
	if n > uint64(r.Len()) {
		r.Fail()
		return nil
	}
	start := r.at
	r.at += int(n)
	return r.data[start:r.at:r.at]
}

// Bytes reads what AppendBytes wrote.
func (r *Reader) Bytes() []byte { return r.take(r.Uint()) }

// Nullable reads what AppendNullable wrote.
func (r *Reader) Nullable() []byte {
	if n := r.Uint(); n > 0 {
		return r.take(n - 1)
	}
	return nil
}
