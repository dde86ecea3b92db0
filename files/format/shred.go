package format

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
)

// A shredder takes Avro rows apart into Parquet's columns. The rows came from
// an encoder, so they are well formed. The values borrow from them.
type shredder struct {
	// columns is nil to only check a row, for what Avro lets pass and Parquet's readers do not.
	columns  [][]parquet.Value
	decimals []byte
	err      error
}

func long(data []byte) (int64, []byte) {
	if b := data[0]; b < 0x80 {
		return int64(b>>1) ^ -int64(b&1), data[1:]
	}
	n, size := binary.Varint(data)
	return n, data[size:]
}

func sized(data []byte) (content, rest []byte) {
	size, data := long(data)
	return data[:size], data[size:]
}

// shred reads one value for each of the parts, and returns the data after them.
func (s *shredder) shred(parts []*part, data []byte, repetition int) []byte {
	for _, p := range parts {
		var v parquet.Value
		var n int64
		var content []byte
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
			content, data = sized(data)
			if s.columns == nil && p.op == opString && !utf8.Valid(content) {
				s.err = fmt.Errorf("%s is not UTF-8, as a string in Parquet must be", p.name)
			}
			v = parquet.ByteArrayValue(content)
		case opFixed:
			v, data = parquet.FixedLenByteArrayValue(data[:p.size]), data[p.size:]
		case opEnum:
			n, data = long(data)
			v = parquet.ByteArrayValue(p.symbols[n])
		case opDecimal:
			v, data = s.decimal(p, data)
		default:
			data = s.group(p, data, repetition)
			continue
		}
		if s.columns != nil {
			s.columns[p.first] = append(s.columns[p.first], v.Level(repetition, p.definition, p.first))
		}
	}
	return data
}

func (s *shredder) group(p *part, data []byte, repetition int) []byte {
	if p.op == opRecord {
		return s.shred(p.children, data, repetition)
	}
	n, data := long(data)
	switch {
	case p.op == opList && n == 0, p.op != opList && int(n) == p.nullBranch:
		s.absent(p, repetition, p.definition)
		return data
	case p.op == opList:
		return s.entries(p, n, data, repetition)
	case p.op == opNullable:
		return s.shred(p.children, data, repetition)
	}
	if p.nullBranch >= 0 && int(n) > p.nullBranch {
		n--
	}
	for i, member := range p.children {
		if i != int(n) {
			s.absent(member, repetition, p.definition+1)
		}
	}
	return s.shred(p.children[n:n+1], data, repetition)
}

// entries reads the blocks of a list or a map, of which the first has count entries.
func (s *shredder) entries(p *part, count int64, data []byte, repetition int) []byte {
	for ; count != 0; count, data = long(data) {
		if count < 0 { // the block's size follows
			count = -count
			_, data = long(data)
		}
		for range count {
			data, repetition = s.shred(p.children, data, repetition), p.repetition
		}
	}
	return data
}

func (s *shredder) absent(p *part, repetition, definition int) {
	if s.columns == nil {
		return
	}
	for column := p.first; column < p.end; column++ {
		s.columns[column] = append(s.columns[column], parquet.NullValue().Level(repetition, definition, column))
	}
}

func (s *shredder) decimal(p *part, data []byte) (parquet.Value, []byte) {
	var content []byte
	if p.size > 0 {
		content, data = data[:p.size], data[p.size:]
	} else {
		content, data = sized(data)
	}
	if s.columns == nil {
		var room [32]byte
		if _, fits := p.decimal.append(room[:0], content); !fits {
			s.err = fmt.Errorf("%s has more digits than its type allows", p.name)
		}
		return parquet.Value{}, data
	}
	start := len(s.decimals)
	s.decimals, _ = p.decimal.append(s.decimals, content)
	return parquet.FixedLenByteArrayValue(s.decimals[start:]), data
}

// A decimalRange is the unscaled values of some precision, in two's complement of the fewest bytes that hold them all.
type decimalRange struct{ lowest, highest []byte }

func newDecimalRange(precision int) decimalRange {
	one := big.NewInt(1)
	highest := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(precision)), nil)
	size := highest.Sub(highest, one).BitLen()/8 + 1
	lowest := new(big.Int).Lsh(one, uint(8*size))
	return decimalRange{lowest.Sub(lowest, highest).FillBytes(make([]byte, size)), highest.FillBytes(make([]byte, size))}
}

// append appends a number of any length at the range's own, and reports whether it is in the range.
func (r decimalRange) append(dst, number []byte) ([]byte, bool) {
	var sign byte
	if len(number) > 0 && number[0] >= 0x80 {
		sign = 0xff
	}
	for len(number) > len(r.highest) && number[0] == sign {
		number = number[1:]
	}
	if len(number) > len(r.highest) {
		return dst, false
	}
	start := len(dst)
	for range len(r.highest) - len(number) {
		dst = append(dst, sign)
	}
	dst = append(dst, number...)
	if sign == 0 {
		return dst, bytes.Compare(dst[start:], r.highest) <= 0
	}
	return dst, bytes.Compare(dst[start:], r.lowest) >= 0
}
