package format

import (
	"math"
	"strconv"
	"strings"

	"partitioner/internal/decimal"
	"partitioner/record"
)

const (
	// maxDigits is the widest decimal that Spark, Hive and DuckDB read.
	maxDigits  = 38
	longDigits = 19
)

// A numeral is a JSON number taken apart: its magnitude is digits times ten to the exponent.
type numeral struct {
	digits   string // without zeros at either end, so empty for zero
	exponent int
	// scale is how many digits were written after the point, zeros included.
	scale int
}

func parseNumeral(text string) (n numeral) {
	text = strings.TrimPrefix(text, "-")
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		exponent, _ := strconv.ParseInt(text[at+1:], 10, 24) // out of range gives the nearest, which is as hopeless
		text, n.exponent = text[:at], int(exponent)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	n.exponent -= len(fraction)
	n.scale = max(-n.exponent, 0)
	all := strings.TrimLeft(whole+fraction, "0")
	n.digits = strings.TrimRight(all, "0")
	if n.exponent += len(all) - len(n.digits); n.digits == "" {
		n.exponent = 0
	}
	return n
}

// shortNumeral counts the digits on either side of the point, for a number with no exponent that any double gives back.
func shortNumeral(text string) (whole, fraction int, short bool) {
	text = strings.TrimPrefix(strings.TrimPrefix(text, "-"), "0")
	point := strings.IndexByte(text, '.')
	short = point >= 0 && len(text) <= decimal.DoubleDigits && text[0] != '0' && strings.IndexByte(text, 'e') < 0 && strings.IndexByte(text, 'E') < 0
	return point, len(text) - point - 1, short
}

func (n numeral) wholeDigits() int { return max(len(n.digits)+n.exponent, 0) }

// survivesDouble reports whether the double nearest to text prints as the same number.
func (n numeral) survivesDouble(text string) bool {
	if len(n.digits) <= decimal.DoubleDigits && n.exponent > -290 && n.exponent < 290 {
		return true
	}
	f, err := strconv.ParseFloat(text, 64)
	back := parseNumeral(strconv.FormatFloat(f, 'e', -1, 64))
	return err == nil && back.digits == n.digits && back.exponent == n.exponent
}

// numbers is what the numbers of one field have in common.
type numbers struct {
	// seen has a bit for each kind.
	seen               uint16
	wholeDigits, scale int
	// needDigits is set by a number that no double gives back, and needDouble by one that has no digits.
	needDigits, needDouble bool
}

func (ns *numbers) observe(v record.Value) {
	ns.seen |= 1 << v.Kind()
	if text, ok := v.Literal(); ok {
		if whole, fraction, short := shortNumeral(text); short && v.Kind() == record.Double {
			ns.wholeDigits, ns.scale = max(ns.wholeDigits, whole), max(ns.scale, fraction)
			return
		}
		n := parseNumeral(text)
		ns.wholeDigits, ns.scale = max(ns.wholeDigits, n.wholeDigits()), max(ns.scale, n.scale)
		ns.needDigits = ns.needDigits || v.Kind() == record.Decimal || !n.survivesDouble(text)
	} else if v.Kind() == record.Int {
		magnitude := math.Abs(float64(v.Int()))
		if 2*(magnitude+1) >= math.Pow10(ns.wholeDigits) { // else it cannot be the longest
			ns.wholeDigits = max(ns.wholeDigits, min(int(math.Log10(magnitude+1)+1e-9)+1, longDigits))
		}
		ns.needDigits = ns.needDigits || magnitude >= 1<<53
	} else {
		ns.needDouble = true
	}
}

func (ns *numbers) declare(s *record.Schema) {
	ns.seen |= 1 << s.Kind
	if s.Kind == record.Decimal {
		ns.wholeDigits, ns.scale, ns.needDigits = max(ns.wholeDigits, s.Precision-s.Scale), max(ns.scale, s.Scale), true
	}
}

// schema returns the plainest type that holds every digit.
func (ns *numbers) schema() *record.Schema {
	switch {
	case ns.seen == 1<<record.Int:
		return &record.Schema{Kind: record.Int}
	case ns.seen == 1<<record.Float:
		return &record.Schema{Kind: record.Float}
	case !ns.needDigits:
		return &record.Schema{Kind: record.Double}
	case !ns.needDouble && ns.wholeDigits+ns.scale <= maxDigits:
		return &record.Schema{Kind: record.Decimal, Precision: maxDigits, Scale: ns.scale}
	default:
		return jsonText
	}
}
