// Package uuid converts between a UUID's bytes and its text with hyphens, without allocating.
package uuid

import "uuid"

// Size is the length of a UUID in bytes.
const Size = len(uuid.UUID{})

// AppendText appends the text of the first Size bytes of id.
func AppendText(dst, id []byte) []byte {
	dst, _ = uuid.UUID(id).AppendText(dst) // never fails
	return dst
}

// AppendBytes appends the bytes that text stands for, and reports whether it is a UUID.
// It refuses the other spellings, such as braces, which would not be read back as they were written.
func AppendBytes(dst, text []byte) (_ []byte, ok bool) {
	const hyphens = 4
	var id uuid.UUID
	if len(text) != 2*Size+hyphens || id.UnmarshalText(text) != nil {
		return dst, false
	}
	return append(dst, id[:]...), true
}
