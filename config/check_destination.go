package config

import (
	"slices"
	"strconv"
	"strings"

	"partitioner/internal/suggest"
)

func (d *Destination) check(r *reader) {
	switch kinds := r.atMostOne(d.Place, "topic", "directory"); {
	case kinds == 0 && !d.Drop:
		r.errorf(d.Pos, "add one", "a destination needs one of: topic, directory, drop: true")
		return
	case kinds > 0 && d.Drop:
		r.errorf(d.PosOf("drop"), "remove one", "a destination cannot both write and drop")
	}
	r.onlyIf(!d.Drop, d.Place, "a topic or a directory", "format", "schema", "delimiter", "columns")
	r.onlyIf(!d.Drop || !d.Also, d.Place, "a topic or a directory", "also")
	r.onlyIf(d.Topic != nil, d.Place, "a topic", "create", "max_new_topics", "key", "headers", "partition", "partition_by", "hash", "node", "nodes", "subject_strategy", "register")
	r.onlyIf(d.Directory != nil, d.Place, "a directory", "roll", "compression", "s3", "hdfs")
	switch {
	case d.Topic != nil:
		d.checkTopic(r)
		d.checkPlacement(r)
	case d.Directory != nil:
		d.checkDirectory(r)
	}
	if !d.Drop {
		d.checkOptions(r, d.Place, d.Topic == nil)
	}
	if allowed := compressions[d.Format]; d.Compression != "" && allowed != nil && !slices.Contains(allowed, d.Compression) {
		r.errorf(d.PosOf("compression"), "write one of: "+strings.Join(allowed, ", "), "%s files cannot have this compression", d.Format)
	}
}

var compressions = map[Format][]string{
	FormatParquet:   {"none", "snappy", "gzip", "zstd", "lz4"},
	FormatAvro:      {"none", "snappy", "deflate", "zstd"},
	FormatJSONLines: {"none", "gzip", "zstd"},
	FormatCSV:       {"none", "gzip", "zstd"},
}

// prefix returns the literal text before the template's first attribute.
func (t *Template) prefix() string {
	if len(t.Parts) == 0 {
		return ""
	}
	return t.Parts[0].Literal
}

func (d *Destination) checkTopic(r *reader) {
	name, constant := d.Topic.Constant()
	switch {
	case d.Topic.Incomplete:
	case constant && name == "":
		r.errorf(d.Topic.Pos, "name a topic", `"topic" is empty`)
	case strings.HasPrefix(d.Topic.prefix(), "__"):
		r.errorf(d.Topic.Pos, "use another name", `names that start with "__" are those of Kafka's internal topics`)
	case constant:
		r.checkName(d.Topic.Pos, name)
	case slices.ContainsFunc(d.Topic.Parts, func(p Part) bool { return strings.ContainsFunc(p.Literal, illegalInTopic) }):
		r.errorf(d.Topic.Pos, nameHint, "%s cannot give a legal name in Kafka", r.quote(d.Topic.Pos, d.Topic.String()))
	}
}

func (d *Destination) checkPlacement(r *reader) {
	r.atMostOne(d.Place, "partition", "partition_by", "node")
	r.needs(d.Place, "node", "nodes")
	r.needs(d.Place, "nodes", "node")
	count := d.Create.Partitions
	if count > 0 && d.Nodes.Partitions() > count {
		r.errorf(d.PosOf("nodes"), "raise create.partitions", "the map has %d partitions, but the topic is created with %d", d.Nodes.Partitions(), count)
	}
	if text, constant := d.Partition.fixed(); constant {
		number, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			r.errorf(d.Partition.Pos, `write a number from 0, or ${attribute}; to hash a value, use "partition_by"`, "%s is not a partition number", r.quote(d.Partition.Pos, text))
		} else if count > 0 && int32(number) >= count {
			r.errorf(d.Partition.Pos, "partitions count from 0", "the topic is created with %d partitions, which leaves this one out", count)
		}
	}
	if name, constant := d.Node.fixed(); constant && len(d.Nodes) > 0 {
		names := d.Nodes.Names()
		if index := slices.Index(names, name); index < 0 {
			hint := `name an entry of "nodes"`
			if nearest, near := suggest.Nearest(name, names); near {
				hint = "did you mean " + r.quote(d.Nodes[slices.Index(names, nearest)].Pos, nearest) + "?"
			}
			r.errorf(d.Node.Pos, hint, "unknown node %s", r.quote(d.Node.Pos, name))
		} else if len(d.Nodes[index].Partitions) == 0 {
			r.errorf(d.Node.Pos, "name a node that has partitions", "this node is a spare")
		}
	}
}

// fixed is like Constant, for a template that may be absent or unreadable.
func (t *Template) fixed() (string, bool) {
	if t == nil || t.Incomplete {
		return "", false
	}
	return t.Constant()
}

func (d *Destination) checkDirectory(r *reader) {
	if d.Directory.Incomplete {
		return
	}
	scheme, rest, found := strings.Cut(d.Directory.prefix(), "://")
	if !found || scheme != "file" && scheme != "s3" && scheme != "hdfs" {
		r.errorf(d.Directory.Pos, "write one such as file:///data/orders or s3://lake/orders/day=${day}", "a directory must start with file://, s3:// or hdfs://")
		return
	}
	host, _, hostEnds := strings.Cut(rest, "/")
	switch _, constant := d.Directory.Constant(); {
	case !constant && !hostEnds:
		r.errorf(d.Directory.Pos, `write it out, followed by "/"`, "a record may not choose the bucket or host")
	case strings.Contains(host, "@"):
		r.errorf(d.Directory.Pos, "use s3.credentials or hdfs.user", "the directory holds a user name or password")
	case scheme == "file" && host != "" && host != "localhost":
		r.errorf(d.Directory.Pos, "write three slashes and an absolute path, as in file:///data/orders", "the directory is not an absolute path")
	case scheme == "s3" && host == "":
		r.errorf(d.Directory.Pos, "write s3://BUCKET/PATH", "the directory names no bucket")
	case slices.Contains(strings.Split(d.Directory.String(), "/"), ".."):
		r.errorf(d.Directory.Pos, "write the path without it", `the directory holds ".."`)
	}
	r.onlyIf(scheme == "s3", d.Place, "an s3:// directory", "s3")
	r.onlyIf(scheme == "hdfs", d.Place, "an hdfs:// directory", "hdfs")
}

func (w *Writing) checkOptions(r *reader, p Place, files bool) {
	switch {
	case files && w.Format == FormatJSON:
		w.Format = FormatJSONLines
	case files && !slices.Contains([]Format{"", FormatParquet, FormatAvro, FormatJSONLines, FormatCSV}, w.Format):
		r.errorf(p.PosOf("format"), "write one of: parquet, avro, jsonl, csv", "files cannot have the format %s", w.Format)
	case !files && (w.Format == FormatParquet || w.Format == FormatJSONLines):
		r.errorf(p.PosOf("format"), "write one of: json, avro, protobuf, json_schema, csv, text", "%s is a format of files, not of messages", w.Format)
	}
	r.onlyIf(w.Format == "" || w.Format == FormatCSV, p, "format: csv", "delimiter", "columns")
	r.checkDistinct(p.PosOf("columns"), w.Columns)
}

func (s *SchemaRef) check(r *reader) {
	r.oneOf(s.Place, `"schema"`, "subject", "file")
	r.onlyIf(s.Has("subject"), s.Place, "a subject", "version")
	if s.File == "" {
		return
	}
	text, err := readFile(string(s.File))
	if err != nil {
		r.errorf(s.PosOf("file"), "a relative path starts from the configuration's directory", "cannot read the schema %s: %v", r.quote(s.PosOf("file"), string(s.File)), err)
	}
	s.Text = strings.TrimPrefix(string(text), "\uFEFF")
}
