// Package edit reshapes records and their schemas: remove, keep, set, insert and split.
//
// An edit copies nothing. It lays changes over the record, so that an encoder can
// copy the untouched spans. Paths of names and wildcards compile to a tree that is
// walked directly; the rest are located in each record.
//
// Each edit also derives the schema of its results from the schema of its input,
// without looking at data. Call Derive once for each input schema, and pass each
// result through [Derived.Conform].
//
// Edits are immutable and safe for concurrent use; give each goroutine its own
// [Workspace]. Errors never quote data.
package edit

import (
	"maps"
	"slices"
	"strings"

	"partitioner/record"
	"partitioner/recordpath"
)

// A Workspace is one goroutine's scratch memory. Results live in its Scope's arena.
type Workspace struct {
	Scope *recordpath.Scope

	locations []recordpath.Location
	plain     [1]recordpath.Location
	splitter  splitter
}

// maxPatch is how many changes a patch may hold, since it searches them linearly.
const maxPatch = 32

// changed returns base, a Record or Map, with the changes made.
func changed(arena *record.Arena, base record.Value, changes []record.Change) record.Value {
	switch {
	case len(changes) == 0:
		return base
	case len(changes) <= maxPatch && patchDepth(base) < maxPatch:
		return arena.Patch(base, changes)
	}
	entries := arena.Entries(base.Len() + len(changes))
	var byName map[string]*record.Change
	for i := range changes {
		if c := &changes[i]; c.Op != record.Add {
			if byName == nil {
				byName = make(map[string]*record.Change, len(changes))
			}
			byName[c.Name] = c
		}
	}
	for name, child := range base.Children() {
		if c := byName[name]; c == nil {
			entries = append(entries, record.Entry{Name: name, Value: child})
		} else if c.Op == record.Replace {
			entries = append(entries, record.Entry{Name: name, Value: c.Value})
		}
	}
	for _, c := range changes {
		if c.Op == record.Add {
			entries = append(entries, record.Entry{Name: c.Name, Value: c.Value})
		}
	}
	return arena.Rebuild(base, entries)
}

func patchDepth(v record.Value) (depth int) {
	for base, _, ok := v.Patched(); ok; base, _, ok = base.Patched() {
		depth++
	}
	return depth
}

// A finder looks up many children of one Record or Map.
type finder struct {
	parent record.Value
	byName map[string]record.Value
}

// newFinder indexes a parent that may have to be searched from its start for each of many lookups.
func newFinder(parent record.Value, lookups int) finder {
	f := finder{parent: parent}
	if lookups > maxPatch && (parent.Kind() == record.Map || parent.Schema() == nil) {
		f.byName = maps.Collect(parent.Children())
	}
	return f
}

func (f finder) child(name string) (v record.Value, exists bool) {
	if f.byName == nil {
		return f.parent.Child(name)
	}
	v, exists = f.byName[name]
	return v, exists
}

// An editor gathers the changes to the children of one container, as they are walked in order.
type editor struct {
	arena   *record.Arena
	base    record.Value
	changes []record.Change // of a Record or Map
	entries []record.Entry  // of a List
	dirty   bool
}

func newEditor(arena *record.Arena, base record.Value) editor {
	if base.Kind() == record.List {
		return editor{arena: arena, base: base, entries: arena.Entries(base.Len())}
	}
	return editor{arena: arena, base: base, changes: arena.Changes(base.Len())}
}

func (e *editor) leave(child record.Value) {
	if e.base.Kind() == record.List {
		e.entries = append(e.entries, record.Entry{Value: child})
	}
}

func (e *editor) change(op record.Op, name string, child record.Value) {
	e.dirty = true
	if e.base.Kind() != record.List {
		e.changes = append(e.changes, record.Change{Op: op, Name: name, Value: child})
	} else if op != record.Drop {
		e.leave(child)
	}
}

func (e *editor) result() (record.Value, bool) {
	switch {
	case !e.dirty:
		return e.base, false
	case e.base.Kind() == record.List:
		return e.arena.Build(record.List, e.entries), true
	}
	return changed(e.arena, e.base, e.changes), true
}

// places are locations in one record that agree in their first depth keys. They are sorted.
type places struct {
	at    []recordpath.Location
	depth int
}

func compareKeys(a, b recordpath.Key) int {
	if a.Index != b.Index {
		return a.Index - b.Index
	}
	return strings.Compare(a.Name, b.Name)
}

func sorted(at []recordpath.Location) places {
	slices.SortFunc(at, func(a, b recordpath.Location) int { return slices.CompareFunc(a.Keys, b.Keys, compareKeys) })
	return places{at: at}
}

func (p places) none() bool { return len(p.at) == 0 }

// here reports whether one of the places is the value that has been reached.
func (p places) here() bool { return len(p.at) > 0 && len(p.at[0].Keys) == p.depth }

// under returns the places at or below one child.
func (p places) under(key recordpath.Key) places {
	if p.none() {
		return p
	}
	search := func(at []recordpath.Location, tie int) int {
		i, _ := slices.BinarySearchFunc(at, key, func(l recordpath.Location, key recordpath.Key) int {
			if len(l.Keys) == p.depth {
				return -1
			}
			if order := compareKeys(l.Keys[p.depth], key); order != 0 {
				return order
			}
			return tie
		})
		return i
	}
	from := p.at[search(p.at, 1):]
	return places{from[:search(from, -1)], p.depth + 1}
}

// first returns the places at or below the first child that has any.
func (p places) first() places {
	end, key := 1, p.at[0].Keys[p.depth]
	for end < len(p.at) && p.at[end].Keys[p.depth] == key {
		end++
	}
	return places{p.at[:end], p.depth + 1}
}
