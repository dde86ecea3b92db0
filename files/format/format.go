// Package format turns records into Parquet, Avro container, JSON lines and CSV files.
//
// It works in two steps. [Layout.AppendRow] encodes one record, or refuses it, when it arrives.
// [Layout.Write] makes a file of any rows so accepted, and has no reason left to refuse one.
// Records without a complete schema get one that is inferred from all the rows of their file.
package format

import (
	"cmp"
	"fmt"
	"io"
	"sync"

	"partitioner/codec/csv"
	"partitioner/config"
	"partitioner/record"
)

// A Block is some whole rows.
type Block struct {
	Data []byte
	Rows int
	// Packed says that Data came from Packer.Pack.
	Packed bool
}

// Blocks visits the blocks of one file in order, and may be called again. A block is valid during its visit.
type Blocks func(visit func(Block) error) error

// A Layout is one format bound to one schema. Records with equal layouts can
// share a file. Layouts are comparable, and safe for concurrent use.
type Layout interface {
	// AppendRow encodes a record. Its errors quote no values.
	AppendRow(dst []byte, v record.Value) ([]byte, error)
	Write(w io.Writer, blocks Blocks) error
}

// A Packer is a Layout whose blocks can be given their final form one by one. Its file is a header and those blocks.
type Packer interface {
	Header() []byte
	Pack(dst []byte, rows Block) []byte
}

// A Format is the file format of one destination. It is safe for concurrent use.
type Format struct {
	name        config.Format
	compression compression
	csv         csv.Options
	// imposed says that schemas are the destination's choice, and not a description of the records.
	imposed      bool
	rowGroupSize int64

	mu       sync.Mutex
	bySchema map[*record.Schema]Layout
	byText   map[string]Layout
}

// New returns a destination's format, which is by default the nearest to the input's.
// rowGroupSize is how many bytes of Parquet one writer may gather in memory.
func New(to *config.Destination, input config.Format, rowGroupSize int64) (*Format, error) {
	f := &Format{
		name: cmp.Or(to.Format, nearestTo(input)), imposed: to.Schema != nil, rowGroupSize: rowGroupSize,
		csv:      csv.Options{Columns: to.Columns},
		bySchema: map[*record.Schema]Layout{}, byText: map[string]Layout{},
	}
	if f.name == config.FormatJSON {
		f.name = config.FormatJSONLines
	}
	if to.Delimiter != 0 {
		f.csv.Delimiter = string(rune(to.Delimiter))
	}
	if _, err := csv.NewEncoder(f.csv); err != nil {
		return nil, fmt.Errorf("columns: %w", err)
	}
	var err error
	f.compression, err = compressionFor(f.name, to.Compression)
	return f, err
}

func nearestTo(input config.Format) config.Format {
	switch input {
	case config.FormatCSV:
		return config.FormatCSV
	case config.FormatJSON, config.FormatGrok, config.FormatText:
		return config.FormatJSONLines
	default:
		return config.FormatAvro
	}
}

// Extension ends the names of the format's files.
func (f *Format) Extension() string {
	if f.name == config.FormatJSONLines || f.name == config.FormatCSV {
		return "." + string(f.name) + f.compression.extension()
	}
	return "." + string(f.name)
}

// maxLayouts bounds the caches. Forgetting a layout only starts another file.
const maxLayouts = 4096

// Layout binds the format to a schema, which is nil for records that have none.
func (f *Format) Layout(schema *record.Schema) Layout {
	f.mu.Lock()
	defer f.mu.Unlock()
	if layout, known := f.bySchema[schema]; known {
		return layout
	}
	if len(f.bySchema) >= maxLayouts {
		clear(f.bySchema)
		clear(f.byText)
	}
	identity, layout := f.bind(schema)
	if equal, known := f.byText[identity]; known {
		layout = equal
	}
	f.bySchema[schema], f.byText[identity] = layout, layout
	return layout
}

// bind returns a layout, and a text that is the same for all that write the same files.
func (f *Format) bind(schema *record.Schema) (string, Layout) {
	switch f.name {
	case config.FormatJSONLines:
		return f.bindText(schema, "", &textLayout{appendRow: appendJSONLine, compression: f.compression})
	case config.FormatCSV:
		if columns := f.columnsOf(schema); len(columns) > 0 {
			if layout, err := f.csvLayout(columns); err == nil {
				return f.bindText(schema, fmt.Sprintf("%q", columns), layout)
			}
		}
	default:
		if rows, err := newAvroRows(schema); err == nil {
			if f.name == config.FormatAvro {
				return rows.text, &containerLayout{rows, newContainer(rows.text, f.compression)}
			}
			if table, err := f.newTable(schema); err == nil {
				return rows.text, &parquetLayout{rows, table}
			}
		}
	}
	return fmt.Sprintf("inferred from %p", schema), &inferredLayout{format: f, declared: schema}
}
