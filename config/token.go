package config

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const tokenRequestTimeout = 15 * time.Second

// Tokens returns a function that gives the current bearer token, or nil if c
// names no source of tokens. The function is safe for concurrent use.
func (c Credentials) Tokens() func() (string, error) {
	switch {
	case c.Token.IsSet():
		return func() (string, error) { return c.Token.Reveal(), nil }
	case c.TokenFile != "":
		return func() (string, error) {
			token, err := os.ReadFile(string(c.TokenFile))
			return strings.TrimSpace(string(token)), err
		}
	case c.TokenURL != "":
		return c.grantedTokens()
	}
	return nil
}

func (c Credentials) grantedTokens() func() (string, error) {
	grant := clientcredentials.Config{ClientID: c.ClientID, ClientSecret: c.ClientSecret.Reveal(), TokenURL: c.TokenURL, Scopes: c.Scopes}
	source := grant.TokenSource(context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: tokenRequestTimeout}))
	return func() (string, error) {
		token, err := source.Token()
		// A refusal's body is left out, since some servers echo the request.
		if refusal := new(oauth2.RetrieveError); errors.As(err, &refusal) {
			return "", fmt.Errorf("the token endpoint answered %s %s", refusal.Response.Status, refusal.ErrorCode)
		}
		if err != nil {
			return "", fmt.Errorf("asking for a token: %w", err)
		}
		return token.AccessToken, nil
	}
}
