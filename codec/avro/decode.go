package avro

import (
	"encoding/binary"
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"partitioner/internal/exact"
	"partitioner/internal/uuid"
	"partitioner/record"
)

// A Decoder reads messages that were written with one schema.
type Decoder struct {
	root      []*node // one node, as the walker takes it
	firstMove *move
	reader    reader
}

// NewDecoder compiles a schema for reading.
func NewDecoder(s *record.Schema) *Decoder {
	g := newGraph()
	root := g.compile(s)
	return &Decoder{root: []*node{root}, firstMove: unroll(root), reader: reader{nodes: g.nodes}}
}

// Schema returns the schema that the decoder was made with.
func (d *Decoder) Schema() *record.Schema { return d.root[0].schema }

// Decode validates data, which must hold exactly one value, and appends that value to rows.
func (d *Decoder) Decode(rows []record.Value, arena *record.Arena, data []byte) ([]record.Value, error) {
	if len(data) > record.MaxSize {
		return rows, fmt.Errorf("the Avro has %d bytes, and the limit is %d", len(data), record.MaxSize)
	}
	doc := arena.Document(&d.reader, data)
	t, size, err := d.walk(data, doc.Tape)
	doc.Tape = t
	if err != nil {
		return rows, err
	}
	if size < len(data) {
		return rows, invalid(size, "more bytes follow the value, so it was written with another schema or is damaged")
	}
	return append(rows, d.reader.valueAt(doc, 0)), nil
}

// A reader opens the documents of one Decoder.
type reader struct {
	nodes          []*node
	firstNarrowing atomic.Pointer[narrowing]
	narrowings     sync.Map // by the schema that they give
}

func (r *reader) nodeAt(d *record.Document, at uint32) *node {
	return r.nodes[d.Tape[at+labelWord]>>labelShift]
}

// sourceNode returns the node that v was read with, or nil if it is not a span of Avro.
func sourceNode(v record.Value) *node {
	if d := v.Document(); d != nil {
		if r, ok := d.Reader.(*reader); ok {
			return r.nodeAt(d, v.Position())
		}
	}
	return nil
}

func (r *reader) Schema(v record.Value) *record.Schema {
	return r.nodeAt(v.Document(), v.Position()).schema
}

func (r *reader) Child(parent record.Value, name string) (record.Value, bool) {
	d := parent.Document()
	t := tape(d.Tape)
	first := t[parent.Position()+linkWord]
	if parent.Kind() == record.Record {
		i := r.nodeAt(d, parent.Position()).field(name)
		if i < 0 {
			return record.Value{}, false
		}
		return r.valueAt(d, first+uint32(i)*slotWords), true
	}
	var key uint32
	if t[first] == 0 {
		key = t.scanKeys(d.Data, first, name)
	} else {
		key = *t.keySlot(d.Data, t.table(first), name)
	}
	if key == 0 {
		return record.Value{}, false
	}
	return r.valueAt(d, key+slotWords), true
}

func (r *reader) Next(parent record.Value, cursor record.Cursor) (name string, child record.Value, next record.Cursor) {
	d := parent.Document()
	t := tape(d.Tape)
	first := t[parent.Position()+linkWord]
	at := t.resume(max(first, uint32(cursor)))
	if at == 0 {
		return "", record.Value{}, 0
	}
	switch parent.Kind() {
	case record.Record:
		name = r.nodeAt(d, parent.Position()).schema.Fields[(at-first)/slotWords].Name
	case record.Map:
		name = t.key(d.Data, at)
		at += slotWords
	}
	return name, r.valueAt(d, at), record.Cursor(at + slotWords)
}

func (r *reader) valueAt(d *record.Document, at uint32) record.Value {
	n := r.nodeAt(d, at)
	start, end := tape(d.Tape).content(at)
	span := d.Data[start:end]
	var v record.Value
	switch n.wire {
	case wireRecord, wireArray, wireMap:
		return d.Container(n.kind, at, span)
	case wireNull:
	case wireBool:
		v = record.BoolValue(span[0] != 0)
	case wireInt, wireLong:
		count, _ := readLong(span, 0)
		v = n.countValue(count)
	case wireFloat:
		v = record.FloatValue(math.Float32frombits(binary.LittleEndian.Uint32(span)))
	case wireDouble:
		v = record.DoubleValue(math.Float64frombits(binary.LittleEndian.Uint64(span)))
	case wireString:
		v = record.StringValue(stringIn(span))
	case wireEnum:
		symbol, _ := readLong(span, 0)
		v = record.StringValue(n.schema.Symbols[symbol])
	default:
		v = n.binaryValue(d.Arena, span)
	}
	return d.At(at, v)
}

func (n *node) countValue(count int64) record.Value {
	switch {
	case n.kind == record.Int:
		return record.IntValue(count)
	case n.kind == record.Date:
		return record.DateValue(count)
	case n.kind == record.Time:
		return record.TimeValue(count, n.unit)
	case n.schema.Local:
		return record.LocalTimestampValue(count, n.unit)
	default:
		return record.TimestampValue(count, n.unit)
	}
}

func (n *node) binaryValue(arena *record.Arena, span []byte) record.Value {
	content, scale, _ := readBinary(n, span, 0)
	switch {
	case n.kind == record.Bytes:
		return record.BytesValue(content)
	case n.kind == record.Decimal:
		return record.DecimalValue(arena.KeepString(exact.AppendDecimalText(arena.Buffer(), content, int(scale))))
	case len(content) == durationSize:
		return record.StringValue(arena.KeepString(appendDurationText(arena.Buffer(), content)))
	default:
		return record.StringValue(arena.KeepString(uuid.AppendText(arena.Buffer(), content)))
	}
}
