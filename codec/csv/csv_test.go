package csv

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"partitioner/codec/json"
	"partitioner/internal/must"
	"partitioner/record"
)

// read returns the rows as JSON, with spaces between, or the error.
func read(d *Decoder, message string) string {
	rows, err := d.Decode(nil, new(record.Arena), []byte(message))
	if err != nil {
		return err.Error()
	}
	var texts []string
	for _, row := range rows {
		texts = append(texts, string(must.Get(json.Append(nil, row))))
	}
	return strings.Join(texts, " ")
}

func TestFilesAsTheyAreSaved(t *testing.T) {
	const want = `{"id":"007","note":"a,b"} {"id":"8","note":""}`
	shared := must.Get(NewDecoder(Options{}))
	withColumns := must.Get(NewDecoder(Options{Columns: []string{"id", "note"}}))
	for name, message := range map[string]string{
		"plain":                 "id,note\n007,\"a,b\"\n8,",
		"mark, quotes and CRLF": "\ufeff\"id\",\"note\"\r\n007,\"a,b\"\r\n8,\r\n",
		"CR":                    "id,note\r007,\"a,b\"\r8,\r",
		"blank rows":            "\nid,note\n\n007,\"a,b\"\n  \n,\n8,\n,,,\n\n",
		"semicolons":            "id;note\n007;a,b\n8;\n",
		"tabs":                  "id\tnote\n007\ta,b\n8\t\n",
		"bars":                  "id|note\n007|a,b\n8|\n",
		"sep line":              "sep=~\nid~note\n007~a,b\n8~\n",
		"space after commas":    "id, note\n007, \"a,b\"\n8, \n",
		"spaces around names":   " id ,note \n007,\"a,b\"\n8,\n",
		"trailing separator":    "id,note,\n007,\"a,b\",\n8,,\n",
	} {
		// The second reading finds the header in the cache.
		for _, d := range []*Decoder{shared, shared, withColumns, withColumns} {
			if got := read(d, message); got != want {
				t.Errorf("%s:\n got %s\nwant %s", name, got, want)
			}
		}
	}
}

func TestDecode(t *testing.T) {
	columns := Options{Columns: []string{"id", "note"}}
	for _, tc := range []struct {
		name    string
		options Options
		message string
		want    string
	}{
		{"columns", columns, "007, x \n8,\"say \"\"hi\"\"\r\nbye\"", `{"id":"007","note":" x "} {"id":"8","note":"say \"hi\"\r\nbye"}`},
		{"header in another case and order", columns, "NOTE,Id\nx,007", `{"id":"007","note":"x"}`},
		{"data that starts like a header", columns, "id,card", `{"id":"id","note":"card"}`},
		{"wide delimiter", Options{Delimiter: "¦"}, "a¦b\n§¦5\" nail", `{"a":"§","b":"5\" nail"}`},
		{"quoted empty row", columns, `"",`, `{"id":"","note":""}`},

		{"empty", Options{}, " \n", "the message has no rows"},
		{"a row taken for a header", Options{}, "007,x\n", "the message has a header and no rows; if messages have no header, set columns"},
		{"short row", Options{}, "a,b,c\n1,2,3\n\"\n\",2,3\n1,2", "line 5 has 2 cells, but the header on line 1 has 3"},
		{"long row", columns, "1,2,", "line 1 has 3 cells, but columns names 2"},
		{"title", Options{}, "Orders\n\na,b\n1,2", "line 3 has 2 cells, but the header on line 1 has 1" + headerHint},
		{"title over semicolons", Options{}, "Orders\na;b\n1;2", `line 2 is separated by ";", and line 1 has no delimiter: if that line is a title, remove it, and otherwise set delimiter`},
		{"title from a spreadsheet", Options{}, "Orders,\na,b\n1,2", "line 2 has a value in column 2, which has no name in the header on line 1" + headerHint},
		{"repeated name", Options{}, "a,b,a\n1,2,3", "line 1: columns 1 and 3 of the header have the same name" + headerHint},
		{"wrong delimiter", Options{Delimiter: ","}, "a;b\n1;2", `line 1 is separated by ";", not ",": set delimiter to ";"`},
		{"wrong delimiter, quoted", Options{Delimiter: ";"}, "\"a\"\t\"b\"\n1\t2", `line 1 is separated by "\t", not ";": set delimiter to "\t"`},
		{"wrong delimiter for columns", columns, "1;2", `line 1 is separated by ";", not ",": set delimiter to ";"`},
		{"open quote", columns, "1,2\n3,\"4\n5,6", "line 2: a quote is never closed"},
		{"lone quote", columns, `1,"a"b"`, `line 1: text follows a closing quote: write a quote inside a cell as ""`},
	} {
		if got := read(must.Get(NewDecoder(tc.options)), tc.message); got != tc.want {
			t.Errorf("%s:\n got %s\nwant %s", tc.name, got, tc.want)
		}
	}
}

func TestExpectedNamesMatchInAnyCase(t *testing.T) {
	d := must.Get(NewDecoder(Options{}))
	d.Expect([]string{"ssn", "ID", "id", "absent"})
	if got, want := read(d, "id,SSN,Note\n1,2,3"), `{"id":"1","ssn":"2","Note":"3"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWrongOptions(t *testing.T) {
	for _, options := range []Options{{Delimiter: `"`}, {Delimiter: "ab"}, {Columns: []string{"a", "a"}}, {Columns: []string{""}}} {
		if _, err := NewDecoder(options); err == nil {
			t.Errorf("%q is accepted", options)
		}
	}
}

func TestEncode(t *testing.T) {
	columns := Options{Delimiter: ";", Columns: []string{"a", "b"}}
	for _, tc := range []struct {
		options     Options
		value, want string
	}{
		{Options{}, `{"id":"007","p":1.10,"no":null,"say":"\"a\",b","list":[1,2]}`, "id,p,no,say,list\n" + `007,1.10,,"""a"",b","[1,2]"`},
		{columns, `{"b":"=1+1","a":"x;y"}`, `"x;y";=1+1`},
		{columns, `{}`, `"";`},
		{columns, `{"c":1}`, "the record has a field that is none of the columns a, b"},
		{columns, `[1]`, "a CSV row is made from a record, and the value is of type list"},
	} {
		got, err := must.Get(NewEncoder(tc.options)).Append(nil, must.Get(json.Parse(new(record.Arena), []byte(tc.value))))
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != tc.want {
			t.Errorf("%s:\n got %s\nwant %s", tc.value, got, tc.want)
		}
	}
}

func TestTextInAFileStaysTextInASpreadsheet(t *testing.T) {
	e := must.Get(NewEncoder(Options{Columns: []string{"=a"}}))
	if got := string(e.AppendHeader(nil)); got != "'=a\n" {
		t.Errorf("the header is %q", got)
	}
	for value, want := range map[string]string{
		`"=1+1"`: `'=1+1`, `"@SUM(A1)"`: `'@SUM(A1)`, `"-2+3"`: `'-2+3`, `"\t+A1"`: "\"'\t+A1\"", `"a;=1"`: `"a;=1"`,
		`"-12.5"`: `-12.5`, `-1e-7`: `-1e-7`, `"-"`: `-`,
	} {
		if got := must.Get(e.AppendRow(nil, must.Get(json.Parse(new(record.Arena), []byte(`{"=a":`+value+`}`))))); string(got) != want+"\n" {
			t.Errorf("%s is written %q, want %q", value, got, want)
		}
	}
}

func cellsOf(row record.Value) (cells []string) {
	for _, cell := range row.Children() {
		cells = append(cells, cell.Str())
	}
	return cells
}

func TestAnInchMarkInTheHeaderOpensNoQuote(t *testing.T) {
	rows, err := must.Get(NewDecoder(Options{})).Decode(nil, new(record.Arena), []byte("pipe 5\";name\n1,5\";a,b\n"))
	if err != nil || !slices.Equal(cellsOf(rows[0]), []string{`1,5"`, "a,b"}) {
		t.Errorf("got %v, %v", rows, err)
	}
}

func FuzzAgreesWithEncodingCSV(f *testing.F) {
	f.Add("1,\"a\"\"b\nc\"\n\n2,x\n")
	f.Add("sep=;\n A ;b;\r1;2;")
	f.Add("x, y\n1, \"2\"")
	withColumns, withHeader := must.Get(NewDecoder(Options{Columns: []string{"a", "b"}})), must.Get(NewDecoder(Options{}))
	f.Fuzz(func(t *testing.T, message string) {
		if cached, fresh := read(withHeader, message), read(must.Get(NewDecoder(Options{})), message); cached != fresh {
			t.Fatalf("an earlier header changed the result to %s, from %s", cached, fresh)
		}
		rows, err := withColumns.Decode(nil, new(record.Arena), []byte(message))
		reference := csv.NewReader(strings.NewReader(message))
		reference.FieldsPerRecord = 2
		want, theirErr := reference.ReadAll()
		isBlank := func(row []string) bool { return strings.Trim(row[0]+row[1], " \t") == "" }
		// The reference knows nothing of CR, marks, headers and blank rows.
		if theirErr != nil || len(want) == 0 || !utf8.ValidString(message) || slices.ContainsFunc(want, isBlank) ||
			strings.ContainsAny(message, "\r\ufeff=") || strings.ContainsAny(message, "aA") && strings.ContainsAny(message, "bB") {
			return
		}
		if err != nil || !slices.EqualFunc(rows, want, func(row record.Value, cells []string) bool { return slices.Equal(cellsOf(row), cells) }) {
			t.Fatalf("got %s, want %q", read(withColumns, message), want)
		}
	})
}

func FuzzReadsBackWhatItWrites(f *testing.F) {
	f.Add("007", "a,\"b\"\r\n", uint8(0))
	f.Add("", " ", uint8(2))
	f.Fuzz(func(t *testing.T, a, b string, delimiter uint8) {
		if !utf8.ValidString(a) || !utf8.ValidString(b) {
			return
		}
		options, arena := Options{Delimiter: []string{"", ";", "\t", " ", "¦"}[delimiter%5]}, new(record.Arena)
		row := arena.Build(record.Record, []record.Entry{{Name: "x;y", Value: record.StringValue(a)}, {Name: "z", Value: record.StringValue(b)}})
		message := must.Get(must.Get(NewEncoder(options)).Append(nil, row))
		if got, want := read(must.Get(NewDecoder(options)), string(message)), string(must.Get(json.Append(nil, row))); got != want {
			t.Fatalf("%q reads as %s, want %s", message, got, want)
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	const row = "0048211,2024-02-29T17:30:00Z,OR,\"Harbour Road, 113\",119.94,customer70113@example.com\n"
	names := []string{"id", "at", "state", "street", "total", "email"}
	for _, rows := range []int{1, 100_000} {
		for header, options := range map[string]Options{strings.Join(names, ",") + "\n": {}, "": {Columns: names}} {
			b.Run(fmt.Sprintf("rows=%d/header=%t", rows, header != ""), func(b *testing.B) {
				d, data := must.Get(NewDecoder(options)), []byte(header+strings.Repeat(row, rows))
				b.SetBytes(int64(len(data)))
				b.ReportAllocs()
				var arena record.Arena
				var values []record.Value
				for b.Loop() {
					arena.Reset()
					values = must.Get(d.Decode(values[:0], &arena, data))
					for _, v := range values {
						v.Child("state")
					}
				}
			})
		}
	}
}
