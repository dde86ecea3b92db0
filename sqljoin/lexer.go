package sqljoin

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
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

var (
	ignored  = regexp.MustCompile(`^(?:\s+|--.*|(?s:/\*.*?(?:\*/|$)))*`)
	patterns = []struct {
		kind tokenKind
		*regexp.Regexp
	}{
		{blobToken, regexp.MustCompile(`^[xX]'[^']*'`)},
		{wordToken, regexp.MustCompile(`^[A-Za-z_[:^ascii:]][\w$[:^ascii:]]*`)},
		{keyToken, regexp.MustCompile(`^\['(?:[^']|'')*'\]`)},
		{nameToken, regexp.MustCompile("^(?:\"(?:[^\"]|\"\")*\"|`(?:[^`]|``)*`|\\[[^\\]]*\\])")},
		{stringToken, regexp.MustCompile(`^'(?:[^']|'')*'`)},
		{numberToken, regexp.MustCompile(`^(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\w*`)},
		{symbolToken, regexp.MustCompile(`^(?:->>|->|\|\||<<|>>|<=|>=|<>|==|!=|[-+*/%&|~<>=(),.;])`)},
	}
	listIndex = regexp.MustCompile(`^\[\s*-?\d+\s*\]$`)
)

func lex(sql string) (tokens []token, err error) {
	if strings.ContainsAny(sql, "\x00"+private) {
		return nil, errors.New("the query holds a control character")
	}
	for {
		if sql = sql[len(ignored.FindString(sql)):]; sql == "" {
			break
		}
		t, err := lexOne(sql)
		if err != nil {
			return nil, err
		}
		tokens, sql = append(tokens, t), sql[len(t.text):]
	}
	for at(tokens, len(tokens)-1).is(";") {
		tokens = tokens[:len(tokens)-1]
	}
	return tokens, checkNesting(tokens)
}

func lexOne(sql string) (token, error) {
	for _, p := range patterns {
		t := token{kind: p.kind, text: p.FindString(sql)}
		switch t.name = t.text; {
		case t.text == "":
			continue
		case listIndex.MatchString(t.text): // SQLite would take it for an alias, and NiFi counts from 1
			return t, fmt.Errorf("%s is not supported; for the first entry of a list, write RPATH(column, '[0]')", t.text)
		case t.kind == keyToken:
			t.name = unquote(t.text[1 : len(t.text)-1])
		case t.kind == nameToken || t.kind == stringToken:
			t.name = unquote(t.text)
		}
		return t, nil
	}
	if strings.IndexByte("'\"`[", sql[0]) >= 0 {
		return token{}, fmt.Errorf("a %c is never closed", sql[0])
	}
	return token{}, fmt.Errorf("unexpected %q: a query has no parameters or attributes", sql[0])
}

func unquote(text string) string {
	mark := text[len(text)-1:]
	return strings.ReplaceAll(text[1:len(text)-1], mark+mark, mark)
}

const maxNesting = 100

func checkNesting(tokens []token) error {
	depth, cases := 0, 0
	for _, t := range tokens {
		if t.isWord("case") {
			cases++
		} else if t.isWord("end") && cases > 0 {
			cases--
		}
		if t.is(";") {
			return errors.New("the query must be one statement")
		}
		if depth += t.nesting(); depth+cases > maxNesting {
			return fmt.Errorf("the query nests more than %d deep", maxNesting)
		}
	}
	return nil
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
