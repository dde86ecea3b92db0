package dryrun

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"partitioner/config"
	"partitioner/record"
)

// An envelope is a whole message in JSON. What it leaves out is as for any message of a file.
type envelope struct {
	Topic     *string            `json:"topic"`
	Partition *int32             `json:"partition"`
	Offset    *int64             `json:"offset"`
	Timestamp time.Time          `json:"timestamp"`
	Key       jsontext.Value     `json:"key"`
	Headers   map[string]*string `json:"headers"`
	Value     jsontext.Value     `json:"value"`
}

// openEnvelope replaces m with the message that its value describes.
func openEnvelope(m *record.Message, from config.Source) error {
	e := envelope{Topic: &m.Topic, Partition: &m.Partition, Offset: &m.Offset, Timestamp: time.UnixMilli(m.Timestamp)}
	if err := json.Unmarshal(m.Value, &e, json.RejectUnknownMembers(true)); err != nil {
		return fmt.Errorf("an envelope has topic, partition, offset, timestamp, key, headers and value: %w", err)
	}
	if e.Value == nil {
		return errors.New(`the envelope has no "value"; write null for a tombstone`)
	}
	m.Timestamp, m.Key, m.Value = e.Timestamp.UnixMilli(), contentOf(e.Key, from.KeyFormat), contentOf(e.Value, from.Format)
	for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
		header := record.Header{Key: name}
		if value := e.Headers[name]; value != nil {
			header.Value = []byte(*value)
		}
		m.Headers = append(m.Headers, header)
	}
	return nil
}

// contentOf returns the bytes that a JSON value stands for. Where the format is not read as JSON, a string is its text.
func contentOf(value jsontext.Value, format config.Format) []byte {
	switch {
	case value == nil || value.Kind() == 'n':
		return nil
	case value.Kind() == '"' && format != config.FormatJSON && format != config.FormatRegistry:
		text, _ := jsontext.AppendUnquote([]byte{}, value) // Unmarshal has validated it
		return text
	}
	return value
}
