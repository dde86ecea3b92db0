package sqljoin

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"partitioner/codec/json"
	"partitioner/record"
	"partitioner/recordpath"
)

// rewrite turns each way of reaching into a column into a hidden column, whose
// values keep their types, and the forms of NiFi's SQL that SQLite lacks into its own.
func (q *Query) rewrite(in []token) (out []token, err error) {
	for len(in) > 0 {
		t, next, used := in[0], at(in, 1), 1
		written := in[:1]
		switch {
		case t.is("*"):
			q.allFields = q.allFields || !at(out, len(out)-1).is("(") && (next.is(",") || next.isWord("from"))
		case t.kind == numberToken:
			written = q.number(t)
		case t.isWord("date", "time", "timestamp") && next.kind == stringToken:
			written = nil // DATE '2024-06-15' is its text
		case t.isWord("date", "time", "timestamp", "datetime") && next.is(")") && at(out, len(out)-1).isWord("as"):
			return nil, fmt.Errorf("CAST to %s is not supported; dates are ISO-8601 text, and date(x) or datetime(x) converts them", t.text)
		case t.isName() && next.is("("):
			if written, used, err = q.call(in); err != nil {
				return nil, err
			}
		case t.isName():
			r := q.reference(in)
			r.asText = r.side >= 0 && wantsText(out, in[r.used:])
			if written, err = q.columnOf(r); err != nil {
				return nil, err
			}
			used = r.used
		}
		out, in = append(out, written...), in[used:]
	}
	return out, nil
}

// wantsText reports whether what stands between two runs of tokens is joined with || or cast to text.
func wantsText(before, after []token) bool {
	last := at(before, len(before)-1)
	isCast := last.is("(") && at(before, len(before)-2).isWord("cast") && at(after, 0).isWord("as")
	return last.is("||") || at(after, 0).is("||") || isCast && at(after, 1).isWord("varchar", "text", "char")
}

// number makes a parameter of a literal that a double cannot hold.
func (q *Query) number(t token) []token {
	v, err := json.Parse(new(record.Arena), []byte(t.text))
	if err == nil && isLong(v) {
		q.literals = append(q.literals, v)
		t.text = "?" + strconv.Itoa(len(q.literals))
	}
	return []token{t}
}

// A reference is a column and the steps into it.
type reference struct {
	qualifier string // as written, with its dot
	side      side
	column    token
	steps     []jsonStep
	inJSON    bool
	asText    bool
	used      int // tokens
}

// A jsonStep is a name, or if that is empty an index.
type jsonStep struct {
	name  string
	index int
}

func (q *Query) reference(in []token) reference {
	r := reference{side: eitherSide, column: in[0], used: 1}
	if s, ok := q.aliases[fold(in[0].name)]; ok && at(in, 1).is(".") && at(in, 2).isName() {
		r = reference{qualifier: in[0].text + ".", side: s, column: in[2], used: 3}
	}
	q.mentioned[fold(r.column.name)] = true
	for {
		switch t, next := at(in, r.used), at(in, r.used+1); {
		case t.kind == keyToken:
			r.steps, r.used = append(r.steps, jsonStep{name: t.name}), r.used+1
		case t.is(".") && next.isName():
			r.steps, r.used = append(r.steps, jsonStep{name: next.name}), r.used+2
		case t.is("->", "->>") && q.canReach(r):
			steps, ok := arrowSteps(next)
			if !ok {
				return r
			}
			r.steps, r.used, r.inJSON = append(r.steps, steps...), r.used+2, true
		default:
			return r
		}
	}
}

func (q *Query) canReach(r reference) bool {
	return r.side >= 0 || r.side == eitherSide && q.readsOnlyTables()
}

func arrowSteps(t token) ([]jsonStep, bool) {
	if index, err := strconv.Atoi(t.text); err == nil {
		return []jsonStep{{index: index}}, true
	}
	if t.kind == stringToken && t.name != "" && !strings.ContainsAny(t.name[:1], "$[") {
		return []jsonStep{{name: t.name}}, true
	}
	return jsonSteps(t)
}

var (
	jsonPathStart = regexp.MustCompile(`^(?:lax |strict )?\$`)
	jsonPathStep  = regexp.MustCompile(`^(?:\.([^."\[*]+)|\."([^"\\]+)"|\[(\d{1,9})\]|\[#(-\d{1,9})\])`)
)

func jsonSteps(t token) (steps []jsonStep, ok bool) {
	start := jsonPathStart.FindString(t.name)
	if t.kind != stringToken || start == "" {
		return nil, false
	}
	for rest := t.name[len(start):]; rest != ""; {
		m := jsonPathStep.FindStringSubmatch(rest)
		if m == nil {
			return nil, false
		}
		index, _ := strconv.Atoi(m[3] + m[4])
		steps, rest = append(steps, jsonStep{m[1] + m[2], index}), rest[len(m[0]):]
	}
	return steps, steps != nil
}

// paths returns the steps as a RecordPath and as SQLite's JSON path, and the last name in them.
func (r reference) paths() (recordPath, jsonPath, label string) {
	jsonPath, label = "$", r.column.name
	for _, s := range r.steps {
		if s.name == "" {
			recordPath, jsonPath = fmt.Sprintf("%s[%d]", recordPath, s.index), fmt.Sprintf("%s[%d]", jsonPath, s.index)
			continue
		}
		recordPath += "/'" + strings.ReplaceAll(s.name, "'", `\'`) + "'"
		jsonPath, label = jsonPath+`."`+s.name+`"`, s.name
	}
	return recordPath, jsonPath, label
}

func (q *Query) columnOf(r reference) ([]token, error) {
	recordPath, jsonPath, label := r.paths()
	switch {
	case r.steps == nil && r.asText:
		return q.reach(r, "/", label)
	case r.steps == nil && r.side == eitherSide:
		return []token{r.column}, nil
	case r.steps == nil:
		if r.side >= 0 {
			q.require(r.side, r.column.name)
		}
		return []token{{kind: columnToken, text: r.qualifier + quote(r.column.name), name: r.column.name, side: r.side}}, nil
	case !q.canReach(r):
		text := fmt.Sprintf("(%s%s ->> '%s')", r.qualifier, r.column.text, strings.ReplaceAll(jsonPath, "'", "''"))
		return []token{{kind: columnToken, text: text, name: label, side: otherSource}}, nil
	case r.side == eitherSide && len(r.column.name) == 1 && !r.inJSON, r.side == eitherSide && isTableName(r.column.name) && len(r.steps) == 1:
		return nil, fmt.Errorf("no table in FROM is called %s; put its table's name before a nested field", r.column.name)
	case slices.ContainsFunc(r.steps, func(s jsonStep) bool { return readsAsEscape.MatchString(s.name) }):
		return nil, fmt.Errorf("a key inside %s has a backslash before n, r, t or a quote, which cannot be looked up", r.column.name)
	default:
		return q.reach(r, recordPath, label)
	}
}

// readsAsEscape finds a backslash that RecordPath would not take literally, and has no way to spell.
var readsAsEscape = regexp.MustCompile(`(^|[^\\])(\\\\)*\\[nrt'"]`)

func isTableName(name string) bool {
	return fold(name) == tableNames[original] || fold(name) == tableNames[enrichment]
}

func (q *Query) reach(r reference, expr, label string) ([]token, error) {
	path, err := recordpath.Compile(expr)
	if err != nil {
		return nil, fmt.Errorf("in the path %s, %w", expr, err)
	}
	name := private + strconv.Itoa(len(q.reaches))
	for known, other := range q.reaches { // GROUP BY must find the same column again
		if fold(other.column) == fold(r.column.name) && other.path.String() == expr && other.inJSON == r.inJSON && other.asText == r.asText {
			name = known
		}
	}
	q.reaches[name] = &reach{column: r.column.name, path: path, label: label, inJSON: r.inJSON, asText: r.asText}
	if r.side >= 0 {
		q.require(r.side, name)
	}
	return []token{{kind: columnToken, text: r.qualifier + quote(name), name: name, side: r.side}}, nil
}

// What NiFi's typed forms of RPATH convert to.
var rpathTypes = map[string]string{
	"rpath": "", "rpath_date": "", "rpath_string": "TEXT", "rpath_int": "INTEGER", "rpath_long": "INTEGER", "rpath_double": "REAL", "rpath_float": "REAL",
}

// call rewrites a function that takes a column and a literal path, and leaves any other to be read token by token.
func (q *Query) call(in []token) (written []token, used int, err error) {
	castTo, isRPath := rpathTypes[fold(in[0].name)]
	isJSON := in[0].isWord("json_extract", "json_value", "json_query")
	if (isRPath || isJSON) && at(in, 2).isName() {
		r := q.reference(in[2:])
		rest := in[2+r.used:]
		path := at(rest, 1)
		if at(rest, 0).is(",") && path.kind == stringToken && at(rest, 2).is(")") && q.canReach(r) {
			if isRPath {
				written, err = q.rpath(r, path.name, castTo)
				return written, r.used + 5, err
			}
			if steps, ok := jsonSteps(path); ok {
				r.steps, r.inJSON = append(r.steps, steps...), true
				written, err = q.columnOf(r)
				return written, r.used + 5, err
			}
		}
	}
	if isRPath {
		return nil, 0, fmt.Errorf("%s takes a column of original or enrichment and a path in quotes, as in %[1]s(o.address, '/city')", in[0].text)
	}
	if isJSON {
		return []token{word("json_extract")}, 1, nil
	}
	return in[:1], 1, nil
}

func (q *Query) rpath(r reference, expr, castTo string) ([]token, error) {
	prefix, _, label := r.paths()
	if prefix != "" && strings.IndexAny(expr, "/[") != 0 {
		return nil, errors.New("give RPATH the column itself, and the whole path in quotes")
	}
	r.asText = castTo == "TEXT"
	column, err := q.reach(r, prefix+expr, label)
	if err != nil {
		return nil, err
	}
	reached := q.reaches[column[0].name]
	if steps, _ := reached.path.Steps(); len(steps) > 0 && len(steps[len(steps)-1].Names) == 1 {
		reached.label = steps[len(steps)-1].Names[0]
	}
	if castTo == "" {
		return column, nil
	}
	return []token{word("CAST"), sqlText("("), column[0], word("AS"), word(castTo), sqlText(")")}, nil
}
