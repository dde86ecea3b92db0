package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
)

// maxFileSize bounds a configuration, and each file that it refers to.
const maxFileSize = 4 << 20

// An Option changes how a configuration is read.
type Option func(*reader)

// Offline reads a configuration for a run that connects to nothing. Servers may
// be left out, and the variables and files that their settings name may be missing.
func Offline(r *reader) { r.offline = true }

// Load reads the file at path. See [Parse].
func Load(path string, options ...Option) (*File, Problems) {
	data, err := readFile(path)
	if err != nil {
		return nil, Problems{{Pos: Pos{File: path}, Message: "cannot read the configuration: " + err.Error(), Hint: "give the path of a YAML file"}}
	}
	return Parse(path, data, options...)
}

// Parse reads a configuration. Relative paths in it start from the directory of name.
// The File is nil if data is not YAML. Otherwise it holds whatever could be read,
// so that a caller can look for more problems.
func Parse(name string, data []byte, options ...Option) (*File, Problems) {
	r := &reader{name: name, fills: map[Pos]fill{}}
	for _, option := range options {
		option(r)
	}
	root := r.parse(data)
	if root == nil {
		return nil, r.problems.Sorted()
	}
	file := new(File)
	r.read(root, reflect.ValueOf(file).Elem(), field{key: "the file"})
	file.fills = r.fills
	slices.SortStableFunc(r.concealed, func(a, b piece) int { return len(b.text) - len(a.text) }) // one may hold another
	for _, pipeline := range file.Pipelines {
		pipeline.concealed = r.concealed
	}
	return file, r.problems.Sorted()
}

// A reader holds the state of one Parse.
type reader struct {
	name     string
	offline  bool
	problems Problems
	// connecting is set inside settings that only a connection needs.
	connecting bool
	fills      map[Pos]fill
	// quotable is set inside settings that the reason for a bad record may quote. concealed is what was filled in there.
	quotable   bool
	concealed  []piece
	filledSize int
}

func (r *reader) errorf(pos Pos, hint, format string, args ...any) {
	r.problems.Errorf(pos, hint, format, args...)
}

// resolve makes path relative to the configuration's directory.
func (r *reader) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(r.name), path)
}

// readFile reads a small file. Its errors leave out the path, which may have come from a secret.
func readFile(path string) (data []byte, err error) {
	defer func() {
		if pathError := new(os.PathError); errors.As(err, &pathError) {
			err = pathError.Err
		}
	}()
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err = io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("it is larger than %d MiB", maxFileSize>>20)
	}
	return data, err
}
