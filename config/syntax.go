package config

import (
	"errors"
	"io"
	"regexp"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const quoteHint = "quote the value, or write it in block style, one entry a line"

// maxSyntaxErrors bounds how often a broken file is parsed again.
const maxSyntaxErrors = 10

// parse returns the document's root, or nil if there is none to read.
func (r *reader) parse(data []byte) *node {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	r.reportNoBreakSpaces(string(data))
	documents, err := parseDocuments(string(data))
	if err != nil {
		r.explainSyntax(string(data), err)
		return nil
	}
	if len(documents) == 0 {
		r.errorf(Pos{r.name, 1, 1}, `start with "kafka:" and "pipelines:"`, "the file is empty")
		return nil
	}
	if len(documents) > 1 {
		r.errorf(Pos{r.name, documents[1].Line, documents[1].Column}, `remove the "---", and list every pipeline under one "pipelines"`, "the file holds a second YAML document")
	}
	tree := resolver{reader: r}
	if root := tree.resolveNode(documents[0], 0); !tree.exhausted {
		return root
	}
	return nil
}

// noBreakSpace matches one where YAML needs a plain space: in the indentation, or after a key.
var noBreakSpace = regexp.MustCompile(`^[ -]*(?:[\w/]+:)?\x{A0}`)

func (r *reader) reportNoBreakSpaces(text string) {
	for i, line := range strings.Split(text, "\n") {
		if match := noBreakSpace.FindString(line); match != "" {
			r.errorf(Pos{r.name, i + 1, utf8.RuneCountInString(match)}, "replace each with a plain space", "this is a no-break space, as in text copied from a web page")
			return
		}
	}
}

// parseDocuments returns the roots of the documents that are not empty.
func parseDocuments(text string) (roots []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		if root := document.Content[0]; root.ShortTag() != "!!null" {
			roots = append(roots, root)
		}
	}
}

// A slip is a common way to break YAML within one line. The pattern's group marks the place.
type slip struct {
	pattern       *regexp.Regexp
	message, hint string
}

const (
	// valueStart matches a line up to its value.
	valueStart = `^\s*(?:-\s+)*(?:[^\s'"\[{#][^#]*?:\s+)??`
	// inOneLine matches from the start of a one-line collection, over whatever is quoted.
	inOneLine = valueStart + `[\[{](?:"[^"]*"|'[^']*'|[^"'])*?`
)

var slips = []slip{
	{regexp.MustCompile("^\\s*(```)"), "the line is a Markdown fence, and not YAML", "remove it"},
	{regexp.MustCompile(`^ *(\t)`), "the line is indented with a tab", "indent with spaces"},
	{regexp.MustCompile(inOneLine + `(\$\{)`), "inside [ ] or { }, the braces of ${...} break YAML's one-line style", quoteHint},
	{regexp.MustCompile(inOneLine + `(%\{)`), "inside [ ] or { }, the braces of %{...} break YAML's one-line style", quoteHint},
	{regexp.MustCompile(inOneLine + `[\w/.*\]](\[)`), "inside [ ] or { }, the brackets of a path break YAML's one-line style", quoteHint},
	{regexp.MustCompile(inOneLine + `\w\([^)]*(,)`), "inside [ ] or { }, the comma of a function call breaks YAML's one-line style", quoteHint},
	{regexp.MustCompile(valueStart + "([%@`*])"), "YAML does not allow a bare value to start with this character", "put the value in single quotes"},
	{regexp.MustCompile(valueStart + `"[^"]*(\\)[^"\\nt]`), "in double quotes, a backslash starts a YAML escape", "put the value in single quotes"},
	{regexp.MustCompile(valueStart + `(?:"[^"]*"|'[^']*')\s*([^\s:#])`), "the value goes on after its closing quote", "put the whole value in the other kind of quotes"},
	{regexp.MustCompile(`^[^#]*?:\s+[^\s'"\[{#][^#]*?(:)(?:\s|$)`), `YAML takes ": " inside a bare value for the start of a mapping`, "quote the value, or put each key on its own line"},
}

var errorPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// explainSyntax reports the line at fault. The parser names no column, and often
// the line where the enclosing mapping began, so the line is found as the end of
// the shortest beginning of the file that fails in the same way.
func (r *reader) explainSyntax(text string, err error) {
	lines := strings.SplitAfter(text, "\n")
	for range maxSyntaxErrors {
		at := sort.Search(len(lines)-1, func(last int) bool {
			_, early := parseDocuments(strings.Join(lines[:last+1], ""))
			return early != nil && early.Error() == err.Error()
		})
		switch {
		case r.reportSlip(lines[at], at+1):
			lines[at] = "\n"
		case at > 0 && r.reportSlip(lines[at-1], at): // an unclosed bracket is only noticed on the next line
			lines[at-1] = "\n"
		default:
			r.reportSyntax(lines[at], at+1, err)
			return
		}
		if _, err = parseDocuments(strings.Join(lines, "")); err == nil {
			return
		}
	}
}

func (r *reader) reportSlip(line string, number int) bool {
	if _, err := parseDocuments(line); err == nil {
		return false
	}
	for _, slip := range slips {
		if match := slip.pattern.FindStringSubmatchIndex(line); match != nil {
			r.errorf(Pos{r.name, number, utf8.RuneCountInString(line[:match[2]]) + 1}, slip.hint, "%s", slip.message)
			return true
		}
	}
	return false
}

// reportSyntax passes on the parser's words, unless they may only follow from a slip that was reported.
func (r *reader) reportSyntax(line string, number int, err error) {
	if len(r.problems) > 0 {
		return
	}
	message, hint := errorPrefix.ReplaceAllString(err.Error(), ""), "check the indentation, and that every quote and bracket is closed"
	if strings.Contains(message, "UTF-8") || strings.Contains(message, "control characters") {
		hint = "save the file as UTF-8 text"
	}
	indent := len(line) - len(strings.TrimLeft(line, " "))
	r.errorf(Pos{r.name, number, indent + 1}, hint, "this is not valid YAML: %s", message)
}
