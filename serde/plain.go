package serde

import (
	"partitioner/codec"
	"partitioner/codec/json"
	"partitioner/config"
)

func openPlain(place config.Place, reading config.Reading) (*Type, config.Problems) {
	return plainType(config.FormatJSON, json.Decoder{}), nil
}

func plainWriter(format config.Format, writing config.Writing, from config.Reading) (*Type, codec.Encoder, error) {
	return plainType(config.FormatJSON, json.Decoder{}), json.Encoder{}, nil
}

var jsonType = plainType(config.FormatJSON, json.Decoder{})
