package avrotest

import (
	"fmt"
	"math/big"
	"strings"
	"time"
)

var null = &shape{`"null"`, "null", func(int) (any, string) { return nil, "null" }}

func primitive(name string, value func() any) *shape {
	return &shape{quote(name), name, func(int) (any, string) {
		v := value()
		return v, plainOf(v)
	}}
}

func logical(underlying, name, parameters string, value func() (any, string)) *shape {
	text := fmt.Sprintf(`{"type":%q,"logicalType":%q%s}`, underlying, name, parameters)
	return &shape{text, underlying + "." + name, func(int) (any, string) { return value() }}
}

func (g *generator) scalar() *shape {
	switch g.IntN(16) {
	case 0:
		return primitive("boolean", func() any { return g.IntN(2) == 0 })
	case 1:
		return primitive("int", func() any { return int32(g.Uint32()) >> g.IntN(32) })
	case 2, 3:
		return primitive("long", func() any { return int64(g.Uint64()) >> g.IntN(64) })
	case 4:
		return primitive("float", func() any { return float32(g.NormFloat64() * 1000) })
	case 5:
		return primitive("double", func() any { return g.NormFloat64() * pick(g, 1, 1e6, 1e30) })
	case 6:
		return primitive("bytes", func() any { return g.bytes(pick(g, 0, 1, 5, 100)) })
	case 7:
		name := g.name("Enum")
		s := primitive(name, func() any { return pick(g, "RED", "GREEN", "BLUE") })
		s.text = fmt.Sprintf(`{"type":"enum","name":%q,"symbols":["RED","GREEN","BLUE"]}`, name)
		return g.define(s)
	case 8:
		name, size := g.name("Fixed"), 1+g.IntN(20)
		s := primitive(name, func() any { return g.bytes(size) })
		s.text = fmt.Sprintf(`{"type":"fixed","name":%q,"size":%d}`, name, size)
		return g.define(s)
	case 9:
		return g.decimal()
	case 10, 11:
		return g.temporal()
	case 12:
		return null
	default:
		return g.text()
	}
}

func (g *generator) text() *shape {
	return primitive("string", func() any {
		return strings.Repeat(pick(g, "a", "café ", `"q"\`, "line\n", "😀", "007"), pick(g, 0, 1, 2, 40))
	})
}

func (g *generator) bytes(size int) []byte {
	b := make([]byte, size)
	for i := range b {
		b[i] = byte(g.Uint32())
	}
	return b
}

// Every decimal has one scale, because goavro gives all of a schema's the same codec.
func (g *generator) decimal() *shape {
	return logical("bytes", "decimal", `,"precision":30,"scale":4`, func() (any, string) {
		unscaled := new(big.Int).SetBytes(g.bytes(g.IntN(13)))
		if g.IntN(2) == 0 {
			unscaled.Neg(unscaled)
		}
		r := new(big.Rat).SetFrac(unscaled, big.NewInt(1e4))
		return r, r.FloatString(4)
	})
}

// A fraction never ends in 0 here, so its text has the unit's every digit.
func (g *generator) temporal() *shape {
	unit, suffix, fraction := time.Millisecond, "millis", ".000"
	if g.IntN(2) == 0 {
		unit, suffix, fraction = time.Microsecond, "micros", ".000000"
	}
	clock := func() time.Duration { return time.Duration(g.Int64N(int64(24*time.Hour/unit))|1) * unit }
	day := func() time.Time { return time.Unix(0, 0).UTC().AddDate(0, 0, g.IntN(40000)-10000) }
	switch g.IntN(3) {
	case 0:
		return logical("int", "date", "", func() (any, string) {
			t := day()
			return t, quote(t.Format(time.DateOnly))
		})
	case 1:
		underlying := map[string]string{"millis": "int", "micros": "long"}[suffix]
		return logical(underlying, "time-"+suffix, "", func() (any, string) {
			d := clock()
			return d, quote(time.Time{}.Add(d).Format(time.TimeOnly + fraction))
		})
	default:
		return logical("long", "timestamp-"+suffix, "", func() (any, string) {
			t := day().Add(clock())
			return t, quote(t.Format("2006-01-02T15:04:05" + fraction + "Z"))
		})
	}
}
