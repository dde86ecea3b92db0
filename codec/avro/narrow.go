package avro

import (
	"slices"

	"partitioner/record"
)

// A narrowing shows the values of one node without some fields, at any depth. It is the reader of such views.
// A nil narrowing shows them whole.
type narrowing struct {
	from *node
	to   *record.Schema
	// members go with those of from.
	members []*narrowing
	// pieces are what is left of a record.
	pieces []piece
}

// A piece is a run of whole fields, or one that is narrowed. Its bounds count tape words from the record's first field.
type piece struct {
	start, end uint32
	narrowing  *narrowing
}

// hidden stands among the members of a record for a field that is left out.
var hidden = new(narrowing)

// Narrow implements record.Narrower.
func (r *reader) Narrow(v record.Value, to *record.Schema) record.Value {
	n := r.firstNarrowing.Load()
	if n == nil || n.to != to {
		known, found := r.narrowings.Load(to)
		if !found {
			known, _ = r.narrowings.LoadOrStore(to, newNarrowing(r.nodeAt(v.Document(), v.Position()), to))
		}
		n = known.(*narrowing)
		r.firstNarrowing.CompareAndSwap(nil, n)
	}
	return n.valueAt(v.Document(), v.Position())
}

func newNarrowing(from *node, to *record.Schema) *narrowing {
	if from.schema == to {
		return nil
	}
	n := &narrowing{from: from, to: to, members: make([]*narrowing, len(from.members))}
	switch from.wire {
	case wireArray:
		n.members[0] = newNarrowing(from.members[0], to.Elem)
	case wireUnion:
		for i, branch := range from.members {
			n.members[i] = newNarrowing(branch, to.Branches[i])
		}
	default:
		kept := to.Fields
		for i, field := range from.schema.Fields {
			if n.members[i] = hidden; len(kept) > 0 && kept[0].Name == field.Name {
				n.members[i], kept = newNarrowing(from.members[i], kept[0].Type), kept[1:]
				n.addPiece(piece{uint32(i) * slotWords, uint32(i+1) * slotWords, n.members[i]})
			}
		}
	}
	return n
}

func (n *narrowing) addPiece(p piece) {
	if last := len(n.pieces) - 1; last >= 0 && p.narrowing == nil && n.pieces[last].narrowing == nil && n.pieces[last].end == p.start {
		n.pieces[last].end = p.end
	} else {
		n.pieces = append(n.pieces, p)
	}
}

// at returns the narrowing for the value at a position: for a union, that of its branch.
func (n *narrowing) at(d *record.Document, at uint32) *narrowing {
	if n == nil || n.from.wire != wireUnion {
		return n
	}
	return n.members[slices.Index(n.from.members, d.Reader.(*reader).nodeAt(d, at))]
}

func (n *narrowing) valueAt(d *record.Document, at uint32) record.Value {
	if n = n.at(d, at); n == nil {
		return d.Reader.(*reader).valueAt(d, at)
	}
	return d.View(n).Container(n.from.kind, at, nil)
}

func (*narrowing) Schema(record.Value) *record.Schema { return nil }

func (n *narrowing) Child(parent record.Value, name string) (record.Value, bool) {
	i := n.from.field(name)
	if i < 0 || n.members[i] == hidden {
		return record.Value{}, false
	}
	d := parent.Document().Viewed
	return n.members[i].valueAt(d, d.Tape[parent.Position()+linkWord]+uint32(i)*slotWords), true
}

func (n *narrowing) Next(parent record.Value, cursor record.Cursor) (name string, child record.Value, next record.Cursor) {
	d := parent.Document().Viewed
	first := d.Tape[parent.Position()+linkWord]
	for at := max(first, uint32(cursor)); ; at += slotWords {
		if at = tape(d.Tape).resume(at); at == 0 {
			return "", record.Value{}, 0
		}
		member := 0
		if n.from.wire == wireRecord {
			member = int(at-first) / slotWords
			name = n.from.schema.Fields[member].Name
		}
		if n.members[member] != hidden {
			return name, n.members[member].valueAt(d, at), record.Cursor(at + slotWords)
		}
	}
}

// append writes what is left of the value at a position, without its union's tag.
func (n *narrowing) append(dst []byte, d *record.Document, at uint32) []byte {
	t := tape(d.Tape)
	first := t[at+linkWord]
	if n.from.wire == wireArray {
		start, count := len(dst), 0
		dst = append(dst, 0)
		for at := t.resume(first); at != 0; at, count = t.resume(at+slotWords), count+1 {
			dst = n.members[0].appendMember(dst, d, at)
		}
		return closeBlock(dst, start, count)
	}
	for _, p := range n.pieces {
		if p.narrowing == nil {
			dst = append(dst, d.Data[t[first+p.start]:t[first+p.end]]...)
		} else {
			dst = p.narrowing.appendMember(dst, d, first+p.start)
		}
	}
	return dst
}

// appendMember is append with the tag.
func (n *narrowing) appendMember(dst []byte, d *record.Document, at uint32) []byte {
	start, end := tape(d.Tape).content(at)
	if n = n.at(d, at); n == nil {
		return append(dst, d.Data[d.Tape[at]:end]...)
	}
	if tag := d.Data[d.Tape[at]:start]; len(tag) > 0 {
		dst = append(dst, tag...)
	}
	return n.append(dst, d, at)
}
