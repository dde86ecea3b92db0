package record

import "time"

// A Kind is the sort of thing that a Value holds or a Schema describes.
type Kind uint8

// The kinds. An enum is a String, a fixed is Bytes, and a JSON object is a Record.
const (
	Null Kind = iota
	Bool
	Int
	Float
	Double
	Decimal
	String
	Bytes
	Date
	Time
	Timestamp
	List
	Map
	Record
	Union // in schemas only: a value has the kind of its branch
)

var kindNames = [...]string{
	"null", "boolean", "integer", "float", "double", "decimal", "string", "bytes",
	"date", "time", "timestamp", "list", "map", "record", "union",
}

func (k Kind) String() string { return kindNames[k] }

// IsScalar reports whether k holds no other values. Null is scalar.
func (k Kind) IsScalar() bool { return k < List }

// IsNumber reports whether k is Int, Float, Double or Decimal.
func (k Kind) IsNumber() bool { return k >= Int && k <= Decimal }

// IsTemporal reports whether k is Date, Time or Timestamp.
func (k Kind) IsTemporal() bool { return k >= Date && k <= Timestamp }

// IsNamed reports whether k's children have names: a Map or a Record.
func (k Kind) IsNamed() bool { return k == Map || k == Record }

// A Unit is what a Date, Time or Timestamp counts.
type Unit uint8

// The units.
const (
	Millis Unit = iota
	Micros
	Nanos
	Seconds
	Days
)

const secondsPerDay = 24 * 60 * 60

// Time returns the instant that is n units after the epoch, in UTC.
func (u Unit) Time(n int64) time.Time {
	switch u {
	case Micros:
		return time.UnixMicro(n).UTC()
	case Nanos:
		return time.Unix(0, n).UTC()
	case Seconds:
		return time.Unix(n, 0).UTC()
	case Days:
		return time.Unix(n*secondsPerDay, 0).UTC()
	default:
		return time.UnixMilli(n).UTC()
	}
}
