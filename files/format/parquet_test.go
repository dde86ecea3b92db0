package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	parquetformat "github.com/parquet-go/parquet-go/format"

	"partitioner/codec/avro"
	"partitioner/config"
	"partitioner/internal/must"
	"partitioner/record"
)

// An assembler rebuilds records from their columns' levels, by the file's own schema.
type assembler struct {
	arena   record.Arena
	columns [][]parquet.Value
}

func readParquet(t testing.TB, data []byte) (values []record.Value) {
	t.Helper()
	file := must.Get(parquet.OpenFile(bytes.NewReader(data), int64(len(data))))
	reader := parquet.NewReader(file)
	var a assembler
	for rows := make([]parquet.Row, 1); ; {
		n, err := reader.ReadRows(rows)
		if n == 0 && errors.Is(err, io.EOF) {
			return values
		} else if n == 0 {
			t.Fatal(err)
		}
		a.columns = nil
		rows[0].Clone().Range(func(_ int, column []parquet.Value) bool {
			a.columns = append(a.columns, column)
			return true
		})
		values = append(values, a.present(file.Root()))
	}
}

func leavesOf(c *parquet.Column) (leaves []int) {
	if c.Leaf() {
		return []int{c.Index()}
	}
	for _, child := range c.Columns() {
		leaves = append(leaves, leavesOf(child)...)
	}
	return leaves
}

// skipAbsent consumes the columns' nulls if c is not there.
func (a *assembler) skipAbsent(c *parquet.Column) bool {
	leaves := leavesOf(c)
	if a.columns[leaves[0]][0].DefinitionLevel() >= c.MaxDefinitionLevel() {
		return false
	}
	for _, leaf := range leaves {
		a.columns[leaf] = a.columns[leaf][1:]
	}
	return true
}

func (a *assembler) value(c *parquet.Column) record.Value {
	if a.skipAbsent(c) {
		return record.Value{}
	}
	return a.present(c)
}

func (a *assembler) present(c *parquet.Column) record.Value {
	if c.Leaf() {
		v := a.columns[c.Index()][0]
		a.columns[c.Index()] = a.columns[c.Index()][1:]
		return scalarOf(v, c.Type().LogicalType())
	}
	var entries []record.Entry
	repeated := c.Columns()[0]
	if !repeated.Repeated() {
		for _, child := range c.Columns() {
			entries = append(entries, record.Entry{Name: child.Name(), Value: a.value(child)})
		}
		return a.arena.Build(record.Record, entries)
	}
	kind, first := []record.Kind{1: record.List, 2: record.Map}[len(repeated.Columns())], leavesOf(c)[0]
	for more := !a.skipAbsent(repeated); more; {
		var entry record.Entry
		if kind == record.Map {
			entry.Name = a.value(repeated.Columns()[0]).Str()
		}
		entry.Value = a.value(repeated.Columns()[len(repeated.Columns())-1])
		entries = append(entries, entry)
		more = len(a.columns[first]) > 0 && a.columns[first][0].RepetitionLevel() == repeated.MaxRepetitionLevel()
	}
	return a.arena.Build(kind, entries)
}

func scalarOf(v parquet.Value, logical *parquetformat.LogicalType) record.Value {
	if logical != nil {
		if decimal, ok := logical.Value.(*parquetformat.DecimalType); ok {
			n := new(big.Int).SetBytes(v.Bytes())
			if v.Bytes()[0] >= 0x80 {
				n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(v.Bytes()))))
			}
			exact, _ := new(big.Rat).SetString(fmt.Sprintf("%de-%d", n, decimal.Scale))
			return record.DecimalValue(exact.FloatString(int(decimal.Scale)))
		}
	}
	switch v.Kind() {
	case parquet.Boolean:
		return record.BoolValue(v.Boolean())
	case parquet.Int32:
		return record.IntValue(int64(v.Int32()))
	case parquet.Int64:
		return record.IntValue(v.Int64())
	case parquet.Float:
		return record.FloatValue(v.Float())
	case parquet.Double:
		return record.DoubleValue(v.Double())
	default:
		return record.StringValue(string(v.Bytes()))
	}
}

func recordOf(fieldType string) *record.Schema {
	return must.Get(avro.Parse(`{"type":"record","name":"R","fields":[{"name":"z","type":` + fieldType + `},{"name":"a","type":"int"}]}`))
}

func columnsOfFile(data []byte) string {
	text := must.Get(parquet.OpenFile(bytes.NewReader(data), int64(len(data)))).Schema().String()
	return strings.Join(strings.Fields(text), " ")
}

func TestParquetKeepsTypesAndNesting(t *testing.T) {
	for _, tc := range []struct{ avro, column, in, out string }{
		{`["null","long"]`, "optional int64 z", `0 null -9007199254740993`, ""},
		{`["string","null"]`, "optional binary z (STRING)", `"" null "é"`, ""},
		{`"null"`, "optional binary z", `null`, ""},
		{`{"type":"enum","name":"E","symbols":["A","B"]}`, "required binary z (STRING)", `"B" "A"`, ""},
		{`{"type":"bytes","logicalType":"decimal","precision":6,"scale":2}`, "fixed_len_byte_array(3) z (DECIMAL(6,2))", `-12.05 9999.99 -9999.99 0.00`, ""},
		{`{"type":"fixed","name":"F","size":9,"logicalType":"decimal","precision":2,"scale":0}`, "(1) z (DECIMAL(2,0))", `-99 99 -1`, ""},
		{`{"type":"int","logicalType":"date"}`, "int32 z (DATE)", `"2024-03-01"`, `19783`},
		{`{"type":"long","logicalType":"timestamp-micros"}`, "z (TIMESTAMP(isAdjustedToUTC=true,unit=MICROS))", `"2024-03-01T00:00:00.004005Z"`, `1709251200004005`},
		{`{"type":"long","logicalType":"local-timestamp-millis"}`, "z (TIMESTAMP(isAdjustedToUTC=false,unit=MILLIS))", `"1970-01-01T00:00:01"`, `1000`},
		{`["null",{"type":"array","items":["null",{"type":"array","items":"boolean"}]}]`, "optional group z (LIST)", `null [] [null] [[]] [[true,false],null,[],[false]]`, ""},
		{`{"type":"map","values":{"type":"array","items":"double"}}`, "required group z (MAP)", `{} {"k":[],"l":[1.5,0]}`, ""},
		{`["long","null","string"]`, "optional int64 member0", `1 null "s"`, `{"member0":1,"member1":null} null {"member0":null,"member1":"s"}`},
		{`["null","R"]`, "optional group z", `null {"z":null,"a":2}`, ""},
	} {
		t.Run(tc.avro, func(t *testing.T) {
			lines := func(values string) (text string) {
				for v := range strings.FieldsSeq(values) {
					text += `{"z":` + v + `,"a":1}` + "\n"
				}
				return text
			}
			if tc.out == "" {
				tc.out = tc.in
			}
			layout := newFormat(config.FormatParquet, "").Layout(recordOf(tc.avro))
			for range 2 { // the second file gets the first one's writer
				file := fileOf(t, layout, parseLines(lines(tc.in)))
				if got := columnsOfFile(file); !strings.Contains(got, tc.column) {
					t.Errorf("the schema is %s", got)
				}
				if got := jsonLines(readParquet(t, file)); got != lines(tc.out) {
					t.Errorf("got\n%s", got)
				}
			}
		})
	}
}

func TestParquetRefusesWhatWouldSpoilTheFile(t *testing.T) {
	for fieldType, message := range map[string]string{
		`"string"`: "\x02\xff\x00",
		`{"type":"bytes","logicalType":"decimal","precision":2}`: "\x02\x64\x00",
		`{"type":"bytes","logicalType":"decimal","precision":1}`: "\x04\xff\x01\x00",
	} {
		schema := recordOf(fieldType)
		v := must.Get(avro.NewDecoder(schema).Decode(nil, new(record.Arena), []byte(message)))[0]
		row, err := newFormat(config.FormatParquet, "").Layout(schema).AppendRow([]byte("kept"), v)
		if err == nil || !strings.HasPrefix(err.Error(), "/z ") || string(row) != "kept" {
			t.Errorf("%s: got %q, %v", fieldType, row, err)
		}
	}
}

func TestParquetPastItsDictionaryAndRowGroup(t *testing.T) {
	var lines strings.Builder
	for i := range 12_000 {
		fmt.Fprintf(&lines, `{"z":["%x",null,"%040d"],"a":%d}`+"\n", uint64(i)*0x9e3779b97f4a7c15, i, i)
	}
	f := newFormat(config.FormatParquet, "none")
	f.rowGroupSize = 400 << 10
	layout := f.Layout(recordOf(`{"type":"array","items":["null","string"]}`))
	for range 2 {
		file := fileOf(t, layout, parseLines(lines.String()))
		if groups := len(must.Get(parquet.OpenFile(bytes.NewReader(file), int64(len(file)))).RowGroups()); groups < 2 || groups > 5 {
			t.Errorf("%d row groups in %d bytes", groups, len(file))
		}
		if jsonLines(readParquet(t, file)) != lines.String() {
			t.Error("the rows changed")
		}
	}
}
