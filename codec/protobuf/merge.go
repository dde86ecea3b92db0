package protobuf

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"partitioner/record"
)

// An assignment gives a field a new value, or with null clears it.
type assignment struct {
	field *field
	value record.Value
}

// assign describes v as assignments, in order, to a message that was read (base) or else to an empty one.
func (w *writer) assign(assignments []assignment, m *message, v record.Value) (base record.Value, _ []assignment) {
	base = v
	for beneath, _, ok := base.Patched(); ok; beneath, _, ok = base.Patched() {
		base = beneath
	}
	if from, _ := w.origin(base); from == nil || from.message != m || base.Kind() != record.Record {
		base = record.Value{}
		for name, child, at := v.Next(0); at != 0 && w.why == ""; name, child, at = v.Next(at) {
			if f := w.named(m, name, child); f != nil {
				assignments = append(assignments, assignment{f, child})
			}
		}
	}
	for layer, changes, ok := v.Patched(); ok && !base.IsNull(); layer, changes, ok = layer.Patched() {
		for _, c := range changes {
			// The topmost layer decides.
			child, _ := v.Child(c.Name)
			if c.Op == record.Drop && m.byName[c.Name] == nil {
				continue
			}
			if f := w.named(m, c.Name, child); f != nil && (f.name == c.Name || !child.IsNull()) {
				assignments = append(assignments, assignment{f, child})
			}
		}
	}
	slices.SortStableFunc(assignments, func(a, b assignment) int { return a.field.rank - b.field.rank })
	for i := 1; i < len(assignments) && base.IsNull(); i++ {
		if f := assignments[i].field; f == assignments[i-1].field {
			w.why = "is given twice, under its name and its JSON name"
			w.within(f.name)
			break
		}
	}
	return base, slices.CompactFunc(assignments, func(a, b assignment) bool { return a.field == b.field })
}

// named returns the field for a name, and refuses a value that has none.
func (w *writer) named(m *message, name string, v record.Value) *field {
	f, ok := m.byName[name]
	if !ok {
		if f, ok = m.byJSON[name]; !ok && !v.IsNull() && w.why == "" {
			w.why = "is not in " + m.name + ": remove it, or write a schema that has it"
			w.within(name)
		}
	}
	return f
}

// merge appends the assignments among the entries of base, which it copies, the unknown ones too.
func (w *writer) merge(dst []byte, m *message, base record.Value, assignments []assignment) []byte {
	var data []byte
	var kept []entry
	if !base.IsNull() {
		doc := base.Document()
		run := w.types.open(doc, base.Position())
		data, kept = doc.Data, entries(doc)[run+1:entries(doc)[run].end]
	}
	var few [16]*field
	chosen := append(few[:0], make([]*field, m.oneofs+1)...)
	for _, f := range m.fields {
		start, count := len(dst), 0
		for count < len(kept) && kept[count].field == f.id {
			count++
		}
		if len(assignments) > 0 && assignments[0].field == f {
			dst, assignments = w.field(dst, f, assignments[0].value), assignments[1:]
		} else {
			dst = appendEntries(dst, data, kept[:count], f)
		}
		kept = kept[count:]
		switch isSet := len(dst) > start; {
		case w.why != "":
		case !isSet && f.required:
			w.why = "is required by " + m.name
		case isSet && f.oneof > 0 && chosen[f.oneof] != nil:
			w.why = "is in a oneof with " + chosen[f.oneof].name + ", and both are set: remove one"
		case isSet:
			chosen[f.oneof] = f
		}
		if w.stopped(dst) {
			w.within(f.name)
			return dst
		}
	}
	return appendEntries(dst, data, kept, nil)
}

// appendEntries copies occurrences of one field, which is nil for those that are unknown.
func appendEntries(dst, data []byte, occurrences []entry, f *field) []byte {
	for _, e := range occurrences {
		dst = append(dst, data[e.start&offsetMask:e.end]...)
		if f != nil && f.wire == protowire.StartGroupType {
			dst = protowire.AppendTag(dst, f.number, protowire.EndGroupType)
		}
	}
	return dst
}
