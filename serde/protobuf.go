package serde

import (
	"fmt"

	"partitioner/codec/protobuf"
	"partitioner/config"
	"partitioner/record"
)

func parseProtobuf(definition *Definition, imports map[string]string) (schemaFile, error) {
	file, err := protobuf.Parse(definition.Schema.Schema, imports)
	return protobufFile{file, definition}, err
}

type protobufFile struct {
	*protobuf.File
	definition *Definition
}

func (protobufFile) format() config.Format { return config.FormatProtobuf }

func (f protobufFile) at(indexes []int) (*framedSchema, error) { return f.framed(f.Message(indexes)) }

func (f protobufFile) named(message string) (*framedSchema, error) {
	if message == "" {
		return f.at([]int{0})
	}
	return f.framed(f.Named(message))
}

func (f protobufFile) framed(message *protobuf.Message, err error) (*framedSchema, error) {
	if err != nil {
		return nil, err
	}
	own := message.Schema()
	return &framedSchema{
		format: config.FormatProtobuf, definition: f.definition, name: message.Name(), indexes: message.Indexes(),
		decoder: message, encoder: message,
		holds: func(edited *record.Schema) error {
			if edited != nil && edited.Kind != own.Kind {
				return fmt.Errorf("the record has become a %s", edited.Kind)
			}
			if edited != nil && edited.Name != "" && edited.Name != own.Name {
				return fmt.Errorf("the record has become a %s", edited.Name) // whose fields may share their names by chance
			}
			return record.WalkPairs(own, edited, func(path string, own, edited *record.Schema) error {
				if added := edited.FieldsNotIn(own); len(added) > 0 {
					return fmt.Errorf("it has no field %s/%s", path, added[0])
				}
				return nil
			})
		},
	}, nil
}
