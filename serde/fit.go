package serde

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"partitioner/config"
	"partitioner/record"
)

// Misfit says why records will be refused one by one, if their schema shows it: they have
// a field that the output lacks. It is for checks, since a step may yet remove the field from some.
func (b *Binding) Misfit() error {
	if b.records == nil || b.encoder == nil || b.input.Format == config.FormatJSONSchema {
		return nil
	}
	var target *record.Schema
	switch {
	case b.framed != nil && b.framed.format != config.FormatJSONSchema:
		target = b.schema
	case b.plain != nil && b.plain.Format != config.FormatJSON:
		if target = b.plain.Schema; b.records.Kind.IsScalar() || b.records.Kind == record.List {
			return errors.New("csv and text are written from records, and these are of type " + b.records.Kind.String())
		}
	}
	return record.WalkPairs(target, b.records, func(path string, target, records *record.Schema) error {
		for _, name := range records.FieldsNotIn(target) {
			if !slices.ContainsFunc(target.Fields, func(f record.Field) bool { return goesBy(f, name) }) {
				return fmt.Errorf("the output has no field %s/%s: remove it, or write another schema or format", path, name)
			}
		}
		return nil
	})
}

// goesBy errs towards yes: the name may be the field's JSON name in Protobuf, or an alias in Avro.
func goesBy(field record.Field, name string) bool {
	return strings.EqualFold(strings.ReplaceAll(field.Name, "_", ""), name) ||
		slices.ContainsFunc(field.Props, func(p record.Prop) bool { return strings.Contains(p.JSON, `"`+name+`"`) })
}

// sameEncoding reports whether two schemas give the same bytes the same meaning. Docs, defaults and type names may differ.
func sameEncoding(a, b *record.Schema) bool {
	assumed := map[[2]*record.Schema]bool{}
	var same func(a, b *record.Schema) bool
	same = func(a, b *record.Schema) bool {
		if a == nil || b == nil || assumed[[2]*record.Schema{a, b}] {
			return (a == nil) == (b == nil)
		}
		assumed[[2]*record.Schema{a, b}] = true
		return a.Kind == b.Kind && a.Size == b.Size && a.Scale == b.Scale && a.Precision == b.Precision &&
			a.Unit == b.Unit && a.Local == b.Local && slices.Equal(a.Symbols, b.Symbols) &&
			same(a.Elem, b.Elem) && slices.EqualFunc(a.Branches, b.Branches, same) &&
			slices.EqualFunc(a.Fields, b.Fields, func(f, g record.Field) bool { return f.Name == g.Name && same(f.Type, g.Type) })
	}
	return same(a, b)
}
