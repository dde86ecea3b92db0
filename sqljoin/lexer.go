package sqljoin

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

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
