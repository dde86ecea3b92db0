package input

import (
	"bytes"
	"encoding/json/jsontext"
	"io"

	"partitioner/codec/json"
	"partitioner/record"
)

const space = " \t\r\n"

// jsonValues finds where JSON values end. A run of lines that holds only whole values gives
// those. Any other line is one malformed message, with the lines that are indented below it.
type jsonValues struct {
	lines   lines
	arena   record.Arena
	decoder jsontext.Decoder

	// text holds the lines of the current run, and found the values in it that are not yet given.
	text  []byte
	found [][]byte
	start int
	// A run that failed reached line tried. No line before it is tried as the start
	// of another run, or a file of open brackets would take quadratic time.
	tried int
}

func (j *jsonValues) next() ([]byte, int, error) {
	for len(j.found) == 0 {
		line := j.lines.take()
		if line == nil {
			return nil, 0, j.lines.err
		}
		value := bytes.Trim(line, space)
		if len(value) == 0 {
			continue
		}
		j.start = j.lines.number
		j.arena.Reset()
		if _, err := json.Parse(&j.arena, value); err == nil {
			return value, j.start, nil
		}
		j.text = append(j.text[:0], line...)
		if !j.readRun() {
			j.readMalformed(len(line))
		}
	}
	value := j.found[0]
	if j.found = j.found[1:]; len(value) > record.MaxSize {
		return nil, j.start, ErrTooLarge
	}
	return value, j.start, nil
}

// readRun reads values from the line in j.text, and from those after it, until one ends at the end of a line.
func (j *jsonValues) readRun() bool {
	feed := &feed{values: j}
	// The codec refuses repeated names and bad UTF-8 later, for the one value alone.
	j.decoder.Reset(feed, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		value, err := j.decoder.ReadValue()
		if err != nil {
			j.found, j.tried = nil, max(j.tried, j.start+feed.borrowed)
			return false
		}
		end := int(j.decoder.InputOffset())
		j.found = append(j.found, j.text[end-len(value):end])
		if len(bytes.TrimLeft(j.text[end:], space)) == 0 {
			break
		}
	}
	for range feed.borrowed {
		j.lines.take()
	}
	return true
}

// A feed gives the decoder one line at a time, so that it looks no further than it must.
type feed struct {
	values           *jsonValues
	offset, borrowed int
}

func (f *feed) Read(p []byte) (int, error) {
	j := f.values
	if f.offset == len(j.text) {
		if j.start < j.tried || len(j.text) > record.MaxSize {
			return 0, io.EOF
		}
		line := j.lines.peek(f.borrowed)
		if line == nil {
			return 0, io.EOF
		}
		f.borrowed++
		j.text = append(j.text, line...)
	}
	n := copy(p, j.text[f.offset:])
	f.offset += n
	return n, nil
}

// readMalformed makes one message of the first length bytes of j.text and, if that line
// opens a pretty-printed value, of the value's other lines: alone, some would pass for records.
func (j *jsonValues) readMalformed(length int) {
	j.text = j.text[:length]
	indent := indentOf(j.text)
	trimmed := bytes.Trim(j.text, space)
	last := trimmed[len(trimmed)-1]
	for open := last == '{' || last == '[' || last == ','; open; {
		line := j.lines.peek(0)
		rest := bytes.TrimLeft(line, space)
		closes := len(rest) > 0 && indentOf(line) <= indent
		if line == nil || closes && rest[0] != '}' && rest[0] != ']' {
			break
		}
		j.text = append(j.text, line[:max(0, min(len(line), maxLine-len(j.text)))]...)
		j.lines.take()
		open = !closes
	}
	if len(j.text) < maxLine {
		j.text = bytes.Trim(j.text, space)
	}
	j.found = append(j.found, j.text)
}

func indentOf(line []byte) int { return len(line) - len(bytes.TrimLeft(line, space)) }
