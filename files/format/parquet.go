package format

import (
	"io"
	"sync"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/compress/snappy"

	"partitioner/record"
)

const (
	// pageMemory is shared by the pages that the columns of one file are filling.
	pageMemory  = 2 << 20
	minPageSize = 1 << 10
	maxPageSize = 64 << 10
	// batchValues is how many values are taken apart before their columns get them.
	batchValues = 8 << 10
)

// A table writes Avro rows of one schema as Parquet.
type table struct {
	root         *part
	rowGroupSize int64
	writers      sync.Pool // of *tableWriter
}

type tableWriter struct {
	*parquet.Writer
	shredder
}

// quickSnappy is Snappy at the speed that Avro blocks get. The library's own setting is slower.
type quickSnappy struct{ *snappy.Codec }

func (quickSnappy) Encode(dst, src []byte) ([]byte, error) {
	return withSnappy.append(dst[:0], src), nil
}

var parquetCodecs = map[compression]compress.Codec{
	withNone: &parquet.Uncompressed, withSnappy: quickSnappy{&parquet.Snappy},
	withGzip: &parquet.Gzip, withZstd: &parquet.Zstd, withLZ4: &parquet.Lz4Raw,
}

func (f *Format) newTable(s *record.Schema) (*table, error) {
	if s.Kind != record.Record {
		return nil, errNoColumns
	}
	var builder tableBuilder
	root, node := builder.build(s, place{})
	if builder.err != nil {
		return nil, builder.err
	}
	pageSize := min(max(pageMemory/builder.columns, minPageSize), maxPageSize)
	options := []parquet.WriterOption{
		parquet.NewSchema("record", node),
		parquet.Compression(parquetCodecs[f.compression]),
		parquet.DataPageVersion(1), // which every reader knows
		parquet.PageBufferSize(pageSize),
		parquet.ColumnPageBuffers(parquet.NewChunkBufferPool(pageSize)),
		parquet.WriteBufferSize(256 << 10),
		parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.RLEDictionary),
		parquet.DictionaryMaxBytes(int64(pageSize)),
	}
	t := &table{root: root, rowGroupSize: f.rowGroupSize}
	t.writers.New = func() any {
		return &tableWriter{parquet.NewWriter(nil, options...), shredder{columns: make([][]parquet.Value, root.end)}}
	}
	return t, nil
}

func (t *table) Write(w io.Writer, blocks Blocks) error {
	writer := t.writers.Get().(*tableWriter)
	writer.Reset(w)
	batchRows := max(batchValues/t.root.end, 16)
	var flushed int64
	err := blocks(func(block Block) error {
		data := block.Data
		for rows := block.Rows; rows > 0; rows -= batchRows {
			for range min(rows, batchRows) {
				data = writer.shred(t.root.children, data, 0)
			}
			if err := writer.drain(); err != nil {
				return err
			}
		}
		if writer.Size()-flushed < t.rowGroupSize {
			return nil
		}
		err := writer.Flush()
		flushed = writer.Size()
		return err
	})
	if err == nil {
		err = writer.Close()
	}
	if err == nil {
		writer.Reset(nil)
		t.writers.Put(writer)
	}
	return err
}

func (w *tableWriter) drain() error {
	for i, column := range w.ColumnWriters() {
		if _, err := column.WriteRowValues(w.columns[i]); err != nil {
			return err
		}
		w.columns[i] = w.columns[i][:0]
	}
	w.decimals = w.decimals[:0]
	return nil
}

// parquetLayout keeps rows in Avro until their file is written.
type parquetLayout struct {
	rows *avroRows
	*table
}

func (l *parquetLayout) AppendRow(dst []byte, v record.Value) ([]byte, error) {
	row, err := l.rows.AppendRow(dst, v)
	if err != nil {
		return dst, err
	}
	if _, err := check(l.root.children, row[len(dst):]); err != nil {
		return dst, err
	}
	return row, nil
}
