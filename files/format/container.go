package format

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"partitioner/codec/avro"
	"partitioner/record"
)

// avroRows encodes rows in Avro, which copies what was read from Avro. Parquet files are made from such rows too.
type avroRows struct {
	text    string
	encoder *avro.Encoder
	decoder *avro.Decoder
}

var errIncomplete = errors.New("the schema leaves a type open")

func newAvroRows(schema *record.Schema) (rows *avroRows, err error) {
	if !isComplete(schema, map[*record.Schema]bool{}) {
		return nil, errIncomplete
	}
	rows = new(avroRows)
	if rows.text, err = avro.Text(schema); err != nil {
		return nil, err
	}
	rows.encoder, rows.decoder = avro.NewEncoder(schema), avro.NewDecoder(schema)
	return rows, nil
}

func isComplete(s *record.Schema, seen map[*record.Schema]bool) bool {
	if s == nil || seen[s] {
		return s != nil
	}
	seen[s] = true
	if s.Kind == record.List || s.Kind == record.Map {
		return isComplete(s.Elem, seen)
	}
	return !slices.ContainsFunc(s.Fields, func(f record.Field) bool { return !isComplete(f.Type, seen) }) &&
		!slices.ContainsFunc(s.Branches, func(b *record.Schema) bool { return !isComplete(b, seen) })
}

func (r *avroRows) AppendRow(dst []byte, v record.Value) ([]byte, error) {
	return r.encoder.Append(dst, v)
}

// conform returns v as the schema has it: checked, converted, and with defaults filled in.
func (r *avroRows) conform(v record.Value) (record.Value, error) {
	data, err := r.encoder.Append(nil, v)
	if err != nil {
		return v, err
	}
	values, err := r.decoder.Decode(nil, new(record.Arena), data)
	if err != nil {
		return v, err
	}
	return values[0], nil
}

// A container frames Avro rows as an object container file.
type container struct {
	header      []byte
	sync        [16]byte
	compression compression
}

var avroCodecs = map[compression]string{withNone: "null", withSnappy: "snappy", withDeflate: "deflate", withZstd: "zstandard"}

func newContainer(schema string, compression compression) *container {
	c := &container{compression: compression}
	_, _ = rand.Read(c.sync[:]) // it never fails
	c.header = binary.AppendVarint([]byte(avro.ContainerMagic), 2)
	for _, text := range []string{"avro.schema", schema, "avro.codec", avroCodecs[compression]} {
		c.header = appendSized(c.header, text)
	}
	c.header = append(append(c.header, 0), c.sync[:]...)
	return c
}

// appendSized appends an Avro string. Go's signed varints are Avro's longs.
func appendSized(dst []byte, text string) []byte {
	return append(binary.AppendVarint(dst, int64(len(text))), text...)
}

func (c *container) Header() []byte { return c.header }

func (c *container) Pack(dst []byte, rows Block) []byte {
	dst = binary.AppendVarint(dst, int64(rows.Rows))
	start := len(dst)
	dst = c.compression.append(dst, rows.Data)
	if c.compression == withSnappy {
		dst = binary.BigEndian.AppendUint32(dst, crc32.ChecksumIEEE(rows.Data))
	}
	var size [binary.MaxVarintLen64]byte
	dst = slices.Insert(dst, start, binary.AppendVarint(size[:0], int64(len(dst)-start))...)
	return append(dst, c.sync[:]...)
}

func (c *container) Write(w io.Writer, blocks Blocks) error {
	return writePacked(w, c, blocks)
}

type containerLayout struct {
	*avroRows
	*container
}
