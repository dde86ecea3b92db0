// Package recordpath implements Apache NiFi's RecordPath language over [record.Value],
// so that one expression means the same on JSON, Avro and every other format.
//
// [Compile] an expression once; the [Path] is safe for concurrent use. Give each
// goroutine its own [Scope]. Results borrow the record and the scope's arena.
//
// Evaluation is bounded in time and memory, never depends on the host's time zone
// or locale, and gives errors that quote no data. docs/recordpath.md describes the language.
package recordpath

import (
	"slices"

	"partitioner/record"
)

// A Path is a compiled expression: a path, a function call or a condition.
type Path struct {
	source     string
	root       node
	chain      []string // the names, if the expression is only /a/b/c
	direct     *direct
	memos      int
	tracks     bool // it asks where values are, through .. or fieldName
	relative   bool
	needsValue bool
	needsKey   bool
	attributes []string
	warnings   []*Error
}

// Compile parses an expression. Its error is an [*Error].
func Compile(expr string) (*Path, error) {
	p := &Path{source: expr}
	root, err := parse(p, false)
	if err == nil && p.relative {
		*p = Path{source: expr}
		root, err = parse(p, true)
	}
	if err != nil {
		return nil, err
	}
	p.root = root
	p.chain, p.direct = chainOf(root), newDirect(root)
	return p, nil
}

// String returns the expression as it was written.
func (p *Path) String() string { return p.source }

// Select appends the values that p selects from root to dst. Its error is an
// [*Error], unless it comes from the scope's [Env].
func (p *Path) Select(dst []record.Value, s *Scope, root record.Value) ([]record.Value, error) {
	if p.chain != nil {
		return append(dst, follow(root, p.chain)), nil
	}
	if d := p.direct; d != nil {
		if v := follow(root, d.chain); !v.IsNull() {
			s.work, s.made, s.matches, s.series.path = 0, 0, 0, nil
			v, err := d.apply(s, v, d.rest[0], d.rest[1])
			if err != nil {
				return dst, d.failed(err)
			}
			return append(dst, v), nil
		}
	}
	return s.results(dst, s.run(p, root, p.tracks))
}

// Holds reports whether p selects any value other than null or false.
func (p *Path) Holds(s *Scope, root record.Value) (bool, error) {
	if err := s.run(p, root, p.tracks); err != nil {
		return false, err
	}
	return anyTrue(s.stack), nil
}

// Attributes returns the names that p passes to attribute().
func (p *Path) Attributes() []string { return slices.Clone(p.attributes) }

// NeedsValue reports whether p reads the record. One that does not can be evaluated on a tombstone.
func (p *Path) NeedsValue() bool { return p.needsValue }

// NeedsKey reports whether p calls key().
func (p *Path) NeedsKey() bool { return p.needsKey }

// Warnings returns what is legal in p, but probably a mistake.
func (p *Path) Warnings() []*Error { return slices.Clone(p.warnings) }
