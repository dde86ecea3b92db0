package recordpath

import (
	"regexp"
	"strconv"
	"strings"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	symbolToken
	nameToken
	stringToken
	numberToken
)

type token struct {
	kind tokenKind
	text string // without quotes and escapes, for a string
	at   int
}

func (t token) is(symbol string) bool { return t.kind == symbolToken && t.text == symbol }

func (t token) String() string {
	switch t.kind {
	case endToken:
		return "the end of the expression"
	case stringToken:
		return "the text '" + t.text + "'"
	default:
		return strconv.Quote(t.text)
	}
}

const (
	spaces   = " \t\r\n\f"
	nameEnds = spaces + `/[]*"',=?<>()`
)

// Longer symbols come before their prefixes.
var symbols = []string{"//", "..", "<=", ">=", "!=", "/", "[", "]", "(", ")", ",", "*", ".", "=", "<", ">", "?", "-"}

var numberPrefix = regexp.MustCompile(`^-?\d+(\.\d+([eE][-+]?\d+)?)?`)

// lex splits the expression into tokens, the last of which is an endToken.
func lex(p *Path) ([]token, error) {
	var tokens []token
	for at := 0; ; {
		rest := strings.TrimLeft(p.source[at:], spaces)
		at = len(p.source) - len(rest)
		if rest == "" {
			return append(tokens, token{at: at}), nil
		}
		t, size := lexBare(rest)
		if rest[0] == '\'' || rest[0] == '"' {
			var err error
			if t, size, err = lexString(p, at); err != nil {
				return nil, err
			}
		}
		t.at = at
		tokens = append(tokens, t)
		at += size
	}
}

func lexBare(rest string) (token, int) {
	if number := numberPrefix.FindString(rest); number != "" {
		return token{kind: numberToken, text: number}, len(number)
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(rest, symbol) {
			return token{kind: symbolToken, text: symbol}, len(symbol)
		}
	}
	size := strings.IndexAny(rest, nameEnds)
	if size < 0 {
		size = len(rest)
	} else if size > 0 && strings.HasPrefix(rest[size-1:], "!=") {
		size-- // a name may end in "!", but nobody means that by /a!=1
	}
	return token{kind: nameToken, text: rest[:size]}, size
}

var escapes = map[byte]string{'n': "\n", 'r': "\r", 't': "\t", '\'': "'", '"': `"`}

// lexString keeps every backslash that it does not know, and both of a pair, so that a regex reads as written.
func lexString(p *Path, at int) (token, int, error) {
	rest := p.source[at:]
	var text strings.Builder
	for i := 1; i < len(rest); i++ {
		switch c := rest[i]; {
		case c == rest[0]:
			return token{kind: stringToken, text: text.String()}, i + 1, nil
		case c == '\t' || c == '\r' || c == '\n':
			return token{}, 0, p.errorAt(at+i, `quoted text cannot hold a tab or line break; write \t, \r or \n`)
		case c == '\\' && i+1 < len(rest):
			i++
			if plain, ok := escapes[rest[i]]; ok {
				text.WriteString(plain)
			} else {
				text.WriteString(rest[i-1 : i+1])
			}
		default:
			text.WriteByte(c)
		}
	}
	return token{}, 0, p.errorAt(at, "this quote is never closed; add %c", rest[0])
}
