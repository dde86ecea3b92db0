package json

import (
	"bytes"
	"fmt"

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
	p.document(p.recall())
	d.Tape = p.tape
	if p.cause != "" {
		return record.Value{}, &SyntaxError{Offset: p.offset, Cause: p.cause}
	}
	return valueAt(d, rootPosition), nil
}

// A parser's methods take the offset at which something starts, and return
// the one at which it ends, or failed.
type parser struct {
	doc    *record.Document
	data   []byte
	tape   tape
	memory *memory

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

// unexpected names the usual slips of files that people write.
func (p *parser) unexpected(i int, expected string) int {
	before := bytes.TrimSpace(p.data[:min(i, len(p.data))])
	switch c := peek(p.data, i); {
	case c == '/' || c == '#':
		return p.fail(i, "JSON has no comments")
	case (c == '}' || c == ']') && bytes.HasSuffix(before, []byte(",")):
		return p.fail(i, "a comma comes before the closing bracket")
	case c == 'N' && bytes.HasPrefix(p.data[i:], []byte("NaN")), c == 'I' && bytes.HasPrefix(p.data[i:], []byte("Infinity")):
		return p.fail(i, "JSON has no NaN or Infinity: quote it, or write null")
	case c >= 0xfe: // as the byte-order mark of UTF-16 starts
		return p.fail(i, "it is not UTF-8")
	default:
		return p.fail(i, "expected "+expected)
	}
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

func (p *parser) document(within *member) {
	i := 0
	if bytes.HasPrefix(p.data, []byte(byteOrderMark)) {
		i = len(byteOrderMark)
	}
	if i = p.skipSpace(i); i == len(p.data) {
		p.offset, p.cause = i, "it is empty"
		return
	}
	if i = p.value(i, 0, within); i == failed {
		return
	}
	for isSpace(peek(p.data, i)) {
		i++
	}
	if i < len(p.data) {
		p.fail(i, "more follows the first value")
	}
}

func (p *parser) value(i int, mark uint32, within *member) int {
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
		return p.object(i, mark, within)
	case '[':
		return p.array(i, mark, within)
	case 'n':
		end, token = p.word(i, "null"), nullToken
	case 't':
		end, token = p.word(i, "true"), trueToken
	case 'f':
		end, token = p.word(i, "false"), falseToken
	case ' ', '\n', '\t', '\r':
		return p.value(p.skipSpace(i), mark, within)
	default:
		return p.unexpected(i, "a value")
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
