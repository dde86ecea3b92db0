package config

import "time"

// A Join is a way to combine an original with its response.
type Join string

// The joins.
const (
	JoinWrapper Join = "wrapper"
	JoinInsert  Join = "insert"
	JoinSQL     Join = "sql"
)

// Enrich holds the options of the `enrich` step. It has either HTTP or the two topics.
type Enrich struct {
	Place
	Name     string   `key:"name,required" doc:"Names the step's state."`
	Request  Request  `key:"request,required" doc:"What is sent."`
	Response Response `key:"response" doc:"What comes back."`
	HTTP     *HTTP    `key:"http" doc:"Calls a web service in place of the two topics."`
	Match    *Match   `key:"match" doc:"Pairs by a business value, for a responder that echoes no id."`
	Join     Join     `key:"join" default:"wrapper" enum:"wrapper,insert,sql" doc:"How the response is combined with the original."`
	At       Text     `key:"at" default:"/" doc:"Where insert puts the response's fields."`
	SQL      Text     `key:"sql" doc:"A SELECT over the tables original and enrichment."`
	// Batch is 0 if requests are single values, not lists.
	Batch     int           `key:"batch" min:"1" max:"100000" doc:"Sends up to this many records as one list."`
	Timeout   time.Duration `key:"timeout" default:"10m" min:"1ms" doc:"How long an original waits for its response."`
	OnTimeout Policy        `key:"on_timeout" default:"dead_letter" enum:"dead_letter,pass" doc:"What happens to an original that has waited that long."`
}

// A Request is what an enrichment sends. Its Format defaults to FormatJSON.
type Request struct {
	Place
	Topic   string      `key:"topic" doc:"The topic for requests."`
	Create  Create      `key:"create" doc:"How the topic is created if it is missing, or false."`
	Fields  Assignments `key:"fields,required" doc:"The only fields that leave: NAME to PATH."`
	Key     *Template   `key:"key,nullable" doc:"A template for the key. By default the correlation id."`
	Headers Headers     `key:"headers" doc:"Templates for headers. null deletes correlation-id."`
	Writing
}

// A Response is what an enrichment expects back. Its Format defaults to FormatJSON.
type Response struct {
	Place
	Topic string `key:"topic" doc:"The topic of responses."`
	Reading
	ID *Expr `key:"id" doc:"Where a response holds the correlation id, if not in its key or header."`
	// Unmatched is empty if those responses are only counted.
	Unmatched string `key:"unmatched" doc:"A topic for late, repeated and unknown responses."`
}

// Match pairs originals and responses by a value that both hold.
type Match struct {
	Place
	Original Expr `key:"original,required" doc:"The value in the original."`
	Response Expr `key:"response,required" doc:"The value in the response."`
}

// HTTP is a web service that answers requests.
type HTTP struct {
	Place
	URL         *Template     `key:"url,required,connection" doc:"A template for the URL. Attributes are escaped."`
	Method      string        `key:"method" default:"POST" enum:"GET,POST,PUT,PATCH" doc:"The HTTP method."`
	Headers     Headers       `key:"headers,connection" doc:"Templates for HTTP headers."`
	Concurrency int           `key:"concurrency" default:"16" min:"1" max:"10000" doc:"How many calls may be in flight."`
	Timeout     time.Duration `key:"timeout" default:"30s" min:"1ms" doc:"How long one call may take before it is tried again."`
	Cache       *Cache        `key:"cache" doc:"Reuses the answer to an equal request."`
	TLS         TLS           `key:"tls,connection" doc:"The certificates to use for an https URL."`
}

// A Cache keeps recent answers of a web service.
type Cache struct {
	Place
	TTL  time.Duration `key:"ttl" default:"1m" min:"1ms" doc:"How long an answer is reused."`
	Size int           `key:"size" alias:"max_entries,entries" default:"10000" min:"1" doc:"How many answers are kept."`
}
