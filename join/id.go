package join

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math"
)

// A Tag tells one join's correlation ids from those of others that share its topics.
type Tag uint32

// TagOf returns the tag of the join that a consumer group keeps under a name.
func TagOf(group, name string) Tag {
	sum := sha256.Sum256([]byte(group + "\x00" + name))
	return Tag(binary.BigEndian.Uint32(sum[:]))
}

// NonceBits is how many bits of a nonce an id holds.
const NonceBits = 48

// An ID is a correlation id: enough to take a response to its original, wherever it lands.
type ID struct {
	Tag       Tag
	Partition int32
	Ticket    Ticket
}

// An id is written as tag-nonce-partition-seq in hexadecimal, the first two at full width.
const (
	nonceAt     = 9
	partitionAt = nonceAt + NonceBits/4 + 1
)

// Append appends the id as text.
func (id ID) Append(dst []byte) []byte {
	var fixed [12]byte
	binary.BigEndian.PutUint64(fixed[4:], id.Ticket.Nonce<<(64-NonceBits))
	binary.BigEndian.PutUint32(fixed[:], uint32(id.Tag))
	dst = append(hex.AppendEncode(dst, fixed[:4]), '-')
	dst = append(hex.AppendEncode(dst, fixed[4:4+NonceBits/8]), '-')
	return appendHex(append(appendHex(dst, uint64(id.Partition)), '-'), id.Ticket.Seq)
}

func appendHex(dst []byte, n uint64) []byte {
	var digits [16]byte
	for i := len(digits) - 1; ; i-- {
		digits[i] = "0123456789abcdef"[n&15]
		if n >>= 4; n == 0 {
			return append(dst, digits[i:]...)
		}
	}
}

// ParseID reads what Append wrote, also inside the quotes that a JSON serializer puts around a key.
func ParseID(text []byte) (id ID, ok bool) {
	if n := len(text); n > 2 && text[0] == '"' && text[n-1] == '"' {
		text = text[1 : n-1]
	}
	if len(text) < partitionAt+3 || text[nonceAt-1] != '-' || text[partitionAt-1] != '-' {
		return ID{}, false
	}
	dash := partitionAt
	for dash < len(text)-1 && text[dash] != '-' {
		dash++
	}
	tag, tagOK := parseHex(text[:nonceAt-1])
	nonce, nonceOK := parseHex(text[nonceAt : partitionAt-1])
	partition, partitionOK := parseHex(text[partitionAt:dash])
	seq, seqOK := parseHex(text[dash+1:])
	ok = tagOK && nonceOK && partitionOK && seqOK && partition <= math.MaxInt32
	return ID{Tag(tag), int32(partition), Ticket{nonce, seq}}, ok
}

func parseHex(text []byte) (n uint64, ok bool) {
	var seen byte
	for _, c := range text {
		seen |= hexValues[c]
		n = n<<4 | uint64(hexValues[c])
	}
	return n, seen < 16 && len(text) > 0 && len(text) <= 16
}

var hexValues = func() (values [256]byte) {
	for c := range values {
		values[c] = 0xff
	}
	for n := range byte(16) {
		values["0123456789abcdef"[n]] = n
	}
	return values
}()
