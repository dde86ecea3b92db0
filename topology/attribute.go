package topology

import (
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"partitioner/codec/json"
	"partitioner/config"
	"partitioner/internal/suggest"
	"partitioner/record"
	"partitioner/serde"
)

// An Attribute is a name and text that the partition step, a split or a join gave to a record.
type Attribute struct {
	Name, Text string
	State      AttributeState
	// Private tells that Text may come from a field that a later step removes. Keep it out of logs and pages.
	Private bool
	// groups tells that a partition step sets it. lastEnrich is the last enrich step that it is read in or after, or -1.
	groups     bool
	lastEnrich int32
}

// An AttributeState tells whether an Attribute has text, or why it has none.
// Join state stores these numbers.
type AttributeState uint8

// The states of an Attribute. One stays Unset if it needs a value and the message is a tombstone.
const (
	Unset AttributeState = iota
	Set
	Null
	NotScalar
)

// Attributes are those of one record, in the order that the pipeline declares them.
type Attributes []Attribute

func (as Attributes) find(name string) *Attribute {
	for i := range as {
		if as[i].Name == name {
			return &as[i]
		}
	}
	return nil
}

var privateSeed = maphash.MakeSeed()

// Group labels the record's group for people, as in "day=2024-03-01 state=OR". A private
// attribute shows as a hash that means nothing outside this process.
func (as Attributes) Group() string {
	var parts []string
	for _, a := range as {
		switch {
		case !a.groups || a.State != Set:
		case a.Private:
			parts = append(parts, fmt.Sprintf("%s=#%08x", a.Name, uint32(maphash.String(privateSeed, a.Text))))
		default:
			parts = append(parts, a.Name+"="+a.Text)
		}
	}
	return strings.Join(parts, " ")
}

const (
	splitIndex    = "split.index"
	correlationID = "correlation.id"
	headerPrefix  = "header."
)

// messageAttributes are those that every message has, in the order of their sources.
var messageAttributes = []string{"kafka.topic", "kafka.partition", "kafka.offset", "kafka.timestamp", "kafka.key"}

type source uint8

const (
	fromTopic source = iota
	fromPartition
	fromOffset
	fromTimestamp
	fromKey
	fromHeader
	fromSlot
)

// A reference is where to find an attribute.
type reference struct {
	name   string
	source source
	slot   int
}

// A declaration is where and how an attribute was last set. Only partition steps give those.
type declaration struct {
	pos   config.Pos
	value *expression
	used  bool
}

// declare brings an attribute into scope, and returns its slot.
func (c *compiler) declare(name string, d *declaration) int {
	slot := slices.IndexFunc(c.attributes, func(a Attribute) bool { return a.Name == name })
	if slot < 0 {
		slot = len(c.attributes)
		c.attributes, c.declared = append(c.attributes, Attribute{Name: name, groups: d != nil, lastEnrich: -1}), append(c.declared, nil)
	}
	c.reportIfUnused(slot)
	c.declared[slot] = d
	return slot
}

func (c *compiler) reportUnused() {
	for slot := range c.declared {
		c.reportIfUnused(slot)
	}
}

func (c *compiler) reportIfUnused(slot int) {
	if d, name := c.declared[slot], c.attributes[slot].Name; d != nil && !d.used {
		hint := fmt.Sprintf("use ${%s} in a destination's topic, key, partition_by or directory, or remove it", name)
		c.problems.Warnf(d.pos, hint, "nothing uses the attribute %q, so it groups nothing", name)
	}
}

// resolve finds an attribute among those that the steps so far have set, and those of every message.
func (as Attributes) resolve(name string) (reference, bool) {
	if i := slices.Index(messageAttributes, name); i >= 0 {
		return reference{name: name, source: source(i)}, true
	}
	if strings.HasPrefix(name, headerPrefix) && name != headerPrefix {
		return reference{name: name, source: fromHeader}, true
	}
	slot := slices.IndexFunc(as, func(a Attribute) bool { return a.Name == name })
	return reference{name, fromSlot, slot}, slot >= 0
}

// reference resolves an attribute that is read at pos, and notes that it is used.
func (c *compiler) reference(name string, pos config.Pos) reference {
	ref, known := c.attributes.resolve(name)
	if !known {
		c.problems.Errorf(pos, c.attributeHint(name), "unknown attribute %q", name)
	} else if ref.source == fromSlot {
		if c.attributes[ref.slot].lastEnrich = c.enriches - 1; c.declared[ref.slot] != nil {
			c.declared[ref.slot].used = true
		}
	}
	return ref
}

func (c *compiler) attributeNames() []string {
	names := slices.Clone(messageAttributes)
	for _, a := range c.attributes {
		names = append(names, a.Name)
	}
	return names
}

func (c *compiler) attributeHint(name string) string {
	switch nearest, found := suggest.Nearest(name, c.attributeNames()); {
	case name == splitIndex:
		return "it exists only after a split step"
	case name == correlationID:
		return "it exists only from an enrich step on"
	case found:
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "set it in an earlier partition step, or use one of: " + strings.Join(c.attributeNames(), ", ") + ", header.NAME"
}

func (w *Worker) setAttribute(slot int, v record.Value) {
	a := &w.attributes[slot]
	a.Text, a.State = w.text(v)
}

func (w *Worker) text(v record.Value) (string, AttributeState) {
	switch kind := v.Kind(); {
	case kind == record.String:
		return v.Str(), Set
	case kind == record.Null:
		return "", Null
	case !kind.IsScalar():
		return "", NotScalar
	}
	return w.arena.KeepString(v.AppendText(w.arena.Buffer())), Set
}

// asJSON returns a scalar as it is, and anything else as JSON text.
func (w *Worker) asJSON(v record.Value) (record.Value, error) {
	if v.Kind().IsScalar() {
		return v, nil
	}
	text, err := json.AppendCompact(w.arena.Buffer(), v)
	if err != nil {
		return v, Bad(BadAttribute, "an attribute cannot be written as JSON: %v", err)
	}
	return record.StringValue(w.arena.KeepString(text)), nil
}

// attribute returns the text of an attribute of the record in hand.
func (w *Worker) attribute(ref *reference) (string, AttributeState, error) {
	var v record.Value
	switch m := w.message; ref.source {
	case fromSlot:
		a := &w.attributes[ref.slot]
		return a.Text, a.State, nil
	case fromTopic:
		return m.Topic, Set, nil
	case fromPartition:
		v = record.IntValue(int64(m.Partition))
	case fromOffset:
		v = record.IntValue(m.Offset)
	case fromTimestamp:
		if m.Timestamp >= 0 { // Kafka marks a record that has none with -1
			v = record.TimestampValue(m.Timestamp, record.Millis)
		}
	case fromHeader:
		if value, _ := m.Header(ref.name[len(headerPrefix):]); value != nil {
			return record.Borrow(value), Set, nil
		}
	case fromKey:
		err := w.readKey()
		if err == nil {
			v, err = w.asJSON(w.key.value)
		}
		if err != nil {
			return "", Unset, err
		}
	}
	text, state := w.text(v)
	return text, state, nil
}

// attributeValue is attribute for expressions, which see null where there is no text.
func (w *Worker) attributeValue(ref *reference) (record.Value, error) {
	text, state, err := w.attribute(ref)
	if state == Set {
		return record.StringValue(text), nil
	}
	w.missedValue = w.missedValue || state == Unset && w.tombstone
	return record.Value{}, err
}

// A decodedKey is the message's key, which is decoded when it is first needed.
type decodedKey struct {
	read  bool
	value record.Value
	typ   *serde.Type
	rows  []record.Value
}

func (w *Worker) readKey() (err error) {
	k, m := &w.key, w.message
	switch {
	case k.read:
	case m.Key == nil:
		k.value, k.typ = record.Value{}, nil
	case w.pipeline.keys == nil || w.pipeline.config.From.KeyFormat == config.FormatText:
		k.value, k.typ = record.StringValue(record.Borrow(m.Key)), nil
	default:
		if k.rows, k.typ, err = w.pipeline.keys.Read(w.ctx, k.rows[:0], &w.arena, m); err != nil {
			if fault, isBad := errors.AsType[*BadRecord](fromSerde(err)); isBad {
				return Bad(fault.Reason, "the key cannot be read: %s", fault.Message)
			}
			return err
		}
		k.value = k.rows[0]
	}
	k.read = true
	return nil
}

// pathEnv is a Worker as RecordPath sees it.
type pathEnv Worker

func (e *pathEnv) IsTombstone() bool { return e.tombstone }

func (e *pathEnv) Key() (record.Value, error) {
	e.fault = (*Worker)(e).readKey()
	return e.key.value, e.fault
}

func (e *pathEnv) Attribute(name string) (v record.Value, _ error) {
	if ref, known := e.attributes.resolve(name); known {
		v, e.fault = (*Worker)(e).attributeValue(&ref)
	}
	return v, e.fault
}
