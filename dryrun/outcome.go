package dryrun

import (
	"strconv"

	"partitioner/codec/json"
	"partitioner/record"
	"partitioner/topology"
)

// An outcomeWriter turns outputs and dead letters into lines of JSON, each valid until the next.
type outcomeWriter struct {
	line []byte
	// last maps each header's name to the index of its last value.
	last map[string]int
}

func (w *outcomeWriter) output(o *topology.Output, partition int32) (line []byte, err error) {
	if o.Directory != "" {
		line = json.AppendString(append(w.line[:0], `{"directory":`...), o.Directory)
	} else {
		line = json.AppendString(append(w.line[:0], `{"topic":`...), o.Topic)
	}
	if partition != unknownPartition {
		line = strconv.AppendInt(append(line, `,"partition":`...), int64(partition), 10)
	}
	line = appendTextOrNull(append(line, `,"key":`...), o.Key)
	line = w.appendHeaders(append(line, `,"headers":`...), o.Headers)
	line = appendAttributes(append(line, `,"attributes":`...), o.Attributes)
	line = append(line, `,"value":`...)
	switch {
	case o.Topic == "":
		line, err = json.AppendCompact(line, o.Record)
	case o.Value == nil:
		line = append(line, `null,"tombstone":true`...)
	default:
		// The encoded bytes are read back, to show what a consumer would get.
		line, err = o.Type.AppendJSON(line, o.Value)
	}
	w.line = append(line, "}\n"...)
	return w.line, err
}

// deadLetter leaves out the message itself, which may hold what the pipeline removes.
func (w *outcomeWriter) deadLetter(bad *topology.BadRecord, origin *record.Message) []byte {
	line := json.AppendString(append(w.line[:0], `{"dead_letter":`...), bad.Message)
	line = json.AppendString(append(line, `,"code":`...), string(bad.Reason))
	line = json.AppendString(append(line, `,"origin":{"topic":`...), origin.Topic)
	line = strconv.AppendInt(append(line, `,"partition":`...), int64(origin.Partition), 10)
	line = strconv.AppendInt(append(line, `,"offset":`...), origin.Offset, 10)
	w.line = append(line, "}}\n"...)
	return w.line
}

// appendHeaders keeps the last of the headers that share a name, as Kafka's clients do.
func (w *outcomeWriter) appendHeaders(dst []byte, headers []record.Header) []byte {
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
