package config_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"partitioner/config"
)

var update = flag.Bool("update", false, "rewrite the expected output")

func from(body string) string {
	return pipeline("to: {topic: out}\nfrom:\n  " + strings.ReplaceAll(body, "\n", "\n  "))
}

func kafka(body string) string {
	return "pipelines: [{name: p, from: {topic: in, format: json}, to: {topic: out}}]\nkafka:\n  " + strings.ReplaceAll(body, "\n", "\n  ")
}

func enrich(body string) string {
	return step("enrich:\n  name: e\n  " + strings.ReplaceAll(body, "\n", "\n  "))
}

func aliasBomb() string {
	text := "x-0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 20; i++ {
		text += fmt.Sprintf("x-%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	return text
}

const topics = "request: {topic: q, fields: {id: /id}}\nresponse: {topic: a}\n"

// What each of these gives is in testdata/problems.txt.
var mistakes = []struct{ name, text string }{
	{"empty", "# nothing\n"},
	{"not a mapping", "- a\n"},
	{"two documents", to("topic: out") + "---\nmemory: 1GiB\n"},
	{"tab", "kafka:\n\tbrokers: b\n"},
	{"no-break space", to("topic:\u00a0out")},
	{"fence", "```yaml\n" + to("topic: out") + "```\n"},
	{"indentation", to("topic: out\n key: k")},
	{"dedent far from the start of the mapping", to("topic: out\nkey: k") + "   hash: crc32\n"},
	{"unclosed quote", to("topic: 'out\nkey: k")},
	{"not UTF-8", to("topic: out\nkey: caf\xe9")},
	{"one-line style, twice", pipeline("from: {topic: in}\nsteps:\n  - remove: [/a[*]/b]\nto: {topic: x.${day}}")},
	{"one-line template in a list", pipeline("from: {topic: in}\nto:\n  - {when: /a, topic: x.${day}}")},
	{"one-line predicate", step("partition: {a: /a[0]}")},
	{"one-line comma", from("topic: in\nnodes: {ash: 0,3, elm: 1-2}")},
	{"one-line function", step("partition: {day: format(/at, 'yyyy')}")},
	{"one-line function in a list", step("keep: [substring(/a, 0, 2), /b[0]]")},
	{"bare grok", from("topic: in\nformat: grok\ngrok:\n  - %{WORD:a} b")},
	{"backslash", from(`pattern: "a\.b"`)},
	{"text after a quote", step("filter: 'a' = /b")},
	{"colon in a script", step("filter:\n  script: a ? b : c")},
	{"tag", step("filter: !isEmpty(/a)")},
	{"braces without a dollar", to("topic: out\nkey: {state}")},
	{"duplicate key", to("topic: a\ntopic: b")},
	{"duplicate by alias", from("topic: a\ntopics: [b]")},
	{"alias bomb", aliasBomb()},
	{"alias loop", "x-a: &a [*a]\n"},
	{"misspelt keys", "kafak: {brokers: b}\npipelines:\n  - name: p\n    form: {topik: in, format: jsno}\n    to: {topic: out, colour: red}\n"},
	{"key at the wrong level", pipeline("from: {topic: in}\nto: {topic: out}\nformat: json")},
	{"misspelt step", step("partiton: {a: /a}")},
	{"unknown step", step("transform: /a")},
	{"two steps in one", step("filter: /a\nremove: /b")},
	{"empty step", step("remove:")},
	{"enrich as a single value", step("enrich: risk")},
	{"list for a mapping", step("partition:\n  - a: /a")},
	{"null expression", step("set:\n  /a: null")},
	{"two expressions", step("filter: {value: 1, script: b}")},
	{"octal constant", step("set:\n  /zip: {value: 007}")},
	{"missing sections", "pipelines:\n  - steps: []\n"},
	{"unset variable", kafka("brokers: ${env:UNSET_NAME}")},
	{"missing file", kafka("brokers: ${file:missing}")},
	{"unclosed reference", to("topic: out.${day")},
	{"quantities", kafka("brokers: b\ncommit_interval: 100\nsession_timeout: 1ms") + "\nmemory: 1,5GB\nlisten: 9464\n"},
	{"broker with a scheme", kafka("brokers: SSL://b:9093")},
	{"sasl", kafka("brokers: b\nsasl: {mechanism: PLAIN, username: u, token: t}")},
	{"oauth", kafka("brokers: b\nsasl: {mechanism: OAUTHBEARER, token_url: idp, client_id: c}")},
	{"tls", kafka("brokers: b\ntls: {cert: c.pem}")},
	{"missing authority", kafka("brokers: b\ntls: {ca: missing.pem}")},
	{"no registry", "kafka: {brokers: b}\npipelines: [{name: p, from: {topic: in}, to: {topic: out}}]"},
	{"registry without a scheme", kafka("brokers: b") + "\nregistry: {url: 'registry:8081'}"},
	{"long name", strings.Replace(to("topic: out"), "name: p", "name: "+strings.Repeat("p", 240), 1)},
	{"same name", to("topic: out") + "  - {name: p, from: {topic: in}, to: {topic: out}}\n"},
	{"same group", to("topic: out") + "  - {name: q, group: p, from: {topic: in}, to: {topic: out}}\n"},
	{"source", from("topic: a b\npattern: '('\nstart: yesterday\ndelimiter: ;;")},
	{"grok without expressions", from("topic: in\nformat: grok")},
	{"gap", from("topic: in\nnodes:\n  ash: [0, 3]\n  elm: 1")},
	{"repeat", from("topic: in\nnodes:\n  ash: 0-2\n  elm: 2-3")},
	{"range", from("topic: in\nnodes:\n  ash: 3-1\n  elm: 0-999999999\n  oak: -1\n  yew:")},
	{"only spares", from("topic: in\nnodes:\n  oak: []")},
	{"loop", to("topic: in")},
	{"loop through a pattern", from("pattern: o.*")},
	{"illegal topic", to("topic: a/${b}")},
	{"nowhere", to("key: k")},
	{"placement", to("topic: out\npartition: 4\npartition_by: x\ncreate: {partitions: 4}")},
	{"unknown node", to("topic: out\nnode: ahs\nnodes: {ash: 0}")},
	{"unreachable", to("- topic: a\n- topic: b")},
	{"reached only by tombstones", to("- topic: a.${day}\n- {when: isTombstone(), topic: b}\n- topic: c")},
	{"a registry's format by name", from("topic: in\nformat: avro")},
	{"topics and directories", to("- {when: /a, topic: a}\n- directory: file:///data")},
	{"keys of a topic on a directory", to("directory: file:///data\nkey: k\nformat: protobuf\ns3: {region: r}")},
	{"keys of a directory on a topic", to("topic: out\nformat: parquet\nroll: {every: 1m}")},
	{"compression", to("directory: file:///data\nformat: csv\ncompression: snappy")},
	{"bucket from data", to("directory: s3://${bucket}/a")},
	{"relative directory", to("directory: file://data/a")},
	{"no scheme", to("directory: /data")},
	{"missing schema", to("topic: out\nschema: missing.avsc")},
	{"enrich without fields", enrich("request: {topic: q}")},
	{"enrich options", enrich(topics + "at: /a\njoin: sql\nbatch: 2\nmatch: {original: /a, response: /a}")},
	{"enrich with http and topics", enrich(topics + "http:\n  url: https://service/a")},
	{"enrich loop", enrich("request: {topic: in, fields: {id: /id}}\nresponse: {topic: in}")},
}

func TestProblems(t *testing.T) {
	var report strings.Builder
	for _, mistake := range mistakes {
		_, problems := config.Parse("c.yaml", []byte(mistake.text))
		if len(problems) == 0 {
			t.Errorf("%s: no problem found", mistake.name)
		}
		fmt.Fprintf(&report, "# %s\n%v\n\n", mistake.name, problems)
	}
	golden(t, "testdata/problems.txt", report.String())
}

func golden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got != string(want) {
		t.Errorf("%s is out of date: run go test ./config -update, and review the difference", path)
	}
}
