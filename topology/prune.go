package topology

import (
	"slices"
	"strings"

	"partitioner/config"
	"partitioner/edit"
	"partitioner/record"
	"partitioner/recordpath"
)

// A pruneStep is a remove or a keep.
type pruneStep struct {
	keep       bool
	selections []config.Selection
	paths      []*recordpath.Path
	// firstNames go with paths, and are empty for those that do not start with a name.
	firstNames []string
	edit       *edit.Prune
	// tally is where the counts of its paths start.
	tally int
}

func (c *compiler) prune(selections []config.Selection, keep bool) *pruneStep {
	c.redacts = true
	s := &pruneStep{keep: keep, tally: c.counters.size()}
	for _, selection := range selections {
		if path := c.path(selection.Path); path != nil {
			s.selections, s.paths = append(s.selections, selection), append(s.paths, path)
			s.firstNames = append(s.firstNames, firstName(path))
			if !keep {
				c.counters.removePaths = append(c.counters.removePaths, selection.Path.Text)
			}
		}
	}
	var faults []edit.PathError
	if keep {
		s.edit, faults = edit.NewKeep(s.paths)
	} else {
		s.edit, faults = edit.NewRemove(s.paths)
	}
	for _, fault := range faults {
		c.problems.Errorf(s.selections[fault.Index].Path.Pos, "name a field, as in /customer/ssn", "%v", fault.Err)
	}
	c.markPrivate(s)
	return s
}

func firstName(path *recordpath.Path) string {
	if steps, _ := path.Steps(); len(steps) > 0 && steps[0].Kind == recordpath.Child {
		return steps[0].Names[0]
	}
	return ""
}

// markPrivate marks the attributes that may hold something that s removes. In doubt, they do.
func (c *compiler) markPrivate(s *pruneStep) {
	for slot, d := range c.declared {
		if d == nil || d.value.source.Kind == config.ExprConstant {
			continue
		}
		spared := false
		if names, plain := namesOf(d.value.path); plain && s.keep {
			spared = slices.ContainsFunc(s.paths, func(kept *recordpath.Path) bool {
				above, plain := namesOf(kept)
				return plain && leadsTo(above, names)
			})
		} else if !s.keep {
			spared = !slices.ContainsFunc(s.paths, d.value.mayRead)
		}
		c.attributes[slot].Private = c.attributes[slot].Private || !spared
	}
}

// namesOf returns the names of a path, which may be nil, and reports whether that is all there is to it.
func namesOf(path *recordpath.Path) (names []string, plain bool) {
	if path == nil {
		return nil, false
	}
	steps, plain := path.Steps()
	for _, step := range steps {
		names = append(names, step.Names...)
		plain = plain && step.Kind == recordpath.Child && len(step.Names) == 1
	}
	return names, plain
}

func leadsTo(above, below []string) bool {
	return len(above) <= len(below) && slices.Equal(above, below[:len(above)])
}

// mayRead reports whether e's value may come from what a path removes.
func (e *expression) mayRead(removed *recordpath.Path) bool {
	gone, plainRemoval := namesOf(removed)
	if read, plain := namesOf(e.path); plain && plainRemoval {
		return leadsTo(gone, read)
	}
	text := e.source.Text
	mentions := func(name string) bool { return strings.Contains(text, name) }
	return e.path == nil || len(e.reads) > 0 || !plainRemoval && len(gone) == 0 || slices.ContainsFunc(gone, mentions) ||
		slices.ContainsFunc([]string{"*", "//", "..", "escapeJson", "(/)", "(.)", "(/,", "(.,"}, mentions)
}

func (s *pruneStep) derive(in typing) edit.Derived { return s.edit.Derive(in.value) }

func (s *pruneStep) check(c *checker) {
	for i, selection := range s.selections {
		if !selection.Optional {
			c.selection(s.paths[i], selection.Path.Pos, !s.keep)
		}
	}
}

// meantForEntries returns a path whose first field is in an entry of a message that is a
// list. It was surely meant for that entry, and passing the message on would leak the field.
func (s *pruneStep) meantForEntries(list record.Value) *recordpath.Path {
	for i, name := range s.firstNames {
		for _, entry := range list.Children() {
			if _, exists := entry.Child(name); exists && name != "" {
				return s.paths[i]
			}
		}
	}
	return nil
}

func (s *pruneStep) apply(w *Worker, index int) (bool, error) {
	if w.tombstone {
		return true, nil
	}
	if v, narrowed := w.plan.steps[index].derived.Narrow(w.record, w.tally[s.tally:]); narrowed {
		w.record, w.edited = v, true
		return true, nil
	}
	if !s.keep && w.record.Kind() == record.List {
		if path := s.meantForEntries(w.record); path != nil {
			return false, Bad(EditFailed, "%s removes nothing, though an entry has that field; %s", path, listHint)
		}
	}
	v, edited, err := s.edit.Apply(&w.workspace, w.record, w.tally[s.tally:])
	if err != nil {
		return false, w.failed(EditFailed, "%v", err)
	}
	w.record, w.edited = v, w.edited || edited
	w.conform(index)
	return true, nil
}
