package javatime

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for hosts and images that have no zone database
)

// The three-letter ids of java.util.TimeZone.
var shortIDs = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires", "ART": "Africa/Cairo",
	"AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka", "CAT": "Africa/Harare",
	"CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai", "EAT": "Africa/Addis_Ababa",
	"ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo", //nolint:misspell // Java's id
	"MIT": "Pacific/Apia", "NET": "Asia/Yerevan", "NST": "Pacific/Auckland", "PLT": "Asia/Karachi",
	"PNT": "America/Phoenix", "PRT": "America/Puerto_Rico", "PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal",
	"VST": "Asia/Ho_Chi_Minh",
}

// regions holds the zones loaded so far, which the database bounds.
var regions sync.Map

// Zone returns the zone of an id such as Asia/Tokyo, PST, GMT+8 or +02:00. The empty id is UTC.
func Zone(id string) (*time.Location, error) {
	if id == "" || id == "UTC" || id == "Z" {
		return time.UTC, nil
	}
	if seconds, ok := parseAnyOffset(strings.TrimPrefix(strings.TrimPrefix(id, "GMT"), "UTC")); ok {
		return time.FixedZone(string(longGMT.append(nil, seconds)), seconds), nil
	}
	if zone, ok := regions.Load(id); ok {
		return zone.(*time.Location), nil
	}
	// Local and localtime are the host's zone, and a path has many spellings.
	if id != "Local" && id[0] >= 'A' && id[0] <= 'Z' && !strings.Contains(id, ".") && !strings.Contains(id, "//") {
		id = strings.Clone(id)
		if zone, err := time.LoadLocation(cmp.Or(shortIDs[id], id)); err == nil {
			regions.Store(id, zone)
			return zone, nil
		}
	}
	return nil, fmt.Errorf("unknown time zone %q; use a name such as Europe/Berlin, or an offset such as +02:00", id)
}

// A namedZone is the English names that places in step with each other share.
type namedZone struct {
	minutes                   int // from UTC, in standard time
	standard, daylight, short string
	long                      string // with % for Standard, Daylight or Summer
	summer                    bool
	regions                   string // where the zone database has no letters of its own
}

// Where two share letters, parsing takes the first unless the zone in force says otherwise.
var namedZones = []namedZone{
	{0, "UTC", "", "UTC", "Coordinated Universal Time", false, ""},
	{0, "GMT", "", "GMT", "Greenwich Mean Time", false, ""},
	{0, "", "BST", "GMT", "British % Time", true, ""},
	{0, "", "IST", "GMT", "Irish Standard Time", false, ""},
	{0, "WET", "WEST", "WET", "Western European % Time", true, ""},
	{60, "CET", "CEST", "CET", "Central European % Time", true, ""},
	{120, "EET", "EEST", "EET", "Eastern European % Time", true, ""},
	{-210, "NST", "NDT", "NT", "Newfoundland % Time", false, ""},
	{-240, "AST", "ADT", "AT", "Atlantic % Time", false, ""},
	{-300, "EST", "EDT", "ET", "Eastern % Time", false, ""},
	{-360, "CST", "CDT", "CT", "Central % Time", false, ""},
	{-420, "MST", "MDT", "MT", "Mountain % Time", false, ""},
	{-480, "PST", "PDT", "PT", "Pacific % Time", false, ""},
	{-540, "AKST", "AKDT", "AKT", "Alaska % Time", false, ""},
	{-600, "HST", "HDT", "HST", "Hawaii-Aleutian % Time", false, ""},
	{-180, "BRT", "BRST", "BRT", "Brasilia % Time", true, "America/Sao_Paulo America/Bahia America/Fortaleza America/Recife"},
	{-180, "ART", "ARST", "ART", "Argentina % Time", true, "America/Argentina/Buenos_Aires America/Buenos_Aires"},
	{-240, "CLT", "CLST", "CLT", "Chile % Time", true, "America/Santiago"},
	{-300, "COT", "", "COT", "Colombia % Time", false, "America/Bogota"},
	{-300, "PET", "", "PET", "Peru % Time", false, "America/Lima"},
	{60, "WAT", "", "WAT", "West Africa % Time", false, ""},
	{120, "CAT", "", "CAT", "Central Africa Time", false, ""},
	{120, "SAST", "", "SAT", "South Africa Standard Time", false, ""},
	{180, "EAT", "", "EAT", "East Africa Time", false, ""},
	{180, "MSK", "MSD", "MT", "Moscow % Time", true, ""},
	{180, "TRT", "", "TRT", "Turkey Time", false, "Europe/Istanbul"},
	{180, "AST", "", "AT", "Arabian % Time", false, "Asia/Riyadh Asia/Baghdad Asia/Qatar Asia/Kuwait"},
	{210, "IRST", "IRDT", "IT", "Iran % Time", false, "Asia/Tehran"},
	{240, "GST", "", "GT", "Gulf Standard Time", false, "Asia/Dubai Asia/Muscat"},
	{300, "PKT", "", "PKT", "Pakistan % Time", false, ""},
	{330, "IST", "", "IT", "India Standard Time", false, ""},
	{120, "IST", "IDT", "IT", "Israel % Time", false, ""},
	{345, "NPT", "", "NPT", "Nepal Time", false, "Asia/Kathmandu Asia/Katmandu"},
	{360, "BDT", "", "BDT", "Bangladesh % Time", false, "Asia/Dhaka"},
	{420, "ICT", "", "ICT", "Indochina Time", false, "Asia/Bangkok Asia/Ho_Chi_Minh"},
	{420, "WIB", "", "WIB", "Western Indonesia Time", false, ""},
	{480, "CST", "", "CT", "China % Time", false, ""},
	{480, "HKT", "", "HKT", "Hong Kong % Time", false, ""},
	{480, "SGT", "", "SGT", "Singapore Standard Time", false, "Asia/Singapore Singapore"},
	{480, "MYT", "", "MYT", "Malaysia Time", false, "Asia/Kuala_Lumpur"},
	{480, "PST", "", "PT", "Philippine % Time", false, ""},
	{540, "JST", "", "JT", "Japan % Time", false, ""},
	{540, "KST", "", "KT", "Korean % Time", false, ""},
	{480, "AWST", "AWDT", "AWT", "Australian Western % Time", false, ""},
	{570, "ACST", "ACDT", "ACT", "Australian Central % Time", false, ""},
	{600, "AEST", "AEDT", "AET", "Australian Eastern % Time", false, ""},
	{720, "NZST", "NZDT", "NZT", "New Zealand % Time", false, ""},
	{840, "LINT", "", "LINT", "Line Islands Time", false, "Pacific/Kiritimati"},
}

// A zoneNames is one season of a namedZone.
type zoneNames struct {
	seconds                              int
	short, long, shortGeneric, longPlain string
	regions                              []string
}

var seasons = sync.OnceValue(func() (all []zoneNames) {
	for _, z := range namedZones {
		add := func(minutes int, short, season string) {
			if short != "" {
				long, plain := strings.Replace(z.long, "%", season, 1), strings.Replace(z.long, "% ", "", 1)
				all = append(all, zoneNames{minutes * 60, short, long, z.short, plain, strings.Fields(z.regions)})
			}
		}
		add(z.minutes, z.standard, "Standard")
		if z.summer {
			add(z.minutes+60, z.daylight, "Summer")
		} else {
			add(z.minutes+60, z.daylight, "Daylight")
		}
	}
	return all
})

// appendZoneName falls back on the offset, as Java does for a zone that it has no name for.
func appendZoneName(dst []byte, t time.Time, long, generic bool) []byte {
	letters, seconds := t.Zone()
	for _, z := range seasons() {
		if z.seconds != seconds || z.short != letters && !slices.Contains(z.regions, t.Location().String()) {
			continue
		}
		switch {
		case long && generic:
			return append(dst, z.longPlain...)
		case long:
			return append(dst, z.long...)
		case generic:
			return append(dst, z.shortGeneric...)
		default:
			return append(dst, z.short...)
		}
	}
	if !long && letters != "" && isLetter(letters[0]) {
		return append(dst, letters...)
	}
	return longGMT.append(dst, seconds)
}
