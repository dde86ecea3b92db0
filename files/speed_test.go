package files

import (
	"fmt"
	"testing"

	"partitioner/codec"
	"partitioner/codec/avro"
	"partitioner/codec/json"
	"partitioner/internal/must"
	"partitioner/internal/testorders"
	"partitioner/record"
	"partitioner/topology"
)

// BenchmarkSink takes one order from its bytes to a published file on local disk. Run it with -cpu 1.
func BenchmarkSink(b *testing.B) {
	schema := must.Get(avro.Parse(testorders.Schema))
	encoder, messages := avro.NewEncoder(schema), map[string][][]byte{}
	for id := range 20_000 {
		v := must.Get(json.Parse(new(record.Arena), []byte(testorders.JSON(id))))
		messages["json"] = append(messages["json"], must.Get(json.AppendCompact(nil, v)))
		messages["avro"] = append(messages["avro"], must.Get(encoder.Append(nil, v)))
	}
	for _, input := range []string{"avro", "json"} {
		decoder, messages := map[string]codec.Decoder{"avro": avro.NewDecoder(schema), "json": json.Decoder{}}[input], messages[input]
		for _, format := range []string{"avro", "jsonl", "parquet", "csv"} {
			b.Run(input+"-to-"+format, func(b *testing.B) {
				k := newKafka(b, "file", "format: "+format, 320<<20)
				r, outputs := k.takeOver(), []topology.Output{{Destination: firstDestination, Schema: decoder.Schema()}}
				var days []string
				for day := range 7 {
					days = append(days, fmt.Sprint(k.directory.URL, "/day=", day))
				}
				var arena record.Arena
				var rows []record.Value
				b.ReportAllocs()
				b.ResetTimer()
				for i := range b.N {
					arena.Reset()
					rows = must.Get(decoder.Decode(rows[:0], &arena, messages[i%len(messages)]))
					outputs[0].Record, outputs[0].Directory = rows[0], days[i%len(days)]
					if err := r.Add(r.position, outputs); err != nil {
						b.Fatal(err)
					}
					r.position++
				}
				r.finish()
			})
		}
	}
}
