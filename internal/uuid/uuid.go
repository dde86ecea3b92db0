// Package uuid converts between a UUID's bytes and its text, without allocating.
package uuid

import "encoding/hex"

// Size is the length of a UUID in bytes.
const Size = 16

// groups are the numbers of bytes between hyphens.
var groups = [...]int{4, 2, 2, 2, 6}

// AppendText appends the text of the first Size bytes of id.
func AppendText(dst, id []byte) []byte {
	for _, size := range groups {
		dst, id = append(hex.AppendEncode(dst, id[:size]), '-'), id[size:]
	}
	return dst[:len(dst)-1]
}

// AppendBytes appends the bytes that text stands for, and reports whether it is a UUID.
func AppendBytes(dst, text []byte) (_ []byte, ok bool) {
	if len(text) != 2*Size+len(groups)-1 {
		return dst, false
	}
	for _, size := range groups {
		var err error
		if dst, err = hex.AppendDecode(dst, text[:2*size]); err != nil {
			return dst, false
		}
		if text = text[2*size:]; len(text) > 0 {
			if text[0] != '-' {
				return dst, false
			}
			text = text[1:]
		}
	}
	return dst, true
}
