package edit

import (
	"errors"
	"fmt"
	"slices"

	"partitioner/record"
	"partitioner/recordpath"
)

// An include is one more value for the records of a split.
type include struct {
	path   *recordpath.Path
	name   string
	depth  int
	gather Gather
	// If names is not nil, they lead to the value from the container at a level on the way to the
	// list. So /orders[*]/buyer/id, beside a split of /orders[*]/lines, is each line's own order's.
	level int
	names []string
}

type includedValue struct {
	value  record.Value
	exists bool
}

func (s *Split) newInclude(path *recordpath.Path) (include, error) {
	r, err := newRoute(path)
	if err != nil {
		return include{}, err
	}
	in := include{path: path, name: lastName(r.steps), depth: len(r.steps), gather: GatherOf(path)}
	if in.name == "" {
		return in, errors.New("the path has no last name to store its value under")
	}
	for in.level < min(s.fixed, len(r.steps))-1 && sameStep(s.route.steps[in.level], r.steps[in.level]) {
		in.level++
	}
	if names, plain := plainNames(r.steps[in.level:]); plain && r.static {
		in.names = names
	}
	return in, nil
}

func sameStep(a, b recordpath.Step) bool { return a.Kind == b.Kind && slices.Equal(a.Names, b.Names) }

// gatherExtras lists the fields to add to the entries of list, deepest first and each name once.
func (p *splitter) gatherExtras(list record.Value) error {
	room := len(p.scalars) + len(p.includes) + 1
	p.extras, p.haveExtras, p.lengths = p.scope.Arena.Changes(room), true, 0
	if p.WithList {
		// Every entry is written with the whole list, which costs nothing here but much later.
		p.copies += list.Len() * list.Len() / 16
	}
	if p.copies += room; p.copies > maxCopies {
		return ErrTooMany
	}
	if clear(p.names); room > maxPatch && p.names == nil {
		p.names = map[string]bool{}
	}
	if p.WithList {
		p.addExtra(p.listName, list)
	}
	nextInclude, end := 0, len(p.scalars)
	for depth := len(p.levels) - 1; depth >= -1; depth-- {
		for ; nextInclude < len(p.includes) && p.includes[nextInclude].depth > depth; nextInclude++ {
			if err := p.addInclude(nextInclude); err != nil {
				return err
			}
		}
		if depth < 0 {
			break
		}
		own := p.scalars[p.levels[depth].scalars:end]
		end -= len(own)
		for _, field := range own {
			p.addExtra(field.Name, field.Value)
		}
	}
	return nil
}

func (p *splitter) hasExtra(name string) bool {
	if cap(p.extras) > maxPatch {
		return p.names[name]
	}
	return record.FindChange(p.extras, name) != nil
}

func (p *splitter) addExtra(name string, v record.Value) {
	if p.lengths&lengthBit(name) != 0 && p.hasExtra(name) {
		return
	}
	if p.lengths |= lengthBit(name); cap(p.extras) > maxPatch {
		p.names[name] = true
	}
	p.extras = append(p.extras, record.Change{Op: record.Add, Name: name, Value: v})
}

func (p *splitter) addInclude(i int) error {
	in := &p.includes[i]
	if i == len(p.included) {
		found, err := p.selectInclude(in)
		if err != nil {
			return fmt.Errorf("the include path %s: %w", in.path, err)
		}
		p.included = append(p.included, found)
	}
	found := p.included[i]
	if in.names != nil {
		if found.value = p.root; in.level > 0 {
			found.value = p.levels[in.level].container
		}
		for _, name := range in.names {
			found.value, found.exists = found.value.Child(name)
		}
	}
	switch {
	case !found.exists && !p.NullSafe:
		return fmt.Errorf("the include path %s is not in the record; set null_safe to allow that", in.path)
	case found.exists && (p.ShowNulls || !found.value.IsNull()):
		p.addExtra(in.name, found.value)
	}
	return nil
}

// selectInclude evaluates an include that is more than names. Several values make a list.
func (p *splitter) selectInclude(in *include) (_ includedValue, err error) {
	if in.names != nil {
		return includedValue{}, nil
	}
	if p.selected, err = in.path.Select(p.selected[:0], p.scope, p.root); err != nil {
		return includedValue{}, err
	}
	return includedValue{in.gather.Value(p.scope.Arena, p.selected), len(p.selected) > 0}, nil
}
