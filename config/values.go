package config

import (
	"cmp"
	"fmt"
	"io"
	"strings"
)

// Text is a string with the place where it was written.
type Text struct {
	Pos  Pos
	Text string
}

// An ExprKind is the language of an Expr.
type ExprKind uint8

// The kinds of expression.
const (
	ExprPath     ExprKind = iota // a RecordPath
	ExprConstant                 // {value: CONSTANT}; the text is the constant as JSON
	ExprScript                   // {script: EXPR}
)

// An Expr gives a value for a record. It is not compiled yet.
type Expr struct {
	Pos  Pos
	Kind ExprKind
	Text string

	// unfilled is the path or script with its references, if it has any.
	unfilled string
}

// Written returns a path or script as the file has it. Show this and not Text,
// which holds whatever ${env:} and ${file:} gave, such as the salt of a hash.
func (e Expr) Written() string { return cmp.Or(e.unfilled, e.Text) }

// A Template is text with ${attribute} references. Package topology checks that the attributes exist.
type Template struct {
	Pos Pos
	// Parts never hold two literals in a row, and are empty for the empty string.
	Parts []Part
	// Null is set if the file says null, where that is allowed.
	Null bool
	// Incomplete is set if some of it could not be read or filled in. No further problem should be made of that.
	Incomplete bool
}

// A Part of a Template is a reference if Attribute is set, and a literal otherwise.
type Part struct {
	Literal   string
	Attribute string
}

// Constant returns the template's text if it reads no attribute.
func (t *Template) Constant() (string, bool) {
	for _, part := range t.Parts {
		if part.Attribute != "" {
			return "", false
		}
	}
	return t.String(), !t.Null
}

func (t *Template) String() string {
	var text strings.Builder
	for _, part := range t.Parts {
		if part.Attribute != "" {
			text.WriteString("${" + part.Attribute + "}")
		}
		text.WriteString(part.Literal)
	}
	return text.String()
}

// Size is a number of bytes.
type Size int64

// Character is a single character.
type Character rune

// Strings are written as a list, or as one comma-separated string.
type Strings []string

// A FilePath has been resolved against the directory of the configuration file.
type FilePath string

// A Secret prints, logs and marshals as a placeholder. Only Reveal gives its text.
type Secret struct {
	// A pointer, so that printing a struct that holds a Secret in an unexported field shows an address.
	text *string
}

const hidden = "[hidden]"

// NewSecret wraps text.
func NewSecret(text string) Secret { return Secret{&text} }

// Reveal returns the secret's text.
func (s Secret) Reveal() string {
	if s.text == nil {
		return ""
	}
	return *s.text
}

// IsSet reports whether the secret holds any text.
func (s Secret) IsSet() bool { return s.Reveal() != "" }

// Format implements fmt.Formatter.
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, hidden) }

// MarshalText implements encoding.TextMarshaler, which JSON and slog use.
func (Secret) MarshalText() ([]byte, error) { return []byte(hidden), nil }
