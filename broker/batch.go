package broker

import (
	"encoding/binary"
	"errors"
	"hash/crc32"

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

func varintLen(n int64) int {
	size := 1
	for u := uint64(n<<1 ^ n>>63); u >= 0x80; u >>= 7 {
		size++
	}
	return size
}

func sizedLen(n int) int { return varintLen(int64(n)) + n }

func appendSized(dst, b []byte) []byte {
	if b == nil {
		return append(dst, 1) // -1
	}
	return append(binary.AppendVarint(dst, int64(len(b))), b...)
}

// A recordReader walks the records of a decompressed batch. kmsg.Record would allocate for each header.
type recordReader struct {
	data   []byte
	at     int
	broken bool
}

func (r *recordReader) varint() int64 {
	var u uint64
	for shift := 0; r.at < len(r.data) && shift < 64; shift += 7 {
		b := r.data[r.at]
		r.at++
		if u |= uint64(b&0x7f) << shift; b < 0x80 {
			return int64(u>>1) ^ -int64(u&1)
		}
	}
	r.broken = true
	return 0
}

func (r *recordReader) sized() []byte {
	n := r.varint()
	if n < 0 {
		return nil
	}
	if n > int64(len(r.data)-r.at) {
		r.broken = true
		return nil
	}
	r.at += int(n)
	return r.data[r.at-int(n) : r.at : r.at]
}

// next fills m, which then borrows the batch, and reports whether the record was well formed.
func (r *recordReader) next(header *kmsg.RecordBatch, m *record.Message) bool {
	length := r.varint()
	end := int64(r.at) + length
	r.at++ // attributes
	m.Timestamp = header.FirstTimestamp + r.varint()
	if header.Attributes&appendTimeFlag != 0 {
		m.Timestamp = header.MaxTimestamp
	}
	m.Offset = header.FirstOffset + r.varint()
	if m.Oversize = length > record.MaxSize; m.Oversize {
		m.Key, m.Value, m.Headers, r.at = nil, nil, nil, int(min(end, int64(len(r.data))))
		return !r.broken
	}
	m.Key, m.Value, m.Headers = r.sized(), r.sized(), m.Headers[:0]
	for n := r.varint(); n > 0 && !r.broken; n-- {
		m.Headers = append(m.Headers, record.Header{Key: record.Borrow(r.sized()), Value: r.sized()})
	}
	return !r.broken && int64(r.at) == end
}
