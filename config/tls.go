package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
)

// TLS is written as true, false or a mapping. The zero value is off.
type TLS struct {
	Place
	Enabled            bool   `key:"enabled" doc:"true unless set to false."`
	CA                 PEM    `key:"ca" alias:"ca_file,ca_cert" doc:"The authorities to trust in place of the system's: a file, or PEM text."`
	Cert               PEM    `key:"cert" alias:"cert_file" doc:"The client certificate for mutual TLS: a file, or PEM text."`
	Key                PEM    `key:"key" alias:"key_file" doc:"The certificate's private key: a file, or PEM text."`
	ServerName         string `key:"server_name" doc:"The name that the server's certificate must have, if not the host's."`
	InsecureSkipVerify bool   `key:"insecure_skip_verify" doc:"Accepts any certificate. For tests only."`
}

// PEM is the path of a PEM file, or the content of one.
type PEM struct{ Secret }

func (p PEM) inline() bool { return strings.Contains(p.Reveal(), "-----BEGIN") }

func (p PEM) content() ([]byte, error) {
	if p.inline() {
		return []byte(p.Reveal()), nil
	}
	data, err := readFile(p.Reveal())
	if err != nil {
		return nil, fmt.Errorf("cannot read the file: %w", err)
	}
	return data, nil
}

// Config reads the certificates. It returns nil if TLS is off.
func (t TLS) Config() (*tls.Config, error) {
	if !t.Enabled {
		return nil, nil
	}
	result := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: t.ServerName, InsecureSkipVerify: t.InsecureSkipVerify}
	if t.CA.IsSet() {
		authorities, err := t.CA.content()
		if err != nil {
			return nil, fmt.Errorf("tls ca: %w", err)
		}
		result.RootCAs = x509.NewCertPool()
		if !result.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, errors.New("tls ca: it holds no PEM certificate")
		}
	}
	if t.Cert.IsSet() {
		certificate, err := t.Cert.content()
		if err != nil {
			return nil, fmt.Errorf("tls cert: %w", err)
		}
		key, err := t.Key.content()
		if err != nil {
			return nil, fmt.Errorf("tls key: %w", err)
		}
		pair, err := tls.X509KeyPair(certificate, key)
		if err != nil {
			return nil, fmt.Errorf("tls cert and key: %w", err)
		}
		result.Certificates = []tls.Certificate{pair}
	}
	return result, nil
}
