package config_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"partitioner/config"
)

const servers = "kafka: {brokers: 'localhost:9092'}\nregistry: {url: 'http://localhost:8081'}\n"

// pipeline returns a file whose line 4 is the name of its one pipeline, and whose body starts on line 5.
func pipeline(body string) string {
	return servers + "pipelines:\n  - name: p\n    " + strings.ReplaceAll(body, "\n", "\n    ") + "\n"
}

// to returns a file whose destination starts on line 7.
func to(body string) string {
	return pipeline("from: {topic: in}\nto:\n  " + strings.ReplaceAll(body, "\n", "\n  "))
}

// step returns a file whose step starts on line 8.
func step(body string) string {
	return pipeline("from: {topic: in}\nto: {topic: out}\nsteps:\n  - " + strings.ReplaceAll(body, "\n", "\n    "))
}

func mustParse(t *testing.T, text string, options ...config.Option) *config.File {
	t.Helper()
	file, problems := config.Parse("c.yaml", []byte(text), options...)
	if len(problems) > 0 {
		t.Fatalf("%s\n%v", text, problems)
	}
	return file
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func TestDefaults(t *testing.T) {
	file := mustParse(t, step("enrich:\n  name: e\n  request: {topic: q, fields: {id: /id}}\n  response: {topic: a, unmatched: rest}"))
	p := file.Pipelines[0]
	e := p.Steps[0].Enrich
	equal(t,
		fmt.Sprintln(file.Memory>>20, file.Kafka.Compression, file.Kafka.CommitInterval, file.Kafka.SessionTimeout, file.Kafka.TLS.Enabled),
		"512 snappy 100ms 10s false\n")
	equal(t,
		fmt.Sprintln(p.Group, p.DeadLetters, p.OnBad, p.MaxNewTopics, p.From.Format, p.To[0].Hash, p.To[0].Register, p.To[0].Key == nil),
		"p p.dead-letters dead_letter 1000 registry murmur2 true true\n")
	equal(t,
		fmt.Sprintln(e.Join, e.At.Text, e.Timeout, e.OnTimeout, e.Request.Format, e.Response.Format, e.Response.Unmatched),
		"wrapper / 10m0s dead_letter json json rest\n")
}

func TestEveryKeyIsRead(t *testing.T) {
	file, problems := config.Load("testdata/full.yaml")
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	equal(t, file.Kafka.Brokers, config.Strings{"a:9092", "b:9092"})
	equal(t, file.Kafka.SASL.Mechanism, config.ScramSHA512)
	equal(t, file.Registry.Auth.Password.Reveal(), "0123")
	equal(t, file.Memory, 1<<30)

	route := file.Pipelines[0]
	equal(t, route.From.Start.Time, time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC))
	equal(t, fmt.Sprint(route.From.Nodes[0].Partitions, route.From.Nodes[1].Partitions, route.From.Nodes[2].Partitions), "[0 3] [1 2] []")
	equal(t, route.Steps[0].Remove[1].Optional, true)
	equal(t, route.Steps[1].Set[0].Value.Text, `{"b":1.10,"a":[null,true,"007",123456789012345678901234]}`)
	equal(t, route.Steps[1].Set[1].Value.Kind, config.ExprScript)
	equal(t, route.Steps[2].Split.ExcludeList, true)
	equal(t, route.To[0].Topic.Parts, []config.Part{{Literal: "orders."}, {Attribute: "day"}})
	equal(t, route.To[0].Headers.Set[1].Value.Null, true)
	equal(t, route.To[1].Partition.String(), "3")
	equal(t, route.To[1].Key.Null && route.To[1].Headers.DropAll && route.To[1].Create.Disabled, true)

	lake := file.Pipelines[1]
	equal(t, lake.From.Delimiter, '\t')
	equal(t, []bool{lake.From.Reads("logs.a"), lake.From.Reads("old.logs.a")}, []bool{true, false})
	equal(t, lake.To[0].Roll.Every, 24*time.Hour)
	equal(t, lake.To[0].S3.Credentials.SecretKey.Reveal(), "secret")
}

func TestReferencesAreValuesNotYAML(t *testing.T) {
	const hostile = "x\nlisten: [${day} ${env:HOME} # '"
	t.Setenv("HOSTILE", hostile)
	t.Setenv("BLANK", "")
	t.Setenv("COUNT", "7")
	directory := t.TempDir()
	if err := os.WriteFile(filepath.Join(directory, "secret"), []byte("from a file\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for written, want := range map[string][]config.Part{
		"${env:HOSTILE}.${day}":           {{Literal: hostile + "."}, {Attribute: "day"}},
		"${env:BLANK:-${env:COUNT}}":      {{Literal: "7"}},
		"${env:UNSET_NAME:-a.${day}}":     {{Literal: "a."}, {Attribute: "day"}},
		"$${env:COUNT} $${day} $5 ${day}": {{Literal: "${env:COUNT} ${day} $5 "}, {Attribute: "day"}},
		"${file:secret}":                  {{Literal: "from a file"}},
		"${env:BLANK}":                    nil,
	} {
		file, problems := config.Parse(filepath.Join(directory, "c.yaml"), []byte(to("topic: out\ncreate:\n  partitions: ${env:COUNT}\nkey: "+written)))
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		equal(t, file.Pipelines[0].To[0].Key.Parts, want)
		equal(t, file.Pipelines[0].To[0].Create.Partitions, 7)
	}
}

// Each value of a file that uses every key is replaced in turn by a reference to a secret that fits nowhere.
func TestReferencesNeverReachProblems(t *testing.T) {
	t.Setenv("SECRET", "s3cr3t (, s3cr3t (")
	full, err := os.ReadFile("testdata/full.yaml")
	if err != nil {
		t.Fatal(err)
	}
	lines, refused := strings.Split(string(full), "\n"), 0
	for i, line := range lines {
		key, _, isPair := strings.Cut(line, ": ")
		if !isPair {
			continue
		}
		for _, value := range []string{"${env:SECRET}", "['${env:SECRET}', '${env:SECRET}']", "${env:SECRET}${day}"} {
			lines[i] = key + ": " + value
			_, problems := config.Parse("testdata/full.yaml", []byte(strings.Join(lines, "\n")))
			if strings.Contains(problems.Error(), "s3cr3t") {
				t.Errorf("%s:\n%v", lines[i], problems)
			}
			refused += len(problems)
		}
		lines[i] = line
	}
	if refused < 100 {
		t.Errorf("only %d problems were looked at", refused)
	}
}

func TestConceal(t *testing.T) {
	t.Setenv("SECRET", `s3"cr3t`)
	file := mustParse(t, step("filter: /a = ${env:SECRET}"))
	filter := file.Pipelines[0].Steps[0].Filter
	var found config.Problems
	found.Errorf(filter.Pos, filter.Text, "cannot parse %q", filter.Text)
	equal(t, file.Conceal(found).Error(), "c.yaml:8:17: cannot parse \"/a = ${env:SECRET}\"\n  /a = ${env:SECRET}")
}

func TestSecretsNeverPrint(t *testing.T) {
	file := mustParse(t, `
kafka: {brokers: b, sasl: {mechanism: PLAIN, username: u, password: s3cr3t}}
registry: https://user:s3cr3t@registry
pipelines: [{name: p, from: {topic: in}, to: {topic: out}}]`)
	equal(t, file.Registry.Auth.Password.Reveal(), "s3cr3t")
	var shown strings.Builder
	for _, value := range []any{*file.Kafka.SASL, *file.Registry, struct{ hidden config.SASL }{*file.Kafka.SASL}} {
		fmt.Fprintf(&shown, "%v %+v %#v %s %q", value, value, value, value, value)
		slog.New(slog.NewJSONHandler(&shown, nil)).Info("", "value", value)
		if err := json.NewEncoder(&shown).Encode(value); err != nil {
			t.Fatal(err)
		}
	}
	if strings.Contains(shown.String(), "s3cr3t") {
		t.Error(shown.String())
	}
}

func TestOfflineNeedsNoServers(t *testing.T) {
	const pipelines = "pipelines: [{name: p, from: {topic: in}, to: {topic: out}}]\n"
	mustParse(t, pipelines, config.Offline)
	mustParse(t, pipelines+"kafka:\n  brokers: ${env:UNSET_NAME}\n  tls: {ca: missing.pem}\nregistry:\n  url: ${env:UNSET_NAME}\n", config.Offline)
	if _, problems := config.Parse("c.yaml", []byte(to("topic: ${env:UNSET_NAME}")), config.Offline); !problems.Failed() {
		t.Error("a topic's name was left unset")
	}
}

func TestAnchorsAndMerges(t *testing.T) {
	file := mustParse(t, servers+`
x-source: &source {topic: in, format: json}
pipelines:
  - {name: a, from: *source, to: {topic: out}}
  - {name: b, from: {topic: other, <<: *source}, to: {topic: out}}`)
	equal(t, fmt.Sprint(file.Pipelines[0].From.Topics, file.Pipelines[1].From.Topics, file.Pipelines[1].From.Format), "[in] [other]json")
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	text := to("topic: out")
	utf16 := []byte{0xff, 0xfe}
	for _, c := range []byte(text) {
		utf16 = append(utf16, c, 0)
	}
	for _, saved := range []string{"\uFEFF" + text, strings.ReplaceAll(text, "\n", "\r\n"), "---\n" + text + "---\n", string(utf16)} {
		equal(t, mustParse(t, saved).Pipelines[0].To[0].Topic.String(), "out")
	}
}

func FuzzParse(f *testing.F) {
	full, err := os.ReadFile("testdata/full.yaml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(full))
	for _, mistake := range mistakes {
		f.Add(mistake.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// A generated path must not be opened.
		if strings.Contains(text, "file") || strings.Contains(text, "schema:") {
			t.Skip()
		}
		file, problems := config.Parse("c.yaml", []byte(text), config.Offline)
		if file == nil && !problems.Failed() {
			t.Error("no file, and no reason")
		}
		for _, problem := range problems {
			if problem.Pos.Line < 1 || problem.Pos.Column < 1 || problem.Hint == "" {
				t.Errorf("no position, or no fix: %v", problem)
			}
		}
	})
}

func TestTheLowestLimitOnNewTopicsCounts(t *testing.T) {
	for text, want := range map[string]int{
		to("topic: a\nmax_new_topics: 5000"):                                               5000,
		to("- {topic: a, also: true, max_new_topics: 3}\n- {topic: b, max_new_topics: 7}"): 3,
	} {
		file, problems := config.Parse("c.yaml", []byte(text))
		if problems.Failed() || file.Pipelines[0].MaxNewTopics != want {
			t.Errorf("%s\nwant %d; problems: %v", text, want, problems)
		}
	}
}

func TestTheCommitIntervalMayOutlastATransaction(t *testing.T) {
	if _, problems := config.Parse("c.yaml", []byte(kafka("brokers: b\ncommit_interval: 1m"))); len(problems) > 0 {
		t.Error(problems)
	}
}

func TestAReasonShowsReferencesButKeepsTopicNames(t *testing.T) {
	t.Setenv("SALT", "pepper123")
	t.Setenv("TOKEN", "pepper123456")
	t.Setenv("SINK", "orders.out")
	file, problems := config.Parse("test.yaml", []byte(`
kafka: {brokers: "127.0.0.1:1"}
pipelines:
  - name: orders
    from: {topic: in, format: json}
    steps: [{set: {/id: "concat(/id, '${env:SALT}')"}}]
    to: {topic: "${env:SINK}", headers: {token: "${env:TOKEN}-${kafka.key}"}}`))
	if problems.Failed() {
		t.Fatal(problems)
	}
	if got, want := file.Pipelines[0].Conceal("pepper123 pepper123456 orders.out"), "${env:SALT} ${env:TOKEN} orders.out"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
