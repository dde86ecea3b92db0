package config

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A piece is a run of a value's text. A filled piece is never searched for references again.
type piece struct {
	text string
	// reference is the ${env:} or ${file:} that gave the text, if one did.
	reference string
}

// A fill remembers that a value took text from outside the file, so that messages can leave that text out.
type fill struct {
	written string
	pieces  []piece
}

// pieces fills in the references of a scalar. It reports false if one is not available.
func (r *reader) pieces(n *node) ([]piece, bool) {
	pieces, ok := r.expand(nil, n.text, n.pos, 0)
	if len(pieces) > 1 {
		r.fills[n.pos] = fill{n.text, pieces}
	}
	for _, p := range pieces {
		if r.quotable && p.isConcealed() && !slices.Contains(r.concealed, p) {
			r.concealed = append(r.concealed, p)
		}
	}
	return pieces, ok
}

func (r *reader) expand(pieces []piece, text string, pos Pos, depth int) ([]piece, bool) {
	ok, from := true, 0
	for {
		found := strings.Index(text[from:], "${")
		if found < 0 {
			return append(pieces, piece{text: text}), ok
		}
		start := from + found
		rest := text[start:]
		if start > 0 && text[start-1] == '$' {
			pieces = append(pieces, piece{text: text[:start-1]}, piece{text: "${", reference: "$${"})
			text, from = rest[2:], 0
			continue
		}
		if !strings.HasPrefix(rest, "${env:") && !strings.HasPrefix(rest, "${file:") {
			from = start + 2
			continue
		}
		end := closingBrace(rest)
		if end < 0 || depth > maxDepth {
			r.errorf(pos, `add "}"`, `"${" is never closed`)
			return pieces, false
		}
		var filled bool
		pieces, filled = r.lookUp(append(pieces, piece{text: text[:start]}), rest[:end+1], pos, depth)
		ok = ok && filled
		text, from = rest[end+1:], 0
	}
}

func closingBrace(text string) int {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

func (r *reader) lookUp(pieces []piece, reference string, pos Pos, depth int) ([]piece, bool) {
	source, name, _ := strings.Cut(reference[2:len(reference)-1], ":")
	name, fallback, hasFallback := strings.Cut(name, ":-")
	var value, missing, hint string
	if source == "env" {
		var set bool
		if value, set = os.LookupEnv(name); !set {
			missing, hint = "the environment variable "+name+" is not set", "set it, or give a default: ${env:"+name+":-default}"
		}
	} else {
		content, err := readFile(r.resolve(name))
		if value = strings.TrimRight(string(content), "\r\n"); err != nil {
			missing, hint = fmt.Sprintf("cannot read %s: %v", name, err), "a relative path starts from the configuration's directory"
		}
	}
	if r.filledSize += len(value); r.filledSize > maxTextSize {
		missing, hint = fmt.Sprintf("references fill in more than %d MiB", maxTextSize>>20), "refer to smaller files"
	}
	switch {
	case hasFallback && value == "":
		return r.expand(pieces, fallback, pos, depth+1)
	case missing == "":
		return append(pieces, piece{value, reference}), true
	case !r.offline || !r.connecting:
		r.errorf(pos, hint, "%s", missing)
	}
	return pieces, false
}

// quote shows a value in a message: as it was written, if any of it came from outside the file.
func (r *reader) quote(pos Pos, value string) string {
	if fill, filled := r.fills[pos]; filled {
		return "the value of " + fill.written
	}
	return strconv.Quote(value)
}

// shortestConcealed is the least text worth hiding: anything shorter would match ordinary words.
const shortestConcealed = 3

func (p piece) isConcealed() bool { return p.reference != "" && len(p.text) >= shortestConcealed }

// quotableKeys hold expressions and templates, which may have a salt or a token in them. Names within them stay readable.
var quotableKeys = map[string]bool{
	"steps": true, "when": true, "key": true, "headers": true, "partition": true, "partition_by": true, "node": true,
	"topic": false, "name": false,
}

var quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// Conceal rewrites problems that others found in f, so that they show ${env:} and ${file:}
// references in place of the text that those gave, or of any quoted part of it.
func (f *File) Conceal(problems Problems) Problems {
	filledOnLine := map[int][]piece{}
	for pos, fill := range f.fills {
		for _, piece := range fill.pieces {
			if piece.isConcealed() {
				filledOnLine[pos.Line] = append(filledOnLine[pos.Line], piece)
			}
		}
	}
	concealed := slices.Clone(problems)
	for i := range concealed {
		problem := &concealed[i]
		for _, piece := range filledOnLine[problem.Pos.Line] {
			problem.Message, problem.Hint = piece.conceal(problem.Message), piece.conceal(problem.Hint)
		}
	}
	return concealed
}

// Conceal does for the reason of a bad record what File.Conceal does for problems.
func (p *Pipeline) Conceal(reason string) string {
	for _, piece := range p.concealed {
		reason = piece.conceal(reason)
	}
	return reason
}

func (p piece) conceal(message string) string {
	escaped := strconv.Quote(p.text)
	message = strings.NewReplacer(p.text, p.reference, escaped[1:len(escaped)-1], p.reference).Replace(message)
	return quotedText.ReplaceAllStringFunc(message, func(quoted string) string {
		if part := quoted[1 : len(quoted)-1]; len(part) >= shortestConcealed && strings.Contains(escaped, part) {
			return "a part of " + p.reference
		}
		return quoted
	})
}
