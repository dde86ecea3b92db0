package grok

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"partitioner/internal/suggest"
	"partitioner/record"
)

// maxExpansion stops patterns that each use the one before twice from filling the memory.
const maxExpansion = 1 << 20

// A capture is one group whose text goes in a field.
type capture struct {
	name   string   // as the expression spells it
	path   []string // the field, and the records around it
	kind   record.Kind
	quoted bool // the text comes with quotes that are not part of the value
}

var captureKinds = map[string]record.Kind{
	"": record.String, "string": record.String,
	"int": record.Int, "integer": record.Int, "long": record.Int,
	"float": record.Double, "double": record.Double,
	"bool": record.Bool, "boolean": record.Bool,
}

// An expansion is a grok expression on its way to a Java regular expression, in which capture n is the group groupName(n).
type expansion struct {
	custom   map[string]string
	regex    strings.Builder
	captures []capture
	open     []string // the patterns being expanded, outermost first
}

func groupName(capture int) string { return "g" + strconv.Itoa(capture) }

// token finds what an expansion rewrites, and steps over the escapes that only look like it.
var token = regexp.MustCompile(`(?s)\\k<(?P<earlier>[^>]+)>|\\Q.*?(?:\\E|$)|\\.` +
	`|%\{(?P<reference>[A-Za-z_][^{}]*\}?)|\(\?P?<(?P<group>[^=!>][^>]*)>`)

func (e *expansion) add(source string) error {
	done := 0
	for _, at := range token.FindAllStringSubmatchIndex(source, -1) {
		e.regex.WriteString(source[done:at[0]])
		done = at[1]
		var err error
		switch earlier, reference, group := at[2:4], at[4:6], at[6:8]; {
		case earlier[0] >= 0:
			err = e.addBackReference(source[earlier[0]:earlier[1]])
		case reference[0] >= 0:
			err = e.addReference(source[reference[0]:reference[1]])
		case group[0] >= 0:
			err = e.openCapture(source[group[0]:group[1]], false)
		default:
			e.regex.WriteString(source[at[0]:at[1]])
		}
		if err != nil {
			return err
		}
	}
	e.regex.WriteString(source[done:])
	if e.regex.Len() > maxExpansion {
		return fmt.Errorf("its patterns expand to more than %d MiB", maxExpansion>>20)
	}
	return nil
}

// addReference expands "PATTERN:field:type}".
func (e *expansion) addReference(reference string) error {
	reference, closed := strings.CutSuffix(reference, "}")
	name, field, captured := strings.Cut(reference, ":")
	if !closed {
		return fmt.Errorf(`"%%{%s" is never closed; add "}"`, name)
	}
	pattern, custom := e.custom[name]
	if !custom {
		var ok bool
		if pattern, ok = standard[name]; !ok {
			return e.unknown(name)
		}
	}
	if slices.Contains(e.open, name) {
		return fmt.Errorf("pattern %s uses itself: %s > %[1]s", name, strings.Join(e.open, " > "))
	}
	if !captured {
		e.regex.WriteString("(?:")
	} else if err := e.openCapture(field, !custom && (name == "QS" || name == "QUOTEDSTRING")); err != nil {
		return err
	}
	e.open = append(e.open, name)
	err := e.add(pattern)
	e.open = e.open[:len(e.open)-1]
	e.regex.WriteString(")")
	return err
}

func (e *expansion) unknown(name string) error {
	known := append(slices.Sorted(maps.Keys(e.custom)), slices.Sorted(maps.Keys(standard))...)
	if nearest, ok := suggest.Nearest(name, known); ok {
		return fmt.Errorf("there is no pattern %s; did you mean %s?", name, nearest)
	}
	return fmt.Errorf("there is no pattern %s; define it under patterns", name)
}

// openCapture starts the group for "field" or "field:type", where a field is a.b or [a][b].
func (e *expansion) openCapture(field string, quoted bool) error {
	name, typeName, _ := strings.Cut(field, ":")
	kind, ok := captureKinds[typeName]
	if !ok {
		return fmt.Errorf("capture %q has the type %q; use int, long, float, double, boolean or string", name, typeName)
	}
	path := strings.Split(name, ".")
	if strings.HasPrefix(name, "[") && strings.HasSuffix(name, "]") {
		path = strings.Split(name[1:len(name)-1], "][")
	}
	malformed := func(part string) bool {
		return part == "" || strings.ContainsAny(part, "[]") || !utf8.ValidString(part)
	}
	if len(path) > record.MaxDepth || slices.ContainsFunc(path, malformed) {
		return fmt.Errorf("%q is not a field name; write name, outer.inner or [outer][inner]", name)
	}
	fmt.Fprintf(&e.regex, "(?<%s>", groupName(len(e.captures)))
	e.captures = append(e.captures, capture{name, path, kind, quoted})
	return nil
}

func (e *expansion) addBackReference(name string) error {
	for i, c := range slices.Backward(e.captures) {
		if c.name == name {
			fmt.Fprintf(&e.regex, `\k<%s>`, groupName(i))
			return nil
		}
	}
	return fmt.Errorf(`\k<%s> comes before any capture of that name`, name)
}
