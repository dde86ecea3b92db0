package config

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// A field is one key of a mapping, as its struct tags declare it.
type field struct {
	key     string
	aliases []string
	index   []int
	typ     reflect.Type

	required   bool
	nullable   bool // null is a value, and not a mistake
	hoisted    bool // the keys of this mapping may also be written beside it
	connection bool // only a connection to a server needs it

	byDefault, minimum, maximum, doc string
	enum                             []string
}

// knownFields maps a reflect.Type to its []field.
var knownFields sync.Map

// fieldsOf returns the keys of a struct. The caller must not change them.
func fieldsOf(typ reflect.Type) []field {
	fields, known := knownFields.Load(typ)
	if !known {
		fields, _ = knownFields.LoadOrStore(typ, parseTags(typ))
	}
	return fields.([]field)
}

func parseTags(typ reflect.Type) (fields []field) {
	for _, declared := range reflect.VisibleFields(indirect(typ)) {
		tag := declared.Tag
		key := words(tag.Get("key"))
		if key == nil {
			continue
		}
		flags := key[1:]
		fields = append(fields, field{
			key: key[0], aliases: words(tag.Get("alias")), index: declared.Index, typ: declared.Type,
			required: slices.Contains(flags, "required"), nullable: slices.Contains(flags, "nullable"),
			hoisted: slices.Contains(flags, "hoisted"), connection: slices.Contains(flags, "connection"),
			byDefault: tag.Get("default"), minimum: tag.Get("min"), maximum: tag.Get("max"), doc: tag.Get("doc"),
			enum: words(tag.Get("enum")),
		})
	}
	return fields
}

func (f field) spellings() []string { return append([]string{f.key}, f.aliases...) }

func findField(fields []field, key string) (field, bool) {
	for _, f := range fields {
		if f.key == key || slices.Contains(f.aliases, key) {
			return f, true
		}
	}
	return field{}, false
}

// findParent returns the field whose own mapping has key.
func findParent(fields []field, key string) (field, bool) {
	for _, f := range fields {
		if indirect(f.typ).Kind() != reflect.Struct {
			continue
		}
		if _, found := findField(fieldsOf(f.typ), key); found {
			return f, true
		}
	}
	return field{}, false
}

func indirect(typ reflect.Type) reflect.Type {
	if typ.Kind() == reflect.Pointer {
		return typ.Elem()
	}
	return typ
}

func words(list string) []string {
	if list == "" {
		return nil
	}
	return strings.Split(list, ",")
}
