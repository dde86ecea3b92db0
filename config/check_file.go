package config

import (
	"net"
	"net/url"
	"strconv"
	"strings"
)

func (f *File) check(r *reader) {
	if !f.Kafka.Has("brokers") && !r.offline {
		r.errorf(f.PosOf("kafka"), `under "kafka", add brokers: HOST:PORT`, `the file lacks "kafka.brokers"`)
	}
	if f.Listen != "" && !isHostPort(f.Listen) {
		r.errorf(f.PosOf("listen"), "write HOST:PORT, such as 127.0.0.1:9464", "%s is not an address to listen on", r.quote(f.PosOf("listen"), f.Listen))
	}
	if f.Has("pipelines") && len(f.Pipelines) == 0 {
		r.errorf(f.PosOf("pipelines"), "add one with name, from and to", "there are no pipelines")
	}
	names, groups := map[string]*Pipeline{}, map[string]*Pipeline{}
	for _, p := range f.Pipelines {
		if other := names[p.Name]; other != nil && p.Name != "" {
			r.errorf(p.PosOf("name"), "rename one", "the pipeline on line %d has the same name", other.Pos.Line)
		} else if other := groups[p.Group]; other != nil && p.Group != "" {
			r.errorf(p.PosOf("group"), "give each pipeline its own group", "the pipeline on line %d has the same consumer group", other.Pos.Line)
		}
		names[p.Name], groups[p.Group] = p, p
		if f.Registry == nil && !r.offline {
			p.checkWithoutRegistry(r)
		}
	}
}

// checkWithoutRegistry reports the settings that cannot work in a file that names no registry.
func (p *Pipeline) checkWithoutRegistry(r *reader) {
	report := func(needed bool, pos Pos, what string) {
		if needed {
			r.errorf(pos, `add "registry" with its url, or choose a format such as json`, "%s needs a schema registry, and the file names none", what)
		}
	}
	writing := func(w Writing, place Place, framed bool) {
		report(framed && w.Format.isRegistered(), place.PosOf("format"), "this format")
		report(w.Schema != nil && w.Schema.Subject != "", place.PosOf("schema"), "a subject")
	}
	report(p.From.Format == FormatRegistry && len(p.From.values) > 0, p.From.PosOf("format"), `the format "registry", which is the default,`)
	report(p.From.KeyFormat == FormatRegistry, p.From.PosOf("key_format"), "this format")
	for _, e := range p.Enrichments() {
		writing(e.Request.Writing, e.Request.Place, true)
		report(e.Response.Has("format") && e.Response.Format == FormatRegistry, e.Response.PosOf("format"), "this format")
	}
	for _, d := range p.To {
		writing(d.Writing, d.Place, d.Topic != nil)
	}
}

func isHostPort(address string) bool {
	_, port, err := net.SplitHostPort(address)
	_, portErr := strconv.ParseUint(port, 10, 16)
	return err == nil && portErr == nil
}

func (k *Kafka) check(r *reader) {
	for _, broker := range k.Brokers {
		if strings.ContainsAny(broker, "/@ ") || strings.Contains(broker, ":") && !isHostPort(broker) {
			r.errorf(k.PosOf("brokers"), `write HOST:PORT with no scheme, and put commas between several; "tls" and "sasl" choose the protocol`, "a broker's address is not HOST:PORT")
		}
	}
}

func (t *TLS) check(r *reader) {
	t.Enabled = t.Enabled || !t.Has("enabled")
	r.needs(t.Place, "cert", "key")
	r.needs(t.Place, "key", "cert")
	if t.Enabled && t.InsecureSkipVerify {
		r.problems.Warnf(t.PosOf("insecure_skip_verify"), `set "ca" instead`, "anyone on the network can pose as this server")
	}
	if r.offline || t.Cert.IsSet() != t.Key.IsSet() {
		return
	}
	if _, err := t.Config(); err != nil {
		r.errorf(t.Pos, "give PEM files; a relative path starts from the configuration's directory", "%v", err)
	}
}

var tokenKeys = []string{"token", "token_file", "token_url"}

func (s *SASL) check(r *reader) {
	switch s.Mechanism {
	case "":
	case OAuthBearer:
		r.oneOf(s.Place, OAuthBearer, tokenKeys...)
		r.onlyIf(false, s.Place, "PLAIN or SCRAM", "username", "password")
	default:
		r.needs(s.Place, "mechanism", "username", "password")
		r.onlyIf(false, s.Place, OAuthBearer, append([]string{"extensions"}, tokenKeys...)...)
	}
	s.checkGrant(r, s.Place)
}

func (a *Auth) check(r *reader) {
	r.oneOf(a.Place, `"auth"`, append([]string{"username", "basic"}, tokenKeys...)...)
	r.needs(a.Place, "username", "password")
	r.needs(a.Place, "password", "username")
	a.checkGrant(r, a.Place)
	if a.Basic != nil {
		a.Username, a.Password, a.Basic = a.Basic.Username, a.Basic.Password, nil
	}
}

func (c *Credentials) checkGrant(r *reader, p Place) {
	r.needs(p, "token_url", "client_id", "client_secret")
	r.onlyIf(p.Has("token_url"), p, "token_url", "client_id", "client_secret", "scopes")
	if c.TokenURL != "" {
		r.webAddress(p.PosOf("token_url"), c.TokenURL)
	}
}

func (g *Registry) check(r *reader) {
	for i, address := range g.URLs {
		parsed := r.webAddress(g.PosOf("url"), address)
		if parsed == nil || parsed.User == nil {
			continue
		}
		if g.Has("auth") {
			r.errorf(g.PosOf("url"), "remove one", `the URL holds a user name, and "auth" is set too`)
		}
		password, _ := parsed.User.Password()
		g.Auth.Username, g.Auth.Password, parsed.User = parsed.User.Username(), NewSecret(password), nil
		g.URLs[i] = parsed.String()
	}
}

// webAddress parses a URL, or returns nil. It never quotes the URL, which may hold a password.
func (r *reader) webAddress(pos Pos, address string) *url.URL {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		r.errorf(pos, "write it as http://HOST:PORT or https://HOST", "this is not an http or https URL")
		return nil
	}
	return parsed
}
