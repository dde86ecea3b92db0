package webcall

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"partitioner/config"
	"partitioner/internal/outage"
)

const secret = "s3cret-marker"

// template reads each "@" as the attribute "v".
func template(text string) *config.Template {
	var t config.Template
	for i, literal := range strings.Split(text, "@") {
		if i > 0 {
			t.Parts = append(t.Parts, config.Part{Attribute: "v"})
		}
		if literal != "" {
			t.Parts = append(t.Parts, config.Part{Literal: literal})
		}
	}
	return &t
}

func serve(t *testing.T, path string, handler http.HandlerFunc, adjust ...func(*config.HTTP)) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	settings := &config.HTTP{URL: template(server.URL + path), Method: http.MethodPost, Concurrency: 4, Timeout: 5 * time.Second}
	for _, f := range adjust {
		f(settings)
	}
	client, err := New(settings)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func call(ctx context.Context, c *Client, value string) ([]byte, error) {
	request, err := c.Request(func(string) ([]byte, error) { return []byte(value), nil }, []byte(`{"q":1}`), "application/json")
	if err != nil {
		return nil, err
	}
	return c.Call(ctx, request, "key-1")
}

func isRefused(err error) bool {
	_, refused := errors.AsType[*Refused](err)
	return refused
}

func TestOutcomes(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another server was called") }))
	defer elsewhere.Close()
	client := serve(t, "/@", func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/echo":
			_, _ = io.Copy(w, r.Body)
		case "/empty":
			w.WriteHeader(http.StatusNoContent)
		case "/huge":
			_, _ = w.Write(make([]byte, maxResponse+1))
		case "/moved":
			http.Redirect(w, r, "/echo", http.StatusTemporaryRedirect)
		case "/becomes-get":
			http.Redirect(w, r, "/echo", http.StatusFound)
		case "/away":
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusTemporaryRedirect)
		case "/" + secret:
			http.Error(w, secret, http.StatusUnprocessableEntity)
		default:
			http.NotFound(w, r)
		}
	})
	for _, tc := range []struct{ path, body, refusal string }{
		{"echo", `{"q":1}`, ""}, {"moved", `{"q":1}`, ""}, {"empty", "", ""}, {"unknown", "", ""},
		{"huge", "", "more than 8 MiB"}, {"becomes-get", "", "302"}, {"away", "", "307"}, {"loop", "", "307"}, {secret, "", "422"},
	} {
		body, err := call(t.Context(), client, tc.path)
		if string(body) != tc.body || (body == nil) != (tc.body == "") || (err == nil) != (tc.refusal == "") {
			t.Errorf("%s: got %q, %v", tc.path, body, err)
		}
		if err != nil && (!isRefused(err) || !strings.Contains(err.Error(), tc.refusal) || strings.Contains(err.Error(), secret)) {
			t.Errorf("%s: got %v, want a refusal with %q and no data", tc.path, err, tc.refusal)
		}
	}
}

func TestAnOutageIsRepeatedUnderOneKey(t *testing.T) {
	var calls atomic.Int32
	client := serve(t, "/@", func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Header.Get("Idempotency-Key") != "key-1" || string(body) != `{"q":1}` {
			t.Errorf("headers %v and body %q", r.Header, body)
		}
		switch calls.Add(1) {
		case 1:
			panic(http.ErrAbortHandler)
		case 2:
			<-r.Context().Done()
		case 3:
			http.Error(w, secret, http.StatusServiceUnavailable)
		case 4:
			w.WriteHeader(http.StatusRequestTimeout)
		default:
			fmt.Fprint(w, "1")
		}
	}, func(s *config.HTTP) { s.Timeout = 300 * time.Millisecond })
	var logs bytes.Buffer
	body, err := call(outage.With(t.Context(), outage.NewBoard(slog.New(slog.NewTextHandler(&logs, nil)))), client, secret)
	if string(body) != "1" || err != nil || calls.Load() < 5 {
		t.Errorf("got %q, %v after %d calls", body, err, calls.Load())
	}
	if log := logs.String(); !strings.Contains(log, "waiting for the web service at 127.0.0.1") || strings.Contains(log, secret) {
		t.Errorf("log: %s", log)
	}
}

func TestRetryAfterBindsEveryCall(t *testing.T) {
	var calls atomic.Int32
	client := serve(t, "/", func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		w.Header().Set("Retry-After", "120")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	if _, err := call(outage.Impatient(t.Context()), client, ""); err == nil || isRefused(err) {
		t.Fatalf("got %v, want an outage", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := call(ctx, client, ""); !errors.Is(err, context.DeadlineExceeded) || calls.Load() != 1 {
		t.Errorf("got %v after %d calls", err, calls.Load())
	}
}

func TestRetryAfterForms(t *testing.T) {
	now := time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"3": 3 * time.Second, "Fri, 01 Mar 2024 00:00:07 GMT": 7 * time.Second, "Thu, 29 Feb 2024 00:00:00 GMT": 0,
		"": 0, "-1": 0, "NaN": 0, "soon": 0, "99999999999999999999": maxRetryAfter,
	} {
		if got := retryAfter(header, now); got != want {
			t.Errorf("%q: got %v, want %v", header, got, want)
		}
	}
}

func TestDataStaysInItsPlace(t *testing.T) {
	client := serve(t, "/a b/100%/@/end?id=@&fixed=1", func(w http.ResponseWriter, r *http.Request) {
		segments, query := strings.Split(r.URL.EscapedPath(), "/"), r.URL.Query()
		inPath, _ := url.PathUnescape(segments[3])
		if len(segments) != 5 || len(query) != 2 || inPath != query.Get("id") || r.Header.Get("X-Added") != "" || len(r.Header["X-Value"]) != 1 {
			t.Errorf("the request changed shape: %s %v", r.RequestURI, r.Header)
		}
		fmt.Fprint(w, inPath)
	}, func(s *config.HTTP) { s.Headers.Set = []config.Header{{Name: "X-Value", Value: template("v=@")}} })
	pieces := []string{"/", "..", "?", "#", "&fixed=2", "%2F", "%", " ", "+", "\r\nX-Added: 1", "\x00", "é", "\xff", "@", ";", "\\", "a"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		value := ""
		for range 2 + random.IntN(4) {
			value += pieces[random.IntN(len(pieces))]
		}
		if body, err := call(t.Context(), client, value); string(body) != value || err != nil {
			t.Fatalf("%q arrived as %q, %v", value, body, err)
		}
	}
	for _, value := range []string{"", ".", "..", strings.Repeat("x", maxLine+1)} {
		if _, err := call(t.Context(), client, value); !isRefused(err) {
			t.Errorf("%.9q: got %v, want a refusal", value, err)
		}
	}
}

func TestSettingsThatLetDataChooseAHostAreRefused(t *testing.T) {
	for _, address := range []string{"@", "@/x", "http://@/x", "http://service.@/x", "http://service@", "http://service:@/", "file:///x", "http://service/#@", "http://a b/"} {
		if _, err := New(&config.HTTP{URL: template(address)}); err == nil {
			t.Errorf("%s was accepted", address)
		}
	}
	for name, value := range map[string]string{"host": "@", "A B": "x", "A": "x\n"} {
		headers := config.Headers{Set: []config.Header{{Name: name, Value: template(value)}}}
		if _, err := New(&config.HTTP{URL: template("http://service?q=@"), Headers: headers}); err == nil {
			t.Errorf("the header %q: %q was accepted", name, value)
		}
	}
}

func TestConcurrencyIsBounded(t *testing.T) {
	var active atomic.Int32
	full := make(chan struct{})
	reached := sync.OnceFunc(func() { close(full) })
	client := serve(t, "/", func(http.ResponseWriter, *http.Request) {
		defer active.Add(-1)
		if n := active.Add(1); n > 4 {
			t.Errorf("%d calls at once", n)
		} else if n == 4 {
			reached()
		}
		<-full
		time.Sleep(2 * time.Millisecond)
	})
	var calls sync.WaitGroup
	for range 40 {
		calls.Go(func() {
			if _, err := call(t.Context(), client, ""); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
}

func TestCacheSharesCallsAndForgets(t *testing.T) {
	var served atomic.Int32
	client := serve(t, "/@", func(w http.ResponseWriter, r *http.Request) {
		served.Add(1)
		fmt.Fprint(w, r.URL.Path[1:])
	}, func(s *config.HTTP) { s.Cache = &config.Cache{TTL: time.Hour, Size: 2} })
	expect := func(total int32, values ...string) {
		t.Helper()
		var calls sync.WaitGroup
		for _, value := range values {
			calls.Go(func() {
				if body, err := call(t.Context(), client, value); string(body) != value || err != nil {
					t.Errorf("%s: got %q, %v", value, body, err)
				}
			})
		}
		if calls.Wait(); served.Load() != total {
			t.Fatalf("%d calls after %v, want %d", served.Load(), values, total)
		}
	}
	expect(2, "a", "a", "a", "b", "b", "a")
	expect(2, "a")
	expect(3, "c")
	expect(3, "a")
	client.cache.ttl = 0
	expect(4, "b")
	expect(5, "b")
}
