package sqljoin

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"partitioner/internal/decimal"
	"partitioner/record"
)

// In the select list these stand in for SQLite's arithmetic, which would make 19.99 * 3 into 59.96999999999999.
const (
	calculateFunction = private + "calculate" // takes the operators as text, then the operands
	sumFunction       = private + "sum"
)

// makeExact changes the text of an arithmetic's tokens into a call. Their kinds stay as they are.
func makeExact(tokens []token) {
	if len(split(tokens, "+", "-", "*", "/", "%")) == 1 {
		tokens[0].text = sumFunction
		return
	}
	var operators string
	var places []int
	for i, t := range outermost(tokens) {
		if t.is("%") {
			return
		}
		if t.is("+", "-", "*", "/") && i > 0 && !tokens[i-1].is("+", "-", "*", "/") {
			operators, places = operators+t.text, append(places, i)
		}
	}
	for _, i := range places {
		tokens[i].text = ","
	}
	tokens[0].before = calculateFunction + "('" + operators + "', " + tokens[0].before
	tokens[len(tokens)-1].after += ")"
}

// A number is an operand. It is whole, or else exact, or else only a double.
type number struct {
	scalar
	exact *big.Rat
	scale int // digits after the point
}

const (
	maxExactDigits = 1000
	maxLongResults = 1 << 18
)

// operand reads text as the number that it starts with, as SQLite does.
func (e *engine) operand(v sqlite3.Value) number {
	switch v.NumericType() {
	case sqlite3.NULL:
		return number{}
	case sqlite3.INTEGER:
		return number{scalar: wholeScalar(v.Int64())}
	}
	n := number{scalar: realScalar(v.Float())}
	text := strconv.FormatFloat(n.real, 'e', -1, 64)
	if long, ok := e.meanings[n.real]; ok {
		text = long.Str()
	} else if long, ok := e.meanings[-n.real]; ok { // SQLite has applied a sign
		text = strings.TrimPrefix("-"+long.Str(), "--")
	}
	digits, power, _ := strings.Cut(strings.ToLower(text), "e")
	_, fraction, _ := strings.Cut(digits, ".")
	if exponent, _ := strconv.Atoi(power); len(digits) <= maxExactDigits && exponent <= maxExactDigits && exponent >= -maxExactDigits {
		n.exact, _ = new(big.Rat).SetString(text)
		n.scale = max(len(fraction)-exponent, 0)
	}
	return n
}

func (n number) rat() *big.Rat {
	if n.kind == sqlite3.INTEGER {
		return new(big.Rat).SetInt64(n.whole)
	}
	return n.exact
}

func calculate(a number, op byte, b number) number {
	bothWhole := a.kind == sqlite3.INTEGER && b.kind == sqlite3.INTEGER
	if a.kind == 0 || b.kind == 0 || op == '/' && b.real == 0 {
		return number{}
	}
	near := decimal.Apply(a.real, op, b.real)
	if bothWhole && math.Abs(near) < math.MaxInt64/2 {
		return number{scalar: wholeScalar(decimal.Apply(a.whole, op, b.whole))}
	}
	x, y := a.rat(), b.rat()
	if x == nil || y == nil || op == '/' && !bothWhole || a.scale+b.scale > maxExactDigits || math.IsInf(near, 0) {
		return number{scalar: realScalar(near)}
	}
	n := number{exact: new(big.Rat), scale: max(a.scale, b.scale)}
	switch op {
	case '+':
		n.exact.Add(x, y)
	case '-':
		n.exact.Sub(x, y)
	case '*':
		n.exact.Mul(x, y)
		n.scale = a.scale + b.scale
	default:
		n.exact.SetInt(new(big.Int).Quo(x.Num(), y.Num()))
	}
	if bothWhole && n.exact.Num().IsInt64() {
		return number{scalar: wholeScalar(n.exact.Num().Int64())}
	}
	near, _ = n.exact.Float64()
	n.scalar = realScalar(near)
	return n
}

func (e *engine) calculateAll(ctx sqlite3.Context, args ...sqlite3.Value) {
	operators := scalarOf(args[0]).text
	sum, sign, term := number{scalar: wholeScalar(0)}, byte('+'), e.operand(args[1])
	for i, op := range []byte(operators) {
		if next := e.operand(args[i+2]); op == '*' || op == '/' {
			term = calculate(term, op, next)
		} else {
			sum, sign, term = calculate(sum, sign, term), op, next
		}
	}
	e.give(ctx, calculate(sum, sign, term))
}

var errTooManyLong = errors.New("it computes too many numbers of more than 15 digits")

// give hands SQLite a result. A long one gets a double of its own, which stands for it from then on.
func (e *engine) give(ctx sqlite3.Context, n number) {
	if n.exact == nil {
		n.give(ctx)
		return
	}
	text := n.exact.FloatString(n.scale)
	if v := record.DoubleLiteral(text); isLong(v) {
		if len(e.standIns) >= maxLongResults {
			ctx.ResultError(errTooManyLong)
			return
		}
		n.real = e.standIn(v, n.real)
	}
	n.give(ctx)
}

func (e *engine) standIn(v record.Value, nearest float64) float64 {
	if e.standIns == nil {
		e.standIns, e.lastStandIn = make(map[string]float64), make(map[float64]float64)
	}
	if e.meanings == nil {
		e.meanings = make(map[float64]record.Value)
	}
	f, ok := e.standIns[v.Str()]
	if ok {
		return f
	}
	for f = cmp.Or(e.lastStandIn[nearest], nearest); !math.IsInf(f, 0); {
		f = math.Nextafter(f, math.Inf(1))
		if _, taken := e.meanings[f]; !taken {
			break
		}
	}
	e.standIns[v.Str()], e.lastStandIn[nearest], e.meanings[f] = f, f, v
	return f
}

type exactSum struct {
	engine *engine
	sum    number
}

func (s *exactSum) Step(_ sqlite3.Context, args ...sqlite3.Value) {
	switch n := s.engine.operand(args[0]); {
	case s.sum.kind == 0:
		s.sum = n
	case n.kind != 0:
		s.sum = calculate(s.sum, '+', n)
	}
}

func (s *exactSum) Value(ctx sqlite3.Context) { s.engine.give(ctx, s.sum) }
