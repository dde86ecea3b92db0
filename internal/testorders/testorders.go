// Package testorders makes orders for benchmarks, like those of the race against Kafka Streams.
package testorders

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"strings"
)

// Schema is the orders' Avro schema.
//
//go:embed order.avsc
var Schema string

var words = strings.Fields(`amber birch cedar delta ember fjord grove haven iris juniper kestrel lagoon meadow
	nimbus orchard prairie quarry ridge summit tundra umber valley willow zephyr café señor`)

// JSON returns an order of one of seven days.
func JSON(r *rand.Rand, id int) string {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	word := func() string { return pick(words...) }
	var lines []string
	for i := range 3 {
		lines = append(lines, fmt.Sprintf(`{"line_id":%d,"sku":"SKU-%06d","quantity":%d,"price":%de-2}`, 3*id+i, r.IntN(1e6), 1+r.IntN(9), r.IntN(20000)))
	}
	note := pick("null", "null", "null", fmt.Sprintf(`"leave at the \"%s\" gate, %s side"`, word(), word()))
	return fmt.Sprintf(`{"order_id":%d,"status":%q,"channel":%q,"currency":%q,"total":%de-2,
		"customer":{"customer_id":%d,"name":"%s %s","email":"%s%d@example.com","ssn":"000-%02d-%04d",
		"home":{"street":"%d %s Road","city":"%s","state":%q,"zip":"%05d"}},
		"lines":[%s],"tags":{"campaign":"%s","session":"%016x"},"note":%s,"created_at":%d}`,
		id, pick("PLACED", "PAID", "SHIPPED", "RETURNED"), pick("web", "ios", "android", "store"), pick("USD", "EUR", "GBP"), r.IntN(1e5),
		r.IntN(1e6), word(), word(), word(), r.IntN(1e4), r.IntN(100), r.IntN(1e4),
		r.IntN(9999), word(), word(), pick(strings.Fields("CA NY TX WA FL IL OH GA NC MI NJ VA AZ MA CO OR")...), r.IntN(1e5),
		strings.Join(lines, ","), word(), r.Uint64(), note, 1772323200000+r.Int64N(7*24*60*60*1000))
}
