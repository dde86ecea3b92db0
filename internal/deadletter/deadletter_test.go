package deadletter

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"partitioner/record"
)

func headers(pairs ...string) (hs []record.Header) {
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		hs = append(hs, record.Header{Key: key, Value: []byte(value)})
	}
	return hs
}

// Users keep dead letters, so every release must read this form.
var version1 = headers("dead-letter.version=1", "dead-letter.pipeline=p", "dead-letter.topic=orders", "dead-letter.partition=3",
	"dead-letter.offset=42", "dead-letter.timestamp=1709251200000", "dead-letter.reason=path", "dead-letter.message=no date")

func TestVersion1(t *testing.T) {
	origin := record.Message{Topic: "orders", Partition: 3, Offset: 42, Timestamp: 1709251200000, Headers: []record.Header{}}
	whole := origin
	whole.Key, whole.Value, whole.Headers = []byte{}, []byte("v"), headers("trace=1", "dead-letter.version=0")
	for _, tc := range []struct {
		letter Letter
		stored record.Message
	}{
		{Letter{"p", whole, false, -1, "path", "no date"}, record.Message{Key: whole.Key, Value: whole.Value, Headers: append(whole.Headers, version1...)}},
		{Letter{"p", origin, true, 2, "path", "no date"}, record.Message{Headers: append(version1[:8:8], headers("dead-letter.child=2", "dead-letter.by-reference=true")...)}},
	} {
		if got, err := Decode(&tc.stored); err != nil || !reflect.DeepEqual(got, tc.letter) {
			t.Errorf("decoded %+v, %v\nwant %+v", got, err, tc.letter)
		}
		tc.letter.Original = whole
		var got record.Message
		if got.Key, got.Value, got.Headers = tc.letter.Encode(); !reflect.DeepEqual(got, tc.stored) {
			t.Errorf("encoded %+v\nwant %+v", got, tc.stored)
		}
	}
}

func TestOtherMessagesAreRefused(t *testing.T) {
	if _, err := Decode(&record.Message{Headers: headers("a=b")}); !errors.Is(err, ErrForeign) {
		t.Errorf("a plain message gave %v", err)
	}
	if _, err := Decode(&record.Message{Headers: headers("dead-letter.version=2")}); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("a later version gave %v", err)
	}
}
