package sqljoin

import (
	"slices"
	"strconv"
	"strings"

	"partitioner/record"
)

// An expr is what the text of an expression tells about its value.
type expr struct {
	sources []source      // columns whose value it may be, unchanged
	kinds   []record.Kind // what it may compute
	sums    []sum
	literal *record.Schema // the exact type of a constant with a fraction
	isJSON  bool           // it may compute JSON text, which stands for a list or a record
	unknown bool
}

// A source is a column as the query names it.
type source struct {
	side side
	name string
}

func computes(kind record.Kind) expr { return expr{kinds: []record.Kind{kind}} }

func (e expr) or(other expr) expr {
	return expr{
		sources: slices.Concat(e.sources, other.sources), kinds: slices.Concat(e.kinds, other.kinds),
		sums: slices.Concat(e.sums, other.sums), isJSON: e.isJSON || other.isJSON, unknown: e.unknown || other.unknown,
	}
}

func anyOf(alternatives ...[]token) (e expr) {
	for _, tokens := range alternatives {
		e = e.or(classify(tokens))
	}
	return e
}

// A sum is arithmetic: operators and their operands, or a function such as SUM or ABS.
type sum struct {
	tokens              []token // the query's own, if they can be made exact
	operands            []expr
	multiplies, divides bool
}

func arithmetic(tokens []token, operands [][]token) expr {
	s := sum{tokens: tokens, multiplies: len(split(tokens, "*")) > 1, divides: len(split(tokens, "/", "%")) > 1}
	for _, tokens := range operands {
		if len(tokens) > 0 { // a sign has nothing on its left
			s.operands = append(s.operands, classify(tokens))
		}
	}
	return expr{sums: []sum{s}}
}

func (e expr) makeExact() {
	for _, s := range e.sums {
		for _, operand := range s.operands {
			operand.makeExact()
		}
		if s.tokens != nil {
			makeExact(s.tokens)
		}
	}
}

// classify looks at the operators from the loosest to the tightest.
func classify(tokens []token) expr {
	has := func(symbols ...string) bool { return len(split(tokens, symbols...)) > 1 }
	first := at(tokens, 0)
	switch {
	case len(tokens) == 0 || first.isWord("select", "with"):
		return expr{unknown: true}
	case has("=", "==", "!=", "<>", "<", "<=", ">", ">=") ||
		findWord(tokens, "and", "or", "not", "is", "in", "like", "glob", "between", "exists", "isnull", "notnull") < len(tokens):
		return computes(record.Bool)
	case has("&", "|", "<<", ">>", "~"):
		return computes(record.Int)
	case has("+", "-", "*", "/", "%"):
		return arithmetic(tokens, split(tokens, "+", "-", "*", "/", "%"))
	case has("||"):
		return computes(record.String)
	case has("->", "->>"):
		return expr{unknown: true, isJSON: true}
	case first.is("("):
		return classify(inside(tokens))
	case first.isWord("case"):
		return anyOf(branches(tokens[1:])...)
	case first.isWord("sum") && at(tokens, 1).is("(") && len(inside(tokens[1:]))+3 == len(tokens) && !at(tokens, 2).isWord("distinct"):
		return arithmetic(tokens, [][]token{inside(tokens[1:])})
	case first.isName() && at(tokens, 1).is("("):
		return classifyCall(fold(first.name), inside(tokens[1:]))
	default:
		return classifyAtom(first)
	}
}

// branches returns what follows each THEN and ELSE of a CASE.
func branches(tokens []token) (results [][]token) {
	from := -1
	for i, t := range outermost(tokens) {
		if from >= 0 && t.isWord("when", "else", "end") {
			results, from = append(results, tokens[from:i]), -1
		}
		if t.isWord("then", "else") {
			from = i + 1
		}
	}
	return results
}

func classifyAtom(t token) expr {
	switch {
	case t.isWord("null"):
		return computes(record.Null)
	case t.isWord("true", "false"):
		return computes(record.Bool)
	case t.kind == stringToken || t.isWord("current_date", "current_time", "current_timestamp"):
		return computes(record.String)
	case t.kind == blobToken:
		return computes(record.Bytes)
	case t.kind == numberToken:
		if _, err := strconv.ParseInt(t.text, 0, 64); err == nil {
			return computes(record.Int)
		}
		e := expr{kinds: []record.Kind{record.Double}, unknown: t.text[0] == '?'}
		if _, fraction, _ := strings.Cut(t.text, "."); !strings.ContainsAny(t.text, "eE") {
			e.literal = &record.Schema{Kind: record.Decimal, Precision: len(t.text), Scale: len(fraction)}
		}
		return e
	case t.isName():
		return expr{sources: []source{{eitherSide, t.name}}}
	case t.kind == columnToken && t.side != otherSource:
		return expr{sources: []source{{t.side, t.name}}}
	case t.kind == columnToken && !strings.HasPrefix(t.text, "("):
		return expr{sources: []source{{eitherSide, t.name}}, unknown: true}
	default:
		return expr{unknown: true, isJSON: t.kind == columnToken}
	}
}

var functionsByKind = map[record.Kind]string{
	record.Int: "count length char_length character_length octet_length instr unicode sign row_number rank dense_rank ntile unixepoch json_array_length random",
	record.Double: "avg total round power pow sqrt exp ln log log2 log10 mod pi julianday percent_rank cume_dist " +
		"sin cos tan asin acos atan atan2 degrees radians",
	record.String: "upper lower trim ltrim rtrim substr substring replace concat concat_ws group_concat string_agg printf format " +
		"hex char quote typeof date time datetime strftime json_type",
	record.Bool: "json_valid like glob",
}

func classifyCall(name string, inner []token) expr {
	if at(inner, 0).isWord("distinct") {
		inner = inner[1:]
	}
	args := split(inner, ",")
	switch name {
	case "coalesce", "ifnull", "min", "max":
		return anyOf(args...)
	case "nullif", "first_value", "last_value", "nth_value":
		return anyOf(args[0])
	case "lag", "lead":
		return anyOf(append(args[:1:1], args[min(2, len(args)):]...)...)
	case "iif", "if":
		return anyOf(args[1:]...)
	case "sum", "abs", "ceil", "ceiling", "floor", "trunc":
		return arithmetic(nil, args)
	case "cast":
		as := findWord(inner, "as")
		return classifyCast(inner[:as], fold(at(inner, as+1).text))
	}
	for kind, names := range functionsByKind {
		if slices.Contains(strings.Fields(names), name) {
			return computes(kind)
		}
	}
	return expr{unknown: true, isJSON: strings.HasPrefix(name, "json")}
}

// classifyCast follows SQLite's rules for the name of a type.
func classifyCast(value []token, to string) expr {
	names := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(to, part) })
	}
	switch {
	case names("int"):
		return computes(record.Int)
	case names("char", "clob", "text"):
		return computes(record.String)
	case names("blob"):
		return computes(record.Bytes)
	case names("real", "float", "double"):
		return computes(record.Double)
	case names("bool"):
		return computes(record.Bool)
	default: // DECIMAL and NUMERIC leave a number as it is
		e := classify(value)
		return expr{sources: e.sources, sums: e.sums, kinds: []record.Kind{record.Double}}
	}
}
