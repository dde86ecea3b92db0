package recordpath_test

import (
	"fmt"
	"testing"

	"partitioner/internal/must"
	"partitioner/record"
	"partitioner/recordpath"
)

// None of these may allocate.
var families = []struct{ name, sample, expr string }{
	{"chain", "order", "/customer/address/city"},
	{"compare", "order", "/status = 'shipped' and /total > 100"},
	{"predicate", "order", "/items[*][./qty > 1]/sku"},
	{"index", "order", "/tags[-1]"},
	{"descendant", "order", "//city"},
	{"parent", "order", "/items[*]/sku[../qty > 1]"},
	{"format-millis", "times", "format(/ms, 'yyyy-MM-dd')"},
	{"format-typed", "payment", "format(/created, 'yyyy-MM-dd')"},
	{"format-iso", "times", "format(/isoMillis, 'yyyy-MM-dd')"},
	{"format-zone", "times", "format(/ms, 'yyyy-MM-dd HH:mm:ss XXX', 'America/New_York')"},
	{"toDate", "times", "toDate(/clf, 'dd/MMM/yyyy:HH:mm:ss Z')"},
	{"toTimestamp", "times", "toTimestamp(/seconds, 'seconds')"},
	{"substring", "order", "substring(substringAfter(/ref, '-'), 0, 4)"},
	{"case", "order", "toUpperCase(/status)"},
	{"concat", "order", "concat(/ref, ':', /id, ':', /total)"},
	{"replace", "log", "replace(/card, '-', '')"},
	{"pad", "order", "padLeft(/id, 10, '0')"},
	{"matchesRegex", "log", `matchesRegex(/ip, '(\d{1,3}\.){3}\d{1,3}')`},
	{"regex-word", "log", `containsRegex(/message, '\bfailed\b')`},
	{"replaceRegex", "log", `replaceRegex(/kv, '(\w+)=(\w+)', '$2:$1')`},
	{"arithmetic", "order", "multiply(/total, /minQty)"},
	{"hash", "order", "hash(/ref, 'SHA-256')"},
	{"uuid5", "order", "uuid5(/ref)"},
	{"base64", "payload", "base64Decode(/b64)"},
	{"escapeJson", "order", "escapeJson(/customer)"},
	{"unescapeJson", "payload", `unescapeJson('{"user":{"id":7,"roles":["a","b"]},"lines":[{"n":1},{"n":2}]}')`},
	{"recordOf", "order", "recordOf('a', /id, 'b', arrayOf(/tags[*]))"},
}

func evaluator(expr string, root record.Value) func() {
	p, scope := must.Get(recordpath.Compile(expr)), &recordpath.Scope{Arena: new(record.Arena)}
	var values []record.Value
	return func() {
		scope.Arena.Reset()
		values = must.Get(p.Select(values[:0], scope, root))
	}
}

func TestNoAllocation(t *testing.T) {
	samples := loadSamples()
	for _, f := range families {
		if n := testing.AllocsPerRun(100, evaluator(f.expr, samples[f.sample].value)); n > 0 && !usesPools(f.name) {
			t.Errorf("%s allocates %v times", f.expr, n)
		}
	}
}

// The race detector empties pools at random.
func usesPools(family string) bool {
	return family == "matchesRegex" || family == "regex-word" || family == "replaceRegex"
}

func benchmark(b *testing.B, name, expr string, root record.Value) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for evaluate := evaluator(expr, root); b.Loop(); {
			evaluate()
		}
	})
}

func BenchmarkFamilies(b *testing.B) {
	samples := loadSamples()
	for _, f := range families {
		benchmark(b, f.name, f.expr, samples[f.sample].value)
	}
}

func BenchmarkLongLists(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		for i, expr := range []string{"/l[*][./q > /limit]", "/l[0..-1]/q/..", "//s", "join(',', /l[*]/s)", "escapeJson(/) = /l"} {
			benchmark(b, fmt.Sprintf("%d/%d", i, n), expr, longList(n))
		}
	}
}
