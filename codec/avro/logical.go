package avro

import (
	"math"
	"slices"
	"strconv"

	"partitioner/internal/uuid"
	"partitioner/record"
)

// A temporalType is a name for a count of time.
type temporalType struct {
	key, name string
	kind      record.Kind
	unit      record.Unit
	local     bool
}

const (
	logicalKey = "logicalType"
	connectKey = "connect.name"

	connectDecimal       = "org.apache.kafka.connect.data.Decimal"
	variableScaleDecimal = "io.debezium.data.VariableScaleDecimal"
	bigDecimal           = "big-decimal"

	durationSize = 12
)

// The first that matches counts, in both directions.
var temporalTypes = []temporalType{
	{logicalKey, "date", record.Date, record.Days, false},
	{logicalKey, "time-millis", record.Time, record.Millis, false},
	{logicalKey, "time-micros", record.Time, record.Micros, false},
	{logicalKey, "timestamp-millis", record.Timestamp, record.Millis, false},
	{logicalKey, "timestamp-micros", record.Timestamp, record.Micros, false},
	{logicalKey, "timestamp-nanos", record.Timestamp, record.Nanos, false},
	{logicalKey, "local-timestamp-millis", record.Timestamp, record.Millis, true},
	{logicalKey, "local-timestamp-micros", record.Timestamp, record.Micros, true},
	{logicalKey, "local-timestamp-nanos", record.Timestamp, record.Nanos, true},
	{connectKey, "io.debezium.time.Date", record.Date, record.Days, false},
	{connectKey, "io.debezium.time.Time", record.Time, record.Millis, false},
	{connectKey, "io.debezium.time.MicroTime", record.Time, record.Micros, false},
	{connectKey, "io.debezium.time.NanoTime", record.Time, record.Nanos, false},
	{connectKey, "io.debezium.time.Timestamp", record.Timestamp, record.Millis, false},
	{connectKey, "io.debezium.time.MicroTimestamp", record.Timestamp, record.Micros, false},
	{connectKey, "io.debezium.time.NanoTimestamp", record.Timestamp, record.Nanos, false},
	{connectKey, "org.apache.kafka.connect.data.Date", record.Date, record.Days, false},
	{connectKey, "org.apache.kafka.connect.data.Time", record.Time, record.Millis, false},
	{connectKey, "org.apache.kafka.connect.data.Timestamp", record.Timestamp, record.Millis, false},
}

func (t temporalType) wire() wire {
	if t.kind == record.Date || t.kind == record.Time && t.unit == record.Millis {
		return wireInt
	}
	return wireLong
}

// temporalTypeOf returns the type that holds the values of a temporal schema, from any format.
func temporalTypeOf(s *record.Schema) temporalType {
	unit := s.Unit
	if s.Kind == record.Date {
		unit = record.Days
	} else if unit == record.Seconds || unit == record.Days {
		unit = record.Millis
	}
	return temporalTypes[slices.IndexFunc(temporalTypes, func(t temporalType) bool {
		return t.kind == s.Kind && t.unit == unit && t.local == (s.Local && s.Kind == record.Timestamp)
	})]
}

// applyLogicalType gives s the kind that its declaration names, if that suits what s is made of.
func applyLogicalType(s *record.Schema, declaration record.Value) {
	underlying := wireOf(s)
	for _, t := range temporalTypes {
		if t.wire() == underlying && textOf(child(declaration, t.key)) == t.name {
			s.Kind, s.Unit, s.Local, s.Size = t.kind, t.unit, t.local, 0
			return
		}
	}
	logical, connect := textOf(child(declaration, logicalKey)), textOf(child(declaration, connectKey))
	precision, _ := smallInt(child(declaration, "precision"))
	scale, _ := smallInt(child(declaration, "scale"))
	connectScale, hasConnectScale := smallInt(child(child(declaration, "connect.parameters"), "scale"))
	switch {
	case logical == "decimal" && precision > 0 && scale >= 0 && scale <= precision &&
		(underlying == wireBytes || underlying == wireFixed && precision <= digitsIn(s.Size)):
		s.Kind, s.Precision, s.Scale = record.Decimal, precision, scale
	case connect == connectDecimal && underlying == wireBytes && hasConnectScale:
		s.Kind, s.Scale = record.Decimal, connectScale
	case logical == bigDecimal && underlying == wireBytes,
		(connect == variableScaleDecimal || s.Name == variableScaleDecimal) && isScaleAndValue(s.Fields):
		s.Kind = record.Decimal
	case logical == "uuid" && underlying == wireFixed && s.Size == uuid.Size,
		logical == "duration" && underlying == wireFixed && s.Size == durationSize:
		s.Kind = record.String
	}
}

func digitsIn(size int) int { return int(math.Log10(2) * float64(8*size-1)) }

func isScaleAndValue(fields []record.Field) bool {
	return len(fields) == 2 &&
		fields[0].Name == "scale" && wireOf(fields[0].Type) == wireInt &&
		fields[1].Name == "value" && wireOf(fields[1].Type) == wireBytes
}

// smallInt reads a number that may be quoted, as Connect's parameters are.
func smallInt(v record.Value) (int, bool) {
	n, err := strconv.ParseInt(string(v.AppendText(nil)), 10, 32)
	return int(n), err == nil
}

func isNamed(s *record.Schema, key, name string) bool {
	v, _ := prop(s.Props, key)
	return textOf(v) == name
}

// logicalProps returns the annotations that s needs and lacks, as it does when it comes from another format.
func logicalProps(s *record.Schema) []record.Prop {
	if slices.ContainsFunc(s.Props, func(p record.Prop) bool { return p.Name == logicalKey || p.Name == connectKey }) {
		return nil
	}
	switch {
	case s.Kind.IsTemporal():
		t := temporalTypeOf(s)
		return []record.Prop{{Name: t.key, JSON: strconv.Quote(t.name)}}
	case s.Kind == record.Decimal && s.Precision > 0:
		return []record.Prop{
			{Name: logicalKey, JSON: `"decimal"`},
			{Name: "precision", JSON: strconv.Itoa(s.Precision)},
			{Name: "scale", JSON: strconv.Itoa(s.Scale)},
		}
	default:
		return nil
	}
}
