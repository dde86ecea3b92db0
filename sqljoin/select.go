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
	aggregates = []string{"count", "sum", "total", "avg", "min", "max", "group_concat", "string_agg", "decimal_sum", "json_group_array", "json_group_object"}
	// The words that can end an expression, and those that an operand can follow.
	closingWords  = []string{"end", "null", "true", "false", "isnull", "notnull"}
	operatorWords = []string{"and", "or", "not", "is", "in", "like", "glob", "between", "escape", "collate", "over", "from"}
)

// readSelectList names and classifies the results, and adds the rows that they came from after them.
func (q *Query) readSelectList() {
	start := min(findWord(q.tokens, "select")+1, len(q.tokens))
	distinct := at(q.tokens, start).isWord("distinct")
	if distinct || at(q.tokens, start).isWord("all") {
		start++
	}
	end := len(q.tokens)
	for i, t := range outermost(q.tokens) {
		if i >= start && (startsFrom(q.tokens, i) || t.isWord(afterFrom...)) {
			end = i
			break
		}
	}
	list, rest := q.tokens[start:end], q.tokens[end:]
	q.compound = findWord(rest, "union", "intersect", "except") < len(rest)

	tokens := slices.Clone(q.tokens[:start])
	for i, written := range split(list, ",") {
		if i > 0 {
			tokens = append(tokens, sqlText(","))
		}
		tokens = append(append(tokens, written...), q.readItem(i, written)...)
	}
	if !distinct && !q.compound {
		grouped := findWord(rest, "group") < len(rest) || hasAggregate(list)
		tokens = append(tokens, rowColumns(rest, grouped)...)
	}
	q.tokens = append(tokens, rest...)
}

// readItem returns the AS that an item needs.
func (q *Query) readItem(position int, written []token) []token {
	n := len(written)
	last, before := at(written, n-1), at(written, n-2)
	if n == 0 || last.is("*") {
		return nil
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
	q.items = append(q.items, item{name, classify(written)})
	return as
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
