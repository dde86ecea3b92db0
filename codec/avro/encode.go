package avro

import (
	"fmt"
	"slices"
	"strings"

	"partitioner/internal/exact"
	"partitioner/record"
)

// An Encoder writes values from any format with one schema.
//
// It converts only what it can convert exactly. A field that the schema lacks is
// an error. One that the value lacks takes its default, or else null if it may.
type Encoder struct{ root *node }

// NewEncoder compiles a schema for writing. The bytes suit the schema that Text gives.
func NewEncoder(s *record.Schema) *Encoder {
	g := newGraph()
	root := g.compile(s)
	for _, n := range g.nodes[1:] {
		for i := range n.defaults {
			n.defaultOf(i)
		}
	}
	return &Encoder{root}
}

// Append appends v. On an error, dst comes back as it was.
func (e *Encoder) Append(dst []byte, v record.Value) ([]byte, error) {
	w := writer{start: len(dst)}
	out := w.value(dst, e.root, v)
	if w.stopped(out) {
		return dst, w.refusal.err()
	}
	return out, nil
}

// A writer holds the state of one Append. After a refusal, what it has appended means nothing.
type writer struct {
	start   int
	refusal refusal
	// Trying a union's branches in turn is bounded by these.
	visited, furthest int
}

// A refusal is cheap to make, since a union may go on to another branch.
type refusal struct {
	why   exact.Misfit
	kind  record.Kind // of the value, and
	node  *node       // what it does not fit, if that is the trouble
	path  []string    // from the inside out
	final bool        // no other branch is to be tried
}

func (w *writer) stopped(dst []byte) bool {
	if len(dst)-w.start > record.MaxSize {
		w.refusal.why, w.refusal.node, w.refusal.final = tooLarge, nil, true
	}
	return w.refusal.why != exact.Fits
}

var tooLarge = exact.Misfit(fmt.Sprintf("would take more than %d bytes", record.MaxSize))

func (w *writer) refuse(n *node, v record.Value, why exact.Misfit) {
	w.refusal = refusal{why: why, kind: v.Kind(), node: n}
}

// within adds a step to the path of the refusal.
func (w *writer) within(step string) { w.refusal.path = append(w.refusal.path, step) }

const anyEntry = "[*]" // a map's keys are data, which an error must not quote

func (r refusal) err() error {
	var path strings.Builder
	for _, step := range slices.Backward(r.path) {
		if step != anyEntry {
			path.WriteByte('/')
		}
		fmt.Fprintf(&path, "%.100s", step)
	}
	place := "the record"
	if path.Len() > 0 {
		place = path.String()
	}
	switch {
	case r.node == nil:
		return fmt.Errorf("cannot write Avro: %s %s", place, r.why)
	case r.why == exact.WrongKind:
		return fmt.Errorf("cannot write Avro: %s needs %s, not %s", place, r.node, r.kind)
	default:
		return fmt.Errorf("cannot write Avro: %s needs %s, and the %s there %s", place, r.node, r.kind, r.why)
	}
}

// String names the type for an error.
func (n *node) String() string {
	switch {
	case n.wire == wireUnion:
		names := make([]string, len(n.members))
		for i, branch := range n.members {
			names[i] = branch.String()
		}
		return strings.Join(names, " or ")
	case n.kind.IsTemporal():
		return temporalTypeOf(n.schema).name
	case n.kind == record.Decimal && n.schema.Precision > 0:
		return fmt.Sprintf("decimal(%d,%d)", n.schema.Precision, n.schema.Scale)
	case n.kind == record.Decimal:
		return "decimal"
	case n.wire.isNamed():
		return strings.TrimSpace(n.wire.String() + " " + n.schema.Name)
	default:
		return n.wire.String()
	}
}

func (w *writer) value(dst []byte, n *node, v record.Value) []byte {
	w.visited++
	if d := v.Document(); d != nil {
		switch r := d.Reader.(type) {
		case *reader:
			if r.nodeAt(d, v.Position()).schema == n.schema {
				start, end := tape(d.Tape).content(v.Position())
				return append(dst, d.Data[start:end]...)
			}
		case *narrowing:
			if r.to == n.schema {
				return r.append(dst, d.Viewed, v.Position())
			}
		}
	}
	why := exact.WrongKind
	switch n.wire {
	case wireUnion:
		return w.union(dst, n, v)
	case wireRecord:
		if v.Kind().IsNamed() {
			return w.record(dst, n, v)
		}
	case wireArray:
		if v.Kind() == record.List {
			return w.block(dst, n, v)
		}
	case wireMap:
		if v.Kind().IsNamed() {
			return w.block(dst, n, v)
		}
	case wireUnknown:
		w.refusal = refusal{why: "has no known type"}
		return dst
	default:
		dst, why = appendScalar(dst, n, v)
	}
	if why != exact.Fits {
		w.refuse(n, v, why)
	}
	return dst
}

// block writes an array or a map.
func (w *writer) block(dst []byte, n *node, v record.Value) []byte {
	start, count, item := len(dst), 0, n.members[len(n.members)-1]
	dst = append(dst, 0)
	for name, child, at := v.Next(0); at != 0; name, child, at = v.Next(at) {
		if count++; n.wire == wireMap {
			dst = appendString(dst, name)
		}
		if dst = w.value(dst, item, child); w.stopped(dst) {
			w.within(anyEntry)
			return dst
		}
	}
	return closeBlock(dst, start, count)
}

// closeBlock ends the items that follow a zero byte at start.
func closeBlock(dst []byte, start, count int) []byte {
	if count == 0 {
		return dst
	}
	return append(setCount(dst, start, count), 0)
}
