package json

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"partitioner/record"
)

const (
	everyByte = 0x0101010101010101
	topBits   = 0x80 * everyByte
)

// notPlain sets the top bit of the first quote, backslash, control character or byte beyond ASCII, and of none before it.
// A subtraction sets that bit by going below zero. Flipping bit 1 puts the quote just below the space.
func notPlain(w uint64) uint64 {
	return (w | (w ^ 2*everyByte - 0x21*everyByte) | (w ^ '\\'*everyByte - everyByte)) & topBits
}

// skipPlain passes over ASCII that needs no escape, eight bytes at a time. It
// stops at anything else, or when fewer than eight are left.
func skipPlain(data []byte, i int) int {
	for ; i+8 <= len(data); i += 8 {
		if stops := notPlain(binary.LittleEndian.Uint64(data[i : i+8 : i+8])); stops != 0 {
			return i + bits.TrailingZeros64(stops)>>3
		}
	}
	return i
}

// plainEnd returns the offset of the first quote, backslash, control character
// or byte beyond ASCII from i on, or else len(data).
func plainEnd(data []byte, i int) int {
	i = skipPlain(data, i)
	for i < len(data) && data[i] >= ' ' && data[i] < utf8.RuneSelf && data[i] != '"' && data[i] != '\\' {
		i++
	}
	return i
}

// skipRunes passes over valid UTF-8 that is beyond ASCII.
func skipRunes(data []byte, i int) int {
	for {
		lead := peek(data, i)
		if lead >= 0xc2 && lead <= 0xdf && !utf8.RuneStart(peek(data, i+1)) {
			i += 2
		} else if _, size := utf8.DecodeRune(data[i:]); size > 1 {
			i += size
		} else {
			return i
		}
	}
}

// The letters that may follow a backslash, and what they stand for.
const (
	escapeLetters = `"\bfnrt/`
	escapeValues  = "\"\\\b\f\n\r\t/"
)

// restOfString reads on from the middle of a string to past its closing quote.
func (p *parser) restOfString(i int) (end int, token uint32) {
	data := p.data
	for token = plainToken; ; {
		switch c := peek(data, i); {
		case c == '"':
			return i + 1, token
		case c == '\\':
			_, size := readEscape(data[i:])
			if size == 0 {
				return p.fail(i, "a string has an invalid escape"), 0
			}
			i, token = i+size, escapedToken
		case c < ' ':
			return p.fail(i, "a string has a line break or control character that is not escaped"), 0
		case c < utf8.RuneSelf:
			i = plainEnd(data, i)
		default:
			if i = skipRunes(data, i); peek(data, i) >= utf8.RuneSelf {
				return p.fail(i, "a string is not UTF-8"), 0
			}
		}
	}
}

// readEscape reads the escape that b starts with. Its size is 0 if it is invalid,
// as half of a surrogate pair is.
func readEscape(b []byte) (r rune, size int) {
	if i := strings.IndexByte(escapeLetters, peek(b, 1)); i >= 0 {
		return rune(escapeValues[i]), 2
	}
	if r = readCodeUnit(b); r < 0 {
		return 0, 0
	}
	if !utf16.IsSurrogate(r) {
		return r, codeUnitSize
	}
	if r = utf16.DecodeRune(r, readCodeUnit(b[codeUnitSize:])); r == utf8.RuneError {
		return 0, 0
	}
	return r, 2 * codeUnitSize
}

const codeUnitSize = len(`\u0000`)

// readCodeUnit returns -1 unless b starts with \u and four hex digits.
func readCodeUnit(b []byte) (r rune) {
	if len(b) < codeUnitSize || b[0] != '\\' || b[1] != 'u' {
		return -1
	}
	for _, c := range b[2:codeUnitSize] {
		switch digit, letter := c-'0', (c|0x20)-'a'; {
		case digit <= 9:
			r = r<<4 | rune(digit)
		case letter <= 5:
			r = r<<4 | rune(10+letter)
		default:
			return -1
		}
	}
	return r
}

func appendUnescaped(dst, content []byte) []byte {
	for {
		i := bytes.IndexByte(content, '\\')
		if i < 0 {
			return append(dst, content...)
		}
		r, size := readEscape(content[i:])
		dst = utf8.AppendRune(append(dst, content[:i]...), r)
		content = content[i+size:]
	}
}

// AppendString appends s as a JSON string, with U+FFFD for each byte that is not UTF-8.
func AppendString(dst []byte, s string) []byte {
	dst, _ = appendString(dst, s)
	return dst
}

// appendString also reports whether s was UTF-8.
func appendString(dst []byte, s string) (_ []byte, valid bool) {
	const hexDigits = "0123456789abcdef"
	b := record.StringValue(s).Bytes()
	dst, valid = append(dst, '"'), true
	copied := 0
	for i := plainEnd(b, 0); i < len(b); i = plainEnd(b, i) {
		c := b[i]
		if c >= utf8.RuneSelf {
			if end := skipRunes(b, i); end > i {
				i = end
				continue
			}
		}
		dst = append(dst, b[copied:i]...)
		if letter := strings.IndexByte(escapeValues, c); letter >= 0 {
			dst = append(dst, '\\', escapeLetters[letter])
		} else if c < ' ' {
			dst = append(dst, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&0xf])
		} else {
			dst, valid = utf8.AppendRune(dst, utf8.RuneError), false
		}
		i++
		copied = i
	}
	return append(append(dst, b[copied:]...), '"'), valid
}

// appendWithoutSpace appends valid JSON text, less the white space between its tokens.
func appendWithoutSpace(dst, text []byte) []byte {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
			dst = append(dst, c, text[i])
		case quoted || !isSpace(c):
			quoted = quoted != (c == '"')
			dst = append(dst, c)
		}
	}
	return dst
}
