package dryrun

import (
	"bufio"
	"bytes"
	"fmt"
	"math/big"
	"strconv"

	"partitioner/record"
)

// maxDifferences is how many are printed. The rest are only counted.
const maxDifferences = 20

// A comparison holds outcomes against expected ones, in order. An expected outcome may
// leave out keys at its top level. Below that it must be equal, whatever the order of keys.
type comparison struct {
	out      *bufio.Writer
	expected [][]byte
	arena    record.Arena

	seen, differences int
}

func (c *comparison) accept(line []byte) {
	if c.seen++; c.seen > len(c.expected) {
		c.report("outcome %d is not expected:\n  got  %s", c.seen, bytes.TrimSpace(line))
		return
	}
	c.arena.Reset()
	want, _ := parseOutcome(&c.arena, c.expected[c.seen-1]) // it was validated when it was read
	got, err := parseOutcome(&c.arena, line)
	if err != nil {
		c.report("outcome %d cannot be compared: %v", c.seen, err)
		return
	}
	if want.Kind() != record.Record || want.Len() == 0 {
		c.report("expected outcome %d is not an object such as {\"topic\": ..., \"value\": ...}", c.seen)
		return
	}
	for name, wanted := range want.Children() {
		actual, present := got.Child(name)
		if path, differs := difference(wanted, actual); differs || !present {
			c.report("outcome %d differs at /%s%s:\n  want %s\n  got  %s", c.seen, name, printable(path), compact(want), bytes.TrimSpace(line))
			return
		}
	}
}

func (c *comparison) report(format string, args ...any) {
	if c.differences++; c.differences <= maxDifferences {
		fmt.Fprintf(c.out, format+"\n", args...)
	}
}

func (c *comparison) finish() error {
	for i := c.seen; i < len(c.expected); i++ {
		c.report("outcome %d is missing:\n  want %s", i+1, c.expected[i])
	}
	if c.differences > 0 {
		return fmt.Errorf("the output is not as expected: %s", counted(c.differences, "difference"))
	}
	return nil
}

// difference returns the path of the first place where two JSON values differ.
func difference(want, got record.Value) (path string, differs bool) {
	if want.Kind() != record.Record && want.Kind() != record.List {
		return "", !sameScalar(want, got)
	}
	if want.Kind() != got.Kind() {
		return "", true
	}
	var at record.Cursor
	index := 0
	for name, wanted := range want.Children() {
		var actual record.Value
		var present bool
		step := "/" + name
		if want.Kind() == record.Record {
			actual, present = got.Child(name)
		} else {
			_, actual, at = got.Next(at)
			present, step = at != 0, "["+strconv.Itoa(index)+"]"
		}
		if below, differs := difference(wanted, actual); differs || !present {
			return step + below, true
		}
		index++
	}
	return "", index != got.Len()
}

// sameScalar compares numbers by their exact value, so that 1.10 equals 1.1.
func sameScalar(want, got record.Value) bool {
	if want.Kind() == record.String || got.Kind() == record.String {
		return want.Kind() == got.Kind() && want.Str() == got.Str()
	}
	a, b := compact(want), compact(got)
	if bytes.Equal(a, b) {
		return true
	}
	x, isNumber := new(big.Rat).SetString(string(a))
	y, alsoNumber := new(big.Rat).SetString(string(b))
	return isNumber && alsoNumber && x.Cmp(y) == 0
}
