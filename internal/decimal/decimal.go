// Package decimal is the arithmetic that paths, scripts and SQL share. Its numerals, such as -12.50e3, must be valid.
package decimal

import (
	"bytes"
	"cmp"
	"strconv"
)

// DoubleDigits is how many significant digits a double always gives back.
const DoubleDigits = 15

// Compare orders two numerals exactly, in linear time whatever their exponents. It overwrites both.
func Compare(a, b []byte) int {
	signA, digitsA, pointA := Split(a)
	signB, digitsB, pointB := Split(b)
	if signA != signB {
		return cmp.Compare(signA, signB)
	}
	return signA * cmp.Or(cmp.Compare(pointA, pointB), bytes.Compare(digitsA, digitsB))
}

// Split returns the parts of sign × 0.digits × 10^point. It overwrites text.
func Split(text []byte) (sign int, digits []byte, point int64) {
	sign = 1
	if text[0] == '-' {
		sign = -1
	}
	if e := max(bytes.IndexByte(text, 'e'), bytes.IndexByte(text, 'E')); e >= 0 {
		point, _ = strconv.ParseInt(string(text[e+1:]), 10, 62) // out of range saturates
		text = text[:e]
	}
	whole, fraction, _ := bytes.Cut(bytes.TrimLeft(text, "+-"), []byte("."))
	digits = bytes.TrimLeft(append(whole, fraction...), "0")
	point += int64(len(digits) - len(fraction))
	if digits = bytes.TrimRight(digits, "0"); len(digits) == 0 {
		return 0, nil, 0
	}
	return sign, digits, point
}

// Apply computes a + b, a - b, a * b or a / b. An integer divisor must not be zero.
func Apply[N int64 | float64](a N, op byte, b N) N {
	switch op {
	case '+':
		return a + b
	case '-':
		return a - b
	case '*':
		return a * b
	default:
		return a / b
	}
}
