package script

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"partitioner/internal/decimal"
	"partitioner/record"
)

// A bigNumber has more digits than a float64. What cannot handle it exactly fails, and does not round in silence.
type bigNumber struct{ digits string }

func (n bigNumber) String() string               { return n.digits }
func (n bigNumber) MarshalJSON() ([]byte, error) { return []byte(n.digits), nil }

func (n bigNumber) float() float64 {
	f, _ := strconv.ParseFloat(n.digits, 64)
	return f
}

// maxDigits bounds the operands and results of exact arithmetic, on each side of the point.
const maxDigits = 400

var (
	errOverflow      = errors.New("the result does not fit a 64-bit integer")
	errTooManyDigits = fmt.Errorf("a number has more than %d digits; round it, or use smaller steps", maxDigits)
)

func significantDigits(number string) int {
	if exponent := strings.IndexAny(number, "eE"); exponent >= 0 {
		number = number[:exponent]
	}
	number = strings.Trim(number, "-0.")
	return len(number) - strings.Count(number, ".")
}

// outgrowsFloat reports whether a numeral is more than its float64 f, written out at some length.
func outgrowsFloat(numeral string, f float64) bool {
	const mostFloatDigits = 17
	digits := significantDigits(numeral)
	switch {
	case math.IsInf(f, 0), digits > mostFloatDigits, f == 0 && digits > 0:
		return true
	case digits <= decimal.DoubleDigits:
		return false
	}
	return decimal.Compare([]byte(numeral), strconv.AppendFloat(nil, f, 'e', -1, 64)) != 0 &&
		decimal.Compare([]byte(numeral), strconv.AppendFloat(nil, f, 'e', mostFloatDigits-1, 64)) != 0
}

// numeralOf returns the decimal that a finite number stands for: 0.1, and not the binary fraction next to it.
func numeralOf(v any) (string, bool) {
	switch v := v.(type) {
	case int:
		return strconv.Itoa(v), true
	case float64:
		return strconv.FormatFloat(v, 'e', -1, 64), !math.IsInf(v, 0) && !math.IsNaN(v)
	case bigNumber:
		return v.digits, true
	}
	return "", false
}

func isBig(v any) bool {
	_, is := v.(bigNumber)
	return is
}

// isRounded tells a float that uses all of its digits, as 1/3 does. More digits from it would be noise.
func isRounded(v any, numeral string) bool {
	_, isFloat := v.(float64)
	return isFloat && significantDigits(numeral) > decimal.DoubleDigits
}

func ratOf(numeral string) (*big.Rat, error) {
	sign, digits, point := decimal.Split([]byte(numeral))
	if sign == 0 {
		return new(big.Rat), nil
	}
	if point > maxDigits || int64(len(digits))-point > maxDigits {
		return nil, errTooManyDigits
	}
	r, _ := new(big.Rat).SetString(numeral)
	return r, nil
}

// fractionOf returns r with every digit, or the nearest float if its digits never end.
func fractionOf(r *big.Rat) any {
	if places, ends := r.FloatPrec(); ends {
		if n := (bigNumber{r.FloatString(places)}); significantDigits(n.digits) > decimal.DoubleDigits || outgrowsFloat(n.digits, n.float()) {
			return n
		}
	}
	f, _ := r.Float64()
	return f
}

// asTyped gives a result the type that the script was checked to have.
func asTyped(result any, t *record.Schema) any {
	if n, is := result.(bigNumber); is && t != nil && t.Kind == record.Double {
		return n.float()
	}
	return result
}
