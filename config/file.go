// Package config reads a YAML file into checked structs with their defaults filled in.
//
// Each key is declared once, as a struct field. Its tags drive the parsing, the
// checks and the JSON Schema for editors:
//
//	key       the name in YAML, then flags such as "required" (see type field)
//	alias     other accepted names
//	default   the value when the key is absent
//	enum      the allowed words
//	min, max  the allowed range
//	doc       what an editor shows
//
// [Load] reports every problem in one pass, each with a position and a fix.
// It does not compile paths or scripts: package topology does, and reports
// [Problems] in the same form. Do not run a File whose problems hold an error.
package config

import "time"

// A File is a whole configuration.
type File struct {
	Place
	Kafka     Kafka       `key:"kafka,connection" doc:"How to reach the Kafka cluster."`
	Registry  *Registry   `key:"registry,connection" doc:"How to reach the schema registry."`
	Listen    string      `key:"listen,connection" doc:"The host:port that serves metrics, health and the status page."`
	Memory    Size        `key:"memory" default:"512MiB" min:"16MiB" doc:"One budget for all buffers."`
	Pipelines []*Pipeline `key:"pipelines,required" doc:"What to read, what to do with it and where to write it."`

	fills map[Pos]fill
}

// Kafka holds the connection settings of the cluster.
type Kafka struct {
	Place
	Brokers            Strings       `key:"brokers" doc:"Bootstrap host:port addresses: a list, or one comma-separated string."`
	ClientID           string        `key:"client_id" default:"partitioner" doc:"The name that brokers use in logs and quotas."`
	TLS                TLS           `key:"tls" doc:"true, or the certificates to use."`
	SASL               *SASL         `key:"sasl" doc:"How to authenticate."`
	Compression        string        `key:"compression" default:"snappy" enum:"none,gzip,snappy,lz4,zstd" doc:"The codec of produced batches."`
	CommitInterval     time.Duration `key:"commit_interval" default:"100ms" min:"1ms" doc:"How often a transaction commits."`
	SessionTimeout     time.Duration `key:"session_timeout" default:"10s" min:"100ms" doc:"How long a silent replica keeps its partitions."`
	TransactionTimeout time.Duration `key:"transaction_timeout" default:"10s" min:"100ms" doc:"How long a transaction may stay open."`
}

// The SASL mechanisms.
const (
	Plain       = "PLAIN"
	ScramSHA256 = "SCRAM-SHA-256"
	ScramSHA512 = "SCRAM-SHA-512"
	OAuthBearer = "OAUTHBEARER"
)

// SASL holds a user name and password, or for OAUTHBEARER one source of tokens.
type SASL struct {
	Place
	Mechanism string `key:"mechanism,required" enum:"PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER" doc:"The SASL mechanism."`
	Credentials
	Extensions map[string]string `key:"extensions" doc:"SASL extensions to send with an OAUTHBEARER token."`
}

// Credentials are a user name with a password, or one source of bearer tokens.
type Credentials struct {
	Username     string   `key:"username" alias:"user" doc:"The user name."`
	Password     Secret   `key:"password" doc:"The password."`
	Token        Secret   `key:"token" alias:"bearer,bearer_token" doc:"A fixed bearer token."`
	TokenFile    FilePath `key:"token_file" doc:"A file that holds a bearer token, read again whenever one is needed."`
	TokenURL     string   `key:"token_url" alias:"token_endpoint" doc:"The OAuth token endpoint, for the client credentials grant."`
	ClientID     string   `key:"client_id" doc:"The OAuth client id."`
	ClientSecret Secret   `key:"client_secret" doc:"The OAuth client secret."`
	Scopes       Strings  `key:"scopes" alias:"scope" doc:"The OAuth scopes to ask for."`
}

// Registry holds the connection settings of the schema registry.
type Registry struct {
	Place
	// URLs hold no user name or password: those are moved to Auth.
	URLs    Strings       `key:"url,required" doc:"The address, or several that are tried in turn."`
	Auth    Auth          `key:"auth,hoisted" doc:"A user name and password, or a bearer token."`
	TLS     TLS           `key:"tls" doc:"The certificates to use for an https address."`
	Timeout time.Duration `key:"timeout" default:"10s" min:"1ms" doc:"How long one request may take."`
}

// Auth is how an HTTP client proves who it is. The zero value sends nothing.
type Auth struct {
	Place
	Credentials
	// Basic is nil once the file is read: its values are moved to Credentials.
	Basic *BasicAuth `key:"basic" doc:"Another place for the user name and password."`
}

// BasicAuth is a user name and password.
type BasicAuth struct {
	Place
	Username string `key:"username,required" alias:"user" doc:"The user name."`
	Password Secret `key:"password,required" doc:"The password."`
}

// Names lists the pipelines.
func (f *File) Names() []string {
	names := make([]string, len(f.Pipelines))
	for i, p := range f.Pipelines {
		names[i] = p.Name
	}
	return names
}
