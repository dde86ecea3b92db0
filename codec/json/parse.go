package json

import (
	"bytes"
	"fmt"

	"partitioner/internal/nametable"
	"partitioner/record"
)

// A SyntaxError says where a text stops being JSON, and why. It never quotes the text.
type SyntaxError struct {
	Offset int // in bytes, from 0
	Cause  string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("invalid JSON at byte %d: %s", e.Offset, e.Cause)
}

const byteOrderMark = "\uFEFF"

// Parse validates data, which must hold one JSON value, and returns that value,
// which borrows data and arena.
//
// Objects are Records. Whole numbers are Int if they fit and otherwise Decimal.
// Other numbers are Doubles that keep their text.
func Parse(arena *record.Arena, data []byte) (record.Value, error) {
	return ParseToDepth(arena, data, record.MaxDepth)
}

// ParseToDepth is Parse with another limit, for a text that is no record, such as a schema.
func ParseToDepth(arena *record.Arena, data []byte, maxDepth int) (record.Value, error) {
	if len(data) > record.MaxSize {
		return record.Value{}, fmt.Errorf("the JSON has %d bytes, and the limit is %d", len(data), record.MaxSize)
	}
	d := arena.Document(reader{}, data)
	p := parser{doc: d, data: data, tape: append(d.Tape, 0), maxDepth: maxDepth}
	p.document()
	d.Tape = p.tape
	if p.cause != "" {
		return record.Value{}, &SyntaxError{Offset: p.offset, Cause: p.cause}
	}
	return valueAt(d, rootPosition), nil
}

// A parser's methods take the offset at which something starts, and return
// the one at which it ends, or failed.
type parser struct {
	doc  *record.Document
	data []byte
	tape tape

	depth, maxDepth int

	offset int
	cause  string
}

const failed = -1

func (p *parser) fail(i int, cause string) int {
	if i >= len(p.data) {
		i, cause = len(p.data), "it ends before the value is complete"
	}
	p.offset, p.cause = i, cause
	return failed
}

func (p *parser) tooDeep(i int) int {
	return p.fail(i, fmt.Sprintf("it nests more than %d levels deep", p.maxDepth))
}

// peek returns 0, which no token has, past the end.
func peek(data []byte, i int) byte {
	if uint(i) < uint(len(data)) {
		return data[i]
	}
	return 0
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

func (p *parser) skipSpace(i int) int {
	for isSpace(peek(p.data, i)) {
		p.tape[0] = 1
		i++
	}
	return i
}

func (p *parser) document() {
	i := 0
	if bytes.HasPrefix(p.data, []byte(byteOrderMark)) {
		i = len(byteOrderMark)
	}
	if i = p.skipSpace(i); i == len(p.data) {
		p.offset, p.cause = i, "it is empty"
		return
	}
	if i = p.value(i, 0); i == failed {
		return
	}
	for isSpace(peek(p.data, i)) {
		i++
	}
	if i < len(p.data) {
		p.fail(i, "more follows the first value")
	}
}

func (p *parser) value(i int, mark uint32) int {
	var end int
	var token uint32
	switch peek(p.data, i) {
	case '"':
		if end, token = skipPlain(p.data, i+1), plainToken; peek(p.data, end) == '"' {
			end++
		} else {
			end, token = p.restOfString(end)
		}
	case '-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
		end, token = p.number(i)
	case '{':
		return p.object(i, mark)
	case '[':
		return p.array(i, mark)
	case 'n':
		end, token = p.word(i, "null"), nullToken
	case 't':
		end, token = p.word(i, "true"), trueToken
	case 'f':
		end, token = p.word(i, "false"), falseToken
	case ' ', '\n', '\t', '\r':
		return p.value(p.skipSpace(i), mark)
	default:
		return p.fail(i, "expected a value")
	}
	p.tape = append(p.tape, uint32(i)|token|mark, uint32(end))
	return end
}

func (p *parser) word(i int, word string) int {
	if end := i + len(word); end <= len(p.data) && string(p.data[i:end]) == word {
		return end
	}
	return p.fail(i, "expected a value")
}

func digitsEnd(data []byte, i int) int {
	for uint(i) < uint(len(data)) && data[i]-'0' <= 9 {
		i++
	}
	return i
}

func (p *parser) number(i int) (end int, token uint32) {
	data := p.data
	if data[i] == '-' {
		i++
	}
	switch end = digitsEnd(data, i); {
	case end == i:
		return p.fail(i, noDigit), 0
	case end > i+1 && data[i] == '0':
		return p.fail(i, "a number has a leading zero"), 0
	}
	return p.restOfNumber(end)
}

const noDigit = "expected a digit"

// restOfNumber reads the fraction and the exponent, if there are any.
func (p *parser) restOfNumber(i int) (end int, token uint32) {
	data := p.data
	end, token = i, integerToken
	if peek(data, i) == '.' {
		if end, token = digitsEnd(data, i+1), fractionToken; end == i+1 {
			return p.fail(end, noDigit), 0
		}
	}
	if peek(data, end)|0x20 == 'e' {
		if i = end + 1; peek(data, i) == '+' || peek(data, i) == '-' {
			i++
		}
		if end, token = digitsEnd(data, i), fractionToken; end == i {
			return p.fail(end, noDigit), 0
		}
	}
	return end, token
}

// open starts a container on the tape and returns its position.
func (p *parser) open(first uint32) uint32 {
	p.depth++
	p.tape = append(p.tape, first, 0, 0, 0)
	return uint32(len(p.tape) - containerWords)
}

// close ends a container whose closing bracket is at i.
func (p *parser) close(at uint32, i int) int {
	p.depth--
	words, limit := p.tape[at:at+containerWords], uint32(len(p.tape))
	words[1], words[2], words[3] = uint32(i+1), limit, limit
	return i + 1
}

func (p *parser) array(i int, mark uint32) int {
	if p.depth == p.maxDepth {
		return p.tooDeep(i)
	}
	at := p.open(uint32(i) | arrayToken | mark)
	if i = p.skipSpace(i + 1); peek(p.data, i) == ']' {
		return p.close(at, i)
	}
	for ; ; i++ {
		if i = p.value(i, 0); i == failed {
			return failed
		}
		if peek(p.data, i) == ',' {
			continue
		}
		if i = p.skipSpace(i); peek(p.data, i) == ']' {
			return p.close(at, i)
		}
		if peek(p.data, i) != ',' {
			return p.fail(i, `expected "," or "]"`)
		}
	}
}

const (
	// maxScanned is how many names are searched one by one. Beyond it, an object gets a hash table.
	maxScanned   = 24
	repeatedName = "an object has the same name twice"
)

func (p *parser) object(i int, mark uint32) int {
	if p.depth == p.maxDepth {
		return p.tooDeep(i)
	}
	data := p.data
	at := p.open(uint32(i) | objectToken | mark)
	if i = p.skipSpace(i + 1); peek(data, i) == '}' {
		return p.close(at, i)
	}
	var seen uint64 // a bit for each name so far, so that few names need comparing
	hashed := false
	for count := 1; ; count, i = count+1, i+1 {
		if peek(data, i) != '"' {
			if i = p.skipSpace(i); peek(data, i) != '"' {
				return p.fail(i, "expected a name in double quotes")
			}
		}
		end, token := skipPlain(data, i+1), uint32(plainToken)
		if peek(data, end) == '"' {
			end++
		} else if end, token = p.restOfString(end); end == failed {
			return failed
		}
		hashed = hashed || token == escapedToken || count > maxScanned
		bit := uint64(1) << ((uint(end-i)*11 + uint(data[i+1])*5 + uint(data[end-2])) % 64)
		if seen&bit != 0 && !hashed &&
			p.tape.findName(data, at+containerWords, uint32(len(p.tape)), record.Borrow(data[i+1:end-1])) != 0 {
			return p.fail(i, repeatedName)
		}
		seen |= bit
		name := uint32(i) | token

		if i = end; peek(data, i) != ':' {
			if i = p.skipSpace(i); peek(data, i) != ':' {
				return p.fail(i, `expected ":"`)
			}
		}
		// Most values are plain strings and whole numbers, for which a call would be half the cost.
		i++
		stop := 0
		if c := peek(data, i); c == '"' {
			if token, stop = plainToken, skipPlain(data, i+1)+1; peek(data, stop-1) != '"' {
				stop, token = p.restOfString(stop - 1)
			}
		} else if c-'1' < 9 {
			if token, stop = integerToken, digitsEnd(data, i+1); peek(data, stop) != ',' {
				stop, token = p.restOfNumber(stop)
			}
		}
		if stop != 0 {
			p.tape, i = append(p.tape, name, uint32(end), uint32(i)|token|memberMark, uint32(stop)), stop
		} else {
			p.tape = append(p.tape, name, uint32(end))
			i = p.value(i, memberMark)
		}
		if i == failed {
			return failed
		}
		if peek(data, i) == ',' {
			continue
		}
		if i = p.skipSpace(i); peek(data, i) == '}' {
			end := p.close(at, i)
			if hashed && !p.hashNames(at, count) {
				return failed
			}
			return end
		}
		if peek(data, i) != ',' {
			return p.fail(i, `expected "," or "}"`)
		}
	}
}

// hashNames gives the object that has just closed its table, and reports whether its names all differ.
func (p *parser) hashNames(object uint32, count int) bool {
	first, limit := p.tape.children(object)
	p.tape = nametable.Append(p.tape, count)
	p.tape[object+3] = uint32(len(p.tape))
	p.doc.Tape = p.tape
	table := p.tape.table(object)
	for at := first; at < limit; at = p.tape.after(at + scalarWords) {
		place := slot(p.doc, table, text(p.doc, at))
		if *place != 0 {
			p.fail(int(p.tape.start(at)), repeatedName)
			return false
		}
		*place = at
	}
	return true
}
