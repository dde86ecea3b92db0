package javaregex

import (
	"fmt"
	"strings"
	"unicode"
)

type tables = []*unicode.RangeTable

var (
	lowercase  = tables{unicode.Ll, unicode.Other_Lowercase}
	uppercase  = tables{unicode.Lu, unicode.Other_Uppercase}
	alphabetic = tables{unicode.L, unicode.Nl, unicode.Other_Alphabetic}
	visible    = tables{unicode.L, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Cf, unicode.Co}
)

// A posixClass means ASCII only, unless the flag U is set.
type posixClass struct {
	ascii   string // the ends of its ranges
	unicode tables
}

var posixClasses = map[string]posixClass{
	"Lower": {"az", lowercase}, "Upper": {"AZ", uppercase}, "Alpha": {"AZaz", alphabetic},
	"Digit": {"09", tables{unicode.Nd}}, "XDigit": {"09AFaf", tables{unicode.Nd, unicode.Hex_Digit}},
	"Alnum": {"09AZaz", append(tables{unicode.Nd}, alphabetic...)},
	"Punct": {"!/:@[`{~", tables{unicode.P}}, "Graph": {"!~", visible}, "Print": {" ~", append(tables{unicode.Zs}, visible...)},
	"Blank": {"\t\t  ", tables{unicode.Zs, {R16: []unicode.Range16{{Lo: '\t', Hi: '\t', Stride: 1}}}}},
	"Cntrl": {"\x00\x1f\x7f\x7f", tables{unicode.Cc}}, "Space": {"\t\r  ", tables{unicode.White_Space}},
	"word": {"09AZ__az", append(tables{unicode.M, unicode.Nd, unicode.Pc, unicode.Join_Control}, alphabetic...)},
}

func (t *translator) posixClass(c posixClass) set {
	if t.has(unicodeClasses) {
		return fromTables(c.unicode...)
	}
	return spans(c.ascii)
}

// The properties that follow "Is" or "java", by their plain names.
var binaryProperties = map[string]tables{
	"alphabetic": alphabetic, "lowercase": lowercase, "uppercase": uppercase, "titlecase": {unicode.Lt},
	"letter": {unicode.L}, "digit": {unicode.Nd}, "letterordigit": {unicode.L, unicode.Nd},
	"punctuation": {unicode.P}, "control": {unicode.Cc}, "isocontrol": {unicode.Cc},
	"whitespace": {unicode.White_Space}, "spacechar": {unicode.Z}, "ideographic": {unicode.Ideographic},
	"hexdigit": {unicode.Nd, unicode.Hex_Digit}, "joincontrol": {unicode.Join_Control},
}

// Go has no table of blocks: these are the ones in common use.
var blocks = map[string]runeRange{
	"basiclatin": {0, 0x7f}, "latin1supplement": {0x80, 0xff}, "latinextendeda": {0x100, 0x17f}, "latinextendedb": {0x180, 0x24f},
	"combiningdiacriticalmarks": {0x300, 0x36f}, "greek": {0x370, 0x3ff}, "greekandcoptic": {0x370, 0x3ff},
	"cyrillic": {0x400, 0x4ff}, "armenian": {0x530, 0x58f}, "hebrew": {0x590, 0x5ff}, "arabic": {0x600, 0x6ff},
	"devanagari": {0x900, 0x97f}, "bengali": {0x980, 0x9ff}, "tamil": {0xb80, 0xbff}, "thai": {0xe00, 0xe7f},
	"latinextendedadditional": {0x1e00, 0x1eff}, "greekextended": {0x1f00, 0x1fff}, "generalpunctuation": {0x2000, 0x206f},
	"currencysymbols": {0x20a0, 0x20cf}, "arrows": {0x2190, 0x21ff}, "mathematicaloperators": {0x2200, 0x22ff},
	"boxdrawing": {0x2500, 0x257f}, "miscellaneoussymbols": {0x2600, 0x26ff}, "dingbats": {0x2700, 0x27bf},
	"cjksymbolsandpunctuation": {0x3000, 0x303f}, "hiragana": {0x3040, 0x309f}, "katakana": {0x30a0, 0x30ff},
	"cjkunifiedideographs": {0x4e00, 0x9fff}, "hangulsyllables": {0xac00, 0xd7af}, "privateusearea": {0xe000, 0xf8ff},
	"variationselectors": {0xfe00, 0xfe0f}, "halfwidthandfullwidthforms": {0xff00, 0xffef}, "specials": {0xfff0, 0xffff},
	"miscellaneoussymbolsandpictographs": {0x1f300, 0x1f5ff}, "emoticons": {0x1f600, 0x1f64f},
	"transportandmapsymbols": {0x1f680, 0x1f6ff}, "supplementalsymbolsandpictographs": {0x1f900, 0x1f9ff},
}

var separators = strings.NewReplacer(" ", "", "_", "", "-", "")

func plain(name string) string { return strings.ToLower(separators.Replace(name)) }

// Under (?i), a class of one case stands for every case.
var caseless = map[string]string{
	"Lu": "LC", "Ll": "LC", "Lt": "LC", "IsLu": "LC", "IsLl": "LC", "IsLowercase": "LC", "IsUppercase": "LC",
	"javaLowerCase": "LC", "javaUpperCase": "LC", "Lower": "Alpha", "Upper": "Alpha",
}

func (t *translator) property(name string) (set, error) {
	if wider, ok := caseless[name]; ok && t.has(ignoreCase) {
		name = wider
	}
	if c, ok := posixClasses[name]; ok && name != "word" {
		return t.posixClass(c), nil
	}
	kind, value, hasKind := strings.Cut(name, "=")
	for _, prefix := range []string{"Is", "In", "java", ""} {
		if rest, ok := strings.CutPrefix(name, prefix); ok && !hasKind {
			kind, value, hasKind = prefix, rest, true
		}
	}
	var s set
	switch plain(kind) {
	case "in", "blk", "block":
		if block, ok := blocks[plain(value)]; ok {
			s = set{block}
		}
	case "sc", "script":
		s = script(value)
	case "", "gc", "generalcategory":
		s = category(value)
	case "java":
		if s = fromTables(binaryProperties[plain(value)]...); value == "Whitespace" {
			s = fromTables(unicode.Z).within(chars("\u00a0\u2007\u202f").negated()).with(spans("\t\r\x1c\x1f"))
		}
	case "is":
		s = fromTables(binaryProperties[plain(value)]...).with(fromTables(posixClasses[value].unicode...)).with(category(value)).with(script(value))
	}
	if len(s) == 0 {
		return nil, fmt.Errorf(`unknown property \p{%s}; a script is written \p{IsGreek}, and a category \p{Lu}`, name)
	}
	return s, nil
}

func script(name string) set {
	for known, table := range unicode.Scripts {
		if plain(known) == plain(name) {
			return fromTables(table)
		}
	}
	return nil
}

func category(name string) set {
	switch name {
	case "ASCII":
		return set{{0, unicode.MaxASCII}}
	case "L1":
		return set{{0, unicode.MaxLatin1}}
	case "LD":
		return fromTables(unicode.L, unicode.Nd)
	case "all":
		return set{}.negated()
	}
	if table, ok := unicode.Categories[name]; ok {
		return fromTables(table)
	}
	return nil
}
