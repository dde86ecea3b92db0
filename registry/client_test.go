package registry

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"partitioner/config"
	"partitioner/internal/outage"
	"partitioner/serde"
)

const secret = "s3cret-marker"

var text = sr.Schema{Schema: `"string"`}

func open(t *testing.T, settings config.Registry) serde.Registry {
	t.Helper()
	client, err := Open(&settings)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func start(t *testing.T) (*srfake.Registry, serde.Registry) {
	fake := srfake.New()
	t.Cleanup(fake.Close)
	fake.SeedSchema("in-value", 1, 1, text)
	return fake, open(t, config.Registry{URLs: []string{fake.URL()}})
}

// answer makes the next times requests whose method and path hold match fail, and counts those that match.
func answer(fake *srfake.Registry, match string, times int32, status int, body string) *atomic.Int32 {
	var calls atomic.Int32
	fake.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.Contains(r.Method+" "+r.URL.Path, match) || calls.Add(1) > times {
			return false
		}
		http.Error(w, body, status)
		return true
	})
	return &calls
}

func logging(t *testing.T) (context.Context, *bytes.Buffer) {
	logs := new(bytes.Buffer)
	return outage.With(t.Context(), outage.NewBoard(slog.New(slog.NewTextHandler(logs, nil)))), logs
}

func TestReferencesKeepTheirVersions(t *testing.T) {
	fake, client := start(t)
	refer := func(names ...string) (references []sr.SchemaReference) {
		for _, name := range names {
			references = append(references, sr.SchemaReference{Name: name, Subject: "shop/" + name, Version: 1})
		}
		return references
	}
	fake.SeedSchema("shop/Address", 1, 2, sr.Schema{Schema: `"address 1"`})
	fake.SeedSchema("shop/Address", 2, 3, sr.Schema{Schema: `"address 2"`})
	fake.SeedSchema("shop/Buyer", 1, 4, sr.Schema{Schema: `"buyer"`, References: refer("Address")})
	fake.SeedSchema("shop/Shop", 1, 5, sr.Schema{Schema: `"shop"`, References: refer("Address")})
	fake.SeedSchema("orders-value", 1, 6, sr.Schema{Schema: `"order"`, References: refer("Buyer", "Shop")})
	order, err := client.ByID(t.Context(), 6)
	want := []serde.Import{{Name: "Address", Text: `"address 1"`}, {Name: "Buyer", Text: `"buyer"`}, {Name: "Shop", Text: `"shop"`}}
	if err != nil || !slices.Equal(order.Imports, want) {
		t.Errorf("got %+v, %v", order, err)
	}
}

func TestEachIDCostsOneCall(t *testing.T) {
	fake, client := start(t)
	calls := answer(fake, "/schemas/ids/", 0, 0, "")
	var readers sync.WaitGroup
	for range 50 {
		readers.Go(func() {
			_, known := client.ByID(t.Context(), 1)
			if _, unknown := client.ByID(t.Context(), 99); known != nil || !errors.Is(unknown, serde.ErrNotRegistered) {
				t.Errorf("got %v and %v", known, unknown)
			}
		})
	}
	if readers.Wait(); calls.Load() > 5 { // 3, and more only if the test is held up for seconds
		t.Errorf("%d calls for 2 ids", calls.Load())
	}
}

func TestAnAbsenceIsSoonForgottenAndBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c cache
		absent := func() (*serde.Definition, error) { return nil, serde.ErrNotRegistered }
		present := func() (*serde.Definition, error) { return &serde.Definition{ID: 7}, nil }
		_, _ = c.get(t.Context(), "7", absent)
		if _, err := c.get(t.Context(), "7", present); err == nil {
			t.Error("the absence was not remembered")
		}
		time.Sleep(absenceLasts)
		if _, err := c.get(t.Context(), "7", present); err != nil {
			t.Errorf("after %v: %v", absenceLasts, err)
		}
		for id := range 2 * maxCached {
			_, _ = c.get(t.Context(), fmt.Sprint(id), absent)
		}
		if len(c.entries) > maxCached {
			t.Errorf("%d entries", len(c.entries))
		}
	})
}

func TestANodeThatLagsIsAskedTwice(t *testing.T) {
	fake, client := start(t)
	answer(fake, "GET", 1, http.StatusNotFound, `{"error_code":40403}`)
	if _, err := client.ByID(t.Context(), 1); err != nil {
		t.Error(err)
	}
}

func TestAnOutageIsWaitedOut(t *testing.T) {
	for _, status := range []int{500, 503, 429, 408} {
		fake, client := start(t)
		answer(fake, "GET", 2, status, "<html>"+secret)
		ctx, logs := logging(t)
		if schema, err := client.ByID(ctx, 1); err != nil || schema.Schema.Schema != text.Schema {
			t.Errorf("%d: got %v, %v", status, schema, err)
		}
		if log := logs.String(); !strings.Contains(log, "waiting for the schema registry") || !strings.Contains(log, fmt.Sprint(status)) || strings.Contains(log, secret) {
			t.Errorf("%d: log: %s", status, log)
		}
	}
}

func TestTheNextAddressIsTried(t *testing.T) {
	down, _ := start(t)
	up, _ := start(t)
	answer(down, "GET", 1000, http.StatusServiceUnavailable, "")
	client := open(t, config.Registry{URLs: []string{down.URL(), up.URL()}})
	if _, err := client.ByID(outage.Impatient(t.Context()), 1); err != nil {
		t.Error(err)
	}
}

func TestWhatIsNotTheRegistrysAnswerIsNeverAnUnknownSchema(t *testing.T) {
	for _, tc := range []struct {
		status     int
		body, want string
	}{
		{404, "<html>" + secret, "check registry.url"},
		{404, `{"error_code":404,"message":"HTTP 404 Not Found"}`, "check registry.url"},
		{200, "<html>" + secret, "check registry.url"},
		{200, "{}", "check registry.url"},
		{401, `{"message":"` + secret + `"}`, "refused the credentials"},
		{403, "", "does not permit it"},
	} {
		fake, client := start(t)
		answer(fake, "GET", 1, tc.status, tc.body)
		_, err := client.ByID(t.Context(), 1)
		if err == nil || errors.Is(err, serde.ErrNotRegistered) || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), secret) {
			t.Errorf("%d at first: got %v, want %q", tc.status, err, tc.want)
		}
		// Once the registry has answered, the same is a proxy's hiccup or a token that is being replaced.
		if _, err := client.ByID(t.Context(), 1); err != nil {
			t.Fatal(err)
		}
		answer(fake, "GET", 1, tc.status, tc.body)
		ctx, _ := logging(t)
		if _, err := client.Version(ctx, "in-value", serde.Latest); err != nil {
			t.Errorf("%d later: %v", tc.status, err)
		}
	}
}

func TestARegistryWithoutGUIDsLacksTheSchema(t *testing.T) {
	fake, client := start(t)
	answer(fake, "/guids/", 2, http.StatusNotFound, "")
	if _, err := client.ByGUID(t.Context(), "00000000-0000-0000-0000-000000000001"); !errors.Is(err, serde.ErrNotRegistered) {
		t.Errorf("got %v", err)
	}
}

func TestARefusalToRegisterIsWaitedOutAndNamesTheSubject(t *testing.T) {
	for _, status := range []int{401, 403, 409, 422, 503} {
		fake, client := start(t)
		answer(fake, "POST /subjects/out-value/versions", 2, status, `{"message":"no"}`)
		ctx, logs := logging(t)
		id, err := client.Register(ctx, serde.Registration{Subject: "out-value", Schema: &serde.Definition{Schema: text, ID: 1}})
		if id != 1 || err != nil || !fake.SubjectExists("out-value") || !strings.Contains(logs.String(), "out-value") {
			t.Errorf("%d: got %d, %v; log: %s", status, id, err, logs)
		}
	}
}

func TestAnExistingSchemaServesWhereRegisteringIsForbidden(t *testing.T) {
	other := &serde.Definition{Schema: sr.Schema{Schema: `{"type":"string"}`}}
	for _, tc := range []struct {
		name    string
		request serde.Registration
		want    int
	}{
		{"the same", serde.Registration{Subject: "in-value", Schema: &serde.Definition{Schema: text}}, 1},
		{"an equivalent", serde.Registration{Subject: "in-value", Schema: other, Serves: func(*serde.Definition) bool { return true }}, 1},
		{"no equivalent", serde.Registration{Subject: "in-value", Schema: other, Serves: func(*serde.Definition) bool { return false }}, 0},
		{"another subject's", serde.Registration{Subject: "out-value", Schema: &serde.Definition{Schema: text, ID: 1}, Optional: true}, 1},
		{"another subject's, unasked", serde.Registration{Subject: "out-value", Schema: &serde.Definition{Schema: text, ID: 1}}, 0},
	} {
		for _, tc.request.ReadOnly = range []bool{false, true} {
			fake, client := start(t)
			posts := answer(fake, "POST /subjects/"+tc.request.Subject+"/versions", 1000, http.StatusForbidden, "")
			id, err := client.Register(outage.Impatient(t.Context()), tc.request)
			if id != tc.want || (err == nil) != (tc.want != 0) || tc.request.ReadOnly != (posts.Load() == 0) {
				t.Errorf("%s, read-only %v: got %d, %v after %d attempts", tc.name, tc.request.ReadOnly, id, err, posts.Load())
			}
		}
	}
}

func TestSigningIn(t *testing.T) {
	for header, credentials := range map[string]config.Credentials{
		"Basic " + base64.StdEncoding.EncodeToString([]byte("app:"+secret)): {Username: "app", Password: config.NewSecret(secret)},
		"Bearer " + secret: {Token: config.NewSecret(secret)},
	} {
		fake := srfake.New(srfake.WithAuth(header))
		defer fake.Close()
		fake.SeedSchema("in-value", 1, 1, text)
		if _, err := open(t, config.Registry{URLs: []string{fake.URL()}, Auth: config.Auth{Credentials: credentials}}).ByID(t.Context(), 1); err != nil {
			t.Error(err)
		}
		if _, err := open(t, config.Registry{URLs: []string{fake.URL()}}).ByID(t.Context(), 1); err == nil || errors.Is(err, serde.ErrNotRegistered) {
			t.Errorf("without credentials: got %v", err)
		}
	}
}

func TestErrorsHoldNoUserInfo(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	address := strings.Replace(server.URL, "//", "//"+secret+":"+secret+"@", 1) + "?key=" + secret
	_, err := open(t, config.Registry{URLs: []string{address}}).ByID(outage.Impatient(t.Context()), 1)
	if err == nil || strings.Contains(err.Error(), secret) || !strings.Contains(err.Error(), server.Listener.Addr().String()) {
		t.Errorf("got %v", err)
	}
}

func TestMutualTLS(t *testing.T) {
	fake := srfake.NewRegistry()
	fake.SeedSchema("in-value", 1, 1, text)
	server := httptest.NewUnstartedServer(fake.Handler())
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.StartTLS()
	defer server.Close()
	asPEM := func(kind string, der []byte) config.PEM {
		return config.PEM{Secret: config.NewSecret(string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))}
	}
	der, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	certificate, key := asPEM("CERTIFICATE", server.Certificate().Raw), asPEM("PRIVATE KEY", der)
	for want, settings := range map[string]config.TLS{
		"<nil>":          {Enabled: true, CA: certificate, Cert: certificate, Key: key},
		"is not trusted": {},
		"cannot read":    {Enabled: true, CA: certificate},
	} {
		_, err := open(t, config.Registry{URLs: []string{server.URL}, TLS: settings}).ByID(outage.Impatient(t.Context()), 1)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestHoldsTellsAnOutageFromARefusal(t *testing.T) {
	for status, want := range map[int]bool{
		http.StatusRequestTimeout:     true,
		http.StatusTooManyRequests:    true,
		http.StatusServiceUnavailable: true,
		http.StatusForbidden:          false,
	} {
		fake, client := start(t)
		ctx, _ := logging(t)
		answer(fake, "POST /subjects/in-value", 1, status, "")
		if held, err := client.Holds(ctx, "in-value", &serde.Definition{Schema: text}); held != want || err != nil {
			t.Errorf("after one %d: got %v, %v; want %v", status, held, err, want)
		}
	}
}
