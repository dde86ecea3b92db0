package join

import (
	"encoding/binary"

	"partitioner/internal/wire"
)

// A Parcel is a response, or an original of a join that matches, on its way to the partition
// that owns the join. Many travel in one record, which is far cheaper than a record for each.
type Parcel struct {
	Ticket Ticket
	// Value addresses the parcel in a join that matches, and is nil in any other.
	Value []byte
	Data  []byte
}

// Append adds the parcel to a record, which starts out empty.
func (p Parcel) Append(record []byte) []byte {
	if len(record) == 0 {
		record = append(record, version)
	}
	if record = wire.AppendNullable(record, p.Value); p.Value == nil {
		record = binary.AppendUvarint(binary.AppendUvarint(record, uint64(p.Ticket.Nonce)), p.Ticket.Seq)
	}
	return wire.AppendBytes(record, p.Data)
}

// Unpack passes on each parcel of a record, which they borrow, until take fails.
func Unpack(record []byte, take func(Parcel) error) error {
	if err := checkVersion(record); err != nil {
		return err
	}
	for r := wire.NewReader(record[1:]); r.Len() > 0; {
		p := Parcel{Value: r.Nullable()}
		if p.Value == nil {
			p.Ticket = Ticket{uint32(r.Uint()), r.Uint()}
		}
		if p.Data = r.Bytes(); r.Err() != nil {
			return r.Err()
		}
		if err := take(p); err != nil {
			return err
		}
	}
	return nil
}
