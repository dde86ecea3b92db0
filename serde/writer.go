package serde

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"partitioner/config"
	"partitioner/record"
)

// A Writer writes the records of one Binding to one topic.
type Writer struct {
	binding *Binding
	topic   string
	written *Type // nil for tombstones
	// verbatim is set if the source's value is the output's, byte for byte.
	verbatim bool
	keyIDs   table[*Type, []byte] // the prefix of each key Type that is registered for the topic
}

// Writer returns the writer for a topic. The first call for a topic registers its value
// schema, and waits while the registry is away or refuses. Later calls are cheap.
func (b *Binding) Writer(ctx context.Context, topic string) (*Writer, error) {
	if w := b.first.Load(); w != nil && w.topic == topic {
		return w, nil
	}
	if w, known := b.writers.get(topic); known {
		return w, nil
	}
	w := &Writer{binding: b, topic: strings.Clone(topic), written: b.plain, verbatim: b.encoder == nil}
	if b.framed != nil {
		prefix, err := b.out.register(ctx, w.topic, valuePart, b.framed)
		if err != nil {
			return nil, err
		}
		if in := b.input; in.inHeader {
			w.verbatim = w.verbatim && !b.out.hidesValueHeader
		} else {
			w.verbatim = w.verbatim && in.frame[:idFrameSize] == string(prefix[:idFrameSize])
		}
		if w.written = b.input; !w.verbatim {
			w.written = framedType(b.framed, string(prefix), false)
		}
	}
	b.first.CompareAndSwap(nil, w)
	return b.writers.remember(w.topic, w), nil
}

// register puts a schema under the subject that a topic's keys or values have, and returns its prefix.
func (o *Output) register(ctx context.Context, topic string, part *part, schema *framedSchema) ([]byte, error) {
	if o.registry == nil {
		return nil, errNoRegistry
	}
	strategy := o.writing.SubjectStrategy
	if schema.name == "" && strategy != config.ByTopic && strategy != "" && part == valuePart {
		return nil, bad(Unwritable, "subject_strategy %s needs a record's name, and the %s schema has none", strategy, schema.format)
	}
	request := Registration{
		Subject:  subject(strategy, topic, part, schema.name),
		Schema:   schema.definition,
		ReadOnly: !o.writing.Register,
		// Whoever names a subject, or switches registering off, has chosen to use what exists.
		Optional: !o.writing.Register || part == valuePart && o.writing.Schema != nil,
	}
	if schema.format == config.FormatAvro {
		request.Serves = func(version *Definition) bool {
			other, err := parseNamed(version, "")
			return err == nil && other.format == schema.format && sameEncoding(other.decoder.Schema(), schema.decoder.Schema())
		}
	}
	id, err := o.registry.Register(ctx, request)
	return idFrame(id, schema.indexes), err
}

// subject names a subject as Confluent's three strategies do. A key with no name, such as a string, goes by topic.
func subject(strategy config.SubjectStrategy, topic string, part *part, name string) string {
	switch {
	case name != "" && strategy == config.ByRecord:
		return name
	case name != "" && strategy == config.ByTopicRecord:
		return topic + "-" + name
	default:
		return topic + "-" + part.name
	}
}

// Type returns the Type of the values that w writes. For tombstones it is nil, on which AppendJSON works.
func (w *Writer) Type() *Type { return w.written }

// A Scratch holds the memory behind what a Writer writes. The zero Scratch is ready, and is for one goroutine.
type Scratch struct {
	arena   record.Arena
	headers []record.Header
}

// Reset invalidates all that was written with s.
func (s *Scratch) Reset() {
	s.arena.Reset()
	s.headers = s.headers[:0]
}

// Write completes out, whose Key and Headers the caller has set, from v, a record of source.
// It sets the Value, and makes the Key and Headers agree with it about schema ids. It
// replaces those slices and never changes their content. out borrows source and scratch.
func (w *Writer) Write(ctx context.Context, scratch *Scratch, source *record.Message, v record.Value, out *record.Message) error {
	b := w.binding
	if w.verbatim {
		out.Value = source.Value
	} else {
		value, err := w.encode(scratch, source, v)
		if err != nil {
			return err
		}
		out.Value, out.Headers = value, scratch.without(out.Headers, valuePart.header)
	}
	if b.out.newKey {
		out.Headers = scratch.without(out.Headers, keyPart.header)
		return nil
	}
	return w.passKey(ctx, scratch, source, out)
}

func (w *Writer) encode(scratch *Scratch, source *record.Message, v record.Value) (value []byte, err error) {
	b := w.binding
	value = append(scratch.arena.Buffer(), w.written.frame...)
	if b.encoder == nil {
		value = append(value, source.Value[b.input.prefixSize():]...)
	} else if value, err = b.encoder.Append(value, v); err != nil {
		return nil, bad(Unwritable, "the record does not fit %s: %v", b.target(), err)
	}
	if len(value) > record.MaxSize {
		return nil, bad(Unwritable, "the record takes %d bytes as %s, and the limit is %d", len(value), w.written.Format, record.MaxSize)
	}
	if value == nil {
		return []byte{}, nil // an empty line is no tombstone
	}
	return scratch.arena.Keep(value), nil
}

// target names what is written as the config does.
func (b *Binding) target() string {
	switch named := b.out.writing.Schema; {
	case named == nil:
		return "the output"
	case named.File != "":
		return filepath.Base(string(named.File))
	default:
		return fmt.Sprintf("subject %q", named.Subject)
	}
}

func (s *Scratch) without(headers []record.Header, key string) []record.Header {
	if !slices.ContainsFunc(headers, func(h record.Header) bool { return h.Key == key }) {
		return headers
	}
	start := len(s.headers)
	for _, h := range headers {
		if h.Key != key {
			s.headers = append(s.headers, h)
		}
	}
	return slices.Clip(s.headers[start:])
}
