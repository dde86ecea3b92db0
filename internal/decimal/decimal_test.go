package decimal

import (
	"math/big"
	"testing"
)

func TestCompareAgreesWithBigRat(t *testing.T) {
	numerals := []string{"0", "-0.0", "0e9", "1", "+1.00", "10e-1", ".5", "5.", "0.05E+1", "-1", "-1.5", "-15e-1", "007", "100", "99.999999999999999999999", "1e2"}
	for _, a := range numerals {
		for _, b := range numerals {
			x, _ := new(big.Rat).SetString(a)
			y, _ := new(big.Rat).SetString(b)
			if got, want := Compare([]byte(a), []byte(b)), x.Cmp(y); got != want {
				t.Errorf("Compare(%s, %s) = %d, want %d", a, b, got, want)
			}
		}
	}
}
