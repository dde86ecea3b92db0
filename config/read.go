package config

import (
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"partitioner/internal/suggest"
)

// A form is a type with a spelling of its own.
type form interface {
	read(r *reader, n *node, f field)
	schema() *schema
}

// An abbreviated mapping can also be written as one value.
type abbreviated interface {
	// spellOut returns the mapping that n stands for, or nil if it has read n itself.
	spellOut(r *reader, n *node, f field) *node
	shortSchema() *schema
}

// A checked mapping has rules that span its keys. check runs only if the mapping is in the file.
type checked interface{ check(r *reader) }

// read stores n in target, whose type says what to expect.
func (r *reader) read(n *node, target reflect.Value, f field) {
	if f.connection && !r.connecting {
		r.connecting = true
		defer func() { r.connecting = false }()
	}
	if quotable, decides := quotableKeys[f.key]; decides {
		defer func(outer bool) { r.quotable = outer }(r.quotable)
		r.quotable = quotable
	}
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	if own, has := target.Addr().Interface().(form); has {
		own.read(r, n, f)
		return
	}
	switch target.Kind() {
	case reflect.Struct:
		r.readStruct(n, target, f)
	case reflect.Slice:
		items := n.list()
		if n.isList() {
			f.key = "the entry of " + f.label()
		}
		target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
		for i, item := range items {
			r.read(item, target.Index(i), f)
		}
	case reflect.Map:
		pairs := map[string]string{}
		for _, e := range r.entries(n, f) {
			pairs[e.key.text], _ = r.text(e.value, field{key: e.key.text})
		}
		target.Set(reflect.ValueOf(pairs))
	default:
		r.readScalar(n, target, f)
	}
}

// entries returns those of a mapping whose keys the user chooses.
func (r *reader) entries(n *node, f field) []entry {
	if !n.isMapping() {
		r.errorf(n.pos, `write one "name: value" a line below it, with no "-"`, "%s must be a mapping, but is %s", f.label(), n.describe())
	}
	return n.entries
}

func (f field) label() string {
	if strings.HasPrefix(f.key, "the ") {
		return f.key
	}
	return `"` + f.key + `"`
}

func (r *reader) readStruct(n *node, target reflect.Value, f field) {
	fields := fieldsOf(target.Type())
	r.fillDefaults(target, n.pos)
	if short, can := target.Addr().Interface().(abbreviated); can && n.isScalar() {
		if n = short.spellOut(r, n, f); n == nil {
			return
		}
	}
	if !n.isMapping() {
		r.errorf(n.pos, "below it, write keys such as: "+keyList(fields), "%s must be a mapping, but is %s", f.label(), n.describe())
		return
	}
	place := Place{Pos: n.pos, values: map[string]Pos{}}
	for _, e := range hoist(n.entries, fields) {
		child, known := r.fieldFor(e.key, fields, f)
		switch {
		case !known:
		case place.Has(child.key):
			if _, spelt := findField(fields, e.key.text); spelt {
				r.errorf(e.key.pos, "remove one", "%q repeats the setting on line %d", e.key.text, place.PosOf(child.key).Line)
			}
		case e.value.isNull() && child.mayBeBlank():
		default:
			place.values[child.key] = e.value.pos
			into := target.FieldByIndex(child.index)
			child.key = e.key.text
			r.read(e.value, into, child)
		}
	}
	for _, child := range fields {
		if child.required && !place.Has(child.key) {
			r.errorf(n.pos, "add it. "+child.doc, "%s lacks %q", f.label(), child.key)
		}
	}
	target.FieldByName("Place").Set(reflect.ValueOf(place))
	if rules, has := target.Addr().Interface().(checked); has {
		rules.check(r)
	}
}

// mayBeBlank reports whether a key with nothing under it means the same as no key.
// That is so for a section whose lines are all commented out.
func (f field) mayBeBlank() bool {
	if reflect.PointerTo(indirect(f.typ)).Implements(reflect.TypeFor[form]()) {
		return false
	}
	kind := indirect(f.typ).Kind()
	return kind == reflect.Struct || kind == reflect.Slice || kind == reflect.Map
}

func (r *reader) fillDefaults(target reflect.Value, pos Pos) {
	if place := target.FieldByName("Place"); place.IsValid() {
		place.Set(reflect.ValueOf(Place{Pos: pos}))
	}
	for _, f := range fieldsOf(target.Type()) {
		if f.byDefault != "" {
			r.read(&node{pos: pos, kind: yaml.ScalarNode, text: f.byDefault}, target.FieldByIndex(f.index), f)
		} else if f.typ.Kind() == reflect.Struct {
			r.fillDefaults(target.FieldByIndex(f.index), pos)
		}
	}
}

// hoist moves keys that were written beside a hoisted mapping into it.
func hoist(entries []entry, fields []field) []entry {
	var kept []entry
	moved := map[string]*node{}
	for _, e := range entries {
		if _, own := findField(fields, e.key.text); !own {
			if parent, found := findParent(fields, e.key.text); found && parent.hoisted {
				if moved[parent.key] == nil {
					moved[parent.key] = &node{pos: e.key.pos, kind: yaml.MappingNode}
					kept = append(kept, moved[parent.key].under(parent.key).entries[0])
				}
				moved[parent.key].entries = append(moved[parent.key].entries, e)
				continue
			}
		}
		kept = append(kept, e)
	}
	return kept
}

// fieldFor finds the field that key names. It reports a misspelt key but returns
// the field that was meant, so that one slip makes one problem.
func (r *reader) fieldFor(key *node, fields []field, parent field) (field, bool) {
	if f, found := findField(fields, key.text); found {
		return f, true
	}
	if strings.HasPrefix(key.text, extensionPrefix) {
		return field{}, false
	}
	var spellings []string
	for _, f := range fields {
		spellings = append(spellings, f.spellings()...)
	}
	hint := "the keys here are: " + keyList(fields)
	nearest, near := suggest.Nearest(key.text, spellings)
	if inner, found := findParent(fields, key.text); found {
		hint, near = "indent it under "+inner.label(), false
	} else if near {
		hint = `did you mean "` + nearest + `"?`
	}
	r.errorf(key.pos, hint, "unknown key %q in %s", key.text, parent.label())
	if !near {
		return field{}, false
	}
	return findField(fields, nearest)
}

// extensionPrefix starts keys that are ignored, as a home for anchors.
const extensionPrefix = "x-"

func keyList(fields []field) string {
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.key
	}
	return strings.Join(keys, ", ")
}
