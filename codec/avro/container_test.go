package avro_test

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/linkedin/goavro/v2"
	twmb "github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"partitioner/codec/avro"
)

var word = recordOf(`{"name":"w","type":"string"}`)

// goavroFile has two blocks.
func goavroFile(t testing.TB, compression string) []byte {
	var file bytes.Buffer
	w, err := goavro.NewOCFWriter(goavro.OCFConfig{W: &file, Schema: word, CompressionName: compression})
	if err != nil {
		t.Fatal(err)
	}
	type row = map[string]any
	if err := errors.Join(w.Append([]row{{"w": "a"}, {"w": "b"}}), w.Append([]row{{"w": "c"}})); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func readAll(file []byte) (records []string, err error) {
	c, err := avro.ReadContainer(bytes.NewReader(file))
	for err == nil && len(records) < 1000 {
		var data []byte
		if data, err = c.Next(); err == nil {
			records = append(records, string(data))
		}
	}
	return records, err
}

func TestContainers(t *testing.T) {
	var zstandard bytes.Buffer
	w, err := ocf.NewWriter(&zstandard, twmb.MustParse(word), ocf.WithCodec(ocf.MustZstdCodec(nil, nil)))
	if err != nil {
		t.Fatal(err)
	}
	type row = map[string]any
	if err := errors.Join(w.Encode(row{"w": "a"}), w.Encode(row{"w": "b"}), w.Encode(row{"w": "c"}), w.Close()); err != nil {
		t.Fatal(err)
	}
	for name, file := range map[string][]byte{
		"null": goavroFile(t, "null"), "deflate": goavroFile(t, "deflate"), "snappy": goavroFile(t, "snappy"), "zstandard": zstandard.Bytes(),
	} {
		if got, err := readAll(file); !errors.Is(err, io.EOF) || !slices.Equal(got, []string{"\x02a", "\x02b", "\x02c"}) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestDamagedContainers(t *testing.T) {
	file := goavroFile(t, "null")
	sync := file[len(file)-16:]
	for want, damaged := range map[string][]byte{
		"not an object container file":    []byte("{}"),
		"cut short":                       file[:len(file)-1],
		"the file's marker":               slices.Concat(file[:len(file)-1], []byte{^sync[15]}),
		"block's size":                    slices.Concat(file, varint(1), varint(1<<40)),
		"more records than it can hold":   slices.Concat(file, varint(1<<40), varint(0), sync),
		"more bytes than its records":     slices.Concat(file, varint(1), varint(2), []byte{0, 0}, sync),
		`compressed with "lzip": use def`: bytes.Replace(file, []byte("null"), []byte("lzip"), 1),
	} {
		_, err := readAll(damaged)
		wantError(t, err, want)
	}
}

func FuzzContainer(f *testing.F) {
	f.Add(goavroFile(f, "null"))
	f.Add(goavroFile(f, "snappy"))
	f.Fuzz(func(t *testing.T, file []byte) {
		if c, err := avro.ReadContainer(bytes.NewReader(file)); err == nil {
			if data, err := c.Next(); err == nil {
				decode(t, c.Schema, data)
			}
		}
	})
}
