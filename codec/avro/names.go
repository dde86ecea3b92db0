package avro

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"partitioner/record"
)

var (
	legalName  = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	notInNames = regexp.MustCompile(`[^A-Za-z0-9_]`)
)

// names gives each named type of a schema a legal name of its own.
// Nodes that have one name and the same content stay one type.
type names struct {
	of    map[*record.Schema]string
	owner map[string]*record.Schema
}

// newNames lets the root choose first, and then the types that no edit has touched,
// so that it is an edited variant that is renamed.
func newNames(g *graph) names {
	all := names{map[*record.Schema]string{}, map[string]*record.Schema{}}
	for _, untouchedOnly := range []bool{true, false} {
		for i, n := range g.nodes[1:] {
			if s := n.schema; n.wire.isNamed() && s.Name != "" && (!untouchedOnly || i == 0 || s.Declared == s) {
				all.assign(s, s.Name)
			}
		}
	}
	return all
}

// assign returns the name of s. If it has none yet, it takes the one wanted, or that with a number.
func (all names) assign(s *record.Schema, wanted string) string {
	if name, ok := all.of[s]; ok {
		return name
	}
	wanted = legalized(wanted)
	name := wanted
	for i := 2; all.owner[name] != nil && !(comparison{}).same(all.owner[name], s); i++ {
		name = wanted + "_" + strconv.Itoa(i)
	}
	if all.of[s] = name; all.owner[name] == nil {
		all.owner[name] = s
	}
	return name
}

func legalized(full string) string {
	parts := strings.Split(full, ".")
	for i, part := range parts {
		parts[i] = notInNames.ReplaceAllString(part, "_")
		if !legalName.MatchString(parts[i]) || i == len(parts)-1 && primitives[part] != nil {
			parts[i] = "_" + parts[i]
		}
	}
	return strings.Join(parts, ".")
}

// typeNameFor turns a field's name, such as home_address, into HomeAddress.
func typeNameFor(field string) string {
	var name strings.Builder
	for word := range strings.SplitSeq(notInNames.ReplaceAllString(field, "_"), "_") {
		if word != "" {
			name.WriteString(strings.ToUpper(word[:1]) + word[1:])
		}
	}
	if name.Len() == 0 {
		return "Record"
	}
	return name.String()
}

// A comparison holds the pairs of nodes that are taken to be the same, so that it ends on cycles.
type comparison map[[2]*record.Schema]bool

// same reports whether two schemas describe the same bytes with the same meaning. Docs may differ.
func (c comparison) same(a, b *record.Schema) bool {
	if a == b || c[[2]*record.Schema{a, b}] {
		return true
	}
	c[[2]*record.Schema{a, b}] = true
	return a != nil && b != nil && a.Kind == b.Kind && a.Name == b.Name && wireOf(a) == wireOf(b) &&
		a.Size == b.Size && a.Precision == b.Precision && a.Scale == b.Scale && a.Unit == b.Unit && a.Local == b.Local &&
		slices.Equal(a.Symbols, b.Symbols) && c.same(a.Elem, b.Elem) && slices.EqualFunc(a.Branches, b.Branches, c.same) &&
		slices.EqualFunc(a.Fields, b.Fields, func(f, g record.Field) bool { return f.Name == g.Name && c.same(f.Type, g.Type) })
}
