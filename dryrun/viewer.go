package dryrun

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"partitioner/codec/json"
	"partitioner/config"
	"partitioner/record"
	"partitioner/topology"
)

// A viewer gives each output and dead letter to a sink, as a line of JSON.
type viewer struct {
	pipeline *config.Pipeline
	// existing, if not nil, gives a topic's partition count, or 0 if there is no such topic.
	existing func(topic string) (int32, error)
	sink     sink
	rows     *rowTester
	// created are the topics that a run would have made.
	created map[string]bool

	line       []byte
	partitions []int32
	// last maps each header's name to the index of its last value.
	last map[string]int
}

// Emit shows all of one record's outputs or, as a real run would write, none.
func (w *viewer) Emit(source *record.Message, outputs []topology.Output) error {
	w.partitions = w.partitions[:0]
	for i := range outputs {
		partition, err := w.partitionOf(source, &outputs[i])
		if err := cmp.Or(err, w.rows.test(&outputs[i])); err != nil {
			return err
		}
		w.partitions = append(w.partitions, partition)
	}
	for i := range outputs {
		line, err := w.format(&outputs[i], w.partitions[i])
		if err != nil {
			return err
		}
		w.sink.accept(line)
	}
	return nil
}

const unknownPartition = -1

func (w *viewer) partitionOf(source *record.Message, o *topology.Output) (int32, error) {
	if o.Destination == nil || o.Topic == "" {
		return unknownPartition, nil
	}
	to := w.pipeline.To[o.Destination.Index]
	count, exists := to.Create.Partitions, false
	if w.existing != nil {
		actual, err := w.existing(o.Topic)
		inherited, sourceErr := w.existing(source.Topic)
		if err := cmp.Or(err, sourceErr); err != nil {
			return 0, err
		}
		count, exists = cmp.Or(actual, count, inherited), actual > 0
	}
	if !exists && !to.Create.Disabled && !w.created[o.Topic] {
		if _, fixed := to.Topic.Constant(); !fixed {
			if len(w.created) >= w.pipeline.MaxNewTopics {
				return 0, &topology.BadRecord{Reason: topology.BadName, Message: fmt.Sprintf("the record's topic would be more than max_new_topics (%d) in an hour", w.pipeline.MaxNewTopics)}
			}
			w.created[strings.Clone(o.Topic)] = true
		}
	}
	if count > 0 {
		return o.Place(count)
	}
	if partition, exact := o.ExactPartition(); exact {
		return partition, nil
	}
	return unknownPartition, nil
}

func (w *viewer) format(o *topology.Output, partition int32) (line []byte, err error) {
	switch {
	case o.Directory != "":
		line = json.AppendString(append(w.line[:0], `{"directory":`...), o.Directory)
	case o.Topic != "":
		line = json.AppendString(append(w.line[:0], `{"topic":`...), o.Topic)
	default:
		// The URL and its headers are left out, since they often hold a secret.
		line = append(w.line[:0], `{"topic":null,"http":true`...)
	}
	if partition != unknownPartition {
		line = strconv.AppendInt(append(line, `,"partition":`...), int64(partition), 10)
	}
	line = appendTextOrNull(append(line, `,"key":`...), o.Key)
	line = w.appendHeaders(append(line, `,"headers":`...), o.Headers)
	line = appendAttributes(append(line, `,"attributes":`...), o.Attributes)
	line = append(line, `,"value":`...)
	switch {
	case o.Directory == "" && o.Value == nil:
		line = append(line, `null,"tombstone":true`...)
	case o.Directory != "" || w.writesPlainJSON(o):
		line, err = json.AppendCompact(line, o.Record)
	default:
		// Encoding may convert values, so the bytes are read back to show what a consumer would get.
		line, err = o.Type.AppendJSON(line, o.Value)
	}
	w.line = append(line, "}\n"...)
	return w.line, err
}

func (w *viewer) writesPlainJSON(o *topology.Output) bool {
	return o.Destination != nil && o.Type.Format == config.FormatJSON && w.pipeline.To[o.Destination.Index].Schema == nil && !o.Record.IsNull()
}

// SetAside leaves out the message itself, which may hold what the pipeline removes.
func (w *viewer) SetAside(origin *record.Message, bad *topology.BadRecord) error {
	line := json.AppendString(append(w.line[:0], `{"dead_letter":`...), w.pipeline.Conceal(bad.Message))
	line = json.AppendString(append(line, `,"code":`...), string(bad.Reason))
	line = json.AppendString(append(line, `,"origin":{"topic":`...), origin.Topic)
	line = strconv.AppendInt(append(line, `,"partition":`...), int64(origin.Partition), 10)
	line = strconv.AppendInt(append(line, `,"offset":`...), origin.Offset, 10)
	w.line = append(line, "}}\n"...)
	w.sink.accept(w.line)
	return nil
}

// appendHeaders keeps the last of the headers that share a name, as Kafka's clients do.
func (w *viewer) appendHeaders(dst []byte, headers []record.Header) []byte {
	if w.last == nil {
		w.last = map[string]int{}
	}
	clear(w.last)
	for i, header := range headers {
		w.last[header.Key] = i
	}
	dst = append(dst, '{')
	count := 0
	for i, header := range headers {
		if w.last[header.Key] == i {
			dst = appendTextOrNull(append(json.AppendString(appendComma(dst, count), header.Key), ':'), header.Value)
			count++
		}
	}
	return append(dst, '}')
}

func appendAttributes(dst []byte, attributes topology.Attributes) []byte {
	dst = append(dst, '{')
	count := 0
	for _, attribute := range attributes {
		if attribute.State == topology.Unset {
			continue
		}
		dst = append(json.AppendString(appendComma(dst, count), attribute.Name), ':')
		if count++; attribute.State == topology.Set {
			dst = json.AppendString(dst, attribute.Text)
		} else {
			dst = append(dst, "null"...)
		}
	}
	return append(dst, '}')
}

func appendTextOrNull(dst, text []byte) []byte {
	if text == nil {
		return append(dst, "null"...)
	}
	return json.AppendString(dst, record.Borrow(text))
}

func appendComma(dst []byte, index int) []byte {
	if index > 0 {
		return append(dst, ',')
	}
	return dst
}
