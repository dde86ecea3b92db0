// Package avro reads and writes Avro's binary encoding, without framing.
//
// A Decoder validates a message in one pass and notes where each value lies.
// Values are decoded only when they are read. An Encoder copies the bytes of
// whatever was read with the schema that it writes, and converts the rest exactly
// or not at all.
//
// Unions are bare: a value has the kind of its branch. Logical types, and those
// that Kafka Connect and Debezium name in connect.name, have their own kinds.
package avro

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"partitioner/codec/json"
	"partitioner/record"
)

// A record in a union in a field takes four levels of JSON.
const maxSchemaDepth = 4*record.MaxDepth + 10

// Parse reads a schema. The references define named types that it uses, and each
// must come after those that it uses itself.
//
// Like a schema registry, it tolerates a default that does not fit and a logical
// type that is not valid. Neither has any effect.
func Parse(text string, references ...string) (*record.Schema, error) {
	p := parser{known: map[string]*record.Schema{}}
	for _, reference := range references {
		if _, err := p.document(reference); err != nil {
			return nil, fmt.Errorf("invalid Avro schema among the references: %w", err)
		}
	}
	s, err := p.document(text)
	if err == nil {
		err = checkStructure(s)
	}
	if err != nil {
		return nil, fmt.Errorf("invalid Avro schema: %w", err)
	}
	return s, nil
}

type parser struct {
	known   map[string]*record.Schema // named types of earlier documents
	defined map[string]*record.Schema // and of this one
}

func (p *parser) document(text string) (*record.Schema, error) {
	v, err := json.ParseToDepth(new(record.Arena), []byte(text), maxSchemaDepth)
	if err != nil {
		return nil, err
	}
	p.defined = map[string]*record.Schema{}
	s, err := p.schema(v, "")
	if err != nil {
		return nil, err
	}
	for name, definition := range p.defined {
		if earlier := p.known[name]; earlier != nil && !(comparison{}).same(earlier, definition) {
			return nil, fmt.Errorf("the type %q is defined twice, in different ways", name)
		}
		p.known[name] = definition
	}
	return s, nil
}

// Every schema shares these nodes, so their values are copied from one schema to another.
var primitives = map[string]*record.Schema{
	"null":    {Kind: record.Null},
	"boolean": {Kind: record.Bool},
	"int":     {Kind: record.Int, Size: 4},
	"long":    {Kind: record.Int},
	"float":   {Kind: record.Float},
	"double":  {Kind: record.Double},
	"bytes":   {Kind: record.Bytes},
	"string":  {Kind: record.String},
}

func declare(s record.Schema) *record.Schema {
	s.Declared = &s
	return &s
}

func (p *parser) schema(v record.Value, namespace string) (*record.Schema, error) {
	switch v.Kind() {
	case record.String:
		return p.lookUp(v.Str(), namespace)
	case record.Record:
		return p.object(v, namespace)
	case record.List:
		union := declare(record.Schema{Kind: record.Union})
		for _, item := range v.Children() {
			branch, err := p.schema(item, namespace)
			if err != nil {
				return nil, err
			}
			union.Branches = append(union.Branches, branch)
		}
		return union, nil
	default:
		return nil, errors.New("a type is missing: expected a name, an object or a list")
	}
}

func (p *parser) lookUp(name, namespace string) (*record.Schema, error) {
	full := qualify(name, namespace)
	for _, s := range []*record.Schema{primitives[name], p.defined[full], p.known[full], p.defined[name], p.known[name]} {
		if s != nil {
			return s, nil
		}
	}
	return nil, fmt.Errorf("unknown type %q", name)
}

func (p *parser) object(v record.Value, namespace string) (s *record.Schema, err error) {
	kind := child(v, "type")
	switch name := textOf(kind); name {
	case "record", "error", "enum", "fixed":
		return p.named(name, v, namespace)
	case "array":
		s = declare(record.Schema{Kind: record.List, Props: propsOf(v, typeKeys)})
		s.Elem, err = p.schema(child(v, "items"), namespace)
	case "map":
		s = declare(record.Schema{Kind: record.Map, Props: propsOf(v, typeKeys)})
		s.Elem, err = p.schema(child(v, "values"), namespace)
	default:
		props := propsOf(v, typeKeys)
		if primitives[name] == nil || len(props) == 0 {
			return p.schema(kind, namespace)
		}
		s = declare(*primitives[name])
		s.Props = props
		applyLogicalType(s, v)
	}
	return s, err
}

func (p *parser) named(kind string, v record.Value, namespace string) (*record.Schema, error) {
	if own := child(v, "namespace"); own.Kind() == record.String {
		namespace = own.Str()
	}
	name := textOf(child(v, "name"))
	if name == "" {
		return nil, fmt.Errorf("a type of kind %q has no name", kind)
	}
	s := declare(record.Schema{Name: qualify(name, namespace), Props: propsOf(v, typeKeys)})
	if p.defined[s.Name] != nil {
		return nil, fmt.Errorf("the type %q is defined twice", s.Name)
	}
	p.defined[s.Name] = s

	switch kind {
	case "enum":
		s.Kind = record.String
		for _, symbol := range child(v, "symbols").Children() {
			s.Symbols = append(s.Symbols, textOf(symbol))
		}
		if len(s.Symbols) == 0 {
			return nil, fmt.Errorf("the enum %q has no symbols", s.Name)
		}
	case "fixed":
		size, ok := smallInt(child(v, "size"))
		if !ok || size < 0 {
			return nil, fmt.Errorf("the fixed %q has no valid size", s.Name)
		}
		s.Kind, s.Size = record.Bytes, size
	default:
		s.Kind = record.Record
		if err := p.fields(s, child(v, "fields")); err != nil {
			return nil, err
		}
	}
	applyLogicalType(s, v)
	return s, nil
}

func (p *parser) fields(s *record.Schema, list record.Value) error {
	if list.Kind() != record.List {
		return fmt.Errorf("the record %q has no list of fields", s.Name)
	}
	namespace, _ := splitName(s.Name)
	for _, v := range list.Children() {
		name := textOf(child(v, "name"))
		fieldType, err := p.schema(child(v, "type"), namespace)
		if err != nil {
			return fmt.Errorf("field %q: %w", name, err)
		}
		s.Fields = append(s.Fields, record.Field{Name: name, Type: fieldType, Props: propsOf(v, fieldKeys)})
	}
	return nil
}

// The keys that give a schema its structure. All others are Props.
var (
	typeKeys  = []string{"type", "name", "namespace", "fields", "symbols", "size", "items", "values"}
	fieldKeys = []string{"type", "name"}
)

func propsOf(object record.Value, structural []string) (props []record.Prop) {
	for name, v := range object.Children() {
		if !slices.Contains(structural, name) {
			text, _ := json.AppendCompact(nil, v) // parsed JSON can always be written
			props = append(props, record.Prop{Name: name, JSON: string(text)})
		}
	}
	return props
}

// prop returns the value of the named annotation, if there is one.
func prop(props []record.Prop, name string) (record.Value, bool) {
	i := slices.IndexFunc(props, func(p record.Prop) bool { return p.Name == name })
	if i < 0 {
		return record.Value{}, false
	}
	v, err := json.Parse(new(record.Arena), []byte(props[i].JSON))
	return v, err == nil
}

func child(v record.Value, name string) record.Value {
	c, _ := v.Child(name)
	return c
}

func textOf(v record.Value) string {
	if v.Kind() != record.String {
		return ""
	}
	return v.Str()
}

func qualify(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return strings.TrimPrefix(name, ".")
	}
	return namespace + "." + name
}

func splitName(full string) (namespace, name string) {
	dot := strings.LastIndexByte(full, '.')
	return full[:max(dot, 0)], full[dot+1:]
}
