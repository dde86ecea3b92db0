package serde

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"partitioner/codec"
	"partitioner/config"
	"partitioner/record"
)

const needsSchema = `set "schema" to a subject or a schema file, or choose another "format"`

// A Binding is how an Output writes the records of one Type.
type Binding struct {
	out   *Output
	input *Type // nil for tombstones
	// records describes what the steps give, and schema what is written.
	records, schema *record.Schema
	// framed is the schema to register, or nil if the format has none; then plain is what is written.
	framed *framedSchema
	plain  *Type
	// encoder is nil if the input's bytes are forwarded.
	encoder codec.Encoder
	writers table[string, *Writer]
	// first spares the lookup where there is only one topic.
	first atomic.Pointer[Writer]
}

// Bind decides how to write records that were read as input, which is nil for tombstones.
// If any step may have changed them, edited is set and derived describes the result, or is nil
// if nothing does. Bind registers nothing. Its BadData says what to change in the config.
func (o *Output) Bind(ctx context.Context, input *Type, derived *record.Schema, edited bool) (*Binding, error) {
	b := &Binding{out: o, input: input, schema: derived}
	if input == nil {
		return b, nil
	}
	if !edited {
		b.schema = input.Schema
	}
	b.records, edited = b.schema, edited || input.stored != nil
	named, err := o.namedSchema(ctx)
	switch {
	case err != nil:
	case o.toFiles && named != nil:
		b.schema = named.decoder.Schema()
	case o.toFiles:
	case named != nil:
		err = b.useNamed(named, edited)
	case o.writing.Schema != nil || input.standIn && isFramed(cmp.Or(o.writing.Format, config.FormatRegistry)):
		// Offline, the schema is not to be had, and JSON shows the same values.
		err = b.usePlain(config.FormatJSON, edited)
	default:
		err = b.useFormat(edited)
	}
	if err != nil {
		return nil, err
	}
	return b, nil
}

// Schema describes what is written, or is nil if nothing does.
func (b *Binding) Schema() *record.Schema { return b.schema }

func (b *Binding) useFormat(edited bool) error {
	format, own := b.out.writing.Format, b.input.framed
	switch {
	case format == "" && b.input.Format == config.FormatGrok:
		format = config.FormatJSON
	case format == "", format == config.FormatRegistry && own != nil:
		format = b.input.Format
	case format == config.FormatRegistry:
		format = config.FormatAvro
	}
	switch {
	case !isFramed(format):
		return b.usePlain(format, edited)
	case format == b.input.Format && !edited:
		b.framed = own
	case format == config.FormatAvro && own != nil && own.format == format && b.schema == own.decoder.Schema():
		b.framed, b.encoder = own, own.encoder
	case format == config.FormatAvro:
		return b.useDerivedAvro()
	case format != b.input.Format:
		return bad(Unwritable, "a %s schema is never derived, and the input is %s: %s", format, b.input, needsSchema)
	default:
		if err := own.holds(b.schema); err != nil {
			return bad(Unwritable, "%s cannot hold the edited record, and is never derived: %v; %s", b.input, err, needsSchema)
		}
		b.framed, b.encoder, b.schema = own, own.encoder, own.decoder.Schema()
	}
	return nil
}

func (b *Binding) useDerivedAvro() (err error) {
	if b.framed, err = deriveAvro(b.schema); err != nil {
		return bad(Unwritable, "no Avro schema can be derived: %v; %s", err, needsSchema)
	}
	b.encoder = b.framed.encoder
	return nil
}

func (b *Binding) useNamed(named *framedSchema, edited bool) error {
	encoder := named.encoder
	if named.converter != nil && b.input.Format != config.FormatJSON && b.input.Format != config.FormatJSONSchema {
		encoder = named.converter
	}
	if b.out.writing.Format == config.FormatJSON {
		b.plain, b.encoder = jsonType, encoder
		return nil
	}
	own := b.input.framed
	same := own != nil && own.definition.ID != 0 && own.definition.ID == named.definition.ID && slices.Equal(own.indexes, named.indexes)
	if same {
		// The input's own encoder knows the spans that it can copy.
		named, encoder = own, own.encoder
	}
	if b.framed, b.schema = named, named.decoder.Schema(); edited || !same {
		b.encoder = encoder
	}
	return nil
}

func (b *Binding) usePlain(format config.Format, edited bool) (err error) {
	restyled := b.out.writing.Delimiter != 0 || b.out.writing.Columns != nil
	if b.input.Format == format && !edited && !restyled && !b.input.sharesMessage {
		b.plain = b.input
		return nil
	}
	if b.plain, b.encoder, err = b.out.plainWriter(format, b.schema); err != nil {
		return bad(Unwritable, "%v", err)
	}
	return nil
}
