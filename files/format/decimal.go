package format

import (
	"bytes"
	"math/big"

	"partitioner/internal/exact"
)

// A decimalRange is the unscaled values of some precision, in two's complement of the fewest bytes that hold them all.
type decimalRange struct{ lowest, highest []byte }

func newDecimalRange(precision int) decimalRange {
	one := big.NewInt(1)
	highest := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(precision)), nil)
	size := highest.Sub(highest, one).BitLen()/8 + 1
	lowest := new(big.Int).Lsh(one, uint(8*size))
	return decimalRange{lowest.Sub(lowest, highest).FillBytes(make([]byte, size)), highest.FillBytes(make([]byte, size))}
}

// append appends a number of any length at the range's own, and reports whether it is in the range.
func (r decimalRange) append(dst, number []byte) ([]byte, bool) {
	var sign byte
	if len(number) > 0 {
		sign = exact.SignFill(number[0])
	}
	for len(number) > len(r.highest) && number[0] == sign {
		number = number[1:]
	}
	if len(number) > len(r.highest) {
		return dst, false
	}
	start := len(dst)
	for range len(r.highest) - len(number) {
		dst = append(dst, sign)
	}
	dst = append(dst, number...)
	if sign == 0 {
		return dst, bytes.Compare(dst[start:], r.highest) <= 0
	}
	return dst, bytes.Compare(dst[start:], r.lowest) >= 0
}
