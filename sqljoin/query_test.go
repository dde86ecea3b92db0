package sqljoin_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"partitioner/codec/json"
	"partitioner/record"
	"partitioner/sqljoin"
)

// table reads a JSON list.
func table(t testing.TB, list string) (rows sqljoin.Table) {
	t.Helper()
	v, err := json.Parse(new(record.Arena), []byte(list))
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range v.Children() {
		rows.Rows = append(rows.Rows, row)
	}
	return rows
}

func compile(t testing.TB, sql string) *sqljoin.Query {
	t.Helper()
	q, err := sqljoin.Compile(sql)
	if err != nil {
		t.Fatalf("Compile(%s): %v", sql, err)
	}
	return q
}

// run gives each row as its original's index and its JSON.
func run(t testing.TB, r *sqljoin.Runner, originals, enrichments sqljoin.Table) (string, error) {
	t.Helper()
	rows, err := r.Run(t.Context(), nil, new(record.Arena), originals, enrichments)
	var lines []string
	for _, row := range rows {
		text, err := json.AppendCompact(nil, row.Value)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, fmt.Sprintf("%d%s", row.Original, text))
	}
	return strings.Join(lines, " "), err
}

const (
	twoOld  = `[{"id":1,"tier":"old"},{"id":2,"tier":"old"}]`
	gold    = `[{"id":2,"tier":"gold"},{"id":3,"tier":"tin"}]`
	nested  = `[{"id":1,"ship":{"city":"Oslo","ok":true,"kg":1.50,"geo":{"lat":59.9}},"tags":["a","b"],"lines":[{"n":1},{"n":2}],"raw":"{\"a\":[7]}"}]`
	numbers = `[{"id":9007199254740993,"big":123456789012345678901234,"p":1.10,"fine":0.1234567890123456789012,"ok":true,"no":false,"e":1E+2}]`
	leftOn  = ` FROM original o LEFT JOIN enrichment e ON o.id = e.id`
)

func TestQueries(t *testing.T) {
	for _, tc := range []struct{ name, sql, originals, enrichments, want string }{
		{"NiFi's default", "SELECT original.*, enrichment.* FROM original LEFT OUTER JOIN enrichment ON original.id = enrichment.id;", twoOld, gold,
			`0{"id":1,"tier":"old","id0":null,"tier0":null} 1{"id":2,"tier":"old","id0":2,"tier0":"gold"}`},
		{"inner", "select o.id, e.tier from original as o join enrichment as e using (id)", twoOld, gold, `1{"id":2,"tier":"gold"}`},
		{"full", "SELECT coalesce(o.id, e.id) id, e.tier FROM original o FULL OUTER JOIN enrichment e ON o.id = e.id", twoOld, gold,
			`0{"id":1,"tier":null} 1{"id":2,"tier":"gold"} -1{"id":3,"tier":"tin"}`},
		{"full with using", "SELECT * FROM original FULL JOIN enrichment USING (id)", twoOld, gold,
			`0{"id":1,"tier":"old","tier0":null} 1{"id":2,"tier":"old","tier0":"gold"} -1{"id":3,"tier":null,"tier0":"tin"}`},
		{"natural", "SELECT * FROM original NATURAL JOIN enrichment", twoOld, `[{"id":2,"x":true}]`, `1{"id":2,"tier":"old","x":true}`},
		{"repeats", "SELECT o.id, e.id, o.id, 5 AS id1" + leftOn + " WHERE e.id = 2", twoOld, gold, `1{"id":2,"id0":2,"id1":2,"id10":5}`},
		{"no enrichment", "SELECT o.*, e.*, e.score, band, e.geo.lat" + leftOn, `[{"id":1}]`, `[null]`, `0{"id":1,"score":null,"band":null,"lat":null}`},
		{"no originals", "SELECT *" + leftOn, `[]`, gold, ``},
		{"rows that differ", "SELECT * FROM original", `[{"a":1},null,{"b":2,"a":3},7]`, `[]`,
			`0{"a":1,"b":null,"value":null} 2{"a":3,"b":2,"value":null} 3{"a":null,"b":null,"value":7}`},
		{"case of names", `SELECT ID, O."Tier" FROM ORIGINAL O LIMIT 1`, twoOld, `[]`, `0{"id":1,"tier":"old"}`},
		{"odd names", `SELECT * FROM original`, `[{"a":1,"A":2,"x\"y":3,"":4,"rowid":5,"\u0000":6,"a:1":7}]`, `[]`,
			`0{"a":1,"A":2,"x\"y":3,"":4,"rowid":5,"\u0000":6,"a:1":7}`},
		{"a field called original", `SELECT id, original, o.original.x FROM original o`, `[{"id":1,"original":{"x":2}}]`, `[]`, `0{"id":1,"original":{"x":2},"x":2}`},
		{"text id against a number", "SELECT e.tier" + leftOn, `[{"id":2}]`, `[{"id":"2","tier":"csv"}]`, `0{"tier":"csv"}`},
		{"text ids stay text", "SELECT e.tier" + leftOn, `[{"id":"7"}]`, `[{"id":"007","tier":"spy"}]`, `0{"tier":null}`},

		{"digits", "SELECT * FROM original ORDER BY p", numbers, `[]`, "0" + strings.Trim(numbers, "[]")},
		{"digits through a subquery", "SELECT DISTINCT * FROM (SELECT * FROM original LIMIT 5)", numbers, `[]`, "-1" + strings.Trim(numbers, "[]")},
		{"digits through a union", "SELECT big, p FROM original UNION ALL SELECT x, y FROM enrichment", numbers, `[{"x":99999999999999999999999,"y":2.50}]`,
			`-1{"big":123456789012345678901234,"p":1.10} -1{"big":99999999999999999999999,"p":2.50}`},
		{"each row's own spelling", "SELECT v FROM original ORDER BY v", `[{"v":1.10},{"v":1.1},{"v":true},{"v":1}]`, `[]`, `2{"v":true} 3{"v":1} 0{"v":1.10} 1{"v":1.1}`},
		{"passed through expressions", "SELECT coalesce(e.x, o.big) a, CASE WHEN o.ok THEN o.p END b, max(o.fine) c, ifnull(e.x, false) d, coalesce(e.x, o.ok) f" + leftOn,
			numbers, `[]`, `0{"a":123456789012345678901234,"b":1.10,"c":0.1234567890123456789012,"d":false,"f":true}`},
		{"long ids join exactly", "SELECT o.id, e.n" + leftOn + " ORDER BY o.id DESC", `[{"id":100000000000000000000001},{"id":100000000000000000000002},{"id":1e23}]`,
			`[{"id":100000000000000000000002,"n":2}]`, `1{"id":100000000000000000000002,"n":2} 0{"id":100000000000000000000001,"n":null} 2{"id":1e23,"n":null}`},
		{"long literal", "SELECT big = 123456789012345678901234 a, big = 123456789012345678901235 b, id = 9007199254740992 c FROM original", numbers, `[]`,
			`0{"a":true,"b":false,"c":false}`},
		{"exact arithmetic", "SELECT big + 1 a, 19.99 * 3 b, -fine + 0.1 c, sum(p * 3) d, id * id e, 1 + 2 * (3 - -1) / 3 - 7 % 4 f, 1 + 7 / 2 * 2.0 g, p / 0 h FROM original",
			numbers, `[]`, `0{"a":123456789012345678901235,"b":59.97,"c":-0.0234567890123456789012,"d":3.3,"e":81129638414606699710187514626049,"f":0,"g":7,"h":null}`},
		{"exact sums", "SELECT sum(v) - 0.3 AS zero, sum(v) * 1e30 + 1 AS long FROM original", `[{"v":0.1},{"v":null},{"v":"0.2"}]`, `[]`,
			`-1{"zero":0,"long":300000000000000000000000000001.0}`},
		{"exact text", "SELECT CAST(o.big AS VARCHAR) a, o.p || '/' || o.ok b FROM original o", numbers, `[]`, `0{"a":"123456789012345678901234","b":"1.10/true"}`},
		{"booleans from a subquery", "SELECT x.*, x.high AS again FROM (SELECT p > 1 AS high, coalesce(absent, ok) ok2 FROM original) x", numbers, `[]`,
			`-1{"high":true,"ok2":true,"again":true}`},
		{"booleans through a union", "SELECT ok FROM original UNION SELECT b FROM enrichment", numbers, `[{"b":false}]`, `-1{"ok":false} -1{"ok":true}`},
		{"computed", "SELECT id + 1, upper('é') u, p * 2 AS d, ok AND NOT no AS b, 'A' LIKE 'a' l FROM original WHERE ok = true", numbers, `[]`,
			`0{"EXPR$0":9007199254740994,"u":"É","d":2.2,"b":true,"l":false}`},
		{"groups", "SELECT o.id, count(e.n) n, sum(e.n) total" + leftOn + " GROUP BY o.id", twoOld, `[{"id":2,"n":3},{"id":2,"n":4}]`,
			`0{"id":1,"n":0,"total":null} 1{"id":2,"n":2,"total":7}`},
		{"one total", "SELECT count(*) n FROM original", twoOld, `[]`, `-1{"n":2}`},
		{"window", "SELECT id, lag(id) OVER (ORDER BY id) before FROM original", twoOld, `[]`, `0{"id":1,"before":null} 1{"id":2,"before":1}`},
		{"with", "WITH g AS (SELECT * FROM enrichment WHERE tier = 'gold') SELECT o.id, g.tier, g.absent FROM original o JOIN g ON g.id = o.id", twoOld, gold,
			`1{"id":2,"tier":"gold","absent":null}`},

		{"whole nested values", "SELECT ship, tags, raw FROM original", nested, `[]`,
			`0{"ship":{"city":"Oslo","ok":true,"kg":1.50,"geo":{"lat":59.9}},"tags":["a","b"],"raw":"{\"a\":[7]}"}`},
		{"dots", `SELECT o.ship.city, ship.geo.lat, o.ship."ok", o.ship['kg'] FROM original o WHERE o.ship.kg > 1`, nested, `[]`, `0{"city":"Oslo","lat":59.9,"ok":true,"kg":1.50}`},
		{"JSON paths", `SELECT json_extract(ship, '$.ok') a, ship->'geo'->>'lat' b, tags->>1 c, JSON_VALUE(raw, '$.a[0]') d, json_array_length(tags) n FROM original`,
			nested, `[]`, `0{"a":true,"b":59.9,"c":"b","d":7,"n":2}`},
		{"RPATH", `SELECT RPATH(ship, '/city'), RPATH(lines, '[*]/n') ns, RPATH_STRING(o.lines, '[-1]/n') s FROM original o`, nested, `[]`, `0{"city":"Oslo","ns":[1,2],"s":"2"}`},
		{"join on a nested field", "SELECT e.land FROM original o JOIN enrichment e ON o.ship.city = e.at.city", nested, `[{"at":{"city":"Oslo"},"land":"NO"}]`, `0{"land":"NO"}`},
		{"into a subquery's column", "SELECT x.ship.geo, x.ship.city FROM (SELECT ship FROM original) x", nested, `[]`, `-1{"geo":{"lat":59.9},"city":"Oslo"}`},
		{"a row for each entry", "SELECT o.id, l.value->>'n' n FROM original o, json_each(o.lines) l", nested, `[]`, `0{"id":1,"n":1} 0{"id":1,"n":2}`},
		{"built JSON", "SELECT json_object('id', id, 'tags', json(tags)) doc FROM original", nested, `[]`, `0{"doc":{"id":1,"tags":["a","b"]}}`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := compile(t, tc.sql).NewRunner()
			for range 2 { // the second run uses the first one's plan
				if got, err := run(t, r, table(t, tc.originals), table(t, tc.enrichments)); got != tc.want || err != nil {
					t.Fatalf("%s\n got: %s, %v\nwant: %s", tc.sql, got, err, tc.want)
				}
			}
		})
	}
}

func TestCompileErrors(t *testing.T) {
	for sql, want := range map[string]string{
		"":                                                       "must be one SELECT",
		"DELETE FROM original":                                   "must be one SELECT",
		"PRAGMA query_only = false":                              "must be one SELECT",
		`SELECT o.a['x\n'] FROM original o`:                      "has a backslash",
		"SELECT 1; SELECT 2":                                     "one statement",
		"SELECT * FROM orders":                                   "no such table: orders; the tables are original and enrichment",
		"SELECT * FORM original":                                 "syntax error",
		"SELECT x.id FROM original o":                            "no table in FROM is called x",
		"SELECT original.id FROM original o":                     "no table in FROM is called original",
		"SELECT nope(id) FROM original":                          "no such function: nope",
		"SELECT 'open FROM original":                             "a ' is never closed",
		"SELECT ? FROM original":                                 "no parameters",
		"SELECT o.tags[1] FROM original o":                       "RPATH(column, '[0]')",
		"SELECT RPATH(a, '/[') FROM original":                    `"[" is never closed`,
		"SELECT CAST(a AS DATE) FROM original":                   "CAST to DATE is not supported",
		"WITH x AS (SELECT 1) DELETE FROM sqlite_master":         "may not be modified",
		"SELECT " + strings.Repeat("(", 200) + "1 FROM original": "nests more than 100 deep",
	} {
		if _, err := sqljoin.Compile(sql); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Compile(%.60s)\n got: %v\nwant: %s", sql, err, want)
		}
	}
}

func TestRunIsBoundedAndQuotesNoData(t *testing.T) {
	const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE (SELECT id FROM original) = 1) "
	for _, tc := range []struct{ name, sql, want string }{
		{"time", endless + "SELECT count(*) FROM n", "runs for too long"},
		{"rows", endless + "SELECT i FROM n", "more than 100000 rows"},
		{"memory", endless + "SELECT count(*) FROM (SELECT zeroblob(100000) || i AS x FROM n ORDER BY x LIMIT 1e6)", "more than 128 MiB of memory"},
		{"one value", "SELECT zeroblob(40000000 * (id = 1)) || 'x' FROM original", "too big"},
		{"data in a path", "SELECT json_extract('{}', secret) FROM original", "bad JSON path"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := compile(t, tc.sql).NewRunner()
			_, err := run(t, r, table(t, `[{"id":1,"secret":"MARKER"}]`), sqljoin.Table{})
			if err == nil || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), "MARKER") {
				t.Fatalf("got %v, want %s", err, tc.want)
			}
			if got, err := run(t, r, table(t, `[{"id":2}]`), sqljoin.Table{}); got == "" || err != nil {
				t.Errorf("the next run gave %q, %v", got, err)
			}
		})
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := compile(t, "SELECT * FROM original").NewRunner().Run(ctx, nil, new(record.Arena), table(t, twoOld), sqljoin.Table{})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestEveryRecordWithItsOwnFields(t *testing.T) {
	r := compile(t, "SELECT *"+leftOn).NewRunner()
	for i := range 600 {
		want := fmt.Sprintf(`0{"id":1,"f%d":true,"id0":1}`, i)
		if got, err := run(t, r, table(t, fmt.Sprintf(`[{"id":1,"f%d":true}]`, i)), table(t, `[{"id":1}]`)); got != want || err != nil {
			t.Fatalf("got %s, %v; want %s", got, err, want)
		}
	}
}

func batch(t testing.TB, n int, row string) sqljoin.Table {
	rows := make([]string, n)
	for i := range rows {
		rows[i] = strings.ReplaceAll(row, "#", fmt.Sprint(i*7919%n))
	}
	return table(t, "["+strings.Join(rows, ",")+"]")
}

// A join by scanning would need 400 million steps here, which is past the limit.
func TestLargeBatchesJoinByIndex(t *testing.T) {
	const n = 20_000
	for _, join := range []string{"JOIN", "LEFT JOIN", "FULL JOIN"} {
		r := compile(t, "SELECT o.id, e.n FROM original o "+join+" enrichment e ON o.id = e.id").NewRunner()
		rows, err := r.Run(t.Context(), nil, new(record.Arena), batch(t, n, `{"id":#}`), batch(t, n, `{"id":"#","n":#}`))
		if len(rows) != n || err != nil {
			t.Fatalf("%s: %d rows, %v", join, len(rows), err)
		}
		for i, row := range rows {
			id, _ := row.Value.Child("id")
			if other, _ := row.Value.Child("n"); other.Int() != id.Int() || row.Original != i {
				t.Fatalf("%s: row %d pairs %d with %d, from original %d", join, i, id.Int(), other.Int(), row.Original)
			}
		}
	}
}

func BenchmarkRun(b *testing.B) {
	const order = `{"id":#,"ref":"ORD-#","total":18.75,"paid":true,"customer":{"name":"Marta","city":"Leeds"},"tags":["a","b"]}`
	wide := `{"id":#`
	for i := range 500 {
		wide += fmt.Sprintf(`,"f%d":"v"`, i)
	}
	for _, tc := range []struct {
		name, list, row string
		n               int
	}{
		{"one", "o.*, e.score", order, 1}, {"100", "o.*, e.score", order, 100}, {"10000", "o.*, e.score", order, 10_000},
		{"nested", "o.customer.city, e.score", order, 1}, {"wide", "*", wide + "}", 1}, {"wide-few", "o.f7, e.score", wide + "}", 1},
	} {
		b.Run(tc.name, func(b *testing.B) {
			r := compile(b, "SELECT "+tc.list+leftOn).NewRunner()
			originals, enrichments := batch(b, tc.n, tc.row), batch(b, tc.n, `{"id":#,"score":0.5}`)
			var arena record.Arena
			var rows []sqljoin.Row
			b.ReportAllocs()
			for b.Loop() {
				arena.Reset()
				var err error
				if rows, err = r.Run(b.Context(), rows[:0], &arena, originals, enrichments); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func FuzzCompile(f *testing.F) {
	f.Add("SELECT o.*, e.a.b, CASE WHEN x THEN RPATH(o.ship, '/city') END c, count(*)" + leftOn + " GROUP BY 1")
	f.Add("WITH g AS (SELECT * FROM enrichment) SELECT CAST(tags->>0 AS INT), 1.00000000000000000001 FROM original, g UNION SELECT 1, 2")
	f.Fuzz(func(t *testing.T, sql string) {
		if q, err := sqljoin.Compile(sql); err == nil {
			_, _ = q.Schema(nil, nil)
			_, _ = run(t, q.NewRunner(), table(t, nested), table(t, numbers))
		}
	})
}
