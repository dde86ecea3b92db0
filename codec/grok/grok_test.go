package grok

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"strings"
	"testing"

	gogrok "github.com/elastic/go-grok"

	"partitioner/codec/avro"
	"partitioner/codec/json"
	"partitioner/record"
)

func newDecoder(t testing.TB, noMatch NoMatch, expressions ...string) *Decoder {
	t.Helper()
	d, err := NewDecoder(Options{Expressions: expressions, NoMatch: noMatch, Patterns: map[string]string{"TICKET": `%{WORD:[ticket][queue]}-\d+`}})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// read returns the records as JSON, with spaces between, or the error. It checks that they fit the schema.
func read(t testing.TB, d *Decoder, message string) string {
	t.Helper()
	rows, err := d.Decode(nil, new(record.Arena), []byte(message))
	if err != nil {
		return err.Error()
	}
	var texts []string
	for _, row := range rows {
		text, err := json.Append(nil, row)
		_, misfit := avro.NewEncoder(d.Schema()).Append(nil, row)
		if err := errors.Join(err, misfit); err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(text))
	}
	return strings.Join(texts, " ")
}

const accessLine = `203.0.113.9 - ada [29/Feb/2024:17:30:00 +0100] "GET /orders/7?full=1 HTTP/1.1" 200 2326`

func TestCaptures(t *testing.T) {
	for _, tc := range []struct{ expression, line, want string }{
		{`%{WORD:[req][verb]} %{INT:req.size:int}`, "GET 12", `{"req":{"verb":"GET","size":12}}`},
		{`%{NUMBER:n:float} %{WORD:ok:boolean} %{INT:id}`, "-1.5 TRUE 007", `{"n":-1.5,"ok":true,"id":"007"}`},
		{`%{WORD:a}(?: %{INT:b:int})?,(?<c:int>\d*)`, "x,", `{"a":"x","b":null,"c":null}`},
		{`%{INT:n:int} %{WORD:n}`, "1 two", `{"n":[1,"two"]}`},
		{`%{INT:n:int}|%{WORD:n}`, "two", `{"n":"two"}`},
		{`%{TICKET:id}`, "see OPS-12.", `{"id":"OPS-12","ticket":{"queue":"OPS"}}`},
		{`(?<=→ )(?<who>\S+) %{QS:said}`, `é → Zoë "a \"b\""`, `{"who":"Zoë","said":"a \\\"b\\\""}`},
		{`(?<mark>[*~])%{WORD:word}\k<mark>`, "*a~ ~b~", `{"mark":"~","word":"b"}`},
		{`\%{2}%{INT:n}`, "%%5", `{"n":"5"}`},
		{`%{IP:ip}`, "999.1.1.1", "line 1 matches no grok expression"},
		{`%{NUMBER:n:int}`, "1.5", `line 1: what "n" captured is not of type integer`},
		{`%{COMBINEDAPACHELOG}`, accessLine + ` "-" "curl/8.5"`, `{"clientip":"203.0.113.9","ident":"-","auth":"ada","timestamp":"29/Feb/2024:17:30:00 +0100",` +
			`"verb":"GET","request":"/orders/7?full=1","httpversion":"1.1","rawrequest":null,"response":"200","bytes":"2326","referrer":"-","agent":"curl/8.5"}`},
		{`%{SYSLOGLINE}`, "Mar  1 08:00:01 ash sshd[41]: ready", `{"timestamp":"Mar  1 08:00:01","facility":null,"priority":null,"logsource":"ash","program":"sshd","pid":"41","message":"ready"}`},
	} {
		if got := read(t, newDecoder(t, "", tc.expression), tc.line); got != tc.want {
			t.Errorf("%s:\n got %s\nwant %s", tc.expression, got, tc.want)
		}
	}
}

func TestFirstExpressionThatMatchesWins(t *testing.T) {
	got := read(t, newDecoder(t, "", `^%{INT:id:int}$`, `%{WORD:id}`, `%{GREEDYDATA:rest}`), "12\nab\n?")
	if want := `{"id":12} {"id":"ab"} {"rest":"?"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLinesThatDoNotMatch(t *testing.T) {
	const (
		log   = "WARN pump slow\r\nretrying\r\n\r\nERROR pump dead\r\na.PumpException: dry\r\n"
		dead  = `{"level":"ERROR","text":"pump dead","stackTrace":"a.PumpException: dry"}`
		trace = "java.lang.IllegalStateException: ERROR at\nline two\n\tat a.Info.run(Info.java:3)\nCaused by: a.Oops\n\t... 3 more"
	)
	python := "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\n    run()\nValueError: no"
	for _, tc := range []struct {
		noMatch       NoMatch
		message, want string
	}{
		{DeadLetter, log, "line 2 matches no grok expression"},
		{Append, log, `{"level":"WARN","text":"pump slow\nretrying"} ` + dead},
		{Skip, log, `{"level":"WARN","text":"pump slow"} ` + dead},
		{Raw, log, `{"level":"WARN","text":"pump slow"} {"_raw":"retrying"} {"level":"ERROR","text":"pump dead"} {"_raw":"a.PumpException: dry"}`},
		{DeadLetter, "INFO a\n" + trace + "\nINFO b", fmt.Sprintf(`{"level":"INFO","text":"a","stackTrace":%q} {"level":"INFO","text":"b"}`, trace)},
		{DeadLetter, "INFO a\n" + python, fmt.Sprintf(`{"level":"INFO","text":"a","stackTrace":%q}`, python)},
		{DeadLetter, "INFO a\na.NullPointerException", `{"level":"INFO","text":"a","stackTrace":"a.NullPointerException"}`},
		{DeadLetter, "INFO a\n\tat a.B.c(B.java)\nstray", "line 3 matches no grok expression"},
		{Append, "INFO a\nb\n\nc\n\tat a.B.c(B.java)\nd\n\n", `{"level":"INFO","text":"a\nb\n\nc\nd","stackTrace":"\tat a.B.c(B.java)"}`},
		{Append, "stray\nINFO a", "line 1 matches no grok expression, and there is no captured text above it to append it to"},
		{DeadLetter, "\tat a.B.c(B.java)", "line 1 matches no grok expression"},
		{DeadLetter, "", "line 1 matches no grok expression"},
		{Skip, "stray", ""},
	} {
		if got := read(t, newDecoder(t, tc.noMatch, `^%{LOGLEVEL:level} %{GREEDYDATA:text}`), tc.message); got != tc.want {
			t.Errorf("%s on %q:\n got %s\nwant %s", tc.noMatch, tc.message, got, tc.want)
		}
	}
}

func TestALooseExpressionDoesNotBreakUpATrace(t *testing.T) {
	got := read(t, newDecoder(t, "", `%{GREEDYDATA:text}`), "failed\na.BadException: x\n    at a.B.c(B.java:1)\nnext")
	if want := `{"text":"failed","stackTrace":"a.BadException: x\n    at a.B.c(B.java:1)"} {"text":"next"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWrongExpressions(t *testing.T) {
	patterns := map[string]string{"A": "%{B}", "B": "x%{A}", "X0": "xxxxxxxx"}
	for i := range 40 {
		patterns[fmt.Sprint("X", i+1)] = fmt.Sprintf("%%{X%d}%%{X%[1]d}", i)
	}
	for expression, want := range map[string]string{
		`%{LOGLEVL:a}`:          "there is no pattern LOGLEVL; did you mean LOGLEVEL?",
		`%{WORD:a`:              `"%{WORD" is never closed; add "}"`,
		`%{WORD:a:number}`:      `capture "a" has the type "number"; use int, long, float, double, boolean or string`,
		`%{WORD:a..b}`:          `"a..b" is not a field name`,
		`%{WORD:a} %{WORD:a.b}`: `"a" is captured both as a value and as a record`,
		`%{WORD}`:               "it captures nothing",
		`(%{WORD:a}`:            "invalid regex",
		`%{A:a}`:                "pattern A uses itself: A > B > A",
		`%{X40:a}`:              "its patterns expand to more than 1 MiB",
	} {
		_, err := NewDecoder(Options{Expressions: []string{`%{INT:n}`, expression}, Patterns: patterns})
		if wrong, ok := errors.AsType[*ExpressionError](err); !ok || wrong.Index != 1 || !strings.HasPrefix(wrong.Err.Error(), want) {
			t.Errorf("%s:\n got %v\nwant %s", expression, err, want)
		}
	}
}

func TestStandardPatterns(t *testing.T) {
	for name := range standard {
		newDecoder(t, "", "%{"+name+":x}")
	}
	// Each must take the whole text, though nothing after it forces that.
	for name, texts := range map[string][]string{
		"TIMESTAMP_ISO8601": {"2024-02-29T17:30:00.123+01:00", "2024-12-31 23:59:60,5", "2024-02-29T17:30Z"},
		"DATE":              {"02/29/2024", "29.02.24"},
		"MONTHNUM":          {"12", "01"},
		"MONTHDAY":          {"31", "9"},
		"LOGLEVEL":          {"WARNING", "Error", "information", "FINEST"},
		"NUMBER":            {"-12.50", ".5", "7"},
		"IPORHOST":          {"10.0.0.255", "db-1.example.com", "fe80::1%eth0", "::ffff:10.0.0.1"},
		"URI":               {"https://ada:pw@example.com:8443/a/b.html?q=1&r=%20"},
		"PATH":              {"/var/log/a.log", `C:\logs\a.log`},
		"MAC":               {"00:1a:2b:3c:4d:5e", "001a.2b3c.4d5e"},
		"UUID":              {"123e4567-e89b-12d3-a456-426614174000"},
		"EMAILADDRESS":      {"ada.l+x@example.com"},
		"JAVACLASS":         {"a.b.C$D"},
		"HTTPD_ERRORLOG":    {"[Thu Feb 29 17:30:00.123456 2024] [core:error] [pid 7:tid 9] [client 10.0.0.1:5000] AH00126: Invalid URI"},
	} {
		d := newDecoder(t, "", "%{"+name+":whole}")
		for _, text := range texts {
			if got := read(t, d, text); !strings.HasPrefix(got, fmt.Sprintf(`{"whole":%q`, text)) {
				t.Errorf("%s on %s gives %s", name, text, got)
			}
		}
	}
}

func TestIPV6AgreesWithNetip(t *testing.T) {
	d, random := newDecoder(t, Skip, `^%{IPV6:ip}$`), rand.New(rand.NewPCG(1, 0))
	valid := 0
	for range 3000 {
		var parts []string
		for range 2 + random.IntN(8) {
			parts = append(parts, []string{"", "0", "a1", "FFFF", "db8", "1", "2"}[random.IntN(7)])
		}
		text := strings.Join(parts, ":") + []string{"", "", ":10.0.0.1", "12345"}[random.IntN(4)]
		_, err := netip.ParseAddr(text)
		if matched := read(t, d, text) != ""; matched != (err == nil) {
			t.Errorf("%s: matched is %t, and netip says %v", text, matched, err)
		} else if matched {
			valid++
		}
	}
	if valid < 100 {
		t.Errorf("only %d addresses were valid", valid)
	}
}

func TestMatchingTimeIsBounded(t *testing.T) {
	got := read(t, newDecoder(t, "", `^(?<a>(\w+\s?)+)\k<a>$`), strings.Repeat("word", 30)+"!")
	if want := "line 1: the regex ran for more than"; !strings.HasPrefix(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestALongNearMissGoesOnToTheNextExpression(t *testing.T) {
	d := newDecoder(t, "", `%{DATA:a} %{DATA:b} %{DATA:c} took %{NUMBER:ms}ms`, `^%{WORD:first}`)
	if got := read(t, d, strings.Repeat("word ", 2000)+"took some ms"); got != `{"first":"word"}` {
		t.Error(got)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(`%{LOGLEVEL:a.b} (?<c:int>\d*)%{QS:d}?`, "WARN 1\"é\"\nx\nError: y\n at z\n", uint8(0))
	f.Add(`(?<=(?<stackTrace>.))%{WORD:a}|%{NUMBER:a:float}`, "é1 \r\n\tat b()", uint8(1))
	f.Add("(?<\xc2>)", "a", uint8(1))
	f.Fuzz(func(t *testing.T, expression, message string, choice uint8) {
		d, err := NewDecoder(Options{Expressions: []string{expression}, NoMatch: []NoMatch{DeadLetter, Append, Skip, Raw}[choice%4]})
		if err == nil {
			read(t, d, message)
		}
	})
}

func BenchmarkAccessLog(b *testing.B) {
	b.Run("go-grok", func(b *testing.B) {
		theirs, err := gogrok.NewComplete()
		if err != nil || theirs.Compile("%{COMMONAPACHELOG}", true) != nil {
			b.Fatal("go-grok cannot compile its pattern")
		}
		for b.Loop() {
			if fields, err := theirs.ParseString(accessLine); err != nil || len(fields) < 7 {
				b.Fatal(fields, err)
			}
		}
	})
	for _, lines := range []int{1, 10_000} {
		b.Run(fmt.Sprint("lines=", lines), func(b *testing.B) {
			benchmark(b, newDecoder(b, "", "%{COMMONAPACHELOG}"), strings.Repeat(accessLine+"\n", lines))
		})
	}
}

// A line that nearly matches is what makes a backtracking engine slow.
func BenchmarkNearMiss(b *testing.B) {
	for _, words := range []int{20, 200, 20_000} {
		b.Run(fmt.Sprint("words=", words), func(b *testing.B) {
			benchmark(b, newDecoder(b, Skip, `%{DATA:a} %{DATA:b} %{DATA:c} took %{NUMBER:ms}ms`), strings.Repeat("word ", words)+"took some ms")
		})
	}
}

func benchmark(b *testing.B, d *Decoder, message string) {
	b.ReportAllocs()
	var arena record.Arena
	var rows []record.Value
	for data := []byte(message); b.Loop(); arena.Reset() {
		var err error
		if rows, err = d.Decode(rows[:0], &arena, data); err != nil {
			b.Fatal(err)
		}
	}
}
