package grok

import (
	"fmt"
	"strings"
)

// standard holds the patterns that Logstash and NiFi users know by name. They capture
// under the names that NiFi and Logstash without ECS use, and no alternative starts
// like another where that can be helped, so that little is tried twice.
var standard = map[string]string{
	"WORD":         `\b\w+\b`,
	"NOTSPACE":     `\S+`,
	"SPACE":        `\s*`,
	"DATA":         `.*?`,
	"GREEDYDATA":   `.*`,
	"QUOTEDSTRING": `(?<!\\)(?:"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|` + "`(?:[^`\\\\]++|\\\\.)*+`)",
	"QS":           `%{QUOTEDSTRING}`,
	"UUID":         `[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}`,
	"URN":          `urn:[0-9a-zA-Z][0-9a-zA-Z-]{0,31}:(?:[\w()+,.:=@;$!*'/?#-]|%[0-9a-fA-F]{2})+`,
	"LOGLEVEL": `(?i:trace|debug|info(?:rmation)?|notice|warn(?:ing)?|err(?:or)?|crit(?:ical)?|alert|fatal|severe|emerg(?:ency)?)` +
		`|FINE(?:ST|R)?|CONFIG`,

	"INT":         `[-+]?\d+`,
	"POSINT":      `\b[1-9]\d*\b`,
	"NONNEGINT":   `\b\d+\b`,
	"BASE10NUM":   `(?<![\d.+-])[-+]?(?:\d++(?:\.\d++)?+|\.\d++)`,
	"NUMBER":      `%{BASE10NUM}`,
	"BASE16NUM":   `(?<![0-9a-fA-F])[-+]?(?:0x)?[0-9a-fA-F]+`,
	"BASE16FLOAT": `\b(?<![0-9a-fA-F.])[-+]?(?:0x)?(?:[0-9a-fA-F]+(?:\.[0-9a-fA-F]*)?|\.[0-9a-fA-F]+)\b`,

	"USERNAME":       `[\w.-]+`,
	"USER":           `%{USERNAME}`,
	"EMAILLOCALPART": `[\w!#$%&'*+/=?^{|}~-]+(?:\.[\w!#$%&'*+/=?^{|}~-]+)*`,
	"EMAILADDRESS":   `%{EMAILLOCALPART}@%{HOSTNAME}`,

	"CISCOMAC":   `[0-9a-fA-F]{4}(?:\.[0-9a-fA-F]{4}){2}`,
	"WINDOWSMAC": `[0-9a-fA-F]{2}(?:-[0-9a-fA-F]{2}){5}`,
	"COMMONMAC":  `[0-9a-fA-F]{2}(?::[0-9a-fA-F]{2}){5}`,
	"MAC":        `%{COMMONMAC}|%{WINDOWSMAC}|%{CISCOMAC}`,
	"IPV4":       `(?<!\d)` + octet + `\.` + octet + `\.` + octet + `\.` + octet + `(?!\d)`,
	"IPV6":       ipv6(),
	"IP":         `%{IPV4}|%{IPV6}`,
	"HOSTNAME":   `\b[0-9a-zA-Z][0-9a-zA-Z-]{0,62}(?:\.[0-9a-zA-Z][0-9a-zA-Z-]{0,62})*\.?`,
	"HOST":       `%{HOSTNAME}`,
	"IPORHOST":   `%{IP}|%{HOSTNAME}`,
	"HOSTPORT":   `%{IPORHOST}:%{POSINT}`,

	"UNIXPATH":     `(?:/[\w%!$@:.,+~-]*+)+`,
	"WINPATH":      `(?:[a-zA-Z]++:|\\)(?:\\[^\\?*]*)+`,
	"PATH":         `%{UNIXPATH}|%{WINPATH}`,
	"TTY":          `/dev/(?:pts|tty[pq]?)\w*/?\d+`,
	"URIPROTO":     `[a-zA-Z][a-zA-Z0-9+.-]+`,
	"URIHOST":      `%{IPORHOST}(?::%{POSINT:port})?`,
	"URIPATH":      `/[\w/$.+!*'(){},~:;=@#%&-]*`,
	"URIQUERY":     `[\w$.+!*'|(){},~@#%&/=:;?\[\]<>-]*`,
	"URIPARAM":     `\?%{URIQUERY}`,
	"URIPATHPARAM": `%{URIPATH}%{URIPARAM}?`,
	"URI":          `%{URIPROTO}://(?:%{USER}(?::[^@]*)?@)?%{URIHOST}?%{URIPATHPARAM}?`,

	"MONTH": `\b(?:[Jj]an(?:uary)?|[Ff]eb(?:ruary)?|[Mm]ar(?:ch)?|[Aa]pr(?:il)?|[Mm]ay|[Jj]une?|[Jj]uly?` +
		`|[Aa]ug(?:ust)?|[Ss]ep(?:t(?:ember)?)?|[Oo]ct(?:ober)?|[Nn]ov(?:ember)?|[Dd]ec(?:ember)?)\b`,
	"MONTHNUM":           `1[0-2]|0?[1-9]`,
	"MONTHNUM2":          `1[0-2]|0[1-9]`,
	"MONTHDAY":           `[12]\d|3[01]|0?[1-9]`,
	"DAY":                `Mon(?:day)?|Tue(?:sday)?|Wed(?:nesday)?|Thu(?:rsday)?|Fri(?:day)?|Sat(?:urday)?|Sun(?:day)?`,
	"YEAR":               `\d\d(?:\d\d)?`,
	"HOUR":               `2[0-3]|[01]?\d`,
	"MINUTE":             `[0-5]\d`,
	"SECOND":             `(?:60|[0-5]?\d)(?:[.,:]\d+)?`,
	"TIME":               `(?<!\d)%{HOUR}:%{MINUTE}:%{SECOND}(?!\d)`,
	"TZ":                 `[APMCE][SD]T|UTC|GMT`,
	"DATE_US":            `%{MONTHNUM}[/-]%{MONTHDAY}[/-]%{YEAR}`,
	"DATE_EU":            `%{MONTHDAY}[./-]%{MONTHNUM}[./-]%{YEAR}`,
	"DATE":               `%{DATE_US}|%{DATE_EU}`,
	"DATESTAMP":          `%{DATE}[ -]%{TIME}`,
	"ISO8601_TIMEZONE":   `Z|[-+]%{HOUR}(?::?%{MINUTE})?`,
	"ISO8601_SECOND":     `%{SECOND}`,
	"TIMESTAMP_ISO8601":  `%{YEAR}-%{MONTHNUM}-%{MONTHDAY}[T ]%{HOUR}:?%{MINUTE}(?::?%{SECOND})?%{ISO8601_TIMEZONE}?`,
	"DATESTAMP_RFC822":   `%{DAY} %{MONTH} %{MONTHDAY} %{YEAR} %{TIME} %{TZ}`,
	"DATESTAMP_RFC2822":  `%{DAY}, %{MONTHDAY} %{MONTH} %{YEAR} %{TIME} %{ISO8601_TIMEZONE}`,
	"DATESTAMP_OTHER":    `%{DAY} %{MONTH} %{MONTHDAY} %{TIME} %{TZ} %{YEAR}`,
	"DATESTAMP_EVENTLOG": `%{YEAR}%{MONTHNUM2}%{MONTHDAY}%{HOUR}%{MINUTE}%{SECOND}`,
	"HTTPDATE":           `%{MONTHDAY}/%{MONTH}/%{YEAR}:%{TIME} %{INT}`,
	"HTTPDERROR_DATE":    `%{DAY} %{MONTH} %{MONTHDAY} %{TIME} %{YEAR}`,

	"SYSLOGTIMESTAMP": `%{MONTH} +%{MONTHDAY} %{TIME}`,
	"PROG":            `[!-Z\\^-~]+`,
	"SYSLOGPROG":      `%{PROG:program}(?:\[%{POSINT:pid}\])?`,
	"SYSLOGHOST":      `%{IPORHOST}`,
	"SYSLOGFACILITY":  `<%{NONNEGINT:facility}\.%{NONNEGINT:priority}>`,
	"SYSLOGBASE":      `%{SYSLOGTIMESTAMP:timestamp} (?:%{SYSLOGFACILITY} )?%{SYSLOGHOST:logsource} %{SYSLOGPROG}:`,
	"SYSLOGLINE":      `%{SYSLOGBASE} %{GREEDYDATA:message}`,

	"HTTPDUSER": `%{USER}|%{EMAILADDRESS}`,
	"COMMONAPACHELOG": `%{IPORHOST:clientip} %{HTTPDUSER:ident} %{HTTPDUSER:auth} \[%{HTTPDATE:timestamp}\] ` +
		`"(?:%{WORD:verb} %{NOTSPACE:request}(?: HTTP/%{NUMBER:httpversion})?|%{DATA:rawrequest})" %{NUMBER:response} (?:%{NUMBER:bytes}|-)`,
	"COMBINEDAPACHELOG": `%{COMMONAPACHELOG} %{QS:referrer} %{QS:agent}`,
	"HTTPD_COMMONLOG":   `%{COMMONAPACHELOG}`,
	"HTTPD_COMBINEDLOG": `%{COMBINEDAPACHELOG}`,
	"HTTPD20_ERRORLOG":  `\[%{HTTPDERROR_DATE:timestamp}\] \[%{LOGLEVEL:loglevel}\] (?:\[client %{IPORHOST:clientip}\] )?%{GREEDYDATA:errormsg}`,
	"HTTPD24_ERRORLOG": `\[%{HTTPDERROR_DATE:timestamp}\] \[%{WORD:module}?:(?<loglevel>\w+)\] \[pid %{POSINT:pid}(?::tid %{INT:tid})?\]` +
		`(?: \(%{POSINT:proxy_errorcode}\)%{DATA:proxy_errormessage}:)?(?: \[client %{IPORHOST:client}:%{POSINT:clientport}\])?` +
		`(?: (?<errorcode>AH\d+):)? %{GREEDYDATA:message}`,
	"HTTPD_ERRORLOG": `%{HTTPD20_ERRORLOG}|%{HTTPD24_ERRORLOG}`,

	"JAVACLASS":          `[a-zA-Z_$][\w$]*(?:\.[a-zA-Z_$][\w$]*)*`,
	"JAVAFILE":           `[\w$. -]+`,
	"JAVAMETHOD":         `<(?:cl)?init>|[a-zA-Z_$][\w$]*`,
	"JAVATHREAD":         `[A-Z]{2}-Processor\d+`,
	"JAVALOGMESSAGE":     `.*`,
	"JAVASTACKTRACEPART": `\s*at %{JAVACLASS:class}\.%{JAVAMETHOD:method}\(%{JAVAFILE:file}(?::%{INT:line})?\)`,
}

const octet = `(?:25[0-5]|2[0-4]\d|[01]?\d?\d)`

// ipv6 spells out the grammar of RFC 4291: eight groups, or at most seven around one "::",
// of which the last two may be written as an IPv4 address. A zone may follow.
func ipv6() string {
	const group = `[0-9a-fA-F]{1,4}`
	forms := []string{fmt.Sprintf(`(?:%s:){6}(?:%%{IPV4}|%[1]s:%[1]s)`, group)}
	for before := 7; before >= 0; before-- {
		form, room := "::", 7-before
		if before > 0 {
			form = fmt.Sprintf(`(?:%s:){%d}:`, group, before)
		}
		switch {
		case room == 1:
			form += `(?:` + group + `)?`
		case room > 1:
			form += fmt.Sprintf(`(?:(?:%s:){0,%d}%%{IPV4}|%[1]s(?::%[1]s){0,%[3]d})?`, group, room-2, room-1)
		}
		forms = append(forms, form)
	}
	return `(?<![0-9a-fA-F])(?=[0-9a-fA-F]{0,4}:)(?:` + strings.Join(forms, "|") + `)(?:%[\w.-]+)?`
}
