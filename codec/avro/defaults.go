package avro

import (
	"encoding/binary"
	"math"

	"partitioner/internal/exact"
	"partitioner/record"
)

// A fieldDefault is what a field's default comes to under the type that the field has now.
type fieldDefault struct {
	fits   bool
	binary []byte
	value  record.Value // the JSON, less the fields that an edit took from the type
}

const maxDefaultBytes = 1 << 20

// defaultOf works a default out on first use, so it is not for concurrent use.
func (n *node) defaultOf(i int) *fieldDefault {
	if n.defaults[i] != nil {
		return n.defaults[i]
	}
	d := &fieldDefault{}
	n.defaults[i] = d // a default that needs itself does not fit
	if v, ok := prop(n.schema.Fields[i].Props, "default"); ok {
		d.value, d.fits = d.fit(n.members[i], v)
	}
	return d
}

// fit appends v, which is in the JSON form of defaults, and returns what it used of v.
func (d *fieldDefault) fit(n *node, v record.Value) (_ record.Value, ok bool) {
	switch n.wire {
	case wireUnion:
		return d.fitUnion(n, v)
	case wireRecord, wireScaledDecimal:
		return d.fitRecord(n, v)
	case wireArray, wireMap:
		return d.fitBlock(n, v)
	case wireBytes, wireBigDecimal, wireFixed:
		return v, v.Kind() == record.String && d.fitBytes(n, v.Str())
	case wireFloat:
		d.binary = binary.LittleEndian.AppendUint32(d.binary, math.Float32bits(float32(v.Float())))
		ok = v.Kind().IsNumber()
	case wireDouble:
		d.binary = binary.LittleEndian.AppendUint64(d.binary, math.Float64bits(v.Float()))
		ok = v.Kind().IsNumber()
	case wireInt, wireLong:
		ok = v.Kind() == record.Int
	case wireString, wireEnum:
		ok = v.Kind() == record.String
	case wireNull, wireBool:
		ok = v.Kind() == n.kind
	}
	if ok && n.wire != wireFloat && n.wire != wireDouble {
		var why exact.Misfit
		d.binary, why = appendScalar(d.binary, n, v)
		ok = why == exact.Fits
	}
	return v, ok
}

// fitUnion lets a default name any branch only in a union that its author wrote.
// Before Avro 1.12 it had to be the first, and a union that an edit made must suit every reader.
func (d *fieldDefault) fitUnion(n *node, v record.Value) (record.Value, bool) {
	start := len(d.binary)
	for i, branch := range n.members {
		d.binary = appendLong(d.binary[:start], int64(i))
		if used, ok := d.fit(branch, v); ok || n.schema.Declared != n.schema {
			return used, ok
		}
	}
	return v, false
}

// fitBytes takes each character as one byte.
func (d *fieldDefault) fitBytes(n *node, text string) bool {
	var content []byte
	for _, r := range text {
		if r > math.MaxUint8 {
			return false
		}
		content = append(content, byte(r))
	}
	if n.wire != wireFixed {
		d.binary = appendLong(d.binary, int64(len(content)))
	}
	d.binary = append(d.binary, content...)
	return n.wire != wireFixed || len(content) == n.schema.Size
}

func (d *fieldDefault) fitRecord(n *node, v record.Value) (record.Value, bool) {
	if v.Kind() != record.Record {
		return v, false
	}
	var used []record.Entry
	for i, f := range n.schema.Fields {
		given, ok := v.Child(f.Name)
		if !ok {
			inner := n.defaultOf(i)
			d.binary, ok = append(d.binary, inner.binary...), inner.fits
		} else if given, ok = d.fit(n.members[i], given); ok {
			used = append(used, record.Entry{Name: f.Name, Value: given})
		}
		if !ok || len(d.binary) > maxDefaultBytes {
			return v, false
		}
	}
	return v.Document().Arena.Build(record.Record, used), true
}

func (d *fieldDefault) fitBlock(n *node, v record.Value) (record.Value, bool) {
	if v.Kind().IsScalar() || (v.Kind() == record.List) != (n.wire == wireArray) {
		return v, false
	}
	if count := v.Len(); count > 0 {
		d.binary = appendLong(d.binary, int64(count))
	}
	var used []record.Entry
	for name, item := range v.Children() {
		if n.wire == wireMap {
			d.binary = appendString(d.binary, name)
		}
		item, ok := d.fit(n.members[len(n.members)-1], item)
		if !ok {
			return v, false
		}
		used = append(used, record.Entry{Name: name, Value: item})
	}
	d.binary = append(d.binary, 0)
	return v.Document().Arena.Build(v.Kind(), used), true
}
