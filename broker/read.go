package broker

import (
	"context"
	"errors"

	"partitioner/record"
)

var errRangeEnd = errors.New("end of range")

// ReadRange calls each for the committed records of p from offset from up to, but without, offset to.
// It waits for open transactions within the range to end.
func (f *Fetcher) ReadRange(ctx context.Context, p Partition, from, to int64, each func(*record.Message) error) error {
	if from >= to {
		return nil
	}
	_, err := f.readPast(ctx, p, from, to, func(m *record.Message) error {
		if m.Offset >= to {
			return errRangeEnd
		}
		return each(m)
	})
	if errors.Is(err, errRangeEnd) {
		return nil
	}
	return err
}

// ReadAhead calls each for the committed records of p from offset from, as far as one fetch goes.
// It returns the offset after the last one that it looked at.
func (f *Fetcher) ReadAhead(ctx context.Context, p Partition, from int64, each func(*record.Message) error) (int64, error) {
	return f.readPast(ctx, p, from, from+1, each)
}

// readPast reads whole fetches until it has reached offset to.
func (f *Fetcher) readPast(ctx context.Context, p Partition, position, to int64, each func(*record.Message) error) (int64, error) {
	arrived := make(chan *Fetched, fetchesAhead+1)
	cursor := f.Open(p, position, func(fetched *Fetched) { arrived <- fetched })
	defer func() {
		cursor.Close()
		for len(arrived) > 0 {
			(<-arrived).Done()
		}
	}()
	var m record.Message
	var err error
	for err == nil && position < to {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case fetched := <-arrived:
			for err == nil && fetched.More() {
				err = fetched.Read(&m, each)
			}
			position = fetched.Position
			fetched.Done()
		}
	}
	return position, err
}
