package recordpath

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// An Error is a fault at one place in an expression. It may quote the expression, but never a record.
type Error struct {
	Expr    string
	Offset  int // in bytes
	Message string
}

func (e *Error) Error() string {
	return fmt.Sprintf("column %d: %s", utf8.RuneCountInString(e.Expr[:e.Offset])+1, e.Message)
}

// Caret returns two lines: the expression, and a caret under the fault.
func (e *Error) Caret() string {
	oneLine := strings.NewReplacer("\n", " ", "\r", " ", "\t", " ").Replace(e.Expr)
	return oneLine + "\n" + strings.Repeat(" ", utf8.RuneCountInString(e.Expr[:e.Offset])) + "^"
}

func (p *Path) errorAt(offset int, format string, args ...any) *Error {
	return &Error{Expr: p.source, Offset: offset, Message: fmt.Sprintf(format, args...)}
}
