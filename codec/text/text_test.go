package text

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"partitioner/codec/json"
	"partitioner/record"
)

func lines(message string) ([]string, error) {
	rows, err := Decoder{}.Decode(nil, new(record.Arena), []byte(message))
	var got []string
	for _, row := range rows {
		line, err := Encoder{}.Append(nil, row)
		if err != nil {
			return nil, err
		}
		got = append(got, string(line))
	}
	return got, err
}

func TestLines(t *testing.T) {
	long := strings.Repeat("x", 255)
	for message, want := range map[string][]string{
		"":                  {""},
		"one":               {"one"},
		"one\n":             {"one"},
		"\ufeffa\r\nb\rc\n": {"a", "b", "c"},
		" a \n\n\tb":        {" a ", "", "\tb"},
		long + "\r\nb":      {long, "b"},
	} {
		if got, err := lines(message); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gave %q and %v, want %q", message, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	if _, err := lines("fine\r\nZo\xeb"); err == nil || !strings.HasPrefix(err.Error(), "line 2 is not UTF-8") {
		t.Errorf("Latin-1 gave %v", err)
	}
	if _, err := lines(strings.Repeat("\n", MaxRows+1)); !errors.Is(err, ErrTooManyRows) {
		t.Errorf("too many lines gave %v", err)
	}
	for _, value := range []string{`{"line":"a","more":1}`, `{"line":null}`, `{"line":[]}`, `{}`, `"a"`} {
		v, _ := json.Parse(new(record.Arena), []byte(value))
		if _, err := (Encoder{}).Append(nil, v); !errors.Is(err, errNotALine) {
			t.Errorf("writing %s gave %v", value, err)
		}
	}
}

func FuzzAgreesWithSplit(f *testing.F) {
	f.Add("a\r\n\rb\n\n")
	ending := regexp.MustCompile("\r\n|\r|\n")
	f.Fuzz(func(t *testing.T, message string) {
		got, err := lines(message)
		if (err == nil) != utf8.ValidString(message) {
			t.Fatalf("the error is %v", err)
		}
		want := strings.Split(strings.TrimSuffix(ending.ReplaceAllString(strings.TrimPrefix(message, "\ufeff"), "\n"), "\n"), "\n")
		if err == nil && !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
