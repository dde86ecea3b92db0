// Package console shows a run to a person: its progress, and the status of its partitions.
package console

import (
	"io"
	"os"

	"golang.org/x/term"
)

// clearLine returns the cursor to the start of its line, and erases the line.
const clearLine = "\r\x1b[K"

// IsTerminal reports whether a reader or writer is a terminal.
func IsTerminal(stream any) bool {
	file, isFile := stream.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// KeepClear returns a writer for log lines that, on a terminal, erases a progress bar before each.
func KeepClear(out io.Writer) io.Writer {
	if IsTerminal(out) {
		return clearing{out}
	}
	return out
}

type clearing struct{ out io.Writer }

func (c clearing) Write(line []byte) (int, error) {
	_, err := c.out.Write(append([]byte(clearLine), line...))
	return len(line), err
}
