package serde

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/sr"

	"partitioner/codec/json"
	"partitioner/config"
	"partitioner/internal/outage"
	"partitioner/record"
)

// An Output writes records for one destination, or an enrichment's requests.
type Output struct {
	writing  config.Writing
	source   *Input
	registry Registry
	// toFiles is set for a directory, whose records are encoded elsewhere.
	toFiles bool
	newKey  bool
	// hidesValueHeader is set if the destination drops or overwrites the header that may frame a value.
	hidesValueHeader bool
	// named is the schema that the config names. A subject's is fetched when first needed.
	named atomic.Pointer[framedSchema]
	keys  *keySchemas
}

// NewOutput returns the writer for a destination of the pipeline that source reads for.
// Its problems are those that need no registry to be seen.
func NewOutput(to *config.Destination, source *Input) (*Output, config.Problems) {
	out := newOutput(to.Writing, source)
	out.toFiles = to.Directory != nil
	// Where keys are not decoded, ${kafka.key} is their very bytes.
	out.newKey = to.Key != nil && (to.Key.String() != "${kafka.key}" || source.keyFormat != "")
	out.hidesValueHeader = to.Headers.DropAll ||
		slices.ContainsFunc(to.Headers.Set, func(h config.Header) bool { return h.Name == valuePart.header })
	return out, out.check(to.Place)
}

// NewRequestOutput returns the writer for an enrichment's requests. Bind it with edited set.
func NewRequestOutput(request *config.Request, source *Input) (*Output, config.Problems) {
	out := newOutput(request.Writing, source)
	out.newKey = true
	return out, out.check(request.Place)
}

func newOutput(writing config.Writing, source *Input) *Output {
	registry := source.catalog.registry
	return &Output{writing: writing, source: source, registry: registry, keys: newKeySchemas(source)}
}

func isFramed(format config.Format) bool {
	return slices.Contains([]config.Format{config.FormatRegistry, config.FormatAvro, config.FormatProtobuf, config.FormatJSONSchema}, format)
}

func (o *Output) check(place config.Place) (problems config.Problems) {
	format, named, from := o.writing.Format, o.writing.Schema, o.source.reading.Format
	if named != nil && named.File != "" {
		schema, err := parseSchemaFile(named)
		if err == nil {
			err = o.accepts(schema)
		}
		if err != nil {
			problems.Errorf(place.PosOf("schema"), "", "%s: %v", filepath.Base(string(named.File)), err)
			return problems
		}
		o.named.Store(schema)
	}
	if o.toFiles {
		return nil
	}
	if _, _, err := o.plainWriter(format, nil); err != nil && o.writing.Columns != nil {
		problems.Errorf(place.PosOf("columns"), "", "%v", err)
	}
	switch plain := o.source.plain; {
	case named != nil && (format == config.FormatCSV || format == config.FormatText):
		problems.Errorf(place.PosOf("schema"), `remove "schema", or write avro, protobuf or json_schema`, "%s has no use for a schema", format)
	case named == nil && isFramed(format) && plain != nil && !plain.standIn && (plain.Schema == nil || format != config.FormatAvro && format != config.FormatRegistry):
		problems.Errorf(place.PosOf("format"), `set "schema" to a subject or a schema file`, "%s needs a schema, and none can be derived from %s", format, from)
	}
	return problems
}

// accepts says why a schema that the config names does not go with the format that it names.
func (o *Output) accepts(schema *framedSchema) error {
	switch format := o.writing.Format; {
	case o.toFiles, format == "", format == config.FormatRegistry, format == schema.format:
		return nil
	case format == config.FormatJSON && schema.format == config.FormatJSONSchema:
		return nil // validated, and written without an id
	default:
		return fmt.Errorf("the schema is %s, and the format is %s", schema.format, format)
	}
}

func parseSchemaFile(named *config.SchemaRef) (*framedSchema, error) {
	definition := &Definition{Schema: sr.Schema{Schema: strings.TrimPrefix(named.Text, "\ufeff")}}
	switch strings.ToLower(filepath.Ext(string(named.File))) {
	case ".proto":
		definition.Type = sr.TypeProtobuf
	case ".json":
		// Avro schemas are saved as .json too. No JSON Schema has the type "record".
		root, err := json.Parse(new(record.Arena), []byte(definition.Schema.Schema))
		if err != nil {
			return nil, err
		}
		if kind, _ := root.Child("type"); kind.Kind() != record.String || kind.Str() != "record" {
			definition.Type = sr.TypeJSON
		}
	}
	return parseNamed(definition, named.Message)
}

func parseNamed(definition *Definition, message string) (*framedSchema, error) {
	file, err := parseSchema(definition)
	if err != nil {
		return nil, err
	}
	return file.named(message)
}

// namedSchema returns the schema that the config names. It is nil if the config
// names none, or names a subject and there is no registry to ask.
func (o *Output) namedSchema(ctx context.Context) (*framedSchema, error) {
	named := o.writing.Schema
	if schema := o.named.Load(); schema != nil || named == nil || isOffline(o.registry) {
		return schema, nil
	}
	if o.registry == nil {
		return nil, errNoRegistry
	}
	var definition *Definition
	err := outage.Wait(ctx, fmt.Sprintf("subject %q in the schema registry", named.Subject), func() (err error) {
		definition, err = o.registry.Version(ctx, named.Subject, cmp.Or(named.Version, Latest))
		if errors.Is(err, ErrNotRegistered) {
			return outage.Retry(fmt.Errorf("the output schema, subject %q, is %w", named.Subject, err))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	schema, err := parseNamed(definition, named.Message)
	if err == nil {
		err = o.accepts(schema)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: subject %q: %w", named.Pos, named.Subject, err)
	}
	o.named.CompareAndSwap(nil, schema)
	return o.named.Load(), nil
}
