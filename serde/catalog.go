package serde

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/sr"

	"partitioner/config"
	"partitioner/record"
)

var errNoRegistry = errors.New("a schema is needed from the registry, and registry.url is not set")

// A catalog interns the Types that frames name. It holds only what the registry
// has, so its size is bounded by the registry's and not by the data.
type catalog struct {
	registry Registry
	// prefixes and headers hold the Types of frames in either place.
	prefixes, headers frameTable
	files             table[string, parsedFile] // by id or GUID
}

// A frameTable finds the Type of a frame without parsing it. No frame is the start
// of another, so it is enough that the bytes start with a known one.
type frameTable struct {
	// firstSeen is indexed by the low byte of the id, so ids that are close never collide.
	firstSeen [256]atomic.Pointer[Type]
	all       table[string, *Type]
}

type parsedFile struct {
	schemaFile
	err error // kept, so that a schema that cannot be used is parsed once and not for each record
}

// typeOf returns the Type of the frame that data starts with, which idSize has accepted.
func (c *catalog) typeOf(ctx context.Context, data []byte, inHeader bool) (*Type, error) {
	frames := &c.prefixes
	if inHeader {
		frames = &c.headers
	}
	slot := &frames.firstSeen[data[idFrameSize-1]]
	if t := slot.Load(); t != nil && strings.HasPrefix(record.Borrow(data), t.frame) {
		return t, nil
	}

	size := idSize(data, inHeader)
	file, err := c.file(ctx, data[:size])
	if err != nil {
		return nil, err
	}
	id, indexes := data[:size], data[size:size]
	if file.format() == config.FormatProtobuf {
		if indexes = data[size : size+indexesSize(data[size:])]; len(indexes) == 0 {
			return nil, bad(Malformed, "the Protobuf message indexes after %s are malformed", describeID(id))
		}
	}
	frame := data[:size+len(indexes)]
	if t, known := frames.all.get(record.Borrow(frame)); known {
		return t, nil
	}
	path, _, _ := new(sr.ConfluentHeader).DecodeIndex(indexes, 0) // nil where there are none
	schema, err := file.at(path)
	if err != nil {
		return nil, bad(Malformed, "the message indexes do not fit %s: %v", describeID(id), err)
	}
	t := framedType(schema, string(frame), inHeader)
	t = frames.all.intern(t.frame, t)
	slot.CompareAndSwap(nil, t)
	return t, nil
}

func (c *catalog) file(ctx context.Context, id []byte) (schemaFile, error) {
	if parsed, known := c.files.get(record.Borrow(id)); known {
		return parsed.schemaFile, parsed.err
	}
	definition, err := c.fetch(ctx, id)
	if errors.Is(err, ErrNotRegistered) {
		return nil, bad(UnknownSchema, "%s is %v", describeID(id), err)
	}
	if err != nil {
		return nil, err
	}
	var parsed parsedFile
	if parsed.schemaFile, err = parseSchema(definition); err != nil && definition.Type == sr.TypeJSON {
		parsed.schemaFile = unusableJSONSchema(definition, err)
	} else if err != nil {
		parsed.err = bad(UnknownSchema, "%s cannot be used: %v", describeID(id), err)
	}
	parsed = c.files.intern(string(id), parsed)
	return parsed.schemaFile, parsed.err
}

func (c *catalog) fetch(ctx context.Context, frame []byte) (*Definition, error) {
	if c.registry == nil {
		return nil, errNoRegistry
	}
	id, guid, _, _ := new(sr.ConfluentHeader).DecodeIDOrGUID(frame)
	if guid != "" {
		return c.registry.ByGUID(ctx, guid)
	}
	return c.registry.ByID(ctx, id)
}
