package suggest_test

import (
	"testing"

	"partitioner/internal/suggest"
)

func TestNearest(t *testing.T) {
	known := []string{"to", "from", "topic", "topics", "customer_id", "x"}
	for word, want := range map[string]string{
		"form": "from", "topik": "topic", "topicss": "topics", "CustomerId": "customer_id", "custmer-id": "customer_id",
		"y": "", "colour": "", "": "",
	} {
		if got, found := suggest.Nearest(word, known); got != want || found != (want != "") {
			t.Errorf("Nearest(%q) = %q, %t; want %q", word, got, found, want)
		}
	}
}
