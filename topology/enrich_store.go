package topology

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"

	"partitioner/internal/wire"
	"partitioner/record"
	"partitioner/serde"
)

// A body is what waits for one response: a kind, then the originals. It is stored inside
// the records of package join, whose version covers it. Each original is
//
//	flags, topic, partition, offset, timestamp, child, lineage, key, headers,
//	attributes, type, value, and the source's value if that is kept apart
const (
	single = 'o' // the request is one value
	listed = 'l' // the request is a list
)

const (
	isTombstone   = 1 << iota
	sourceIsValue // the record is stored as its message's own bytes
	sourceFollows
)

// An original is a record that was restored from a body.
type original struct {
	Origin
	fork     Fork
	typeName []byte
}

type storageKey struct {
	typ    *serde.Type
	schema *record.Schema
	edited bool
}

type storage struct {
	typ  *serde.Type
	name string
}

// A type's name may hold a whole schema. A long one is stored as this mark and its digest, and the catalog has the rest.
const (
	cataloguedMark = "#"
	longestName    = 64
)

func (s *station) storageOf(fork *Fork) (storage, error) {
	key := storageKey{fork.Type, fork.Schema, fork.Edited}
	if known, found := s.storages[key]; found {
		return known, nil
	}
	found, err := s.once(key, func() (storage, error) {
		typ, err := s.worker.pipeline.input.Storage(s.ctx, fork.Type, fork.Schema, fork.Edited)
		if err != nil {
			return storage{}, fromSerde(err)
		}
		name := typ.Name()
		if len(name) <= longestName {
			return storage{typ, name}, nil
		}
		digest := sha256.Sum256([]byte(name))
		short := cataloguedMark + hex.EncodeToString(digest[:8])
		known, err := s.catalog.Lookup(s.ctx, short)
		if err == nil && len(known) == 0 {
			err = s.catalog.Add(s.ctx, short, []byte(name))
		}
		return storage{typ, short}, err
	})
	if err == nil {
		s.storages[key] = found
	}
	return found, err
}

func (s *station) typeNamed(stored []byte) (*serde.Type, error) {
	if typ, found := s.types[string(stored)]; found {
		return typ, nil
	}
	name := string(stored)
	if strings.HasPrefix(name, cataloguedMark) {
		known, err := s.catalog.Lookup(s.ctx, name)
		if err != nil {
			return nil, err
		}
		if len(known) == 0 {
			return nil, Bad(UnknownSchema, "the schema of the waiting record has been deleted from the catalog of enrich %q", s.config.Name)
		}
		name = string(known[0])
	}
	typ, err := s.worker.pipeline.input.Named(s.ctx, name)
	if err != nil {
		return nil, fromSerde(err)
	}
	s.types[string(stored)] = typ
	return typ, nil
}

// store appends one original to a body.
func (s *station) store(dst []byte, origin *Origin, fork *Fork, ordinal int) (_ []byte, err error) {
	m, arena := &origin.Message, &s.worker.arena
	var flags byte = isTombstone
	var kept storage
	var value []byte
	if !fork.Tombstone {
		if kept, err = s.storageOf(fork); err != nil {
			return dst, err
		}
		if flags, value = 0, m.Value; fork.Edited || kept.typ != fork.Type {
			if value, err = kept.typ.Store(arena.Buffer(), m, fork.Record); err != nil {
				return dst, fromSerde(err)
			}
			value = arena.Keep(value)
		}
		if len(value) > record.MaxSize {
			return dst, Bad(TooLarge, "the record takes %d bytes to keep, and the limit is %d", len(value), record.MaxSize)
		}
	}
	switch {
	case origin.ByReference, fork.Child != Whole: // the message is not copied for each of its children
	case fork.Tombstone || bytes.Equal(value, origin.Source):
		flags |= sourceIsValue
	default:
		flags |= sourceFollows
	}

	dst = wire.AppendBytes(append(dst, flags), m.Topic)
	for _, n := range [...]int64{int64(m.Partition), m.Offset, m.Timestamp, int64(fork.Child)} {
		dst = binary.AppendVarint(dst, n)
	}
	var place [binary.MaxVarintLen64]byte
	size := binary.PutUvarint(place[:], uint64(ordinal))
	dst = append(append(binary.AppendUvarint(dst, uint64(len(origin.lineage)+size)), origin.lineage...), place[:size]...)
	dst = appendHeaders(wire.AppendNullable(dst, m.Key), m.Headers)
	for i := range fork.Attributes {
		if a := &fork.Attributes[i]; a.State != Unset {
			dst = wire.AppendBytes(wire.AppendBytes(append(dst, byte(a.State)), a.Name), a.Text)
		}
	}
	dst = wire.AppendBytes(wire.AppendBytes(append(dst, byte(Unset)), kept.name), value)
	if flags&sourceFollows != 0 {
		dst = wire.AppendBytes(dst, origin.Source)
	}
	return dst, nil
}

func appendHeaders(dst []byte, headers []record.Header) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(headers)))
	for _, h := range headers {
		dst = wire.AppendNullable(wire.AppendBytes(dst, h.Key), h.Value)
	}
	return dst
}

func readHeaders(dst []record.Header, r *wire.Reader) []record.Header {
	for range r.Count() {
		dst = append(dst, record.Header{Key: record.Borrow(r.Bytes()), Value: r.Nullable()})
	}
	return dst
}

// restore fills s.originals from a body, which they borrow. After a *BadRecord they have their origins, but no records.
func (s *station) restore(body []byte) (isList bool, _ error) {
	s.arena.Reset()
	s.originals, s.headers, s.attributes = emptied(s.originals), emptied(s.headers), emptied(s.attributes)
	r := wire.NewReader(body)
	kind := r.Byte()
	for r.Len() > 0 {
		s.originals = append(s.originals, original{})
		s.read(&r, &s.originals[len(s.originals)-1])
	}
	if r.Err() != nil || len(s.originals) == 0 || kind != listed && (kind != single || len(s.originals) > 1) {
		return false, fmt.Errorf("a record that waits at enrich %q cannot be read: %w", s.config.Name, wire.ErrDamaged)
	}
	for i := range s.originals {
		if o := &s.originals[i]; !o.fork.Tombstone {
			if err := s.decode(o); err != nil {
				return false, err
			}
		}
	}
	return kind == listed, nil
}

func (s *station) read(r *wire.Reader, o *original) {
	m, flags := &o.Message, r.Byte()
	topic := r.Bytes()
	if m.Topic = s.topics[string(topic)]; m.Topic == "" { // a name outlives the body, in reports
		m.Topic = string(topic)
		s.topics[m.Topic] = m.Topic
	}
	m.Partition, m.Offset, m.Timestamp, o.Child = int32(r.Int()), r.Int(), r.Int(), int(r.Int())
	o.lineage, m.Key = r.Bytes(), r.Nullable()

	headers, attributes := len(s.headers), len(s.attributes)
	s.headers = readHeaders(s.headers, r)
	m.Headers = s.headers[headers:len(s.headers):len(s.headers)]
	for state := AttributeState(r.Byte()); state != Unset; state = AttributeState(r.Byte()) {
		s.attributes = append(s.attributes, Attribute{State: state, Name: record.Borrow(r.Bytes()), Text: record.Borrow(r.Bytes())})
	}
	o.fork = Fork{Stage: s.stage, Tombstone: flags&isTombstone != 0, Attributes: s.attributes[attributes:], Child: o.Child}

	if o.typeName, m.Value = r.Bytes(), r.Bytes(); o.fork.Tombstone {
		m.Value = nil
	}
	switch {
	case flags&sourceIsValue != 0:
		o.Source = m.Value
	case flags&sourceFollows != 0:
		o.Source = r.Bytes()
	default:
		o.ByReference = true
	}
}

func (s *station) decode(o *original) error {
	typ, err := s.typeNamed(o.typeName)
	if err != nil {
		return err
	}
	if s.rows, err = typ.Decode(s.rows[:0], s.arena, o.Message.Value); err != nil {
		return fromSerde(err)
	}
	if len(s.rows) != 1 {
		return Bad(Undecodable, "the waiting record reads as %d records", len(s.rows))
	}
	o.fork.Record, o.fork.Type, o.fork.Schema = s.rows[0], typ, typ.Schema
	return nil
}
