package dryrun_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"partitioner/dryrun"
)

func orders() string {
	var lines strings.Builder
	for id := range 20_000 {
		fmt.Fprintf(&lines, `{"id":%d,"created_at":%d,"customer":{"name":"Customer %[1]d","home":{"city":"Albany","state":"NY"}},`+
			`"lines":[{"sku":"pen","quantity":2,"price":1.50},{"sku":"ink","quantity":1,"price":12.00}]}`+"\n", id, 1772000000000+int64(id)*7919)
	}
	return lines.String()
}

func benchmark(b *testing.B, run func(dryrun.Input) error) {
	text := orders()
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		if err := run(dryrun.Input{Source: strings.NewReader(text)}); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkTry(b *testing.B) {
	file, problems := dryrun.Check("../examples/by-date/config.yaml")
	if problems.Failed() {
		b.Fatal(problems)
	}
	benchmark(b, func(in dryrun.Input) error { return dryrun.Try(b.Context(), file, dryrun.Trial{Input: in}, io.Discard) })
}

func BenchmarkPath(b *testing.B) {
	benchmark(b, func(in dryrun.Input) error { return dryrun.Path("/customer/home/state", in, io.Discard, io.Discard) })
}
