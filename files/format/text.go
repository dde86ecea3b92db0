package format

import (
	"io"

	"partitioner/codec/csv"
	"partitioner/codec/json"
	"partitioner/record"
)

// textLayout writes one line for each record.
type textLayout struct {
	header      []byte // compressed
	appendRow   func(dst []byte, v record.Value) ([]byte, error)
	compression compression
}

func (l *textLayout) AppendRow(dst []byte, v record.Value) ([]byte, error) {
	return l.appendRow(dst, v)
}

func (l *textLayout) Header() []byte { return l.header }

func (l *textLayout) Pack(dst []byte, rows Block) []byte { return l.compression.append(dst, rows.Data) }

func (l *textLayout) Write(w io.Writer, blocks Blocks) error {
	return writePacked(w, l, blocks)
}

func appendJSONLine(dst []byte, v record.Value) ([]byte, error) {
	line, err := json.AppendCompact(dst, v)
	if err != nil {
		return dst, err
	}
	return append(line, '\n'), nil
}

// columnsOf returns the configured columns, or else the schema's, if it is that of a record.
func (f *Format) columnsOf(schema *record.Schema) []string {
	if len(f.csv.Columns) > 0 || schema == nil {
		return f.csv.Columns
	}
	var columns []string
	for _, field := range schema.Fields {
		columns = append(columns, field.Name)
	}
	return columns
}

func (f *Format) csvLayout(columns []string) (*textLayout, error) {
	encoder, err := csv.NewEncoder(csv.Options{Delimiter: f.csv.Delimiter, Columns: columns})
	if err != nil {
		return nil, err
	}
	return &textLayout{
		header: f.compression.append(nil, encoder.AppendHeader(nil)), appendRow: encoder.AppendRow, compression: f.compression,
	}, nil
}

// bindText makes a text layout honour an imposed schema, by passing each record through it.
func (f *Format) bindText(schema *record.Schema, identity string, layout *textLayout) (string, Layout) {
	if !f.imposed {
		return identity, layout
	}
	rows, err := newAvroRows(schema)
	if err != nil {
		return identity, layout
	}
	appendRow := layout.appendRow
	layout.appendRow = func(dst []byte, v record.Value) ([]byte, error) {
		conformed, err := rows.conform(v)
		if err != nil {
			return dst, err
		}
		return appendRow(dst, conformed)
	}
	return identity + rows.text, layout
}
