package recordpath

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"partitioner/internal/suggest"
	"partitioner/record"
)

// Limits on an expression, which keep the parser and the evaluator off a deep stack.
const (
	maxLength  = 64 << 10
	maxNesting = 100
)

type parser struct {
	*Path
	tokens []token
	depth  int

	inPredicate bool
	reRooted    bool // inside anchored() or key(), where / is not the record
	relatives   int  // how many paths so far start from the current predicate's value
}

// parse fills in path. With manyPlaces, it treats the whole expression like a predicate, for SelectAt.
func parse(path *Path, manyPlaces bool) (node, error) {
	if len(path.source) > maxLength {
		return nil, path.errorAt(0, "the expression is longer than %d bytes", maxLength)
	}
	if !utf8.ValidString(path.source) {
		return nil, path.errorAt(0, "the expression is not UTF-8 text")
	}
	tokens, err := lex(path)
	if err != nil {
		return nil, err
	}
	p := &parser{Path: path, tokens: tokens, inPredicate: manyPlaces}
	root, err := p.expression()
	if err != nil {
		return nil, err
	}
	if p.peek().kind != endToken {
		return nil, p.unexpected("the end of the expression")
	}
	if _, ok := root.(*literal); ok {
		return nil, p.errorAt(tokens[0].at, `a constant alone is not a RecordPath; a path starts with "/"`)
	}
	p.relative = p.relatives > 0
	return root, nil
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != endToken {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) accept(symbol string) bool {
	found := p.peek().is(symbol)
	if found {
		p.next()
	}
	return found
}

func (p *parser) atWord(word string) bool { return p.peek().kind == nameToken && p.peek().text == word }

// Advice for what people bring from other languages.
var misplaced = map[string]string{
	"&&": "; write and", "AND": "; write and", "||": "; write or", "OR": "; write or",
	"?": "; a filter is written [./qty > 1]", "=": "; equality is one =",
}

func (p *parser) unexpected(want string) error {
	t := p.peek()
	return p.errorAt(t.at, "expected %s, found %s%s", want, t, misplaced[t.text])
}

func (p *parser) closing(open token, symbol string) error {
	switch {
	case p.accept(symbol):
		return nil
	case p.peek().kind == endToken:
		return p.errorAt(open.at, "%s is never closed; add %q", open, symbol)
	default:
		return p.unexpected(strconv.Quote(symbol))
	}
}

// nested parses something that is inside brackets of any kind.
func (p *parser) nested(inner func() (node, error)) (node, error) {
	if p.depth++; p.depth > maxNesting {
		return nil, p.errorAt(p.peek().at, "the expression nests more than %d deep", maxNesting)
	}
	defer func() { p.depth-- }()
	return inner()
}

func (p *parser) expression() (node, error) {
	n, err := p.alternatives()
	if g, ok := n.(*group); ok {
		if _, ok := g.node.(*logical); !ok {
			return nil, p.errorAt(g.at, `parentheses only group conditions that are joined by "and" or "or"`)
		}
		return g.node, nil
	}
	return n, err
}

func (p *parser) alternatives() (node, error) {
	return p.joined("or", func() (node, error) { return p.joined("and", p.term) })
}

func (p *parser) joined(word string, term func() (node, error)) (node, error) {
	var terms []node
	for {
		n, err := term()
		if err != nil {
			return nil, err
		}
		terms = append(terms, n)
		if !p.atWord(word) {
			break
		}
		p.next()
	}
	if len(terms) == 1 {
		return terms[0], nil
	}
	return &logical{terms: terms, stopAt: word == "or"}, nil
}

// A group is a term in parentheses.
type group struct {
	node
	at int
}

func (p *parser) term() (node, error) {
	if open := p.peek(); p.accept("(") {
		inner, err := p.nested(p.alternatives)
		if err != nil {
			return nil, err
		}
		if err := p.closing(open, ")"); err != nil {
			return nil, err
		}
		return &group{inner, open.at}, nil
	}
	left, err := p.operand()
	if err != nil {
		return nil, err
	}
	sign := p.peek()
	op, ok := operators[sign.text]
	if sign.kind != symbolToken || !ok {
		return left, nil
	}
	p.next()
	right, err := p.operand()
	if err != nil {
		return nil, err
	}
	if isFilter(left) || isFilter(right) {
		return nil, p.errorAt(sign.at, "a filter is a condition already: use it alone, or inside not()")
	}
	return newComparison(left, op, right), nil
}

func (p *parser) operand() (node, error) {
	before := p.relatives
	var n node
	var err error
	switch t := p.peek(); {
	case t.kind == stringToken:
		return &literal{record.StringValue(p.next().text)}, nil
	case t.kind == numberToken:
		return p.number()
	case t.kind == nameToken && p.tokens[1].is("("):
		n, err = p.nested(p.call)
	case t.kind == nameToken:
		return p.keyword()
	case t.is("/") || t.is("//") || t.is(".") || t.is("..") || t.is("["):
		n, err = p.walk()
	default:
		return nil, p.unexpected("a path, a function or a constant")
	}
	if err != nil || !p.inPredicate || p.relatives != before || isCondition(n) {
		return n, err
	}
	return p.remember(n), nil
}

// remember wraps a part of a predicate that is the same for every value tested.
func (p *parser) remember(n node) node {
	p.memos++
	return &remembered{node: n, slot: p.memos - 1}
}

var keywords = map[string]record.Value{"true": record.BoolValue(true), "false": record.BoolValue(false), "null": {}}

func (p *parser) keyword() (node, error) {
	t := p.next()
	if v, ok := keywords[t.text]; ok {
		return &literal{v}, nil
	}
	if name, ok := strings.CutPrefix(t.text, "$"); ok {
		return nil, p.errorAt(t.at, `a RecordPath starts with "/", as in /%s`, strings.ReplaceAll(strings.Trim(name, ".{}"), ".", "/"))
	}
	return nil, p.errorAt(t.at, "write /%s for a field, or '%[1]s' for text", t.text)
}

func (p *parser) number() (node, error) {
	t := p.next()
	if whole, fraction, ok := strings.Cut(t.text, "."); ok {
		digits := strings.TrimPrefix(whole, "-")
		for len(digits) > 1 && digits[0] == '0' {
			digits = digits[1:]
		}
		return &literal{record.DoubleLiteral(whole[:strings.Count(whole, "-")] + digits + "." + fraction)}, nil
	}
	n, err := strconv.ParseInt(t.text, 10, 64)
	if err != nil {
		return nil, p.errorAt(t.at, "%s does not fit in 64 bits; quote it", t.text)
	}
	return &literal{record.IntValue(n)}, nil
}

func (p *parser) call() (node, error) {
	name, open := p.next(), p.next()
	f, ok := functions[name.text]
	if !ok {
		return nil, p.errorAt(name.at, "unknown function %s%s", name, suggest.Clause(name.text, slices.Sorted(maps.Keys(functions))))
	}
	c := &call{path: p.Path, name: name.text, at: name.at}
	for more := !p.peek().is(")"); more; more = p.accept(",") {
		at := p.peek().at
		arg, err := p.argument(f, len(c.args))
		if err != nil {
			return nil, err
		}
		if isFilter(arg) && !f.filter {
			return nil, p.errorAt(at, "%s() takes values, and this is a condition", name.text)
		}
		c.args, c.argsAt = append(c.args, arg), append(c.argsAt, at)
	}
	if err := p.closing(open, ")"); err != nil {
		return nil, err
	}
	if n := len(c.args); n < f.min || n > f.max || f.pairs && n%2 != 0 {
		return nil, p.errorAt(name.at, "wrong number of arguments: write %s(%s)", name.text, f.usage)
	}
	return f.build(c)
}

func (p *parser) argument(f function, i int) (node, error) {
	switch {
	case f.negates:
		return p.expression()
	case f.reRoots && i == f.max-1:
		defer func(outer parser) {
			p.inPredicate, p.reRooted, p.relatives = outer.inPredicate, outer.reRooted, outer.relatives
		}(*p)
		p.inPredicate, p.reRooted = false, true
	}
	return p.operand()
}
