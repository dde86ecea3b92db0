package script

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
	"unsafe"

	"partitioner/internal/decimal"
	"partitioner/record"
)

// A converter turns values into what expr works on, and back.
type converter struct {
	arena *record.Arena
	// given are the conversions that lose something: the text of a number, or the order of fields.
	// If a script returns one of them, it gets the original back. originals indexes them on demand.
	given     []conversion
	originals map[identity]record.Value
	// spare are maps from earlier runs, of which used are taken.
	spare []map[string]any
	used  int
	// converted counts values, of which a record that repeats its parts can have far more than bytes.
	converted int
}

type conversion struct {
	identity
	original record.Value
}

// An identity is a float by its bits, or a map by its address.
type identity struct {
	bits    uint64
	address unsafe.Pointer
}

func (c *converter) reset(arena *record.Arena) {
	clear(c.given)
	c.arena, c.given, c.originals, c.used, c.converted = arena, c.given[:0], nil, 0, 0
}

// project converts the part of v that a script reads.
func (c *converter) project(v record.Value, read *usage) any {
	if read.whole || !v.Kind().IsNamed() {
		return c.native(v)
	}
	if c.used == len(c.spare) {
		c.spare = append(c.spare, map[string]any{})
	}
	fields := c.spare[c.used]
	c.used++
	clear(fields)
	for _, field := range read.fields {
		if child, exists := v.Child(field.name); exists {
			fields[field.name] = c.project(child, field)
		}
	}
	return fields
}

func (c *converter) native(v record.Value) any {
	if c.converted++; c.converted > maxSteps {
		return nil
	}
	switch v.Kind() {
	case record.Null:
		return nil
	case record.Bool:
		return v.Bool()
	case record.Int:
		return int(v.Int())
	case record.Float, record.Double, record.Decimal:
		return c.fraction(v)
	case record.String:
		return v.Str()
	case record.Timestamp:
		return v.Time()
	case record.List:
		entries := make([]any, 0, v.Len())
		for _, child := range v.Children() {
			entries = append(entries, c.native(child))
		}
		return entries
	case record.Map, record.Record:
		fields := map[string]any{}
		for name, child := range v.Children() {
			fields[name] = c.native(child)
		}
		c.given = append(c.given, conversion{identity{address: reflect.ValueOf(fields).UnsafePointer()}, v})
		return fields
	}
	return string(v.AppendText(nil))
}

func (c *converter) fraction(v record.Value) any {
	f := v.Float()
	text, literal := v.Literal()
	switch {
	case v.Kind() == record.Decimal && significantDigits(text) > decimal.DoubleDigits, literal && outgrowsFloat(text, f):
		return bigNumber{text}
	case v.Kind() == record.Float:
		f = v.PrintedFloat()
	case literal:
		c.given = append(c.given, conversion{identity{bits: math.Float64bits(f)}, v})
	}
	return f
}

func (c *converter) original(id identity) (v record.Value, found bool) {
	if c.originals == nil && len(c.given) > 8 {
		c.originals = make(map[identity]record.Value, len(c.given))
		for _, g := range slices.Backward(c.given) {
			c.originals[g.identity] = g.original
		}
	}
	if c.originals != nil {
		v, found = c.originals[id]
		return v, found
	}
	for _, g := range c.given {
		if g.identity == id {
			return g.original, true
		}
	}
	return v, false
}

var errTooDeep = fmt.Errorf("the result nests more than %d levels deep", record.MaxDepth)

func (c *converter) value(result any, depth int) (record.Value, error) {
	switch result := result.(type) {
	case nil:
		return record.Value{}, nil
	case bool:
		return record.BoolValue(result), nil
	case string:
		return record.StringValue(result), nil
	case []byte:
		return record.BytesValue(result), nil
	case bigNumber:
		return record.DecimalValue(result.digits), nil
	case float64:
		if v, found := c.original(identity{bits: math.Float64bits(result)}); found {
			return v, nil
		}
		return record.DoubleValue(result), nil
	case time.Time:
		return instant(result), nil
	case fmt.Stringer: // a duration, a month or a weekday
		return record.StringValue(result.String()), nil
	}
	switch v := reflect.ValueOf(result); {
	case v.CanInt():
		return record.IntValue(v.Int()), nil
	case v.CanUint():
		return record.IntValue(int64(v.Uint())), nil
	case depth == record.MaxDepth:
		return record.Value{}, errTooDeep
	case v.Kind() == reflect.Slice, v.Kind() == reflect.Array:
		return c.list(v, depth)
	case v.Kind() == reflect.Map:
		return c.record(v, depth)
	}
	return record.Value{}, errors.New("the result is not something that a record can hold")
}

// instant counts microseconds, or else nanoseconds, which overflow outside the years 1678 to 2261.
// A time that neither can hold is its ISO-8601 text.
func instant(t time.Time) record.Value {
	if micros := t.UnixMicro(); time.UnixMicro(micros).Equal(t) {
		return record.TimestampValue(micros, record.Micros)
	}
	if nanos := t.UnixNano(); time.Unix(0, nanos).Equal(t) {
		return record.TimestampValue(nanos, record.Nanos)
	}
	return record.StringValue(t.UTC().Format(time.RFC3339Nano))
}

func (c *converter) list(v reflect.Value, depth int) (_ record.Value, err error) {
	entries := c.arena.Entries(v.Len())[:v.Len()]
	for i := range entries {
		entries[i].Name = ""
		if entries[i].Value, err = c.value(v.Index(i).Interface(), depth+1); err != nil {
			return record.Value{}, err
		}
	}
	return c.arena.Build(record.List, entries), nil
}

// record orders the fields by name, since expr's maps have no order.
func (c *converter) record(v reflect.Value, depth int) (record.Value, error) {
	if original, found := c.original(identity{address: v.UnsafePointer()}); found {
		return original, nil
	}
	entries := c.arena.Entries(v.Len())
	for key, field := range v.Seq2() {
		child, err := c.value(field.Interface(), depth+1)
		if err != nil {
			return child, err
		}
		entries = append(entries, record.Entry{Name: fmt.Sprint(key.Interface()), Value: child})
	}
	slices.SortFunc(entries, func(a, b record.Entry) int { return strings.Compare(a.Name, b.Name) })
	if len(slices.CompactFunc(entries, func(a, b record.Entry) bool { return a.Name == b.Name })) < len(entries) {
		return record.Value{}, errors.New("two keys of a map in the result have the same text")
	}
	return c.arena.Build(record.Record, entries), nil
}
