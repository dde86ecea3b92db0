package broker

import (
	"encoding/binary"

	"github.com/pierrec/lz4/v4"
)

// expandLZ4 decompresses the usual kind of frame straight into dst, and reports false for any other,
// or if dst is too short. lz4.Reader copies each byte twice more, and checks sums that the batch's CRC makes needless.
func expandLZ4(dst, frame []byte) ([]byte, bool) {
	const (
		magic                             = 0x184d2204
		version1, independentBlocks       = 0x40, 0x20
		hasContentSize, hasContentSum     = 0x08, 0x04
		stored                            = 1 << 31
		headerSize, contentSize, wordSize = 7, 8, 4
	)
	if len(frame) < headerSize+contentSize || binary.LittleEndian.Uint32(frame) != magic {
		return nil, false
	}
	flags, rest := frame[wordSize], frame[headerSize:]
	if flags&^(hasContentSize|hasContentSum) != version1|independentBlocks {
		return nil, false
	}
	if flags&hasContentSize != 0 {
		rest = rest[contentSize:]
	}
	for size := 0; len(rest) >= wordSize; {
		word := binary.LittleEndian.Uint32(rest)
		length := int(word &^ stored)
		if rest = rest[wordSize:]; word == 0 {
			return dst[:size], len(rest) == int(flags&hasContentSum) // which is also the sum's size
		}
		if length > len(rest) || length > len(dst)-size {
			break
		}
		if word&stored != 0 {
			size += copy(dst[size:], rest[:length])
		} else if n, err := lz4.UncompressBlock(rest[:length], dst[size:]); err == nil {
			size += n
		} else {
			break
		}
		rest = rest[length:]
	}
	return nil, false
}
