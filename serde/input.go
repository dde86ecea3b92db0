package serde

import (
	"context"
	"errors"

	"partitioner/config"
	"partitioner/record"
)

// An Input reads the keys or the values of a topic.
type Input struct {
	reading   config.Reading
	keyFormat config.Format
	part      *part
	// plain is the one Type of a format without a registry, or else the stand-in, or else nil.
	plain *Type
	// manyRows is plain for a message that does not hold just one record.
	manyRows *Type
	catalog  catalog
	named    table[string, *Type]
}

// NewInput returns the reader of a source's values. registry may be nil if the config has none.
func NewInput(from *config.Source, registry Registry) (*Input, config.Problems) {
	standIn := config.Reading{Format: config.FormatJSON}
	if sandbox, ok := registry.(*Sandbox); ok && sandbox.StandIn.Format != "" {
		standIn = sandbox.StandIn
	}
	in, problems := newInput(from.Place, from.Reading, standIn, valuePart, registry)
	in.keyFormat = from.KeyFormat
	return in, problems
}

// NewKeyInput returns the reader of a source's keys, or nil if it sets no key_format.
func NewKeyInput(from *config.Source, registry Registry) (*Input, config.Problems) {
	if from.KeyFormat == "" {
		return nil, nil
	}
	return newInput(from.Place, config.Reading{Format: from.KeyFormat}, config.Reading{Format: config.FormatJSON}, keyPart, registry)
}

// NewResponseInput returns the reader of an enrichment's responses.
func NewResponseInput(response *config.Response, registry Registry) (*Input, config.Problems) {
	return newInput(response.Place, response.Reading, config.Reading{Format: config.FormatJSON}, valuePart, registry)
}

func newInput(place config.Place, reading, standIn config.Reading, part *part, registry Registry) (*Input, config.Problems) {
	in := &Input{reading: reading, part: part, catalog: catalog{registry: registry}}
	var problems config.Problems
	switch {
	case reading.Format != config.FormatRegistry:
		in.plain, problems = openPlain(place, reading)
	case isOffline(registry):
		in.plain, problems = openPlain(place, standIn)
		in.plain.standIn = true
	default:
		return in, nil
	}
	manyRows := *in.plain
	manyRows.sharesMessage, in.manyRows = true, &manyRows
	return in, problems
}

// Read appends the records of m's value (or key) to rows, and returns their Type.
// They borrow m and arena. The caller deals with a null value or key itself.
func (in *Input) Read(ctx context.Context, rows []record.Value, arena *record.Arena, m *record.Message) ([]record.Value, *Type, error) {
	t, err := in.typeOf(ctx, m)
	if err != nil {
		return rows, nil, err
	}
	before := len(rows)
	if rows, err = t.Decode(rows, arena, in.part.of(m)); len(rows) > before+1 {
		t = in.manyRows
	}
	return rows, t, err
}

func (in *Input) typeOf(ctx context.Context, m *record.Message) (*Type, error) {
	if in.plain != nil && !in.plain.standIn {
		return in.plain, nil
	}
	frame, inHeader := in.part.frameIn(m)
	switch {
	case idSize(frame, inHeader) > 0:
		return in.catalog.typeOf(ctx, frame, inHeader)
	case in.plain != nil:
		return in.plain, nil
	case inHeader:
		return nil, bad(Malformed, "the header %s holds neither a schema id nor a GUID", in.part.header)
	case len(frame) > 0 && (frame[0] == '{' || frame[0] == '['):
		return nil, bad(Malformed, "the %s has no schema id, and starts as JSON does: is the format `json`?", in.part.name)
	default:
		return nil, bad(Malformed, "the %s has no schema id: it needs a zero byte and 4 more in front, or the header %s", in.part.name, in.part.header)
	}
}

// Candidates returns the Types that the newest schema of a topic's own subject gives, for checks made
// before any message is read. There are none if the subject is missing or the format needs no
// registry. A Protobuf file gives each of its top-level messages: the subject does not tell which is used.
func (in *Input) Candidates(ctx context.Context, topic string) (types []*Type, err error) {
	if in.plain != nil || in.catalog.registry == nil {
		return nil, nil
	}
	latest, err := in.catalog.registry.Version(ctx, topic+"-"+in.part.name, Latest)
	if errors.Is(err, ErrNotRegistered) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	for index := 0; ; index++ {
		t, err := in.catalog.typeOf(ctx, idFrame(latest.ID, []int{index}), false)
		if err != nil && index > 0 {
			return types, nil // past the last message
		}
		if err != nil {
			return nil, err
		}
		if types = append(types, t); t.Format != config.FormatProtobuf {
			return types, nil
		}
	}
}
