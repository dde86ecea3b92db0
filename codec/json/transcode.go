package json

import (
	"encoding/binary"
	"math"
	"math/bits"

	"partitioner/record"
)

// A Transcoder is a record.Reader that can write its containers as JSON faster than a walk of their children.
type Transcoder interface {
	// AppendJSON appends what AppendCompact would. It reports false to leave v to that walk,
	// which names the error, if v holds text that is not UTF-8 or dst grows past limit.
	AppendJSON(dst []byte, v record.Value, limit int) (_ []byte, ok bool)
}

// transcode reports false, and leaves dst as it was, if v must be walked.
func (w *writer) transcode(dst []byte, v record.Value) ([]byte, bool) {
	if v.Document().Data == nil { // it is built or edited, which is quicker to tell than its type
		return dst, false
	}
	if transcoder, able := v.Document().Reader.(Transcoder); able && !w.walking {
		if out, ok := transcoder.AppendJSON(dst, v, w.limit); ok {
			return out, true
		}
		w.walking = true // or else each level would try again
	}
	return dst, false
}

// AppendPrefix appends data[:size] as a JSON string, and reports whether it was UTF-8.
// Being able to look past the end makes short strings quicker.
func AppendPrefix(dst, data []byte, size int) (_ []byte, valid bool) {
	const short = 16
	if at := len(dst); size <= short && len(data) >= short && at+short+2 <= cap(dst) {
		text := (*[short]byte)(data)
		plain := bits.TrailingZeros64(notPlain(binary.LittleEndian.Uint64(text[:]))) >> 3
		plain += plain >> 3 * (bits.TrailingZeros64(notPlain(binary.LittleEndian.Uint64(text[8:]))) >> 3) // if the first eight are
		if room := dst[at : at+short+2]; plain >= size {
			copied := *text
			room[0], *(*[short]byte)(room[1:]), room[size+1] = '"', copied, '"'
			return dst[:at+size+2], true
		}
	}
	return appendString(dst, record.Borrow(data[:size]))
}

// A Token is JSON text that is written often, such as a name.
type Token struct {
	padded [32]byte
	text   string
}

// NewToken returns the token of a text.
func NewToken(text string) Token {
	t := Token{text: text}
	copy(t.padded[:], text)
	return t
}

// Append appends the token. Moving a fixed number of bytes needs no call.
func (t *Token) Append(dst []byte) []byte {
	at := len(dst)
	if len(t.text) > len(t.padded) || at+len(t.padded) > cap(dst) {
		return append(dst, t.text...)
	}
	room := dst[at : at+len(t.padded) : at+len(t.padded)]
	*(*[16]byte)(room), *(*[16]byte)(room[16:]) = [16]byte(t.padded[:]), [16]byte(t.padded[16:])
	return dst[:at+len(t.text)]
}

// AppendScalar appends a value that is not a String, a List, a Map or a Record, and so cannot fail.
func AppendScalar(dst []byte, v record.Value) []byte {
	switch v.Kind() {
	case record.Null:
		return append(dst, "null"...)
	case record.Bool, record.Int, record.Decimal:
		return v.AppendText(dst)
	case record.Float, record.Double:
		if _, exact := v.Literal(); exact || math.Abs(v.Float()) <= math.MaxFloat64 {
			return v.AppendText(dst)
		}
	}
	return append(v.AppendText(append(dst, '"')), '"')
}
