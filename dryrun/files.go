package dryrun

import (
	"partitioner/config"
	"partitioner/files/format"
	"partitioner/topology"
)

// A rowTester encodes the records for directories as a run would, and throws the rows away.
type rowTester struct {
	formats []*format.Format // for each destination; nil for a topic
	row     []byte
}

func newRowTester(pipeline *config.Pipeline) (_ *rowTester, err error) {
	const rowGroupSize = 1 << 20 // no file is written
	t := &rowTester{formats: make([]*format.Format, len(pipeline.To))}
	for i, to := range pipeline.To {
		if to.Directory == nil {
			continue
		}
		if t.formats[i], err = format.New(to, pipeline.From.Format, rowGroupSize); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// test returns a *topology.BadRecord if o is for a file that cannot hold it.
func (t *rowTester) test(o *topology.Output) (err error) {
	if o.Directory == "" {
		return nil
	}
	if t.row, err = t.formats[o.Destination.Index].Layout(o.Schema).AppendRow(t.row[:0], o.Record); err != nil {
		return &topology.BadRecord{Reason: topology.Unencodable, Message: "cannot write the record to a file: " + err.Error()}
	}
	return nil
}
