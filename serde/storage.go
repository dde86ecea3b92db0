package serde

import (
	"context"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"partitioner/codec"
	"partitioner/codec/json"
	"partitioner/config"
	"partitioner/record"
)

// A Type's name is stored, so it must stay readable. Version 1 is
//
//	1 FORMAT FRAME [ENCODING [SCHEMA]]
//
// FRAME is "-", or "p" (prefix) or "h" (header) and the frame in hex. ENCODING says how a
// record is stored that is not its message's bytes: "own" (as the frame's schema does, with
// no prefix), "json" or "avro". SCHEMA is the edited record's, as Avro schema text.
const (
	nameVersion = "1"
	noFrame     = "-"

	ownEncoding  = "own"
	jsonEncoding = "json"
	avroEncoding = "avro"
)

// storage is how the records of a Type are kept when they are not their message's bytes.
type storage struct {
	encoding, schemaText string
	encoder              codec.Encoder
}

// Storage returns the Type under which to keep a record that was read as t, with derived and
// edited as for Output.Bind. Keep its Name and what its Store gives; later, in any process,
// Named and Decode give the record back. Its Schema is the record's. Call it once for each derived.
func (in *Input) Storage(ctx context.Context, t *Type, derived *record.Schema, edited bool) (*Type, error) {
	if !edited && (t.stored != nil || t.framed != nil || t.Format == config.FormatJSON) {
		return t, nil
	}
	if !edited {
		derived = t.Schema
	}
	encoding, text := jsonEncoding, ""
	asAvro, err := deriveAvro(derived)
	if err == nil {
		text = asAvro.definition.Schema.Schema
	}
	switch {
	case t.Format == config.FormatProtobuf && derived != nil && t.framed.holds(derived) == nil:
		encoding = ownEncoding // which keeps unknown fields
	case text != "" && (t.Format == config.FormatAvro || t.Format == config.FormatProtobuf):
		encoding = avroEncoding
	}
	return in.Named(ctx, t.name(encoding, text))
}

// Name returns a name that Input.Named understands in any later process or release.
// For an edited record it holds the whole schema, so keep each name once.
func (t *Type) Name() string {
	if t.stored == nil {
		return t.name("", "")
	}
	return t.name(t.stored.encoding, t.stored.schemaText)
}

func (t *Type) name(encoding, schemaText string) string {
	frame := noFrame
	if t.inHeader {
		frame = "h" + hex.EncodeToString([]byte(t.frame))
	} else if t.framed != nil {
		frame = "p" + hex.EncodeToString([]byte(t.frame))
	}
	return strings.TrimRight(strings.Join([]string{nameVersion, string(t.Format), frame, encoding, schemaText}, " "), " ")
}

// Store appends v, a record of source, as Decode reads it. Where a Writer is to
// write the restored record, give it these bytes as its source's Value.
func (t *Type) Store(dst []byte, source *record.Message, v record.Value) ([]byte, error) {
	if t.stored == nil {
		return append(dst, source.Value...), nil
	}
	dst, err := t.stored.encoder.Append(dst, v)
	if err != nil {
		return dst, bad(Unwritable, "cannot keep the record as %s: %v", t.stored.encoding, err)
	}
	return dst, nil
}

// Named returns the Type that has a Name, whatever the format of in is now.
func (in *Input) Named(ctx context.Context, name string) (*Type, error) {
	if t, known := in.named.get(name); known {
		return t, nil
	}
	name = strings.Clone(name)
	words := append(strings.SplitN(name, " ", 5), "", "", "", "")
	if words[0] != nameVersion {
		return nil, fmt.Errorf("a stored record's type has version %.8q, which this release does not know: run the release that wrote it", words[0])
	}
	t, err := in.origin(ctx, config.Format(words[1]), words[2])
	if err == nil && words[3] != "" {
		t, err = storedType(t, &storage{encoding: words[3], schemaText: words[4]})
	}
	if err != nil {
		return nil, err
	}
	return in.named.intern(name, t), nil
}

func (in *Input) origin(ctx context.Context, format config.Format, frameText string) (*Type, error) {
	if frameText == noFrame {
		if in.plain != nil && in.plain.Format == format {
			return in.plain, nil
		}
		return plainType(format, json.Decoder{}), nil
	}
	inHeader := strings.HasPrefix(frameText, "h")
	frame, err := hex.DecodeString(frameText[min(1, len(frameText)):])
	if err != nil || idSize(frame, inHeader) == 0 {
		return nil, fmt.Errorf("a stored record's type has the malformed frame %.80q", frameText)
	}
	return in.catalog.typeOf(ctx, frame, inHeader)
}

func storedType(origin *Type, kept *storage) (*Type, error) {
	t := *origin
	t.stored, t.Schema = kept, nil
	t.decoder, kept.encoder = json.Decoder{}, json.Encoder{}
	var edited *framedSchema
	if kept.schemaText != "" {
		var err error
		if edited, err = parseNamed(&Definition{Schema: sr.Schema{Schema: kept.schemaText}}, ""); err != nil {
			return nil, fmt.Errorf("a stored record's schema cannot be read: %w", err)
		}
		t.Schema = edited.decoder.Schema()
	}
	switch {
	case kept.encoding == jsonEncoding:
	case kept.encoding == avroEncoding && edited != nil:
		t.decoder, kept.encoder = edited.decoder, edited.encoder
	case kept.encoding == ownEncoding && origin.framed != nil:
		t.decoder, kept.encoder, t.Schema = origin.framed.decoder, origin.framed.encoder, origin.framed.decoder.Schema()
	default:
		return nil, fmt.Errorf("a stored record has the unknown encoding %.20q", kept.encoding)
	}
	return &t, nil
}
