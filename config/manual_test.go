package config

import (
	"os"
	"reflect"
	"strings"
	"testing"
)

func TestTheManualNamesEveryKey(t *testing.T) {
	var manual string
	for _, page := range []string{"configuration.md", "registry.md"} {
		text, err := os.ReadFile("../docs/" + page)
		if err != nil {
			t.Fatal(err)
		}
		manual += string(text)
	}
	var visit func(typ reflect.Type)
	visit = func(typ reflect.Type) {
		for typ.Kind() == reflect.Pointer || typ.Kind() == reflect.Slice {
			typ = typ.Elem()
		}
		if typ.Kind() != reflect.Struct {
			return
		}
		for _, f := range fieldsOf(typ) {
			if f.doc == "" || !strings.Contains(manual, "`"+f.key+"`") {
				t.Errorf("%s of %s is not documented", f.key, typ)
			}
			visit(f.typ)
		}
	}
	visit(reflect.TypeFor[File]())
}
