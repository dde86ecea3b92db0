package protobuf

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"partitioner/record"
)

// An action is what the walker does with the bytes after a tag.
type action uint8

const (
	lookUp action = iota // the rules do not cover the tag
	readVarint
	readFixed32
	readFixed64
	readGroup
	skipGroup
	mismatch
	// The rest have a length.
	readBytes
	readText
	readMessage
	readPacked
)

type rule struct {
	message *message
	field   uint32
	action  action
}

// maxRuleTag keeps the table of a message with a high field number small.
const maxRuleTag = 1 << 11

func (m *message) compileRules() {
	for _, f := range m.fields {
		if end := (int(f.number) + 1) << 3; end <= maxRuleTag {
			m.rules = append(m.rules, make([]rule, end-len(m.rules))...)
			for tag := end - 8; tag < end; tag++ {
				m.rules[tag] = m.ruleFor(uint64(tag))
			}
		}
	}
}

var plainActions = [8]action{
	protowire.VarintType: readVarint, protowire.Fixed32Type: readFixed32, protowire.Fixed64Type: readFixed64,
	protowire.BytesType: readBytes, protowire.StartGroupType: skipGroup,
}

// ruleFor gives the action lookUp for a tag that can start no field.
func (m *message) ruleFor(tag uint64) rule {
	number, wire := protowire.DecodeTag(tag)
	r := rule{field: unknownField, action: plainActions[wire]}
	if !number.IsValid() || r.action == lookUp {
		return rule{}
	}
	rank, declared := slices.BinarySearchFunc(m.fields, number, func(f *field, n protowire.Number) int { return cmp.Compare(f.number, n) })
	if !declared {
		return r
	}
	f := m.fields[rank]
	r.field, r.message = f.id, f.message
	switch {
	case wire == protowire.BytesType && f.packable():
		r.action = readPacked
	case wire != f.wire:
		// Other parsers keep this as an unknown field, which would carry it past a step that removes it.
		r.action = mismatch
	case wire == protowire.StartGroupType:
		r.action = readGroup
	case f.message != nil:
		r.action = readMessage
	case f.checkUTF8:
		r.action = readText
	}
	return r
}

func (f *field) packable() bool {
	return f.repeated && f.wire != protowire.BytesType && f.wire != protowire.StartGroupType
}

// A walker passes over the fields of a message, to check them, to put them on the tape, or both.
type walker struct {
	types *types
	tape  []uint32
	depth int
	err   error
}

// A mode is what a walk does.
type mode uint8

const (
	check mode = 1 << iota // the message and all that is nested in it
	index                  // its own fields only
)

const (
	failed    = -1
	truncated = "the data ends in the middle of a field"
)

func (w *walker) fail(at int, cause string) int {
	w.err = fmt.Errorf("invalid Protobuf at byte %d: %s", at, cause)
	return failed
}

// walk passes over the fields in data[i:], and returns len(data) or failed.
func (w *walker) walk(m *message, data []byte, i int, mode mode) int {
	if w.depth++; w.depth > record.MaxDepth {
		return w.fail(i, fmt.Sprintf("it nests more than %d levels deep", record.MaxDepth))
	}
	for uint(i) < uint(len(data)) {
		start, tag := i, uint64(data[i])
		if i++; tag >= 0x80 {
			if tag, i = varintAt(data, start); i == failed {
				return w.fail(start, truncated)
			}
		}
		var r rule
		if tag < uint64(len(m.rules)) && m.rules[tag].action != lookUp {
			r = m.rules[tag]
		} else {
			r = m.ruleFor(tag)
		}
		body := i
		switch {
		case r.action >= readBytes:
			var size uint64
			if uint(i) < uint(len(data)) && data[i] < 0x80 {
				size, body = uint64(data[i]), i+1
			} else {
				size, body = varintAt(data, i)
			}
			if body == failed || size > uint64(len(data)-body) {
				return w.fail(start, truncated)
			}
			switch i = body + int(size); {
			case mode&check == 0:
			case r.action == readText:
				if !isShortASCII(data, body, i) && !utf8.Valid(data[body:i]) {
					return w.fail(start, "the string "+w.types.fields[r.field].name+" is not UTF-8")
				}
			case r.action == readMessage:
				if w.walk(r.message, data[:i], body, check) == failed {
					return failed
				}
			case r.action == readPacked:
				if !isPacked(data[body:i], w.types.fields[r.field].wire) {
					return w.fail(start, "the packed field "+w.types.fields[r.field].name+" does not hold whole numbers")
				}
			}
		case r.action == readVarint:
			if _, i = varintAt(data, i); i == failed {
				return w.fail(start, "a number is incomplete or too large")
			}
		case r.action == readFixed64:
			i += 8
		case r.action == readFixed32:
			i += 4
		default:
			if i = w.rare(r, tag, data, start, body, mode); i == failed {
				return failed
			}
			continue
		}
		if i > len(data) {
			return w.fail(start, truncated)
		}
		if mode&index != 0 {
			w.tape = append(w.tape, r.field, uint32(start), uint32(body), uint32(i), 0)
		}
	}
	w.depth--
	return i
}

// rare handles a group, or a tag that is wrong. A group's entry ends before its closing tag.
func (w *walker) rare(r rule, tag uint64, data []byte, start, body int, mode mode) int {
	switch r.action {
	case lookUp:
		return w.fail(start, "no field can start with this byte")
	case mismatch:
		f := w.types.fields[r.field]
		return w.fail(start, fmt.Sprintf("the field %s is not encoded as its type, %v, is: was the record written with another schema?", f.name, f.kind))
	}
	number, _ := protowire.DecodeTag(tag)
	content, size := protowire.ConsumeGroup(number, data[body:])
	if size < 0 {
		return w.fail(start, "a group is malformed or never closed")
	}
	end := body + size
	if r.action == readGroup {
		end = body + len(content)
		if mode&check != 0 && w.walk(r.message, data[:end], body, check) == failed {
			return failed
		}
	}
	if mode&index != 0 {
		w.tape = append(w.tape, r.field, uint32(start), uint32(body), uint32(end), 0)
	}
	return body + size
}

// varintAt returns the number at i and its end, which is failed if there is none.
// Unlike protowire's, it is small enough to be inlined.
func varintAt(data []byte, i int) (n uint64, end int) {
	for shift := uint(0); uint(i) < uint(len(data)); shift += 7 {
		b := data[i]
		if i++; shift == 63 && b > 1 {
			break
		}
		if n |= uint64(b&0x7f) << (shift & 63); b < 0x80 {
			return n, i
		}
	}
	return 0, failed
}

// isShortASCII settles most strings with a load or two. It may say no to any string.
func isShortASCII(data []byte, from, to int) bool {
	if to < 8 || to-from > 16 {
		return false
	}
	// The word that ends with the string, less the bytes before it.
	word := binary.LittleEndian.Uint64(data[to-8:])
	if size := uint(to - from); size < 8 {
		word >>= 64 - 8*size
	} else {
		word |= binary.LittleEndian.Uint64(data[from:])
	}
	return word&0x8080808080808080 == 0
}

func isPacked(content []byte, wire protowire.Type) bool {
	switch wire {
	case protowire.Fixed32Type:
		return len(content)%4 == 0
	case protowire.Fixed64Type:
		return len(content)%8 == 0
	}
	i := 0
	for i != failed && i < len(content) {
		_, i = varintAt(content, i)
	}
	return i != failed
}
