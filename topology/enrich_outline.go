package topology

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"partitioner/record"
)

// An inference finds a schema for values that have none, such as JSON responses on their way into Avro.
//
// The schema only ever widens, and what it has learnt is kept in the catalog. So each
// version can read all before it, as a registry demands, whichever replica meets which value.
type inference struct {
	key     string
	current atomic.Pointer[inferred]
	mu      sync.Mutex
}

type inferred struct {
	outline *outline
	schema  *record.Schema
}

// maxOutlineSize stops an object whose names are data from growing a schema without end.
const maxOutlineSize = 2000

// schemaOf returns a schema that holds v, or nil if that would be too large.
func (in *inference) schemaOf(ctx context.Context, catalog Catalog, v record.Value) (*record.Schema, error) {
	if known := in.current.Load(); known != nil && known.outline.holds(v) {
		return known.schema, nil
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	wider := new(outline)
	if known := in.current.Load(); known != nil {
		if wider.merge(known.outline); wider.holds(v) {
			return known.schema, nil
		}
	}
	if wider.absorb(v); wider.size() > maxOutlineSize {
		return nil, nil
	}
	shared, err := in.recall(ctx, catalog)
	if err != nil {
		return nil, err
	}
	if !shared.holds(v) {
		shared.absorb(v)
		text, err := json.Marshal(shared)
		if err == nil {
			err = catalog.Add(ctx, in.key, text)
		}
		if err != nil {
			return nil, err
		}
	}
	known := &inferred{shared, shared.schema(false)}
	in.current.Store(known)
	return known.schema, nil
}

func (in *inference) recall(ctx context.Context, catalog Catalog) (*outline, error) {
	texts, err := catalog.Lookup(ctx, in.key)
	all := new(outline)
	for _, text := range texts {
		var one outline
		if err := json.Unmarshal(text, &one); err != nil {
			return nil, fmt.Errorf("the catalog's entry %q is damaged: %w", in.key, err)
		}
		all.merge(&one)
	}
	return all, err
}

// An outline is every type that has been seen in one place. It is stored as JSON.
type outline struct {
	Name    string     `json:"name,omitempty"`
	Scalars []scalar   `json:"scalars,omitempty"`
	Record  bool       `json:"record,omitempty"`
	Fields  []*outline `json:"fields,omitempty"`
	List    *outline   `json:"list,omitempty"`
	Map     *outline   `json:"map,omitempty"`

	index map[string]*outline
}

type scalar struct {
	Kind  record.Kind `json:"kind"`
	Unit  record.Unit `json:"unit,omitempty"`
	Local bool        `json:"local,omitempty"`
	Scale int         `json:"scale,omitempty"`
}

func scalarOf(v record.Value) scalar {
	s := scalar{Kind: v.Kind()}
	switch {
	case s.Kind.IsTemporal():
		s.Unit, s.Local = v.Unit(), v.IsLocal()
	case s.Kind == record.Decimal:
		if _, fraction, ok := strings.Cut(v.Str(), "."); ok {
			s.Scale = len(fraction)
		}
	}
	return s
}

func (s scalar) holds(other scalar) bool {
	return s == other || s.Kind == record.Decimal && other.Kind == record.Decimal && s.Scale > other.Scale
}

func (o *outline) holds(v record.Value) bool {
	switch kind := v.Kind(); {
	case kind == record.Null:
		return true
	case kind.IsScalar():
		seen := scalarOf(v)
		return slices.ContainsFunc(o.Scalars, func(s scalar) bool { return s.holds(seen) })
	case kind == record.Record && !o.Record, kind == record.List && o.List == nil, kind == record.Map && o.Map == nil:
		return false
	}
	for name, child := range v.Children() {
		part := o.List
		if v.Kind() == record.Map {
			part = o.Map
		} else if v.Kind() == record.Record {
			part = o.index[name]
		}
		if part == nil || !part.holds(child) {
			return false
		}
	}
	return true
}

func (o *outline) absorb(v record.Value) {
	switch v.Kind() {
	case record.Null:
	case record.Record:
		o.Record = true
		for name, child := range v.Children() {
			o.field(name).absorb(child)
		}
	case record.List, record.Map:
		elem := &o.List
		if v.Kind() == record.Map {
			elem = &o.Map
		}
		part := made(elem)
		for _, child := range v.Children() {
			part.absorb(child)
		}
	default:
		o.addScalar(scalarOf(v))
	}
}

func (o *outline) merge(other *outline) {
	o.Record = o.Record || other.Record
	for _, s := range other.Scalars {
		o.addScalar(s)
	}
	for _, f := range other.Fields {
		o.field(f.Name).merge(f)
	}
	if other.List != nil {
		made(&o.List).merge(other.List)
	}
	if other.Map != nil {
		made(&o.Map).merge(other.Map)
	}
}

func made(o **outline) *outline {
	if *o == nil {
		*o = new(outline)
	}
	return *o
}

func (o *outline) addScalar(s scalar) {
	if i := slices.IndexFunc(o.Scalars, s.holds); i >= 0 {
		o.Scalars[i] = s
	} else if !slices.ContainsFunc(o.Scalars, func(known scalar) bool { return known.holds(s) }) {
		o.Scalars = append(o.Scalars, s)
	}
}

func (o *outline) field(name string) *outline {
	if o.index[name] == nil {
		if o.index == nil {
			o.index = map[string]*outline{}
		}
		f := &outline{Name: strings.Clone(name)}
		o.Fields, o.index[f.Name] = append(o.Fields, f), f
	}
	return o.index[name]
}

func (o *outline) size() int {
	if o == nil {
		return 0
	}
	size := 1 + o.List.size() + o.Map.size()
	for _, f := range o.Fields {
		size += f.size()
	}
	return size
}

// schema lets every field be null or missing, since the next value may lack it.
func (o *outline) schema(nullable bool) *record.Schema {
	const wholeDigits = 38
	var choices []*record.Schema
	for _, s := range o.Scalars {
		choice := &record.Schema{Kind: s.Kind, Unit: s.Unit, Local: s.Local, Scale: s.Scale}
		if s.Kind == record.Decimal {
			choice.Precision = wholeDigits + s.Scale
		}
		choices = append(choices, choice)
	}
	if o.Record {
		fields := make([]record.Field, len(o.Fields))
		for i, f := range o.Fields {
			fields[i] = record.OptionalField(f.Name, f.schema(true))
		}
		choices = append(choices, &record.Schema{Kind: record.Record, Fields: fields})
	}
	if o.List != nil {
		choices = append(choices, &record.Schema{Kind: record.List, Elem: o.List.schema(true)})
	}
	if o.Map != nil {
		choices = append(choices, &record.Schema{Kind: record.Map, Elem: o.Map.schema(true)})
	}
	if nullable || len(choices) == 0 {
		choices = slices.Insert(choices, 0, &record.Schema{Kind: record.Null})
	}
	if len(choices) == 1 {
		return choices[0]
	}
	return &record.Schema{Kind: record.Union, Branches: choices}
}
