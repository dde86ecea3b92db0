package integration

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"partitioner/codec/avro"
	"partitioner/codec/json"
	"partitioner/files/store/storetest"
	"partitioner/integration/harness"
	"partitioner/internal/testorders"
	"partitioner/record"
)

const everyTypeSchema = `{"type":"record","name":"Sale","fields":[
{"name":"id","type":"long"},
{"name":"n","type":["null","int"]},
{"name":"price","type":["null",{"type":"bytes","logicalType":"decimal","precision":6,"scale":2}]},
{"name":"at","type":{"type":"long","logicalType":"timestamp-micros"}},
{"name":"on","type":{"type":"int","logicalType":"date"}},
{"name":"status","type":{"type":"enum","name":"Status","symbols":["NEW","PAID"]}},
{"name":"note","type":["string","null"]},
{"name":"ref","type":{"type":"fixed","name":"Ref","size":16,"logicalType":"uuid"}},
{"name":"raw","type":"bytes"},
{"name":"home","type":["null",{"type":"record","name":"Home","fields":[{"name":"city","type":"string"}]}]},
{"name":"lines","type":{"type":"array","items":{"type":"record","name":"Line","fields":[
  {"name":"sku","type":"string"},{"name":"tags","type":{"type":"array","items":["null","string"]}}]}}},
{"name":"labels","type":{"type":"map","values":"double"}}]}`

// registerAvro returns a function that frames JSON as Avro of a schema, and the registry's URL.
func registerAvro(t testing.TB, topic, text string) (frame func(json string) []byte, url string) {
	registry := harness.Registry(t)
	return framer(t, registry, topic, text), registry.URL()
}

// framer registers a topic's Avro schema, and returns what writes JSON as messages of it.
func framer(t testing.TB, registry *srfake.Registry, topic, text string) func(json string) []byte {
	id, _, err := registry.RegisterSchema(topic+"-value", sr.Schema{Schema: text})
	if err != nil {
		t.Fatal(err)
	}
	schema, err := avro.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	encoder, arena := avro.NewEncoder(schema), new(record.Arena)
	return func(value string) (framed []byte) {
		arena.Reset()
		v, err := json.Parse(arena, []byte(value))
		if err == nil {
			framed, err = encoder.Append(binary.BigEndian.AppendUint32([]byte{0}, uint32(id)), v)
		}
		if err != nil {
			t.Fatal(err)
		}
		return framed
	}
}

func TestFilesReadInOtherTools(t *testing.T) {
	python := harness.Env(t, "PARTITIONER_TEST_PYTHON", "name a Python that has duckdb, pyarrow and fastavro")
	onEachStore(t, func(t *testing.T, directory *storetest.Directory) {
		k := harness.SharedKafka(t)
		name := k.Name("readers")
		typed, plain := k.CreateTopic(name+".avro", 1), k.CreateTopic(name+".json", 1)
		frame, registry := registerAvro(t, typed, everyTypeSchema)
		const ref = `"ref":"123e4567-e89b-12d3-a456-426614174000"`
		k.Produce(typed,
			&kgo.Record{Key: []byte("a/b"), Value: frame(`{"id":9007199254740993,"n":0,"price":-12.05,"at":"2024-02-29T17:30:00.004005Z",
				"on":"2024-03-01","status":"PAID","note":"=1+1",` + ref + `,"raw":"+0s=","home":{"city":"Zürich"},
				"lines":[{"sku":"a","tags":["x",null]},{"sku":"b","tags":[]}],"labels":{"k":1.5}}`)},
			&kgo.Record{Key: []byte("c d"), Value: frame(`{"id":2,"at":"2024-03-01T00:00:00Z","on":"1969-12-31","status":"NEW",` +
				ref + `,"raw":"","lines":[],"labels":{}}`)})
		k.Produce(plain,
			kgo.StringRecord(`{"id":1,"big":123456789012345678901234,"p":1.10,"odd":1,"a-b":{"x":[true]}}`),
			kgo.StringRecord(`{"id":9007199254740993,"big":-1,"p":2,"odd":"one","late":"new"}`))

		config := fmt.Sprintf(`
kafka:
  brokers: ${env:BROKERS}
registry:
  url: %s
pipelines:
  - name: %s
    from: {topic: %[2]s, format: json}
    to:
      directory: %s/inferred/day=2024-01-01
      format: parquet
      %s
  - name: %s
    from: {topic: %[5]s}
    steps:
      - partition:
          day: format(/at, 'yyyy-MM-dd')
    to:`, registry, plain, directory.URL, directory.Settings(), typed)
		for tree := range strings.FieldsSeq(`parquet-snappy parquet-zstd parquet-gzip parquet-lz4 parquet-none
			avro-none avro-deflate jsonl-none jsonl-gzip jsonl-zstd csv-gzip`) {
			format, compression, _ := strings.Cut(tree, "-")
			config += fmt.Sprintf(`
      - directory: %s/%s/day=${day}/place=${kafka.key}
        format: %s
        compression: %s
        also: %t
        %s`, directory.URL, tree, format, compression, format != "csv", directory.Settings())
		}
		k.Start("run", "--until-end", "-c", harness.File(t, "lake.yaml", config)).Succeeds()

		local := t.TempDir()
		for name, content := range directory.Files() {
			name = filepath.Join(local, name)
			_ = os.MkdirAll(filepath.Dir(name), 0o700)
			if err := os.WriteFile(name, content, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		harness.Start(t, nil, python, harness.Path(t, "integration/testdata/read_lake.py"), local).Succeeds()
	})
}

func TestFilesExampleLandsInHDFS(t *testing.T) {
	t.Parallel()
	directory, k := storetest.New(t, "hdfs"), harness.SharedKafka(t)
	topic := k.CreateTopic(k.Name("orders"), 1)
	frame, registry := registerAvro(t, topic, testorders.Schema)
	records := make([]*kgo.Record, 100)
	for id := range records {
		records[id] = &kgo.Record{Value: frame(testorders.JSON(id))}
	}
	k.Produce(topic, records...)
	example, err := os.ReadFile(harness.Path(t, "examples/dated-hdfs/config.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	config := strings.NewReplacer("topic: orders", "topic: "+topic, "name: dated-hdfs", "name: "+topic,
		"hdfs://${env:NAMENODE:-localhost:8020}", directory.URL).Replace(string(example))
	k.Env = append(k.Env, "REGISTRY="+registry)
	k.Start("run", "--until-end", "-c", harness.File(t, "example.yaml", config)).Succeeds()

	type order struct {
		Date string `parquet:"order_date,optional"`
	}
	landed := 0
	for name, content := range directory.Files() {
		orders, err := parquet.Read[order](bytes.NewReader(content), int64(len(content)))
		if err != nil {
			t.Fatal(err)
		}
		for _, order := range orders {
			if landed++; !strings.HasPrefix(name, "lake/orders/day="+order.Date+"/") {
				t.Errorf("an order of %q is in %s", order.Date, name)
			}
		}
	}
	if landed != len(records) {
		t.Errorf("%d orders landed", landed)
	}
}
