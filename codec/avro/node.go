package avro

import (
	"sync"
	"sync/atomic"

	"partitioner/codec/json"
	"partitioner/record"
)

// A wire is how a value is laid out in bytes.
type wire uint8

const (
	wireNull wire = iota
	wireBool
	wireInt
	wireLong
	wireFloat
	wireDouble
	wireString
	wireBytes
	wireFixed
	wireEnum
	wireBigDecimal    // bytes that hold the unscaled bytes, then the scale
	wireScaledDecimal // a record of the scale, then the unscaled bytes
	wireArray
	wireMap
	wireRecord
	wireUnion
	wireUnknown // a nil schema
)

var wireNames = [...]string{
	"null", "boolean", "int", "long", "float", "double", "string", "bytes", "fixed", "enum",
	"bytes", "record", "array", "map", "record", "union", "unknown",
}

func (w wire) String() string { return wireNames[w] }

func (w wire) isNamed() bool {
	return w == wireFixed || w == wireEnum || w == wireRecord || w == wireScaledDecimal
}

var plainWires = [...]wire{
	record.Null: wireNull, record.Bool: wireBool, record.Int: wireLong, record.Float: wireFloat,
	record.Double: wireDouble, record.String: wireString, record.Bytes: wireBytes,
	record.List: wireArray, record.Map: wireMap, record.Record: wireRecord, record.Union: wireUnion,
}

// wireOf lays out a schema from any format.
func wireOf(s *record.Schema) wire {
	switch {
	case s == nil:
		return wireUnknown
	case s.Kind.IsTemporal():
		return temporalTypeOf(s).wire()
	case s.Kind == record.Decimal:
		return decimalWire(s)
	case s.Kind == record.Int && s.Size == 4:
		return wireInt
	case s.Kind == record.String && len(s.Symbols) > 0:
		return wireEnum
	case s.Kind == record.String && s.Size > 0, s.Kind == record.Bytes && (s.Size > 0 || s.Name != ""):
		return wireFixed
	default:
		return plainWires[s.Kind]
	}
}

func decimalWire(s *record.Schema) wire {
	switch {
	case len(s.Fields) > 0:
		return wireScaledDecimal
	case s.Size > 0:
		return wireFixed
	case isNamed(s, logicalKey, bigDecimal):
		return wireBigDecimal
	case s.Precision > 0 || isNamed(s, connectKey, connectDecimal):
		return wireBytes
	default:
		return wireString // no Avro decimal that every reader knows can hold any number
	}
}

// A node is a schema, compiled.
type node struct {
	wire  wire
	kind  record.Kind
	unit  record.Unit
	nests bool   // it is a record, an array or a map
	label uint32 // what stands for it on a tape
	// members are a record's fields, a union's branches, an array's item, or a map's key and value.
	members []*node
	schema  *record.Schema
	// index finds fields or symbols by name, where there are too many to scan.
	index map[string]int
	// hints holds, by hintOf a name, the field to try before a scan.
	hints [hintSlots]uint8
	// jsonTexts are those names, ready to be written.
	jsonTexts []json.Token

	// The rest is for encoding.
	aliases    map[string]int
	defaults   []*fieldDefault
	nullBranch int // of a union, or -1
	soleBranch int // the only one of a union that is not null, or -1
	lastPlan   atomic.Pointer[plan]
	plans      sync.Map // by the *node that a value was read with
}

const (
	maxScanned = 12
	hintSlots  = 64
)

// takesBytes reports whether it is certain that a value is at least a byte long.
func (n *node) takesBytes() bool {
	return n.wire != wireNull && n.wire != wireRecord && n.wire != wireFixed
}

// field returns the index of the named field, or -1.
func (n *node) field(name string) int {
	if n.index == nil {
		fields := n.schema.Fields
		if i := int(n.hints[hintOf(name)]); i < len(fields) && fields[i].Name == name {
			return i
		}
		for i := range fields {
			if fields[i].Name == name {
				return i
			}
		}
	} else if i, ok := n.index[name]; ok {
		return i
	}
	return -1
}

func hintOf(name string) uint8 {
	if name == "" {
		return 0
	}
	return (uint8(len(name))*11 + name[0]*3 + name[len(name)-1]) % hintSlots
}

// fieldOrAlias is field for the names that a value may bring.
func (n *node) fieldOrAlias(name string) int {
	i := n.field(name)
	if i < 0 {
		if aliased, ok := n.aliases[name]; ok {
			return aliased
		}
	}
	return i
}

// A graph is the nodes of one schema.
type graph struct {
	nodes    []*node // by label, from 1
	bySchema map[*record.Schema]*node
}

func newGraph() *graph { return &graph{nodes: []*node{nil}, bySchema: map[*record.Schema]*node{}} }

func (g *graph) compile(s *record.Schema) *node {
	if n := g.bySchema[s]; n != nil {
		return n
	}
	n := &node{wire: wireOf(s), schema: s, label: uint32(len(g.nodes)) << labelShift}
	g.nodes, g.bySchema[s] = append(g.nodes, n), n
	if s == nil {
		return n
	}
	n.nests = n.wire == wireRecord || n.wire == wireArray || n.wire == wireMap
	n.jsonTexts = jsonTextsOf(s)
	if n.kind = s.Kind; s.Kind.IsTemporal() {
		n.unit = temporalTypeOf(s).unit
	}
	switch n.wire {
	case wireArray:
		n.members = []*node{g.compile(s.Elem)}
	case wireMap:
		n.members = []*node{g.compile(primitives["string"]), g.compile(s.Elem)}
	case wireUnion:
		g.compileBranches(n)
	case wireRecord, wireScaledDecimal:
		g.compileFields(n)
	case wireEnum:
		n.index = make(map[string]int, len(s.Symbols))
		for i, symbol := range s.Symbols {
			n.index[symbol] = i
		}
	}
	return n
}

func (g *graph) compileBranches(n *node) {
	n.nullBranch, n.soleBranch = -1, -1
	others := 0
	for i, s := range n.schema.Branches {
		branch := g.compile(s)
		if n.members = append(n.members, branch); branch.wire == wireNull {
			n.nullBranch = i
		} else {
			n.soleBranch = i
			others++
		}
	}
	if others > 1 {
		n.soleBranch = -1
	}
}

func (g *graph) compileFields(n *node) {
	fields := n.schema.Fields
	n.defaults, n.aliases = make([]*fieldDefault, len(fields)), map[string]int{}
	if len(fields) > maxScanned {
		n.index = make(map[string]int, len(fields))
	}
	for i, f := range fields {
		n.members = append(n.members, g.compile(f.Type))
		if n.index != nil {
			n.index[f.Name] = i
		} else {
			n.hints[hintOf(f.Name)] = uint8(i)
		}
		aliases, _ := prop(f.Props, "aliases")
		for _, alias := range aliases.Children() {
			n.aliases[textOf(alias)] = i
		}
	}
}
