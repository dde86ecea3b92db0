package recordpath

import (
	"slices"
	"testing"
)

func TestFieldNames(t *testing.T) {
	path, err := Compile(`concat(/a//'b c', 'text', /d['e', 'f'][./g = 'more text'], 'last')`)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := path.FieldNames(), []string{"a", "b c", "d", "e", "f", "g"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAWordAfterAFieldIsNoField(t *testing.T) {
	path, err := Compile(`/a = /b or /c = /'d' and /and`)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := path.FieldNames(), []string{"a", "b", "c", "d", "and"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
