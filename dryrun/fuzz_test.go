package dryrun_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"partitioner/config"
	"partitioner/dryrun"
)

// check compiles whatever could be read, so the compiler meets every half-filled struct here.
func checkAndTry(t *testing.T, path, text string) config.Problems {
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	file, problems := dryrun.Check(path, config.Offline)
	if !problems.Failed() {
		file.Pipelines = file.Pipelines[:1]
		in := dryrun.Input{Source: strings.NewReader(`{"id":1,"day":"d","orders":[{"lines":[{"sku":"a"}]}]} null`)}
		_ = dryrun.Try(t.Context(), file, dryrun.Trial{Input: in}, io.Discard) // it may fail, but not panic
	}
	return problems
}

func seeds(t testing.TB) (texts []string) {
	paths, _ := filepath.Glob("../examples/*/config.yaml")
	for _, path := range append(paths, "../config/testdata/full.yaml") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(text))
	}
	return texts
}

func TestEveryDamagedLineIsPlaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "c.yaml")
	all := seeds(t)
	lines := strings.Split(all[len(all)-1], "\n")
	for i, line := range lines {
		key, _, _ := strings.Cut(line, ":")
		for _, damaged := range []string{"", key + ":", key + ": []", strings.Replace(line, ":", "zzzzzz:", 1)} {
			lines[i] = damaged
			for _, problem := range checkAndTry(t, path, strings.Join(lines, "\n")) {
				if problem.Pos.Line == 0 {
					t.Errorf("line %d as %q gives a problem with no position: %v", i+1, damaged, problem)
				}
			}
		}
		lines[i] = line
	}
}

func FuzzCheck(f *testing.F) {
	for _, text := range seeds(f) {
		f.Add(text)
	}
	path := filepath.Join(f.TempDir(), "c.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		// A generated path must not be opened.
		if strings.Contains(text, "file") || strings.Contains(text, "schema:") {
			t.Skip()
		}
		_ = checkAndTry(t, path, text) // only a panic or a hang fails
	})
}
