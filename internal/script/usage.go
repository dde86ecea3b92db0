package script

import (
	"slices"

	"github.com/expr-lang/expr/ast"
)

// A usage is the part of a value that a script reads: all of it, or some of its fields.
type usage struct {
	name   string
	whole  bool
	fields []*usage
}

func (u *usage) field(name string) *usage {
	if i := slices.IndexFunc(u.fields, func(f *usage) bool { return f.name == name }); i >= 0 {
		return u.fields[i]
	}
	u.fields = append(u.fields, &usage{name: name})
	return u.fields[len(u.fields)-1]
}

// usageOf returns what a script reads of a variable, or nil.
func usageOf(root ast.Node, variable string) *usage {
	finder := usageFinder{variable: variable, ends: map[ast.Node]*usage{}}
	ast.Walk(&root, &finder)
	for _, u := range finder.ends {
		u.whole = true
	}
	return finder.root
}

// A usageFinder follows chains such as record.customer.id. The walk meets each link after the one before it.
type usageFinder struct {
	variable string
	root     *usage
	// ends are the last links so far. What they give may be used in any way.
	ends map[ast.Node]*usage
}

func (f *usageFinder) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if n.Value == f.variable || n.Value == "$env" {
			if f.root == nil {
				f.root = &usage{}
			}
			f.ends[n] = f.root
			f.root.whole = f.root.whole || n.Value == "$env"
		}
	case *ast.MemberNode:
		name, constant := n.Property.(*ast.StringNode)
		if parent := f.ends[n.Node]; parent != nil && constant && !n.Method && !parent.whole {
			delete(f.ends, n.Node)
			f.ends[n] = parent.field(name.Value)
		}
	}
}
