// Package script runs expr scripts (https://expr-lang.org) over records.
//
// A script sees `record` and `attributes`. Only the fields that it names are decoded.
// Its time and memory are bounded by counts, not by a clock, so a record
// that fails once fails always. A number that it passes through keeps every digit,
// arithmetic is decimal, and an integer that overflows is an error.
//
// A [Script] is safe for concurrent use; give each goroutine its own [Runner].
package script

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"partitioner/record"
)

// memoryBudget is in expr's units: entries of lists and maps, and bytes of text.
const memoryBudget = 1 << 21

// A Script is a compiled script.
type Script struct {
	program *vm.Program
	// fields and attributes are what the script reads, or nil if it reads none.
	fields, attributes *usage
	result             *record.Schema
}

// environment is what a script sees.
type environment struct {
	Record     any            `expr:"record"`
	Attributes map[string]any `expr:"attributes"`
	Meter      *meter         `expr:"$meter"`
}

// An Error is a fault at a place in a script. Its Message may quote data, unless it comes from Compile.
type Error struct {
	Line, Column int
	Message      string
	// Snippet shows the line, with a caret.
	Snippet string
}

func (e *Error) Error() string { return e.Place() + ": " + e.Message }

// Place says where the fault is, and quotes nothing.
func (e *Error) Place() string {
	if e.Line > 1 {
		return fmt.Sprintf("line %d, column %d", e.Line, e.Column)
	}
	return fmt.Sprintf("column %d", e.Column)
}

func located(err error) *Error {
	if e, ok := errors.AsType[*file.Error](err); ok {
		return &Error{e.Line, e.Column + 1, e.Message, e.Snippet}
	}
	return &Error{Line: 1, Column: 1, Message: err.Error()}
}

// Compile checks and compiles a script.
func Compile(text string) (*Script, *Error) {
	// The meter hides types, so the script is checked without it.
	plain, err := expr.Compile(text, expr.Env(&environment{}))
	if err != nil {
		return nil, located(err)
	}
	tree, err := parser.Parse(text)
	if err != nil {
		return nil, located(err)
	}
	s := &Script{result: schemaOf(plain.Node().Type())}
	s.fields, s.attributes = usageOf(tree.Node, "record"), usageOf(tree.Node, "attributes")
	options := []expr.Option{expr.Env(&environment{}), expr.Function(meterName, metered), expr.Patch(metering{})}
	if s.program, err = expr.Compile(text, append(options, exactArithmetic()...)...); err != nil {
		return nil, located(err)
	}
	return s, nil
}

func schemaOf(t reflect.Type) *record.Schema {
	switch t {
	case reflect.TypeFor[string]():
		return &record.Schema{Kind: record.String}
	case reflect.TypeFor[bool]():
		return &record.Schema{Kind: record.Bool}
	case reflect.TypeFor[int]():
		return &record.Schema{Kind: record.Int}
	case reflect.TypeFor[float64]():
		return &record.Schema{Kind: record.Double}
	}
	return nil
}

// Type returns the type of the script's result, or nil if only running it can tell.
func (s *Script) Type() *record.Schema { return s.result }

// ReadsRecord reports whether the script uses `record`.
func (s *Script) ReadsRecord() bool { return s.fields != nil }

// Attributes lists the attributes that the script names, or reports that it may read all.
func (s *Script) Attributes() (names []string, all bool) {
	if s.attributes == nil {
		return nil, false
	}
	for _, field := range s.attributes.fields {
		names = append(names, field.name)
	}
	return names, s.attributes.whole
}

// A Runner runs scripts on one goroutine. The zero Runner is ready.
type Runner struct {
	machine     vm.VM
	environment environment
	meter       meter
	converter   converter
}

// Run evaluates a script. The result borrows v and arena. The error is nil or an *Error.
func (r *Runner) Run(s *Script, arena *record.Arena, v record.Value, attributes []record.Entry) (record.Value, error) {
	r.converter.reset(arena)
	env := &r.environment
	if env.Attributes == nil {
		env.Attributes = map[string]any{}
	}
	clear(env.Attributes)
	for _, a := range attributes {
		if !a.Value.IsNull() {
			env.Attributes[a.Name] = a.Value.Str()
		}
	}
	if env.Record, env.Meter = nil, &r.meter; s.fields != nil {
		env.Record = r.converter.project(v, s.fields)
	}
	if r.converter.converted > maxSteps {
		return record.Value{}, located(fmt.Errorf("the script reads more than %d values", maxSteps))
	}
	r.meter.left, r.machine.MemoryBudget = maxSteps, memoryBudget
	result, err := r.machine.Run(s.program, env)
	if err == nil {
		v, err = r.converter.value(asTyped(result, s.result), 0)
	}
	if err != nil {
		return record.Value{}, located(err)
	}
	return v, nil
}
