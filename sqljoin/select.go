package sqljoin

import (
	"fmt"
	"slices"
	"strings"
)

// An item is one expression of the outermost select list.
type item struct {
	name string
	expr expr
}

var (
	aggregates = []string{"count", "sum", "total", "avg", "min", "max", "group_concat", "string_agg", "json_group_array", "json_group_object"}
	// The words that can end an expression, and those that an operand can follow.
	closingWords  = []string{"end", "null", "true", "false", "isnull", "notnull"}
	operatorWords = []string{"and", "or", "not", "is", "in", "like", "glob", "between", "escape", "collate", "over", "from"}
)

// readSelectList names and classifies the results, and adds the rows that they came from after them.
func (q *Query) readSelectList() {
	first := min(findWord(q.tokens, "select"), len(q.tokens)-1)
	start, end := selectList(q.tokens, first)
	list, rest := q.tokens[start:end], q.tokens[end:]
	distinct := q.tokens[start-1].isWord("distinct")
	grouped := findWord(rest, "group") < len(rest) || hasAggregate(list)
	q.compound = findWord(rest, "union", "intersect", "except") < len(rest)

	tokens := slices.Clone(q.tokens[:start])
	for i, written := range split(list, ",") {
		if i > 0 {
			tokens = append(tokens, sqlText(","))
		}
		it, as := readItem(i, written)
		if it != nil {
			q.items = append(q.items, *it)
			it.expr.makeExact()
		}
		tokens = append(append(tokens, written...), as...)
	}
	if !distinct && !q.compound {
		tokens = append(tokens, rowColumns(rest, grouped)...)
	}
	q.readOtherLists(first)
	q.tokens = append(tokens, rest...)
}

// selectList returns the bounds of the list of the SELECT at an index.
func selectList(tokens []token, selectAt int) (start, end int) {
	if start = selectAt + 1; at(tokens, start).isWord("distinct", "all") {
		start++
	}
	for i, t := range outermost(tokens[start:]) {
		if startsFrom(tokens, start+i) || t.isWord(afterFrom...) || t.is(")") {
			return start, start + i
		}
	}
	return start, len(tokens)
}

// readOtherLists notes what subqueries and the later arms of a UNION can give under each name.
func (q *Query) readOtherLists(first int) {
	q.inner = make(map[string]expr)
	arms := make(map[int]bool)
	for i, t := range outermost(q.tokens) {
		arms[i] = t.isWord("select")
	}
	for i, t := range q.tokens {
		if !t.isWord("select") || i == first {
			continue
		}
		start, end := selectList(q.tokens, i)
		for position, written := range split(q.tokens[start:end], ",") {
			switch it, _ := readItem(position, written); {
			case it != nil && !arms[i]:
				q.inner[fold(it.name)] = q.inner[fold(it.name)].or(it.expr)
			case it != nil && position < len(q.items):
				q.items[position].expr = q.items[position].expr.or(it.expr)
			}
		}
	}
}

// readItem returns an item, or nil for a *, and the AS that it needs.
func readItem(position int, written []token) (*item, []token) {
	n := len(written)
	last, before := at(written, n-1), at(written, n-2)
	if n == 0 || last.is("*") {
		return nil, nil
	}
	endsOperand := before.is(")") || before.kind != symbolToken && !before.isWord(operatorWords...)
	var name string
	var as []token
	switch {
	case before.isWord("as"):
		name, written = last.name, written[:n-2]
	case last.isName() && !last.isWord(closingWords...) && endsOperand:
		name, written = last.name, written[:n-1]
	case n == 1 && last.kind == columnToken && strings.HasPrefix(last.text, "("):
		name, as = last.name, []token{sqlText("AS " + quote(last.name))}
	case n == 1 && (last.kind == columnToken || last.isName() && !last.isWord(closingWords...)):
		name = last.name
	default:
		name = fmt.Sprintf("EXPR$%d", position) // as NiFi names it
		as = []token{sqlText("AS " + quote(name))}
	}
	return &item{name, classify(written)}, as
}

func hasAggregate(list []token) bool {
	for i := 0; i < len(list); i++ {
		if list[i].is("(") && at(list, i+1).isWord("select", "with") {
			i += len(inside(list[i:]))
		} else if list[i].isWord(aggregates...) && at(list, i+1).is("(") {
			args := inside(list[i+1:])
			isScalar := list[i].isWord("min", "max") && len(split(args, ",")) > 1
			if !isScalar && !at(list, i+len(args)+3).isWord("over") {
				return true
			}
		}
	}
	return false
}

const rowColumn = private + "row"

// rowColumns selects the row of each table that the outermost FROM reads once. A group has one only if it is its only row.
func rowColumns(from []token, grouped bool) (columns []token) {
	var aliases [sides][]string
	for _, t := range outermost(from) {
		if t.kind == tableToken {
			aliases[t.side] = append(aliases[t.side], t.name)
		}
	}
	for s, names := range aliases {
		if len(names) != 1 {
			continue
		}
		row := quote(names[0]) + "." + quote(rowColumn)
		if grouped {
			row = fmt.Sprintf("CASE count(DISTINCT %s) WHEN 1 THEN sum(DISTINCT %[1]s) END", row)
		}
		columns = append(columns, sqlText(", "+row+" AS "+quote(rowColumn+tableNames[s])))
	}
	return columns
}
