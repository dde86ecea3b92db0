// Package webcall calls the web service of an enrichment.
//
// A call blocks until it has an outcome. No connection, a timeout, 408, 429 and
// 5xx are an outage, and the call is repeated under the same Idempotency-Key.
// Data cannot change the host or the shape of the path, or add a header, and no
// error quotes data, a URL's path or a response's body.
package webcall

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"

	"partitioner/config"
	"partitioner/internal/outage"
)

const (
	maxResponse   = 8 << 20
	maxRedirects  = 5
	maxRetryAfter = 10 * time.Minute
)

// Refused is the outcome of a call that will never succeed, which makes its record a bad one.
type Refused struct{ Message string }

func (e *Refused) Error() string { return e.Message }

func refuse(format string, args ...any) error { return &Refused{fmt.Sprintf(format, args...)} }

// A Client calls one web service. It is safe for concurrent use.
type Client struct {
	method  string
	url     *urlTemplate
	headers []config.Header
	service string // for messages
	web     *http.Client
	slots   chan struct{}
	cache   *cache // nil if there is none
	// quietUntil is the end of the latest Retry-After, in Unix nanoseconds. It binds every call.
	quietUntil atomic.Int64
}

// New returns a client without calling the service. Its error says what is wrong with the settings.
func New(settings *config.HTTP) (*Client, error) {
	address, err := parseURL(settings.URL)
	if err != nil {
		return nil, err
	}
	for _, header := range settings.Headers.Set {
		if err := checkHeader(header); err != nil {
			return nil, err
		}
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = settings.Concurrency, settings.Concurrency
	transport.MaxResponseHeaderBytes = 1 << 20
	if transport.TLSClientConfig, err = settings.TLS.Config(); err != nil {
		return nil, err
	}
	origin, _ := url.Parse(address.origin) // parseURL has accepted it
	return &Client{
		method:  settings.Method,
		url:     address,
		headers: settings.Headers.Set,
		service: "the web service at " + origin.Host,
		web:     &http.Client{Transport: transport, Timeout: settings.Timeout, CheckRedirect: checkRedirect},
		slots:   make(chan struct{}, settings.Concurrency),
		cache:   newCache(settings.Cache),
	}, nil
}

func checkHeader(header config.Header) error {
	switch parts := header.Value.Parts; {
	case !httpguts.ValidHeaderFieldName(header.Name):
		return fmt.Errorf("%q is not a name that an HTTP header may have", header.Name)
	case slices.ContainsFunc(parts, func(p config.Part) bool { return !httpguts.ValidHeaderFieldValue(p.Literal) }):
		return fmt.Errorf("the header %s holds a line break or another control character", header.Name)
	case strings.EqualFold(header.Name, "Host") && slices.ContainsFunc(parts, isAttribute):
		return errors.New("the header Host must be fixed: data may not choose a host")
	}
	return nil
}

// checkRedirect follows only where the same question goes to the same server. A
// 302 would turn a POST into a GET without its body, whose answer is another's.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	first := earlier[0]
	if len(earlier) > maxRedirects || next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host ||
		next.Method != first.Method || next.ContentLength != first.ContentLength {
		return http.ErrUseLastResponse
	}
	return nil
}

// Close frees the idle connections.
func (c *Client) Close() { c.web.CloseIdleConnections() }

// Call returns the response's body, which the caller must not change, or nil for a null
// enrichment: 404, or no content. Its error is a *Refused, or says that ctx ended.
func (c *Client) Call(ctx context.Context, request *Request, idempotencyKey string) ([]byte, error) {
	call := func() (body []byte, err error) {
		err = outage.Wait(ctx, c.service, func() (err error) {
			body, err = c.attempt(ctx, request, idempotencyKey)
			return err
		})
		return body, err
	}
	if c.cache == nil {
		return call()
	}
	return c.cache.get(ctx, request.digest(), call)
}

func (c *Client) attempt(ctx context.Context, request *Request, idempotencyKey string) ([]byte, error) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if quiet := time.Until(time.Unix(0, c.quietUntil.Load())); quiet > 0 {
		return nil, outage.RetryAfter(errors.New("it asked for a pause with Retry-After"), quiet)
	}
	sent, err := http.NewRequestWithContext(ctx, c.method, request.url, bytes.NewReader(request.body))
	if err != nil {
		return nil, refuse("the URL for %s is malformed", c.service)
	}
	sent.Header, sent.Host = request.header.Clone(), request.header.Get("Host")
	if sent.Header.Get("Idempotency-Key") == "" {
		sent.Header.Set("Idempotency-Key", string(appendEscaped(nil, []byte(idempotencyKey), isHeaderText)))
	}
	response, err := c.web.Do(sent)
	if err != nil {
		return nil, outage.Retry(withoutData(err))
	}
	defer response.Body.Close()
	return c.outcome(response)
}

func (c *Client) outcome(response *http.Response) ([]byte, error) {
	code := response.StatusCode
	if code/100 == 2 {
		return c.read(response)
	}
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // so that the connection can be used again
	status := strings.TrimSpace(fmt.Sprintf("%d %s", code, http.StatusText(code)))
	switch {
	case code == http.StatusNotFound:
		return nil, nil
	case code >= 500 || code == http.StatusRequestTimeout || code == http.StatusTooManyRequests:
		pause := retryAfter(response.Header.Get("Retry-After"), time.Now())
		if until := time.Now().Add(pause).UnixNano(); pause > 0 && until > c.quietUntil.Load() {
			c.quietUntil.Store(until)
		}
		return nil, outage.RetryAfter(fmt.Errorf("it answered %s", status), pause)
	case code/100 == 3:
		return nil, refuse("%s answered %s; a redirect is followed only on the same host and with the same request, so put the final address in url", c.service, status)
	default:
		return nil, refuse("%s answered %s", c.service, status)
	}
}

func (c *Client) read(response *http.Response) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponse+1))
	switch {
	case err != nil:
		return nil, outage.Retry(withoutData(err))
	case len(body) > maxResponse:
		return nil, refuse("%s answered with more than %d MiB", c.service, maxResponse>>20)
	case len(body) == 0:
		return nil, nil
	}
	return body, nil
}

// withoutData drops the URL that net/http puts in front of an error, and what it quotes of a malformed answer.
func withoutData(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	cause, _, _ := strings.Cut(err.Error(), ` "`)
	return errors.New(cause)
}

// retryAfter reads a number of seconds or a date. Anything else is no pause.
func retryAfter(header string, now time.Time) time.Duration {
	seconds, err := strconv.ParseFloat(header, 64)
	if at, dateErr := http.ParseTime(header); dateErr == nil {
		seconds, err = at.Sub(now).Seconds(), nil
	}
	if err != nil || !(seconds > 0) {
		return 0
	}
	return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second))
}
