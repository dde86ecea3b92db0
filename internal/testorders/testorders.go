// Package testorders makes the orders that benchmarks run on.
package testorders

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// Schema is the orders' Avro schema.
//
//go:embed order.avsc
var Schema string

// Proto is the same in Protobuf.
//
//go:embed order.proto
var Proto string

// Orders fall on so many Days from FirstDay, and each has so many Lines.
const (
	Days  = 7
	Lines = 3
)

var (
	// FirstDay is when the first order may have been made.
	FirstDay = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	states   = strings.Fields("CA NY TX WA FL IL OH GA NC MI NJ VA AZ MA CO OR")
	words    = strings.Fields("amber birch cedar delta ember fjord grove haven iris juniper kestrel lagoon meadow nimbus orchard prairie quarry ridge summit tundra umber valley willow zephyr café señor")
)

type object = map[string]any

// Order returns order number id. The same id always gives the same order, so
// a check can rebuild what any output record should hold.
func Order(id int64) map[string]any {
	r := rand.New(rand.NewPCG(uint64(id), 1))
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	cents := func(limit int) float64 { return float64(r.IntN(limit)) / 100 }

	lines := make([]any, Lines)
	for i := range lines {
		lines[i] = object{
			"line_id":  id*Lines + int64(i),
			"sku":      fmt.Sprintf("SKU-%06d", r.IntN(1e6)),
			"quantity": 1 + r.IntN(9),
			"price":    cents(20000),
		}
	}
	var note any
	if r.IntN(4) == 0 {
		note = fmt.Sprintf("leave at the %q gate, %s side", pick(words...), pick(words...))
	}
	return object{
		"order_id": id,
		"status":   pick("PLACED", "PAID", "SHIPPED", "RETURNED"),
		"channel":  pick("web", "ios", "android", "store"),
		"currency": pick("USD", "EUR", "GBP"),
		"total":    cents(100000),
		"customer": object{
			"customer_id": r.Int64N(1e6),
			"name":        pick(words...) + " " + pick(words...),
			"email":       fmt.Sprintf("%s%d@example.com", pick(words...), r.IntN(1e4)),
			"ssn":         fmt.Sprintf("000-%02d-%04d", r.IntN(100), r.IntN(1e4)),
			"home": object{
				"street": fmt.Sprintf("%d %s Road", r.IntN(9999), pick(words...)),
				"city":   pick(words...),
				"state":  pick(states...),
				"zip":    fmt.Sprintf("%05d", r.IntN(1e5)),
			},
		},
		"lines":      lines,
		"tags":       object{"campaign": pick(words...), "session": fmt.Sprintf("%016x", r.Uint64())},
		"note":       note,
		"created_at": FirstDay.UnixMilli() + r.Int64N(Days*24*3600*1000),
	}
}

// JSON returns order number id as JSON.
func JSON(id int) string {
	text, _ := json.Marshal(Order(int64(id))) // numbers and strings cannot fail
	return string(text)
}
