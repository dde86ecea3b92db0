package serde

import (
	"encoding/binary"
	"fmt"

	"github.com/twmb/franz-go/pkg/sr"

	"partitioner/record"
)

// A frame names the schema of a key or value. It is a magic byte, then an id or
// a GUID, then for Protobuf the message's indexes. It comes before the payload,
// or else it is the value of a header.
const (
	idMagic, idFrameSize     = 0, 1 + 4
	guidMagic, guidFrameSize = 1, 1 + 16
)

// A part is the key or the value of a message.
type part struct {
	name   string // as it ends a subject
	header string // where its frame is, if not before the payload
}

var (
	keyPart   = &part{name: "key", header: "__key_schema_id"}
	valuePart = &part{name: "value", header: "__value_schema_id"}
)

func (p *part) of(m *record.Message) []byte {
	if p == keyPart {
		return m.Key
	}
	return m.Value
}

// frameIn returns the bytes that start with the part's frame. As in Confluent's
// deserializers, a header wins over a prefix.
func (p *part) frameIn(m *record.Message) (frame []byte, inHeader bool) {
	if len(m.Headers) > 0 {
		if frame, _ = m.Header(p.header); len(frame) > 0 {
			return frame, true
		}
	}
	return p.of(m), false
}

// idSize returns how many bytes at the start of frame name a schema, or 0 if it is no frame.
func idSize(frame []byte, inHeader bool) int {
	switch {
	case len(frame) >= idFrameSize && frame[0] == idMagic:
		return idFrameSize
	case len(frame) >= guidFrameSize && frame[0] == guidMagic && inHeader:
		return guidFrameSize
	default:
		return 0
	}
}

// describeID words the id or GUID at the start of a frame.
func describeID(frame []byte) string {
	id, guid, _, _ := new(sr.ConfluentHeader).DecodeIDOrGUID(frame) // idSize has accepted it
	if guid != "" {
		return "schema " + guid
	}
	return fmt.Sprintf("schema id %d", id)
}

// indexesSize returns the length of the Protobuf message indexes that b starts with, or 0.
// It refuses padded varints, which would give one message any number of frames.
func indexesSize(b []byte) int {
	count, size := binary.Varint(b)
	if size <= 0 || isPadded(b[:size]) || count < 0 || count > record.MaxDepth {
		return 0
	}
	for range count {
		_, n := binary.Varint(b[size:])
		if n <= 0 || isPadded(b[size:size+n]) {
			return 0
		}
		size += n
	}
	return size
}

func isPadded(varint []byte) bool { return len(varint) > 1 && varint[len(varint)-1] == 0 }

// idFrame returns the prefix for a schema id. Only Protobuf has indexes.
func idFrame(id int, indexes []int) []byte {
	frame, _ := new(sr.ConfluentHeader).AppendEncode(nil, id, indexes) // it never fails
	return frame
}
