package codec_test

import (
	"cmp"
	"testing"

	"github.com/linkedin/goavro/v2"

	"partitioner/codec"
	"partitioner/codec/avro"
	"partitioner/codec/csv"
	"partitioner/codec/grok"
	"partitioner/codec/json"
	"partitioner/codec/protobuf"
	"partitioner/internal/must"
	"partitioner/record"
)

const parcelProto = `syntax = "proto3";
package post;
import "google/protobuf/timestamp.proto";
message Parcel {
  enum State { UNKNOWN = 0; SENT = 1; }
  uint64 id = 1;
  State state = 2;
  google.protobuf.Timestamp sent_at = 3;
  map<string, float> weights = 4;
  repeated Parcel contents = 5;
  oneof to { string locker = 6; bytes code = 7; }
}`

func TestEveryFormatBecomesAvro(t *testing.T) {
	parcels := must.Get(must.Get(protobuf.Parse(parcelProto, nil)).Named("post.Parcel"))
	parcel := must.Get(parcels.Append(nil, must.Get(json.Parse(new(record.Arena), []byte(
		`{"id":18446744073709551615,"state":"SENT","sent_at":"2024-03-01T00:00:00.000000001Z","weights":{"net":0.1},"contents":[{"code":"AQ=="}],"locker":"7"}`)))))
	rows := must.Get(csv.NewDecoder(csv.Options{Columns: []string{"id", "day", "price", "count"}}))
	const cells = "007,2024-03-01,1.5,\n"

	for name, tc := range map[string]struct {
		from         codec.Decoder
		data         string
		schema, want string // by default, those of the input
	}{
		"protobuf": {from: parcels, data: string(parcel)},
		"grok": {
			from: must.Get(grok.NewDecoder(grok.Options{Expressions: []string{`%{WORD:[req][verb]} %{INT:req.size:int}( %{NUMBER:took:float})?`}})),
			data: "GET 12", want: `{"req":{"verb":"GET","size":12},"took":null,"stackTrace":null}`,
		},
		"csv": {from: rows, data: cells},
		"csv with a schema": {rows, cells,
			`{"type":"record","name":"Sale","fields":[{"name":"count","type":["null","int"]},{"name":"id","type":"string"},
			{"name":"day","type":{"type":"int","logicalType":"date"}},{"name":"price","type":{"type":"bytes","logicalType":"decimal","precision":4,"scale":2}}]}`,
			`{"count":null,"id":"007","day":"2024-03-01","price":1.50}`},
	} {
		t.Run(name, func(t *testing.T) {
			var arena record.Arena
			v := must.Get(tc.from.Decode(nil, &arena, []byte(tc.data)))[0]
			schema, want := tc.from.Schema(), cmp.Or(tc.want, string(must.Get(json.Append(nil, v))))
			if tc.schema != "" {
				schema = must.Get(avro.Parse(tc.schema))
			}
			text, data := must.Get(avro.Text(schema)), must.Get(avro.NewEncoder(schema).Append(nil, v))
			if _, rest, err := must.Get(goavro.NewCodec(text)).NativeFromBinary(data); err != nil || len(rest) > 0 {
				t.Errorf("goavro: %v, with %d bytes left", err, len(rest))
			}
			back := must.Get(avro.NewDecoder(must.Get(avro.Parse(text))).Decode(nil, &arena, data))[0]
			if got := string(must.Get(json.Append(nil, back))); got != want {
				t.Errorf("with %s\n got %s\nwant %s", text, got, want)
			}
		})
	}
}
