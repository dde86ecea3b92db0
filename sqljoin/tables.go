package sqljoin

import "slices"

var (
	afterFrom = []string{"where", "group", "having", "window", "order", "limit", "union", "intersect", "except"}
	joinWords = []string{"join", "inner", "left", "right", "full", "outer", "cross", "natural", "on", "using"}
)

type clause uint8

const (
	inOther clause = iota
	inFrom
	inOn
)

func startsFrom(tokens []token, i int) bool {
	return tokens[i].isWord("from") && !at(tokens, i-1).isWord("distinct") // IS DISTINCT FROM compares
}

// findTables marks the places that read one of the two tables, and notes what every source is called.
func (q *Query) findTables(tokens []token) {
	clauses := []clause{inOther}
	for i, t := range tokens {
		now, before := &clauses[len(clauses)-1], at(tokens, i-1)
		atSource := *now == inFrom && (before.isWord("from", "join") || before.is(",", "("))
		switch {
		case t.is("(") && atSource:
			clauses = append(clauses, inFrom)
		case t.is("("):
			clauses = append(clauses, inOther)
		case t.is(")") && len(clauses) > 1:
			clauses = clauses[:len(clauses)-1]
		case startsFrom(tokens, i), *now == inOn && (t.isWord("join") || t.is(",")):
			*now = inFrom
		case t.isWord("select", "with", "values") || t.isWord(afterFrom...):
			*now = inOther
		case t.isWord("on") && *now == inFrom:
			*now = inOn
		case t.isWord("natural"):
			q.allFields = true
		case t.isWord("using") && at(tokens, i+1).is("("):
			for _, column := range inside(tokens[i+1:]) {
				if column.isName() {
					q.require(original, column.name)
					q.require(enrichment, column.name)
				}
			}
		case t.isName() && *now == inFrom && !t.isWord(joinWords...) && !t.isWord("as"):
			q.noteSource(tokens, i, atSource)
		}
	}
}

func (q *Query) noteSource(tokens []token, i int, atSource bool) {
	t := &tokens[i]
	if s := side(slices.Index(tableNames[:], fold(t.name))); s >= 0 && atSource {
		t.kind, t.side, t.text = tableToken, s, ""
		alias := at(tokens, i+1)
		if alias.isWord("as") {
			alias = at(tokens, i+2)
		}
		if !alias.isName() || alias.isWord(joinWords...) || alias.isWord(afterFrom...) {
			alias, t.text = *t, " AS "+tableNames[s]
		}
		t.name = alias.name
		q.alias(alias.name, s)
	} else if before := at(tokens, i-1); before.kind != tableToken && (!before.isWord("as") || at(tokens, i-2).kind != tableToken) {
		q.alias(t.name, otherSource)
	}
}

// alias notes a name. One that different parts of the query use differently is left to SQLite.
func (q *Query) alias(name string, s side) {
	if earlier, ok := q.aliases[fold(name)]; ok && earlier != s {
		s = otherSource
	}
	q.aliases[fold(name)] = s
}

func (q *Query) require(s side, column string) {
	if !slices.Contains(q.required[s], column) {
		q.required[s] = append(q.required[s], column)
	}
}

// readsOnlyTables reports whether a name with no qualifier must be a column of one of the two tables.
func (q *Query) readsOnlyTables() bool {
	for _, s := range q.aliases {
		if s == otherSource {
			return false
		}
	}
	return true
}
