package avro

import (
	"partitioner/internal/exact"
	"partitioner/record"
)

func (w *writer) record(dst []byte, n *node, v record.Value) []byte {
	base, changes, patched := v.Patched()
	if !patched {
		base = v
	}
	if from := sourceNode(base); from != nil && from.wire == wireRecord {
		var room [maxEdits]edit
		p := n.lastPlan.Load()
		if p == nil || p.from != from {
			p = n.planFrom(from)
		}
		if edits, ok := p.edits(room[:0], n, changes); ok {
			return w.planned(dst, n, p, base, changes, edits)
		}
	}
	fields, next := n.schema.Fields, 0
	name, child, at := v.Next(0)
	for ; at != 0 && next < len(fields) && fields[next].Name == name; name, child, at = v.Next(at) {
		if dst = w.field(dst, n, next, child); w.refusal.why != exact.Fits {
			return dst
		}
		next++
	}
	if at == 0 && next == len(fields) {
		return dst
	}
	return w.unordered(dst, n, v, next)
}

// unordered writes the fields from next on, when v's children do not simply follow the schema.
func (w *writer) unordered(dst []byte, n *node, v record.Value, next int) []byte {
	fields := n.schema.Fields
	var room [maxScanned]record.Entry
	found := room[:]
	if len(fields) > len(found) {
		found = v.Document().Arena.Entries(len(fields))[:len(fields)]
		clear(found)
	}
	for name, child, at := v.Next(0); at != 0; name, child, at = v.Next(at) {
		i := n.fieldOrAlias(name)
		if i < 0 || found[i].Name != "" {
			w.refusal = refusal{why: "is not in the schema: remove it, or add it there"}
			w.within(name)
			return dst
		}
		found[i] = record.Entry{Name: name, Value: child}
	}
	for i := next; i < len(fields) && w.refusal.why == exact.Fits; i++ {
		if found[i].Name != "" {
			dst = w.field(dst, n, i, found[i].Value)
		} else {
			dst = w.absent(dst, n, i, v)
		}
	}
	return dst
}

func (w *writer) field(dst []byte, n *node, i int, v record.Value) []byte {
	if dst = w.value(dst, n.members[i], v); w.stopped(dst) {
		w.within(n.schema.Fields[i].Name)
	}
	return dst
}

// absent writes a field that v lacks. One that was removed is null if it may be, whatever its default.
func (w *writer) absent(dst []byte, n *node, i int, v record.Value) []byte {
	member, fallback := n.members[i], n.defaults[i]
	nullable := member.wire == wireNull || member.wire == wireUnion && member.nullBranch >= 0
	switch {
	case nullable && (!fallback.fits || fallback.value.IsNull() || wasRemoved(v, n.schema.Fields[i].Name)):
		return w.value(dst, member, record.Value{})
	case fallback.fits:
		return append(dst, fallback.binary...)
	}
	w.refusal = refusal{why: "is missing, and the schema gives it no default"}
	w.within(n.schema.Fields[i].Name)
	return dst
}

func wasRemoved(v record.Value, name string) bool {
	_, changes, _ := v.Patched()
	readWith := v.Origin()
	return record.FindChange(changes, name) != nil || readWith != nil && readWith.FieldIndex(name) >= 0
}

// A plan says how to write the records of one Avro schema with another.
type plan struct {
	from *node
	// For each field to write: the index of the one that was read, or -1, and
	// how many fields from there on can be copied as one span.
	source, copyable []int
	surplus          []string // fields that were read, and have no place
	aliased          bool
}

func (n *node) planFrom(from *node) *plan {
	if p, ok := n.plans.Load(from); ok {
		return p.(*plan) // lastPlan stays, since workers would fight over it
	}
	p := newPlan(from, n)
	n.plans.Store(from, p)
	n.lastPlan.Store(p)
	return p
}

func newPlan(from, to *node) *plan {
	p := &plan{from: from, source: make([]int, len(to.members)), copyable: make([]int, len(to.members))}
	for i, f := range to.schema.Fields {
		p.source[i] = from.field(f.Name)
	}
	for j, f := range from.schema.Fields {
		if i := to.fieldOrAlias(f.Name); i >= 0 && p.source[i] < 0 {
			p.source[i], p.aliased = j, true
		} else if i < 0 || p.source[i] != j {
			p.surplus = append(p.surplus, f.Name)
		}
	}
	for i := len(to.members) - 1; i >= 0; i-- {
		if j := p.source[i]; j >= 0 && from.members[j].schema == to.members[i].schema {
			if p.copyable[i] = 1; i+1 < len(to.members) && p.source[i+1] == j+1 {
				p.copyable[i] += p.copyable[i+1]
			}
		}
	}
	return p
}

// An edit pairs a field that is to be written with its change, each by index.
type edit struct{ field, change int32 }

// A record with more edits than this is written field by field.
const maxEdits = 16

// edits appends those that the changes make, in the order of n's fields.
// It reports false if the plan cannot serve, as when a field would be lost.
func (p *plan) edits(edits []edit, n *node, changes []record.Change) ([]edit, bool) {
	if p.aliased && len(changes) > 0 {
		return nil, false
	}
	for _, name := range p.surplus {
		if c := record.FindChange(changes, name); c == nil || c.Op != record.Drop {
			return nil, false
		}
	}
	if len(changes) == len(p.surplus) {
		return edits, true
	}
	for i := range changes {
		c := &changes[i]
		e := edit{int32(n.field(c.Name)), int32(i)}
		if e.field < 0 {
			if c.Op != record.Drop {
				return nil, false
			}
			continue
		}
		if len(edits) == cap(edits) {
			return nil, false
		}
		edits = append(edits, e)
		for j := len(edits) - 1; j > 0 && edits[j-1].field > e.field; j-- {
			edits[j], edits[j-1] = edits[j-1], e
		}
	}
	return edits, true
}

// planned writes a record that was read from Avro, copying whole runs of fields.
func (w *writer) planned(dst []byte, n *node, p *plan, base record.Value, changes []record.Change, edits []edit) []byte {
	d := base.Document()
	first := int(d.Tape[base.Position()+linkWord])
	for i := 0; i < len(p.source) && w.refusal.why == exact.Fits; {
		at, count := first+p.source[i]*slotWords, p.copyable[i]
		if len(edits) > 0 {
			count = min(count, int(edits[0].field)-i)
		}
		switch {
		case count > 0:
			dst = append(dst, d.Data[d.Tape[at]:d.Tape[at+count*slotWords]]...)
		case len(edits) > 0 && int(edits[0].field) == i:
			if c := &changes[edits[0].change]; c.Op == record.Drop {
				dst = w.absent(dst, n, i, base)
			} else {
				dst = w.field(dst, n, i, c.Value)
			}
			edits = edits[1:]
		case p.source[i] < 0:
			dst = w.absent(dst, n, i, base)
		default:
			dst = w.field(dst, n, i, d.Reader.(*reader).valueAt(d, uint32(at)))
		}
		i += max(count, 1)
	}
	return dst
}
