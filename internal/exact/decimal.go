package exact

import (
	"bytes"
	"encoding/binary"
	"math/big"
	"math/bits"
	"slices"
	"strconv"

	"partitioner/record"
)

// Converting between bytes and digits takes more than linear time, so both are bounded.
const (
	MaxDecimalBytes  = 4096
	MaxDecimalDigits = 9800
	// maxLeadingZeros is how many zeros may follow the point before an exponent is used instead.
	maxLeadingZeros = 100
	int64Digits     = 18
)

// AppendDecimalText writes a big-endian two's complement integer, times 10^-scale, as a JSON number.
func AppendDecimalText(dst, unscaled []byte, scale int) []byte {
	start := len(dst)
	dst = appendIntegerText(dst, unscaled)
	if dst[start] == '-' {
		start++
	}
	zeros := scale - (len(dst) - start)
	switch {
	case scale == 0:
		return dst
	case scale < 0 || zeros > maxLeadingZeros:
		return strconv.AppendInt(append(dst, 'e'), int64(-scale), 10)
	}
	for range zeros + 1 {
		dst = slices.Insert(dst, start, '0')
	}
	return slices.Insert(dst, len(dst)-scale, '.')
}

func appendIntegerText(dst, integer []byte) []byte {
	integer = trimSign(integer)
	negative := len(integer) > 0 && integer[0] >= 0x80
	if len(integer) > 8 {
		n := new(big.Int).SetBytes(integer)
		if negative {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(integer))))
		}
		return n.Append(dst, 10)
	}
	var n int64
	if negative {
		n = -1
	}
	for _, b := range integer {
		n = n<<8 | int64(b)
	}
	return strconv.AppendInt(dst, n, 10)
}

// trimSign drops the leading bytes that only repeat the sign.
func trimSign(integer []byte) []byte {
	for len(integer) > 1 && integer[0] == SignFill(integer[1]) {
		integer = integer[1:]
	}
	return integer
}

// SignFill returns the byte that extends a two's complement integer whose first byte is top.
func SignFill(top byte) byte { return byte(int8(top) >> 7) }

// A Number is exactly digits times 10^exponent.
type Number struct {
	negative bool
	digits   []byte // with no zero at either end, so none for zero
	exponent int
	Scale    int // how many places it was written with
}

// parseNumber reads a JSON number, or one with a plus, leading zeros or a bare point.
// It appends the digits to buffer.
func parseNumber(buffer, text []byte) (n Number, ok bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		n.negative, text = text[0] == '-', text[1:]
	}
	point := false
	for i, c := range text {
		if c|0x20 == 'e' {
			exponent, err := strconv.ParseInt(record.Borrow(text[i+1:]), 10, 31)
			if err != nil {
				return n, false
			}
			n.Scale -= int(exponent)
			break
		}
		switch {
		case c == '.' && !point:
			point = true
			continue
		case c-'0' > 9:
			return n, false
		case c != '0' || len(buffer) > 0:
			buffer = append(buffer, c)
		}
		if ok = true; point {
			n.Scale++
		}
	}
	if n.digits = bytes.TrimRight(buffer, "0"); len(n.digits) > 0 {
		n.exponent = len(buffer) - len(n.digits) - n.Scale
	}
	return n, ok
}

func (n Number) equals(other Number) bool {
	return n.exponent == other.exponent && bytes.Equal(n.digits, other.digits)
}

// PrecisionAt returns how many digits n times 10^scale has, and whether that is whole.
func (n Number) PrecisionAt(scale int) (digits int, whole bool) {
	if len(n.digits) == 0 {
		return 0, true
	}
	return len(n.digits) + n.exponent + scale, n.exponent+scale >= 0
}

// int64At returns n times 10^scale, if that is whole and fits.
func (n Number) int64At(scale int) (int64, bool) {
	digits, whole := n.PrecisionAt(scale)
	if !whole || digits > int64Digits+1 {
		return 0, false
	}
	var magnitude uint64
	for i := range digits {
		if magnitude *= 10; i < len(n.digits) {
			magnitude += uint64(n.digits[i] - '0')
		}
	}
	if n.negative {
		return -int64(magnitude), magnitude <= 1<<63
	}
	return int64(magnitude), magnitude < 1<<63
}

// AppendUnscaled appends n times 10^scale, which must be whole, in the fewest bytes of two's complement.
func (n Number) AppendUnscaled(dst []byte, scale int) []byte {
	if small, ok := n.int64At(scale); ok {
		var word [8]byte
		binary.BigEndian.PutUint64(word[:], uint64(small))
		return append(dst, word[7-bits.Len64(uint64(small^small>>63))/8:]...)
	}
	large, _ := new(big.Int).SetString(string(n.digits), 10)
	large.Mul(large, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n.exponent+scale)), nil))
	size := large.BitLen()/8 + 1
	if n.negative {
		large.Sub(new(big.Int).Lsh(big.NewInt(1), uint(8*size)), large)
	}
	return append(dst, trimSign(large.FillBytes(make([]byte, size)))...)
}
