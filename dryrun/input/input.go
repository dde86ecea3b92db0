// Package input cuts a file into the messages that a topic would hold.
//
// Each JSON value is a message, on one line or over many. A malformed line is a
// message too, so that whoever decodes it can refuse it and go on. So is each
// record of an Avro container. A CSV or log file is one message.
package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"partitioner/codec/avro"
	"partitioner/config"
	"partitioner/record"
)

const bufferSize = 256 << 10

// ErrTooLarge stands for a message that was skipped. Reading can go on after it.
var ErrTooLarge = fmt.Errorf("the message is larger than the limit of %d MiB", record.MaxSize>>20)

// A Reader gives the messages of one file.
type Reader struct {
	// Format is json, csv, grok, text or avro.
	Format config.Format
	// Container is set for Avro.
	Container *avro.Container

	next func() (data []byte, line int, err error)
}

// Open starts to read source. An Avro container is known by its first bytes. Anything
// else is read as format or, if that is empty, as the file's name suggests.
func Open(name string, source io.Reader, format config.Format) (*Reader, error) {
	buffered := bufio.NewReaderSize(source, bufferSize)
	if startsWith(buffered, avro.ContainerMagic) {
		return openContainer(buffered)
	}
	text := bufio.NewReaderSize(transform.NewReader(buffered, unicode.BOMOverride(transform.Nop)), bufferSize)
	if format == "" {
		format = formatOf(name, text)
	}
	switch format {
	case config.FormatAvro:
		return nil, errors.New("it is not an Avro container file")
	case config.FormatJSON:
		values := &jsonValues{lines: lines{source: text}}
		return &Reader{Format: format, next: values.next}, nil
	}
	return &Reader{Format: format, next: whole(text)}, nil
}

// Next returns a message, which is valid until the next call, and the line that it
// starts on, or 0 if it has none. The error is io.EOF after the last message.
func (r *Reader) Next() (data []byte, line int, err error) { return r.next() }

// startsWith waits for no more bytes than it needs, since a person may be typing them.
func startsWith(source *bufio.Reader, prefix string) bool {
	for n := 1; n <= len(prefix); n++ {
		if start, _ := source.Peek(n); string(start) != prefix[:n] {
			return false
		}
	}
	return true
}

func formatOf(name string, source *bufio.Reader) config.Format {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".csv", ".tsv":
		return config.FormatCSV
	case ".log", ".txt":
		if !startsWith(source, "{") {
			return config.FormatText
		}
	}
	return config.FormatJSON
}

func openContainer(source io.Reader) (*Reader, error) {
	container, err := avro.ReadContainer(source)
	if err != nil {
		return nil, err
	}
	return &Reader{Format: config.FormatAvro, Container: container, next: func() ([]byte, int, error) {
		data, err := container.Next()
		return data, 0, err
	}}, nil
}

func whole(source io.Reader) func() ([]byte, int, error) {
	done := false
	return func() ([]byte, int, error) {
		if done {
			return nil, 0, io.EOF
		}
		done = true
		data, err := io.ReadAll(io.LimitReader(source, record.MaxSize+1))
		switch {
		case err != nil:
			return nil, 0, err
		case len(data) > record.MaxSize:
			return nil, 0, ErrTooLarge
		case len(bytes.TrimSpace(data)) == 0:
			return nil, 0, io.EOF
		}
		return data, 0, nil
	}
}
