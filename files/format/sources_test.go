package format

import (
	"strings"
	"testing"

	"partitioner/codec/avro"
	"partitioner/codec/protobuf"
	"partitioner/config"
	"partitioner/internal/avrotest"
	"partitioner/internal/must"
	"partitioner/record"
)

func TestAnyAvroSchemaLandsInEveryFormat(t *testing.T) {
	for seed := range uint64(150) {
		c := avrotest.New(t, seed)
		schema := must.Get(avro.Parse(c.Schema))
		var values []record.Value
		for range 5 {
			data, _ := c.Next()
			values = must.Get(avro.NewDecoder(schema).Decode(values, new(record.Arena), data))
		}
		if got := readContainer(t, fileOf(t, newFormat(config.FormatAvro, "").Layout(schema), values)); jsonLines(got) != jsonLines(values) {
			t.Errorf("seed %d: got %s", seed, jsonLines(got))
		}
		if got := readParquet(t, fileOf(t, newFormat(config.FormatParquet, "").Layout(schema), values)); len(got) != len(values) {
			t.Errorf("seed %d: %d rows of Parquet", seed, len(got))
		}
		fileOf(t, newFormat(config.FormatCSV, "").Layout(schema), values)
	}
}

func TestProtobufLands(t *testing.T) {
	message := must.Get(must.Get(protobuf.Parse(`syntax = "proto3";
		import "google/protobuf/timestamp.proto";
		message M {
			enum E { A = 0; B = 1; }
			message Inner { sint32 n = 1; }
			uint64 big = 1; E e = 2; optional string s = 3; repeated Inner list = 4; map<int32, bool> m = 5;
			google.protobuf.Timestamp at = 6; oneof o { float f = 7; Inner inner = 8; }
		}`, nil)).Named("M"))
	var values []record.Value
	for _, v := range parseLines("{}\n" + `{"big":18446744073709551615,"e":"B","s":"","list":[{"n":-1}],"m":{"1":true},"at":"1970-01-01T00:00:01Z","f":0.5}`) {
		values = must.Get(message.Decode(values, new(record.Arena), must.Get(message.Append(nil, v))))
	}
	file := fileOf(t, newFormat(config.FormatParquet, "").Layout(message.Schema()), values)
	want := `{"big":0,"e":"A","s":null,"list":[],"m":{},"at":null,"f":null,"inner":null}
{"big":18446744073709551615,"e":"B","s":"","list":[{"n":-1}],"m":{"1":true},"at":1000000000,"f":0.5,"inner":null}
`
	if got := jsonLines(readParquet(t, file)); got != want || !strings.Contains(columnsOfFile(file), "big (DECIMAL(20,0))") {
		t.Errorf("got %s in %s", got, columnsOfFile(file))
	}
	got := readContainer(t, fileOf(t, newFormat(config.FormatAvro, "").Layout(message.Schema()), values))
	if !holds(got[0], values[0]) || !holds(got[1], values[1]) {
		t.Errorf("got %s", jsonLines(got))
	}
}
