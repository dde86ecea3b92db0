package avro

import (
	"encoding/binary"
	"math"
	"strconv"

	"partitioner/codec/json"
	"partitioner/record"
)

// jsonTextsOf returns a record's names, each after its comma and before its colon, or an enum's symbols.
func jsonTextsOf(s *record.Schema) (texts []json.Token) {
	for _, field := range s.Fields {
		texts = append(texts, json.NewToken(string(json.AppendString([]byte{','}, field.Name))+":"))
	}
	for _, symbol := range s.Symbols {
		texts = append(texts, json.NewToken(string(json.AppendString(nil, symbol))))
	}
	return texts
}

// AppendJSON implements json.Transcoder. It reads the bytes, which are valid, and not the tape.
func (r *reader) AppendJSON(dst []byte, v record.Value, limit int) ([]byte, bool) {
	d := v.Document()
	start, _ := tape(d.Tape).content(v.Position())
	t := transcoder{data: d.Data, at: int(start), arena: d.Arena, limit: limit}
	dst = t.value(dst, r.nodeAt(d, v.Position()))
	return dst, !t.failed
}

type transcoder struct {
	data   []byte
	at     int
	arena  *record.Arena
	limit  int
	failed bool
}

func (t *transcoder) long() (n int64) {
	if b := t.data[t.at]; b < 0x80 {
		t.at++
		return int64(b>>1) ^ -int64(b&1)
	}
	n, t.at = readLong(t.data, t.at)
	return n
}

func (t *transcoder) take(size int) []byte {
	t.at += size
	return t.data[t.at-size : t.at]
}

func (t *transcoder) value(dst []byte, n *node) []byte {
	if n.wire == wireUnion {
		n = n.members[t.long()]
	}
	var v record.Value
	switch n.wire {
	case wireString:
		return t.string(dst)
	case wireRecord:
		return t.record(dst, n)
	case wireArray:
		return t.entries(dst, n, '[', ']')
	case wireMap:
		return t.entries(dst, n, '{', '}')
	case wireEnum:
		return n.jsonTexts[t.long()].Append(dst)
	case wireInt, wireLong:
		if n.kind == record.Int {
			return strconv.AppendInt(dst, t.long(), 10)
		}
		v = n.countValue(t.long())
	case wireNull:
	case wireBool:
		v = record.BoolValue(t.take(1)[0] != 0)
	case wireFloat:
		v = record.FloatValue(math.Float32frombits(binary.LittleEndian.Uint32(t.take(4))))
	case wireDouble:
		v = record.DoubleValue(math.Float64frombits(binary.LittleEndian.Uint64(t.take(8))))
	default:
		_, _, end := readBinary(n, t.data, t.at)
		if v = n.binaryValue(t.arena, t.take(end-t.at)); v.Kind() == record.String {
			return json.AppendString(dst, v.Str())
		}
	}
	return json.AppendScalar(dst, v)
}

func (t *transcoder) string(dst []byte) []byte {
	size := int(t.long())
	dst, valid := json.AppendPrefix(dst, t.data[t.at:], size)
	if t.at += size; !valid {
		t.failed = true
	}
	return dst
}

func (t *transcoder) record(dst []byte, n *node) []byte {
	if t.failed = t.failed || len(dst) > t.limit; t.failed || len(n.members) == 0 {
		return append(dst, "{}"...)
	}
	start := len(dst)
	for i, member := range n.members {
		if dst = n.jsonTexts[i].Append(dst); member.wire == wireString {
			dst = t.string(dst)
		} else if dst = t.value(dst, member); t.failed {
			break
		}
	}
	dst[start] = '{' // in place of the first comma
	return append(dst, '}')
}

func (t *transcoder) entries(dst []byte, n *node, opening, closing byte) []byte {
	separator := opening
	for count := t.long(); count != 0; count = t.long() {
		if count < 0 { // the block's size follows
			count = -count
			t.long()
		}
		for range count {
			dst, separator = t.value(append(dst, separator), n.members[0]), ','
			if n.wire == wireMap && !t.failed {
				dst = t.value(append(dst, ':'), n.members[1])
			}
			if t.failed = t.failed || len(dst) > t.limit; t.failed {
				return dst
			}
		}
	}
	if separator == opening {
		dst = append(dst, opening)
	}
	return append(dst, closing)
}
