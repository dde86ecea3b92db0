package input

import (
	"bufio"
	"bytes"
	"errors"

	"partitioner/record"
)

// maxLine leaves room for a line ending, and for one byte that shows a line to be too long.
const maxLine = record.MaxSize + 3

// lines reads lines, with their endings, and can look ahead. It cuts a line at maxLine.
type lines struct {
	source *bufio.Reader
	ahead  [][]byte
	// number is that of the last line that take gave.
	number int
	// err is why there are no more lines.
	err error
}

// take returns the next line, which is valid until the next call of either method, or nil.
func (l *lines) take() []byte {
	l.number++
	if len(l.ahead) == 0 {
		return l.read()
	}
	line := l.ahead[0]
	l.ahead = l.ahead[1:]
	return line
}

// peek returns the line that take would give after skipping n, or nil.
func (l *lines) peek(n int) []byte {
	for len(l.ahead) <= n {
		line := l.read()
		if line == nil {
			return nil
		}
		l.ahead = append(l.ahead, bytes.Clone(line))
	}
	return l.ahead[n]
}

func (l *lines) read() []byte {
	if l.err != nil {
		return nil
	}
	line, err := l.source.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		line = bytes.Clone(line)
	}
	for errors.Is(err, bufio.ErrBufferFull) {
		var more []byte
		more, err = l.source.ReadSlice('\n')
		line = append(line, more[:min(len(more), maxLine-len(line))]...)
	}
	if l.err = err; len(line) == 0 {
		return nil
	}
	return line
}
