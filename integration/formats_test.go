package integration

import (
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"partitioner/integration/harness"
)

func TestFormatsOfLines(t *testing.T) {
	for _, tc := range []struct {
		name, from, steps, to string
		messages              []string
		want                  []string // each is a topic's suffix and a value
		deadLetters           int
	}{
		{
			name: "csv", from: "format: csv", steps: "{remove: [/ssn]}, {partition: {group: /state}}", to: "json",
			messages: []string{"\ufeff\"id\",state,ssn,note\r\n007,NY,1,\"a,b\"\r\n8,OR,2,\r\n", "id,state\n9,NY\n10\n", "id;STATE;SSN\n11;NY;3\n"},
			want: []string{
				`NY {"id":"007","state":"NY","note":"a,b"}`, `NY {"id":"11","state":"NY"}`, `OR {"id":"8","state":"OR","note":""}`,
			},
			deadLetters: 1,
		},
		{
			name: "columns", from: "format: csv, delimiter: ';', columns: [id, ssn, state]", steps: "{remove: [/ssn]}, {partition: {group: /state}}", to: "csv",
			messages:    []string{"\"0;7\";1;NY", "8,2,NY"},
			want:        []string{`NY "0;7";NY`},
			deadLetters: 1,
		},
		{
			name: "grok", from: "format: grok, grok: ['^%{LOGLEVEL:level} %{WORD:[req][verb]} %{INT:req.size:int}']", steps: "{partition: {group: /level}}", to: "json",
			messages: []string{"INFO GET 12\nERROR PUT 0\na.FullException: no\n\tat a.B.c(B.java:1)", "noise"},
			want: []string{
				`ERROR {"level":"ERROR","req":{"verb":"PUT","size":0},"stackTrace":"a.FullException: no\n\tat a.B.c(B.java:1)"}`,
				`INFO {"level":"INFO","req":{"verb":"GET","size":12}}`,
			},
			deadLetters: 1,
		},
		{
			name: "text", from: "format: text", steps: `{partition: {group: "substringBefore(/line, ';')"}}`, to: "text",
			messages:    []string{"bus;LATE\r\ntram;LATE\r\nbus;ok\r\n", "tram;\xff"},
			want:        []string{"bus bus;LATE", "bus bus;ok", "tram tram;LATE"},
			deadLetters: 1,
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			k := harness.SharedKafka(t)
			name := k.CreateTopic(k.Name(tc.name), 1)
			var messages []*kgo.Record
			for _, message := range tc.messages {
				messages = append(messages, kgo.StringRecord(message))
			}
			k.Produce(name, messages...)
			k.Start("run", "--until-end", "-c", harness.File(t, "config.yaml", fmt.Sprintf(`
kafka:
  brokers: ${env:BROKERS}
pipelines:
  - name: %[1]s
    from: {topic: %[1]s, %s}
    steps: [%s]
    to: {topic: "%[1]s.out.${group}", format: %[4]s}
`, name, tc.from, tc.steps, tc.to))).Succeeds()

			var got []string
			for _, r := range k.Read(name + ".out.*") {
				got = append(got, r.Topic[len(name+".out."):]+" "+string(r.Value))
			}
			if !slices.Equal(got, tc.want) {
				t.Errorf("\n got %q\nwant %q", got, tc.want)
			}
			if got := len(k.Read(name + ".dead-letters")); got != tc.deadLetters {
				t.Errorf("%d dead letters, want %d", got, tc.deadLetters)
			}
		})
	}
}
