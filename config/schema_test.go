package config_test

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"partitioner/config"
)

func TestCommittedSchemaIsCurrent(t *testing.T) {
	golden(t, "partitioner.schema.json", string(config.JSONSchema()))
}

func TestSchemaAgreesWithTheLoader(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("config.json", parseJSON(t, config.JSONSchema())); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("config.json")
	full, err := os.ReadFile("testdata/full.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for text, valid := range map[string]bool{
		string(full):                    true,
		to("topic: a\nhash: ${env:H}"):  true,
		to("topik: a"):                  false,
		to("topic: a\nhash: md5"):       false,
		step("split: {null_safe: yes}"): false,
	} {
		var document any
		if err := yaml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		encoded, err := json.Marshal(document)
		if err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(parseJSON(t, encoded)); (err == nil) != valid {
			t.Errorf("%s\nvalid: %t, but got: %v", text, valid, err)
		}
	}
}

func parseJSON(t *testing.T, text []byte) any {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return value
}
