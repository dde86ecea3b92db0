package input_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"partitioner/config"
	"partitioner/dryrun/input"
	"partitioner/record"
)

// messages returns each message after its line number.
func messages(t testing.TB, name, text string, format config.Format) (all []string) {
	t.Helper()
	reader, err := input.Open(name, strings.NewReader(text), format)
	for err == nil {
		var data []byte
		var line int
		if data, line, err = reader.Next(); errors.Is(err, input.ErrTooLarge) {
			data, err = []byte("too large"), nil
		}
		if err == nil {
			all = append(all, fmt.Sprintf("%d %s", line, data))
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return all
}

func TestJSON(t *testing.T) {
	for _, tc := range []struct {
		name, text string
		want       []string
	}{
		{"lines", "{\"a\":1}\r\n\r\n[2]\n3", []string{`1 {"a":1}`, "3 [2]", "4 3"}},
		{"byte-order mark", "\uFEFF{}\n", []string{"1 {}"}},
		{"UTF-16", "\xff\xfe{\x00}\x00", []string{"1 {}"}},
		{"several on a line", `{"a":1}{"a":2} 3`, []string{`1 {"a":1}`, `1 {"a":2}`, "1 3"}},
		{"pretty", "{\n \"a\": [\n  1\n ]\n}\n{\n\"b\": 2\n}\n", []string{"1 {\n \"a\": [\n  1\n ]\n}", "6 {\n\"b\": 2\n}"}},
		{"words", "1 not json\n{}", []string{"1 1 not json", "2 {}"}},
		{"rubbish after a value", "{} x\n{}", []string{"1 {} x", "2 {}"}},
		{"cut after a value", "{\"a\":1\n{}\n", []string{`1 {"a":1`, "2 {}"}},
		{"cut before a value", "{\"a\":\n{}\n[]\n", []string{`1 {"a":`, "2 {}", "3 []"}},
		{"cut in a list", "[1,\n{}\n", []string{"1 [1,", "2 {}"}},
		{"cut in a string", "{\"a\n{}\n", []string{`1 {"a`, "2 {}"}},
		{"cut, then pretty", "{\"a\":1\n{\n \"b\": 2\n}", []string{`1 {"a":1`, "2 {\n \"b\": 2\n}"}},
		{"malformed pretty", "[\n {\"a\": 1}\n {\"a\": 2}\n]\n{}", []string{"1 [\n {\"a\": 1}\n {\"a\": 2}\n]", "5 {}"}},
		{"too large", `"` + strings.Repeat("x", 2*record.MaxSize) + "\"\n{}", []string{"1 too large", "2 {}"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if got := messages(t, "-", tc.text, ""); !slices.Equal(got, tc.want) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestOpenBracketsAreEachRefused(t *testing.T) {
	const count = 100_000
	if got := len(messages(t, "-", strings.Repeat("[\n", count), "")); got != count {
		t.Errorf("got %d messages, want %d", got, count)
	}
}

func TestFormatFollowsTheName(t *testing.T) {
	for _, tc := range []struct {
		name, text string
		given      config.Format
		want       int
	}{
		{"a.CSV", "a\n1\n", "", 1},
		{"a.log", "a\nb\n", "", 1},
		{"a.log", "{}\n{}\n", "", 2},
		{"a.log", "\uFEFF{}\n{}\n", "", 2},
		{"a.txt", "\xff\xfe1\x00\n\x002\x00", "", 1},
		{"a.txt", "\xff\xfe{\x00}\x00\n\x00{\x00}\x00", "", 2},
		{"a.json", "{}\n{}\n", config.FormatText, 1},
		{"a.csv", "", "", 0},
	} {
		if got := messages(t, tc.name, tc.text, tc.given); len(got) != tc.want {
			t.Errorf("%+v: got %q", tc, got)
		}
	}
}

// Whatever the input, every byte but white space is in exactly one message, in order.
func FuzzJSON(f *testing.F) {
	f.Add("{\"a\":\n{}\n[1,\n 2\n]\n{} 3\n{\n x\n}")
	solid := func(text string) []byte {
		return slices.DeleteFunc([]byte(text), func(c byte) bool { return strings.IndexByte(" \t\r\n", c) >= 0 })
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = "\n\n\n" + text // neither a byte-order mark nor a container
		var joined []byte
		for _, message := range messages(t, "-", text, "") {
			_, data, _ := strings.Cut(message, " ")
			joined = append(joined, solid(data)...)
		}
		if !bytes.Equal(joined, solid(text)) {
			t.Errorf("got %q", joined)
		}
	})
}
