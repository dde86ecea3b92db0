package protobuf

import (
	"cmp"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"partitioner/codec/json"
	"partitioner/internal/exact"
	"partitioner/record"
)

// A view shows a well-known message as the value that it stands for.
// A message that stands for none, such as a date in month 13, reads as a record of its fields.
type view struct {
	// kinds are those of the fields numbered 1, 2, 3...: a message that has only the name gets no view.
	kinds  []protoreflect.Kind
	schema *record.Schema
	read   func(occurrence) (record.Value, bool)
	write  func(w *writer, dst []byte, m *message, v record.Value) []byte
	// anyShape says that a record is written through the view too, and not as the message's own fields.
	anyShape bool
}

func viewOf(d protoreflect.MessageDescriptor) *view {
	var kinds []protoreflect.Kind
	for i := range d.Fields().Len() {
		if d.Fields().Get(i).Number() != protoreflect.FieldNumber(i+1) {
			return nil
		}
		kinds = append(kinds, d.Fields().Get(i).Kind())
	}
	if v := viewNamed(d.FullName()); v != nil && slices.Equal(v.kinds, kinds) {
		return v
	}
	return nil
}

var wrapped = map[protoreflect.FullName]protoreflect.Kind{
	"google.protobuf.DoubleValue": protoreflect.DoubleKind, "google.protobuf.FloatValue": protoreflect.FloatKind,
	"google.protobuf.Int64Value": protoreflect.Int64Kind, "google.protobuf.UInt64Value": protoreflect.Uint64Kind,
	"google.protobuf.Int32Value": protoreflect.Int32Kind, "google.protobuf.UInt32Value": protoreflect.Uint32Kind,
	"google.protobuf.BoolValue": protoreflect.BoolKind, "google.protobuf.StringValue": protoreflect.StringKind,
	"google.protobuf.BytesValue": protoreflect.BytesKind,
}

func viewNamed(name protoreflect.FullName) *view {
	const int32Kind, int64Kind, messageKind = protoreflect.Int32Kind, protoreflect.Int64Kind, protoreflect.MessageKind
	if kind, ok := wrapped[name]; ok {
		return wrapper(kind, scalarSchema(kind))
	}
	switch name {
	case "google.protobuf.Struct":
		return wrapper(messageKind, &record.Schema{Kind: record.Map})
	case "google.protobuf.ListValue":
		return wrapper(messageKind, &record.Schema{Kind: record.List})
	case "google.protobuf.Value":
		return &view{read: readValue, write: writeValue, anyShape: true, kinds: []protoreflect.Kind{
			protoreflect.EnumKind, protoreflect.DoubleKind, protoreflect.StringKind, protoreflect.BoolKind, messageKind, messageKind,
		}}
	case "google.protobuf.Timestamp":
		return numbered(&record.Schema{Kind: record.Timestamp, Unit: record.Nanos}, readTimestamp, timestampParts, int64Kind, int32Kind)
	case "google.protobuf.Duration":
		return numbered(&record.Schema{Kind: record.String}, readDuration, durationParts, int64Kind, int32Kind)
	case "google.type.Date":
		return numbered(&record.Schema{Kind: record.Date, Unit: record.Days}, readDate, dateParts, int32Kind, int32Kind, int32Kind)
	case "google.type.TimeOfDay":
		return numbered(&record.Schema{Kind: record.Time, Unit: record.Micros}, readTimeOfDay, timeOfDayParts, int32Kind, int32Kind, int32Kind, int32Kind)
	case "google.type.Decimal":
		return &view{kinds: []protoreflect.Kind{protoreflect.StringKind}, schema: &record.Schema{Kind: record.Decimal}, read: readDecimalText, write: writeDecimalText}
	case "confluent.type.Decimal":
		kinds := []protoreflect.Kind{protoreflect.BytesKind, protoreflect.Uint32Kind, int32Kind}
		return &view{kinds: kinds, schema: &record.Schema{Kind: record.Decimal}, read: readScaledDecimal, write: writeScaledDecimal}
	}
	return nil
}

// wrapper shows a message as its only field.
func wrapper(kind protoreflect.Kind, schema *record.Schema) *view {
	return &view{
		kinds: []protoreflect.Kind{kind}, schema: schema, anyShape: !schema.Kind.IsScalar(),
		read: func(o occurrence) (record.Value, bool) { return o.get(0), true },
		write: func(w *writer, dst []byte, m *message, v record.Value) []byte {
			if v.IsNull() {
				w.refuse(m.name, v, exact.WrongKind)
			}
			return w.field(dst, m.fields[0], v)
		},
	}
}

// The ranks of the fields of google.protobuf.Value.
const (
	nullMember = iota
	numberMember
	stringMember
	boolMember
	structMember
	listMember
)

func readValue(o occurrence) (record.Value, bool) {
	for member := numberMember; member <= listMember; member++ {
		if v := o.get(member); !v.IsNull() {
			return v, true
		}
	}
	return record.Value{}, true
}

func writeValue(w *writer, dst []byte, m *message, v record.Value) []byte {
	member := stringMember
	switch kind := v.Kind(); {
	case kind == record.Null:
		member, v = nullMember, record.IntValue(0)
	case kind.IsNumber():
		member = numberMember
	case kind == record.Bool:
		member = boolMember
	case kind == record.List:
		member = listMember
	case kind.IsNamed():
		member = structMember
	case kind == record.Bytes:
		v = record.StringValue(string(v.AppendText(nil)))
	}
	return w.tagged(dst, m.fields[member], v)
}

func readDecimalText(o occurrence) (record.Value, bool) {
	text := o.get(0)
	if number, err := json.Parse(o.doc.Arena, text.Bytes()); err == nil && number.Kind().IsNumber() {
		return record.DecimalValue(strings.TrimSpace(text.Str())), true
	}
	// The type also allows a plus, a bare point, and the empty text for zero.
	var room, unscaled exact.Room
	n, why := exact.NumberOf(&room, record.StringValue(cmp.Or(text.Str(), "0")))
	if digits, _ := n.PrecisionAt(n.Scale); why != exact.Fits || digits > exact.MaxDecimalDigits {
		return record.Value{}, false
	}
	return decimal(o.doc.Arena, n.AppendUnscaled(unscaled[:0], n.Scale), n.Scale), true
}

func writeDecimalText(w *writer, dst []byte, m *message, v record.Value) []byte {
	var room exact.Room
	_, why := exact.NumberOf(&room, v)
	w.refuse(m.name, v, why)
	return w.tagged(dst, m.fields[0], v)
}

func readScaledDecimal(o occurrence) (record.Value, bool) {
	unscaled := o.get(0).Bytes()
	if len(unscaled) > exact.MaxDecimalBytes {
		return record.Value{}, false
	}
	return decimal(o.doc.Arena, unscaled, int(o.get(2).Int())), true
}

func decimal(arena *record.Arena, unscaled []byte, scale int) record.Value {
	return record.DecimalValue(arena.KeepString(exact.AppendDecimalText(arena.Buffer(), unscaled, scale)))
}

func writeScaledDecimal(w *writer, dst []byte, m *message, v record.Value) []byte {
	var room exact.Room
	n, why := exact.NumberOf(&room, v)
	digits, _ := n.PrecisionAt(n.Scale)
	if w.refuse(m.name, v, cmp.Or(why, exact.Unless(digits <= exact.MaxDecimalDigits, exact.OutOfRange))); w.why != "" {
		return dst
	}
	dst = protowire.AppendTag(dst, m.fields[0].number, protowire.BytesType)
	dst = setLength(n.AppendUnscaled(append(dst, 0), n.Scale), len(dst))
	dst = w.field(dst, m.fields[1], record.IntValue(int64(digits)))
	return w.field(dst, m.fields[2], record.IntValue(int64(n.Scale)))
}
