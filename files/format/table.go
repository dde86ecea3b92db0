package format

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"partitioner/internal/uuid"
	"partitioner/record"
)

const (
	maxColumns = 4 * maxShapes
	// Parquet's levels are bytes, and a nullable list takes two.
	maxTableDepth = 100
	// widestDecimal is the most digits that Arrow reads.
	widestDecimal = 76
)

var errNoColumns = errors.New("the schema has no fixed set of Parquet columns")

// An op says how a value lies in an Avro row, and so how it goes to its columns.
type op uint8

const (
	opNull op = iota
	opBool
	opInt32
	opInt64
	opFloat
	opDouble
	opString
	opBytes
	opFixed
	opEnum
	opDecimal
	opRecord
	opList  // of children: an element, or a map's key and value
	opUnion // of children and perhaps null; two or more children are the optional members of a group
)

// A part is one node of a schema, with the columns under it.
type part struct {
	op op
	// Its columns are first up to end.
	first, end int
	// definition is the level of a leaf's values, or else the level at which the part is null or empty.
	definition, repetition int
	children               []*part
	size                   int      // of a fixed
	symbols                [][]byte // of an enum
	decimal                decimalRange
	nullBranch             int // of a union, or -1
	name                   string
}

// A tableBuilder lays out a schema's columns.
type tableBuilder struct {
	columns int
	err     error
}

// place is where a part lies.
type place struct {
	name                          string
	definition, repetition, depth int
}

func (b *tableBuilder) build(s *record.Schema, at place) (*part, parquet.Node) {
	p := &part{first: b.columns, definition: at.definition, repetition: at.repetition, name: at.name}
	if at.depth++; at.depth > maxTableDepth || b.columns > maxColumns || b.err != nil {
		b.err = errNoColumns // as for a record that contains itself
		return p, parquet.String()
	}
	var node parquet.Node
	switch s.Kind {
	case record.Record:
		node = b.record(p, s, at)
	case record.List, record.Map:
		node = b.list(p, s, at)
	case record.Union:
		node = b.union(p, s, at)
	default:
		node = b.leaf(p, s)
		b.columns++
	}
	if p.end = b.columns; p.end == p.first {
		b.err = errNoColumns // Parquet has no empty groups
	}
	return p, node
}

func (b *tableBuilder) child(parent *part, s *record.Schema, at place) parquet.Node {
	p, node := b.build(s, at)
	parent.children = append(parent.children, p)
	return node
}

func (b *tableBuilder) record(p *part, s *record.Schema, at place) parquet.Node {
	p.op = opRecord
	var group orderedGroup
	for _, field := range s.Fields {
		inner := at
		inner.name += "/" + field.Name
		group.add(field.Name, b.child(p, field.Type, inner))
	}
	return group
}

func (b *tableBuilder) list(p *part, s *record.Schema, at place) parquet.Node {
	at.definition++
	at.repetition++
	at.name += "[*]"
	p.op, p.repetition = opList, at.repetition
	if s.Kind == record.List {
		return parquet.List(b.child(p, s.Elem, at))
	}
	key := b.child(p, &record.Schema{Kind: record.String}, at)
	return parquet.Map(key, b.child(p, s.Elem, at))
}

func (b *tableBuilder) union(p *part, s *record.Schema, at place) parquet.Node {
	p.op = opUnion
	p.nullBranch = slices.IndexFunc(s.Branches, func(branch *record.Schema) bool { return branch.Kind == record.Null })
	at.definition++
	if len(s.Branches) == 2 && p.nullBranch >= 0 {
		return parquet.Optional(b.child(p, s.Branches[1-p.nullBranch], at))
	}
	at.definition++
	var group orderedGroup
	for i, branch := range s.Branches {
		if i != p.nullBranch {
			// The names are those that Spark and parquet-java give.
			group.add("member"+strconv.Itoa(len(p.children)), parquet.Optional(b.child(p, branch, at)))
		}
	}
	return parquet.Optional(group)
}

var timeUnits = map[record.Unit]parquet.TimeUnit{record.Micros: parquet.Microsecond, record.Nanos: parquet.Nanosecond}

func (b *tableBuilder) leaf(p *part, s *record.Schema) (node parquet.Node) {
	unit := cmp.Or(timeUnits[s.Unit], parquet.Millisecond)
	switch kind := s.Kind; {
	case kind == record.Null:
		p.op, node = opNull, parquet.Optional(parquet.String())
	case kind == record.Bool:
		p.op, node = opBool, parquet.Leaf(parquet.BooleanType)
	case kind == record.Int && s.Size == 4:
		p.op, node = opInt32, parquet.Leaf(parquet.Int32Type)
	case kind == record.Int:
		p.op, node = opInt64, parquet.Leaf(parquet.Int64Type)
	case kind == record.Float:
		p.op, node = opFloat, parquet.Leaf(parquet.FloatType)
	case kind == record.Double:
		p.op, node = opDouble, parquet.Leaf(parquet.DoubleType)
	case kind == record.Date:
		p.op, node = opInt32, parquet.Date()
	case kind == record.Time && unit == parquet.Millisecond:
		p.op, node = opInt32, parquet.TimeAdjusted(unit, false)
	case kind == record.Time:
		p.op, node = opInt64, parquet.TimeAdjusted(unit, false)
	case kind == record.Timestamp:
		p.op, node = opInt64, parquet.TimestampAdjusted(unit, !s.Local)
	case kind == record.Decimal && s.Precision > 0 && s.Precision <= widestDecimal:
		p.op, p.size, p.decimal = opDecimal, s.Size, newDecimalRange(s.Precision)
		node = parquet.Decimal(s.Scale, s.Precision, parquet.FixedLenByteArrayType(len(p.decimal.highest)))
	case kind == record.Bytes && s.Size > 0:
		p.op, p.size, node = opFixed, s.Size, parquet.Leaf(parquet.FixedLenByteArrayType(s.Size))
	case kind == record.Bytes && s.Name == "":
		p.op, node = opBytes, parquet.Encoded(parquet.Leaf(parquet.ByteArrayType), &parquet.Plain)
	case kind == record.String && len(s.Symbols) > 0:
		p.op, node = opEnum, parquet.String() // Arrow reads Parquet's own ENUM as bytes
		for _, symbol := range s.Symbols {
			p.symbols = append(p.symbols, []byte(symbol))
		}
	case kind == record.String && s.Size == uuid.Size:
		p.op, p.size, node = opFixed, uuid.Size, parquet.UUID()
	case s == jsonText:
		p.op, node = opString, parquet.JSON()
	case kind == record.String && s.Size == 0:
		p.op, node = opString, parquet.String()
	default: // such as a decimal whose scale varies
		b.err, node = errNoColumns, parquet.String()
	}
	return node
}

// orderedGroup is a parquet.Group that does not sort its fields.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g *orderedGroup) add(name string, node parquet.Node) {
	g.fields = append(g.fields, parquet.Group{name: node}.Fields()...)
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }
