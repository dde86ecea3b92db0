package edit

import (
	"errors"
	"fmt"

	"partitioner/record"
	"partitioner/recordpath"
)

// A target is where a Set or an Insert writes. Missing and null parents are created.
type target struct {
	// head reaches the places that must exist, and tail names the fields below them, which need not.
	head *route
	tail []string
	// keys is the one place of a path that has only names.
	keys  []recordpath.Key
	plain bool
}

func newTarget(path *recordpath.Path) (target, error) {
	r, err := newRoute(path)
	if err != nil {
		return target{}, err
	}
	split := len(r.steps)
	for ; split > 0; split-- {
		if _, plain := plainNames(r.steps[split-1:]); !plain {
			break
		}
	}
	t := target{head: r, plain: r.static && split == 0}
	t.tail, _ = plainNames(r.steps[split:])
	r.steps = r.steps[:split]
	for _, name := range t.tail {
		t.keys = append(t.keys, recordpath.Key{Name: name, Index: -1})
	}
	return t, nil
}

// Targets returns the places in v that will be written. They are valid until w's next use.
func (t *target) Targets(w *Workspace, v record.Value) (_ []recordpath.Location, err error) {
	if t.plain {
		w.plain[0].Keys = t.keys
		return w.plain[:], nil
	}
	if w.locations, err = t.head.path.Locate(w.locations[:0], w.Scope, v); err != nil {
		return nil, fmt.Errorf("%s: %w", t.head.path, err)
	}
	return w.locations, nil
}

// A writing puts the Value of each location in its place, or merges it into what is there.
type writing struct {
	arena *record.Arena
	merge bool
}

func (t *target) write(w writing, v record.Value, targets []recordpath.Location) (record.Value, error) {
	if len(targets) == 0 {
		return v, nil
	}
	result, err := w.put(v, sorted(targets))
	if err != nil {
		return v, fmt.Errorf("cannot write %s: %w", t.head.path, err)
	}
	return result, nil
}

func (w writing) put(v record.Value, at places) (_ record.Value, err error) {
	switch {
	case at.here() && w.merge:
		return w.merged(v, at.at[0].Value)
	case at.here():
		return at.at[0].Value, nil
	case v.Kind() == record.List && at.at[0].Keys[at.depth].Index >= 0:
		return w.putEntries(v, at)
	}
	if v, err = w.opened(v); err != nil {
		return v, err
	}
	groups := 0
	for rest := at; !rest.none(); groups++ {
		rest.at = rest.at[len(rest.first().at):]
	}
	changes, children := w.arena.Changes(groups), newFinder(v, groups)
	for rest := at; !rest.none(); {
		key, under := rest.at[0].Keys[at.depth], rest.first()
		rest.at = rest.at[len(under.at):]
		child, exists := children.child(key.Name)
		if child, err = w.put(child, under); err != nil {
			return v, err
		}
		changes = append(changes, record.Change{Op: replaceOrAdd(exists), Name: key.Name, Value: child})
	}
	return changed(w.arena, v, changes), nil
}

func replaceOrAdd(exists bool) record.Op {
	if exists {
		return record.Replace
	}
	return record.Add
}

// opened returns v as something that can take fields.
func (w writing) opened(v record.Value) (record.Value, error) {
	switch {
	case v.IsNull():
		return w.arena.Build(record.Record, nil), nil
	case !v.Kind().IsNamed():
		return v, fmt.Errorf("the path meets a value of type %s, which has no fields", v.Kind())
	}
	return v, nil
}

func (w writing) putEntries(list record.Value, at places) (_ record.Value, err error) {
	entries := w.arena.Entries(list.Len())
	for _, child := range list.Children() {
		if under := at.under(recordpath.Key{Index: len(entries)}); !under.none() {
			if child, err = w.put(child, under); err != nil {
				return list, err
			}
		}
		entries = append(entries, record.Entry{Value: child})
	}
	return w.arena.Build(record.List, entries), nil
}

func (w writing) merged(v, fields record.Value) (_ record.Value, err error) {
	if v, err = w.opened(v); err != nil {
		return v, err
	}
	count := fields.Len()
	changes, children := w.arena.Changes(count)[:count], newFinder(v, count)
	var at record.Cursor
	for i := range changes {
		c := &changes[i]
		c.Name, c.Value, at = fields.Next(at)
		_, exists := children.child(c.Name)
		c.Op = replaceOrAdd(exists)
	}
	return changed(w.arena, v, changes), nil
}

// A Set adds or replaces the values that a path selects.
type Set struct{ target }

// NewSet returns the edit that writes at path. If located is set, its Targets always
// come from Path.Locate, so that they can be passed to Path.SelectAt.
func NewSet(path *recordpath.Path, located bool) (*Set, error) {
	t, err := newTarget(path)
	t.plain = t.plain && !located
	return &Set{t}, err
}

// Apply writes the Value of each of the Targets, which the caller has filled in.
func (s *Set) Apply(w *Workspace, v record.Value, targets []recordpath.Location) (record.Value, error) {
	return s.write(writing{arena: w.Scope.Arena}, v, targets)
}

// An Insert adds the fields of one record to another, where they win a clash.
type Insert struct{ target }

// NewInsert returns the edit that adds fields to each record that at selects, or creates it.
func NewInsert(at *recordpath.Path) (*Insert, error) {
	t, err := newTarget(at)
	return &Insert{t}, err
}

// Apply adds the fields of a Record or Map to v. A null adds nothing.
func (in *Insert) Apply(w *Workspace, v, fields record.Value) (record.Value, error) {
	if fields.IsNull() {
		return v, nil
	}
	if !fields.Kind().IsNamed() {
		return v, errors.New("only a record has fields to insert, and this is of type " + fields.Kind().String())
	}
	targets, err := in.Targets(w, v)
	if err != nil {
		return v, err
	}
	for i := range targets {
		targets[i].Value = fields
	}
	return in.write(writing{arena: w.Scope.Arena, merge: true}, v, targets)
}
