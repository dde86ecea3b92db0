package avro

import (
	"encoding/binary"
	"fmt"
	"slices"

	"partitioner/internal/exact"
	"partitioner/internal/nametable"
	"partitioner/record"
)

// A message may hold freeValues, and valuesPerByte more for each of its bytes, up
// to maxValues. Nulls take no bytes, so its size alone would not bound the work.
const (
	freeValues    = 1 << 18
	valuesPerByte = 16
	maxValues     = 1 << 23
)

// A walker validates a message and fills its tape. Its methods take the offset
// at which something starts, and return the one at which it ends, or failed.
type walker struct {
	data   []byte
	tape   tape
	depth  int
	budget int // how many more slots the tape may take

	offset int
	cause  string
}

const (
	failed    = -1
	truncated = "the data ends before the value is complete"
	badNumber = "a number is incomplete or too large for its type"
)

// walk reads the value that data starts with, and returns its size.
func (d *Decoder) walk(data []byte, t tape) (_ tape, size int, err error) {
	w := walker{data: data, budget: min(freeValues+valuesPerByte*len(data), maxValues)}
	const usualTape = 1024
	t = slices.Grow(t, min(4*len(data), usualTape))
	used, size, lastMap := skim(d.firstMove, data, t[:min(cap(t), w.budget*slotWords)])
	if w.tape = t[:used]; size != failed && w.chainedKeysDiffer(lastMap) {
		return w.tape, size, nil
	}
	w.tape = w.tape[:0]
	if size = w.run(d.root, 1, 0); size == failed {
		err = invalid(w.offset, w.cause)
	}
	return w.tape, size, err
}

func invalid(offset int, cause string) error {
	return fmt.Errorf("invalid Avro at byte %d: %s", offset, cause)
}

func (w *walker) fail(i int, cause string) int {
	if i >= len(w.data) && cause == badNumber {
		cause = truncated
	}
	w.offset, w.cause = i, cause
	return failed
}

// readLong returns the number at i and its end, which is failed if there is none.
func readLong(data []byte, i int) (int64, int) {
	var u uint64
	for shift := uint(0); uint(i) < uint(len(data)); shift += 7 {
		b := data[i]
		i++
		if shift == 63 && b > 1 {
			break
		}
		if u |= uint64(b&0x7f) << (shift & 63); b < 0x80 {
			return int64(u>>1) ^ -int64(u&1), i
		}
	}
	return 0, failed
}

// run puts one run on the tape: the members, repeated.
func (w *walker) run(members []*node, repeat, i int) int {
	slots := repeat*len(members) + 1
	if w.budget -= slots; w.budget < 0 {
		return w.fail(i, "it claims more values than a message of its size may hold")
	}
	at := len(w.tape)
	w.tape = slices.Grow(w.tape, slots*slotWords)[:at+slots*slotWords]
	for range repeat {
		for _, member := range members {
			if i = w.value(member, at, i); i == failed {
				return failed
			}
			at += slotWords
		}
	}
	w.tape[at], w.tape[at+1], w.tape[at+2] = uint32(i), 0, 0
	return i
}

// value reads any value, and fills the slot at a position.
func (w *walker) value(n *node, at, start int) int {
	i := start
	if n.wire == wireUnion {
		var branch int64
		if branch, i = readLong(w.data, i); i == failed {
			return w.fail(start, badNumber)
		}
		if uint64(branch) >= uint64(len(n.members)) {
			return w.fail(start, "a union has no such branch")
		}
		n = n.members[branch]
	}
	slot := w.tape[at : at+slotWords : at+slotWords]
	slot[0], slot[labelWord], slot[linkWord] = uint32(start), n.label|uint32(i-start), uint32(len(w.tape))
	if !n.nests {
		if i = w.scalar(n, i); i > len(w.data) {
			return w.fail(start, truncated)
		}
		return i
	}
	if w.depth++; w.depth > record.MaxDepth {
		return w.fail(i, tooDeep)
	}
	if n.wire == wireRecord {
		i = w.run(n.members, 1, i)
	} else {
		i = w.blocks(n, i)
	}
	w.depth--
	return i
}

var tooDeep = fmt.Sprintf("it nests more than %d levels deep", record.MaxDepth)

// scalar may return an end that is beyond the data.
func (w *walker) scalar(n *node, i int) int {
	switch n.wire {
	case wireNull:
		return i
	case wireFloat:
		return i + 4
	case wireDouble:
		return i + 8
	case wireInt, wireLong:
		number, end := readLong(w.data, i)
		if end == failed || n.wire == wireInt && number != int64(int32(number)) {
			return w.fail(i, badNumber)
		}
		return end
	case wireBool:
		if i < len(w.data) && w.data[i] > 1 {
			return w.fail(i, "a boolean is neither 0 nor 1")
		}
		return i + 1
	case wireEnum:
		symbol, end := readLong(w.data, i)
		if end == failed {
			return w.fail(i, badNumber)
		}
		if uint64(symbol) >= uint64(len(n.schema.Symbols)) {
			return w.fail(i, "an enum has no such symbol")
		}
		return end
	case wireUnion, wireUnknown:
		return w.fail(i, "the schema gives this value no Avro type")
	}
	content, _, end := readBinary(n, w.data, i)
	if end == failed {
		return w.fail(i, "a length is negative or beyond the data")
	}
	if n.kind == record.Decimal && len(content) > exact.MaxDecimalBytes {
		return w.fail(i, fmt.Sprintf("a decimal has more than %d bytes", exact.MaxDecimalBytes))
	}
	return end
}

func readBytes(data []byte, i int) (content []byte, end int) {
	size, i := readLong(data, i)
	if i == failed || uint64(size) > uint64(len(data)-i) {
		return nil, failed
	}
	return data[i : i+int(size)], i + int(size)
}

// readBinary reads bytes, a fixed or any sort of decimal.
func readBinary(n *node, data []byte, i int) (content []byte, scale int64, end int) {
	scale = int64(n.schema.Scale)
	switch n.wire {
	case wireFixed:
		if end = i + n.schema.Size; end > len(data) {
			return nil, 0, failed
		}
		content = data[i:end]
	case wireScaledDecimal:
		scale, i = readLong(data, i)
		content, end = readBytes(data, i)
	case wireBigDecimal:
		var outer []byte
		outer, end = readBytes(data, i)
		content, i = readBytes(outer, 0)
		if scale, i = readLong(outer, i); i != len(outer) {
			end = failed
		}
	default:
		content, end = readBytes(data, i)
	}
	if scale != int64(int32(scale)) {
		end = failed
	}
	return content, scale, end
}

// blocks reads an array or a map, as a head and a run for each block.
func (w *walker) blocks(n *node, i int) int {
	head, start, total := len(w.tape), i, 0
	w.tape = append(w.tape, 0, 0, 0)
	for last := head; ; {
		count, items := readLong(w.data, i)
		sized, size := count < 0, int64(0)
		if sized {
			count = -count
			size, items = readLong(w.data, items)
		}
		if items == failed {
			return w.fail(i, badNumber)
		}
		if count == 0 {
			i = items
			break
		}
		first, claimed := len(w.tape), int(min(uint64(count), maxValues))
		if claimed > len(w.data)-items && n.members[0].takesBytes() {
			return w.fail(i, "a block claims more items than there are bytes left")
		}
		w.tape[last+linkWord] = uint32(first)
		if i = w.run(n.members, claimed, items); i == failed {
			return failed
		}
		if sized && size != int64(i-items) {
			return w.fail(items, "a block's stated size is not that of its items")
		}
		last, total = first+claimed*len(n.members)*slotWords, total+claimed
	}
	if n.wire == wireMap && total > 1 && !w.keysDiffer(uint32(head), total) {
		return w.fail(start, "a map has the same key twice")
	}
	return i
}

func (w *walker) chainedKeysDiffer(head uint32) bool {
	for head != 0 {
		earlier, count := w.tape[head], 0
		for at := head + slotWords; w.tape[at+labelWord] != 0; at += entryWords {
			count++
		}
		w.tape[head] = 0
		if differ := count <= maxScanned && w.sizesDiffer(head) || w.keysDiffer(head, count); !differ {
			return false
		}
		head = earlier
	}
	return true
}

// sizesDiffer reports whether the keys of a map in one block have different lengths, as those of a small one often do.
func (w *walker) sizesDiffer(head uint32) bool {
	var seen uint64
	for at := head + slotWords; w.tape[at+labelWord] != 0; at += entryWords {
		first := w.data[w.tape[at]]
		if first >= 0x80 || seen&(1<<(first>>1)) != 0 {
			return false
		}
		seen |= 1 << (first >> 1)
	}
	return true
}

// keysDiffer also gives a large map its hash table. A repeated key is refused
// because the hidden entry could carry a field past a step that removes it.
func (w *walker) keysDiffer(head uint32, count int) bool {
	var table []uint32
	if count > maxScanned {
		w.tape[head] = uint32(len(w.tape) + 1)
		w.tape = nametable.Append(append(w.tape, 0), count)
		w.tape[w.tape[head]-1] = uint32(len(w.tape))
		table = w.tape.table(head)
	}
	t := w.tape
	var seen uint64 // a bit for each key, so that few need a scan
	for at := t.resume(head); at != 0; at = t.resume(at + entryWords) {
		if key := t.key(w.data, at); table == nil {
			bit := uint64(1) << hintOf(key)
			if seen&bit != 0 && t.scanKeys(w.data, head, key) != at {
				return false
			}
			seen |= bit
		} else if slot := t.keySlot(w.data, table, key); *slot == 0 {
			*slot = at
		} else {
			return false
		}
	}
	return true
}

func appendLong(dst []byte, n int64) []byte { return binary.AppendVarint(dst, n) }

func appendString(dst []byte, s string) []byte { return append(appendLong(dst, int64(len(s))), s...) }
