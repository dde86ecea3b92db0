package recordpath

import (
	"slices"

	"partitioner/record"
)

// A StepKind is one of the forms that a path is made of.
type StepKind uint8

// The kinds of step.
const (
	Child      StepKind = iota // /a, ['a'] or ['a', 'b']
	Fields                     // /*: the children of a record or map that are not null
	Entries                    // [*]: all children of a list, record or map
	Index                      // [0], [1..-1] or [0, 2..3]
	Descendant                 // //a, or //* when it has no Names: those that are not null
	Parent                     // /..
	Predicate                  // [./qty > 1]
)

// A Step is one part of a path.
type Step struct {
	Kind   StepKind
	Names  []string // Child, Descendant
	Ranges []Range  // Index
}

// A Range of indexes includes both ends. The last entry of a list is -1.
type Range struct{ From, To int }

// Steps returns the steps of a path, of which / has none. It returns false for a function or a condition.
func (p *Path) Steps() ([]Step, bool) {
	w, ok := p.root.(*walk)
	if !ok {
		return nil, false
	}
	steps := make([]Step, len(w.steps))
	for i, s := range w.steps {
		steps[i] = Step{s.Kind, slices.Clone(s.Names), slices.Clone(s.Ranges)}
	}
	return steps, true
}

type step struct {
	Step
	at        int
	bracketed bool
	test      node // Predicate
}

// A walk is a path: steps from the root, or from the value that a predicate is testing.
type walk struct {
	relative bool
	steps    []step
	chain    []string // the leading /name steps, which need no stack
}

func (w *walk) findChain() {
	for _, s := range w.steps {
		if s.Kind != Child || s.bracketed {
			return
		}
		w.chain = append(w.chain, s.Names[0])
	}
}

// chainOf returns the names of a node that is only /a/b/c, or nil.
func chainOf(n node) []string {
	if w, ok := n.(*walk); ok && len(w.chain) == len(w.steps) {
		return w.chain
	}
	return nil
}

func follow(v record.Value, names []string) record.Value {
	for _, name := range names {
		var ok bool
		if v, ok = v.Child(name); !ok {
			return record.Value{}
		}
	}
	return v
}

func (w *walk) eval(s *Scope) error {
	start, steps := s.root, w.steps
	if w.relative {
		start = s.current
	}
	if !s.tracking {
		start.value, steps = follow(start.value, w.chain), steps[len(w.chain):]
	}
	from := len(s.stack)
	if err := s.push(start); err != nil {
		return err
	}
	for i := range steps {
		to := len(s.stack)
		// NiFi's // does not enter a list that it starts at. A message that is a list has no other way in.
		atRoot := !w.relative && len(steps)-i == len(w.steps)
		for j := from; j < to; j++ {
			if err := steps[i].apply(s, s.stack[j], atRoot); err != nil {
				return err
			}
		}
		s.lower(from, to)
	}
	return nil
}

func (st *step) apply(s *Scope, it item, atRoot bool) error {
	switch kind := it.value.Kind(); {
	case st.Kind == Child && (kind.IsNamed() || !st.bracketed):
		return st.children(s, it)
	case st.Kind == Fields && kind.IsNamed(), st.Kind == Entries:
		return st.all(s, it, -1)
	case st.Kind == Index && kind == record.List:
		return st.indexed(s, it)
	case st.Kind == Descendant && (kind.IsNamed() || atRoot):
		return st.descend(s, it)
	case st.Kind == Parent:
		if parent := s.placeOf(it).parent; parent != 0 {
			return s.push(item{s.places[parent-1].value, parent})
		}
	case st.Kind == Predicate:
		return st.filter(s, it)
	}
	return nil
}

func (st *step) children(s *Scope, it item) error {
	for _, name := range st.Names {
		v, exists := it.value.Child(name)
		if !exists {
			v = record.Value{}
		}
		if err := s.push(s.child(it, Key{name, -1}, v, exists, st.bracketed)); err != nil {
			return err
		}
	}
	return nil
}

// all pushes the children of it, up to an index unless that is -1.
func (st *step) all(s *Scope, it item, last int) error {
	index := 0
	for name, v := range it.value.Children() {
		if st.Kind != Fields || !v.IsNull() {
			if err := s.push(s.child(it, KeyOf(it.value, name, index), v, true, st.bracketed)); err != nil {
				return err
			}
		}
		if index == last {
			break
		}
		index++
	}
	return nil
}

func (st *step) indexed(s *Scope, it item) error {
	last := 0
	for _, r := range st.Ranges {
		if r.From < 0 || r.To < 0 {
			last = -1
			break
		}
		last = max(last, r.To)
	}
	base := len(s.stack)
	if err := st.all(s, it, last); err != nil {
		return err
	}
	n := len(s.stack) - base
	for _, r := range st.Ranges {
		if r.From < 0 {
			r.From += n
		}
		if r.To < 0 {
			r.To += n
		}
		for i := max(r.From, 0); i <= min(r.To, n-1); i++ {
			if err := s.push(s.stack[base+i]); err != nil {
				return err
			}
		}
	}
	s.lower(base, base+n)
	return nil
}

func (st *step) descend(s *Scope, it item) error {
	inList, index := it.value.Kind() == record.List, -1
	for name, v := range it.value.Children() {
		index++
		if err := s.spend(1); err != nil {
			return err
		}
		matches := !inList && !v.IsNull() && (st.Names == nil || st.Names[0] == name)
		if !matches && v.Kind().IsScalar() {
			continue
		}
		below := s.child(it, KeyOf(it.value, name, index), v, true, inList)
		if matches {
			if err := s.push(below); err != nil {
				return err
			}
		}
		if err := st.descend(s, below); err != nil {
			return err
		}
	}
	return nil
}

func (st *step) filter(s *Scope, it item) error {
	outer, places := s.current, len(s.places)
	s.current = it
	results, err := s.view(st.test)
	s.current, s.places = outer, s.places[:max(places, s.keptPlaces)]
	if err != nil || !anyTrue(results) {
		return err
	}
	return s.push(it)
}
