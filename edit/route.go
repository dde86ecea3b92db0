package edit

import (
	"errors"
	"slices"

	"partitioner/record"
	"partitioner/recordpath"
)

var errNotPlace = errors.New("this path computes a value, and does not name a place in the record")

// A route is what can be known of a path without a record: steps that only lead down.
// It reaches everything that the path selects, and more if it is conditional.
type route struct {
	path  *recordpath.Path
	steps []recordpath.Step
	// conditional tells that the data decides which of the places reached are selected.
	conditional bool
	// static tells that the steps are names and wildcards, and all that there is to the path.
	static bool
	// firm counts the leading steps that are taken whatever the data.
	firm int
}

func newRoute(path *recordpath.Path) (*route, error) {
	steps, ok := path.Steps()
	if !ok {
		return nil, errNotPlace
	}
	r := &route{path: path, static: true}
	for _, step := range steps {
		switch step.Kind {
		case recordpath.Predicate:
			r.static, r.conditional = false, true
		case recordpath.Parent:
			r.static, r.conditional = false, true
			r.climb()
		default:
			r.steps = append(r.steps, step)
			if r.static {
				r.firm++
			}
			r.static = r.static && step.Kind != recordpath.Index && step.Kind != recordpath.Descendant
		}
	}
	return r, nil
}

// climb undoes the last step. The parent of a descendant may be anywhere.
func (r *route) climb() {
	last := len(r.steps) - 1
	switch {
	case last < 0:
	case r.steps[last].Kind == recordpath.Descendant:
		r.steps, r.firm = []recordpath.Step{{Kind: recordpath.Descendant}}, 0
	default:
		r.steps, r.firm = r.steps[:last], min(r.firm, last)
	}
}

// plainNames returns the names of steps, if each is one name.
func plainNames(steps []recordpath.Step) ([]string, bool) {
	names := make([]string, len(steps))
	for i, step := range steps {
		if step.Kind != recordpath.Child || len(step.Names) != 1 {
			return nil, false
		}
		names[i] = step.Names[0]
	}
	return names, true
}

// opens reports whether a step looks inside values of a kind.
func opens(step recordpath.Step, kind record.Kind) bool {
	switch step.Kind {
	case recordpath.Index:
		return kind == record.List
	case recordpath.Entries:
		return kind == record.List || kind.IsNamed()
	}
	return kind.IsNamed()
}

// admits reports whether a step that opens a Record or Map leads to the named child.
func admits(step recordpath.Step, name string) bool {
	return len(step.Names) == 0 || slices.Contains(step.Names, name)
}

// A node of the static tree says what the routes do with one value.
type node struct {
	// ends lists the routes that select the value.
	ends []end
	// fields are for the named children of a Record or Map, and others for the rest.
	fields []branch
	byName map[string]*node // fields again, if they are many
	others *node
	// entries is for the children of a List.
	entries *node
	// opensNamed and opensList tell that a route firmly leads into such a value.
	opensNamed, opensList bool
}

type end struct {
	route      int
	skipsNulls bool
}

type branch struct {
	name string
	node *node
}

// grow builds the tree for the routes listed in live, which have taken depth steps.
// Of a route that is not static it holds only the firm steps, and no end.
func grow(routes []*route, live []int, depth int) *node {
	if len(live) == 0 {
		return nil
	}
	n := &node{}
	var names []string
	var others, entries []int
	byName := map[string][]int{}
	for _, i := range live {
		r := routes[i]
		if r.static && depth == len(r.steps) {
			n.ends = append(n.ends, end{i, depth > 0 && r.steps[depth-1].Kind == recordpath.Fields})
		}
		if depth >= r.firm {
			continue
		}
		step := r.steps[depth]
		n.opensNamed = n.opensNamed || opens(step, record.Record)
		n.opensList = n.opensList || opens(step, record.List)
		if !r.static && depth+1 == r.firm {
			continue
		}
		for _, name := range step.Names {
			if byName[name] == nil {
				names = append(names, name)
			}
			if !slices.Contains(byName[name], i) {
				byName[name] = append(byName[name], i)
			}
		}
		if step.Kind != recordpath.Child {
			others = append(others, i)
		}
		if step.Kind == recordpath.Entries {
			entries = append(entries, i)
		}
	}
	n.others, n.entries = grow(routes, others, depth+1), grow(routes, entries, depth+1)
	for _, name := range names {
		n.fields = append(n.fields, branch{name, grow(routes, append(byName[name], others...), depth+1)})
	}
	if len(n.fields) > maxPatch/2 {
		n.byName = map[string]*node{}
		for _, b := range n.fields {
			n.byName[b.name] = b.node
		}
	}
	return n
}

// child returns the node for a child, or nil if no route leads there. n may be nil.
func (n *node) child(key recordpath.Key) *node {
	switch {
	case n == nil:
		return nil
	case key.Index >= 0:
		return n.entries
	case n.byName != nil:
		if found := n.byName[key.Name]; found != nil {
			return found
		}
	default:
		for i := range n.fields {
			if n.fields[i].name == key.Name {
				return n.fields[i].node
			}
		}
	}
	return n.others
}

// opens reports whether a route firmly leads into a value of a kind, or would if it were not null.
func (n *node) opens(kind record.Kind) bool {
	return n != nil && (n.opensNamed && (kind.IsNamed() || kind == record.Null) ||
		n.opensList && (kind == record.List || kind == record.Null))
}
