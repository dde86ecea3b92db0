// Package registry is the client of a Confluent-compatible schema registry.
//
// Only the registry's own "no such schema" is ever blamed on a record. An outage
// or a refusal to register is waited out. A wrong address or wrong credentials
// are an error until the registry has answered once, and an outage from then on.
// No error or log line holds a password, a token or a URL's user info.
package registry

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"partitioner/config"
	"partitioner/internal/outage"
	"partitioner/serde"
)

const (
	server         = "the schema registry"
	defaultTimeout = 10 * time.Second
	maxQuoted      = 300 // bytes of the registry's own message in an error
)

// A Client is a [serde.Registry]. It caches what cannot change.
type Client struct {
	endpoints []endpoint
	current   atomic.Uint64 // counts the endpoints given up on
	answered  atomic.Bool
	cache     cache
}

type endpoint struct {
	api     *sr.Client
	address string // safe to show
}

// Open returns a client without calling the registry. For nil settings it returns nil.
func Open(settings *config.Registry) (serde.Registry, error) {
	if settings == nil {
		return nil, nil
	}
	secure, err := settings.TLS.Config()
	if err != nil {
		return nil, fmt.Errorf("registry: %w", err)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = secure
	web := &http.Client{Timeout: cmp.Or(settings.Timeout, defaultTimeout), Transport: transport}
	signIn := signer(settings.Auth.Credentials)

	c := new(Client)
	for _, address := range settings.URLs {
		api, err := sr.NewClient(sr.URLs(address), sr.HTTPClient(web), sr.UserAgent("partitioner"), sr.PreReq(signIn))
		if err != nil {
			return nil, err
		}
		c.endpoints = append(c.endpoints, endpoint{api: api, address: withoutSecrets(address)})
	}
	if len(c.endpoints) == 0 {
		return nil, errors.New("registry.url is not set")
	}
	return c, nil
}

func signer(credentials config.Credentials) func(*http.Request) error {
	tokens := credentials.Tokens()
	return func(request *http.Request) error {
		if tokens != nil {
			token, err := tokens()
			request.Header.Set("Authorization", "Bearer "+token)
			return err
		}
		if credentials.Username != "" {
			request.SetBasicAuth(credentials.Username, credentials.Password.Reveal())
		}
		return nil
	}
}

// withoutSecrets drops user info and the query, even from a URL that does not parse.
func withoutSecrets(address string) string {
	address, _, _ = strings.Cut(address[strings.LastIndexByte(address, '@')+1:], "?")
	return address
}

// A failure is a request that the registry did not fulfil.
type failure struct {
	kind failureKind
	text string
}

type failureKind int

const (
	unavailable failureKind = iota // no answer, or one that asks to come back
	misdirected                    // what answered is not a registry, or is not trusted
	forbidden                      // the credentials or the registry's mode do not allow it
	rejected                       // the schema is invalid or incompatible
)

func (f *failure) Error() string { return f.text }

// try makes one attempt, on each endpoint until one is available. Its error is
// serde.ErrNotRegistered or a *failure.
func (c *Client) try(request func(*sr.Client) error) (err error) {
	for range c.endpoints {
		turn := c.current.Load()
		at := c.endpoints[turn%uint64(len(c.endpoints))]
		if err = classify(at.address, request(at.api)); !is(err, unavailable) {
			break
		}
		c.current.CompareAndSwap(turn, turn+1)
	}
	if err == nil || errors.Is(err, serde.ErrNotRegistered) {
		c.answered.Store(true)
	}
	return err
}

// read makes a request that changes nothing, waiting out outages.
func (c *Client) read(ctx context.Context, what string, request func(*sr.Client) error) error {
	return outage.Wait(ctx, server, func() error {
		err := c.try(request)
		if err == nil || errors.Is(err, serde.ErrNotRegistered) {
			return err
		}
		described := fmt.Errorf("cannot read %s: %w", what, err)
		if is(err, unavailable) || c.answered.Load() {
			return outage.Retry(described)
		}
		return described
	})
}

func is(err error, kind failureKind) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.kind == kind
}

func classify(address string, err error) error {
	if err == nil {
		return nil
	}
	fail := func(kind failureKind, format string, args ...any) error {
		return &failure{kind, server + " at " + address + " " + fmt.Sprintf(format, args...)}
	}
	if unsent, ok := errors.AsType[*url.Error](err); ok {
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
			return fail(misdirected, "is not trusted (%v): check registry.tls", unsent.Err)
		}
		return fail(unavailable, "does not answer: %v", unsent.Err)
	}
	response, ok := errors.AsType[*sr.ResponseError](err)
	if !ok {
		if isNotJSON(err) {
			return fail(misdirected, "does not answer as a registry does: check registry.url")
		}
		return fail(unavailable, "cannot be asked: %v", cmp.Or(errors.Unwrap(err), err))
	}
	switch status := response.StatusCode; {
	case status == http.StatusNotFound && isAbsent(response.ErrorCode):
		return serde.ErrNotRegistered
	case isPassing(status):
		return fail(unavailable, "answered %s", statusOf(response))
	case status == http.StatusUnauthorized:
		return fail(forbidden, "refused the credentials (401): check the username and password, or the token")
	case status == http.StatusForbidden || response.ErrorCode == sr.ErrOperationNotPermitted.Code:
		return fail(forbidden, "does not permit it: %s", statusOf(response))
	case status == http.StatusConflict || status == http.StatusUnprocessableEntity:
		return fail(rejected, "refused it: %s", statusOf(response))
	default:
		return fail(misdirected, "answered %s: check registry.url, and the path in it", statusOf(response))
	}
}

// isPassing reports whether an HTTP status asks to come back later.
func isPassing(status int) bool {
	return status >= 500 || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests
}

func isAbsent(code int) bool {
	return code == sr.ErrSchemaNotFound.Code || code == sr.ErrSubjectNotFound.Code || code == sr.ErrVersionNotFound.Code
}

// statusOf quotes the registry's own message, and never a proxy's page, which may echo the request.
func statusOf(response *sr.ResponseError) string {
	status := fmt.Sprintf("%d %s", response.StatusCode, http.StatusText(response.StatusCode))
	if len(response.Raw) == 0 || response.Message == "" {
		return status
	}
	return fmt.Sprintf("%s (%.*s)", status, maxQuoted, response.Message)
}

var errNoSchema = errors.New("the answer holds no schema")

func isNotJSON(err error) bool {
	_, syntax := errors.AsType[*json.SyntaxError](err)
	_, shape := errors.AsType[*json.UnmarshalTypeError](err)
	return syntax || shape || errors.Is(err, errNoSchema)
}
