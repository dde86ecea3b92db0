package edit

import (
	"errors"
	"fmt"

	"partitioner/record"
	"partitioner/recordpath"
)

var errRemovesRoot = errors.New("the path selects the whole record, which cannot be removed")

// A Prune is a remove or a keep. All of its paths see the same input, so their order does not matter.
type Prune struct {
	keep   bool
	routes []*route
	tree   *node
	// located tells that some route is not static.
	located bool
}

// A PathError is a fault in one of several paths.
type PathError struct {
	Index int
	Err   error
}

// NewRemove returns the edit that removes exactly what the paths select, unless some cannot be used.
func NewRemove(paths []*recordpath.Path) (*Prune, []PathError) { return newPrune(paths, false) }

// NewKeep returns the edit that removes everything but what the paths select and the
// containers around it. Those that a path leads through by names and wildcards stay even if empty.
func NewKeep(paths []*recordpath.Path) (*Prune, []PathError) { return newPrune(paths, true) }

func newPrune(paths []*recordpath.Path, keep bool) (*Prune, []PathError) {
	p := &Prune{keep: keep}
	var inTree []int
	var faults []PathError
	for i, path := range paths {
		r, err := newRoute(path)
		if err == nil && !keep && len(r.steps) == 0 {
			err = errRemovesRoot
		}
		if err != nil {
			faults = append(faults, PathError{i, err})
			continue
		}
		p.routes = append(p.routes, r)
		p.located = p.located || !r.static
		if r.static || keep {
			inTree = append(inTree, i)
		}
	}
	if faults != nil {
		return nil, faults
	}
	p.tree = grow(p.routes, inTree, 0)
	return p, nil
}

// Apply edits v. A remove adds the number of matches of each path to matches.
func (p *Prune) Apply(w *Workspace, v record.Value, matches []int64) (result record.Value, edited bool, err error) {
	var at places
	if p.located {
		if at, err = p.locate(w, v, matches); err != nil {
			return v, false, err
		}
	}
	arena := w.Scope.Arena
	if !p.keep {
		if at.here() {
			return v, false, errRemovesRoot
		}
		result, edited = remove(arena, v, p.tree, at, matches)
		return result, edited, nil
	}
	result, kept := keep(arena, v, p.tree, at)
	if !kept && v.Kind().IsScalar() && !v.IsNull() {
		return v, false, fmt.Errorf("the record is a bare %s, which has no fields to keep", v.Kind())
	}
	return result, true, nil
}

func (p *Prune) locate(w *Workspace, v record.Value, matches []int64) (_ places, err error) {
	found := w.locations[:0]
	for i, r := range p.routes {
		if r.static {
			continue
		}
		before := len(found)
		if found, err = r.path.Locate(found, w.Scope, v); err != nil {
			return places{}, fmt.Errorf("%s: %w", r.path, err)
		}
		// Swapping leaves each location its own Keys, which Locate uses again.
		for j := len(found) - 1; j >= before; j-- {
			if last := len(found) - 1; !found[j].Exists {
				found[j], found[last] = found[last], found[j]
				found = found[:last]
			}
		}
		if !p.keep {
			matches[i] += int64(len(found) - before)
		}
	}
	w.locations = found
	return sorted(found), nil
}

// removes reports whether a static route ends at v, and counts those that do.
func (n *node) removes(v record.Value, matches []int64) (selected bool) {
	if n == nil {
		return false
	}
	for _, e := range n.ends {
		if !e.skipsNulls || !v.IsNull() {
			matches[e.route]++
			selected = true
		}
	}
	return selected
}

func remove(arena *record.Arena, v record.Value, n *node, at places, matches []int64) (record.Value, bool) {
	switch {
	case v.Kind().IsScalar(), at.none() && !n.opens(v.Kind()):
		return v, false
	case at.none() && v.Kind().IsNamed() && n.others == nil && n.byName == nil:
		return removeNamed(arena, v, n, matches)
	case v.Kind().IsNamed() && !n.opens(v.Kind()) && len(at.at) <= maxPatch/2:
		return removeLocated(arena, v, at, matches)
	}
	e, index := newEditor(arena, v), 0
	for name, child := range v.Children() {
		key := recordpath.KeyOf(v, name, index)
		index++
		below, under := n.child(key), at.under(key)
		if below.removes(child, matches) || under.here() {
			e.change(record.Drop, name, record.Value{})
		} else if child, edited := remove(arena, child, below, under, matches); edited {
			e.change(record.Replace, name, child)
		} else {
			e.leave(child)
		}
	}
	return e.result()
}

// removeNamed looks up a few children by name, and reads none of the others.
func removeNamed(arena *record.Arena, v record.Value, n *node, matches []int64) (record.Value, bool) {
	changes := arena.Changes(len(n.fields))
	for _, b := range n.fields {
		child, exists := v.Child(b.name)
		if !exists {
			continue
		}
		op := record.Replace
		var edited bool
		if b.node.removes(child, matches) {
			op, child = record.Drop, record.Value{}
		} else if child, edited = remove(arena, child, b.node, places{}, matches); !edited {
			continue
		}
		changes = changes[:len(changes)+1]
		c := &changes[len(changes)-1] // filled in place, since copying a fresh struct stalls the processor
		c.Op, c.Name, c.Value = op, b.name, child
	}
	return changed(arena, v, changes), len(changes) > 0
}

// removeLocated looks up the few children that lead to places, and reads none of the others.
func removeLocated(arena *record.Arena, v record.Value, at places, matches []int64) (record.Value, bool) {
	changes := arena.Changes(len(at.at))
	for rest := at; !rest.none(); {
		name, under := rest.at[0].Keys[at.depth].Name, rest.first()
		rest.at = rest.at[len(under.at):]
		if under.here() {
			changes = append(changes, record.Change{Op: record.Drop, Name: name})
			continue
		}
		child, _ := v.Child(name)
		if child, edited := remove(arena, child, nil, under, matches); edited {
			changes = append(changes, record.Change{Op: record.Replace, Name: name, Value: child})
		}
	}
	return changed(arena, v, changes), len(changes) > 0
}

// keep builds anew every container that it narrows, which also sheds fields unknown to the schema.
func keep(arena *record.Arena, v record.Value, n *node, at places) (_ record.Value, kept bool) {
	switch {
	case at.here(), n != nil && len(n.ends) > 0:
		return v, true
	case v.Kind().IsScalar():
		return v, n.opens(v.Kind())
	}
	var room int
	if at.none() && n != nil && v.Kind().IsNamed() && n.others == nil {
		room = len(n.fields)
	} else {
		room = v.Len()
	}
	entries, index := arena.Entries(room), 0
	for name, child := range v.Children() {
		key := recordpath.KeyOf(v, name, index)
		index++
		if below, under := n.child(key), at.under(key); below != nil || !under.none() {
			if child, kept := keep(arena, child, below, under); kept {
				entries = append(entries, record.Entry{Name: name, Value: child})
			}
		}
		if len(entries) == room {
			break
		}
	}
	return arena.Rebuild(v, entries), len(entries) > 0 || n.opens(v.Kind())
}
