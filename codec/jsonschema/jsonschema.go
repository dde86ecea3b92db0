// Package jsonschema reads and writes JSON under a registry's JSON Schema.
//
// What is written is validated. What is read is not, as in Confluent's
// deserializers. A reference is resolved only among the texts given to [Parse],
// never from the network or the disk.
package jsonschema

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
	validator "github.com/santhosh-tekuri/jsonschema/v6"

	"partitioner/codec/json"
	"partitioner/record"
)

const (
	base    = "registry:///"
	rootURL = base + "(root)"
)

// madeUpURLs takes base and rootURL out of a message, since the user never wrote them.
var madeUpURLs = strings.NewReplacer(rootURL, "", base, "")

// A Schema is a codec.Decoder and a codec.Encoder.
type Schema struct {
	json.Decoder
	compiled *validator.Schema
	view     *view
	// shape is nil if a part of the schema means something else on its own.
	shape *shape
}

// Parse compiles a schema, as draft 7 unless it names another. references holds
// the text of each schema that it needs, by the name that $ref gives.
func Parse(text string, references map[string]string) (*Schema, error) {
	documents := &loader{references: references, loaded: map[string]string{rootURL: text}}
	compiler := validator.NewCompiler()
	compiler.DefaultDraft(validator.Draft7)
	compiler.UseLoader(documents)
	compiler.UseRegexpEngine(compilePattern)
	compiled, err := compiler.Compile(rootURL)
	if err != nil {
		if unloaded, ok := errors.AsType[*validator.LoadURLError](err); ok {
			err = unloaded.Err
		}
		cause := madeUpURLs.Replace(err.Error())
		return nil, fmt.Errorf("not a usable JSON Schema: %s", strings.Join(strings.Fields(cause), " "))
	}
	s := &Schema{compiled: compiled, view: newView(compiled, documents.loaded), shape: shapes{}.of(compiled)}
	for _, text := range documents.loaded {
		if strings.Contains(text, "dynamicRef") || strings.Contains(text, "recursiveRef") {
			s.shape = nil
		}
	}
	return s, nil
}

// Schema describes what is declared. Values may have more fields, and lack those that allow null.
func (s *Schema) Schema() *record.Schema { return s.view.root }

// Title returns the schema's title, which names its subject under the record strategies.
func (s *Schema) Title() string { return cmp.Or(s.compiled.Title, dereference(s.compiled).Title) }

// A loader gives the compiler its documents, and remembers them by URL.
type loader struct{ references, loaded map[string]string }

func (l *loader) Load(address string) (any, error) {
	text, found := l.loaded[address]
	if !found {
		if text, found = l.reference(address); !found {
			return nil, fmt.Errorf("it refers to %q, which is not among its references in the registry", address)
		}
		l.loaded[address] = text
	}
	return validator.UnmarshalJSON(strings.NewReader(text))
}

// reference finds a name that has been resolved against some $id. The longest match wins.
func (l *loader) reference(address string) (text string, found bool) {
	if plain, err := url.PathUnescape(address); err == nil {
		address = plain
	}
	best := ""
	for name := range l.references {
		tail := strings.TrimLeft(strings.TrimSuffix(name, "#"), "./")
		if (address == tail || strings.HasSuffix(address, "/"+tail)) && (len(name) > len(best) || len(name) == len(best) && name < best) {
			best = name
		}
	}
	text, found = l.references[best]
	return text, found
}

// compilePattern prefers Go's engine, which takes linear time, and has the other for look-around.
func compilePattern(pattern string) (validator.Regexp, error) {
	if linear, err := regexp.Compile(pattern); err == nil {
		return linear, nil
	}
	compiled, err := regexp2.Compile(pattern, regexp2.ECMAScript)
	if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = time.Second
	return backtracking{compiled}, nil
}

type backtracking struct{ *regexp2.Regexp }

func (b backtracking) MatchString(s string) bool {
	matched, err := b.Regexp.MatchString(s)
	if err != nil { // the clock also runs while the process is paused
		matched, err = b.Regexp.MatchString(s)
	}
	return matched && err == nil
}
