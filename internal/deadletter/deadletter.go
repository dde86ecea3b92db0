// Package deadletter is the stored form of a record that was set aside.
//
// A dead letter is the original key, value and headers, followed by headers of
// its own. One that goes by reference has only those.
package deadletter

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"partitioner/record"
)

const (
	prefix        = "dead-letter."
	versionHeader = prefix + "version"
	version       = "1"
	// longestMessage keeps a reference small enough for any topic.
	longestMessage = 1000
)

// A Letter says where a record came from and why it was set aside.
type Letter struct {
	Pipeline string
	// Original has no key, value or headers if ByReference is set.
	Original    record.Message
	ByReference bool
	// Child is the one child of a split that failed, or negative for the whole message.
	Child           int
	Reason, Message string
}

// Encode returns the parts of the dead letter. They borrow the original's.
func (l *Letter) Encode() (key, value []byte, headers []record.Header) {
	const mostOwnHeaders = 10
	o := &l.Original
	headers = make([]record.Header, 0, len(o.Headers)+mostOwnHeaders)
	if !l.ByReference {
		key, value, headers = o.Key, o.Value, append(headers, o.Headers...)
	}
	text := make([]byte, 0, 128+len(l.Pipeline)+len(o.Topic)+len(l.Message))
	add := func(name string, longer []byte) {
		headers = append(headers, record.Header{Key: name, Value: longer[len(text):]})
		text = longer
	}
	add(versionHeader, append(text, version...))
	add(prefix+"pipeline", append(text, l.Pipeline...))
	add(prefix+"topic", append(text, o.Topic...))
	add(prefix+"partition", strconv.AppendInt(text, int64(o.Partition), 10))
	add(prefix+"offset", strconv.AppendInt(text, o.Offset, 10))
	add(prefix+"timestamp", strconv.AppendInt(text, o.Timestamp, 10))
	add(prefix+"reason", append(text, l.Reason...))
	add(prefix+"message", append(text, Shorten(l.Message)...))
	if l.Child >= 0 {
		add(prefix+"child", strconv.AppendInt(text, int64(l.Child), 10))
	}
	if l.ByReference {
		add(prefix+"by-reference", append(text, "true"...))
	}
	return key, value, headers
}

// Shorten cuts a message to the length that is stored.
func Shorten(message string) string {
	if len(message) <= longestMessage {
		return message
	}
	return strings.ToValidUTF8(message[:longestMessage], "") + "…"
}

// ErrForeign is returned for a message that is no dead letter.
var ErrForeign = errors.New("it is not a dead letter")

// Decode reads a dead letter. The original borrows m.
func Decode(m *record.Message) (Letter, error) {
	// The last version header, since the original may itself have been a dead letter.
	first := len(m.Headers) - 1
	for first >= 0 && m.Headers[first].Key != versionHeader {
		first--
	}
	if first < 0 {
		return Letter{}, ErrForeign
	}
	if got := string(m.Headers[first].Value); got != version {
		return Letter{}, fmt.Errorf("it has version %q, and this release reads %s: upgrade", got, version)
	}
	own := record.Message{Headers: m.Headers[first:]}
	text := func(name string) string {
		value, _ := own.Header(prefix + name)
		return string(value)
	}
	var err error
	number := func(name string, bits int) int64 {
		n, cause := strconv.ParseInt(text(name), 10, bits)
		if cause != nil {
			err = fmt.Errorf("its header %s%s is not a number", prefix, name)
		}
		return n
	}
	l := Letter{
		Pipeline: text("pipeline"), ByReference: text("by-reference") == "true", Child: -1, Reason: text("reason"), Message: text("message"),
		Original: record.Message{
			Topic: text("topic"), Partition: int32(number("partition", 32)), Offset: number("offset", 64), Timestamp: number("timestamp", 64),
			Key: m.Key, Value: m.Value, Headers: m.Headers[:first:first],
		},
	}
	if text("child") != "" {
		l.Child = int(number("child", 64))
	}
	return l, err
}
