package record_test

import (
	"reflect"
	"testing"

	"partitioner/record"
)

func TestUnionOf(t *testing.T) {
	type schema = record.Schema
	null, long, small := &schema{}, &schema{Kind: record.Int}, &schema{Kind: record.Int, Size: 4}
	decimal := func(precision, scale int) *schema {
		return &schema{Kind: record.Decimal, Precision: precision, Scale: scale}
	}
	list := func(elem *schema) *schema { return &schema{Kind: record.List, Elem: elem} }
	for name, tc := range map[string]struct{ a, b, want *schema }{
		"unknown":    {long, nil, nil},
		"null first": {long, null, long.OrNull()},
		"widths":     {small, long, long},
		"decimals":   {decimal(10, 2), decimal(6, 4), decimal(12, 4)},
		"lists":      {list(small), list(null), list(small.OrNull())},
	} {
		if got := record.UnionOf(tc.a, tc.b); !reflect.DeepEqual(got, tc.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, tc.want)
		}
	}
	a, b := list(nil), list(nil)
	a.Elem, b.Elem = a, b
	if got := record.UnionOf(a, b); got.Kind != record.List {
		t.Errorf("two lists that hold themselves give a %s", got.Kind)
	}
}
