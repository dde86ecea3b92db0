package config

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"partitioner/internal/exact"
	"partitioner/internal/suggest"
	"partitioner/record"
)

// text returns a single value with its references filled in. If it reports false, the problem is on record.
func (r *reader) text(n *node, f field) (string, bool) {
	if !r.wantScalar(n, f) {
		return "", false
	}
	pieces, ok := r.pieces(n)
	if !ok {
		return "", false
	}
	var text strings.Builder
	for _, piece := range pieces {
		text.WriteString(piece.text)
	}
	return text.String(), true
}

func (r *reader) wantScalar(n *node, f field) bool {
	switch {
	case n.isScalar():
		return true
	case n.isNull():
		r.errorf(n.pos, "give it one, or remove the key", "%s has no value", f.label())
	case n.oneLine:
		r.errorf(n.pos, "if this is meant as text, quote it", "%s must be a single value, but YAML reads this as %s", f.label(), n.describe())
	default:
		r.errorf(n.pos, `write it on one line, and quote it if it holds ": "`, "%s must be a single value, but is %s", f.label(), n.describe())
	}
	return false
}

// word is like text, for a value that may not be blank.
func (r *reader) word(n *node, f field) (string, bool) {
	text, ok := r.text(n, f)
	if text = strings.TrimSpace(text); ok && text == "" {
		r.errorf(n.pos, "give it a value, or remove the key", "%s is empty", f.label())
		return "", false
	}
	return text, ok
}

func (r *reader) readScalar(n *node, target reflect.Value, f field) {
	text, ok := r.word(n, f)
	if !ok {
		return
	}
	switch {
	case target.Kind() == reflect.Bool:
		value, valid := parseBool(text)
		if !valid {
			r.errorf(n.pos, "write true or false", "%s cannot be %s", f.label(), r.quote(n.pos, text))
		}
		target.SetBool(value)
	case target.CanInt():
		r.readQuantity(text, n.pos, target, f)
	case f.enum != nil:
		if choice, valid := r.choose(text, n.pos, f); valid {
			target.SetString(choice)
		}
	default:
		target.SetString(text)
	}
}

func parseBool(text string) (value, valid bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

// choose returns the word of f.enum that text spells, or else the one that it was probably meant to be.
func (r *reader) choose(text string, pos Pos, f field) (string, bool) {
	for _, choice := range f.enum {
		if strings.EqualFold(strings.ReplaceAll(text, "-", "_"), strings.ReplaceAll(choice, "-", "_")) {
			return choice, true
		}
	}
	hint := "write one of: " + strings.Join(f.enum, ", ")
	if Format(strings.ToLower(text)).isRegistered() && slices.Contains(f.enum, string(FormatRegistry)) {
		r.errorf(pos, "write registry: it reads Avro, Protobuf and JSON Schema, by the id in each message", "%s cannot be %s", f.label(), r.quote(pos, text))
		return string(FormatRegistry), true
	}
	nearest, near := suggest.Nearest(text, f.enum)
	if near {
		hint = `did you mean "` + nearest + `"? The choices are: ` + strings.Join(f.enum, ", ")
	}
	r.errorf(pos, hint, "%s cannot be %s", f.label(), r.quote(pos, text))
	return nearest, near
}

// A unit is a way to write a number.
type unit struct {
	name, example string
	parse         func(string) (int64, bool)
}

func unitOf(typ reflect.Type) unit {
	switch typ {
	case reflect.TypeFor[time.Duration]():
		return unit{"a duration", "write a number with a unit, such as 500ms, 30s, 10m, 2h or 7d", parseDuration}
	case reflect.TypeFor[Size]():
		return unit{"a size", "write a size such as 64KiB, 512MiB or 2GiB", parseSize}
	}
	return unit{"a whole number", "write digits only", func(text string) (int64, bool) {
		number, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, typ.Bits())
		return number, err == nil
	}}
}

func (r *reader) readQuantity(text string, pos Pos, target reflect.Value, f field) {
	unit := unitOf(target.Type())
	value, valid := unit.parse(text)
	minimum, hasMinimum := unit.parse(f.minimum)
	maximum, hasMaximum := unit.parse(f.maximum)
	switch {
	case !valid:
		r.errorf(pos, unit.example, "%s must be %s, and %s is not", f.label(), unit.name, r.quote(pos, text))
	case hasMinimum && value < minimum:
		r.errorf(pos, "write "+f.minimum+" or more", "%s is too small", f.label())
	case hasMaximum && value > maximum:
		r.errorf(pos, "write "+f.maximum+" or less", "%s is too large", f.label())
	default:
		target.SetInt(value)
	}
}

func parseDuration(text string) (int64, bool) {
	text = strings.ReplaceAll(text, " ", "")
	if days, inDays := strings.CutSuffix(text, "d"); inDays {
		count, err := strconv.ParseUint(days, 10, 16)
		return int64(count) * int64(24*time.Hour), err == nil
	}
	duration, err := time.ParseDuration(text)
	return int64(duration), err == nil
}

func parseSize(text string) (int64, bool) {
	size, err := humanize.ParseBytes(text)
	// The library drops commas, and would read 1,5GB as 15GB.
	return int64(size), err == nil && size <= math.MaxInt64 && !strings.Contains(text, ",")
}

// ParseTime reads an ISO-8601 date, or date and time. The zone is UTC unless one is given.
func ParseTime(text string) (time.Time, bool) {
	return exact.ParseTime(text, record.Timestamp)
}
