package webcall

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"partitioner/config"
)

// maxLine bounds a URL or a header's value. Servers refuse longer ones, often by hanging up, which looks like an outage.
const maxLine = 8 << 10

// Attributes gives the text of a record's attribute. The text need only last until the next call.
type Attributes func(name string) ([]byte, error)

// A Request is one call, ready to send. It owns its memory.
type Request struct {
	url    string
	header http.Header
	body   []byte
}

// Request fills in the URL and the headers for one record, and copies body. Its
// error is a *Refused, or one that attributes gave.
func (c *Client) Request(attributes Attributes, body []byte, contentType string) (*Request, error) {
	address, err := c.url.fill(attributes)
	if err != nil {
		return nil, err
	}
	r := &Request{url: address, header: http.Header{"User-Agent": {"partitioner"}}}
	// Many servers refuse a GET with a body, so there is none where the URL holds the question.
	if c.method != http.MethodGet || !c.url.hasAttributes {
		r.body = slices.Clone(body)
		r.header.Set("Content-Type", contentType)
	}
	for _, header := range c.headers {
		if header.Value.Null {
			r.header.Del(header.Name)
			continue
		}
		value, err := fill(nil, header.Value.Parts, attributes, isHeaderText)
		if err != nil {
			return nil, err
		}
		r.header.Set(header.Name, string(value))
	}
	return r, nil
}

// digest is equal for equal requests.
func (r *Request) digest() string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%s\n", r.url)
	_ = r.header.Write(hash) // sorted, one a line; a hash never fails
	fmt.Fprintf(hash, "\n%s", r.body)
	return string(hash.Sum(nil))
}

// A urlTemplate is a URL in which data can be only part of one path segment, or of the query.
type urlTemplate struct {
	origin        string          // with any user info
	segments      [][]config.Part // of the path
	query         []config.Part   // from the "?"
	hasAttributes bool
}

var originPattern = regexp.MustCompile(`^(?i:https?)://[^/?#]+`)

func parseURL(template *config.Template) (*urlTemplate, error) {
	parts := slices.Clone(template.Parts)
	t := &urlTemplate{}
	if len(parts) > 0 {
		t.origin = originPattern.FindString(parts[0].Literal)
	}
	if t.origin == "" || t.origin == parts[0].Literal && len(parts) > 1 {
		return nil, errors.New("the URL must start with http:// or https:// and a fixed host; attributes may follow the first / or ?")
	}
	if _, err := url.Parse(t.origin); err != nil {
		return nil, errors.New("the URL's host, port or user info is malformed") // err would quote a password
	}
	parts[0].Literal = parts[0].Literal[len(t.origin):]
	for _, part := range parts {
		t.hasAttributes = t.hasAttributes || part.Attribute != ""
		if strings.Contains(part.Literal, "#") {
			return nil, errors.New("what follows # in a URL is never sent: write %23")
		}
		part.Literal = escapeLiteral(part.Literal)
		t.add(part)
	}
	return t, nil
}

func (t *urlTemplate) add(part config.Part) {
	switch {
	case t.query != nil:
		t.query = append(t.query, part)
	case part.Attribute != "":
		t.segments[len(t.segments)-1] = append(t.segments[len(t.segments)-1], part)
	default:
		path, query, hasQuery := strings.Cut(part.Literal, "?")
		for i, text := range strings.Split(path, "/") {
			if i > 0 {
				t.segments = append(t.segments, nil)
			}
			if text != "" {
				t.segments[len(t.segments)-1] = append(t.segments[len(t.segments)-1], config.Part{Literal: text})
			}
		}
		if hasQuery {
			t.query = []config.Part{{Literal: "?" + query}}
		}
	}
}

var needsEscape = regexp.MustCompile(`%[0-9A-Fa-f]{2}|[^-\w.~!$&'()*+,;=:@/?\[\]]`)

// escapeLiteral makes the fixed text of a URL valid. If any were not, net/url
// would encode the whole path afresh, and turn the data's %2F back into a slash.
func escapeLiteral(text string) string {
	return needsEscape.ReplaceAllStringFunc(text, func(match string) string {
		if len(match) == 3 && match[0] == '%' {
			return match
		}
		return string(appendEscaped(nil, []byte(match), isUnreserved))
	})
}

func (t *urlTemplate) fill(attributes Attributes) (string, error) {
	address := []byte(t.origin)
	for _, segment := range t.segments {
		start := len(address) + 1
		var err error
		if address, err = fill(append(address, '/'), segment, attributes, isUnreserved); err != nil {
			return "", err
		}
		// No escape hides these: servers decode %2E before they resolve a path.
		text := string(address[start:])
		if i := slices.IndexFunc(segment, isAttribute); i >= 0 && (text == "" || text == "." || text == "..") {
			return "", refuse(`${%s} is empty, "." or "..", which would change the URL's path`, segment[i].Attribute)
		}
	}
	address, err := fill(address, t.query, attributes, isUnreserved)
	return string(address), err
}

func isAttribute(part config.Part) bool { return part.Attribute != "" }

func fill(dst []byte, parts []config.Part, attributes Attributes, safe func(byte) bool) ([]byte, error) {
	for _, part := range parts {
		if !isAttribute(part) {
			dst = append(dst, part.Literal...)
			continue
		}
		text, err := attributes(part.Attribute)
		if err != nil {
			return nil, err
		}
		if dst = appendEscaped(dst, text[:min(len(text), maxLine+1)], safe); len(dst) > maxLine {
			return nil, refuse("${%s} makes a URL or header longer than %d bytes", part.Attribute, maxLine)
		}
	}
	return dst, nil
}

func appendEscaped(dst, text []byte, safe func(byte) bool) []byte {
	for _, c := range text {
		if safe(c) {
			dst = append(dst, c)
		} else {
			dst = fmt.Appendf(dst, "%%%02X", c)
		}
	}
	return dst
}

func isUnreserved(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("-._~", c) >= 0
}

func isHeaderText(c byte) bool { return c >= ' ' && c != 0x7f }
