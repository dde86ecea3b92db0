package dryrun

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"partitioner/codec/json"
	"partitioner/config"
	"partitioner/dryrun/input"
	"partitioner/record"
)

const outputBufferSize = 256 << 10

// An Input is a file of sample records.
type Input struct {
	Name   string
	Source io.Reader
	// Format may be empty, to go by the name and the content.
	Format config.Format
}

// open starts to read the input. Whatever is buffered in out is flushed before each
// read, so that output keeps up with a slow pipe and is still written in bulk for a file.
func (in Input) open(out *bufio.Writer) (*input.Reader, error) {
	reader, err := input.Open(in.Name, flushFirst{in.Source, out}, in.Format)
	if err != nil {
		return nil, in.failed(err)
	}
	return reader, nil
}

func (in Input) failed(err error) error { return fmt.Errorf("%s: %w", in.Name, err) }

type flushFirst struct {
	source io.Reader
	out    *bufio.Writer
}

func (f flushFirst) Read(p []byte) (int, error) {
	if err := f.out.Flush(); err != nil {
		return 0, err
	}
	return f.source.Read(p)
}

// jsonValues returns every value of a small file of JSON. what is the flag that named the file.
func jsonValues(what string, source io.Reader) (values [][]byte, err error) {
	reader, err := input.Open("", source, config.FormatJSON)
	if err == nil && reader.Format != config.FormatJSON {
		return nil, UsageError(what + " takes a file of JSON")
	}
	var arena record.Arena
	for err == nil {
		var data []byte
		var line int
		if data, line, err = reader.Next(); err != nil {
			break
		}
		arena.Reset()
		if _, err := json.Parse(&arena, data); err != nil {
			return nil, UsageError(fmt.Sprintf("%s, line %d: %v", what, line, err))
		}
		values = append(values, bytes.Clone(data))
	}
	if !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", what, err)
	}
	return values, nil
}
