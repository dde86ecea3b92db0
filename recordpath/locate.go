package recordpath

import (
	"slices"

	"partitioner/record"
)

// A Key leads from a value to one of its children.
type Key struct {
	Name  string // of a field or map entry
	Index int    // of a list's entry, or -1 where the key is a name
}

// KeyOf returns the key of the child of parent that has the given name and position.
func KeyOf(parent record.Value, name string, index int) Key {
	if parent.Kind() == record.List {
		return Key{Index: index}
	}
	return Key{Name: name, Index: -1}
}

// A Location is where one selected value is.
type Location struct {
	Keys  []Key // from the root, which has none
	Value record.Value
	// Exists is false where a named field is absent, and Value is null for that reason.
	Exists bool

	trail  []place // from the root down to the value
	origin origin
}

// An origin identifies one call of Locate.
type origin struct {
	scope *Scope
	epoch uint64
}

// A series is one path, evaluated at the locations of one origin.
type series struct {
	path   *Path
	origin origin
}

// Locate appends the location of each value that Select would give. It fails on a
// function or a condition, whose results are nowhere in the record. It reuses the
// memory of the locations between dst's length and its capacity.
func (p *Path) Locate(dst []Location, s *Scope, root record.Value) ([]Location, error) {
	if _, ok := p.root.(*walk); !ok {
		return dst, p.errorAt(0, "this computes a value; a path to fields is needed here")
	}
	if err := s.run(p, root, true); err != nil {
		return dst, err
	}
	total := 0
	for _, it := range s.stack {
		dst = slices.Grow(dst, 1)[:len(dst)+1]
		l := &dst[len(dst)-1]
		l.Keys, l.trail, l.Value, l.Exists = l.Keys[:0], l.trail[:0], it.value, s.placeOf(it).exists
		l.origin = origin{s, s.epoch}
		for at := it.place; at != 0; at = s.places[at-1].parent {
			l.trail = append(l.trail, s.places[at-1])
		}
		slices.Reverse(l.trail)
		for i := range l.trail[1:] {
			l.Keys = append(l.Keys, l.trail[i+1].key)
		}
		if total += len(l.trail); total > 2*maxSelected {
			return dst, p.errorAt(0, "%s", errTooMany)
		}
	}
	return dst, nil
}

// IsRelative reports whether p has a path that starts with . or .. outside any predicate.
func (p *Path) IsRelative() bool { return p.relative }

// SelectAt is Select on the record that a location from Locate is in, with relative paths starting there.
// Successive calls for the locations of one Locate share one set of limits, and what p computes from the root.
func (p *Path) SelectAt(dst []record.Value, s *Scope, at Location) ([]record.Value, error) {
	if series := (series{p, at.origin}); s.series == series {
		s.stack, s.places, s.current = s.stack[:0], s.places[:max(s.keptPlaces, int(s.root.place))], s.root
	} else {
		s.begin(p, at.trail[0].value, true)
		s.series = series
	}
	for _, below := range at.trail[1:] {
		below.parent = s.current.place
		s.current = s.track(below)
	}
	return s.results(dst, s.finish(p))
}

// A place is a value's position in the record, kept only for paths that ask.
type place struct {
	value  record.Value
	key    Key
	field  string // what fieldName() gives
	parent int32
	exists bool
}

func (s *Scope) placeOf(it item) *place { return &s.places[it.place-1] }

func (s *Scope) track(p place) item {
	s.places = append(s.places, p)
	return item{p.value, int32(len(s.places))}
}

// named returns an item that has no parent.
func (s *Scope) named(field string, v record.Value) item {
	if !s.tracking {
		return item{value: v}
	}
	return s.track(place{value: v, field: field, exists: true})
}

// child returns the item below parent. One reached through brackets keeps its parent's field name.
func (s *Scope) child(parent item, key Key, v record.Value, exists, bracketed bool) item {
	if !s.tracking {
		return item{value: v}
	}
	field := key.Name
	if bracketed {
		field = s.placeOf(parent).field
	}
	return s.track(place{value: v, key: key, field: field, parent: parent.place, exists: exists})
}
