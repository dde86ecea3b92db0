package javatime

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestWhatIsFormattedParsesBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, pattern := range []string{
		"yyyy-MM-dd'T'HH:mm:ss.SSSXXXXX", "yyyyMMddHHmmssSSSxxxx", "EEEE, ppd MMMM uuuu h:mm:ss.SSS a O",
		"YYYY-'W'ww-e kk:mm:ss.n ZZZZ", "y G DDD A ZZZZZ", "g N XXXX", "yyyy-MM-W-c K:m:s.SSS a z",
	} {
		p, err := Compile(pattern)
		if err != nil {
			t.Fatal(err)
		}
		for _, id := range []string{"UTC", "America/St_Johns", "Australia/Adelaide", "Europe/Berlin", "GMT-3:30"} {
			zone, err := Zone(id)
			if err != nil {
				t.Fatal(err)
			}
			for range 300 {
				want := time.UnixMilli(8e11 + random.Int64N(1e12)).In(zone)
				text := string(p.Append(nil, want))
				if got, err := p.Parse(text, time.UTC); err != nil || !got.Equal(want) {
					t.Fatalf("%s read %q as %v, %v; want %v", pattern, text, got, err, want)
				}
			}
		}
	}
}

func TestTemplatesAgreeWithTheGeneralForm(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, pattern := range []string{"yyyy-MM-dd", "'day='uuuuMMdd/HH", "ss:mm dd.MM.yyyy年"} {
		fast, _ := Compile(pattern)
		if fast.template == nil {
			t.Fatalf("%s has no template", pattern)
		}
		for range 2000 {
			at := time.UnixMilli(random.Int64N(6e14) - 2e14).UTC()
			if got, want := fast.Append([]byte("x"), at), (&Pattern{elements: fast.elements}).Append([]byte("x"), at); string(got) != string(want) {
				t.Fatalf("%s gives %s, want %s", pattern, got, want)
			}
		}
	}
}

func TestParseISO(t *testing.T) {
	for text, want := range map[string]string{
		"2024-06-15":                              "2024-06-15T00:00:00Z",
		"2024-06-15 14:30":                        "2024-06-15T14:30:00Z",
		"2024-06-15t14:30:45,5z":                  "2024-06-15T14:30:45.5Z",
		"2024-06-15T14:30:45.1234567891+0530":     "2024-06-15T09:00:45.123456789Z",
		"2024-06-15 14:30:45-07":                  "2024-06-15T21:30:45Z",
		"2024-06-15T14:30:45+02:00[Europe/Paris]": "2024-06-15T12:30:45Z",
		"20240615T143045Z":                        "2024-06-15T14:30:45Z",
		"2016-12-31T23:59:60Z":                    "2016-12-31T23:59:59Z",
		"2024-12-31T24:00:00":                     "2025-01-01T00:00:00Z",

		"2023-02-29": "", "2024-13-01": "", "2024-06-00": "", "2024-06-15T25:00": "", "2024-06-15T": "",
		"2024-06-15T14:30+19:00": "", "2024-06-15T14:30[Europe/Paris]": "", "15/06/2024": "", "1718461845123": "", "": "",
	} {
		got := ""
		if parsed, ok := ParseISO(text); ok {
			got = parsed.Format(time.RFC3339Nano)
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestTheHostsZoneHasNoName(t *testing.T) {
	for _, id := range []string{"Local", "localtime", "../zoneinfo/UTC", "/etc/localtime"} {
		if zone, err := Zone(id); err == nil {
			t.Errorf("%s is %v", id, zone)
		}
	}
}

func TestAdvice(t *testing.T) {
	for pattern, want := range map[string]string{
		"YYYY-MM-dd": "week-based", "yyyy-MM-DD": "day of the year", "yyyy-mm-dd": "minutes", "hh:mm": "1 to 12",
		"yyyy-MM-dd HH:mm": "", "YYYY-'M'ww": "", "yyyy-DDD": "", "h:mm a": "", "mm:ss": "",
	} {
		p, _ := Compile(pattern)
		if got := strings.Join(p.Advice(), ""); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

func FuzzPattern(f *testing.F) {
	f.Add("yyyy-MM-dd['T'HH:mm[:ss]][XXX][ z]", "2024-06-15T14:30+05:30", int64(1718461845123))
	f.Add("EEE, ppd MMM uuuu h B N", "20240615T143045Z", int64(-1))
	f.Fuzz(func(t *testing.T, pattern, text string, millis int64) {
		if want, err := time.Parse(time.RFC3339, text); err == nil {
			if got, ok := ParseISO(text); ok && !got.Equal(want) {
				t.Fatalf("%q gives %v, want %v", text, got, want)
			}
		}
		_, _ = ParseISO(text)
		_, _ = Zone(text)
		if p, err := Compile(pattern); err == nil {
			_, _ = p.Parse(text, time.UTC)
			_, _ = p.Parse(string(p.Append(nil, time.UnixMilli(millis).UTC())), time.UTC)
		}
	})
}
