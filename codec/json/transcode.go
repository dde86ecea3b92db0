package json

import (
	"math"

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
	if skipPlain(data[:min(size+7, len(data))], 0) < size {
		return appendString(dst, record.Borrow(data[:size]))
	}
	return append(append(append(dst, '"'), data[:size]...), '"'), true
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
