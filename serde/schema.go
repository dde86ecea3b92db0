package serde

import (
	"errors"

	"partitioner/codec"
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

type singleSchema struct{ schema *framedSchema }

func (s singleSchema) format() config.Format               { return s.schema.format }
func (s singleSchema) at([]int) (*framedSchema, error)     { return s.schema, nil }
func (s singleSchema) named(string) (*framedSchema, error) { return s.schema, nil }

var errTODO = errors.New("this format is not wired in yet")

func parseSchema(definition *Definition) (schemaFile, error) { return singleSchema{}, errTODO }

func deriveAvro(schema *record.Schema) (*framedSchema, error) { return nil, errTODO }
