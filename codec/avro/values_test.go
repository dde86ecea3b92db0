package avro_test

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"

	"partitioner/codec/avro"
	"partitioner/record"
)

const (
	price         = `{"type":"bytes","logicalType":"decimal","precision":6,"scale":2}`
	variableScale = `{"type":"record","name":"VariableScaleDecimal","namespace":"io.debezium.data",
		"fields":[{"name":"scale","type":"int"},{"name":"value","type":"bytes"}],"connect.name":"io.debezium.data.VariableScaleDecimal"}`
	nulls = `{"type":"array","items":"null"}`
	longs = `{"type":"array","items":"long"}`
	chain = `{"type":"record","name":"Link","fields":[{"name":"next","type":["null","Link"]}]}`
)

func connect(underlying, name string) string {
	return `{"type":"` + underlying + `","connect.name":"` + name + `"}`
}

func TestValuesInBothDirections(t *testing.T) {
	for _, tc := range []struct{ schema, hex, json string }{
		{price, "04 fb4b", `-12.05`},
		{`["null",` + price + `]`, "02 04 fb4b", `-12.05`},
		{price, "02 00", `0.00`},
		{price, "02 fb", `-0.05`},
		{price, "04 0080", `1.28`},
		{price, "02 80", `-1.28`},
		{`{"type":"fixed","name":"F","size":4,"logicalType":"decimal","precision":9,"scale":2}`, "fffffb4b", `-12.05`},
		{`{"type":"bytes","logicalType":"decimal","precision":38}`, "12 ff0000000000000000", `-18446744073709551616`},
		{`{"type":"bytes","logicalType":"decimal","precision":38,"scale":1}`, "12 008000000000000000", `922337203685477580.8`},
		{logical("bytes", "big-decimal"), "08 04fb4b 06", `-1.205`},
		{logical("bytes", "big-decimal"), "06 0207 05", `7e3`},
		{variableScale, "04 04 0096", `1.50`},
		{variableScale, "feffffff07 02 01", `1e-1073741823`},
		{`{"type":"bytes","connect.name":"org.apache.kafka.connect.data.Decimal","connect.parameters":{"scale":"2"}}`, "04 fb4b", `-12.05`},
		{`["null",` + logical("int", "date") + `]`, "02 8eb502", `"2024-03-01"`},
		{logical("int", "date"), "01", `"1969-12-31"`},
		{logical("int", "time-millis"), "b817", `"00:00:01.500"`},
		{logical("long", "time-micros"), "02", `"00:00:00.000001"`},
		{logical("long", "timestamp-millis"), "01", `"1969-12-31T23:59:59.999Z"`},
		{logical("long", "timestamp-nanos"), "02", `"1970-01-01T00:00:00.000000001Z"`},
		{logical("long", "local-timestamp-millis"), "d00f", `"1970-01-01T00:00:01"`},
		{logical("long", "local-timestamp-micros"), "d00f", `"1970-01-01T00:00:00.001"`},
		{logical("long", "local-timestamp-nanos"), "d00f", `"1970-01-01T00:00:00.000001"`},
		{connect("int", "io.debezium.time.Date"), "8eb502", `"2024-03-01"`},
		{connect("int", "io.debezium.time.Time"), "02", `"00:00:00.001"`},
		{connect("long", "io.debezium.time.MicroTime"), "02", `"00:00:00.000001"`},
		{connect("long", "io.debezium.time.NanoTime"), "02", `"00:00:00.000000001"`},
		{connect("long", "io.debezium.time.Timestamp"), "02", `"1970-01-01T00:00:00.001Z"`},
		{connect("long", "io.debezium.time.MicroTimestamp"), fmt.Sprintf("%x", varint(1709251200004005)), `"2024-03-01T00:00:00.004005Z"`},
		{connect("long", "io.debezium.time.NanoTimestamp"), "02", `"1970-01-01T00:00:00.000000001Z"`},
		{connect("int", "org.apache.kafka.connect.data.Date"), "02", `"1970-01-02"`},
		{connect("int", "org.apache.kafka.connect.data.Time"), "02", `"00:00:00.001"`},
		{connect("long", "org.apache.kafka.connect.data.Timestamp"), "02", `"1970-01-01T00:00:00.001Z"`},
		{`{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}`, "0123456789abcdef0123456789abcdef", `"01234567-89ab-cdef-0123-456789abcdef"`},
		{`{"type":"fixed","name":"D","size":12,"logicalType":"duration"}`, "0e000000 02000000 bc0b0000", `"P14M2DT3.004S"`},
		{logical("string", "uuid"), "02 61", `"a"`},
		{logical("string", "date"), "02 61", `"a"`},
		{logical("long", "unheard-of"), "02", `1`},
		{logical("bytes", "decimal"), "02 01", `"AQ=="`},
		{`"double"`, "000000000000f07f", `"Infinity"`},
		{`"float"`, "cdcccc3d", `0.1`},
		{`"long"`, "ffffffffffffffffff01", `-9223372036854775808`},
		{recordOf(`{"name":"tier","type":["string","null"],"default":"basic"}`), "02", `{"tier":null}`},
		{nulls, "06 00", `[null,null,null]`},
	} {
		t.Run(tc.json, func(t *testing.T) {
			s, data := parse(t, tc.schema), unhex(t, tc.hex)
			if got := plain(t, decode(t, s, data)); got != tc.json {
				t.Errorf("decoded %s", got)
			}
			if got := encode(t, parse(t, textOf(t, s)), fromJSON(t, tc.json)); !bytes.Equal(got, data) {
				t.Errorf("encoded %x, want %x", got, data)
			}
		})
	}
}

func TestBlocks(t *testing.T) {
	// Two items, then two with a negative count and a size.
	if got := plain(t, decode(t, parse(t, longs), unhex(t, "04 0204 03 04 0608 00"))); got != `[1,2,3,4]` {
		t.Errorf("got %s", got)
	}
	v := decode(t, parse(t, `{"type":"map","values":`+longs+`}`), unhex(t, "02 0261 020200 02 0262 00 00"))
	if b, ok := v.Child("b"); plain(t, v) != `{"a":[1],"b":[]}` || !ok || b.Len() != 0 {
		t.Errorf("got %s", plain(t, v))
	}
	if _, ok := v.Child("c"); ok {
		t.Error("found a key that is not there")
	}
}

func TestMalformedDataIsRefusedInFlatMemory(t *testing.T) {
	const huge, flags = "808080808040", `{"type":"map","values":"null"}`
	var manyKeys string
	for i := range 20 {
		manyKeys += fmt.Sprintf("02%02x", 'a'+i%19)
	}
	for _, tc := range []struct{ schema, hex, want string }{
		{longs, huge, "byte 0: a block claims more items"},
		{nulls, huge, "it claims more values"},
		{nulls, huge + "00", "it claims more values"},
		{nulls, "ffffffffffffffffff01 00 00", "it claims more values"},
		{longs, "80b518", "more items than there are bytes"},
		{longs, "03 06 0204 00", "stated size"},
		{longs, "02 02", "the data ends"},
		{`"long"`, "", "byte 0: the data ends"},
		{`"long"`, "02 00", "byte 1: more bytes follow"},
		{`"long"`, "ffffffffffffffffff02", "too large"},
		{`"int"`, "8080808010", "too large"},
		{`"double"`, "0000", "the data ends"},
		{`"boolean"`, "02", "neither 0 nor 1"},
		{`"string"`, "01", "negative or beyond"},
		{`"bytes"`, "feffffffffffffffff01", "negative or beyond"},
		{`["null","int"]`, "04", "no such branch"},
		{`["null","int"]`, "01", "no such branch"},
		{`{"type":"enum","name":"E","symbols":["A"]}`, "02", "no such symbol"},
		{flags, "04 0261 0261 00", "same key twice"},
		{flags, "28" + manyKeys + "00", "same key twice"},
		{price, "8240" + strings.Repeat("01", 4097), "a decimal has more than"},
		{chain, strings.Repeat("02", record.MaxDepth) + "00", "more than 200 levels"},
		{recordOf(`{"name":"self","type":"R"}`), "", "more than 200 levels"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			decoder, data := avro.NewDecoder(parse(t, tc.schema)), unhex(t, tc.hex)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := decoder.Decode(nil, new(record.Arena), data)
			runtime.ReadMemStats(&after)
			wantError(t, err, tc.want)
			if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20 {
				t.Errorf("allocated %d bytes", used)
			}
		})
	}
	decode(t, parse(t, chain), unhex(t, strings.Repeat("02", record.MaxDepth-1)+"00"))
}

func TestConversions(t *testing.T) {
	millis, date := logical("long", "timestamp-millis"), logical("int", "date")
	person := recordOf(`{"name":"id","type":"long"},{"name":"name","type":"string","aliases":["nick"],"default":"?"},{"name":"age","type":["int","null"]}`)
	for _, tc := range []struct{ schema, in, want string }{
		{`"long"`, `"007"`, `7`},
		{`"long"`, `1.0e3`, `1000`},
		{`"long"`, `1.5`, `needs long, and the double there is not a whole number`},
		{`"long"`, `9223372036854775808`, `is out of range`},
		{`"long"`, `1e999999999`, `is out of range`},
		{`"long"`, `"secret"`, `the string there is not a number`},
		{`"long"`, `""`, `is not a number`},
		{`"long"`, `null`, `the record needs long, not null`},
		{`"int"`, `2147483648`, `is out of range`},
		{`"double"`, `0.10000000000000001`, `0.1`},
		{`"double"`, `9007199254740992`, `9007199254740992`},
		{`"double"`, `9007199254740993`, `would lose digits`},
		{`"double"`, `1e-400`, `would lose digits`},
		{`"double"`, `1e400`, `is out of range`},
		{`"double"`, `"NaN"`, `"NaN"`},
		{`"float"`, `16777217`, `would lose digits`},
		{`"boolean"`, `"TRUE"`, `true`},
		{`"boolean"`, `1`, `is neither true nor false`},
		{`"string"`, `1.10`, `"1.10"`},
		{`"string"`, `{"a":"secret"}`, `needs string, not record`},
		{`"bytes"`, `"secret!"`, `is not base64`},
		{`{"type":"fixed","name":"F","size":2}`, `"AQ=="`, `needs fixed F, and the string there has another length`},
		{`{"type":"enum","name":"E","symbols":["A"]}`, `"secret"`, `is not one of its symbols`},
		{price, `"12.5"`, `12.50`},
		{price, `1.2300`, `1.23`},
		{price, `1.234`, `needs decimal(6,2), and the double there has more places than its scale`},
		{price, `10000`, `has more digits than its precision`},
		{date, `19783`, `"2024-03-01"`},
		{date, `"2024-03-01T00:00:00Z"`, `"2024-03-01"`},
		{date, `"2024-03-01T09:00:00Z"`, `has a time of day`},
		{date, `"2023-02-29"`, `does not exist`},
		{date, `"20240301"`, `is not in ISO-8601 form`},
		{millis, `"2024-03-01T09:00:00.5+09:00"`, `"2024-03-01T00:00:00.500Z"`},
		{millis, `"2024-03-01 09:00:00"`, `"2024-03-01T09:00:00Z"`},
		{millis, `"1709251200000"`, `"2024-03-01T00:00:00Z"`},
		{millis, `"20240301090000"`, `is not in ISO-8601 form`},
		{millis, `"2024-03-01T00:00:00.0001Z"`, `is more precise than its unit`},
		{logical("long", "timestamp-nanos"), `"2024-03-01T00:00:00.0000000001Z"`, `is not in ISO-8601 form`},
		{logical("long", "timestamp-nanos"), `"9999-12-31"`, `is out of range`},
		{logical("long", "local-timestamp-millis"), `"2024-03-01T09:00:00+09:00"`, `has a zone offset`},
		{`["long","string"]`, `"12"`, `"12"`},
		{`["string","double"]`, `12`, `12`},
		{`["int","long"]`, `4000000000`, `4000000000`},
		{`["float","double","null"]`, `0.123456789012`, `0.123456789012`},
		{`["int","string"]`, `[]`, `needs int or string, not list`},
		{`["double","string"]`, `9007199254740993`, `"9007199254740993"`},
		{`[` + millis + `,` + date + `]`, `"2024-03-01"`, `"2024-03-01"`},
		{`["null","int"]`, `""`, `is not a number`},
		{person, `{"id":1}`, `{"id":1,"name":"?","age":null}`},
		{person, `{"age":3,"nick":"n","id":1}`, `{"id":1,"name":"n","age":3}`},
		{person, `{"name":"n"}`, `/id is missing, and the schema gives it no default`},
		{person, `{"id":1,"name":"n","age":3,"ssn":"secret"}`, `/ssn is not in the schema`},
		{person, `{"id":1,"name":"n","nick":"secret"}`, `/nick is not in the schema`},
		{recordOf(`{"name":"m","type":{"type":"map","values":` + longs + `}}`), `{"m":{"secret":[1,true]}}`, `cannot write Avro: /m[*][*] needs long, not boolean`},
		{recordOf(`{"name":"p","type":` + price + `,"default":"\u00fbK"},{"name":"l","type":` + longs + `,"default":[1]}`), `{}`, `{"p":-12.05,"l":[1]}`},
		{recordOf(`{"name":"u","type":["null","string"],"default":"x"}`), `{}`, `{"u":"x"}`},
	} {
		t.Run(tc.in, func(t *testing.T) {
			s := parse(t, tc.schema)
			out, err := avro.NewEncoder(s).Append([]byte("kept"), fromJSON(t, tc.in))
			if err == nil {
				if got := plain(t, decode(t, s, out[len("kept"):])); got != tc.want {
					t.Errorf("got %s, want %s", got, tc.want)
				}
				return
			}
			if wantError(t, err, tc.want); strings.Contains(err.Error(), "secret") || string(out) != "kept" {
				t.Errorf("%q and %v give the data away", out, err)
			}
		})
	}
}

func TestAnEmptyCellIsNullWhereTextCannotGo(t *testing.T) {
	for schema, want := range map[string]string{`["null","int"]`: `null`, `["null","string"]`: `""`} {
		s := parse(t, schema)
		if got := plain(t, decode(t, s, encode(t, s, record.StringValue("")))); got != want {
			t.Errorf("%s: got %s", schema, got)
		}
	}
}

func TestOneVersionIsWrittenAsAnother(t *testing.T) {
	old := parse(t, recordOf(`{"name":"a","type":"int"},{"name":"at","type":`+logical("long", "timestamp-millis")+`},{"name":"c","type":"string"}`))
	v := decode(t, old, unhex(t, "02 02 0278"))
	next := parse(t, recordOf(`{"name":"d","type":"string","aliases":["c"]},{"name":"a","type":"double"},
		{"name":"at","type":`+logical("long", "timestamp-micros")+`},{"name":"e","type":"int","default":5}`))
	if got, want := plain(t, decode(t, next, encode(t, next, v))), `{"d":"x","a":1,"at":"1970-01-01T00:00:00.001Z","e":5}`; got != want {
		t.Errorf("got %s", got)
	}
	_, err := avro.NewEncoder(parse(t, recordOf(`{"name":"a","type":"int"}`))).Append(nil, v)
	wantError(t, err, "/at is not in the schema")
}

func TestARemovedFieldIsNullAndNotItsDefault(t *testing.T) {
	s := parse(t, recordOf(`{"name":"tier","type":["string","null"],"default":"basic"}`))
	v, arena := decode(t, s, unhex(t, "00 0278")), new(record.Arena)
	drop := []record.Change{{Op: record.Drop, Name: "tier"}}
	for _, removed := range []record.Value{arena.Patch(v, drop), arena.Rebuild(v, nil), arena.Patch(fromJSON(t, `{"tier":"x"}`), drop)} {
		if got := encode(t, s, removed); !bytes.Equal(got, []byte{2}) {
			t.Errorf("got %x", got)
		}
	}
}

func TestNestedUnionsCannotTakeExponentialTime(t *testing.T) {
	s := parse(t, `{"type":"record","name":"A","fields":[{"name":"x","type":["A",{"type":"record","name":"B","fields":[{"name":"x","type":["A","B"]}]}]}]}`)
	_, err := avro.NewEncoder(s).Append(nil, fromJSON(t, strings.Repeat(`{"x":`, 100)+"1"+strings.Repeat("}", 100)))
	wantError(t, err, "fits no branch of its union")
}

func TestOneEncoderServesManyVersionsAtOnce(t *testing.T) {
	const a, b = `{"name":"a","type":"int"}`, `{"name":"b","type":"int"}`
	encoder := avro.NewEncoder(parse(t, recordOf(a+","+b)))
	var workers sync.WaitGroup
	for range 4 {
		versions := []record.Value{
			decode(t, parse(t, recordOf(a+","+b)), []byte{2, 4}),
			decode(t, parse(t, recordOf(b+","+a)), []byte{4, 2}),
		}
		workers.Go(func() {
			for i := range 100 {
				if got, err := encoder.Append(nil, versions[i%2]); err != nil || !bytes.Equal(got, []byte{2, 4}) {
					t.Errorf("got %x, %v", got, err)
				}
			}
		})
	}
	workers.Wait()
}
