package broker

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"math/bits"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"partitioner/record"
)

// The layout of a record batch, from "Message Format" in Kafka's documentation.
const (
	batchMagic  = 2
	lengthAt    = 8
	lengthFrom  = 12
	magicAt     = 16
	crcAt       = 17
	crcFrom     = 21
	lastDeltaAt = 23

	codecMask         = 0x07
	appendTimeFlag    = 0x08
	transactionalFlag = 0x10
	controlFlag       = 0x20
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	// xerialHeader begins a run of length-prefixed snappy blocks, as Java's producer writes them.
	xerialHeader = []byte{0x82, 'S', 'N', 'A', 'P', 'P', 'Y', 0, 0, 0, 0, 1, 0, 0, 0, 1}

	errMalformedRecord = errors.New("a record in the batch is malformed")
)

// appendTo writes the batch as one of a producer's transaction.
func (b *batch) appendTo(dst []byte, id int64, epoch int16, sequence int32) []byte {
	start := len(dst)
	header := kmsg.RecordBatch{
		PartitionLeaderEpoch: -1, Magic: batchMagic, Attributes: int16(b.codec) | transactionalFlag,
		LastOffsetDelta: b.records - 1, FirstTimestamp: b.firstTimestamp, MaxTimestamp: b.maxTimestamp,
		ProducerID: id, ProducerEpoch: epoch, FirstSequence: sequence, NumRecords: b.records,
	}
	dst = header.AppendTo(dst)
	if b.codec == kgo.CodecSnappy {
		dst = append(dst, xerialHeader...)
	}
	for _, block := range b.blocks {
		if b.codec == kgo.CodecSnappy {
			dst = binary.BigEndian.AppendUint32(dst, uint32(len(block)))
		}
		dst = append(dst, block...)
	}
	whole := dst[start:]
	binary.BigEndian.PutUint32(whole[lengthAt:], uint32(len(whole)-lengthFrom))
	binary.BigEndian.PutUint32(whole[crcAt:], crc32.Checksum(whole[crcFrom:], castagnoli))
	return dst
}

// cutBatch splits off the first batch. A fetch may end in part of one, which gives nil.
func cutBatch(data []byte) (batch, rest []byte) {
	if len(data) <= magicAt {
		return nil, nil
	}
	end := lengthFrom + int64(binary.BigEndian.Uint32(data[lengthAt:]))
	if end <= magicAt || end > int64(len(data)) {
		return nil, nil
	}
	return data[:end], data[end:]
}

// offsetAfter returns the offset that follows a batch, whose last records compaction may have removed.
func offsetAfter(batch []byte) int64 {
	next := int64(binary.BigEndian.Uint64(batch)) + 1
	if batch[magicAt] == batchMagic && len(batch) >= batchHeaderSize {
		next += int64(binary.BigEndian.Uint32(batch[lastDeltaAt:]))
	}
	return next
}

func zigzag(n int64) uint64 { return uint64(n<<1 ^ n>>63) }

// varintLen takes a byte for each seven bits.
func varintLen(n int64) int { return (9*bits.Len64(zigzag(n)|1) + 64) / 64 }

func sizedLen(n int) int { return varintLen(int64(n)) + n }

// putVarint and putSized write at an offset, and return the one after.
func putVarint(dst []byte, at int, n int64) int {
	u := zigzag(n)
	for ; u >= 0x80; u, at = u>>7, at+1 {
		dst[at] = byte(u) | 0x80
	}
	dst[at] = byte(u)
	return at + 1
}

func putSized(dst []byte, at int, b []byte) int {
	if b == nil {
		return putVarint(dst, at, -1)
	}
	at = putVarint(dst, at, int64(len(b)))
	return at + copy(dst[at:], b)
}

// A recordReader walks the records of a decompressed batch. kmsg.Record would allocate for each header.
type recordReader struct {
	data []byte
	at   int
}

// broken is the offset that follows a field which is malformed, and all fields after it.
const broken = math.MaxInt

// varintAt and sizedAt read at an offset, and return the one after.
func varintAt(data []byte, at int) (int64, int) {
	var u uint64
	for shift := uint(0); uint(at) < uint(len(data)) && shift < 64; shift += 7 {
		b := data[at]
		if u, at = u|uint64(b&0x7f)<<shift, at+1; b < 0x80 {
			return int64(u>>1) ^ -int64(u&1), at
		}
	}
	return 0, broken
}

func sizedAt(data []byte, at int) ([]byte, int) {
	n, at := varintAt(data, at)
	if n < 0 {
		return nil, at
	}
	if n > int64(len(data)-at) {
		return nil, broken
	}
	return data[at : at+int(n) : at+int(n)], at + int(n)
}

// next fills m, which then borrows the batch, and reports whether the record was well formed.
func (r *recordReader) next(header *kmsg.RecordBatch, m *record.Message) bool {
	data := r.data
	length, start := varintAt(data, r.at)
	if start == broken {
		return false
	}
	timestampDelta, at := varintAt(data, start+1) // after the attributes
	offsetDelta, at := varintAt(data, at)
	m.Timestamp, m.Offset = header.FirstTimestamp+timestampDelta, header.FirstOffset+offsetDelta
	if header.Attributes&appendTimeFlag != 0 {
		m.Timestamp = header.MaxTimestamp
	}
	if m.Oversize = length > record.MaxSize; m.Oversize {
		m.Key, m.Value, m.Headers, r.at = nil, nil, nil, start+int(min(length, int64(len(data)-start)))
		return at != broken
	}
	m.Key, at = sizedAt(data, at)
	m.Value, at = sizedAt(data, at)
	count, at := varintAt(data, at)
	for m.Headers = m.Headers[:0]; count > 0 && at != broken; count-- {
		var key, value []byte
		key, at = sizedAt(data, at)
		value, at = sizedAt(data, at)
		m.Headers = append(m.Headers, record.Header{Key: record.Borrow(key), Value: value})
	}
	r.at = at
	return int64(at-start) == length
}
