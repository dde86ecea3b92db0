// Package docs holds the tests that keep the manual true.
package docs

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"partitioner/config"
	"partitioner/dryrun"
	"partitioner/internal/must"
)

var (
	yamlBlock  = regexp.MustCompile("(?ms)^ *```ya?ml\n(.*?)^ *```")
	link       = regexp.MustCompile(`\]\(([^):#\s]*)(?:#([^)]*))?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInSlug  = regexp.MustCompile(`[^\w -]`)
	schemaFile = regexp.MustCompile(`[\w./-]+\.(?:avsc|proto|json)\b`)
	variable   = regexp.MustCompile(`\$\{env:(\w+)\}`)
)

func eachPage(t *testing.T, visit func(path, text string)) {
	paths, _ := filepath.Glob("*.md")
	readmes, _ := filepath.Glob("../*.md")
	for _, path := range append(append(paths, readmes...), "../examples/README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		visit(path, string(text))
	}
}

func TestEveryYAMLBlockPassesCheck(t *testing.T) {
	eachPage(t, func(path, text string) {
		for _, match := range yamlBlock.FindAllStringSubmatchIndex(text, -1) {
			line := strings.Count(text[:match[0]], "\n") + 1
			t.Run(fmt.Sprintf("%s:%d", filepath.Base(path), line), func(t *testing.T) { checkBlock(t, text[match[2]:match[3]]) })
		}
	})
}

func TestTheDeployedPipelinesPassCheck(t *testing.T) {
	for _, path := range []string{"partitioner.yaml", "kubernetes/deployment.yaml", "kubernetes/statefulset.yaml"} {
		text := must.Get(os.ReadFile(filepath.Join("../deploy", path)))
		var configMap struct{ Data map[string]string }
		if err := yaml.Unmarshal(text, &configMap); err != nil {
			t.Fatal(err)
		}
		checkBlock(t, cmp.Or(configMap.Data["partitioner.yaml"], string(text)))
	}
}

func checkBlock(t *testing.T, block string) {
	var parsed any
	if err := yaml.Unmarshal([]byte(block), &parsed); err != nil {
		t.Fatal(err)
	}
	keys, isMapping := parsed.(map[string]any)
	if !isMapping {
		keys = map[string]any{"steps": parsed}
	}
	whole := keys["pipelines"] != nil
	if !whole {
		completed, _ := yaml.Marshal(complete(keys))
		block = string(completed)
	}
	for _, match := range variable.FindAllStringSubmatch(block, -1) {
		value := "example"
		if strings.HasSuffix(match[1], "REGISTRY") || strings.HasSuffix(match[1], "URL") {
			value = "https://example.com"
		}
		t.Setenv(match[1], value)
	}
	// A schema file is the reader's own, so a subject stands in for it.
	block = schemaFile.ReplaceAllStringFunc(block, func(name string) string { return strings.NewReplacer(".", "-", "/", "-").Replace(name) })
	block = regexp.MustCompile(`(?m)^(\s*)file:`).ReplaceAllString(block, "${1}subject:")
	path := filepath.Join(t.TempDir(), "block.yaml")
	if err := os.WriteFile(path, []byte(block), 0o600); err != nil {
		t.Fatal(err)
	}
	_, problems := dryrun.Check(path, config.Offline)
	for _, problem := range problems {
		// A fragment may set an attribute that another part would use, or use one that another would set.
		if whole || !strings.Contains(problem.Message, "unknown attribute") && !strings.Contains(problem.Message, "nothing uses") {
			t.Errorf("%v\n%s", problem, block)
		}
	}
}

// complete makes a whole configuration of a fragment.
func complete(fragment map[string]any) map[string]any {
	pipeline := map[string]any{"name": "example", "from": map[string]any{"topic": "example.in"}, "to": map[string]any{"topic": "example.out"}}
	file := map[string]any{"pipelines": []any{pipeline}}
	for key, value := range fragment {
		switch key {
		case "kafka", "registry", "listen", "memory":
			file[key] = value
		default:
			pipeline[key] = value
		}
	}
	return file
}

func TestEveryLinkLeadsToAFileOrHeading(t *testing.T) {
	eachPage(t, func(path, text string) {
		for _, match := range link.FindAllStringSubmatch(regexp.MustCompile("(?s)```.*?```|`[^`]*`").ReplaceAllString(text, ""), -1) {
			target, anchor := path, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if anchor != "" && !hasHeading(t, target, anchor) {
				t.Errorf("%s: %s has no heading for #%s", path, target, anchor)
			}
		}
	})
}

func hasHeading(t *testing.T, path, anchor string) bool {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range heading.FindAllStringSubmatch(string(text), -1) {
		if strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}
