package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Pos is a place in a configuration file. Lines and columns count from 1.
type Pos struct {
	File         string
	Line, Column int
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// A Place records where a mapping and each of its values were written.
type Place struct {
	Pos    Pos
	values map[string]Pos
}

// Has reports whether the file sets key, as opposed to leaving its default.
func (p Place) Has(key string) bool {
	_, found := p.values[key]
	return found
}

// PosOf returns the position of key's value, or of the mapping if key is absent.
func (p Place) PosOf(key string) Pos {
	if pos, found := p.values[key]; found {
		return pos
	}
	return p.Pos
}

// A Problem says where a configuration is wrong, how, and in Hint what to do.
type Problem struct {
	Pos     Pos
	Message string
	Hint    string
	Warning bool
}

func (p Problem) String() string {
	text := p.Message
	if p.Warning {
		text = "warning: " + text
	}
	if where := p.Pos.String(); where != "" {
		text = where + ": " + text
	}
	if p.Hint != "" {
		text += "\n" + p.Hint
	}
	return strings.ReplaceAll(text, "\n", "\n  ")
}

// Problems are errors and warnings.
type Problems []Problem

// Errorf adds an error.
func (ps *Problems) Errorf(pos Pos, hint, format string, args ...any) {
	*ps = append(*ps, Problem{Pos: pos, Message: fmt.Sprintf(format, args...), Hint: hint})
}

// Warnf adds a warning.
func (ps *Problems) Warnf(pos Pos, hint, format string, args ...any) {
	*ps = append(*ps, Problem{Pos: pos, Message: fmt.Sprintf(format, args...), Hint: hint, Warning: true})
}

// Failed reports whether any problem is more than a warning.
func (ps Problems) Failed() bool {
	return slices.ContainsFunc(ps, func(p Problem) bool { return !p.Warning })
}

// Err returns ps as an error if it has Failed, and nil otherwise.
func (ps Problems) Err() error {
	if ps.Failed() {
		return ps
	}
	return nil
}

// Sorted returns the problems in the order of the file, each once.
func (ps Problems) Sorted() Problems {
	sorted := slices.Clone(ps)
	slices.SortStableFunc(sorted, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Pos.Line, b.Pos.Line), cmp.Compare(a.Pos.Column, b.Pos.Column), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(sorted)
}

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, problem := range ps {
		lines[i] = problem.String()
	}
	return strings.Join(lines, "\n")
}
