package recordpath

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"partitioner/internal/uuid"
	"partitioner/record"
)

// A digest appends the hash of data in hex.
type digest func(dst, data []byte) []byte

// Keyed by Java's names in upper case, without their hyphens.
var digests = map[string]digest{
	"MD2":        func(dst, data []byte) []byte { sum := md2(data); return hex.AppendEncode(dst, sum[:]) },
	"MD5":        func(dst, data []byte) []byte { sum := md5.Sum(data); return hex.AppendEncode(dst, sum[:]) },
	"SHA1":       func(dst, data []byte) []byte { sum := sha1.Sum(data); return hex.AppendEncode(dst, sum[:]) },
	"SHA224":     func(dst, data []byte) []byte { sum := sha256.Sum224(data); return hex.AppendEncode(dst, sum[:]) },
	"SHA256":     func(dst, data []byte) []byte { sum := sha256.Sum256(data); return hex.AppendEncode(dst, sum[:]) },
	"SHA384":     func(dst, data []byte) []byte { sum := sha512.Sum384(data); return hex.AppendEncode(dst, sum[:]) },
	"SHA512":     func(dst, data []byte) []byte { sum := sha512.Sum512(data); return hex.AppendEncode(dst, sum[:]) },
	"SHA512/224": func(dst, data []byte) []byte { sum := sha512.Sum512_224(data); return hex.AppendEncode(dst, sum[:]) },
	"SHA512/256": func(dst, data []byte) []byte { sum := sha512.Sum512_256(data); return hex.AppendEncode(dst, sum[:]) },
	"SHA3-224":   func(dst, data []byte) []byte { sum := sha3.Sum224(data); return hex.AppendEncode(dst, sum[:]) },
	"SHA3-256":   func(dst, data []byte) []byte { sum := sha3.Sum256(data); return hex.AppendEncode(dst, sum[:]) },
	"SHA3-384":   func(dst, data []byte) []byte { sum := sha3.Sum384(data); return hex.AppendEncode(dst, sum[:]) },
	"SHA3-512":   func(dst, data []byte) []byte { sum := sha3.Sum512(data); return hex.AppendEncode(dst, sum[:]) },
}

func findDigest(name string) (digest, error) {
	plain := strings.Replace(strings.ToUpper(name), "SHA-", "SHA", 1)
	if plain == "SHA" {
		plain = "SHA1"
	}
	if d, ok := digests[plain]; ok {
		return d, nil
	}
	return nil, fmt.Errorf("unknown algorithm %q; use a name such as SHA-256, SHA3-256 or MD5", name)
}

func buildHash(c *call) (node, error) {
	algorithms := newSetting(c, 1, "hash algorithm", findDigest).warnOnly()
	return &each{call: c, result: is(record.String), apply: func(s *Scope, v, name, _ record.Value) (record.Value, error) {
		sum, err := algorithms.of(name)
		if err == nil && v.Kind() != record.Bytes {
			var text string
			text, err = s.text(v)
			v = record.StringValue(text)
		}
		if err != nil {
			return v, err
		}
		return s.keep(sum(s.arena().Buffer(), v.Bytes()))
	}}, nil
}

// emptyUUID5 is the UUID of the empty name in the namespace of zeros.
var emptyUUID5 = string(appendUUID5(nil, [uuid.Size]byte{}, ""))

var errNotUUID = errors.New("the namespace is not a UUID of the form 6ba7b810-9dad-11d1-80b4-00c04fd430c8")

func uuid5(s *Scope, v, namespace, _ record.Value) (record.Value, error) {
	var space [uuid.Size]byte
	if !namespace.IsNull() {
		if namespace.Kind() != record.String {
			return v, errNotUUID
		}
		if _, ok := uuid.AppendBytes(space[:0], namespace.Bytes()); !ok {
			return v, errNotUUID
		}
	}
	name, err := s.display(v)
	if err != nil {
		return v, err
	}
	return s.keep(appendUUID5(s.arena().Buffer(), space, name))
}

func appendUUID5(dst []byte, namespace [uuid.Size]byte, name string) []byte {
	start := len(dst)
	dst = append(append(dst, namespace[:]...), name...)
	sum := sha1.Sum(dst[start:])
	sum[6], sum[8] = sum[6]&0x0f|0x50, sum[8]&0x3f|0x80 // version and variant
	return uuid.AppendText(dst[:start], sum[:])
}
