package format

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/linkedin/goavro/v2"

	"partitioner/codec/avro"
	"partitioner/codec/json"
	"partitioner/config"
	"partitioner/internal/must"
	"partitioner/record"
)

func newFormat(name config.Format, compression string) *Format {
	return must.Get(New(&config.Destination{Format: name, Compression: compression}, "", 1<<20))
}

func parseLines(lines string) (values []record.Value) {
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		values = append(values, must.Get(json.Parse(new(record.Arena), []byte(line))))
	}
	return values
}

// fileOf writes values in blocks of three, of which every other is packed, as a sink under pressure would.
func fileOf(t testing.TB, layout Layout, values []record.Value) []byte {
	t.Helper()
	var blocks []Block
	for i, v := range values {
		if i%3 == 0 {
			blocks = append(blocks, Block{})
		}
		last := &blocks[len(blocks)-1]
		var err error
		if last.Data, err = layout.AppendRow(last.Data, v); err != nil {
			t.Fatalf("record %d: %v", i, err)
		}
		last.Rows++
	}
	if packer, ok := layout.(Packer); ok {
		for i := 1; i < len(blocks); i += 2 {
			blocks[i] = Block{Data: packer.Pack(nil, blocks[i]), Rows: blocks[i].Rows, Packed: true}
		}
	}
	var file bytes.Buffer
	if err := layout.Write(&file, blocksOf(blocks)); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func blocksOf(blocks []Block) Blocks {
	return func(visit func(Block) error) error {
		for _, block := range blocks {
			if err := visit(block); err != nil {
				return err
			}
		}
		return nil
	}
}

func counted(n int) (lines string) {
	for i := range n {
		lines += fmt.Sprintf(`{"n":%d}`+"\n", i)
	}
	return lines
}

func TestEveryCompressionReadsBack(t *testing.T) {
	lines := counted(20)
	schema := must.Get(avro.Parse(`{"type":"record","name":"R","fields":[{"name":"n","type":"long"}]}`))
	for name, known := range compressions {
		for _, c := range known {
			t.Run(string(name)+"/"+string(c), func(t *testing.T) {
				file := fileOf(t, newFormat(name, string(c)).Layout(schema), parseLines(lines))
				var got string
				switch name {
				case config.FormatParquet:
					got = jsonLines(readParquet(t, file))
				case config.FormatAvro:
					got = jsonLines(readContainer(t, file))
				default:
					got = decompressed(c, file)
				}
				want := lines
				if name == config.FormatCSV {
					want = "n\n" + strings.NewReplacer(`{"n":`, "", "}", "").Replace(lines)
				}
				if got != want {
					t.Errorf("got %q", got)
				}
			})
		}
	}
}

func decompressed(c compression, file []byte) string {
	switch c {
	case withGzip:
		return string(must.Get(io.ReadAll(must.Get(gzip.NewReader(bytes.NewReader(file))))))
	case withZstd:
		return string(must.Get(must.Get(zstd.NewReader(nil)).DecodeAll(file, nil)))
	default:
		return string(file)
	}
}

func jsonLines(values []record.Value) string {
	var text []byte
	for _, v := range values {
		text = must.Get(appendJSONLine(text, v))
	}
	return string(text)
}

func readContainer(t testing.TB, file []byte) (values []record.Value) {
	t.Helper()
	container := must.Get(avro.ReadContainer(bytes.NewReader(file)))
	decoder := avro.NewDecoder(container.Schema)
	for {
		row, err := container.Next()
		if errors.Is(err, io.EOF) {
			return values
		}
		values = must.Get(decoder.Decode(values, new(record.Arena), bytes.Clone(must.Get(row, err))))
	}
}

func TestGoavroReadsAContainer(t *testing.T) {
	file := fileOf(t, newFormat(config.FormatAvro, "").Layout(nil), parseLines(counted(10)))
	reader := must.Get(goavro.NewOCFReader(bytes.NewReader(file)))
	var got []string
	for reader.Scan() {
		got = append(got, fmt.Sprint(must.Get(reader.Read())))
	}
	if len(got) != 10 || got[9] != "map[n:map[long:9]]" || reader.CompressionName() != "snappy" {
		t.Errorf("got %q, %v", got, reader.Err())
	}
}

func TestCSVHasEveryFieldAndNoFormula(t *testing.T) {
	file := fileOf(t, newFormat(config.FormatCSV, "").Layout(nil), parseLines(`
{"id":"007","p":1.10}
{"p":123456789012345678901234,"=cmd":"=1+1","tags":["a"]}
7`))
	want := "id,p,'=cmd,tags,value\n007,1.10,,,\n" + `,123456789012345678901234,'=1+1,"[""a""]",` + "\n,,,,7\n"
	if string(file) != want {
		t.Errorf("got\n%s", file)
	}
}

func TestEqualSchemasShareALayout(t *testing.T) {
	const text = `{"type":"record","name":"R","fields":[{"name":"n","type":"%s"}]}`
	one, same, other := must.Get(avro.Parse(fmt.Sprintf(text, "int"))), must.Get(avro.Parse(fmt.Sprintf(text, "int"))), must.Get(avro.Parse(fmt.Sprintf(text, "long")))
	for name, separate := range map[config.Format]bool{"parquet": true, "avro": true, "jsonl": false, "csv": false} {
		f := newFormat(name, "")
		if f.Layout(one) != f.Layout(same) || (f.Layout(one) != f.Layout(other)) != separate {
			t.Errorf("%s groups its schemas wrongly", name)
		}
	}
}

func TestAnImposedSchemaHoldsForText(t *testing.T) {
	to := &config.Destination{Format: config.FormatJSONLines, Schema: &config.SchemaRef{}}
	schema := must.Get(avro.Parse(`{"type":"record","name":"R","fields":[{"name":"n","type":"long"},{"name":"s","type":"string","default":"x"}]}`))
	layout := must.Get(New(to, "", 0)).Layout(schema)
	if got := string(fileOf(t, layout, parseLines(`{"n":1}`))); got != `{"n":1,"s":"x"}`+"\n" {
		t.Errorf("got %s", got)
	}
	if _, err := layout.AppendRow(nil, parseLines(`{"n":"one"}`)[0]); err == nil {
		t.Error("a string passed for a long")
	}
}
