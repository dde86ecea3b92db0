package avro

import (
	"bufio"
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/twmb/avro/ocf"

	"partitioner/record"
)

// ContainerMagic is what an object container file starts with.
const ContainerMagic = "Obj\x01"

const (
	schemaKey     = "avro.schema"
	codecKey      = "avro.codec"
	syncSize      = 16
	maxBlockBytes = 2 * record.MaxSize
)

// A Container reads an object container file, a block at a time. It gives each
// record's own bytes, which a library that decodes them could not give back unchanged.
type Container struct {
	// Text is the schema as the file has it, and Schema is that text parsed.
	Text   string
	Schema *record.Schema

	in      *bufio.Reader
	codec   ocf.Codec // nil if blocks are not compressed
	sync    []byte
	decoder *Decoder
	tape    tape
	block   []byte // what is left of it
	left    int64  // records in block
}

// ReadContainer reads the file's header.
func ReadContainer(r io.Reader) (*Container, error) {
	c := &Container{in: bufio.NewReader(r)}
	if err := c.readHeader(); err != nil {
		return nil, containerError(err)
	}
	return c, nil
}

func containerError(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("it is cut short")
	}
	return fmt.Errorf("cannot read the Avro file: %w", err)
}

func (c *Container) readHeader() error {
	if magic, _ := c.read(int64(len(ContainerMagic))); string(magic) != ContainerMagic {
		return errors.New("it is not an object container file")
	}
	codec, err := c.readMetadata()
	if err != nil {
		return err
	}
	if c.sync, err = c.read(syncSize); err != nil {
		return err
	}
	if c.Schema, err = Parse(c.Text); err != nil {
		return err
	}
	c.decoder = NewDecoder(c.Schema)
	switch codec {
	case "", "null":
	case "deflate":
		c.codec = ocf.DeflateCodec(flate.DefaultCompression)
	case "snappy":
		c.codec = ocf.SnappyCodec()
	case "zstandard":
		c.codec, err = ocf.ZstdCodec(nil, nil)
	default:
		err = fmt.Errorf("it is compressed with %.40q: use deflate, snappy, zstandard or none", codec)
	}
	return err
}

func (c *Container) readMetadata() (codec string, err error) {
	for {
		count, err := binary.ReadVarint(c.in)
		if count < 0 && err == nil {
			count = -count
			_, err = binary.ReadVarint(c.in) // the block's size
		}
		if count == 0 || err != nil {
			return codec, err
		}
		for range count {
			key, err := c.readBytes()
			if err != nil {
				return "", err
			}
			value, err := c.readBytes()
			if err != nil {
				return "", err
			}
			switch string(key) {
			case schemaKey:
				c.Text = string(value)
			case codecKey:
				codec = string(value)
			}
		}
	}
}

func (c *Container) readBytes() ([]byte, error) {
	size, err := binary.ReadVarint(c.in)
	if err != nil {
		return nil, err
	}
	if uint64(size) > maxBlockBytes {
		return nil, fmt.Errorf("a block's size is not between 0 and %d bytes", maxBlockBytes)
	}
	return c.read(size)
}

// read takes memory as the bytes arrive, not as the file claims them.
func (c *Container) read(size int64) ([]byte, error) {
	var b bytes.Buffer
	_, err := io.CopyN(&b, c.in, size)
	return b.Bytes(), err
}

// Next returns the next record's bytes, which the caller may keep, or io.EOF after the last.
func (c *Container) Next() ([]byte, error) {
	for c.left == 0 {
		if len(c.block) > 0 {
			return nil, containerError(errors.New("a block has more bytes than its records"))
		}
		if _, err := c.in.Peek(1); errors.Is(err, io.EOF) {
			return nil, io.EOF
		}
		if err := c.readBlock(); err != nil {
			return nil, containerError(err)
		}
	}
	t, size, err := c.decoder.walk(c.block, c.tape[:0])
	if err != nil {
		return nil, containerError(err)
	}
	data := c.block[:size:size]
	c.tape, c.block, c.left = t, c.block[size:], c.left-1
	return data, nil
}

func (c *Container) readBlock() error {
	count, err := binary.ReadVarint(c.in)
	if err != nil {
		return err
	}
	block, err := c.readBytes()
	if err != nil {
		return err
	}
	sync, err := c.read(syncSize)
	if err != nil {
		return err
	}
	if !bytes.Equal(sync, c.sync) {
		return errors.New("a block does not end with the file's marker")
	}
	if c.codec != nil {
		if block, err = c.codec.(ocf.BoundedDecompressor).DecompressBounded(block, maxBlockBytes); err != nil {
			return err
		}
	}
	if uint64(count) > uint64(freeValues+len(block)) {
		return errors.New("a block claims more records than it can hold")
	}
	c.block, c.left = block, count
	return nil
}
