package javaregex

import (
	"strings"
	"testing"
)

// These are the places where regexp2 alone would differ from Java.
func TestReplaceAsJavaDoes(t *testing.T) {
	for _, tc := range []struct{ pattern, text, replacement, want string }{
		{`[a-z&&[^aeiou]]`, "queue", "_", "_ueue"},
		{`[^a[b]]`, "abc", "_", "ab_"},
		{`(?i)é`, "É", "_", "É"},
		{`(?iu)é`, "É", "_", "_"},
		{`(?i)[^k]`, "Kk\u212a", "_", "Kk_"},
		{`(?i)\p{Lower}`, "aA1", "_", "__1"},
		{`(?<x>a)(b)\2\k<x>`, "abba", "$2${x}$1", "baa"},
		{`(a)\11`, "aa1", "$11", "a1"},
		{`(\2two|(one))+`, "oneonetwo", "_", "_"},
		{`(?i)(?:\1b|(a))+`, "aAb", "_", "_"},
		{`\1(a)`, "aa", "_", "aa"},
		{`(a)\2|b`, "ab", "_", "a_"},
		{`a\R`, "a\r\na\u2028", "_", "__"},
		{`(?m)$`, "a\r\nb", "_", "a_\r\nb_"},
		{`(?d).`, "\r\n", "_", "_\n"},
		{`(?x) a [ b] # c`, "ab a ", "_", "_ a "},
		{`(a(?i)b)c`, "aBc aBC", "_", "_ aBC"},
		{`\uD83D\uDE00|\0101|\cJ`, "😀A\n", "_", "___"},
		{`\Qa.\E+`, "a..b", "_", "_b"},
		{`\b`, "e\u0301 é", "|", "|e\u0301| é"},
		{`\X`, "🇳🇴👍🏽", "_", "__"},
		{`\p{sc=greek}\p{InHiragana}`, "λの", "_", "_"},
	} {
		re, err := Compile(tc.pattern)
		if err != nil {
			t.Fatalf("%s: %v", tc.pattern, err)
		}
		if got, err := re.AppendReplaced(nil, tc.text, tc.replacement, 1<<20); string(got) != tc.want || err != nil {
			t.Errorf("%s on %q gives %q, %v; want %q", tc.pattern, tc.text, got, err, tc.want)
		}
	}
}

func TestRefusesWhatJavaDoes(t *testing.T) {
	for _, pattern := range []string{
		`a**`, `a{2,1}`, `a{,2}`, `)`, `[a`, `[a-\d]`, `\`, `\x4`, `\p{Word}`, `(?P<a>b)`, `(?#note)`, `(?<a>x)(?<a>y)`, `\k<a>`,
		strings.Repeat("(", 1000), strings.Repeat("[", 1000),
	} {
		if _, err := Compile(pattern); err == nil {
			t.Errorf("%.20s compiles", pattern)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`(?ix)^(?<a>[\w&&[^\d]]++)\b\p{IsL}{1,2}?\1(?<!\Q.\E)$`, "some text", "$1${a}\\$")
	f.Fuzz(func(t *testing.T, pattern, text, replacement string) {
		re, err := Compile(pattern)
		if err != nil {
			if strings.Contains(err.Error(), "not supported") {
				t.Fatalf("regexp2 refuses the translation of %q", pattern)
			}
			return
		}
		whole, errWhole := re.Matches(text)
		if anywhere, err := re.Contains(text); whole && !anywhere && err == nil && errWhole == nil {
			t.Fatalf("%q matches %q, but is not found in it", pattern, text)
		}
		_, _ = re.AppendReplaced(nil, text, replacement, 1<<20)
	})
}
