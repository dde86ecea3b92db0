package recordpath

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"partitioner/internal/decimal"
	"partitioner/internal/javatime"
	"partitioner/record"
)

// A dateArguments is the pattern and the zone of format() or toDate().
type dateArguments struct {
	pattern *setting[*javatime.Pattern]
	zone    *setting[*time.Location]
}

func newDateArguments(c *call) (dateArguments, error) {
	d := dateArguments{newSetting(c, 1, "date pattern", javatime.Compile), newSetting(c, 2, "time zone", javatime.Zone)}
	switch {
	case d.pattern.err != nil:
		return d, d.pattern.err
	case d.zone.err != nil:
		return d, d.zone.err
	case d.pattern.isFixed:
		for _, advice := range d.pattern.fixed.Advice() {
			c.warn(1, "%s", advice)
		}
	}
	return d, nil
}

func (d dateArguments) of(pattern, zone record.Value) (*javatime.Pattern, *time.Location, error) {
	if d.pattern.isFixed && d.zone.isFixed {
		return d.pattern.fixed, d.zone.fixed, nil
	}
	p, err := d.pattern.of(pattern)
	if err != nil {
		return nil, nil, err
	}
	z, err := d.zone.of(zone)
	return p, z, err
}

func buildFormat(c *call) (node, error) {
	d, err := newDateArguments(c)
	if err != nil {
		return nil, err
	}
	return &each{call: c, result: is(record.String), apply: func(s *Scope, v, pattern, zone record.Value) (record.Value, error) {
		p, z, err := d.of(pattern, zone)
		if err != nil {
			return v, err
		}
		t, err := instant(v)
		if err != nil {
			return v, err
		}
		return s.format(p, t.In(z))
	}}, nil
}

// A dateText is a day as a pattern has written it. The records of a stream mostly fall on a few days.
type dateText struct {
	pattern *javatime.Pattern
	day     int64
	text    []byte
}

func (s *Scope) format(p *javatime.Pattern, t time.Time) (record.Value, error) {
	day, onlyDate := p.Day(t)
	if !onlyDate {
		return s.keep(p.Append(s.arena().Buffer(), t))
	}
	known := &s.dates[uint(day)%uint(len(s.dates))]
	if known.pattern != p || known.day != day {
		known.pattern, known.day, known.text = p, day, p.Append(known.text[:0], t)
	}
	return s.keep(append(s.arena().Buffer(), known.text...))
}

var (
	errNotISO     = errors.New("the text is not an ISO-8601 date that exists; read other forms with toDate() or toTimestamp()")
	errOutOfRange = errors.New("the number is too large to be a time in that unit")
)

func instant(v record.Value) (time.Time, error) {
	switch kind := v.Kind(); {
	case kind == record.Int:
		return time.UnixMilli(v.Int()), nil
	case kind.IsTemporal():
		return v.Time(), nil
	case kind == record.String:
		if t, ok := javatime.ParseISO(v.Str()); ok {
			return t, nil
		}
		return time.Time{}, errNotISO
	case kind.IsNumber():
		millis, err := scaled(v, 0)
		return time.UnixMilli(millis), err
	default:
		return time.Time{}, wrongKind(v, "a date, epoch milliseconds or ISO-8601 text")
	}
}

// scaled returns the whole part of n × 10^power. It works on n's digits, since 0.123 × 1000 is not 123 in binary.
func scaled(n record.Value, power int64) (int64, error) {
	if f := n.Float(); math.IsNaN(f) || math.IsInf(f, 0) {
		return 0, errOutOfRange
	}
	var buffer [32]byte
	sign, digits, point := decimal.Split(n.AppendText(buffer[:0]))
	whole := int64(0)
	for i := int64(0); i < point+power && sign != 0; i++ {
		if whole > (math.MaxInt64-9)/10 {
			return 0, errOutOfRange
		}
		if whole *= 10; i < int64(len(digits)) {
			whole += int64(digits[i] - '0')
		}
	}
	return int64(sign) * whole, nil
}

func buildToDate(c *call) (node, error) {
	d, err := newDateArguments(c)
	if err != nil {
		return nil, err
	}
	result := func(in *record.Schema) *record.Schema {
		if in != nil && in.Kind.IsTemporal() {
			return in
		}
		return timestampType(record.Millis)
	}
	return &each{call: c, result: result, apply: func(_ *Scope, v, pattern, zone record.Value) (record.Value, error) {
		if v.Kind().IsTemporal() {
			return v, nil
		}
		p, z, err := d.of(pattern, zone)
		if err != nil {
			return v, err
		}
		if v.Kind() != record.String {
			return v, wrongKind(v, "text (toTimestamp() reads numbers)")
		}
		t, err := p.Parse(v.Str(), z)
		return record.TimestampValue(t.UnixMilli(), record.Millis), err
	}}, nil
}

func timestampType(unit record.Unit) *record.Schema {
	return &record.Schema{Kind: record.Timestamp, Unit: unit}
}

// An epochUnit says how toTimestamp() stores a count: in one of the units that every format has.
type epochUnit struct {
	stored record.Unit
	power  int64 // of ten
	factor int64
}

var epochUnits = map[string]epochUnit{
	"days":    {record.Millis, 0, 24 * 60 * 60 * 1000},
	"seconds": {record.Millis, 3, 1},
	"millis":  {record.Millis, 0, 1}, "milliseconds": {record.Millis, 0, 1},
	"micros": {record.Micros, 0, 1}, "microseconds": {record.Micros, 0, 1},
	"nanos": {record.Nanos, 0, 1}, "nanoseconds": {record.Nanos, 0, 1},
}

func findEpochUnit(name string) (epochUnit, error) {
	unit, ok := epochUnits[strings.ToLower(name)]
	if !ok {
		return unit, fmt.Errorf("unknown unit %s; use seconds, millis, micros, nanos or days", strconv.Quote(name))
	}
	return unit, nil
}

func buildToTimestamp(c *call) (node, error) {
	units := newSetting(c, 1, "unit", findEpochUnit)
	if units.err != nil {
		return nil, units.err
	}
	result := func(in *record.Schema) *record.Schema {
		switch {
		case in != nil && in.Kind.IsTemporal():
			return in
		case units.isFixed:
			return timestampType(units.fixed.stored)
		default:
			return nil
		}
	}
	return &each{call: c, result: result, apply: func(_ *Scope, v, name, _ record.Value) (record.Value, error) {
		unit, err := units.of(name)
		if err != nil || v.Kind().IsTemporal() { // a schema that knows the unit is right
			return v, err
		}
		n, ok := asNumber(v)
		if !ok {
			return v, fmt.Errorf("cannot read this %s as a number", v.Kind())
		}
		count, err := scaled(n, unit.power)
		if err == nil && count*unit.factor/unit.factor != count {
			err = errOutOfRange
		}
		return record.TimestampValue(count*unit.factor, unit.stored), err
	}}, nil
}
