package dryrun

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"partitioner/codec"
	"partitioner/codec/avro"
	"partitioner/codec/csv"
	"partitioner/codec/json"
	"partitioner/codec/text"
	"partitioner/config"
	"partitioner/dryrun/input"
	"partitioner/record"
	"partitioner/recordpath"
)

// Path prints, for each record of in, the JSON array of what expression selects.
// A record that fails is reported to complaints, and makes the result an error once all are done.
func Path(expression string, in Input, out, complaints io.Writer) error {
	path, err := recordpath.Compile(expression)
	if wrong, is := errors.AsType[*recordpath.Error](err); is {
		return UsageError(fmt.Sprintf("%v\n%s", wrong, wrong.Caret()))
	} else if err != nil {
		return err
	}
	for _, warning := range path.Warnings() {
		fmt.Fprintln(complaints, "warning:", warning)
	}
	s := &selector{path: path, out: bufio.NewWriterSize(out, outputBufferSize), complaints: complaints}
	s.scope.Arena = &s.arena
	reader, err := in.open(s.out)
	if err != nil {
		return err
	}
	if s.decoder, err = decoderOf(reader, path); err != nil {
		return in.failed(err)
	}
	for {
		data, line, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF):
			return s.finish()
		case errors.Is(err, input.ErrTooLarge):
			s.records++
			s.complain(line, err)
		case err != nil:
			return errors.Join(in.failed(err), s.finish())
		default:
			s.selectIn(data, line)
		}
	}
}

func decoderOf(reader *input.Reader, path *recordpath.Path) (codec.Decoder, error) {
	switch reader.Format {
	case config.FormatAvro:
		return avro.NewDecoder(reader.Container.Schema), nil
	case config.FormatCSV:
		decoder, err := csv.NewDecoder(csv.Options{})
		if err == nil {
			decoder.Expect(path.FieldNames())
		}
		return decoder, err
	case config.FormatText:
		return text.Decoder{}, nil
	}
	return json.Decoder{}, nil
}

type selector struct {
	path       *recordpath.Path
	decoder    codec.Decoder
	out        *bufio.Writer
	complaints io.Writer

	arena           record.Arena
	scope           recordpath.Scope
	rows, selected  []record.Value
	records, failed int
	warnedOfList    bool
}

func (s *selector) selectIn(message []byte, line int) {
	s.arena.Reset()
	var err error
	if s.rows, err = s.decoder.Decode(s.rows[:0], &s.arena, message); err != nil {
		s.records++
		s.complain(line, err)
		return
	}
	for _, row := range s.rows {
		s.records++
		if err := s.print(row); err != nil {
			s.complain(line, err)
		}
	}
}

func (s *selector) print(row record.Value) (err error) {
	if s.selected, err = s.path.Select(s.selected[:0], &s.scope, row); err != nil {
		return err
	}
	if row.Kind() == record.List && !s.warnedOfList && len(s.selected) == 1 && s.selected[0].IsNull() {
		s.warnedOfList = true
		s.tell("warning: record %d is a list: to look in its entries, start the path with /[*]\n", s.records)
	}
	line := append(s.out.AvailableBuffer(), '[')
	for i, value := range s.selected {
		if line, err = json.AppendCompact(appendComma(line, i), value); err != nil {
			return err
		}
	}
	_, _ = s.out.Write(append(line, "]\n"...)) // the error comes back from Flush
	return nil
}

func (s *selector) complain(line int, err error) {
	s.failed++
	if line > 0 {
		s.tell("record %d, on line %d: %v\n", s.records, line, err)
	} else {
		s.tell("record %d: %v\n", s.records, err)
	}
}

func (s *selector) tell(format string, args ...any) {
	_ = s.out.Flush() // keeps the two streams in order; the error comes back again
	fmt.Fprintf(s.complaints, format, args...)
}

func (s *selector) finish() error {
	if err := s.out.Flush(); err != nil || s.failed == 0 {
		return err
	}
	return fmt.Errorf("%d of %d records failed", s.failed, s.records)
}
