package format

import (
	"errors"
	"fmt"
	"io"

	"partitioner/codec/avro"
	"partitioner/codec/json"
	"partitioner/config"
	"partitioner/record"
)

// valueField holds a record that has no fields of its own to make columns of.
const valueField = "value"

// maxValues bounds the memory that one row takes when it is read back. A row of fewer bytes
// than this cannot pass it, nor outgrow record.MaxSize as JSON.
const maxValues = 500_000

// inferredLayout reads a file's rows twice: for their shape, and to write them.
type inferredLayout struct {
	format *Format
	// declared is nil, or a schema that the format cannot take as it is.
	declared *record.Schema
}

func wrapped(v record.Value) record.Value {
	return new(record.Arena).Build(record.Record, []record.Entry{{Name: valueField, Value: v}})
}

func (l *inferredLayout) AppendRow(dst []byte, v record.Value) ([]byte, error) {
	if !v.Kind().IsNamed() {
		v = wrapped(v)
	}
	if l.format.name == config.FormatCSV {
		if _, unnamed := v.Child(""); unnamed {
			return dst, errors.New("a CSV column needs a name, and a field has none")
		}
	}
	row, err := appendTagged(dst, v, 1)
	if err != nil {
		return dst, err
	}
	if len(row)-len(dst) > maxValues {
		if countValues(v) > maxValues {
			return dst, fmt.Errorf("it has more than %d values, the limit for a record without a schema", maxValues)
		}
		if _, err := json.AppendCompact(nil, v); err != nil { // any part may end up as JSON text
			return dst, err
		}
	}
	row[len(dst)] = byte(record.Record) // the keys of a map at the top are columns too
	return row, nil
}

func countValues(v record.Value) int {
	count := 1
	for _, child := range v.Children() {
		count += countValues(child)
	}
	return count
}

func (l *inferredLayout) Write(w io.Writer, blocks Blocks) error {
	in := inference{root: shape{kind: record.Record}}
	if l.declared != nil && l.declared.Kind == record.Record {
		in.declare(&in.root, l.declared, map[*record.Schema]bool{})
	}
	err := eachTagged(blocks, func(v record.Value) error {
		in.observe(&in.root, v, 0)
		return nil
	})
	if err != nil {
		return err
	}
	if l.format.name == config.FormatCSV {
		return l.writeCSV(w, &in.root, blocks)
	}
	return l.writeTyped(w, &in.root, blocks)
}

func (l *inferredLayout) writeCSV(w io.Writer, root *shape, blocks Blocks) error {
	var columns []string
	for _, field := range root.fields {
		columns = append(columns, field.name)
	}
	if len(columns) == 0 {
		columns = []string{valueField}
	}
	layout, err := l.format.csvLayout(columns)
	if err != nil {
		return err
	}
	return layout.Write(w, reencoded(blocks, func(dst []byte, v record.Value) ([]byte, error) {
		if len(root.fields) == 0 {
			v = wrapped(v)
		}
		return layout.AppendRow(dst, v)
	}))
}

func (l *inferredLayout) writeTyped(w io.Writer, root *shape, blocks Blocks) error {
	names := resolver{legal: nonEmpty}
	if l.format.name == config.FormatAvro {
		names.legal = avroName
	}
	var encoder shapeEncoder
	schema, encode := names.resolve(root, true), encoder.value
	if schema == jsonText {
		schema = &record.Schema{Kind: record.Record, Name: "Row", Fields: []record.Field{record.OptionalField(valueField, jsonText)}}
		encode = encoder.optional
	}
	rows := reencoded(blocks, func(dst []byte, v record.Value) ([]byte, error) {
		dst = encode(dst, root, v)
		return dst, encoder.err
	})
	if l.format.name == config.FormatAvro {
		text, err := avro.Text(schema)
		if err != nil {
			return err
		}
		return newContainer(text, l.format.compression).Write(w, rows)
	}
	table, err := l.format.newTable(schema)
	if err != nil {
		return err
	}
	return table.Write(w, rows)
}

// reencoded returns tagged rows in another encoding.
func reencoded(tagged Blocks, appendRow func([]byte, record.Value) ([]byte, error)) Blocks {
	return func(visit func(Block) error) error {
		var block Block
		err := eachTagged(tagged, func(v record.Value) (err error) {
			if block.Data, err = appendRow(block.Data, v); err != nil {
				return err
			}
			if block.Rows++; len(block.Data) >= packSize {
				err = visit(block)
				block = Block{Data: block.Data[:0]}
			}
			return err
		})
		if err != nil || block.Rows == 0 {
			return err
		}
		return visit(block)
	}
}
