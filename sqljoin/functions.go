package sqljoin

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/ncruces/go-sqlite3"

	"partitioner/internal/javatime"
	"partitioner/record"
)

func (e *engine) addFunctions() error {
	const pure = sqlite3.DETERMINISTIC | sqlite3.INNOCUOUS
	length := onText(func(ctx sqlite3.Context, text string) { ctx.ResultInt(utf8.RuneCountInString(text)) })
	return errors.Join(
		e.conn.CreateCollation("instant", compareInstants),
		// SQLite's own change only ASCII.
		e.conn.CreateFunction("upper", 1, pure, onText(func(ctx sqlite3.Context, text string) { ctx.ResultText(strings.ToUpper(text)) })),
		e.conn.CreateFunction("lower", 1, pure, onText(func(ctx sqlite3.Context, text string) { ctx.ResultText(strings.ToLower(text)) })),
		e.conn.CreateFunction("char_length", 1, pure, length),
		e.conn.CreateFunction("character_length", 1, pure, length),
		e.conn.CreateFunction(calculateFunction, -1, sqlite3.INNOCUOUS, e.calculateAll),
		e.conn.CreateWindowFunction(sumFunction, 1, sqlite3.INNOCUOUS, func() sqlite3.AggregateFunction { return &exactSum{engine: e} }),
		// SQL's LIKE minds case, and SQLite's does not by default.
		e.conn.Exec("PRAGMA case_sensitive_like = true"),
	)
}

func onText(f func(ctx sqlite3.Context, text string)) sqlite3.ScalarFunction {
	return func(ctx sqlite3.Context, args ...sqlite3.Value) {
		if args[0].Type() != sqlite3.NULL {
			f(ctx, args[0].Text())
		}
	}
}

// compareInstants orders timestamps by time, which their text does not do once fractions or offsets differ.
func compareInstants(a, b []byte) int {
	x, okX := javatime.ParseISO(record.Borrow(a))
	y, okY := javatime.ParseISO(record.Borrow(b))
	if okX && okY {
		return x.Compare(y)
	}
	return bytes.Compare(a, b)
}
