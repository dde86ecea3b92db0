package join

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
)

// A Tag tells one join's correlation ids from those of others that share its topics.
type Tag uint32

// TagOf returns the tag of the join that a consumer group keeps under a name.
func TagOf(group, name string) Tag {
	sum := sha256.Sum256([]byte(group + "\x00" + name))
	return Tag(binary.BigEndian.Uint32(sum[:]))
}

// An ID is a correlation id: enough to take a response to its original, wherever it lands.
// It is written as a UUID is: the tag, the partition, the nonce in two groups, and the sequence number.
type ID struct {
	Tag       Tag
	Partition uint16
	Ticket    Ticket
}

const idSize = 36

// digitsAt is where each of an id's 16 bytes is written.
var digitsAt = [16]byte{0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34}

// Append appends the id as text.
func (id ID) Append(dst []byte) []byte {
	dst = append(dst, "00000000-0000-0000-0000-000000000000"...)
	text := (*[idSize]byte)(dst[len(dst)-idSize:])
	for i, group := range [...]uint16{
		uint16(id.Tag >> 16), uint16(id.Tag), id.Partition, uint16(id.Ticket.Nonce >> 16), uint16(id.Ticket.Nonce),
		uint16(id.Ticket.Seq >> 32), uint16(id.Ticket.Seq >> 16), uint16(id.Ticket.Seq),
	} {
		binary.LittleEndian.PutUint32(text[digitsAt[2*i]:], uint32(hexPairs[group>>8])|uint32(hexPairs[group&0xff])<<16)
	}
	return dst
}

var hexPairs = func() (pairs [256]uint16) {
	for b := range pairs {
		pairs[b] = binary.LittleEndian.Uint16(hex.AppendEncode(nil, []byte{byte(b)}))
	}
	return pairs
}()

// parseID reads what ID.Append wrote.
func parseID(text []byte) (ID, bool) {
	if len(text) != idSize || text[8] != '-' || text[13] != '-' || text[18] != '-' || text[23] != '-' {
		return ID{}, false
	}
	var raw [16]byte
	var seen byte
	for i, at := range digitsAt {
		high, low := hexValues[text[at]], hexValues[text[at+1]]
		raw[i], seen = high<<4|low, seen|high|low
	}
	ticket := Ticket{binary.BigEndian.Uint32(raw[6:]), binary.BigEndian.Uint64(raw[8:]) & (1<<48 - 1)}
	return ID{Tag(binary.BigEndian.Uint32(raw[:])), binary.BigEndian.Uint16(raw[4:]), ticket}, seen < 16
}

// Find returns an id with this tag from anywhere in text, where a template or a serializer may have wrapped it.
func (t Tag) Find(text []byte) (ID, bool) {
	if len(text) > idSize {
		var raw [4]byte
		var prefix [8]byte
		binary.BigEndian.PutUint32(raw[:], uint32(t))
		hex.Encode(prefix[:], raw[:])
		text = text[max(bytes.Index(text, prefix[:]), 0):]
		text = text[:min(len(text), idSize)]
	}
	id, ok := parseID(text)
	return id, ok && id.Tag == t
}

var hexValues = func() (values [256]byte) {
	for c := range values {
		values[c] = 0xff
	}
	for n := range byte(16) {
		values["0123456789abcdef"[n]], values["0123456789ABCDEF"[n]] = n, n
	}
	return values
}()
