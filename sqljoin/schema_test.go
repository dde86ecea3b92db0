package sqljoin_test

import (
	"strings"
	"testing"

	"partitioner/codec/avro"
	"partitioner/codec/json"
	"partitioner/internal/must"
	"partitioner/record"
	"partitioner/sqljoin"
)

var (
	payment = must.Get(avro.Parse(`{"type":"record","name":"Payment","fields":[{"name":"id","type":"int"},
		{"name":"amount","type":{"type":"bytes","logicalType":"decimal","precision":30,"scale":2}},
		{"name":"day","type":{"type":"int","logicalType":"date"}},{"name":"at","type":{"type":"long","logicalType":"timestamp-micros"}},
		{"name":"rate","type":"float"},{"name":"raw","type":"bytes"},
		{"name":"payer","type":{"type":"record","name":"Party","fields":[{"name":"vip","type":"boolean"}]}}]}`))
	risk = must.Get(avro.Parse(`{"type":"record","name":"Risk","fields":[{"name":"id","type":"long"},{"name":"score","type":["double","null"]}]}`))
)

const payments = `[
	{"id":1,"amount":1234567890123456789012.10,"day":"2024-06-15","at":"2024-06-15T14:30:45.000001Z","rate":0.1,"raw":"AP8=","payer":{"vip":true}},
	{"id":2,"amount":5.00,"day":"2024-01-01","at":"2024-06-15T14:30:45Z","rate":2,"raw":"","payer":{"vip":false}}]`

func avroTable(t *testing.T, schema *record.Schema, list string) sqljoin.Table {
	result := sqljoin.Table{Schema: schema}
	for _, row := range table(t, list).Rows {
		result.Rows = must.Get(avro.NewDecoder(schema).Decode(result.Rows, new(record.Arena), must.Get(avro.NewEncoder(schema).Append(nil, row))))
	}
	return result
}

// Each row is written and read back under the derived schema.
func TestAvroInAndOut(t *testing.T) {
	for _, tc := range []struct{ sql, kinds, want string }{
		{"SELECT *" + leftOn + " WHERE o.rate = 0.1 AND o.day > DATE '2024-02-01'", "integer decimal date timestamp float bytes record integer double",
			`{"id":1,"amount":1234567890123456789012.10,"day":"2024-06-15","at":"2024-06-15T14:30:45.000001Z","rate":0.1,"raw":"AP8=","payer":{"vip":true},"id0":null,"score":null}`},
		{"SELECT sum(amount) total, max(amount * rate) rough, min(amount * 1.19) taxed FROM original", "decimal double decimal",
			`{"total":1234567890123456789017.10,"rough":123456789012345680000,"taxed":5.9500}`},
		{"SELECT max(at) latest, min(amount) least, count(*) n, sum(id) * 2 AS ids, avg(id) mean FROM original", "timestamp decimal integer integer double",
			`{"latest":"2024-06-15T14:30:45.000001Z","least":5.00,"n":2,"ids":6,"mean":1.5}`},
		{"SELECT o.payer.vip, amount * 2 twice, 'x' || o.id AS s, CASE WHEN score > 1 THEN 'high' END band, e.id IS NULL lost" + leftOn + " WHERE at = '2024-06-15 16:30:45+02:00'",
			"boolean decimal string string boolean", `{"vip":false,"twice":10.00,"s":"x2","band":null,"lost":true}`},
	} {
		q := compile(t, tc.sql)
		if err := q.Check(payment, risk); err != nil {
			t.Fatal(err)
		}
		schema := must.Get(avro.Parse(must.Get(avro.Text(must.Get(q.Schema(payment, risk))))))
		var kinds []string
		for _, f := range schema.Fields {
			kinds = append(kinds, f.Type.Branches[1].Kind.String())
		}
		rows := must.Get(q.NewRunner().Run(t.Context(), nil, new(record.Arena), avroTable(t, payment, payments), sqljoin.Table{Schema: risk}))
		back := must.Get(avro.NewDecoder(schema).Decode(nil, new(record.Arena), must.Get(avro.NewEncoder(schema).Append(nil, rows[0].Value))))
		if got := string(must.Get(json.Append(nil, back[0]))); len(rows) != 1 || got != tc.want || strings.Join(kinds, " ") != tc.kinds {
			t.Errorf("%s\n got: %v %s\nwant: [%s] %s", tc.sql, kinds, got, tc.kinds, tc.want)
		}
	}
}

func TestSchemaWithPlainJSONEnrichment(t *testing.T) {
	for list, want := range map[string]string{
		"o.*, CAST(e.score AS DOUBLE) score, e.score > 1 AS high": "",
		"o.id, e.score": `the type of the column "score" is unknown; write CAST`,
		"score":         `the type of the column "score" is unknown; write CAST`,
		"*":             "enrichment has no schema",
	} {
		_, err := compile(t, "SELECT "+list+leftOn).Schema(payment, nil)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", list, err, want)
		}
	}
}

func TestCheck(t *testing.T) {
	for list, want := range map[string]string{
		"e.scor":       `there is no column "scor" in enrichment; did you mean "score"?`,
		"amont":        `there is no column "amont" in original or enrichment; did you mean "amount"?`,
		"o.payer.vips": `in original.payer, the schema has no field "vips" here; did you mean "vip"?`,
		"id":           "ambiguous column name: id; put its table's name before it",
	} {
		if err := compile(t, "SELECT "+list+" FROM original o, enrichment e").Check(payment, risk); err == nil || err.Error() != want {
			t.Errorf("%s\n got: %v\nwant: %s", list, err, want)
		}
	}
}
