package recordpath

import (
	"bytes"
	"math"
	"strconv"
	"time"

	"partitioner/internal/decimal"
	"partitioner/record"
)

// text returns what string functions see of a value.
func (s *Scope) text(v record.Value) (string, error) {
	if v.Kind() == record.String {
		return v.Str(), s.spend(len(v.Str()) / bytesPerWork)
	}
	kept, err := s.keep(appendText(s.arena().Buffer(), v))
	return kept.Str(), err
}

// bytesPerWork is how much text costs as much to scan as one value does to visit.
const bytesPerWork = 16

func (s *Scope) texts(a, b record.Value) (string, string, error) {
	first, err := s.text(a)
	if err != nil {
		return "", "", err
	}
	second, err := s.text(b)
	return first, second, err
}

// display is text, but with dates as java.sql prints them.
func (s *Scope) display(v record.Value) (string, error) {
	if !v.Kind().IsTemporal() {
		return s.text(v)
	}
	b, t := s.arena().Buffer(), v.Time()
	switch {
	case v.Kind() == record.Date:
		b = t.AppendFormat(b, time.DateOnly)
	case v.Kind() == record.Time:
		b = t.AppendFormat(b, time.TimeOnly+".999999999")
	case t.Nanosecond() == 0:
		b = t.AppendFormat(b, time.DateTime+".0")
	default:
		b = t.AppendFormat(b, time.DateTime+".999999999")
	}
	kept, err := s.keep(b)
	return kept.Str(), err
}

// appendText gives up once dst is past record.MaxSize, which Scope.keep then reports.
func appendText(dst []byte, v record.Value) []byte {
	if v.Kind().IsScalar() {
		return appendScalar(dst, v)
	}
	if v.Kind().IsNamed() {
		return appendJSON(dst, v)
	}
	dst = append(dst, '[')
	separator := ""
	for _, entry := range v.Children() {
		if dst = appendText(append(dst, separator...), entry); len(dst) > record.MaxSize {
			break
		}
		separator = ", "
	}
	return append(dst, ']')
}

func appendScalar(dst []byte, v record.Value) []byte {
	switch kind := v.Kind(); {
	case kind == record.Null:
		return append(dst, "null"...)
	case kind == record.Float || kind == record.Double:
		return appendDouble(dst, v)
	case kind.IsTemporal():
		return strconv.AppendInt(dst, v.Time().UnixMilli(), 10)
	default:
		return v.AppendText(dst)
	}
}

// appendDouble writes Java's text for a number, unless that would change digits that were read.
func appendDouble(dst []byte, v record.Value) []byte {
	bits, f := 64, v.Float()
	if v.Kind() == record.Float {
		bits = 32
	}
	written, hasText := v.Literal()
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return v.AppendText(dst)
	}
	start := len(dst)
	dst = appendJavaFloat(dst, f, bits)
	if hasText && (len(written) > decimal.DoubleDigits || f == 0) && decimal.Compare([]byte(written), bytes.Clone(dst[start:])) != 0 {
		return append(dst[:start], written...)
	}
	return dst
}

func appendJavaFloat(dst []byte, f float64, bits int) []byte {
	var buffer [32]byte
	layout := byte('f')
	if size := math.Abs(f); size != 0 && (size < 1e-3 || size >= 1e7) {
		layout = 'e'
	}
	digits, exponent, scientific := bytes.Cut(strconv.AppendFloat(buffer[:0], f, layout, -1, bits), []byte("e"))
	if dst = append(dst, digits...); bytes.IndexByte(digits, '.') < 0 {
		dst = append(dst, ".0"...)
	}
	if !scientific {
		return dst
	}
	if dst = append(dst, 'E'); exponent[0] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimLeft(exponent, "+-0")...)
}
