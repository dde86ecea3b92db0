// Package sqljoin runs a user's SELECT over two lists of records, the tables
// original and enrichment, on an embedded SQLite.
//
// SQLite sees each field as the nearest of its own types. A value that the query
// only passes on comes back as it went in, with its type and all its digits.
//
// A query can read nothing but the two tables, and is bounded in time, memory
// and rows. Errors quote the query, never the data. docs/sql.md describes the dialect.
package sqljoin

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"partitioner/record"
	"partitioner/recordpath"
)

// A side is one of the two tables.
type side int

const (
	original side = iota
	enrichment
	sides

	eitherSide  side = -1 // a name with no qualifier
	otherSource side = -2 // a subquery, a WITH table or a table function
)

var tableNames = [sides]string{"original", "enrichment"}

// private starts the names that this package makes up.
const private = "\u241f"

// A Query is a checked SELECT. It is safe for concurrent use.
type Query struct {
	tokens    []token
	aliases   map[string]side // by folded name
	mentioned map[string]bool // folded names that may be columns
	required  [sides][]string // columns that the query names with their table
	reaches   map[string]*reach
	literals  []record.Value // numbers too long for a double, which are bound as parameters
	items     []item
	inner     map[string]expr // what subqueries select, by folded name
	compound  bool            // UNION and its like
	allFields bool            // * or NATURAL
}

// A reach is a value inside a column, which SQLite sees as a hidden column of its own.
type reach struct {
	column string
	path   *recordpath.Path
	label  string // the name of the result column, if it has no AS
	inJSON bool   // text in the column is JSON to be opened
	asText bool   // the query turns it into text, which SQLite would do from its double or its 1
}

const maxQueryLength = 64 << 10

// Compile checks a query, without any data.
func Compile(sql string) (*Query, error) {
	if !utf8.ValidString(sql) {
		return nil, errors.New("the query is not UTF-8")
	}
	if len(sql) > maxQueryLength {
		return nil, fmt.Errorf("the query is longer than %d bytes", maxQueryLength)
	}
	tokens, err := lex(sql)
	if err != nil {
		return nil, err
	}
	if len(tokens) == 0 || !tokens[0].isWord("select", "with") {
		return nil, errors.New("the query must be one SELECT, over the tables original and enrichment")
	}
	q := &Query{aliases: make(map[string]side), mentioned: make(map[string]bool), reaches: make(map[string]*reach)}
	q.findTables(tokens)
	if q.tokens, err = q.rewrite(tokens); err != nil {
		return nil, err
	}
	q.readSelectList()
	return q, q.withPlan(nil, nil, func(*plan) error { return nil })
}

// withPlan prepares the query for empty tables, of which either schema may be nil.
func (q *Query) withPlan(originals, enrichments *record.Schema, use func(*plan) error) error {
	e := &engine{query: q}
	defer e.close()
	return e.guarded(func() error {
		p, err := e.load(new(record.Arena), [sides]Table{{Schema: originals}, {Schema: enrichments}})
		if err != nil {
			return err
		}
		return use(p)
	})
}

// fold gives the form in which SQLite compares names: it ignores the case of ASCII letters only.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
