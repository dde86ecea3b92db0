package serde

import "errors"

func parseProtobuf(*Definition, map[string]string) (schemaFile, error) {
	return nil, errors.New("protobuf is not wired in yet")
}
