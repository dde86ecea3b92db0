package files

import (
	"errors"

	"partitioner/files/format"
)

const (
	sampleSize = 2 << 20
	// Rows that shrink to almost nothing in a file still take their room in scratch.
	maxShrinkage = 16
	leastInput   = 256 << 20
)

// isFull reports whether the group's file would have about the size at which it rolls.
func (g *group) isFull(disk *scratch) (bool, error) {
	if g.rows >= maxRows {
		return true, nil
	}
	if g.input < g.measureAt {
		return false, nil
	}
	ratio, err := g.compression(disk)
	if err != nil {
		return false, err
	}
	size := float64(g.to.roll.Size)
	g.measureAt = int64(min(size/ratio, max(maxShrinkage*size, leastInput)))
	return float64(g.input) >= 0.97*float64(g.measureAt), nil
}

// compression returns the bytes of file for each byte of rows. A format that is only
// encoded when it rolls is tried on a sample.
func (g *group) compression(disk *scratch) (float64, error) {
	if g.packedFrom > 0 {
		return float64(g.packedTo) / float64(g.packedFrom), nil
	}
	var written byteCounter
	var sampled int
	enough := errors.New("enough")
	err := g.layout.Write(&written, func(visit func(format.Block) error) error {
		sampled = 0
		err := g.each(disk, func(c chunk) error {
			if sampled >= sampleSize {
				return enough
			}
			sampled += len(c.Data)
			return visit(c.Block)
		})
		if errors.Is(err, enough) {
			return nil
		}
		return err
	})
	return float64(written) / float64(sampled), err
}

type byteCounter int64

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}
