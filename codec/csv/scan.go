package csv

import (
	"fmt"
	"strings"

	"partitioner/record"
)

// A dialect is how the cells of one message are separated.
type dialect struct {
	delimiter string
	// padded says that spaces after a delimiter are not part of the next cell.
	padded bool
}

// A scanner finds the cells of each row. It stands in for encoding/csv, which copies
// every row, takes a lone CR for data, and drops the CR of a CRLF inside quotes.
type scanner struct {
	dialect
	text string
	at   int
}

// On a tape, a cell is its start and its end, and the end carries these flags.
const (
	cellWords   = 2
	quotedFlag  = 1 << 31
	escapedFlag = 1 << 30 // holds a doubled quote
	offsetMask  = escapedFlag - 1
)

func (s *scanner) done() bool { return s.at == len(s.text) }

// row appends the cells of the next row that is not blank, and returns where it starts.
// It appends nothing if none is left, and stops appending, but not counting, past limit cells.
func (s *scanner) row(tape []uint32, limit int) (_ []uint32, start, cells int, err error) {
	for before := len(tape); !s.done(); tape = tape[:before] {
		blank := true
		start, cells = s.at, 0
		for more := true; more; cells++ {
			var from, to uint32
			if from, to, err = s.cell(); err != nil {
				return tape, start, 0, err
			}
			if cells < limit {
				tape = append(tape, from, to)
			}
			blank = blank && to&quotedFlag == 0 && strings.Trim(s.text[from:to], " \t") == ""
			if more = s.atDelimiter(); more {
				s.at += len(s.delimiter)
			}
		}
		s.skip('\r')
		s.skip('\n')
		if !blank {
			return tape, start, cells, nil
		}
	}
	return tape, s.at, 0, nil
}

func (s *scanner) atDelimiter() bool {
	rest := s.text[s.at:]
	return rest != "" && rest[0] == s.delimiter[0] && (len(s.delimiter) == 1 || strings.HasPrefix(rest, s.delimiter))
}

func (s *scanner) skip(c byte) {
	if !s.done() && s.text[s.at] == c {
		s.at++
	}
}

// cell moves to the delimiter or line end after one cell.
func (s *scanner) cell() (from, to uint32, err error) {
	if s.padded {
		s.skipSpaces()
	}
	if !s.done() && s.text[s.at] == '"' {
		return s.quotedCell()
	}
	for start := s.at; ; s.at++ {
		s.at += plainLength(s.text[s.at:], s.delimiter[0])
		if s.done() || s.text[s.at] != s.delimiter[0] || s.atDelimiter() {
			return uint32(start), uint32(s.at), nil
		}
	}
}

// plainLength counts the bytes before the first line end or stop.
func plainLength(s string, stop byte) int {
	for i := range len(s) {
		if c := s[i]; c == stop || c <= '\r' && (c == '\n' || c == '\r') {
			return i
		}
	}
	return len(s)
}

func (s *scanner) quotedCell() (from, to uint32, err error) {
	start, flags := s.at+1, uint32(quotedFlag)
	for s.at = start; ; s.at++ {
		quote := strings.IndexByte(s.text[s.at:], '"')
		if quote < 0 {
			return 0, 0, fmt.Errorf("line %d: a quote is never closed", s.line(start))
		}
		if s.at += quote + 1; s.done() || s.text[s.at] != '"' {
			break
		}
		flags |= escapedFlag
	}
	end := s.at - 1
	s.skipSpaces()
	if s.done() || s.atDelimiter() || s.text[s.at] == '\n' || s.text[s.at] == '\r' {
		return uint32(start), uint32(end) | flags, nil
	}
	if next := s.text[s.at : s.at+1]; strings.Contains(usualDelimiters, next) {
		return 0, 0, s.wrongDelimiter(s.at, next)
	}
	return 0, 0, fmt.Errorf(`line %d: text follows a closing quote: write a quote inside a cell as ""`, s.line(s.at))
}

func (s *scanner) skipSpaces() {
	for !s.done() && s.text[s.at] == ' ' && s.delimiter != " " {
		s.at++
	}
}

// line returns the number of the line that holds an offset. It is only for errors.
func (s *scanner) line(offset int) int {
	before := s.text[:offset]
	return 1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
}

func (s *scanner) wrongDelimiter(offset int, found string) error {
	return fmt.Errorf("line %d is separated by %q, not %q: set delimiter to %[2]q", s.line(offset), found, s.delimiter)
}

// cellText returns the content of a cell, which borrows the message or the arena.
func cellText(arena *record.Arena, message string, cell []uint32) string {
	content := message[cell[0] : cell[1]&offsetMask]
	if cell[1]&escapedFlag == 0 {
		return content
	}
	unescaped := arena.Buffer()
	for more := true; more; {
		var part string
		part, content, more = strings.Cut(content, `""`)
		if unescaped = append(unescaped, part...); more {
			unescaped = append(unescaped, '"')
		}
	}
	return arena.KeepString(unescaped)
}

// usualDelimiters are those that spreadsheets and databases export, most usual first.
const usualDelimiters = ",;\t|"

// likeliestDelimiter returns the usual delimiter that a line has most of outside quotes, and how many.
func likeliestDelimiter(s string) (string, int) {
	counts, _ := countDelimiters(s)
	best := 0
	for which, count := range counts {
		if count > counts[best] {
			best = which
		}
	}
	return usualDelimiters[best : best+1], counts[best]
}

// countDelimiters also reports whether the line ends within s. As in a row, a quote in the middle of a cell is only text.
func countDelimiters(s string) (counts [len(usualDelimiters)]int, ends bool) {
	quoted, mayOpen := false, true
	for i := range len(s) {
		switch c, which := s[i], strings.IndexByte(usualDelimiters, s[i]); {
		case c == '"' && (quoted || mayOpen):
			quoted = !quoted
		case quoted, c == ' ':
		case c == '\n', c == '\r':
			return counts, true
		case which >= 0:
			counts[which]++
			mayOpen = true
		default:
			mayOpen = false
		}
	}
	return counts, false
}
