package config

import (
	"regexp"
	"slices"
	"time"
)

// A Format is an encoding of messages or of files.
type Format string

// The formats. FormatRegistry reads whichever of Avro, Protobuf and JSON Schema a message's id names.
const (
	FormatRegistry   Format = "registry"
	FormatJSON       Format = "json"
	FormatCSV        Format = "csv"
	FormatGrok       Format = "grok"
	FormatText       Format = "text"
	FormatAvro       Format = "avro"
	FormatProtobuf   Format = "protobuf"
	FormatJSONSchema Format = "json_schema"
	FormatParquet    Format = "parquet"
	FormatJSONLines  Format = "jsonl"
)

// isRegistered reports whether messages of this format name their schema in a registry.
func (f Format) isRegistered() bool {
	return f == FormatRegistry || f == FormatAvro || f == FormatProtobuf || f == FormatJSONSchema
}

// A Policy says what happens to a record that cannot take the usual way.
type Policy string

// The policies. Each key allows a few of them.
const (
	DeadLetter Policy = "dead_letter"
	Stop       Policy = "stop"
	Pass       Policy = "pass"
	Drop       Policy = "drop"
	Append     Policy = "append"
	Skip       Policy = "skip"
	Raw        Policy = "raw"
)

// A Pipeline reads topics, applies steps and writes topics or directories.
type Pipeline struct {
	Place
	Name         string       `key:"name,required" doc:"Names the pipeline, its internal topics and, unless group is set, its consumer group."`
	Group        string       `key:"group" doc:"The consumer group. By default the name."`
	From         Source       `key:"from,required" doc:"What to read."`
	Steps        []Step       `key:"steps" doc:"What to do with each record, in order."`
	To           Destinations `key:"to,required" doc:"One destination, or a list in which the first match takes the record."`
	OnBad        Policy       `key:"on_bad" default:"dead_letter" enum:"dead_letter,stop" doc:"What a bad record does."`
	DeadLetters  string       `key:"dead_letters" doc:"The topic for bad records. By default NAME.dead-letters."`
	MaxNewTopics int          `key:"max_new_topics" default:"1000" min:"0" doc:"How many topics the pipeline may create in an hour."`

	concealed []piece
}

// WritesFiles reports whether the pipeline's destinations are directories.
func (p *Pipeline) WritesFiles() bool {
	for _, to := range p.To {
		if to.Directory != nil {
			return true
		}
	}
	return false
}

// Enrichments lists the pipeline's enrich steps, in order.
func (p *Pipeline) Enrichments() (steps []*Enrich) {
	for _, step := range p.Steps {
		if step.Enrich != nil {
			steps = append(steps, step.Enrich)
		}
	}
	return steps
}

// A Source is what a pipeline reads.
type Source struct {
	Place
	// Topics holds `topic` or `topics`. It is empty if Pattern is set.
	Topics  Strings `key:"topics" alias:"topic" doc:"The topic or topics to read."`
	Pattern string  `key:"pattern" doc:"A regular expression that must match the whole name of each topic to read."`
	Reading
	// KeyFormat is empty if keys are not decoded.
	KeyFormat  Format  `key:"key_format" enum:"registry,json,text" doc:"Decodes keys, for key() and kafka.key."`
	Start      Start   `key:"start" default:"earliest" doc:"Where the very first start reads from: earliest, latest or a time."`
	Tombstones Policy  `key:"tombstones" default:"pass" enum:"pass,drop" doc:"What happens to a message with a null value."`
	Nodes      NodeMap `key:"nodes" doc:"Pins source partitions to named nodes."`

	matcher *regexp.Regexp
}

// Matcher returns the compiled Pattern, or nil if there is none.
func (s *Source) Matcher() *regexp.Regexp { return s.matcher }

// Reads reports whether topic is among the source's topics, or matches its pattern.
func (s *Source) Reads(topic string) bool {
	return slices.Contains(s.Topics, topic) || s.matcher != nil && s.matcher.MatchString(topic)
}

// Reading says how the value of a message becomes records.
type Reading struct {
	Format Format `key:"format" default:"registry" enum:"registry,json,csv,grok,text" doc:"The format of values."`
	// Delimiter is 0 if it is not set.
	Delimiter Character         `key:"delimiter" doc:"The character between CSV cells."`
	Columns   Strings           `key:"columns" doc:"The names of the CSV columns, if messages have no header row."`
	Grok      []Text            `key:"grok" doc:"Grok expressions. The first that matches a line wins."`
	Patterns  map[string]string `key:"patterns" doc:"More named grok patterns."`
	NoMatch   Policy            `key:"no_match" default:"dead_letter" enum:"dead_letter,append,skip,raw" doc:"What happens to a line that no grok expression matches."`
}

// Start is where a group with no offsets begins. The zero value is the earliest offset.
type Start struct {
	Latest bool
	Time   time.Time // used if not zero
}

// A NodeMap gives partitions to named nodes, in the order written. It covers 0 to Partitions()-1 once each.
type NodeMap []Node

// A Node is one entry of a NodeMap. Its partitions are sorted, and a spare has none.
type Node struct {
	Pos        Pos
	Name       string
	Partitions []int32
}

// Partitions counts the partitions of all nodes.
func (m NodeMap) Partitions() int32 {
	count := 0
	for _, node := range m {
		count += len(node.Partitions)
	}
	return int32(count)
}

// Names lists the nodes.
func (m NodeMap) Names() []string {
	names := make([]string, len(m))
	for i, node := range m {
		names[i] = node.Name
	}
	return names
}

// A Step has exactly one of its fields set.
type Step struct {
	Place
	Partition Assignments `key:"partition" doc:"Sets attributes: NAME to PATH."`
	Remove    []Selection `key:"remove" doc:"Removes what the paths select."`
	Keep      []Selection `key:"keep" doc:"Removes everything but what the paths select."`
	Set       Assignments `key:"set" doc:"Adds or replaces fields: PATH to PATH."`
	Filter    *Expr       `key:"filter" doc:"Keeps the records for which the condition holds."`
	Split     *Split      `key:"split" doc:"Makes one record for each entry of a list."`
	Enrich    *Enrich     `key:"enrich" doc:"Sends a request and joins the response to the record."`
}

// Assignments are the entries of a mapping to expressions, in the order written.
type Assignments []Assignment

// An Assignment gives a value to an attribute or field, or for `set` to a path.
type Assignment struct {
	Name  Text
	Value Expr
}

// A Selection is one path of `remove` or `keep`.
type Selection struct {
	Place
	Path     Text `key:"path,required" doc:"A RecordPath."`
	Optional bool `key:"optional" doc:"Allows a path that the registered schema lacks."`
}

// Split holds the options of the `split` step.
type Split struct {
	Place
	Path                 Text   `key:"path,required" doc:"The list: a RecordPath, or a path such as $orders[*].lines."`
	IncludeScalarParents bool   `key:"include_scalar_parents" doc:"Copies the scalar fields of every level above the list."`
	IncludePaths         []Text `key:"include_paths" doc:"More values to copy, each stored under its last name."`
	NullSafe             bool   `key:"null_safe" doc:"Allows an include path that selects nothing."`
	ShowNulls            bool   `key:"show_nulls" doc:"Writes an include path whose value is null. By default it is left out."`
	ExcludeList          bool   `key:"exclude_list" default:"true" doc:"false adds the whole list under its own name."`
}
