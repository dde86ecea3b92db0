package avro_test

import (
	"slices"
	"strings"
	"testing"

	twmb "github.com/twmb/avro"

	"partitioner/codec/avro"
	"partitioner/record"
)

const annotated = `{"type":"record","name":"Order","namespace":"shop","fields":[` +
	`{"name":"id","type":{"type":"string","avro.java.string":"String"},"doc":"The \"key\"","order":"descending","aliases":["no"],"pii":{"level":2}},` +
	`{"name":"home","type":{"type":"record","name":"Address","fields":[{"name":"city","type":"string"},{"name":"zip","type":"string"}],"aliases":["Place"]},` +
	`"default":{"city":"Oslo","zip":"0150"}},` +
	`{"name":"work","type":"shop.Address"},` +
	`{"name":"state","type":{"type":"enum","name":"State","namespace":"","symbols":["NEW","OLD"],"default":"NEW"},"default":"OLD"},` +
	`{"name":"parts","type":{"type":"array","items":"shop.Order","x":1},"default":[]}],"doc":"An order"}`

// valid returns the schema's text once two other parsers have accepted it.
func valid(t *testing.T, s *record.Schema, data []byte) string {
	t.Helper()
	text := textOf(t, s)
	if _, err := twmb.Parse(text); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	native(t, text, data)
	return text
}

func TestAnnotationsSurvive(t *testing.T) {
	if got := textOf(t, parse(t, annotated)); got != annotated {
		t.Errorf("\n got %s\nwant %s", got, annotated)
	}
}

func TestReferences(t *testing.T) {
	user := func(name string) string {
		return `{"type":"record","name":"shop.` + name + `","fields":[{"name":"at","type":"Address"}]}`
	}
	const (
		order    = `{"type":"record","name":"Order","fields":[{"name":"buyer","type":"shop.Buyer"},{"name":"shop","type":"shop.Shop"}]}`
		address1 = `{"type":"record","name":"shop.Address","fields":[{"name":"city","type":"string"}]}`
		address2 = `{"type":"record","name":"shop.Address","fields":[{"name":"zip","type":"int"}]}`
	)
	s, data := parse(t, order, address1, user("Buyer"), address1, user("Shop")), unhex(t, "0261 0262")
	if got := plain(t, decode(t, s, data)); got != `{"buyer":{"at":{"city":"a"}},"shop":{"at":{"city":"b"}}}` {
		t.Errorf("got %s", got)
	}
	if text := valid(t, s, data); strings.Count(text, "city") != 1 {
		t.Errorf("Address is not defined once in %s", text)
	}
	_, err := avro.Parse(order, address1, user("Buyer"), address2, user("Shop"))
	wantError(t, err, `"shop.Address" is defined twice, in different ways`)
}

func TestInvalidSchemas(t *testing.T) {
	for text, want := range map[string]string{
		`{"type":`:                              "invalid JSON at byte 8",
		recordOf(`{"name":"a","type":"strng"}`): `field "a": unknown type "strng"`,
		recordOf(`{"name":"a"}`):                `field "a": a type is missing`,
		recordOf(`{"name":"a","type":"int"},{"name":"a","type":"int"}`): `duplicate record field name "a"`,
		recordOf(`{"name":"a","type":` + recordOf("") + `}`):            `"R" is defined twice`,
		`["int","int"]`:                   "duplicate union type",
		`["int",["long"]]`:                "unions cannot immediately contain",
		`{"type":"record","name":"R"}`:    "no list of fields",
		`{"type":"fixed","name":"F"}`:     "no valid size",
		`{"type":"enum","symbols":["A"]}`: "has no name",
		strings.Repeat("[", 5000):         "levels deep",
	} {
		_, err := avro.Parse(text)
		wantError(t, err, want)
	}
}

func TestWhatARegistryToleratesIsReadAndMended(t *testing.T) {
	s := parse(t, `{"type":"record","name":"Value","namespace":"my-db.public","fields":[{"name":"a","type":"string","default":null}]}`)
	if got, want := valid(t, s, []byte{0}), `{"type":"record","name":"Value","namespace":"my_db.public","fields":[{"name":"a","type":"string"}]}`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestATypeEditedInOnePlaceIsRenamedThere(t *testing.T) {
	s := parse(t, strings.Replace(annotated, `"namespace":"",`, "", 1))
	withoutZip := func() *record.Schema {
		return edited(s.Fields[1].Type, func(f []record.Field) []record.Field { return f[:1] })
	}
	one := edited(s, func(f []record.Field) []record.Field {
		f[1].Type = withoutZip()
		return f[1:3]
	})
	want := `{"type":"record","name":"Order","namespace":"shop","fields":[` +
		`{"name":"home","type":{"type":"record","name":"Address_2","fields":[{"name":"city","type":"string"}]},"default":{"city":"Oslo"}},` +
		`{"name":"work","type":{"type":"record","name":"Address","fields":[{"name":"city","type":"string"},{"name":"zip","type":"string"}],"aliases":["Place"]}}],"doc":"An order"}`
	if got := valid(t, one, make([]byte, 3)); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	both := edited(one, func(f []record.Field) []record.Field {
		f[1].Type = withoutZip()
		return f
	})
	if got := valid(t, both, make([]byte, 2)); strings.Contains(got, "Address_2") {
		t.Errorf("the same edit in both places gave two types: %s", got)
	}
}

func TestDefaultsFollowTheirTypes(t *testing.T) {
	s := edited(parse(t, recordOf(`{"name":"a","type":"string","default":"x"},{"name":"b","type":"string","default":"x"}`)), func(f []record.Field) []record.Field {
		f[0].Type, f[1].Type = f[0].Type.OrNull(), &record.Schema{Kind: record.Int}
		return f
	})
	if got, want := valid(t, s, make([]byte, 2)), recordOf(`{"name":"a","type":["null","string"],"default":null},{"name":"b","type":"long"}`); got != want {
		t.Errorf("got %s", got)
	}
}

func TestSchemasOfOtherFormats(t *testing.T) {
	object := func(fields ...record.Field) *record.Schema {
		return &record.Schema{Kind: record.Record, Fields: fields}
	}
	inner := object(record.Field{Name: "n", Type: &record.Schema{Kind: record.Int, Size: 4}})
	s := object(
		record.Field{Name: "home_address", Type: object(record.Field{Name: "home_address", Type: inner})},
		record.Field{Name: "again", Type: inner},
		record.Field{Name: "at", Type: &record.Schema{Kind: record.Timestamp, Unit: record.Seconds}},
		record.Field{Name: "clock", Type: &record.Schema{Kind: record.Time, Unit: record.Nanos}},
		record.Field{Name: "big", Type: &record.Schema{Kind: record.Decimal, Precision: 20}},
		record.Field{Name: "any", Type: &record.Schema{Kind: record.Decimal}},
	)
	const value = `{"home_address":{"home_address":{"n":1}},"again":{"n":2},"at":"2024-03-01T00:00:01Z","clock":"00:00:00.000000001","big":18446744073709551615,"any":"1.10"}`
	data := encode(t, s, fromJSON(t, value))
	if got := plain(t, decode(t, parse(t, valid(t, s, data)), data)); got != value {
		t.Errorf("got %s", got)
	}

	for want, field := range map[string]record.Field{
		"/in/first name has a name that Avro forbids": {Name: "first name", Type: inner},
		"/in/x has no known type":                     {Name: "x"},
		"/in/e has an enum symbol that Avro forbids":  {Name: "e", Type: &record.Schema{Kind: record.String, Symbols: []string{"a-b"}}},
	} {
		_, err := avro.Text(object(record.Field{Name: "in", Type: object(field)}))
		wantError(t, err, want)
	}
}

func TestRecordsNestAsDeeplyAsTheirValuesMay(t *testing.T) {
	text := `"int"`
	for i := range record.MaxDepth {
		text = `["null",{"type":"record","name":"R` + strings.Repeat("x", i) + `","fields":[{"name":"a","type":` + text + `}]}]`
	}
	s := parse(t, textOf(t, parse(t, text)))
	if got := plain(t, decode(t, s, slices.Repeat([]byte{2}, record.MaxDepth+1))); !strings.Contains(got, `{"a":1}`) {
		t.Errorf("got %s", got)
	}
}

func TestATypeWithNoNamespaceIsUsedTwiceInsideOne(t *testing.T) {
	s := parse(t, `{"type":"record","name":"shop.Order","fields":[{"name":"a","type":"Code"},{"name":"b","type":"Code"}]}`, `{"type":"fixed","name":"Code","size":1}`)
	if again := parse(t, textOf(t, s)); again.Fields[0].Type.Name != "Code" || again.Fields[1].Type != again.Fields[0].Type {
		t.Errorf("got %s", textOf(t, s))
	}
}
