package recordpath

import (
	"math"
	"strings"

	"partitioner/internal/javaregex"
	"partitioner/record"
)

// A function is what the parser knows of one name.
type function struct {
	usage    string
	min, max int
	build    builder
	pairs    bool // arguments come in twos
	filter   bool // may take other filters, and its name is reserved
	negates  bool // its argument is any condition
	reRoots  bool // its last argument has another root
}

type builder func(*call) (node, error)

// takes reads the number of arguments from how they are written.
func takes(usage string, build builder) function {
	required, _, _ := strings.Cut(strings.TrimSuffix(usage, ", ..."), "[")
	f := function{usage: usage, build: build, min: len(strings.Fields(required)), max: len(strings.Split(usage, ","))}
	if usage == "" {
		f.max = 0
	} else if strings.HasSuffix(usage, "...") {
		f.max = math.MaxInt
	}
	return f
}

func (f function) inPairs() function   { f.pairs = true; return f }
func (f function) asFilter() function  { f.filter = true; return f }
func (f function) negating() function  { f.filter, f.negates = true, true; return f }
func (f function) reRooting() function { f.reRoots = true; return f }

var functions = map[string]function{
	"substring":           takes("value, start, end", eachText(substring, nil)),
	"substringAfter":      takes("value, text", cutAt(strings.Index, keepAfter)),
	"substringAfterLast":  takes("value, text", cutAt(strings.LastIndex, keepAfter)),
	"substringBefore":     takes("value, text", cutAt(strings.Index, keepBefore)),
	"substringBeforeLast": takes("value, text", cutAt(strings.LastIndex, keepBefore)),
	"replace":             takes("value, text, replacement", buildReplace),
	"replaceRegex":        takes("value, regex, replacement", buildReplaceRegex),
	"toUpperCase":         takes("value", eachText(toUpperCase, emptyText)),
	"toLowerCase":         takes("value", eachText(toLowerCase, emptyText)),
	"trim":                takes("value", eachText(trim, emptyText)),
	"padLeft":             takes("value, length[, pad]", eachText(padded(true), new(record.Value{}))),
	"padRight":            takes("value, length[, pad]", eachText(padded(false), new(record.Value{}))),
	"concat":              takes("value, ...", func(c *call) (node, error) { return joining{call: c}, nil }),
	"join":                takes("separator, value, ...", func(c *call) (node, error) { return joining{c, true}, nil }),

	"toDate":      takes("value, pattern[, zone]", buildToDate),
	"format":      takes("value, pattern[, zone]", buildFormat),
	"toTimestamp": takes("value, unit", buildToTimestamp),

	"toString":     takes("value, charset", buildToString),
	"toBytes":      takes("value, charset", buildToBytes),
	"base64Encode": takes("value", recoding(encodeBase64)),
	"base64Decode": takes("value", recoding(decodeBase64)),
	"escapeJson":   takes("value", eachText(escapeJSON, nil)),
	"unescapeJson": takes("value[, toRecord[, deep]]", buildUnescapeJSON),
	"hash":         takes("value, algorithm", buildHash),
	"uuid5":        takes("value[, namespace]", eachText(uuid5, new(record.StringValue(emptyUUID5)))),

	"toNumber": takes("value", func(c *call) (node, error) { return toNumber{c}, nil }),
	"add":      takes("a, b", buildArithmetic('+')),
	"subtract": takes("a, b", buildArithmetic('-')),
	"multiply": takes("a, b", buildArithmetic('*')),
	"divide":   takes("a, b", buildArithmetic('/')),

	"replaceNull": takes("value, replacement", func(c *call) (node, error) { return replaceNull{c}, nil }),
	"coalesce":    takes("value, ...", func(c *call) (node, error) { return coalesce{c}, nil }),
	"count":       takes("value", func(c *call) (node, error) { return count{c}, nil }),
	"fieldName":   takes("path", buildFieldName),
	"anchored":    takes("path, expression", func(c *call) (node, error) { return anchored{c}, nil }).reRooting(),
	"arrayOf":     takes("value, ...", func(c *call) (node, error) { return arrayOf{c}, nil }),
	"mapOf":       takes("key, value, ...", buildPairs(record.Map)).inPairs(),
	"recordOf":    takes("name, value, ...", buildPairs(record.Record)).inPairs(),

	"attribute":   takes("'name'", buildAttribute),
	"key":         takes("path", buildKey).reRooting(),
	"isTombstone": takes("", func(*call) (node, error) { return tombstone{}, nil }),

	"contains":      takes("value, text", textFilter(strings.Contains)).asFilter(),
	"startsWith":    takes("value, text", textFilter(strings.HasPrefix)).asFilter(),
	"endsWith":      takes("value, text", textFilter(strings.HasSuffix)).asFilter(),
	"containsRegex": takes("value, regex", regexFilter((*javaregex.Regexp).Contains)).asFilter(),
	"matchesRegex":  takes("value, regex", regexFilter((*javaregex.Regexp).Matches)).asFilter(),
	"isEmpty":       takes("value", emptyFilter(never)).asFilter(),
	"isBlank":       takes("value", emptyFilter(isJavaSpace)).asFilter(),
	"not":           takes("condition", buildNot).negating(),
}
