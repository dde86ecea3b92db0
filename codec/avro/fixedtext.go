package avro

import (
	"encoding/binary"
	"math"
	"regexp"
	"strconv"

	"partitioner/record"
)

// A UUID in a fixed, and a duration, are Strings, since their bytes mean nothing to a reader.

// appendDurationText writes months, days and milliseconds in ISO-8601.
func appendDurationText(dst, duration []byte) []byte {
	part := func(i int) uint64 { return uint64(binary.LittleEndian.Uint32(duration[4*i:])) }
	dst = append(strconv.AppendUint(append(dst, 'P'), part(0), 10), 'M')
	dst = append(strconv.AppendUint(dst, part(1), 10), "DT"...)
	return append(record.DoubleValue(float64(part(2))/1000).AppendText(dst), 'S')
}

var durationText = regexp.MustCompile(
	`^P(?:(\d{1,10})Y)?(?:(\d{1,10})M)?(?:(\d{1,10})W)?(?:(\d{1,10})D)?(?:T(?:(\d{1,10})H)?(?:(\d{1,10})M)?(?:(\d{1,10}(?:\.\d{1,3})?)S)?)?$`)

func appendDuration(dst []byte, text string) (_ []byte, ok bool) {
	match := durationText.FindStringSubmatch(text)
	if match == nil || len(text) < len("P0D") {
		return dst, false
	}
	group := func(i int) float64 {
		n, _ := strconv.ParseFloat(match[i], 64) // an absent group is 0
		return n
	}
	for _, part := range [...]float64{
		12*group(1) + group(2),
		7*group(3) + group(4),
		math.Round(1000 * (3600*group(5) + 60*group(6) + group(7))),
	} {
		if part > math.MaxUint32 {
			return dst, false
		}
		dst = binary.LittleEndian.AppendUint32(dst, uint32(part))
	}
	return dst, true
}
