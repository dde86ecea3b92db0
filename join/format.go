package join

import (
	"encoding/binary"
	"fmt"

	"partitioner/internal/wire"
)

// A log record is the version, then operations. Each is a code and its fields.
// Numbers are varints, and bytes follow their length.
const (
	version = 1

	opAdd   = 'A' // seq, nonce, deadline or 0, keys, body: an original waits. A repeat replaces it.
	opStart = 'S' // seq, deadline: those below seq that have no deadline get this one
	opHold  = 'H' // seq, result, response: it has a result, and waits for its turn
	opSame  = 'R' // seq: as opHold, with the response of this record's last opHold
	opDone  = 'D' // runs, each a signed gap from the end of the last run and a length: they had their outcomes
)

type op struct {
	code     byte
	ticket   Ticket
	deadline int64
	result   Result
	keys     []byte
	data     []byte // the body, the response or the runs
}

// maxOverhead is the most that an operation takes beyond its keys and data, with a version before it.
const maxOverhead = 3 + 5*binary.MaxVarintLen64

func (o *op) append(dst []byte) []byte {
	dst = append(dst, o.code)
	switch o.code {
	case opAdd:
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, o.ticket.Seq), uint64(o.ticket.Nonce))
		dst = wire.AppendBytes(binary.AppendUvarint(dst, uint64(o.deadline)), o.keys)
	case opStart:
		return binary.AppendUvarint(binary.AppendUvarint(dst, o.ticket.Seq), uint64(o.deadline))
	case opSame:
		return binary.AppendUvarint(dst, o.ticket.Seq)
	case opHold:
		dst = append(binary.AppendUvarint(dst, o.ticket.Seq), byte(o.result))
	}
	return wire.AppendBytes(dst, o.data)
}

func readOp(r *wire.Reader) (o op) {
	switch o.code = r.Byte(); o.code {
	case version: // in a block, where one record follows another
	case opAdd:
		o.ticket.Seq, o.ticket.Nonce, o.deadline = r.Uint(), uint32(r.Uint()), int64(r.Uint())
		o.keys, o.data = r.Bytes(), r.Bytes()
	case opStart:
		o.ticket.Seq, o.deadline = r.Uint(), int64(r.Uint())
	case opSame:
		o.ticket.Seq = r.Uint()
	case opHold:
		o.ticket.Seq, o.result, o.data = r.Uint(), Result(r.Byte()), r.Bytes()
		if o.result == waiting || o.result >= finished {
			r.Fail()
		}
	case opDone:
		o.data = r.Bytes()
	default:
		r.Fail()
	}
	return o
}

// checkVersion refuses a record that this release cannot read.
func checkVersion(record []byte) error {
	if len(record) == 0 {
		return wire.ErrDamaged
	}
	return checkVersionNumber(int(record[0]))
}

func checkVersionNumber(found int) error {
	if found != version {
		return fmt.Errorf("it has format version %d, and this release reads version %d: run the release that wrote it, or a later one", found, version)
	}
	return nil
}
