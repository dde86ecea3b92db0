package broker

import (
	"bytes"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"partitioner/record"
)

const (
	batchHeaderSize = 61
	// snappyBlock is small enough that records are still in the processor's cache when they are compressed.
	snappyBlock = 32 << 10
	// Snappy batches are a run of blocks. The other codecs compress a batch at once.
	maxSnappyBatch = 1 << 20
	maxWholeBatch  = 256 << 10
	pageSize       = 256 << 10
	mostSpares     = 32
)

var codecs = map[string]kgo.CompressionCodec{
	"gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(), "lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
}

// An Outbox gathers records into compressed batches. It is for one goroutine.
type Outbox struct {
	compressor kgo.Compressor // nil for none
	snappy     bool
	scratch    bytes.Buffer

	logs  map[Partition]*Log
	pages []*page
	free  []byte // the rest of the last page
	size  int
	// spare holds the raw buffers of the last chunk's busy logs, which saves growing new ones.
	spare [][]byte
}

type page [pageSize]byte

var pages = sync.Pool{New: func() any { return new(page) }}

// NewOutbox returns an empty outbox that uses the cluster's compression.
func (c *Cluster) NewOutbox() *Outbox {
	o := &Outbox{logs: map[Partition]*Log{}, snappy: c.settings.Compression == "snappy"}
	if codec, ok := codecs[c.settings.Compression]; ok {
		o.compressor, _ = kgo.DefaultCompressor(codec) // fails only for an unknown codec
	}
	return o
}

// Size is the memory that the outbox holds.
func (o *Outbox) Size() int { return o.size }

// Squeeze compresses what is still raw if, as with many partitions, that is a good part of the outbox's size.
func (o *Outbox) Squeeze() {
	raw := 0
	for _, l := range o.logs {
		raw += cap(l.pending)
	}
	if raw < o.size/3 {
		return
	}
	for _, l := range o.logs {
		if !o.snappy {
			l.closeBatch()
		} else if len(l.pending) > 0 {
			l.compress()
		}
		o.size -= cap(l.pending)
		l.pending = nil
	}
}

// Partitions counts the logs.
func (o *Outbox) Partitions() int { return len(o.logs) }

// Log returns the end of a partition. It is valid until Seal.
func (o *Outbox) Log(topic *Topic, number int32) *Log {
	p := Partition{topic.Name, number}
	l := o.logs[p]
	if l == nil {
		l = &Log{outbox: o, topic: topic, partition: p, batchLimit: maxWholeBatch}
		if o.snappy {
			l.batchLimit = maxSnappyBatch
		}
		l.batchLimit = min(l.batchLimit, topic.MaxBytes-topic.MaxBytes/16-2*batchHeaderSize) // compression can add a little
		if n := len(o.spare) - 1; n >= 0 {
			l.pending, o.spare = o.spare[n], o.spare[:n]
			o.size += cap(l.pending)
		}
		o.logs[p] = l
	}
	return l
}

// A Parcel is the content of a sealed outbox.
type Parcel struct {
	logs  []*Log
	pages []*page
	// Size is the memory that the parcel holds.
	Size int
}

// Seal empties the outbox into a parcel, which may pass to another goroutine.
func (o *Outbox) Seal() *Parcel {
	p := &Parcel{}
	o.spare = o.spare[:0]
	for _, l := range o.logs {
		if l.closeBatch(); len(l.batches) > 0 {
			p.logs = append(p.logs, l)
		}
		if size := cap(l.pending); size >= snappyBlock/2 && size <= 2*maxWholeBatch && len(o.spare) < mostSpares {
			o.spare = append(o.spare, l.pending)
		}
		l.pending = nil
	}
	p.pages, p.Size = o.pages, o.size
	clear(o.logs)
	o.pages, o.free, o.size = nil, nil, 0
	return p
}

// Release recycles the parcel's memory, once it has been committed.
func (p *Parcel) Release() {
	for _, page := range p.pages {
		pages.Put(page)
	}
	p.pages = nil
}

// keep copies a block into the outbox's pages.
func (o *Outbox) keep(block []byte) []byte {
	const sliceHeader = 24
	o.size += len(block) + 2*sliceHeader
	if len(block) > pageSize/4 {
		return bytes.Clone(block)
	}
	if len(block) > len(o.free) {
		next := pages.Get().(*page)
		o.pages, o.free = append(o.pages, next), next[:]
	}
	kept := o.free[:copy(o.free, block)]
	o.free = o.free[len(kept):]
	return kept
}

// A Log is the records on their way to one partition.
type Log struct {
	outbox     *Outbox
	partition  Partition
	topic      *Topic
	batchLimit int

	pending []byte // encoded records that are not compressed yet
	open    batch
	batches []batch
	count   int
	// offsets holds where each batch landed, once committed.
	offsets []int64
}

type batch struct {
	blocks                       [][]byte
	codec                        kgo.CompressionCodecType
	records                      int32
	rawSize                      int
	firstTimestamp, maxTimestamp int64
}

// recordSize is the size of a record's key, value and headers, as encoded.
func recordSize(key, value []byte, headers []record.Header) int {
	size := sizedLen(len(key)) + sizedLen(len(value)) + varintLen(int64(len(headers)))
	for i := range headers {
		size += sizedLen(len(headers[i].Key)) + sizedLen(len(headers[i].Value))
	}
	return size
}

// Fits reports whether the topic accepts such a record, however badly it compresses.
func (t *Topic) Fits(key, value []byte, headers []record.Header) bool {
	const leadingFields = 3 // attributes, and both deltas at zero
	if len(headers) == 0 && len(key)+len(value)+2*batchHeaderSize <= t.MaxBytes {
		return true
	}
	return batchHeaderSize+sizedLen(leadingFields+recordSize(key, value, headers)) <= t.MaxBytes
}

// Append copies a record, which must fit the topic, to the log. It returns the record's index for Log.Offset.
func (l *Log) Append(key, value []byte, headers []record.Header, timestamp int64) int {
	const mostFraming = 21 // length, attributes and both deltas
	size := recordSize(key, value, headers)
	b := &l.open
	if b.rawSize+size+mostFraming > l.batchLimit {
		l.closeBatch()
	}
	if b.records == 0 {
		b.firstTimestamp, b.maxTimestamp = timestamp, timestamp
	}
	b.maxTimestamp = max(b.maxTimestamp, timestamp)
	delta := timestamp - b.firstTimestamp
	length := 1 + varintLen(delta) + varintLen(int64(b.records)) + size

	at := len(l.pending)
	dst := slices.Grow(l.pending, sizedLen(length))[:at+sizedLen(length)]
	at = putVarint(dst, at, int64(length))
	dst[at] = 0 // attributes
	at = putVarint(dst, putVarint(dst, at+1, delta), int64(b.records))
	at = putVarint(dst, putSized(dst, putSized(dst, at, key), value), int64(len(headers)))
	for i := range headers {
		at = putSized(dst, putSized(dst, at, record.StringValue(headers[i].Key).Bytes()), headers[i].Value)
	}
	b.records++
	b.rawSize += len(dst) - len(l.pending)
	l.outbox.size += cap(dst) - cap(l.pending)
	l.pending = dst

	if b.rawSize > l.batchLimit {
		l.closeBatch()
	} else if l.outbox.snappy && len(dst) >= snappyBlock {
		l.compress()
	}
	l.count++
	return l.count - 1
}

func (l *Log) compress() {
	o, b := l.outbox, &l.open
	block, codec := l.pending, kgo.CodecNone
	if o.compressor != nil {
		o.scratch.Reset()
		block, codec = o.compressor.Compress(&o.scratch, l.pending)
	}
	// A lone record that only just fits may not fit compressed.
	if len(b.blocks) == 0 && (codec == kgo.CodecError || batchHeaderSize+len(xerialHeader)+4+len(block) > l.topic.MaxBytes) {
		block, codec = l.pending, kgo.CodecNone
	}
	b.blocks, b.codec = append(b.blocks, o.keep(block)), codec
	l.pending = l.pending[:0]
}

func (l *Log) closeBatch() {
	if len(l.pending) > 0 {
		l.compress()
	}
	if l.open.records > 0 {
		l.batches = append(l.batches, l.open)
		l.open = batch{}
	}
}

// Offset returns where the record of the given index landed. Call it only after the commit.
func (l *Log) Offset(index int) int64 {
	i := 0
	for ; index >= int(l.batches[i].records); i++ {
		index -= int(l.batches[i].records)
	}
	return l.offsets[i] + int64(index)
}
