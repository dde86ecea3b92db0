package broker

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"partitioner/record"
)

// Fetched is one partition's share of a fetch, still compressed.
type Fetched struct {
	// Position is the offset after everything that has been read, markers and aborted records included.
	Position int64

	cursor  *Cursor
	err     error
	batches []byte
	size    int
	end     int64
	// aborted holds the aborted transactions that have not begun yet, and aborting the producers of those that have.
	aborted  []kmsg.FetchResponseTopicPartitionAbortedTransaction
	aborting map[int64]bool
}

func newFetched(c *Cursor, answer *kmsg.FetchResponseTopicPartition) *Fetched {
	f := &Fetched{Position: c.next, cursor: c, end: c.next, aborted: answer.AbortedTransactions}
	for batch, rest := cutBatch(answer.RecordBatches); batch != nil; batch, rest = cutBatch(rest) {
		f.size += len(batch)
		f.end = max(f.end, offsetAfter(batch))
	}
	if f.size > 0 { // an empty slice would still keep the whole response alive
		f.batches = answer.RecordBatches[:f.size]
	}
	slices.SortFunc(f.aborted, func(a, b kmsg.FetchResponseTopicPartitionAbortedTransaction) int {
		return cmp.Compare(a.FirstOffset, b.FirstOffset)
	})
	return f
}

// More reports whether Read has anything left to give.
func (f *Fetched) More() bool { return len(f.batches) > 0 || f.err != nil }

// Done gives the fetch's share of the budget back.
func (f *Fetched) Done() {
	fetcher := f.cursor.fetcher
	fetcher.mu.Lock()
	defer fetcher.mu.Unlock()
	fetcher.unread -= f.size
	if f.cursor.ahead == fetchesAhead {
		fetcher.changed = time.Now()
	}
	f.cursor.ahead--
	fetcher.wake.Broadcast()
}

// Read expands the next batch, and calls each for its committed records. m is
// the caller's scratch, and borrows the batch only until each returns.
// After an error the fetch must not be read again.
func (f *Fetched) Read(m *record.Message, each func(*record.Message) error) error {
	if f.err != nil {
		return f.err
	}
	var raw []byte
	raw, f.batches = cutBatch(f.batches)
	var header kmsg.RecordBatch
	switch {
	case raw[magicAt] != batchMagic:
		return f.unreadable(errors.New("its format is older than Kafka 0.11"))
	case header.UnsafeReadFrom(raw) != nil, uint32(header.CRC) != crc32.Checksum(raw[crcFrom:], castagnoli):
		return fmt.Errorf("%w; %w", f.unreadable(errors.New("its checksum is wrong")), ErrStartOver)
	}
	if !f.hidden(&header) {
		if err := f.readRecords(&header, m, each); err != nil {
			return err
		}
	}
	f.Position = max(f.Position, offsetAfter(raw))
	return nil
}

// hidden reports whether a batch is a marker or part of an aborted transaction.
func (f *Fetched) hidden(header *kmsg.RecordBatch) bool {
	for len(f.aborted) > 0 && f.aborted[0].FirstOffset <= header.FirstOffset+int64(header.LastOffsetDelta) {
		if f.aborting == nil {
			f.aborting = map[int64]bool{}
		}
		f.aborting[f.aborted[0].ProducerID] = true
		f.aborted = f.aborted[1:]
	}
	if header.Attributes&controlFlag != 0 {
		var marker record.Message
		const abortKey = "\x00\x00\x00\x00" // version 0, type 0
		if reader := (recordReader{data: header.Records}); reader.next(header, &marker) && string(marker.Key) == abortKey {
			delete(f.aborting, header.ProducerID)
		}
		return true
	}
	return header.Attributes&transactionalFlag != 0 && f.aborting[header.ProducerID]
}

func (f *Fetched) readRecords(header *kmsg.RecordBatch, m *record.Message, each func(*record.Message) error) error {
	if header.NumRecords == 0 {
		return nil
	}
	records := expansion{header: header}
	defer records.close()
	if err := records.open(f.cursor.fetcher.decompressor); err != nil {
		return f.unreadable(err)
	}
	for range header.NumRecords {
		if err := records.next(m); err != nil {
			return f.unreadable(err)
		}
		if m.Offset < f.Position {
			continue
		}
		m.Topic, m.Partition = f.cursor.partition.Topic, f.cursor.partition.Number
		f.Position = m.Offset + 1
		if err := each(m); err != nil {
			return err
		}
	}
	return nil
}

func (f *Fetched) unreadable(cause error) error {
	return fmt.Errorf("the batch at offset %d of %s cannot be read: %w", f.Position, f.cursor.partition, cause)
}
