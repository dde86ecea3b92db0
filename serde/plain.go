package serde

import (
	"cmp"
	"errors"

	"partitioner/codec"
	"partitioner/codec/csv"
	"partitioner/codec/grok"
	"partitioner/codec/json"
	"partitioner/codec/text"
	"partitioner/config"
	"partitioner/record"
)

var (
	jsonType = plainType(config.FormatJSON, json.Decoder{})
	textType = plainType(config.FormatText, text.Decoder{})
)

// openPlain returns the Type of a format that needs no registry.
// It is never nil, so that the rest of a config can be checked despite problems.
func openPlain(place config.Place, reading config.Reading) (*Type, config.Problems) {
	var problems config.Problems
	var decoder codec.Decoder = json.Decoder{}
	switch reading.Format {
	case config.FormatText:
		decoder = text.Decoder{}
	case config.FormatCSV:
		if rows, err := csv.NewDecoder(csvOptions(reading.Delimiter, reading.Columns)); err == nil {
			decoder = rows
		} else {
			problems.Errorf(place.PosOf("columns"), "", "%v", err)
		}
	case config.FormatGrok:
		var lines *grok.Decoder
		if lines, problems = openGrok(place, reading); lines != nil {
			decoder = lines
		}
	}
	return plainType(reading.Format, decoder), problems
}

func csvOptions(delimiter config.Character, columns []string) csv.Options {
	options := csv.Options{Columns: columns}
	if delimiter != 0 {
		options.Delimiter = string(delimiter)
	}
	return options
}

func openGrok(place config.Place, reading config.Reading) (_ *grok.Decoder, problems config.Problems) {
	options := grok.Options{Patterns: reading.Patterns, NoMatch: grok.NoMatch(reading.NoMatch)}
	for _, expression := range reading.Grok {
		options.Expressions = append(options.Expressions, expression.Text)
	}
	decoder, err := grok.NewDecoder(options)
	if err == nil {
		return decoder, nil
	}
	causes := []error{err}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		causes = joined.Unwrap()
	}
	for _, cause := range causes {
		if wrong, ok := errors.AsType[*grok.ExpressionError](cause); ok {
			problems.Errorf(reading.Grok[wrong.Index].Pos, "", "%v", wrong.Err)
		} else {
			problems.Errorf(place.PosOf("grok"), "", "%v", cause)
		}
	}
	return nil, problems
}

// plainWriter returns what writes records of a schema, which may be nil, in a format that needs no registry.
func (o *Output) plainWriter(format config.Format, schema *record.Schema) (*Type, codec.Encoder, error) {
	switch format {
	case config.FormatText:
		return textType, text.Encoder{}, nil
	case config.FormatCSV:
		return o.csvWriter(schema)
	default:
		return jsonType, json.Encoder{}, nil
	}
}

// csvWriter writes as the source is written, with its delimiter and with or without a header, unless told otherwise.
func (o *Output) csvWriter(schema *record.Schema) (*Type, codec.Encoder, error) {
	from := o.source.reading
	options := csvOptions(cmp.Or(o.writing.Delimiter, from.Delimiter), o.writing.Columns)
	if options.Columns == nil && from.Columns != nil && schema != nil {
		for _, field := range schema.Fields {
			options.Columns = append(options.Columns, field.Name)
		}
	}
	encoder, err := csv.NewEncoder(options)
	if err != nil {
		return nil, nil, err
	}
	decoder, err := csv.NewDecoder(options)
	if err != nil {
		return nil, nil, err
	}
	return plainType(config.FormatCSV, decoder), encoder, nil
}
