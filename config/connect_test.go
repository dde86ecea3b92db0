package config_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTLSTrustsOnlyTheGivenAuthority(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	path := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(path, authority, 0o600); err != nil {
		t.Fatal(err)
	}
	for setting, trusted := range map[string]bool{
		"true":                         false,
		"{ca: " + path + "}":           true,
		"{ca: '${file:" + path + "}'}": true,
		"{ca: " + path + ", server_name: another}": false,
	} {
		secure, err := mustParse(t, kafka("brokers: b\ntls: "+setting)).Kafka.TLS.Config()
		if err != nil || secure == nil {
			t.Fatal(setting, err)
		}
		response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: secure}}).Get(server.URL)
		if err == nil {
			response.Body.Close()
		}
		if (err == nil) != trusted {
			t.Errorf("tls: %s gives %v", setting, err)
		}
	}
	for _, off := range []string{"false", "{enabled: false, server_name: a}"} {
		if secure, err := mustParse(t, kafka("brokers: b\ntls: "+off)).Kafka.TLS.Config(); secure != nil || err != nil {
			t.Errorf("tls: %s gives %v, %v", off, secure, err)
		}
	}
}

func TestTokens(t *testing.T) {
	grants := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if _, secret, _ := r.BasicAuth(); secret != "right" {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprint(w, `{"error":"invalid_client","error_description":"s3cr3t is wrong"}`)
			return
		}
		grants++
		fmt.Fprintf(w, `{"access_token":"granted-%d","expires_in":3600}`, grants)
	}))
	defer server.Close()
	tokens := func(keys string) func() (string, error) {
		return mustParse(t, kafka("brokers: b\nsasl: {mechanism: OAUTHBEARER, "+keys+"}")).Kafka.SASL.Tokens()
	}
	path := filepath.Join(t.TempDir(), "token")
	fromFile, granted := tokens("token_file: "+path), tokens("token_url: '"+server.URL+"', client_id: c, client_secret: right")
	for _, current := range []string{"first", "rotated"} {
		if err := os.WriteFile(path, []byte(current+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		equal(t, fmt.Sprintln(fromFile()), current+" <nil>\n")
		equal(t, fmt.Sprintln(granted()), "granted-1 <nil>\n")
	}
	_, err := tokens("token_url: '" + server.URL + "', client_id: c, client_secret: s3cr3t")()
	if text := fmt.Sprint(err); !strings.Contains(text, "401") || strings.Contains(text, "s3cr3t") {
		t.Errorf("a refusal gives: %s", text)
	}
}
