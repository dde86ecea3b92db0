package format

import (
	"encoding/binary"
	"fmt"
	"unicode/utf8"
)

// check reads one value for each of the parts, and returns the data after them. It refuses
// what Avro lets pass, and what would make Parquet's readers refuse the whole file.
func check(parts []*part, data []byte) (_ []byte, err error) {
	for _, p := range parts {
		var n int64
		switch p.op {
		case opNull:
		case opInt32, opInt64, opEnum:
			_, data = long(data)
		case opBool:
			data = data[1:]
		case opFloat:
			data = data[4:]
		case opDouble:
			data = data[8:]
		case opFixed:
			data = data[p.size:]
		case opString, opBytes:
			n, data = long(data)
			if p.op == opString && !startsWithASCII(data, int(n)) && !utf8.Valid(data[:n]) {
				return nil, fmt.Errorf("%s is not UTF-8, as a string in Parquet must be", p.name)
			}
			data = data[n:]
		case opDecimal:
			data, err = checkDecimal(p, data)
		case opRecord:
			data, err = check(p.children, data)
		case opList:
			data, err = checkEntries(p, data)
		case opUnion:
			if n, data = long(data); int(n) != p.nullBranch {
				data, err = check(p.branch(n), data)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return data, nil
}

// startsWithASCII is quick for short strings, by reading past their end. It may say no wrongly.
func startsWithASCII(data []byte, size int) bool {
	const topBits = 0x8080808080808080
	for ; size > 0; size, data = size-8, data[8:] {
		if len(data) < 8 || binary.LittleEndian.Uint64(data)&(topBits>>(8*max(8-size, 0))) != 0 {
			return false
		}
	}
	return true
}

func checkDecimal(p *part, data []byte) ([]byte, error) {
	var room [32]byte
	number, data := p.unscaled(data)
	if _, fits := p.decimal.append(room[:0], number); !fits {
		return nil, fmt.Errorf("%s has more digits than its type allows", p.name)
	}
	return data, nil
}

func checkEntries(p *part, data []byte) (_ []byte, err error) {
	for count, data := blockCount(data); ; count, data = blockCount(data) {
		if count == 0 {
			return data, nil
		}
		for range count {
			if data, err = check(p.children, data); err != nil {
				return nil, err
			}
		}
	}
}
