package json

import (
	"strconv"

	"partitioner/internal/nametable"
	"partitioner/record"
)

// A tape lists a document's names and values in the order of the text. Word 0
// is not zero if there is white space between them.
//
// A name or a scalar takes two words: its start with its marks, and its end. An
// array or object has three more: where on the tape its children end, where its
// next sibling begins, and a filter of its names. An object's hash table of names,
// if it has one, follows its children, and the filter's place then counts the searches
// that are left before the table is filled. A value's position is the index of its first word.
type tape []uint32

const (
	rootPosition   = 1
	scalarWords    = 2
	containerWords = 5
	filterWord     = 4

	offsetMask = 1<<26 - 1 // holds record.MaxSize
	memberMark = 1 << 27   // a name comes before this value
	tokenMask  = 0xf << 28
)

// Tokens, in the top bits of a first word.
const (
	nullToken = iota << 28
	falseToken
	trueToken
	integerToken
	fractionToken
	plainToken
	escapedToken
	arrayToken
	objectToken
)

func (t tape) spaced() bool            { return t[0] != 0 }
func (t tape) token(at uint32) uint32  { return t[at] & tokenMask }
func (t tape) start(at uint32) uint32  { return t[at] & offsetMask }
func (t tape) end(at uint32) uint32    { return t[at+1] }
func (t tape) isMember(at uint32) bool { return t[at]&memberMark != 0 }

// children returns the stretch of tape that a container's children take.
func (t tape) children(at uint32) (first, limit uint32) { return at + containerWords, t[at+2] }

// table returns an object's hash table, which holds the positions of its names.
func (t tape) table(at uint32) []uint32 { return t[t[at+2]:t[at+3]] }

// after returns the position that follows the value at a position.
func (t tape) after(at uint32) uint32 {
	if t[at] >= arrayToken {
		return t[at+3]
	}
	return at + scalarWords
}

// content returns what is between the quotes of a name or string.
func (t tape) content(data []byte, at uint32) []byte { return data[t.start(at)+1 : t.end(at)-1] }

// text returns the name or string at a position, unescaped.
func text(d *record.Document, at uint32) string {
	t := tape(d.Tape)
	if t.token(at) == escapedToken {
		return d.Arena.KeepString(appendUnescaped(d.Arena.Buffer(), t.content(d.Data, at)))
	}
	return record.Borrow(t.content(d.Data, at))
}

func slot(d *record.Document, table []uint32, name string) *uint32 {
	return nametable.Slot(table, name, func(at uint32) string { return text(d, at) })
}

// fillTable returns the position of the first name that is a repeat, or 0.
func fillTable(d *record.Document, object uint32) uint32 {
	t := tape(d.Tape)
	first, limit := t.children(object)
	for at := first; at < limit; at = t.after(at + scalarWords) {
		place := slot(d, t.table(object), text(d, at))
		if *place != 0 {
			return at
		}
		*place = at
	}
	return 0
}

// nameBit is a name's bit in a filter, which saves comparing it with most other names.
func nameBit(name string) uint64 {
	if name == "" {
		return 1
	}
	return 1 << ((uint(len(name))*11 + uint(name[0])*5 + uint(name[len(name)-1])) % 64)
}

func fold(filter uint64) uint32 { return uint32(filter | filter>>32) }

// findName returns the position of name, or 0, among the members from first to limit.
// None of their names may have escapes.
func (t tape) findName(data []byte, first, limit uint32, name string) uint32 {
	// The length and the last byte rule out most names without a call.
	quoted, last := uint32(len(name)+len(`""`)), byte('"')
	if name != "" {
		last = name[len(name)-1]
	}
	for at := first; at < limit; at = t.after(at + scalarWords) {
		if t.end(at)-t.start(at) == quoted && data[t.end(at)-2] == last && string(t.content(data, at)) == name {
			return at
		}
	}
	return 0
}

// reader opens parsed documents.
type reader struct{}

// source returns the parsed document that v is a span of, or nil.
func source(v record.Value) *record.Document {
	if d := v.Document(); d != nil {
		if _, ok := d.Reader.(reader); ok {
			return d
		}
	}
	return nil
}

func (reader) Schema(record.Value) *record.Schema { return nil }

func (reader) Child(parent record.Value, name string) (record.Value, bool) {
	d := parent.Document()
	t := tape(d.Tape)
	var at uint32
	first, limit := t.children(parent.Position())
	switch table, filter := t.table(parent.Position()), &t[parent.Position()+filterWord]; {
	case len(table) == 0:
		if *filter&fold(nameBit(name)) != 0 {
			at = t.findName(d.Data, first, limit, name)
		}
	case *filter == 0:
		at = *slot(d, table, name)
	default:
		at = t.findName(d.Data, first, limit, name)
		if *filter--; *filter == 0 {
			fillTable(d, parent.Position())
		}
	}
	if at == 0 {
		return record.Value{}, false
	}
	return valueAt(d, at+scalarWords), true
}

func (reader) Next(parent record.Value, cursor record.Cursor) (name string, child record.Value, next record.Cursor) {
	d := parent.Document()
	t := tape(d.Tape)
	at, limit := t.children(parent.Position())
	if at = max(at, uint32(cursor)); at >= limit {
		return "", record.Value{}, 0
	}
	if parent.Kind() == record.Record {
		name = text(d, at)
		at += scalarWords
	}
	return name, valueAt(d, at), record.Cursor(t.after(at))
}

func valueAt(d *record.Document, at uint32) record.Value {
	t := tape(d.Tape)
	span := d.Data[t.start(at):t.end(at)]
	var v record.Value
	switch token := t.token(at); token {
	case falseToken, trueToken:
		v = record.BoolValue(token == trueToken)
	case integerToken:
		v = integerValue(record.Borrow(span))
	case fractionToken:
		v = record.DoubleLiteral(record.Borrow(span))
	case plainToken:
		v = record.StringValue(record.Borrow(span[1 : len(span)-1]))
	case escapedToken:
		v = record.StringValue(text(d, at))
	case arrayToken:
		return d.Container(record.List, at, span)
	case objectToken:
		return d.Container(record.Record, at, span)
	}
	return d.At(at, v)
}

func integerValue(digits string) record.Value {
	const alwaysFits = 18
	if len(digits) <= alwaysFits && digits[0] != '-' {
		var n int64
		for i := range len(digits) {
			n = n*10 + int64(digits[i]-'0')
		}
		return record.IntValue(n)
	}
	if digits == "-0" {
		return record.DoubleLiteral(digits) // an Int would lose the sign
	}
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return record.IntValue(n)
	}
	return record.DecimalValue(digits)
}
