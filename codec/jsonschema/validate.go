package jsonschema

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"partitioner/codec/json"
	"partitioner/record"
)

// The validator turns numbers into exact fractions, whose cost grows with their digits and their exponent.
const (
	maxDigits         = 1000
	maxExponentDigits = 3
)

var errHugeNumber = fmt.Errorf("a number with more than %d digits, or %d in its exponent, cannot be validated", maxDigits, maxExponentDigits)

// Append writes v as JSON, if the schema allows it.
func (s *Schema) Append(dst []byte, v record.Value) ([]byte, error) {
	out, err := json.Append(dst, v)
	if err != nil {
		return dst, err
	}
	if s.shape != nil && s.shape.accepts(v) {
		return out, nil
	}
	instance, err := generic(v)
	if err != nil {
		return dst, err
	}
	if err := s.compiled.Validate(instance); err != nil {
		return dst, explain(err)
	}
	return out, nil
}

// generic returns what json.Append writes for v, in the form that the validator takes.
func generic(v record.Value) (_ any, err error) {
	switch kind := v.Kind(); {
	case kind == record.Null:
		return nil, nil
	case kind == record.Bool:
		return v.Bool(), nil
	case kind == record.String:
		return v.Str(), nil
	case kind == record.Int:
		return v.Int(), nil
	case kind.IsNumber():
		return genericNumber(v)
	case kind.IsScalar():
		return string(v.AppendText(nil)), nil
	case kind == record.List:
		list := []any{}
		for _, child := range v.Children() {
			entry, err := generic(child)
			if err != nil {
				return nil, err
			}
			list = append(list, entry)
		}
		return list, nil
	}
	object := map[string]any{}
	for name, child := range v.Children() {
		if object[name], err = generic(child); err != nil {
			return nil, err
		}
	}
	return object, nil
}

func genericNumber(v record.Value) (any, error) {
	text, isLiteral := v.Literal()
	if !isLiteral {
		text = string(v.AppendText(nil))
		if f := v.Float(); math.IsNaN(f) || math.IsInf(f, 0) {
			return text, nil
		}
	}
	exponent := strings.IndexAny(text, "eE")
	if len(text) > maxDigits || exponent >= 0 && len(strings.TrimLeft(text[exponent+1:], "+-0")) > maxExponentDigits {
		return nil, errHugeNumber
	}
	return stdjson.Number(text), nil
}

// explain names the first rule that is broken, by its place in the schema. The
// validator's own words, and the place in the value, would quote data.
func explain(err error) error {
	broken, ok := errors.AsType[*validator.ValidationError](err)
	if !ok {
		return errors.New("it cannot be validated")
	}
	for len(broken.Causes) > 0 && !isChoice(broken.ErrorKind) {
		first := broken.Causes[0]
		for _, cause := range broken.Causes {
			if cause.SchemaURL < first.SchemaURL {
				first = cause // their order is a map's
			}
		}
		broken = first
	}
	where := madeUpURLs.Replace(broken.SchemaURL)
	switch rule := broken.ErrorKind.(type) {
	case *kind.Required:
		return fmt.Errorf("it lacks %q, which %s requires", rule.Missing[0], where)
	case *kind.Type:
		return fmt.Errorf("it has a value of type %s where %s wants %s", rule.Got, where, strings.Join(rule.Want, " or "))
	case *kind.AdditionalProperties:
		return fmt.Errorf("it has a field that %s does not list, and additionalProperties is false", where)
	default:
		return fmt.Errorf("it breaks the rule at %s", strings.Join(append([]string{where}, rule.KeywordPath()...), "/"))
	}
}

func isChoice(rule validator.ErrorKind) bool {
	switch rule.(type) {
	case *kind.AnyOf, *kind.OneOf:
		return true
	}
	return false
}
