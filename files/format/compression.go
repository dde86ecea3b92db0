package format

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"partitioner/config"
)

type compression string

const (
	withNone    compression = "none"
	withSnappy  compression = "snappy"
	withGzip    compression = "gzip"
	withDeflate compression = "deflate"
	withZstd    compression = "zstd"
	withLZ4     compression = "lz4"
)

// compressions lists what each format's readers know. The first is the default.
var compressions = map[config.Format][]compression{
	config.FormatParquet:   {withSnappy, withZstd, withGzip, withLZ4, withNone},
	config.FormatAvro:      {withSnappy, withZstd, withDeflate, withNone},
	config.FormatJSONLines: {withNone, withGzip, withZstd},
	config.FormatCSV:       {withNone, withGzip, withZstd},
}

func compressionFor(format config.Format, name string) (compression, error) {
	known := compressions[format]
	switch {
	case known == nil:
		return "", fmt.Errorf("files cannot have the format %s: use parquet, avro, jsonl or csv", format)
	case name == "":
		return known[0], nil
	case slices.Contains(known, compression(name)):
		return compression(name), nil
	default:
		return "", fmt.Errorf("%s files cannot be compressed with %s: use one of %s", format, name, known)
	}
}

func (c compression) extension() string {
	return map[compression]string{withGzip: ".gz", withZstd: ".zst"}[c]
}

// A streamCompressor is reused from block to block, since it is large.
type streamCompressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

var (
	gzipWriters  = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
	flateWriters = sync.Pool{New: func() any {
		w, _ := flate.NewWriter(nil, flate.DefaultCompression) // fails only for an unknown level
		return w
	}}
	zstdEncoders = sync.Pool{New: func() any {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20)) // fails only for bad options
		return e
	}}
)

// append compresses src on its own. Readers of gzip and zstd take any number of such pieces as one stream.
func (c compression) append(dst, src []byte) []byte {
	switch c {
	case withSnappy:
		dst = slices.Grow(dst, s2.MaxEncodedLen(len(src)))
		return dst[:len(dst)+len(s2.EncodeSnappy(dst[len(dst):cap(dst)], src))]
	case withZstd:
		encoder := zstdEncoders.Get().(*zstd.Encoder)
		defer zstdEncoders.Put(encoder)
		return encoder.EncodeAll(src, dst)
	case withGzip:
		return appendStream(dst, src, &gzipWriters)
	case withDeflate:
		return appendStream(dst, src, &flateWriters)
	default:
		return append(dst, src...)
	}
}

func appendStream(dst, src []byte, pool *sync.Pool) []byte {
	out, w := bytes.NewBuffer(dst), pool.Get().(streamCompressor)
	defer pool.Put(w)
	w.Reset(out)
	_, _ = w.Write(src) // a bytes.Buffer takes everything
	_ = w.Close()
	return out.Bytes()
}
