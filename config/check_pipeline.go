package config

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

func (p *Pipeline) check(r *reader) {
	r.checkName(p.PosOf("name"), p.Name)
	if len(p.StateTopics(p.Group)) > 0 {
		r.checkName(p.PosOf("group"), p.Group) // it becomes part of their names
	}
	r.checkName(p.PosOf("dead_letters"), p.DeadLetters)
	if p.Group == "" {
		p.Group = p.Name
	}
	if p.DeadLetters == "" {
		p.DeadLetters = p.Name + ".dead-letters"
	}
	r.checkNotSource(p, p.PosOf("dead_letters"), p.DeadLetters, slices.Contains(p.From.Topics, p.DeadLetters))
	if slices.ContainsFunc(append(p.StateTopics(p.Group), p.DeadLetters), func(topic string) bool { return len(topic) > MaxTopicLength }) {
		r.errorf(p.PosOf("name"), "shorten the name of the pipeline, its group or its enrich steps", "the topics that are named after the pipeline would be too long for Kafka")
	}
	p.checkDestinations(r)

	names := map[string]bool{}
	for _, e := range p.Enrichments() {
		if names[e.Name] && e.Name != "" {
			r.errorf(e.PosOf("name"), "rename one", "another enrich step of this pipeline has the same name")
		}
		names[e.Name] = true
		r.checkNotSource(p, e.Request.PosOf("topic"), e.Request.Topic, p.From.Reads(e.Request.Topic))
		r.checkNotSource(p, e.Response.PosOf("topic"), e.Response.Topic, p.From.Reads(e.Response.Topic))
		r.checkNotSource(p, e.Response.PosOf("unmatched"), e.Response.Unmatched, p.From.Reads(e.Response.Unmatched))
		if p.WritesFiles() {
			r.errorf(e.Pos, "enrich into a topic, and write the directory from that topic in a second pipeline", "a pipeline that writes directories cannot enrich")
		}
	}
}

func (r *reader) checkNotSource(p *Pipeline, pos Pos, topic string, isSource bool) {
	if isSource && topic != "" {
		r.errorf(pos, "use another topic", "%s is also the pipeline's source, read on line %d", r.quote(pos, topic), p.From.Pos.Line)
	}
}

func (p *Pipeline) checkDestinations(r *reader) {
	if p.Has("to") && len(p.To) == 0 {
		r.errorf(p.PosOf("to"), "add a topic or a directory", "there is no destination")
	}
	writesFiles := p.WritesFiles()
	var catchAll *Destination
	limited := p.Has("max_new_topics")
	for _, d := range p.To {
		if d.Has("max_new_topics") && (!limited || d.MaxNewTopics < p.MaxNewTopics) {
			p.MaxNewTopics, limited = d.MaxNewTopics, true
		}
		if catchAll != nil {
			d.warnOfBeingBehind(r, catchAll)
		} else if d.When == nil && !d.Also {
			catchAll = d
		}
		if d.Topic == nil {
			continue
		}
		if writesFiles && d.Directory == nil {
			r.errorf(d.Topic.Pos, "write the topic here, and the directory from a second pipeline", "a pipeline writes topics or directories, not both")
		}
		if topic, constant := d.Topic.Constant(); constant {
			r.checkNotSource(p, d.Topic.Pos, topic, p.From.Reads(topic))
			if topic == p.DeadLetters {
				r.errorf(d.Topic.Pos, "use another topic", "this is the pipeline's dead-letter topic")
			}
		}
	}
}

// warnOfBeingBehind reports a destination that follows one with no condition. A tombstone gets past that one if it needs attributes.
func (d *Destination) warnOfBeingBehind(r *reader, catchAll *Destination) {
	needsAttributes := slices.ContainsFunc([]*Template{catchAll.Topic, catchAll.Key, catchAll.Partition, catchAll.PartitionBy, catchAll.Node}, func(t *Template) bool {
		return t != nil && slices.ContainsFunc(t.Parts, func(part Part) bool { return part.Attribute != "" })
	})
	what := "no record reaches"
	if needsAttributes {
		if d.When != nil && strings.Contains(d.When.Text, "isTombstone(") {
			return
		}
		what = "no record with a value reaches"
	}
	r.problems.Warnf(d.Pos, `give that one a "when", or "also: true" to copy records to both`,
		"%s this destination, since the one on line %d takes them all", what, catchAll.Pos.Line)
}

func (s *Source) check(r *reader) {
	if r.atMostOne(s.Place, "topics", "pattern") == 0 {
		r.errorf(s.Pos, "add topic: NAME", `"from" needs one of: topic, topics, pattern`)
	}
	for _, topic := range s.Topics {
		r.checkName(s.PosOf("topics"), topic)
	}
	r.checkDistinct(s.PosOf("topics"), s.Topics)
	if s.Pattern != "" {
		_, err := regexp.Compile(s.Pattern)
		if err == nil {
			s.matcher, err = regexp.Compile("^(?:" + s.Pattern + ")$")
		}
		if broken := new(syntax.Error); errors.As(err, &broken) {
			r.errorf(s.PosOf("pattern"), `write one such as orders\..*`, "the pattern is not a regular expression: %s", broken.Code)
		}
	}
	s.checkOptions(r, s.Place)
}

func (r *reader) checkDistinct(pos Pos, names []string) {
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name] {
			r.errorf(pos, "remove or rename one", "%s is listed twice", r.quote(pos, name))
		}
		seen[name] = true
	}
}

func (g *Reading) checkOptions(r *reader, p Place) {
	r.onlyIf(g.Format == FormatCSV, p, "format: csv", "delimiter", "columns")
	r.onlyIf(g.Format == FormatGrok, p, "format: grok", "grok", "patterns", "no_match")
	r.checkDistinct(p.PosOf("columns"), g.Columns)
	if g.Format == FormatGrok && len(g.Grok) == 0 {
		r.errorf(p.PosOf("format"), `add "grok" with a list of expressions`, "the format grok needs an expression")
	}
}

func (s *Step) check(r *reader) {
	switch {
	case len(s.values) > 1:
		r.errorf(s.Pos, `start each step with its own "- "`, "this entry holds %d steps", len(s.values))
	case len(s.values) == 0 && !r.reported(s.Pos):
		r.errorf(s.Pos, "write one of partition, remove, keep, set, filter, split and enrich, with its settings indented below it", "the step is empty")
	case s.Has("remove") && len(s.Remove) == 0, s.Has("keep") && len(s.Keep) == 0:
		r.errorf(s.Pos, "list at least one path", "the step names no path")
	}
	for _, attribute := range s.Partition {
		if name := attribute.Name; strings.ContainsAny(name.Text, "{}") {
			r.errorf(name.Pos, "write the bare name here, and ${name} where it is used", "an attribute's name cannot hold braces")
		}
	}
}

// reported tells whether the latest problem is at pos, and so explains what else is wrong there.
func (r *reader) reported(pos Pos) bool {
	return len(r.problems) > 0 && r.problems[len(r.problems)-1].Pos == pos
}

func (e *Enrich) check(r *reader) {
	r.checkName(e.PosOf("name"), e.Name)
	if e.Has("sql") && !e.Has("join") {
		e.Join = JoinSQL
	}
	r.onlyIf(e.Join == JoinInsert, e.Place, "join: insert", "at")
	r.onlyIf(e.Join == JoinSQL, e.Place, "join: sql", "sql")
	if e.Join == JoinSQL {
		r.needs(e.Place, "join", "sql")
	}
	if !e.Response.Has("format") {
		e.Response.Format = FormatJSON
	}
	if !e.Request.Has("format") {
		e.Request.Format = FormatJSON
	}
	e.Response.checkOptions(r, e.Response.Place)
	e.Request.checkOptions(r, e.Request.Place, false)

	const topics = "request and response topics, in place of http"
	r.onlyIf(e.HTTP == nil, e.Place, topics, "match")
	r.onlyIf(e.HTTP == nil, e.Request.Place, topics, "topic", "create", "key", "headers")
	r.onlyIf(e.HTTP == nil, e.Response.Place, topics, "topic", "id", "unmatched")
	if e.HTTP == nil {
		e.checkTopics(r)
	}
}

func (e *Enrich) checkTopics(r *reader) {
	if !e.Request.Has("topic") && e.Has("request") {
		r.errorf(e.Request.Pos, `add "topic", or use "http"`, "the request has no topic")
	}
	if !e.Response.Has("topic") {
		r.errorf(e.PosOf("response"), `add "response" with its "topic", or use "http"`, "the response has no topic")
	}
	r.checkName(e.Request.PosOf("topic"), e.Request.Topic)
	r.checkName(e.Response.PosOf("topic"), e.Response.Topic)
	if e.Request.Topic != "" && e.Request.Topic == e.Response.Topic {
		r.errorf(e.Response.PosOf("topic"), "use two topics", "each request would be read back as its own response")
	}
	r.checkName(e.Response.PosOf("unmatched"), e.Response.Unmatched)
	if topic := e.Response.Unmatched; topic != "" && (topic == e.Response.Topic || topic == e.Request.Topic) {
		r.errorf(e.Response.PosOf("unmatched"), "use another topic", "unmatched responses would go round in a loop")
	}
	r.onlyIf(e.Match == nil, e.Response.Place, `correlation ids, in place of "match"`, "id")
	r.atMostOne(e.Place, "match", "batch")
}
