package format

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go"
)

// A shredder takes Avro rows apart into Parquet's columns. The rows came from
// an encoder, so they are well formed. The values borrow from them.
type shredder struct {
	columns  [][]parquet.Value
	decimals []byte
}

// long is binary.Varint without the checks, which lets it be inlined.
func long(data []byte) (int64, []byte) {
	var n uint64
	for i := 0; ; i++ {
		if n |= uint64(data[i]&0x7f) << (7 * i & 63); data[i] < 0x80 {
			return int64(n>>1) ^ -int64(n&1), data[i+1:]
		}
	}
}

// shred reads one value for each of the parts, and returns the data after them.
func (s *shredder) shred(parts []*part, data []byte, repetition int) []byte {
	for _, p := range parts {
		var v parquet.Value
		var n int64
		switch p.op {
		case opNull:
		case opBool:
			v, data = parquet.BooleanValue(data[0] != 0), data[1:]
		case opInt32:
			n, data = long(data)
			v = parquet.Int32Value(int32(n))
		case opInt64:
			n, data = long(data)
			v = parquet.Int64Value(n)
		case opFloat:
			v, data = parquet.FloatValue(math.Float32frombits(binary.LittleEndian.Uint32(data))), data[4:]
		case opDouble:
			v, data = parquet.DoubleValue(math.Float64frombits(binary.LittleEndian.Uint64(data))), data[8:]
		case opString, opBytes:
			n, data = long(data)
			v, data = parquet.ByteArrayValue(data[:n]), data[n:]
		case opFixed:
			v, data = parquet.FixedLenByteArrayValue(data[:p.size]), data[p.size:]
		case opEnum:
			n, data = long(data)
			v = parquet.ByteArrayValue(p.symbols[n])
		case opDecimal:
			v, data = s.decimal(p, data)
		case opRecord:
			data = s.shred(p.children, data, repetition)
			continue
		case opList:
			data = s.entries(p, data, repetition)
			continue
		case opUnion:
			data = s.union(p, data, repetition)
			continue
		}
		if p.definition > 0 { // a required column outside all lists reads no levels
			v = v.Level(repetition, p.definition, p.first)
		}
		s.columns[p.first] = append(s.columns[p.first], v)
	}
	return data
}

func (s *shredder) union(p *part, data []byte, repetition int) []byte {
	n, data := long(data)
	if int(n) == p.nullBranch {
		s.absent(p, repetition, p.definition)
		return data
	}
	chosen := p.branch(n)
	for _, member := range p.children {
		if member != chosen[0] {
			s.absent(member, repetition, p.definition+1)
		}
	}
	return s.shred(chosen, data, repetition)
}

// branch returns the one child that a union's tag stands for, which must not be that of null.
func (p *part) branch(tag int64) []*part {
	if p.nullBranch >= 0 && int(tag) > p.nullBranch {
		tag--
	}
	return p.children[tag : tag+1]
}

func (s *shredder) entries(p *part, data []byte, repetition int) []byte {
	count, data := blockCount(data)
	if count == 0 {
		s.absent(p, repetition, p.definition)
	}
	for ; count != 0; count, data = blockCount(data) {
		for range count {
			data, repetition = s.shred(p.children, data, repetition), p.repetition
		}
	}
	return data
}

// blockCount reads the head of a block of a list or a map.
func blockCount(data []byte) (int64, []byte) {
	count, data := long(data)
	if count < 0 { // the block's size follows
		_, data = long(data)
	}
	return max(count, -count), data
}

func (s *shredder) absent(p *part, repetition, definition int) {
	for column := p.first; column < p.end; column++ {
		s.columns[column] = append(s.columns[column], parquet.NullValue().Level(repetition, definition, column))
	}
}

func (s *shredder) decimal(p *part, data []byte) (parquet.Value, []byte) {
	number, data := p.unscaled(data)
	start := len(s.decimals)
	s.decimals, _ = p.decimal.append(s.decimals, number)
	return parquet.FixedLenByteArrayValue(s.decimals[start:]), data
}

func (p *part) unscaled(data []byte) (number, rest []byte) {
	if p.size > 0 {
		return data[:p.size], data[p.size:]
	}
	size, data := long(data)
	return data[:size], data[size:]
}
