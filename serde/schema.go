package serde

import (
	"errors"

	"github.com/twmb/franz-go/pkg/sr"

	"partitioner/codec"
	"partitioner/codec/avro"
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
			decoder: schema, encoder: schema, holds: schema.Holds,
		}}, nil
	default:
		schema, err := avro.Parse(text, inOrder...)
		if err != nil {
			return nil, err
		}
		return singleSchema{avroSchema(definition, schema)}, nil
	}
}

func avroSchema(definition *Definition, schema *record.Schema) *framedSchema {
	return &framedSchema{
		format: config.FormatAvro, definition: definition, name: schema.Name,
		decoder: avro.NewDecoder(schema), encoder: avro.NewEncoder(schema),
	}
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
	derived := avroSchema(&Definition{Schema: sr.Schema{Schema: text}}, parsed)
	derived.encoder = avro.NewEncoder(schema)
	return derived, nil
}

type singleSchema struct{ schema *framedSchema }

func (s singleSchema) format() config.Format               { return s.schema.format }
func (s singleSchema) at([]int) (*framedSchema, error)     { return s.schema, nil }
func (s singleSchema) named(string) (*framedSchema, error) { return s.schema, nil }
