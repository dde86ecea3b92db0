package sqljoin

import (
	"bytes"
	"errors"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ncruces/go-sqlite3"

	"partitioner/codec/json"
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
		e.conn.CreateFunction("decimal_add", 2, pure, e.exactly(addExact)),
		e.conn.CreateFunction("decimal_sub", 2, pure, e.exactly(func(a, b exact) exact {
			return addExact(a, exact{b.Neg(b.Rat), b.scale})
		})),
		e.conn.CreateFunction("decimal_mul", 2, pure, e.exactly(func(a, b exact) exact {
			return exact{a.Mul(a.Rat, b.Rat), a.scale + b.scale}
		})),
		e.conn.CreateWindowFunction("decimal_sum", 1, pure, func() sqlite3.AggregateFunction { return &exactSum{engine: e} }),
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

// An exact is a decimal, with the number of digits after its point.
type exact struct {
	*big.Rat
	scale int
}

func addExact(a, b exact) exact { return exact{a.Add(a.Rat, b.Rat), max(a.scale, b.scale)} }

const maxExactDigits = 1000

var errNotDecimal = errors.New("a decimal function needs numbers of up to 1000 digits")

func (e *engine) exactOf(v sqlite3.Value) (exact, error) {
	s := scalarOf(v)
	if long, ok := e.meanings[s.real]; ok && s.kind == sqlite3.FLOAT {
		s.text, _ = long.Literal()
	} else if s.kind == sqlite3.FLOAT {
		s.text = strconv.FormatFloat(s.real, 'f', -1, 64)
	} else if s.kind == sqlite3.INTEGER {
		s.text = strconv.FormatInt(s.whole, 10)
	}
	digits, power, _ := strings.Cut(strings.ToLower(s.text), "e")
	_, fraction, _ := strings.Cut(digits, ".")
	exponent, _ := strconv.Atoi(power)
	n, err := json.Parse(e.arena, []byte(s.text))
	if err == nil && n.Kind().IsNumber() && len(digits) <= maxExactDigits && exponent <= maxExactDigits && exponent >= -maxExactDigits {
		if r, ok := new(big.Rat).SetString(s.text); ok {
			return exact{r, max(len(fraction)-exponent, 0)}, nil
		}
	}
	return exact{}, errNotDecimal
}

// exactly returns a function whose result is text, which SQLite cannot round.
func (e *engine) exactly(op func(a, b exact) exact) sqlite3.ScalarFunction {
	return func(ctx sqlite3.Context, args ...sqlite3.Value) {
		if args[0].Type() == sqlite3.NULL || args[1].Type() == sqlite3.NULL {
			return
		}
		a, errA := e.exactOf(args[0])
		b, errB := e.exactOf(args[1])
		if errA != nil || errB != nil {
			ctx.ResultError(errNotDecimal)
			return
		}
		op(a, b).give(ctx)
	}
}

func (x exact) give(ctx sqlite3.Context) {
	if x.Rat != nil {
		ctx.ResultText(x.FloatString(x.scale))
	}
}

type exactSum struct {
	engine *engine
	sum    exact
}

func (s *exactSum) Step(ctx sqlite3.Context, args ...sqlite3.Value) {
	if args[0].Type() == sqlite3.NULL {
		return
	}
	switch x, err := s.engine.exactOf(args[0]); {
	case err != nil:
		ctx.ResultError(err)
	case s.sum.Rat == nil:
		s.sum = x
	default:
		s.sum = addExact(s.sum, x)
	}
}

func (s *exactSum) Value(ctx sqlite3.Context) { s.sum.give(ctx) }
