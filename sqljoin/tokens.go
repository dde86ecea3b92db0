package sqljoin

import (
	"iter"
	"slices"
)

type tokenKind uint8

const (
	symbolToken tokenKind = iota
	wordToken             // a keyword or a bare name
	nameToken             // a name in quotes
	stringToken
	numberToken
	blobToken
	keyToken // ['name'] straight after a column
	// Made by rewriting:
	tableToken  // original or enrichment, where a table is read
	columnToken // a qualified column, or a reach
)

type token struct {
	kind tokenKind
	text string // as SQLite is to read it
	name string // without quotes
	side side   // tableToken, columnToken

	before, after string // more text, around it
}

func (t token) is(symbols ...string) bool {
	return t.kind == symbolToken && slices.Contains(symbols, t.text)
}

func (t token) isWord(words ...string) bool {
	return t.kind == wordToken && slices.Contains(words, fold(t.text))
}

func (t token) isName() bool { return t.kind == wordToken || t.kind == nameToken }

// at returns a token that is nothing where i is out of range.
func at(tokens []token, i int) token {
	if i < 0 || i >= len(tokens) {
		return token{}
	}
	return tokens[i]
}

func (t token) nesting() int {
	switch {
	case t.is("("):
		return 1
	case t.is(")"):
		return -1
	default:
		return 0
	}
}

// outermost yields the tokens that are not inside parentheses or CASE.
func outermost(tokens []token) iter.Seq2[int, token] {
	return func(yield func(int, token) bool) {
		depth, cases := 0, 0
		for i, t := range tokens {
			if depth+cases == 0 && !yield(i, t) {
				return
			}
			switch {
			case t.isWord("case"):
				cases++
			case t.isWord("end") && cases > 0:
				cases--
			default:
				depth += t.nesting()
			}
		}
	}
}

// find returns the index of the first outermost token that passes, or len(tokens).
func find(tokens []token, test func(token) bool) int {
	for i, t := range outermost(tokens) {
		if test(t) {
			return i
		}
	}
	return len(tokens)
}

func findWord(tokens []token, words ...string) int {
	return find(tokens, func(t token) bool { return t.isWord(words...) })
}

// split cuts tokens at each outermost one of the symbols.
func split(tokens []token, symbols ...string) (parts [][]token) {
	from := 0
	for i, t := range outermost(tokens) {
		if t.is(symbols...) {
			parts, from = append(parts, tokens[from:i]), i+1
		}
	}
	return append(parts, tokens[from:])
}

// inside returns what is between the parenthesis that starts tokens and its partner.
func inside(tokens []token) []token {
	return tokens[1 : 1+find(tokens[1:], func(t token) bool { return t.is(")") })]
}

// sqlText makes a token of text that needs no more rewriting.
func sqlText(text string) token { return token{kind: symbolToken, text: text} }

func word(text string) token { return token{kind: wordToken, text: text, name: text} }
