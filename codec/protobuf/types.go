package protobuf

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"partitioner/record"
)

// types holds the messages of one File, compiled. It is the record.Reader of their values.
type types struct {
	fields   []*field // by id
	messages map[protoreflect.FullName]*message
	enums    map[protoreflect.FullName]*enum
}

func newTypes() *types {
	return &types{messages: map[protoreflect.FullName]*message{}, enums: map[protoreflect.FullName]*enum{}}
}

type message struct {
	name     string
	declared []*field
	fields   []*field // by number, which is also the order of their ids
	byName   map[string]*field
	byJSON   map[string]*field
	// rules is indexed by tag, for those that take at most two bytes.
	rules  []rule
	oneofs int
	view   *view // of a well-known type
	record *record.Schema
}

type field struct {
	id     uint32
	rank   int // in message.fields
	name   string
	number protowire.Number
	kind   protoreflect.Kind
	wire   protowire.Type

	repeated, packed, isMap bool
	presence, required      bool
	checkUTF8               bool
	oneof                   int // counted from 1
	message                 *message
	enum                    *enum

	// schema describes one value, and whole the field: a list or map of them, or else the same.
	schema, whole *record.Schema
	// unset is what the field reads as when no bytes hold it. It belongs to the document unsetIn, by which an encoder knows it.
	unset   record.Value
	unsetIn record.Document
}

type enum struct {
	names   map[int32]string
	numbers map[string]int32
	closed  bool
	schema  *record.Schema
}

// root returns a field that stands for a whole encoded message, so that it is read like any nested one.
func (t *types) root(d protoreflect.MessageDescriptor) *field {
	f := &field{kind: protoreflect.MessageKind, wire: protowire.BytesType, message: t.message(d)}
	f.id, t.fields = uint32(len(t.fields)), append(t.fields, f)
	f.schema = f.message.schema()
	f.whole = f.schema
	return f
}

func (t *types) message(d protoreflect.MessageDescriptor) *message {
	if m, ok := t.messages[d.FullName()]; ok {
		return m
	}
	m := &message{name: string(d.FullName()), byName: map[string]*field{}, byJSON: map[string]*field{}, view: viewOf(d)}
	m.record = &record.Schema{Kind: record.Record, Name: m.name}
	t.messages[d.FullName()] = m
	for i := range d.Fields().Len() {
		fd := d.Fields().Get(i)
		f := newField(fd)
		m.oneofs = max(m.oneofs, f.oneof)
		m.declared, m.byName[f.name], m.byJSON[fd.JSONName()] = append(m.declared, f), f, f
	}
	m.fields = slices.SortedFunc(slices.Values(m.declared), func(a, b *field) int { return cmp.Compare(a.number, b.number) })
	for rank, f := range m.fields {
		f.id, f.rank, t.fields = uint32(len(t.fields)), rank, append(t.fields, f)
	}
	// Only now may other messages take ids.
	for i, f := range m.declared {
		t.link(f, d.Fields().Get(i))
		m.record.Fields = append(m.record.Fields, f.described())
	}
	m.compileRules()
	return m
}

func newField(d protoreflect.FieldDescriptor) *field {
	f := &field{
		name: string(d.Name()), number: d.Number(), kind: d.Kind(), wire: wireTypeOf(d.Kind()),
		repeated: d.Cardinality() == protoreflect.Repeated, packed: d.IsPacked(), isMap: d.IsMap(),
		presence: d.HasPresence(), required: d.Cardinality() == protoreflect.Required,
		checkUTF8: d.Kind() == protoreflect.StringKind && d.Syntax() != protoreflect.Proto2,
	}
	if oneof := d.ContainingOneof(); oneof != nil && oneof.Fields().Len() > 1 {
		f.oneof = oneof.Index() + 1
	}
	return f
}

func wireTypeOf(kind protoreflect.Kind) protowire.Type {
	switch kind {
	case protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind, protoreflect.FloatKind:
		return protowire.Fixed32Type
	case protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind, protoreflect.DoubleKind:
		return protowire.Fixed64Type
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.MessageKind:
		return protowire.BytesType
	case protoreflect.GroupKind:
		return protowire.StartGroupType
	default:
		return protowire.VarintType
	}
}

// link gives a field its type, which may lead back to the message that it is in.
func (t *types) link(f *field, d protoreflect.FieldDescriptor) {
	switch {
	case d.Message() != nil:
		f.message = t.message(d.Message())
		f.schema = f.message.schema()
	case d.Enum() != nil:
		f.enum = t.enum(d.Enum())
		f.schema = f.enum.schema
	default:
		f.schema = scalarSchema(f.kind)
	}
	f.whole, f.unsetIn.Reader = f.schema, unsetReader{f}
	switch {
	case f.isMap:
		f.whole = &record.Schema{Kind: record.Map, Elem: f.message.fields[1].schema}
		f.unset = f.unsetIn.Container(record.Map, 0, nil)
	case f.repeated:
		f.whole = &record.Schema{Kind: record.List, Elem: f.schema}
		f.unset = f.unsetIn.Container(record.List, 0, nil)
	case f.message != nil:
	case !f.presence || d.HasDefault() || d.ContainingMessage().IsMapEntry():
		if d.ContainingOneof() == nil {
			f.unset = f.unsetIn.At(0, f.defaultOf(d))
		}
	}
}

func (t *types) enum(d protoreflect.EnumDescriptor) *enum {
	if e, ok := t.enums[d.FullName()]; ok {
		return e
	}
	e := &enum{names: map[int32]string{}, numbers: map[string]int32{}, closed: d.IsClosed()}
	e.schema = &record.Schema{Kind: record.String, Name: string(d.FullName())}
	for i := range d.Values().Len() {
		name, number := string(d.Values().Get(i).Name()), int32(d.Values().Get(i).Number())
		if _, alias := e.names[number]; !alias {
			e.names[number], e.schema.Symbols = name, append(e.schema.Symbols, name)
		}
		e.numbers[name] = number
	}
	t.enums[d.FullName()] = e
	return e
}

// schema returns what the message reads as.
func (m *message) schema() *record.Schema {
	if m.view != nil {
		return m.view.schema
	}
	return m.record
}

func (f *field) described() record.Field {
	if f.unset.IsNull() {
		return record.OptionalField(f.name, f.whole)
	}
	return record.Field{Name: f.name, Type: f.whole}
}

// An unsetReader opens the empty list or map that an unset field reads as.
type unsetReader struct{ field *field }

func (unsetReader) Child(record.Value, string) (record.Value, bool) { return record.Value{}, false }

func (unsetReader) Next(record.Value, record.Cursor) (string, record.Value, record.Cursor) {
	return "", record.Value{}, 0
}

func (r unsetReader) Schema(record.Value) *record.Schema { return r.field.whole }
