package record

// An Arena holds the memory behind one record's values, so that the next record
// can use it again. The zero Arena is ready, and is for one goroutine. One that
// is never reset is simply garbage collected.
type Arena struct {
	// Learnt is what a format has learnt from earlier messages, to read later ones faster. It outlives Reset.
	Learnt any

	documents slab[Document]
	views     slab[Document]
	built     slab[built]
	patches   slab[patch]
	entries   slab[Entry]
	changes   slab[Change]

	text     []byte // the block that free is cut from after Reset
	free     []byte
	textUsed int
}

// What an arena keeps across Reset is capped, so that one huge record is not paid for for ever.
const (
	maxKeptItems = 1 << 14
	maxKeptBytes = 1 << 20
)

// Reset invalidates every value and slice that came from the arena.
func (a *Arena) Reset() {
	for i := range a.documents.block[:a.documents.used] {
		if d := &a.documents.block[i]; cap(d.Tape) > maxKeptBytes {
			d.Tape = nil
		}
	}
	a.documents.used, a.views.used, a.built.used, a.patches.used, a.entries.used, a.changes.used = 0, 0, 0, 0, 0, 0
	if a.textUsed > cap(a.text) && cap(a.text) < maxKeptBytes {
		a.text = make([]byte, 0, min(2*a.textUsed, maxKeptBytes))
	}
	a.free, a.textUsed = a.text, 0
}

// Document returns a document over data, with an empty tape.
func (a *Arena) Document(reader Reader, data []byte) *Document {
	d := &a.documents.take(1)[0]
	d.Reader, d.Data, d.Tape, d.Arena = reader, data, d.Tape[:0], a
	return d
}

// Buffer lends an empty slice to append to. Pass the result to Keep.
func (a *Arena) Buffer() []byte {
	b := a.free
	a.free = nil
	return b
}

// Keep ends the loan that Buffer began, and returns b, which is valid until Reset.
func (a *Arena) Keep(b []byte) []byte {
	a.free = b[len(b):]
	a.textUsed += len(b)
	return b[:len(b):len(b)]
}

// KeepString is Keep for text.
func (a *Arena) KeepString(b []byte) string { return Borrow(a.Keep(b)) }

// Entries returns an empty slice with room for n entries. Appending more is safe, but allocates.
func (a *Arena) Entries(n int) []Entry { return a.entries.take(n)[:0] }

// Changes returns an empty slice with room for n changes. Appending more is safe, but allocates.
func (a *Arena) Changes(n int) []Change { return a.changes.take(n)[:0] }

type slab[T any] struct {
	block []T
	used  int
}

func (s *slab[T]) take(n int) []T {
	if s.used+n > len(s.block) {
		if n > maxKeptItems {
			return make([]T, n)
		}
		s.block, s.used = make([]T, min(2*len(s.block)+n, maxKeptItems)), 0
	}
	s.used += n
	return s.block[s.used-n : s.used : s.used]
}
