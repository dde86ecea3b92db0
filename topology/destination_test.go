package topology

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"partitioner/record"
)

func TestMurmur2MatchesJava(t *testing.T) {
	// What Kafka's Utils.murmur2 gives.
	for key, want := range map[string]int32{
		"21": -973932308, "foobar": -790332482, "a-little-bit-long-string": -985981536,
		"a-little-bit-longer-string": -1486304829, "abc": 479470107, "order-1": 1221710326,
	} {
		if got := Murmur2([]byte(key)); got != uint32(want)&0x7fffffff {
			t.Errorf("%q: got %d", key, got)
		}
	}
	random, client := rand.NewChaCha8([32]byte{}), kgo.StickyKeyPartitioner(nil).ForTopic("t")
	for size := range 200 {
		key := make([]byte, size)
		_, _ = random.Read(key)
		if got, want := int(Murmur2(key)%1009), client.Partition(&kgo.Record{Key: key}, 1009); got != want {
			t.Errorf("%x: got %d, and franz-go picks %d", key, got, want)
		}
	}
}

func TestPartitions(t *testing.T) {
	const nodes = "node: '${a}', nodes: {ash: [0, 3], elm: [1, 2], oak: []}"
	for _, tc := range []struct {
		name, to string
		key      []byte
		a, want  string
	}{
		{"the key, as Java hashes it", "", []byte("order-1"), "", "10"},
		{"a new key", "key: 'order-${a}'", nil, "1", "10"},
		{"partition_by", "partition_by: 'order-${a}'", []byte("other"), "1", "10"},
		{"crc32", "hash: crc32", []byte("123456789"), "", fmt.Sprint(0xcbf43926 % 12)},
		{"no key follows the source partition", "", nil, "", "2"},
		{"key: null", "key: null", []byte("order-1"), "", "2"},
		{"Java hashes an empty key", "", []byte{}, "", fmt.Sprint(275646681 % 12)},
		{"librdkafka does not", "hash: crc32", []byte{}, "", "2"},
		{"a number is not hashed", "partition: '${a}'", nil, "11", "11"},
		{"past the end", "partition: 12", nil, "", "the record's partition is not among the 12 of its destination topic"},
		{"negative", "partition: '${a}'", nil, "-1", `bad partition: ${a} does not give a partition number (it gives "-1")`},
		{"node, odd hash", nodes, []byte("abc"), "ash", "3"},
		{"node, even hash", nodes, []byte("21"), "elm", "1"},
		{"a spare node", nodes, nil, "oak", "bad partition"},
		{"an unknown node", nodes, nil, "fir", "bad partition"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := newRig(t, fromJSON+"steps: [{partition: {a: /a}}]\nto: {topic: out, "+tc.to+"}")
			m := message(`{"a":"` + tc.a + `"}`)
			m.Key = tc.key
			expect(t, r.show(m, func(out Output) string {
				partition, err := out.Place(12)
				if err != nil {
					return err.Error()
				}
				return fmt.Sprint(partition)
			}), tc.want)
		})
	}
}

func TestADirectoryHasTheLimitThatAStoreHas(t *testing.T) {
	rig := newRig(t, fromJSON+"steps: [{partition: {a: /a}}]\nto: {directory: 'hdfs://host/${a}/${a}/${a}/${a}', format: jsonl}")
	longest := strings.Repeat("x", 199)
	expect(t, rig.show(message(`{"a":"`+longest+`"}`), placeOf), "hdfs://host"+strings.Repeat("/"+longest, 4))
	expect(t, rig.show(message(`{"a":"`+longest+`x"}`), placeOf), "bad name")
}

func TestNames(t *testing.T) {
	const rest = "steps: [{partition: {a: /a}}]\nto: "
	topics := newRig(t, "from: {pattern: 'in|src-.*', format: json}\n"+rest+"{topic: '${a}'}")
	directories := newRig(t, fromJSON+rest+"{directory: 'file:///lake/${a}/day=${a}', format: jsonl}")
	for _, tc := range []struct{ value, topic, directory string }{
		{`"2024/03/01"`, "2024_2F03_2F01", "2024%2F03%2F01/day=2024%2F03%2F01"},
		{`"a b"`, "a_20b", "a%20b/day=a%20b"},
		{`"é%"`, "_C3_A9_25", "%C3%A9%25/day=%C3%A9%25"},
		{`".."`, "bad name", "%2E./day=.."},
		{`"."`, "bad name", "%2E/day=."},
		{`""`, "bad name", "bad name"},
		{`"` + strings.Repeat("x", 250) + `"`, "bad name", strings.Repeat("x", 250) + "/day=" + strings.Repeat("x", 250)},
		{`"` + strings.Repeat(" ", 100) + `"`, "bad name", "bad name"},
		{`"in"`, `bad name: the topic "in" is one that the pipeline reads`, "in/day=in"},
		{`"src-2"`, "bad name", "src-2/day=src-2"},
		{`"p.dead-letters"`, "bad name", "p.dead-letters/day=p.dead-letters"},
		{`"__consumer_offsets"`, "bad name", "%5F_consumer_offsets/day=__consumer_offsets"},
		{`"_schemas"`, "bad name", "%5Fschemas/day=_schemas"},
		{`null`, `bad attribute: ${a} needs the attribute "a", which is null`, "bad attribute"},
		{`[1]`, `bad attribute: ${a} needs the attribute "a", which is a list`, "bad attribute"},
		{`1.10`, "1.10", "1.10/day=1.10"},
		{`"ok"`, "ok", "ok/day=ok"},
	} {
		m := message(`{"a":` + tc.value + `}`)
		expect(t, topics.show(m, placeOf), tc.topic)
		expect(t, strings.TrimPrefix(directories.show(m, placeOf), "file:///lake/"), tc.directory)
	}
}

func TestRouting(t *testing.T) {
	r := newRig(t, fromJSON+`to:
- {when: /audit, topic: audit, also: true}
- {when: "/n > 10", topic: big}
- {when: "/n > 5", topic: medium}
- {when: {script: record.n == 0}, drop: true}`)
	for in, want := range map[string]string{
		`{"n":11}`: "big", `{"n":6,"audit":1}`: "audit\nmedium", `{"n":1,"audit":1}`: "audit", `{"n":0}`: "", `{"n":1}`: "bad no_route",
	} {
		expect(t, r.show(message(in), placeOf), want)
	}
}

func TestHeadersAndMessageAttributes(t *testing.T) {
	m := message(`{}`)
	m.Headers = []record.Header{{Key: "a", Value: []byte("1")}, {Key: "b"}, {Key: "a", Value: []byte("2")}}
	for headers, want := range map[string]string{
		"":                             "a=1 b=null a=2",
		"headers: false":               "",
		"headers: {a: null}":           "b=null",
		"headers: {a: '${header.a}!'}": "b=null a=2!",
		"headers: {a: null, b: ''}":    "b=",
		"headers: {c: '${header.b}'}":  "bad attribute",
		"headers: {a: null, b: '${kafka.topic}/${kafka.partition}/${kafka.offset}/${kafka.key}@${kafka.timestamp}'}": "b=in/2/41/k@2024-02-29T17:30:00Z",
	} {
		expect(t, newRig(t, fromJSON+"to: {topic: out, "+headers+"}").show(m, func(out Output) string {
			var texts []string
			for _, h := range out.Headers {
				if h.Value == nil {
					h.Value = []byte("null")
				}
				texts = append(texts, h.Key+"="+string(h.Value))
			}
			return strings.Join(texts, " ")
		}), want)
	}
}

func TestNullsStayDistinct(t *testing.T) {
	describe := func(out Output) string { return fmt.Sprintf("%#v %#v %d", out.Key, out.Value, out.Timestamp) }
	for format, values := range map[string][][]byte{"json": {nil, []byte("null")}, "text": {nil, {}, []byte("null")}} {
		r := newRig(t, "from: {topic: in, format: "+format+"}\nto: {topic: out}")
		for _, value := range values {
			for _, key := range [][]byte{nil, {}} {
				m := &record.Message{Key: key, Value: value, Timestamp: 7}
				expect(t, r.show(m, describe), describe(Output{Key: key, Value: value, Timestamp: 7}))
			}
		}
	}
	expect(t, newRig(t, fromJSON+"to: {topic: out}").show(message(""), describe), "bad decode")
}

func TestTombstones(t *testing.T) {
	const keyed = "from: {topic: in, format: json, key_format: json}\n"
	const day = "steps: [{partition: {day: /day}}]\n"
	for _, tc := range []struct{ name, pipeline, want string }{
		{"skips steps", fromJSON + "steps: [{filter: /a}, {remove: [/b]}, {keep: [/l]}, {set: {/c: /a}}, {split: {path: /l}}]\nto: {topic: out}", "out"},
		{"cannot route by value", fromJSON + day + "to: {topic: 'out.${day}'}", "bad tombstone"},
		{"nor by way of another attribute", fromJSON + "steps: [{partition: {a: /a, b: \"concat('x', attribute('a'))\"}}]\nto: {topic: '${b}'}", "bad tombstone"},
		{"nor to a directory", fromJSON + "to: {directory: 'file:///lake', format: jsonl}", "bad tombstone"},
		{"is dropped", "from: {topic: in, format: json, tombstones: drop}\n" + day + "to: {topic: 'out.${day}'}", ""},
		{"takes the route that needs no value", fromJSON + day + "to: [{when: isEmpty(/a), topic: a}, {topic: 'b.${day}', also: true}, {topic: c}]", "c"},
		{"is asked for", fromJSON + day + "to: [{when: isTombstone(), topic: deletes}, {topic: 'b.${day}'}]", "deletes"},
		{"is filtered", fromJSON + "steps: [{filter: not(isTombstone())}]\nto: {topic: out}", ""},
		{"routes by key", keyed + "steps: [{partition: {day: key(/day)}}]\nto: {topic: 'out.${day}'}", "out.mon"},
		{"falls back on the key", keyed + "steps: [{partition: {day: 'coalesce(/day, key(/day))'}}]\nto: {topic: 'out.${day}'}", "out.mon"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			m := &record.Message{Key: []byte(`{"day":"mon"}`)}
			expect(t, newRig(t, tc.pipeline).show(m, func(out Output) string {
				if out.Value != nil {
					t.Errorf("the value is %q", out.Value)
				}
				return out.Topic
			}), tc.want)
		})
	}
}

func TestDecodedKeys(t *testing.T) {
	r := newRig(t, "from: {topic: in, key_format: registry}\nsteps: [{set: {/id: key(/id)}}]\nto: {topic: out, key: '${kafka.key}'}")
	m := r.avroMessage(`{"type":"record","name":"V","fields":[{"name":"a","type":"int"}]}`, `{"a":1}`)
	describe := func(out Output) string { return keyOf(out) + " " + valueOf(out) }
	m.Key = r.avroMessage(`{"type":"record","name":"K","fields":[{"name":"id","type":"long"}]}`, `{"id":7}`).Value
	expect(t, r.show(m, describe), `{"id":7} {"a":1,"id":7}`)
	m.Key = r.avroMessage(`{"type":"record","name":"K","fields":[{"name":"id","type":"string"}]}`, `{"id":"x"}`).Value
	expect(t, r.show(m, describe), `{"id":"x"} {"a":1,"id":"x"}`)
	m.Key = m.Key[:6]
	expect(t, r.show(m, describe), "bad decode: the key cannot be read")
}

func TestKeepsKeys(t *testing.T) {
	for text, want := range map[string]bool{
		fromJSON + "steps: [{remove: [/a]}]\nto: {topic: out}":    true,
		fromJSON + "to: {topic: out, key: '${kafka.key}'}":        true,
		fromJSON + "to: {topic: out, key: '${kafka.offset}'}":     false,
		fromJSON + "to: {topic: out, key: null}":                  false,
		fromJSON + "steps: [{split: {path: /a}}]\nto: {topic: o}": false,
		"from: {topic: in, format: csv}\nto: {topic: out}":        false,
	} {
		if got := newRig(t, text).pipeline.destinations[0].KeepsKeys; got != want {
			t.Errorf("got %t for\n%s", got, text)
		}
	}
}

func TestDates(t *testing.T) {
	r := newRig(t, fromJSON+`steps: [{partition: {utc: "format(/at, 'yyyy-MM-dd')", tokyo: "format(/at, 'yyyy-MM-dd', 'Asia/Tokyo')"}}]
to: {topic: '${utc}.${tokyo}'}`)
	expect(t, r.show(message(`{"at":"2024-02-29T17:30:00Z"}`), placeOf), "2024-02-29.2024-03-01")
	expect(t, r.show(message(`{}`), placeOf), "bad attribute")
	expect(t, r.show(message(`{"at":"2023-02-29"}`), placeOf), "bad path")
}

func TestDebezium(t *testing.T) {
	const envelope = `{"type":"record","name":"Envelope","fields":[
		{"name":"before","type":["null",{"type":"record","name":"Value","fields":[
			{"name":"day","type":{"type":"int","connect.name":"io.debezium.time.Date"}},
			{"name":"at","type":{"type":"long","connect.name":"io.debezium.time.MicroTimestamp"}}]}],"default":null},
		{"name":"after","type":["null","Value"],"default":null}]}`
	r := newRig(t, `from: {topic: in}
steps: [{partition: {day: "format(coalesce(/after/day, /before/day), 'yyyy-MM-dd')", at: "format(/before/at, 'HH:mm:ss.SSSSSS')"}}]
to: {topic: 'out.${day}', key: '${at}'}`)
	describe := func(out Output) string { return out.Topic + " " + keyOf(out) }
	expect(t, r.show(r.avroMessage(envelope, `{"before":{"day":19783,"at":1709251200004005},"after":null}`), describe), "out.2024-03-01 00:00:00.004005")
	expect(t, r.show(&record.Message{Key: []byte("1")}, describe), "bad tombstone")
}

func TestDataCannotNameTheTopicsOfAJoin(t *testing.T) {
	r := newRig(t, fromJSON+"steps: [{enrich: {name: e, request: {topic: q, fields: {id: /id}}, response: {topic: a}}}]\nto: {topic: '${kafka.key}'}")
	for name, refused := range map[string]bool{"q": true, "a": true, "p.e.inbox": true, "p.e.changelog": true, "p.e.other": false} {
		if refusal := r.pipeline.refusal(r.pipeline.destinations[0], name); (refusal != "") != refused {
			t.Errorf("%s: got %q", name, refusal)
		}
	}
}
