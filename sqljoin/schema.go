package sqljoin

import (
	"fmt"
	"slices"

	"partitioner/internal/suggest"
	"partitioner/record"
)

// Check reports a column that the query names and its table's schema lacks. Either schema may be nil.
func (q *Query) Check(originals, enrichments *record.Schema) error {
	return q.withPlan(originals, enrichments, func(p *plan) error {
		for _, v := range p.views {
			for _, c := range v.columns {
				if err := p.checkColumn(v, c); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (p *plan) checkColumn(v *view, c *viewColumn) error {
	q, name := v.engine.query, c.name
	if c.reach != nil {
		name = c.reach.column
	}
	if c.field >= 0 {
		if c.reach != nil && !c.reach.inJSON {
			if _, problems := c.reach.path.Check(v.fieldType(c.field), nil); problems != nil {
				return fmt.Errorf("in %s.%s, %s", tableNames[v.side], name, problems[0].Message)
			}
		}
		return nil
	}
	where, views := tableNames[v.side], []*view{v}
	if !slices.Contains(q.required[v.side], c.name) {
		where, views = "original or enrichment", p.views[:]
	}
	var known []string
	for _, v := range views {
		if !v.hasFixedColumns() {
			return nil
		}
		for _, choice := range v.table().Schema.Choices() {
			for _, f := range choice.Fields {
				known = append(known, f.Name)
			}
		}
	}
	return fmt.Errorf("there is no column %q in %s%s", name, where, suggest.Clause(name, known))
}

func (v *view) hasFixedColumns() bool {
	return !slices.ContainsFunc(v.table().Schema.Choices(), func(s *record.Schema) bool {
		return s == nil || s.Kind != record.Record && s.Kind != record.Null
	})
}

func (v *view) fieldType(field int) *record.Schema {
	var types []*record.Schema
	for _, choice := range v.table().Schema.Choices() {
		if i := choice.FieldIndex(v.table().columns[field].field); i >= 0 {
			types = append(types, choice.Fields[i].Type)
		}
	}
	return record.UnionOf(types...)
}

// Schema describes the rows that Run gives for tables of these schemas: a record
// without a name, whose fields all allow null. It fails where only the data could tell.
func (q *Query) Schema(originals, enrichments *record.Schema) (*record.Schema, error) {
	schema := &record.Schema{Kind: record.Record}
	err := q.withPlan(originals, enrichments, func(p *plan) error {
		for _, v := range p.views {
			if q.allFields && !v.hasFixedColumns() && q.starCovers(v.side) {
				return fmt.Errorf("%s has no schema, so the columns of * are unknown; list them with CAST, or set `schema`", tableNames[v.side])
			}
		}
		for _, r := range p.results {
			t := p.typeOf(r.expr)
			if t == nil {
				return fmt.Errorf("the type of the column %q is unknown; write CAST(... AS VARCHAR), BIGINT, DOUBLE or BOOLEAN, or set `schema`", r.name)
			}
			field := record.Field{Name: r.name, Type: record.UnionOf(&record.Schema{Kind: record.Null}, t)}
			field.Props = []record.Prop{{Name: "default", JSON: "null"}}
			schema.Fields = append(schema.Fields, field)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return schema, nil
}

// starCovers reports whether some * may stand for the columns of a table.
func (q *Query) starCovers(s side) bool {
	for i, t := range q.tokens {
		before := at(q.tokens, i-1)
		if t.is("*") && before.is(".") {
			if qualifier := q.aliases[fold(at(q.tokens, i-2).name)]; qualifier == s || qualifier == otherSource {
				return true
			}
		} else if t.is("*") && (before.is(",") || before.isWord("select", "distinct", "all")) {
			return slices.ContainsFunc(q.tokens, func(t token) bool { return t.kind == tableToken && t.side == s })
		}
	}
	return false
}

// typeOf returns nil for a type that is unknown.
func (p *plan) typeOf(x expr) *record.Schema {
	if x.unknown {
		return nil
	}
	var types []*record.Schema
	for _, s := range x.sources {
		columns := p.resolve(s)
		if columns == nil {
			return nil
		}
		for _, c := range columns {
			types = append(types, p.views[c.side].typeOf(c))
		}
	}
	for _, kind := range x.kinds {
		types = append(types, &record.Schema{Kind: kind})
	}
	for _, s := range x.sums {
		types = append(types, p.arithmeticType(s))
	}
	return record.UnionOf(types...)
}

func (v *view) typeOf(c *viewColumn) *record.Schema {
	switch {
	case !v.hasFixedColumns():
		return nil
	case c.field < 0:
		return &record.Schema{Kind: record.Null}
	case c.reach == nil:
		return v.fieldType(c.field)
	}
	t, problems := c.reach.path.Check(v.fieldType(c.field), nil)
	switch {
	case t.Schema == nil || problems != nil && c.reach.inJSON:
		return nil
	case t.Many:
		return record.UnionOf(t.Schema, &record.Schema{Kind: record.List, Elem: t.Schema})
	default:
		return t.Schema
	}
}

// The digits of a whole number, which is also the room that a SUM is given.
const wholeDigits = 19

// arithmeticType is whole if all operands are, and a decimal if one is and nothing rounds.
func (p *plan) arithmeticType(s sum) *record.Schema {
	exact := &record.Schema{Kind: record.Decimal, Precision: wholeDigits}
	hasDecimal, isWhole, rounds := false, true, s.divides || s.tokens == nil
	for _, operand := range s.operands {
		t := p.typeOf(operand)
		if t != nil && operand.literal != nil {
			t = operand.literal
		}
		for _, choice := range t.Choices() {
			switch {
			case choice == nil:
				return nil
			case choice.Kind == record.Decimal && s.multiplies:
				exact.Precision, exact.Scale = exact.Precision+choice.Precision, exact.Scale+choice.Scale
			case choice.Kind == record.Decimal:
				exact.Precision, exact.Scale = exact.Precision+choice.Precision, max(exact.Scale, choice.Scale)
			case choice.Kind > record.Int:
				rounds = true
			}
			hasDecimal, isWhole = hasDecimal || choice.Kind == record.Decimal && operand.literal == nil, isWhole && choice.Kind <= record.Int
		}
	}
	switch {
	case isWhole:
		return &record.Schema{Kind: record.Int}
	case hasDecimal && !rounds:
		return exact
	default:
		return &record.Schema{Kind: record.Double}
	}
}
