package javaregex

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2/syntax"
)

// A sieve rejects, in linear time, most texts that an expression does not match, and none that it does.
//
// Backtracking is the faster way to match, but on a text that nearly matches, it tries
// every way to share the text among the repeats: a power of its length. The sieve is
// the expression loosened until Go's regexp, which never backtracks, can run it.
type sieve struct {
	loose *regexp.Regexp // nil if the expression is too large for that
	from  int            // the length of text from which backtracking may cost more than sieving
}

const (
	// affordableSteps is the worst case that backtracking is allowed unsieved.
	affordableSteps = 1 << 22
	anyText         = `(?s:.*)`
)

func newSieve(expr string) sieve {
	tree, err := syntax.Parse(expr, syntax.ParseOptions{})
	if err != nil {
		return sieve{from: math.MaxInt}
	}
	var l loosener
	l.write(tree.Root, true)
	loose, _ := regexp.Compile(l.String())
	if l.nested {
		return sieve{loose: loose}
	}
	// Trying each start is one more repeat, and even a narrow one can make that quadratic.
	return sieve{loose, int(math.Pow(affordableSteps, 1/float64(max(l.wide+1, 2))))}
}

func (s sieve) rejects(text string) bool { return s.loose != nil && !s.loose.MatchString(text) }

// A loosener writes, in Go's syntax, an expression that matches at least what a parsed one does.
type loosener struct {
	strings.Builder
	wide   int  // repeats that run over words and spaces alike, and have more to match after them
	nested bool // an unbounded group repeats one of those
}

// write takes a node, which is last if nothing has to match after it.
func (l *loosener) write(n *syntax.RegexNode, last bool) {
	switch n.T {
	case syntax.NtMulti:
		l.WriteString(regexp.QuoteMeta(string(n.Str)))
	case syntax.NtOne, syntax.NtNotone, syntax.NtSet:
		l.class(n)
	case syntax.NtOneloop, syntax.NtOnelazy, syntax.NtOneloopatomic, syntax.NtNotoneloop, syntax.NtNotonelazy,
		syntax.NtNotoneloopatomic, syntax.NtSetloop, syntax.NtSetlazy, syntax.NtSetloopatomic:
		if last { // one is enough to know that there is a match
			if n.M > 0 {
				l.class(n)
			}
			return
		}
		l.class(n)
		if l.repeat(n); n.N == math.MaxInt32 && accepts(n, ' ') && accepts(n, 'e') {
			l.wide++
		}
	case syntax.NtLoop, syntax.NtLazyloop:
		before := l.wide
		l.group(n.Children, "", false)
		l.repeat(n)
		l.nested = l.nested || n.N == math.MaxInt32 && l.wide > before
	case syntax.NtAlternate:
		l.group(n.Children, "|", last)
	case syntax.NtConcatenate, syntax.NtCapture, syntax.NtGroup, syntax.NtAtomic:
		l.group(n.Children, "", last)
	case syntax.NtPosLook:
		// At the very end, to look ahead is to match. That is what $ has become.
		if last && n.Options&syntax.RightToLeft == 0 {
			l.group(n.Children, "", last)
		}
	case syntax.NtBeginning:
		l.WriteString(`\A`)
	case syntax.NtEnd:
		l.WriteString(`\z`)
	case syntax.NtNegLook, syntax.NtEmpty, syntax.NtNothing, syntax.NtUpdateBumpalong, syntax.NtStart,
		syntax.NtBol, syntax.NtEol, syntax.NtEndZ, syntax.NtBoundary, syntax.NtNonboundary:
	default:
		l.WriteString(anyText)
	}
}

func (l *loosener) group(nodes []*syntax.RegexNode, separator string, last bool) {
	l.WriteString("(?:")
	for i, n := range nodes {
		if i > 0 {
			l.WriteString(separator)
		}
		l.write(n, last && (separator != "" || i == len(nodes)-1))
	}
	l.WriteString(")")
}

// repeat drops the counts, which would each be written out in Go's program.
func (l *loosener) repeat(n *syntax.RegexNode) {
	switch {
	case n.M > 0:
		l.WriteString("+")
	case n.N > 1:
		l.WriteString("*")
	default:
		l.WriteString("?")
	}
}

// class is exact for ASCII, and lets everything else through.
func (l *loosener) class(n *syntax.RegexNode) {
	l.WriteString(`[\x{80}-\x{10ffff}`)
	for r := range rune(utf8.RuneSelf) {
		if accepts(n, r) {
			fmt.Fprintf(l, `\x%02x`, r)
		}
	}
	l.WriteString("]")
}

func accepts(n *syntax.RegexNode, r rune) bool {
	switch {
	case n.Set != nil:
		return n.Set.CharIn(r)
	case n.IsNotoneFamily():
		return r != n.Ch
	default:
		return r == n.Ch
	}
}
