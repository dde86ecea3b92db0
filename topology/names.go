package topology

import (
	"fmt"
	"slices"
	"strings"

	"partitioner/config"
	"partitioner/record"
	"partitioner/serde"
)

var legalInName = func() (legal [256]bool) {
	for b := range legal {
		legal[b] = config.LegalInName(rune(b))
	}
	return legal
}()

func appendHex(dst []byte, mark, b byte) []byte {
	const digits = "0123456789ABCDEF"
	return append(dst, mark, digits[b>>4], digits[b&15])
}

func appendEscaped(dst []byte, mark byte, text string) []byte {
	start := 0
	for i := range len(text) {
		if !legalInName[text[i]] {
			dst, start = appendHex(append(dst, text[start:i]...), mark, text[i]), i+1
		}
	}
	return append(dst, text[start:]...)
}

func escapeTopic(dst []byte, text string) []byte { return appendEscaped(dst, '_', text) }

// escapeDirectory also escapes a dot or underscore that starts a level: such a directory
// would lead elsewhere, or be hidden from Hive and Spark.
func escapeDirectory(dst []byte, text string) []byte {
	if (text[0] == '.' || text[0] == '_') && (len(dst) == 0 || dst[len(dst)-1] == '/') {
		dst, text = appendHex(dst, '%', text[0]), text[1:]
	}
	return appendEscaped(dst, '%', text)
}

// reservedTopics are those that data may not route to.
type reservedTopics struct {
	source      *config.Source
	deadLetters string
	// names are the topics of its joins and files.
	names []string
}

func reserve(cfg *config.Pipeline) reservedTopics {
	r := reservedTopics{source: &cfg.From, deadLetters: cfg.DeadLetters, names: cfg.StateTopics(cfg.Group)}
	for _, e := range cfg.Enrichments() {
		r.names = append(r.names, e.Request.Topic, e.Response.Topic, e.Response.Unmatched)
	}
	return r
}

// refusal says why nothing may be written to a topic, or is empty. Less is allowed to a name that data chose.
func (r *reservedTopics) refusal(name string, fromData bool) string {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	switch {
	case name == "", name == ".", name == "..":
		return "is not a legal name"
	case len(name) > config.MaxTopicLength:
		return fmt.Sprintf("is longer than the %d characters that Kafka allows", config.MaxTopicLength)
	case r.source.Reads(name):
		return "is one that the pipeline reads"
	case hasPrefix("__"), name == "_schemas", name == r.deadLetters:
		return "is an internal topic"
	case !fromData:
		return ""
	case hasPrefix("_confluent"), slices.Contains(r.names, name), strings.HasSuffix(name, ".dead-letters"):
		return "is an internal topic"
	}
	return ""
}

func directoryRefusal(url string) string {
	_, hostAndPath, _ := strings.Cut(url, "://")
	if host, _, _ := strings.Cut(hostAndPath, "/"); len(hostAndPath)-len(host) > config.MaxDirectoryPath {
		return fmt.Sprintf("has a path that is longer than %d bytes", config.MaxDirectoryPath)
	}
	for level := range strings.SplitSeq(url, "/") {
		if len(level) > config.MaxDirectoryLevel {
			return fmt.Sprintf("has a level that is longer than %d bytes", config.MaxDirectoryLevel)
		}
	}
	return ""
}

// A place is a topic or directory whose name has been accepted.
type place struct {
	name, key string
	// writer is the topic's for the binding that was used last.
	binding *serde.Binding
	writer  *serde.Writer
}

// places are those of one destination.
type places struct {
	last  *place
	byKey map[string]*place
	// recent is a shortcut into byKey, by the last byte of a key.
	recent [16]*place
}

func (p *places) find(key string) *place {
	if key == "" {
		return nil
	}
	recent := &p.recent[int(key[len(key)-1])%len(p.recent)]
	if *recent == nil || (*recent).key != key {
		*recent = p.byKey[key]
	}
	return *recent
}

// place returns the topic or directory for the record in hand.
func (w *Worker) place(d *Destination) (_ *place, err error) {
	known := &w.places[d.Index]
	if d.fixed && known.last != nil {
		return known.last, nil
	}
	// The usual template has one attribute, whose text finds the place without building its name.
	var key string
	if sole := d.name.sole; sole != nil {
		if key, err = w.partText(d.name, sole); err != nil {
			return nil, err
		}
		if found := known.find(key); found != nil {
			return found, nil
		}
	}
	escape, noun := escapeTopic, "topic"
	if d.toDirectory {
		escape, noun = escapeDirectory, "directory"
	}
	if w.name, err = w.expand(w.name[:0], d.name, escape); err != nil {
		return nil, err
	}
	if d.name.sole == nil {
		key = record.Borrow(w.name)
		if found := known.find(key); found != nil {
			return found, nil
		}
	}
	name := string(w.name)
	w.name = emptied(w.name)
	if refusal := w.pipeline.refusal(d, name); refusal != "" {
		if w.pipeline.redacts {
			return nil, Bad(BadName, "the %s that %s gives %s", noun, d.name.source, refusal)
		}
		return nil, Bad(BadName, "the %s %.300q %s", noun, name, refusal)
	}
	if known.byKey == nil || len(known.byKey) >= maxRemembered {
		known.byKey = map[string]*place{}
	}
	known.last = &place{name: name, key: strings.Clone(key)}
	known.byKey[known.last.key] = known.last
	return known.last, nil
}

func (p *Pipeline) refusal(d *Destination, name string) string {
	if d.toDirectory {
		return directoryRefusal(name)
	}
	return p.reserved.refusal(name, !d.fixed)
}
