package files

import (
	"bytes"
	"container/list"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"time"

	"partitioner/files/format"
	"partitioner/files/store"
)

const (
	// blockSize is how many bytes of rows are compressed together. Snappy is quickest up to 64 KiB.
	blockSize = 60 << 10
	// groupOverhead is what a group costs before it holds a row: itself, its map entry and its place in line.
	groupOverhead = 480
	// maxRows bounds a file's list of offsets, which goes into one transaction.
	maxRows = 8 << 20
)

type groupKey struct {
	layout    format.Layout
	directory string
}

// A group is the rows of one future file. In order, they are in the draft, in scratch, in held, and in tail.
type group struct {
	groupKey
	to       *destination
	first    int64 // source offset
	deadline time.Time
	// place is where the group stands in line, or nil once it has rolled.
	line  *list.List
	place *list.Element

	draft      store.Draft
	draftMarks []byte
	// Each spilled chunk names the one before it, so that a group of any size costs the same memory.
	firstSpilled, lastSpilled extent
	held                      []chunk
	heldBytes                 int64
	tail                      format.Block
	marks                     marks // data holds only those of tail

	rows int
	// input counts the bytes of all rows. Of those, packedFrom have been compressed to packedTo.
	input, packedFrom, packedTo int64
	// measureAt is the input at which the file may have reached its size.
	measureAt int64
	// charged is the memory that the sink has counted for the group.
	charged int64
}

// A chunk is a block of rows with their marks.
type chunk struct {
	format.Block
	marks []byte
}

func (g *group) memory() int64 {
	return g.heldBytes + int64(groupOverhead+len(g.directory)+cap(g.tail.Data)+cap(g.marks.data)+cap(g.draftMarks))
}

func (g *group) tailChunk() chunk { return chunk{g.tail, g.marks.data} }

func (g *group) clearTail() {
	g.tail, g.marks.data = format.Block{Data: g.tail.Data[:0]}, g.marks.data[:0]
	if cap(g.tail.Data) > 2*blockSize {
		g.tail.Data = nil
	}
}

// hold keeps a copy of c in memory.
func (g *group) hold(c chunk) {
	c.Data, c.marks = bytes.Clone(c.Data), bytes.Clone(c.marks)
	g.held = append(g.held, c)
	g.heldBytes += int64(cap(c.Data) + cap(c.marks))
}

// A spilled chunk is this header, its marks and its data.
type spillHeader struct {
	previous    extent
	rows, marks uint32
	packed      bool
}

const spillHeaderSize = 5*4 + 1

func (h spillHeader) append(dst []byte) []byte {
	for _, n := range [...]uint32{h.previous.segment, h.previous.offset, h.previous.size, h.rows, h.marks} {
		dst = binary.LittleEndian.AppendUint32(dst, n)
	}
	if h.packed {
		return append(dst, 1)
	}
	return append(dst, 0)
}

func parseSpillHeader(data []byte) spillHeader {
	word := func(i int) uint32 { return binary.LittleEndian.Uint32(data[4*i:]) }
	return spillHeader{extent{word(0), word(1), word(2)}, word(3), word(4), data[spillHeaderSize-1] == 1}
}

// spill writes c to scratch. Nothing may be held before it.
func (g *group) spill(c chunk, disk *scratch, buffer *[]byte) error {
	header := spillHeader{g.lastSpilled, uint32(c.Rows), uint32(len(c.marks)), c.Packed}
	*buffer = append(append(header.append((*buffer)[:0]), c.marks...), c.Data...)
	isFirst := g.lastSpilled == extent{}
	at, err := disk.write(*buffer, isFirst)
	if err != nil {
		return err
	}
	if g.lastSpilled = at; isFirst {
		g.firstSpilled = at
	}
	return nil
}

// spillHeld moves the held chunks to scratch. After a failure the group is still whole.
func (g *group) spillHeld(disk *scratch, buffer *[]byte) error {
	for ; len(g.held) > 0; g.held = g.held[1:] {
		c := g.held[0]
		if err := g.spill(c, disk, buffer); err != nil {
			return err
		}
		g.held[0] = chunk{}
		g.heldBytes -= int64(cap(c.Data) + cap(c.marks))
	}
	g.held = nil
	return nil
}

// spillAll leaves no row in memory.
func (g *group) spillAll(disk *scratch, buffer *[]byte) error {
	err := g.spillHeld(disk, buffer)
	if err == nil && g.tail.Rows > 0 {
		err = g.spill(g.tailChunk(), disk, buffer)
	}
	if err == nil {
		g.tail, g.marks.data = format.Block{}, nil
	}
	return err
}

// discard frees the rows.
func (g *group) discard(disk *scratch) {
	g.closeDraft()
	g.draftMarks = nil
	if g.firstSpilled != (extent{}) {
		disk.release(g.firstSpilled)
	}
	g.firstSpilled, g.lastSpilled, g.held, g.tail, g.marks.data = extent{}, extent{}, nil, format.Block{}, nil
}

// each visits the chunks after the draft, in order. A chunk is valid only during its visit.
func (g *group) each(disk *scratch, visit func(chunk) error) error {
	var spilled []extent
	buffer := make([]byte, spillHeaderSize)
	for at := g.lastSpilled; at != (extent{}); at = parseSpillHeader(buffer).previous {
		if err := disk.read(buffer, at); err != nil {
			return fmt.Errorf("reading scratch space: %w", err)
		}
		spilled = append(spilled, at)
	}
	for _, at := range slices.Backward(spilled) {
		buffer = slices.Grow(buffer[:0], int(at.size))[:at.size]
		if err := disk.read(buffer, at); err != nil {
			return fmt.Errorf("reading scratch space: %w", err)
		}
		header, body := parseSpillHeader(buffer), buffer[spillHeaderSize:]
		block := format.Block{Data: body[header.marks:], Rows: int(header.rows), Packed: header.packed}
		if err := visit(chunk{block, body[:header.marks]}); err != nil {
			return err
		}
	}
	for _, c := range g.held {
		if err := visit(c); err != nil {
			return err
		}
	}
	if g.tail.Rows == 0 {
		return nil
	}
	return visit(g.tailChunk())
}

func (g *group) stager() store.Stager {
	if g.draft != nil {
		return g.draft
	}
	return g.to.store
}

// write writes what the stager lacks of the file, and returns the marks of all its rows.
func (g *group) write(w io.Writer, disk *scratch) (all []byte, err error) {
	blocks := func(visit func(format.Block) error) error {
		all = g.draftMarks
		return g.each(disk, func(c chunk) error {
			all = append(all, c.marks...)
			return visit(c.Block)
		})
	}
	if g.draft != nil {
		err = format.WriteBlocks(w, g.layout.(format.Packer), blocks)
	} else {
		err = g.layout.Write(w, blocks)
	}
	return all, err
}
