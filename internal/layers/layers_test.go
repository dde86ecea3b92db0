// Package layers holds the test that imports point one way.
package layers

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A package may import its own tree, and the trees on later lines.
var layers = [][]string{
	{"integration", "bench", "docs", "examples"},
	{"cmd"},
	{"demo"},
	{"ops", "console", "dryrun"},
	{"stream"},
	{"broker"},
	{"registry", "files", "webcall"},
	{"topology"},
	{"serde", "edit", "join", "sqljoin"},
	{"config"},
	{"recordpath"},
	{"codec"},
	{"record"},
}

// The pure layers, from topology down, must be usable with no server.
var clients = []string{"github.com/twmb/franz-go/pkg/kgo", "github.com/minio/minio-go/v7", "github.com/colinmarc/hdfs/v2"}

const (
	root   = "../.."
	module = "partitioner/"
)

func layerOf(tree string) int {
	return slices.IndexFunc(layers, func(line []string) bool { return slices.Contains(line, tree) })
}

func treeOf(path string) string {
	tree, _, _ := strings.Cut(path, "/")
	return tree
}

// importsByPackage leaves out the imports of tests.
func importsByPackage(t *testing.T) map[string][]string {
	imports := map[string][]string{}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || path == root {
			return err
		}
		if strings.HasPrefix(entry.Name(), ".") || entry.Name() == "testdata" {
			return filepath.SkipDir
		}
		if pkg, err := build.ImportDir(path, 0); err == nil {
			imports[strings.TrimPrefix(filepath.ToSlash(path), root+"/")] = pkg.Imports
		}
		return nil
	})
	if err != nil || imports["stream"] == nil {
		t.Fatalf("found %d packages: %v", len(imports), err)
	}
	return imports
}

func TestImportsPointOneWay(t *testing.T) {
	imports := importsByPackage(t)
	// A package under internal has no layer of its own: what it imports counts for whoever imports it.
	var check func(importer, through string)
	check = func(importer, through string) {
		from := treeOf(importer)
		for _, imported := range imports[through] {
			path, ours := strings.CutPrefix(imported, module)
			switch to := treeOf(path); {
			case slices.Contains(clients, imported) && layerOf(from) >= layerOf("topology"):
				t.Errorf("%s does no I/O, but %s imports %s", importer, through, imported)
			case !ours || to == from:
			case to == "internal":
				check(importer, path)
			case layerOf(to) <= layerOf(from):
				t.Errorf("%s imports %s, which is not below %s", through, path, importer)
			}
		}
	}
	for importer := range imports {
		if tree := treeOf(importer); layerOf(tree) >= 0 {
			check(importer, importer)
		} else if tree != "internal" {
			t.Errorf("%s is in no layer: add it to the list", importer)
		}
	}
}
