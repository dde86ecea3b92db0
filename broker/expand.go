package broker

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"partitioner/record"
)

// mostExpanded is the largest batch that is decompressed at once. A larger one is read a record at a time.
const mostExpanded = 4 << 20

// usualBatch is the most that producers put in a batch by default.
const usualBatch = 1 << 20

// expansions recycles the buffers that batches are decompressed into.
var expansions = &bufferPool{}

type bufferPool struct{ pool sync.Pool }

func (p *bufferPool) GetDecompressBytes([]byte, kgo.CompressionCodecType) []byte {
	if buffer, ok := p.pool.Get().(*[]byte); ok {
		return *buffer
	}
	return make([]byte, 0, usualBatch)
}

func (p *bufferPool) PutDecompressBytes(buffer []byte) { p.pool.Put(&buffer) }

// An expansion gives the records of one batch.
type expansion struct {
	header *kmsg.RecordBatch
	reader recordReader
	pooled bool
	// stream, if set, refills reader for each record.
	stream *bufio.Reader
	closer io.Closer
}

func (e *expansion) open(decompressor kgo.Decompressor) (err error) {
	codec := kgo.CompressionCodecType(e.header.Attributes & codecMask)
	if codec == kgo.CodecLz4 {
		buffer := expansions.GetDecompressBytes(nil, codec)
		if e.reader.data, e.pooled = expandLZ4(buffer[:cap(buffer)], e.header.Records); e.pooled {
			return nil
		}
		expansions.PutDecompressBytes(buffer)
	}
	e.reader.data, err = decompressor.Decompress(e.header.Records, codec)
	if e.pooled = err == nil && codec != kgo.CodecNone; !errors.Is(err, kgo.ErrMaxDecompress) {
		return err
	}
	compressed := bytes.NewReader(e.header.Records)
	switch codec {
	case kgo.CodecGzip:
		stream, err := gzip.NewReader(compressed)
		e.stream = bufio.NewReader(stream)
		return err
	case kgo.CodecZstd:
		stream, err := zstd.NewReader(compressed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true))
		if err == nil {
			e.stream, e.closer = bufio.NewReader(stream), stream.IOReadCloser()
		}
		return err
	case kgo.CodecLz4:
		e.stream = bufio.NewReader(lz4.NewReader(compressed))
		return nil
	default: // snappy expands at most 22 times
		e.reader.data, err = kgo.DefaultDecompressor().Decompress(e.header.Records, codec)
		return err
	}
}

func (e *expansion) close() {
	if e.pooled {
		expansions.PutDecompressBytes(e.reader.data)
	}
	if e.closer != nil {
		_ = e.closer.Close() // only frees memory
	}
}

// next fills m, which borrows the expansion until the next call.
func (e *expansion) next(m *record.Message) error {
	if e.stream != nil {
		if err := e.refill(); err != nil {
			return err
		}
	}
	if !e.reader.next(e.header, m) {
		return errMalformedRecord
	}
	return nil
}

// refill reads one record from the stream. Of an oversize one it keeps only the fields that say where it is.
func (e *expansion) refill() error {
	const leadingFields = 1 + binary.MaxVarintLen64 + binary.MaxVarintLen32
	length, err := binary.ReadVarint(e.stream)
	if err != nil || length < 0 {
		return errors.Join(errMalformedRecord, err)
	}
	kept := int(length)
	if length > record.MaxSize {
		kept = leadingFields
	}
	data := binary.AppendVarint(e.reader.data[:0], length)
	start := len(data)
	data = slices.Grow(data, kept)[:start+kept]
	if _, err := io.ReadFull(e.stream, data[start:]); err != nil {
		return err
	}
	e.reader = recordReader{data: data}
	_, err = e.stream.Discard(int(length) - kept)
	return err
}
