package recordpath

import (
	"slices"
	"unsafe"

	"partitioner/record"
)

// entries returns room for n entries, and counts it as made.
func (s *Scope) entries(n int) ([]record.Entry, error) {
	if s.made += n * int(unsafe.Sizeof(record.Entry{})); s.made > maxMade {
		return nil, errTooLarge
	}
	return s.arena().Entries(n), nil
}

type arrayOf struct{ *call }

func (a arrayOf) eval(s *Scope) error {
	from, err := evalAll(s, a.args)
	if err != nil || from == len(s.stack) {
		return err
	}
	entries, err := s.entries(len(s.stack) - from)
	if err != nil {
		return err
	}
	for _, it := range s.stack[from:] {
		entries = append(entries, record.Entry{Value: it.value})
	}
	s.stack = s.stack[:from]
	return a.give(s, s.arena().Build(record.List, entries))
}

func (a arrayOf) check(c *checker) shape {
	var types []*record.Schema
	result := shape{optional: true}
	for _, arg := range c.all(a.args) {
		types, result.optional = append(types, arg.schema), result.optional && arg.optional
	}
	if entry := record.UnionOf(types...); entry != nil {
		result.schema = &record.Schema{Kind: record.List, Elem: entry}
	}
	return result
}

// A pairs is mapOf, whose values become text, or recordOf.
type pairs struct {
	*call
	kind     record.Kind
	distinct []string // the names, if they are literals and all differ
}

func buildPairs(kind record.Kind) builder {
	return func(c *call) (node, error) {
		p := pairs{call: c, kind: kind}
		for i := 0; i < len(c.args); i += 2 {
			name, ok := c.constant(i)
			if !ok || slices.Contains(p.distinct, name) {
				p.distinct = nil
				break
			}
			p.distinct = append(p.distinct, name)
		}
		return &p, nil
	}
}

func (p *pairs) eval(s *Scope) error {
	entries, err := s.entries(len(p.args) / 2)
	if err != nil {
		return err
	}
	for i := 0; i < len(p.args); i += 2 {
		entry, err := p.entry(s, i)
		if err != nil {
			return err
		}
		earlier := -1
		if p.distinct == nil {
			earlier = slices.IndexFunc(entries, func(e record.Entry) bool { return e.Name == entry.Name })
		}
		switch {
		case earlier < 0:
			entries = append(entries, entry)
		case p.kind == record.Map:
			entries[earlier] = entry
		default:
			return p.errorIn(i, "recordOf() has a field of this name already")
		}
	}
	return p.give(s, s.arena().Build(p.kind, entries))
}

func (p *pairs) entry(s *Scope, arg int) (entry record.Entry, err error) {
	name, found, err := s.first(p.args[arg])
	if err == nil && !found {
		err = p.errorIn(arg, "%s() needs a name, and this selects nothing", p.name)
	}
	if err != nil {
		return entry, err
	}
	if entry.Name, err = s.display(name); err != nil {
		return entry, err
	}
	if entry.Value, _, err = s.first(p.args[arg+1]); err != nil || p.kind == record.Record {
		return entry, err
	}
	text, err := s.display(entry.Value)
	entry.Value = record.StringValue(text)
	return entry, err
}

func (p *pairs) check(c *checker) shape {
	args := c.all(p.args)
	if p.kind == record.Map {
		return shape{schema: &record.Schema{Kind: record.Map, Elem: primitives[record.String]}}
	}
	if p.distinct == nil {
		return shape{}
	}
	schema := &record.Schema{Kind: record.Record}
	for i, name := range p.distinct {
		value := args[2*i+1].firstOrNull()
		if value == nil {
			return shape{}
		}
		schema.Fields = append(schema.Fields, record.Field{Name: name, Type: value})
	}
	return shape{schema: schema}
}
