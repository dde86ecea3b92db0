package recordpath

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"partitioner/record"
)

// The names that Java knows and IANA does not, or means otherwise.
var javaCharsets = map[string]encoding.Encoding{
	"": unicode.UTF8, "UTF8": unicode.UTF8, "UTF-8": unicode.UTF8,
	"UTF16": unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "UTF-16": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	"UTF-32":   utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
	"UTF-32BE": utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), "UTF-32LE": utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM),
	"ISO8859_1": charmap.ISO8859_1, "ISO8859-1": charmap.ISO8859_1,
	"CP1250": charmap.Windows1250, "CP1251": charmap.Windows1251, "CP1252": charmap.Windows1252,
}

func findCharset(name string) (encoding.Encoding, error) {
	if charset, ok := javaCharsets[strings.ToUpper(name)]; ok {
		return charset, nil
	}
	if strings.EqualFold(name, "ASCII") {
		name = "US-ASCII"
	}
	charset, err := ianaindex.IANA.Encoding(name)
	if err != nil || charset == nil {
		return nil, fmt.Errorf("unknown charset %q; use a name such as UTF-8", name)
	}
	return charset, nil
}

func buildToString(c *call) (node, error) {
	charsets := newSetting(c, 1, "charset", findCharset).warnOnly()
	return &each{call: c, result: is(record.String), apply: func(s *Scope, v, name, _ record.Value) (record.Value, error) {
		charset, err := charsets.of(name)
		switch {
		case err != nil:
			return v, err
		case v.Kind() == record.Bytes:
			return s.decode(v.Bytes(), charset)
		case v.Kind() == record.List && v.Len() == 0: // NiFi takes it for no bytes
			return *emptyText, nil
		}
		text, err := s.display(v)
		return record.StringValue(text), err
	}}, nil
}

// decode turns what the charset cannot read into U+FFFD, as Java does.
func (s *Scope) decode(data []byte, charset encoding.Encoding) (record.Value, error) {
	if charset == unicode.UTF8 && utf8.Valid(data) {
		return record.StringValue(record.Borrow(data)), nil
	}
	text, err := charset.NewDecoder().Bytes(data)
	if err != nil {
		return record.Value{}, errors.New("the bytes are not text in that charset")
	}
	return record.StringValue(record.Borrow(text)), s.reserve(len(text))
}

func buildToBytes(c *call) (node, error) {
	charsets := newSetting(c, 1, "charset", findCharset).warnOnly()
	return &each{call: c, result: is(record.Bytes), apply: func(s *Scope, v, name, _ record.Value) (record.Value, error) {
		charset, err := charsets.of(name)
		switch {
		case err != nil:
			return v, err
		case v.Kind() != record.String:
			return v, wrongKind(v, "text")
		case charset == unicode.UTF8 || v.Str() == "":
			return record.BytesValue(v.Bytes()), nil
		}
		data, err := encodeText(v.Bytes(), charset.NewEncoder())
		if err != nil {
			return v, errors.New("the text cannot be written in that charset")
		}
		return record.BytesValue(data), s.reserve(len(data))
	}}, nil
}

// encodeText writes "?" for each character that the charset lacks, as Java does.
func encodeText(text []byte, encoder *encoding.Encoder) ([]byte, error) {
	if data, err := encoder.Bytes(text); err == nil {
		return data, nil
	}
	return encoder.Bytes(bytes.Map(func(r rune) rune {
		if r >= utf8.RuneSelf {
			if _, err := encoder.String(string(r)); err != nil {
				return '?'
			}
		}
		return r
	}, text))
}

// recoding returns a function that takes text to text, and bytes to bytes.
func recoding(recode func(dst, src []byte) ([]byte, error)) builder {
	apply := func(s *Scope, v, _, _ record.Value) (record.Value, error) {
		if v.Kind() != record.String && v.Kind() != record.Bytes {
			return v, wrongKind(v, "text or bytes")
		}
		b, err := recode(s.arena().Buffer(), v.Bytes())
		kept, tooLarge := s.keep(b)
		if err != nil || tooLarge != nil {
			return v, errors.Join(err, tooLarge)
		}
		if v.Kind() == record.Bytes {
			return record.BytesValue(kept.Bytes()), nil
		}
		return s.decode(kept.Bytes(), unicode.UTF8)
	}
	result := func(in *record.Schema) *record.Schema {
		if in != nil && in.Kind == record.Bytes {
			return primitives[record.Bytes]
		}
		return primitives[record.String]
	}
	return func(c *call) (node, error) { return &each{call: c, apply: apply, result: result}, nil }
}

func encodeBase64(dst, src []byte) ([]byte, error) {
	return base64.StdEncoding.AppendEncode(dst, src), nil
}

var errNotBase64 = errors.New("the value is not base64 in the standard alphabet, without line breaks")

func decodeBase64(dst, src []byte) ([]byte, error) {
	alphabet := base64.RawStdEncoding
	if bytes.HasSuffix(src, []byte("=")) {
		alphabet = base64.StdEncoding
	}
	dst, err := alphabet.AppendDecode(dst, src)
	if err != nil || bytes.ContainsAny(src, "\r\n") {
		return dst, errNotBase64
	}
	return dst, nil
}
