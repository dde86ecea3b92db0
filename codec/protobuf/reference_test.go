package protobuf

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"partitioner/record"
)

func parse(t testing.TB, text string, references map[string]string) *Message {
	t.Helper()
	file, err := Parse(text, references)
	if err != nil {
		t.Fatal(err)
	}
	m, err := file.Message(nil)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func everything(t testing.TB) *Message {
	t.Helper()
	read := func(name string) string {
		text, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	return parse(t, read("everything.proto"), map[string]string{"legacy.proto": read("legacy.proto")})
}

func decode(t testing.TB, m *Message, arena *record.Arena, data []byte) record.Value {
	t.Helper()
	rows, err := m.Decode(nil, arena, data)
	if err != nil {
		t.Fatalf("decoding %x: %v", data, err)
	}
	return rows[0]
}

func unmarshal(t testing.TB, m *Message, data []byte) *dynamicpb.Message {
	t.Helper()
	message := dynamicpb.NewMessage(m.descriptor)
	if err := proto.Unmarshal(data, message); err != nil {
		t.Fatalf("the reference cannot read %x: %v", data, err)
	}
	return message
}

func marshal(t testing.TB, message proto.Message) []byte {
	t.Helper()
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(message)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// fromJSON has the reference library encode a message.
func fromJSON(t testing.TB, m *Message, text string) []byte {
	t.Helper()
	message := dynamicpb.NewMessage(m.descriptor)
	if err := protojson.Unmarshal([]byte(text), message); err != nil {
		t.Fatal(err)
	}
	return marshal(t, message)
}

// A generator makes messages that use what the wire format allows, and no serializer does:
// fields in any order and repeated, packs that are split, and fields that the schema lacks.
type generator struct {
	*rand.Rand
	unknown bool
}

func (g generator) message(d protoreflect.MessageDescriptor, depth int) (data []byte) {
	switch d.Name() {
	case "Timestamp", "Duration":
		data = protowire.AppendVarint([]byte{1 << 3}, g.Uint64N(1<<g.IntN(38)))
		return protowire.AppendVarint(append(data, 2<<3), []uint64{0, 5e8, 1000, g.Uint64N(1e9)}[g.IntN(4)])
	case "Value":
		depth++
	}
	for range g.IntN(2 + 40>>min(2*depth, 7)) {
		f := d.Fields().Get(g.IntN(d.Fields().Len()))
		if f.Message() != nil && depth > 4 {
			continue
		}
		data = g.field(data, f, depth)
		if g.unknown && g.IntN(10) == 0 && !d.IsMapEntry() {
			data = protowire.AppendString(protowire.AppendTag(data, 99, protowire.BytesType), "new")
		}
	}
	return data
}

func (g generator) field(data []byte, f protoreflect.FieldDescriptor, depth int) []byte {
	wire := wireTypeOf(f.Kind())
	switch {
	case wire == protowire.StartGroupType:
		data = append(protowire.AppendTag(data, f.Number(), wire), g.message(f.Message(), depth+1)...)
		return protowire.AppendTag(data, f.Number(), protowire.EndGroupType)
	case f.IsMap():
		return protowire.AppendBytes(protowire.AppendTag(data, f.Number(), wire), g.message(f.Message(), max(depth, 2)))
	case f.Message() != nil:
		return protowire.AppendBytes(protowire.AppendTag(data, f.Number(), wire), g.message(f.Message(), depth+1))
	case wire == protowire.BytesType:
		texts := []string{"", "a", "b", "Zoë", "a text of more than sixteen bytes", "sixteen, with ë"}
		return protowire.AppendString(protowire.AppendTag(data, f.Number(), wire), texts[g.IntN(len(texts))])
	case f.IsList() && g.IntN(2) == 0:
		var pack []byte
		for range g.IntN(4) {
			pack = g.number(pack, f)
		}
		return protowire.AppendBytes(protowire.AppendTag(data, f.Number(), protowire.BytesType), pack)
	default:
		return g.number(protowire.AppendTag(data, f.Number(), wire), f)
	}
}

func (g generator) number(data []byte, f protoreflect.FieldDescriptor) []byte {
	bits := []uint64{0, 1, 2, math.MaxUint64, 1 << 63, g.Uint64() >> g.IntN(64)}[g.IntN(6)]
	switch f.Kind() {
	case protoreflect.FloatKind:
		bits = uint64(math.Float32bits(float32(g.NormFloat64())))
	case protoreflect.DoubleKind:
		bits = math.Float64bits(g.NormFloat64())
	case protoreflect.EnumKind:
		if f.Enum().Name() == "NullValue" {
			bits = 0
		}
	}
	switch wireTypeOf(f.Kind()) {
	case protowire.Fixed32Type:
		return protowire.AppendFixed32(data, uint32(bits))
	case protowire.Fixed64Type:
		return protowire.AppendFixed64(data, bits)
	default:
		return protowire.AppendVarint(data, bits)
	}
}

// ours renders a value, and checks on the way that Child agrees with Next.
func ours(t testing.TB, v record.Value) string {
	switch v.Kind() {
	case record.Null:
		return "null"
	case record.Float, record.Double:
		return fmt.Sprint(v.Float())
	case record.Bytes:
		return v.Str()
	case record.Timestamp:
		return v.Time().Format(instant)
	}
	if v.Kind().IsScalar() {
		return string(v.AppendText(nil))
	}
	var children []string
	for name, child := range v.Children() {
		if again, ok := v.Child(name); v.Kind().IsNamed() && (!ok || again.Kind() != child.Kind() || again.Int() != child.Int()) {
			t.Fatalf("Child(%q) differs from what Next gave", name)
		}
		children = append(children, name+":"+ours(t, child))
	}
	if v.Kind() == record.Map {
		slices.Sort(children)
	}
	return fmt.Sprint(children)
}

const instant = "2006-01-02T15:04:05.000000000Z"

// theirs renders what the reference library has read, as ours should.
func theirs(m protoreflect.Message) string {
	fields := m.Descriptor().Fields()
	switch m.Descriptor().Name() {
	case "Timestamp":
		if _, err := protojson.Marshal(m.Interface()); err == nil {
			return time.Unix(m.Get(fields.Get(0)).Int(), m.Get(fields.Get(1)).Int()).UTC().Format(instant)
		}
	case "Duration":
		var text string
		if quoted, err := protojson.Marshal(m.Interface()); err == nil && json.Unmarshal(quoted, &text) == nil {
			return text
		}
	case "UInt64Value", "StringValue", "Struct", "ListValue":
		return theirField(m, fields.Get(0))
	case "Value":
		if set := m.WhichOneof(m.Descriptor().Oneofs().Get(0)); set != nil && set.Index() > 0 {
			return theirField(m, set)
		}
		return "null"
	}
	var children []string
	for i := range fields.Len() {
		children = append(children, string(fields.Get(i).Name())+":"+theirField(m, fields.Get(i)))
	}
	return fmt.Sprint(children)
}

func theirField(m protoreflect.Message, f protoreflect.FieldDescriptor) string {
	var children []string
	switch v := m.Get(f); {
	case f.IsMap():
		v.Map().Range(func(key protoreflect.MapKey, value protoreflect.Value) bool {
			children = append(children, key.String()+":"+theirValue(f.MapValue(), value))
			return true
		})
		slices.Sort(children)
	case f.IsList():
		for i := range v.List().Len() {
			children = append(children, ":"+theirValue(f, v.List().Get(i)))
		}
	case f.HasPresence() && !m.Has(f) && !f.HasDefault():
		return "null"
	default:
		return theirValue(f, v)
	}
	return fmt.Sprint(children)
}

func theirValue(f protoreflect.FieldDescriptor, v protoreflect.Value) string {
	switch {
	case f.Message() != nil:
		return theirs(v.Message())
	case f.Enum() != nil:
		if symbol := f.Enum().Values().ByNumber(v.Enum()); symbol != nil {
			return string(symbol.Name())
		}
		return strconv.Itoa(int(v.Enum()))
	case f.Kind() == protoreflect.BytesKind:
		return string(v.Bytes())
	case f.Kind() == protoreflect.FloatKind:
		return fmt.Sprint(v.Float())
	default:
		return v.String()
	}
}
