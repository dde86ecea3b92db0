package record

import "slices"

// A Message is one Kafka record, still encoded. A nil Key or Value differs from an empty one.
type Message struct {
	Topic      string
	Partition  int32
	Offset     int64
	Timestamp  int64 // milliseconds since the epoch
	Key, Value []byte
	Headers    []Header
	// Oversize tells that the message is larger than MaxSize, and that its key, value and headers were not read.
	Oversize bool
}

// A Header is one header of a Message. Keys may repeat, and a nil Value differs from an empty one.
type Header struct {
	Key   string
	Value []byte
}

// Header returns the value of the last header with the given key.
func (m *Message) Header(key string) ([]byte, bool) {
	for _, h := range slices.Backward(m.Headers) {
		if h.Key == key {
			return h.Value, true
		}
	}
	return nil, false
}
