package main

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/linkedin/goavro/v2"
)

const route = `
kafka:
  brokers: ${env:BROKERS:-127.0.0.1:1}
pipelines:
  - name: route
    from:
      topic: in
      format: json
    steps:
      - partition:
          state: /state
    to:
      topic: out.${state}
`

const webService = `      - enrich:
          name: score
          request:
            fields:
              state: /state
          http:
            url: ${env:UNSET_NAME}/score
          join: insert
`

const matching = `      - enrich:
          name: score
          request: {topic: ask, fields: {state: /state}}
          response: {topic: reply}
          match: {original: /n, response: /score}
`

func container(t *testing.T) string {
	var file bytes.Buffer
	writer, err := goavro.NewOCFWriter(goavro.OCFConfig{W: &file, CompressionName: "snappy", Schema: `{"type":"record","name":"R","fields":[
		{"name":"state","type":"string"},{"name":"day","type":{"type":"int","logicalType":"date"}}]}`})
	if err == nil {
		err = writer.Append([]any{map[string]any{"state": "NY", "day": 19783}})
	}
	if err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestCommands(t *testing.T) {
	const ny = `{"topic":"out.NY","key":null,"headers":{},"attributes":{"state":"NY"},"value":{"state":"NY"}}` + "\n"
	t.Chdir(t.TempDir())
	t.Setenv("BROKERS", "")
	t.Setenv("SECRET", "s3cr3t(")
	for name, content := range map[string]string{
		"route.yaml":    route,
		"registry.yaml": strings.NewReplacer("format: json", "", "${env:BROKERS:-127.0.0.1:1}", "${env:UNSET_NAME}").Replace(route),
		"two.yaml":      route + "  - {name: other, from: {topic: in, format: json}, to: {topic: other}}\n",
		"exact.yaml":    route + "      partition: ${state}\n      create: {partitions: 2}\n",
		"wrong.yaml":    strings.NewReplacer("format:", "fromat:", "/state", "/state[", "out.${state}", "out.${sate}").Replace(route),
		"secret.yaml":   strings.ReplaceAll(route, "/state", "/a ${env:SECRET}"),
		"http.yaml":     strings.Replace(route, "    to:", webService+"    to:", 1),
		"host.yaml":     strings.Replace(route, "    to:", strings.Replace(webService, "${env:UNSET_NAME}", "https://${state}", 1)+"    to:", 1),
		"limit.yaml":    route + "    max_new_topics: 1\n",
		"remove.yaml":   strings.Replace(route, "    to:", "      - remove: [/snn]\n    to:", 1),
		"match.yaml":    strings.Replace(route, "    to:", matching+"    to:", 1),
		"lake.yaml":     strings.Replace(route, "topic: out.${state}", "{directory: 'file:///lake/${state}', format: parquet, schema: row.avsc}", 1),
		"row.avsc":      `{"type":"record","name":"R","fields":[{"name":"state","type":"int"}]}`,
		"score.json":    `{"score":1} {"score":2}`,
		"ny.json":       "{\n  \"state\": \"NY\"\n}\n",
		"rows.csv":      "\uFEFFid;state\r\n007;NY\r\n",
		"app.log":       "one\ntwo\n",
		"ny.avro":       container(t),
		"same.json":     `{"value": {"n": 1.1, "state": "NY"}, "topic": "out.NY"}`,
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, tc := range []struct {
		command, stdin string
		status         int
		// stdout is the whole output, unless it starts with "...". stderr holds parts, with "|" between them.
		stdout, stderr string
	}{
		{command: "--version", stdout: "...partitioner version"},
		{command: "completion bash", stdout: "...bash completion"},
		{command: "__complete try -c two.yaml --pipeline o", stdout: "route\nother\n:4\n", stderr: "Completion ended"},
		{command: "completion bsh", status: 2, stderr: `"bsh"|completion --help`},
		{command: "help try", stdout: "...--responses"},
		{command: "help rnu", status: 2, stderr: "unknown command|run"},
		{command: "schema", stdout: `..."pipelines"`},
		{command: "rnu", status: 2, stderr: "unknown command|run"},
		{command: "run", status: 2, stderr: `"config" not set|run --help`},
		{command: "run -c route.yaml --log-level loud", status: 2, stderr: "--log-level"},
		{command: "run -c route.yaml --from 2026-03-01", status: 2, stderr: "--group G"},
		{command: "run -c route.yaml --group g --from yesterday", status: 2, stderr: "write a time"},
		{command: "run -c route.yaml --group g --from 2026-03-02 --until 2026-03-01", status: 2, stderr: "later"},
		{command: "run -c two.yaml --pipeline none", status: 2, stderr: "route, other"},
		{command: "run -c wrong.yaml", status: 2, stderr: "fromat"},

		{command: "check -c route.yaml", stdout: "route.yaml: ok\n"},
		{command: "check -c missing.yaml", status: 2, stderr: "missing.yaml: cannot read"},
		{command: "check -c wrong.yaml", status: 2, stderr: `wrong.yaml:8:7|did you mean "format"|wrong.yaml:11:|wrong.yaml:13:14|"sate"`},
		{command: "check -c secret.yaml", status: 2, stderr: "${env:SECRET}"},
		{command: "check -c host.yaml", status: 2, stderr: "host.yaml:18:13|fixed host"},
		{command: "check -c registry.yaml", status: 2, stderr: "UNSET_NAME|names none"},

		{command: "try -c route.yaml ny.json", stdout: ny},
		{command: "try -c registry.yaml ny.json", stdout: ny},
		{command: "try -c route.yaml -", stdin: "{\"state\":\n{\"state\":\"NY\"}", stdout: `..."code":"decode","origin":{"topic":"in","partition":0,"offset":0}}` + "\n" + ny},
		{command: "try -c registry.yaml ny.avro", stdout: `..."value":{"state":"NY","day":"2024-03-01"}}`},
		{command: "try -c registry.yaml rows.csv", stdout: `..."value":{"id":"007","state":"NY"}}`},
		{command: "try -c http.yaml ny.json --responses score.json", stdout: `..."value":{"state":"NY","score":1}}`, stderr: "unused=1"},
		{command: "try -c http.yaml ny.json", stdout: `...{"topic":null,"http":true,`},
		{command: "try -c limit.yaml", stdin: `{"state":"NY"} {"state":"CA"} {"state":"NY"}`, stdout: `...max_new_topics (1) in an hour","code":"name","origin":{"topic":"in","partition":0,"offset":1}}` + "\n" + ny},
		{command: "try -c remove.yaml ny.json", stdout: ny, stderr: "matched nothing|line=12"},
		{command: "try -c remove.yaml", stdin: `{"state":"NY","snn":1}`, stdout: ny},
		{command: "try -c match.yaml --responses score.json", stdin: `{"state":"NY","n":1} {"state":"NY","n":2}`, stdout: `..."enrichment":{"score":2}`},
		{command: "try -c match.yaml --responses score.json", stdin: `{"state":"NY","n":1} {"state":"NY","n":3}`, stdout: `..."enrichment":{"score":2}`, stderr: "match.response|responses=1"},
		{command: "try -c lake.yaml", stdin: `{"state":1}`, stdout: `...{"directory":"file:///lake/1"`},
		{command: "try -c lake.yaml ny.json", stdout: `..."code":"encode"`},
		{command: "try -c route.yaml ny.avro", status: 2, stderr: "Avro container"},
		{command: "try -c route.yaml missing.json", status: 2, stderr: "missing.json"},
		{command: "try -c route.yaml ny.json --live 1", status: 2, stderr: "not both"},
		{command: "try -c two.yaml ny.json", status: 2, stderr: "route, other"},
		{command: "try -c two.yaml ny.json --pipeline route", stdout: ny},
		{command: "try -c two.yaml ny.json --pipeline none", status: 2, stderr: `no pipeline "none"`},
		{command: "try -c exact.yaml", stdin: `{"state":1}`, stdout: `..."partition":1,`},
		{command: "try -c exact.yaml", stdin: `{"state":2}`, stdout: `..."code":"partition"`},
		{command: "try -c route.yaml --readable", stdin: `{"state":"NY"}`, stdout: "topic out.NY\n  attributes  {\"state\":\"NY\"}\n  value       {\"state\":\"NY\"}\n\n1 output, 0 dead letters. Nothing was written.\n"},
		{command: "try -c two.yaml --pipeline other --envelopes", stdin: `{"key":"","headers":{"a":"b","c":null},"value":null}`,
			stdout: `{"topic":"other","key":"","headers":{"a":"b","c":null},"attributes":{},"value":null,"tombstone":true}` + "\n"},
		{command: "try -c route.yaml --envelopes", stdin: `{"state":"NY"}`, status: 2, stderr: "line 1|an envelope has"},

		{command: "try -c route.yaml --expect same.json", stdin: `{"state":"NY","n":1.10}`},
		{command: "try -c route.yaml --expect same.json", stdin: `{"state":"NY","n":1.10000000000000001}`, status: 1, stdout: "...differs at /value/n", stderr: "1 difference"},
		{command: "try -c route.yaml --expect same.json", stdin: `{"state":"NY","n":"1.1"}`, status: 1, stdout: "...differs at /value/n", stderr: "1 difference"},
		{command: "try -c route.yaml --expect same.json", stdin: `{"state":"NY","n":1.1,"more":null}`, status: 1, stdout: "...differs at /value", stderr: "1 difference"},
		{command: "try -c route.yaml --expect same.json", stdin: `{"state":"NY","n":1.1} {}`, status: 1, stdout: "...2 is not expected", stderr: "1 difference"},
		{command: "try -c route.yaml --expect same.json", status: 1, stdout: "...1 is missing", stderr: "1 difference"},
		{command: "try -c route.yaml ny.json --expect=", status: 2, stderr: "--expect is empty"},
		{command: "try -c route.yaml --expect app.log", status: 2, stderr: "--expect, line 1"},

		{command: "path /a[*]", stdin: `{"a":[1.10, {"b": null}]} {}`, stdout: "[1.10,{\"b\":null}]\n[]\n"},
		{command: "path /a", stdin: `[{"a":1},{"a":2}]`, stdout: "[null]\n", stderr: "record 1 is a list|/[*]"},
		{command: "path /[*]/a", stdin: `[{"a":1},{"a":2}]`, stdout: "[1,2]\n"},
		{command: "path /id rows.csv", stdout: "[\"007\"]\n"},
		{command: "path /line app.log", stdout: "[\"one\"]\n[\"two\"]\n"},
		{command: "path /day ny.avro", stdout: "[\"2024-03-01\"]\n"},
		{command: "path /a --format csv", stdin: "a\n1\n", stdout: "[\"1\"]\n"},
		{command: "path /a", stdin: "oops\n{\"a\":1}", status: 1, stdout: "[1]\n", stderr: "record 1, on line 1|1 of 2 records failed"},
		{command: "path /a[", status: 2, stderr: "column|^"},
		{command: "path", status: 2, stderr: "path --help"},
	} {
		t.Run(tc.command, func(t *testing.T) {
			var stdout, stderr strings.Builder
			status := execute(strings.Fields(tc.command), strings.NewReader(tc.stdin), &stdout, &stderr)
			part, partial := strings.CutPrefix(tc.stdout, "...")
			right := status == tc.status && (stdout.String() == tc.stdout || partial && strings.Contains(stdout.String(), part))
			for part := range strings.SplitSeq(tc.stderr, "|") {
				right = right && strings.Contains(stderr.String(), part) && (part != "" || stderr.Len() == 0)
			}
			if !right || strings.Contains(stderr.String(), "s3cr3t") {
				t.Errorf("got status %d\nstdout: %s\nstderr: %s\nwant %+v", status, &stdout, &stderr, tc)
			}
		})
	}
}

func TestPathAnswersBeforeItsInputEnds(t *testing.T) {
	stdin, typing := io.Pipe()
	screen, stdout := io.Pipe()
	status := make(chan int)
	go func() { status <- execute([]string{"path", "/a"}, stdin, stdout, io.Discard) }()
	answers := bufio.NewScanner(screen)
	for _, number := range []string{"1", "2"} {
		if _, err := io.WriteString(typing, "{\n\"a\":"+number+"}\n"); err != nil {
			t.Fatal(err)
		}
		if answers.Scan(); answers.Text() != "["+number+"]" {
			t.Errorf("got %q for %s", answers.Text(), number)
		}
	}
	typing.Close()
	if got := <-status; got != 0 {
		t.Errorf("got status %d", got)
	}
}
