package javaregex

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestANearMissIsSettledWithoutBacktracking(t *testing.T) {
	for pattern, text := range map[string]string{
		`(?<a>.*?) .*? .*? took \d+ms`: strings.Repeat("word ", 5000) + "took some ms",
		`(?<a>.*) .* .* \d+$`:          strings.Repeat("1 ", 5000) + "x",
		`^(?<a>.+,?)+;`:                strings.Repeat("word", 10),
		`(?<a>\S+)=\d`:                 strings.Repeat("=", 200_000),
	} {
		re, err := Compile(pattern)
		if err != nil {
			t.Fatal(err)
		}
		if s := re.Finder("a").sieve; len(text) < s.from || !s.rejects(text) {
			t.Errorf("%s: the sieve %v, used from %d bytes, lets the text through", pattern, s.loose, s.from)
		}
	}
}

func FuzzTheSieveRejectsNoMatch(f *testing.F) {
	f.Add(`(?i)^(a|É)+?\b(?<!x)[^b]{2,3}\1$`, "aé--é\n")
	f.Add(`a(?=b)b(?<=ab)(?>c*)(?=d\z)`, "abcd")
	f.Add(`(?m)^b$|(?:x(?=y)){0}`, "a\nb\nc")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		re, err := Compile(pattern)
		if err != nil || !utf8.ValidString(text) {
			return
		}
		if s := re.Finder().sieve; s.rejects(text) {
			if matches, _ := re.Contains(text); matches {
				t.Fatalf("the sieve %v rejects a match", s.loose)
			}
		}
	})
}
