package serde

import "partitioner/codec/csv"

// ExpectFields names fields that paths will ask for, so that a CSV header may spell them in another case.
// Call it before the first Read.
func (in *Input) ExpectFields(names []string) {
	if in.plain == nil {
		return
	}
	if rows, ok := in.plain.decoder.(*csv.Decoder); ok {
		rows.Expect(names)
	}
}
