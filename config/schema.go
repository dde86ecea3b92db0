package config

import (
	"encoding/json"
	"reflect"
	"slices"
)

// JSONSchema describes configuration files to editors. It covers keys, types and
// choices; the rules that span keys are left to [Load].
func JSONSchema() []byte {
	named := definitions{}
	root := named.structSchema(reflect.TypeFor[File]())
	root.Definitions = named
	root.Dialect, root.Title = "http://json-schema.org/draft-07/schema#", "partitioner configuration"
	text, _ := json.MarshalIndent(root, "", "  ") // cannot fail for these types
	return append(text, '\n')
}

type schema struct {
	Dialect           string             `json:"$schema,omitempty"`
	Ref               string             `json:"$ref,omitempty"`
	Title             string             `json:"title,omitempty"`
	Description       string             `json:"description,omitempty"`
	Type              types              `json:"type,omitempty"`
	Enum              []string           `json:"enum,omitempty"`
	Pattern           string             `json:"pattern,omitempty"`
	Default           json.RawMessage    `json:"default,omitempty"`
	Minimum           json.Number        `json:"minimum,omitempty"`
	Maximum           json.Number        `json:"maximum,omitempty"`
	AnyOf             []*schema          `json:"anyOf,omitempty"`
	Items             *schema            `json:"items,omitempty"`
	Required          []string           `json:"required,omitempty"`
	Properties        map[string]*schema `json:"properties,omitempty"`
	PatternProperties map[string]*schema `json:"patternProperties,omitempty"`
	// Others is false, or the schema of the keys that Properties lacks.
	Others      any         `json:"additionalProperties,omitempty"`
	Definitions definitions `json:"definitions,omitempty"`
}

var textType = reflect.TypeFor[Text]()

// types are written as one word where there is one.
type types []string

func (t types) MarshalJSON() ([]byte, error) {
	if len(t) == 1 {
		return json.Marshal(t[0])
	}
	return json.Marshal([]string(t))
}

func typed(types ...string) *schema    { return &schema{Type: types} }
func anyOf(choices ...*schema) *schema { return &schema{AnyOf: choices} }
func mappingOf(value *schema) *schema  { return &schema{Type: []string{"object"}, Others: value} }
func orReference(literal *schema) *schema {
	return anyOf(literal, &schema{Type: []string{"string"}, Pattern: `\$\{(env|file):`})
}

func oneOrList(item *schema) *schema {
	return anyOf(&schema{Type: []string{"array"}, Items: item}, item)
}

func object(properties map[string]*schema, required ...string) *schema {
	return &schema{Type: []string{"object"}, Properties: properties, Required: required, Others: false}
}

// definitions hold the schema of each named type once.
type definitions map[string]*schema

// refer wraps the reference, since this draft ignores whatever stands beside one.
func (named definitions) refer(typ reflect.Type, definition *schema) *schema {
	named[typ.Name()] = definition
	return anyOf(&schema{Ref: "#/definitions/" + typ.Name()})
}

// schemaOf mirrors reader.read.
func (named definitions) schemaOf(typ reflect.Type, f field) *schema {
	typ = indirect(typ)
	zero := reflect.New(typ)
	if own, has := zero.Interface().(form); has {
		return own.schema()
	}
	switch kind := typ.Kind(); {
	case kind == reflect.Struct:
		if short, can := zero.Interface().(abbreviated); can {
			return named.refer(typ, anyOf(named.structSchema(typ), short.shortSchema()))
		}
		return named.refer(typ, named.structSchema(typ))
	case kind == reflect.Slice:
		return oneOrList(named.schemaOf(typ.Elem(), f))
	case kind == reflect.Map:
		return mappingOf(typed("string", "number", "boolean"))
	case kind == reflect.Bool:
		return orReference(typed("boolean"))
	case zero.Elem().CanInt() && typ.PkgPath() == "":
		return orReference(&schema{Type: []string{"integer"}, Minimum: json.Number(f.minimum), Maximum: json.Number(f.maximum)})
	case f.enum != nil:
		return orReference(&schema{Enum: f.enum})
	}
	return typed("string", "number")
}

func (named definitions) structSchema(typ reflect.Type) *schema {
	result := object(map[string]*schema{})
	result.PatternProperties = map[string]*schema{"^" + extensionPrefix: {}}
	fields := fieldsOf(typ)
	for _, f := range fields {
		if f.hoisted {
			fields = slices.Concat(fieldsOf(f.typ), fields)
		}
		if f.required && f.aliases == nil {
			result.Required = append(result.Required, f.key)
		}
	}
	for _, f := range fields {
		property := named.schemaOf(f.typ, f)
		if f.nullable {
			property = anyOf(property, typed("null"))
		}
		property.Description = f.doc
		if property.Default = []byte(f.byDefault); f.byDefault != "" && !json.Valid(property.Default) {
			property.Default = appendJSONString(nil, f.byDefault)
		}
		for _, spelling := range f.spellings() {
			result.Properties[spelling] = property
		}
	}
	return result
}
