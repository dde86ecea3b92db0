package recordpath

import "strconv"

func (p *parser) walk() (node, error) {
	w := &walk{}
	switch first := p.peek(); {
	case p.accept("."):
		w.relative = true
	case p.accept(".."):
		w.relative, p.tracks = true, true
		w.steps = append(w.steps, step{Kind: Parent, at: first.at})
	case first.is("/") && p.isRootAlone():
		p.next()
	}
	if w.relative {
		p.relatives++
	}
	if !p.reRooted {
		p.needsValue = true
	}
	for {
		t := p.peek()
		var s step
		var err error
		switch {
		case p.accept("/"):
			if p.accept(".") {
				continue
			}
			s, err = p.afterSlash(t)
		case p.accept("//"):
			s, err = p.afterSlash(t)
		case p.accept("["):
			if s, err = p.inBrackets(t); err == nil {
				err = p.closing(t, "]")
			}
		default:
			w.findChain()
			return w, nil
		}
		if err != nil {
			return nil, err
		}
		w.steps = append(w.steps, s)
	}
}

// isRootAlone reports whether the slash at hand is the whole record, and not the start of a step.
func (p *parser) isRootAlone() bool {
	t := p.tokens[1]
	_, compared := operators[t.text]
	return t.kind == endToken || t.kind == symbolToken && (compared || t.is(")") || t.is(",") || t.is("]") || t.is("["))
}

func (p *parser) afterSlash(slash token) (step, error) {
	t := p.peek()
	s := step{at: t.at}
	switch {
	case t.is("..") && slash.is("/"):
		s.Kind, p.tracks = Parent, true
	case t.is("*"):
		s.Kind = Fields
	case t.kind == nameToken && functions[t.text].filter:
		return s, p.errorAt(t.at, "%s is the name of a filter; write '%s' for a field", t, t.text)
	case t.kind == nameToken && p.tokens[1].is("("):
		return s, p.errorAt(t.at, "a function is not a step; put the path inside it, as in %s(/field)", t.text)
	case t.kind == nameToken || t.kind == stringToken:
		s.Kind, s.Names = Child, []string{t.text}
	case t.kind == numberToken || t.is("-"):
		return s, p.errorAt(t.at, `quote a name that starts with a digit or "-"; a list's entry is written [0]`)
	default:
		return s, p.errorAt(t.at, "expected a field name after %s", slash)
	}
	if slash.is("//") {
		s.Kind = Descendant
	}
	p.next()
	return s, nil
}

func (p *parser) inBrackets(open token) (step, error) {
	t := p.peek()
	s := step{at: t.at, bracketed: true}
	if t.kind == endToken {
		return s, p.closing(open, "]")
	}
	after := p.tokens[1]
	isList := after.kind == endToken || after.is("]") || after.is(",") || after.is("..")
	var err error
	switch {
	case t.is("]"):
		err = p.unexpected("an index, a quoted name, * or a condition")
	case p.accept("*"):
		s.Kind = Entries
	case t.kind == stringToken && isList:
		s.Kind = Child
		s.Names, err = p.names()
	case t.kind == numberToken && isList:
		s.Kind = Index
		s.Ranges, err = p.ranges()
	default:
		s.Kind = Predicate
		s.test, err = p.nested(p.predicate)
	}
	return s, err
}

func (p *parser) names() ([]string, error) {
	var names []string
	for more := true; more; more = p.accept(",") {
		if p.peek().kind != stringToken {
			return nil, p.unexpected("a quoted name")
		}
		names = append(names, p.next().text)
	}
	return names, nil
}

func (p *parser) ranges() ([]Range, error) {
	var ranges []Range
	for more := true; more; more = p.accept(",") {
		from, err := p.index()
		to := from
		if err == nil && p.accept("..") {
			to, err = p.index()
		}
		if err != nil {
			return nil, err
		}
		ranges = append(ranges, Range{from, to})
	}
	return ranges, nil
}

func (p *parser) index() (int, error) {
	n, err := strconv.ParseInt(p.peek().text, 10, 32)
	if p.peek().kind != numberToken || err != nil {
		return 0, p.unexpected("an index, such as 0, or -1 for the last entry")
	}
	p.next()
	return int(n), nil
}

func (p *parser) predicate() (node, error) {
	defer func(inPredicate bool, relatives int) { p.inPredicate, p.relatives = inPredicate, relatives }(p.inPredicate, p.relatives)
	p.inPredicate, p.relatives = true, 0
	at := p.peek().at
	test, err := p.expression()
	switch {
	case err != nil:
		return nil, err
	case !isCondition(test) && !p.peek().is("]"):
		return nil, p.unexpected(`a comparison or "]"`)
	case !isCondition(test):
		return nil, p.errorAt(at, "brackets hold an index, a quoted name or a condition, such as [./qty > 1]")
	case p.relatives == 0:
		return p.remember(&logical{terms: []node{test}}), nil
	default:
		return test, nil
	}
}
