package edit

import (
	"errors"
	"fmt"
	"slices"

	"partitioner/record"
	"partitioner/recordpath"
)

// scalarField holds an entry that is not a record.
const scalarField = "value"

// maxCopies bounds the fields that one split may copy into its entries, as opposed to sharing.
const maxCopies = 1 << 20

// ErrTooMany is a split that gives more than its caller allows, or copies too much.
var ErrTooMany = errors.New("the split gives too many records or fields")

// SplitOptions say what is copied into each entry of a Split.
type SplitOptions struct {
	// ScalarParents copies the scalar fields of every level above the list.
	ScalarParents bool
	// Includes are stored under their last names.
	Includes []*recordpath.Path
	// NullSafe skips an include that is missing, and ShowNulls keeps one that is null.
	NullSafe, ShowNulls bool
	// WithList copies the list itself.
	WithList bool
}

// A Split makes one record for each entry of a list. The deepest field wins a clash of names.
type Split struct {
	SplitOptions
	path *recordpath.Path
	// route is nil if the path computes the list.
	route *route
	// fixed counts the steps that are followed without locating: single names and [*].
	fixed    int
	listName string
	includes []include // deepest first
}

// NewSplit returns the split of the lists that path selects. In the faults, index -1 is path itself.
func NewSplit(path *recordpath.Path, options SplitOptions) (*Split, []PathError) {
	s := &Split{SplitOptions: options, path: path}
	var faults []PathError
	if s.route, _ = newRoute(path); s.route != nil {
		r := s.route
		for r.static && len(r.steps) > 0 && r.steps[len(r.steps)-1].Kind == recordpath.Entries {
			r.steps = r.steps[:len(r.steps)-1] // these name the entries, and not the list
		}
		for s.fixed < min(r.firm, len(r.steps)) && isFixed(r.steps[s.fixed]) {
			s.fixed++
		}
		r.static = r.static && s.fixed == len(r.steps)
		s.listName = lastName(r.steps)
	}
	if options.WithList && s.listName == "" {
		faults = append(faults, PathError{-1, errors.New("the list has no name to be kept under")})
	}
	for i, path := range options.Includes {
		if in, err := s.newInclude(path); err != nil {
			faults = append(faults, PathError{i, err})
		} else {
			s.includes = append(s.includes, in)
		}
	}
	slices.SortStableFunc(s.includes, func(a, b include) int { return b.depth - a.depth })
	return s, faults
}

func isFixed(step recordpath.Step) bool {
	return step.Kind == recordpath.Entries || step.Kind == recordpath.Child && len(step.Names) == 1
}

func lastName(steps []recordpath.Step) string {
	for _, step := range slices.Backward(steps) {
		if len(step.Names) == 1 {
			return step.Names[0]
		}
	}
	return ""
}

// A splitter is the state of one Apply.
type splitter struct {
	*Split
	scope *recordpath.Scope
	root  record.Value
	// levels are the containers on the way to the list, and scalars their scalar fields, outermost first.
	levels  []level
	scalars []record.Change
	// included holds the values of the includes that are the same for every list.
	included []includedValue
	selected []record.Value

	// extras are the fields for the entries of the current list, once haveExtras is set.
	extras     []record.Change
	haveExtras bool
	// lengths has a bit for the length of each one's name, and names holds them if they are many.
	lengths uint64
	names   map[string]bool

	results []record.Value
	limit   int
	copies  int
}

type level struct {
	container record.Value
	// scalars is where its fields start in splitter.scalars.
	scalars int
}

// Apply appends the records of v to dst, which may grow to limit.
func (s *Split) Apply(dst []record.Value, w *Workspace, v record.Value, limit int) (_ []record.Value, err error) {
	p := &w.splitter
	p.Split, p.scope, p.root, p.results, p.limit, p.copies = s, w.Scope, v, dst, limit, 0
	p.levels, p.scalars, p.included, p.haveExtras = p.levels[:0], p.scalars[:0], p.included[:0], false
	switch {
	case s.route == nil:
		err = p.computed()
	case s.route.static:
		err = p.walk(v, places{})
	default:
		if w.locations, err = s.path.Locate(w.locations[:0], w.Scope, v); err == nil {
			err = p.walk(v, sorted(w.locations))
		}
	}
	dst, p.results = p.results, nil
	if err != nil {
		return dst, fmt.Errorf("cannot split %s: %w", s.path, err)
	}
	return dst, nil
}

func (p *splitter) computed() error {
	lists, err := p.path.Select(nil, p.scope, p.root)
	if err != nil {
		return err
	}
	if len(lists) == 0 {
		return notList(record.Value{})
	}
	p.enter(p.root)
	for _, list := range lists {
		if err := p.list(list); err != nil {
			return err
		}
	}
	return nil
}

func notList(v record.Value) error {
	if v.IsNull() {
		return errors.New("the list is missing or null")
	}
	return fmt.Errorf("the path meets a value of type %s where it needs a list", v.Kind())
}

// walk leads from v to the lists below it. Along the fixed steps, whatever is missing is an error.
func (p *splitter) walk(v record.Value, at places) error {
	depth := len(p.levels)
	switch {
	case p.route.static && depth == p.fixed:
		return p.list(v)
	case at.here() && depth > 0 && p.levels[depth-1].container.Kind() == record.List:
		// The path picks entries, as in /lines[*][./quantity > 1].
		return p.entry(v, p.levels[depth-1].container)
	case at.here():
		return p.list(v)
	case depth >= p.fixed && at.none():
		return nil
	}
	p.enter(v)
	err := p.walkChildren(v, at, depth)
	p.scalars, p.levels = p.scalars[:p.levels[depth].scalars], p.levels[:depth]
	p.haveExtras = false
	return err
}

func (p *splitter) walkChildren(v record.Value, at places, depth int) error {
	if depth < p.fixed && p.route.steps[depth].Kind == recordpath.Child {
		name := p.route.steps[depth].Names[0]
		child, _ := v.Child(name)
		if child.IsNull() {
			return notList(child)
		}
		return p.walk(child, at.under(recordpath.Key{Name: name, Index: -1}))
	}
	if v.Kind().IsScalar() {
		return notList(v)
	}
	index := 0
	for name, child := range v.Children() {
		under := at.under(recordpath.KeyOf(v, name, index))
		index++
		if p.route.static || !under.none() {
			if err := p.walk(child, under); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *splitter) enter(container record.Value) {
	p.levels, p.haveExtras = append(p.levels, level{container, len(p.scalars)}), false
	if !p.ScalarParents || !container.Kind().IsNamed() {
		return
	}
	for name, child, at := container.Next(0); at != 0; name, child, at = container.Next(at) {
		if child.Kind().IsScalar() {
			p.scalars = append(p.scalars, record.Change{Op: record.Add, Name: name, Value: child})
		}
	}
}

func (p *splitter) list(list record.Value) error {
	if list.Kind() != record.List {
		return notList(list)
	}
	p.haveExtras = false
	return p.entry(list, list)
}

// entry adds the record for one entry of list, or those of all its entries if it is a list too.
func (p *splitter) entry(v, list record.Value) error {
	if v.Kind() == record.List {
		for _, child, at := v.Next(0); at != 0; _, child, at = v.Next(at) {
			if err := p.entry(child, list); err != nil {
				return err
			}
		}
		return nil
	}
	if !p.haveExtras {
		if err := p.gatherExtras(list); err != nil {
			return err
		}
	}
	arena := p.scope.Arena
	if !v.Kind().IsNamed() {
		v = arena.Build(record.Record, append(arena.Entries(1), record.Entry{Name: scalarField, Value: v}))
	}
	extras := p.extrasFor(v)
	switch {
	case len(extras) == 0:
	case len(extras) <= maxPatch || v.Len() <= maxPatch:
		v = arena.Patch(v, extras)
	default:
		p.copies += len(extras)
		v = changed(arena, v, extras)
	}
	if len(p.results) >= p.limit || p.copies > maxCopies {
		return ErrTooMany
	}
	p.results = append(p.results, v)
	return nil
}

// extrasFor returns the extras whose names the entry does not have. Entries share them if they can.
func (p *splitter) extrasFor(entry record.Value) []record.Change {
	if !p.mayClash(entry) {
		return p.extras
	}
	p.copies += len(p.extras)
	children := newFinder(entry, len(p.extras))
	return slices.DeleteFunc(append(p.scope.Arena.Changes(len(p.extras)), p.extras...), func(c record.Change) bool {
		_, exists := children.child(c.Name)
		return exists
	})
}

func (p *splitter) mayClash(entry record.Value) bool {
	if len(p.extras) == 0 {
		return false
	}
	for name, _, at := entry.Next(0); at != 0; name, _, at = entry.Next(at) {
		if p.lengths&lengthBit(name) != 0 && p.hasExtra(name) {
			return true
		}
	}
	return false
}

func lengthBit(name string) uint64 { return 1 << (len(name) % 64) }
