// Package examples holds the test that each example gives its expected output.
package examples

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"partitioner/dryrun"
)

func TestExamples(t *testing.T) {
	configs, _ := filepath.Glob("*/config.yaml")
	if len(configs) == 0 {
		t.Fatal("there are no examples")
	}
	t.Setenv("NAMENODE", "")
	for _, path := range configs {
		directory := filepath.Dir(path)
		t.Run(directory, func(t *testing.T) {
			if !strings.Contains(string(read(t, "README.md")), "("+directory+"/") {
				t.Error("README.md does not list it")
			}
			file, problems := dryrun.Check(path)
			if len(problems) > 0 {
				t.Fatal(problems)
			}
			var trial dryrun.Trial
			entries, _ := filepath.Glob(filepath.Join(directory, "*"))
			for _, entry := range entries {
				switch stem, _, _ := strings.Cut(filepath.Base(entry), "."); stem {
				case "input", "envelopes":
					trial.Input, trial.Envelopes = dryrun.Input{Name: entry, Source: bytes.NewReader(read(t, entry))}, stem == "envelopes"
				case "responses":
					trial.Responses = bytes.NewReader(read(t, entry))
				}
			}
			var got bytes.Buffer
			if err := dryrun.Try(t.Context(), file, trial, &got); err != nil {
				t.Fatal(err)
			}
			if want := read(t, filepath.Join(directory, "expected.jsonl")); !bytes.Equal(got.Bytes(), want) {
				t.Errorf("got:\n%swant:\n%s", &got, want)
			}
		})
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
