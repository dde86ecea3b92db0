package serde

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/sr"

	"partitioner/codec"
	"partitioner/codec/avro"
	"partitioner/codec/json"
	"partitioner/codec/jsonschema"
	"partitioner/config"
	"partitioner/record"
)

// A framedSchema reads and writes the payloads of one registry schema, or for Protobuf of one message in it.
type framedSchema struct {
	format     config.Format
	definition *Definition
	// name is the record's full name, for subjects. It may be empty.
	name    string
	indexes []int
	decoder codec.Decoder
	encoder codec.Encoder
	// converter, if not nil, takes the place of encoder for records that were not read from JSON.
	converter codec.Encoder
	// holds says why no value of an edited schema can be written, if that is so. It is nil for Avro.
	holds func(edited *record.Schema) error
}

// A schemaFile is a parsed Definition. Only Protobuf's hold more than one schema.
type schemaFile interface {
	format() config.Format
	at(indexes []int) (*framedSchema, error)
	// named returns the message of that name, or the first for "".
	named(message string) (*framedSchema, error)
}

func parseSchema(definition *Definition) (schemaFile, error) {
	text := definition.Schema.Schema
	byName, inOrder := map[string]string{}, []string(nil)
	for _, imported := range definition.Imports {
		byName[imported.Name], inOrder = imported.Text, append(inOrder, imported.Text)
	}
	switch definition.Type {
	case sr.TypeProtobuf:
		return parseProtobuf(definition, byName)
	case sr.TypeJSON:
		schema, err := jsonschema.Parse(text, byName)
		if err != nil {
			return nil, err
		}
		return singleSchema{&framedSchema{
			format: config.FormatJSONSchema, definition: definition, name: schema.Title(),
			decoder: schema, encoder: schema, converter: schema.Converter(), holds: schema.Holds,
		}}, nil
	default:
		schema, err := avro.Parse(text, inOrder...)
		if err != nil {
			return nil, err
		}
		return singleSchema{avroSchema(definition, schema, schema)}, nil
	}
}

// unusableJSONSchema still reads and forwards, which need no validator.
func unusableJSONSchema(definition *Definition, why error) schemaFile {
	return singleSchema{&framedSchema{
		format: config.FormatJSONSchema, definition: definition, decoder: json.Decoder{},
		holds: func(*record.Schema) error { return why },
	}}
}

// avroSchema reads with schema, and writes with an equivalent one.
func avroSchema(definition *Definition, schema, equivalent *record.Schema) *framedSchema {
	s := &framedSchema{
		format: config.FormatAvro, definition: definition, name: schema.Name,
		decoder: avro.NewDecoder(schema), encoder: avro.NewEncoder(equivalent),
	}
	if schema.Kind == record.Bytes && schema.Size == 0 {
		bare := bareBytes{s.decoder, s.encoder}
		s.decoder, s.encoder = bare, bare
	}
	return s
}

// bareBytes is the Avro schema "bytes", whose payload Confluent's serializers write without its length.
type bareBytes struct {
	codec.Decoder
	encoder codec.Encoder
}

func (bareBytes) Decode(rows []record.Value, _ *record.Arena, data []byte) ([]record.Value, error) {
	return append(rows, record.BytesValue(data)), nil
}

func (b bareBytes) Append(dst []byte, v record.Value) ([]byte, error) {
	out, err := b.encoder.Append(dst, v)
	if err != nil {
		return dst, err
	}
	_, lengthSize := binary.Varint(out[len(dst):])
	return slices.Delete(out, len(dst), len(dst)+lengthSize), nil
}

// deriveAvro makes a self-contained Avro schema for the records that a schema of any format describes.
func deriveAvro(schema *record.Schema) (*framedSchema, error) {
	if schema == nil {
		return nil, errors.New("the record's type is not known")
	}
	text, err := avro.Text(schema)
	if err != nil {
		return nil, err
	}
	// Parsing proves the text, and gives the names in it. Encoding keeps to the given nodes, whose spans it can copy.
	parsed, err := avro.Parse(text)
	if err != nil {
		return nil, err
	}
	return avroSchema(&Definition{Schema: sr.Schema{Schema: text}}, parsed, schema), nil
}

type singleSchema struct{ schema *framedSchema }

func (s singleSchema) format() config.Format               { return s.schema.format }
func (s singleSchema) at([]int) (*framedSchema, error)     { return s.schema, nil }
func (s singleSchema) named(string) (*framedSchema, error) { return s.schema, nil }
