package config

import "time"

// Destinations are tried in order.
type Destinations []*Destination

// A Destination has exactly one of Topic, Directory and Drop set.
type Destination struct {
	Place
	When *Expr `key:"when" doc:"The condition under which this destination takes a record."`
	Also bool  `key:"also" doc:"Takes a copy, and lets matching go on."`
	Drop bool  `key:"drop" doc:"Discards the record on purpose."`

	Topic  *Template `key:"topic" doc:"A template for the topic's name."`
	Create Create    `key:"create" doc:"How a missing topic is created, or false."`
	// MaxNewTopics is another place to write the pipeline's, which takes it over.
	MaxNewTopics int `key:"max_new_topics" min:"0" doc:"The pipeline's max_new_topics. The lowest that is written counts."`
	// Key is nil to pass the key through. Key.Null is set by `key: null`.
	Key         *Template `key:"key,nullable" doc:"A template for the key, or null for none. By default the key passes through."`
	Headers     Headers   `key:"headers" doc:"Templates for headers to add. null deletes one, and false drops all."`
	Partition   *Template `key:"partition" doc:"A partition number, or a template for one."`
	PartitionBy *Template `key:"partition_by" doc:"A template that is hashed in place of the key."`
	Hash        Hash      `key:"hash" default:"murmur2" enum:"murmur2,crc32" doc:"murmur2 matches Java clients, and crc32 librdkafka."`
	Node        *Template `key:"node" doc:"A template that names an entry of nodes."`
	Nodes       NodeMap   `key:"nodes" doc:"The destination partitions of each node."`
	Writing

	Directory *Template `key:"directory" doc:"A template for a file://, s3:// or hdfs:// directory."`
	Roll      Roll      `key:"roll" doc:"When a file is closed and published."`
	// Compression is empty for the format's default.
	Compression string `key:"compression" enum:"none,snappy,gzip,zstd,deflate,lz4" doc:"The compression of files."`
	S3          S3     `key:"s3,connection" doc:"How to reach the object store."`
	HDFS        HDFS   `key:"hdfs,connection" doc:"How to reach HDFS."`
}

// A Hash picks a partition for a key.
type Hash string

// The hashes.
const (
	Murmur2 Hash = "murmur2"
	CRC32   Hash = "crc32"
)

// A SubjectStrategy names the subject that an output schema is registered under.
type SubjectStrategy string

// The subject strategies.
const (
	ByTopic       SubjectStrategy = "topic"
	ByRecord      SubjectStrategy = "record"
	ByTopicRecord SubjectStrategy = "topic_record"
)

// Writing says how a record becomes the value of a message, or a row of a file.
type Writing struct {
	// Format is empty for the input's format.
	Format          Format          `key:"format" enum:"registry,json,avro,protobuf,json_schema,csv,text,parquet,jsonl" doc:"The output format. By default the input's."`
	Schema          *SchemaRef      `key:"schema" doc:"A subject, or a schema file, to write with."`
	SubjectStrategy SubjectStrategy `key:"subject_strategy" alias:"subject_naming" default:"topic" enum:"topic,record,topic_record" doc:"How subjects are named."`
	Register        bool            `key:"register" default:"true" doc:"false only looks schemas up, where registering is forbidden."`
	// Delimiter is 0 if it is not set.
	Delimiter Character `key:"delimiter" doc:"The character between CSV cells."`
	Columns   Strings   `key:"columns" doc:"The CSV columns to write."`
}

// A SchemaRef has either Subject or File set.
type SchemaRef struct {
	Place
	Subject string   `key:"subject" doc:"A subject in the registry."`
	Version int      `key:"version" min:"1" doc:"The subject's version. By default the latest."`
	File    FilePath `key:"file" doc:"An .avsc, .proto or .json file."`
	Message string   `key:"message" doc:"The Protobuf message to write. By default the first."`
	// Text is the content of File.
	Text string
}

// Create says how a missing topic is created. A zero count means the default.
type Create struct {
	Place
	// Disabled is set by `create: false`.
	Disabled    bool
	Partitions  int32             `key:"partitions" min:"1" max:"1000000" doc:"By default the source's count."`
	Replication int16             `key:"replication" alias:"replication_factor" min:"1" doc:"By default the broker's setting."`
	Config      map[string]string `key:"config" doc:"Topic settings, such as retention.ms."`
}

// Headers are changes to the headers that pass through.
type Headers struct {
	DropAll bool
	Set     []Header
}

// A Header is set to Value, or deleted if Value.Null.
type Header struct {
	Name  string
	Value *Template
}

// Roll closes a file at whichever limit it reaches first.
type Roll struct {
	Place
	Size  Size          `key:"size" default:"128MiB" min:"1B" doc:"The size at which a file is closed."`
	Every time.Duration `key:"every" default:"5m" min:"10ms" doc:"The age at which a file is closed."`
}

// S3 holds the connection settings of an object store.
type S3 struct {
	Place
	Endpoint    string         `key:"endpoint" doc:"The URL of a store other than Amazon's."`
	Region      string         `key:"region" doc:"The region."`
	Credentials *S3Credentials `key:"credentials,hoisted" doc:"Static credentials."`
	PathStyle   bool           `key:"path_style" alias:"force_path_style" doc:"Puts the bucket in the path, not in the host name."`
	TLS         TLS            `key:"tls" doc:"The certificates to use for an https endpoint."`
}

// S3Credentials are a static key pair.
type S3Credentials struct {
	Place
	AccessKey    Secret `key:"access_key,required" alias:"access_key_id,id" doc:"The access key id."`
	SecretKey    Secret `key:"secret_key,required" alias:"secret_access_key,secret" doc:"The secret access key."`
	SessionToken Secret `key:"session_token" alias:"token" doc:"The session token of temporary credentials."`
}

// HDFS holds the connection settings of a Hadoop cluster.
type HDFS struct {
	Place
	User                string  `key:"user" doc:"The user that owns the files. By default the process's."`
	NameNodes           Strings `key:"namenodes" doc:"The host:port of each NameNode, if the directory names a nameservice."`
	Replication         int     `key:"replication" min:"1" doc:"By default the cluster's setting."`
	UseDataNodeHostname bool    `key:"use_datanode_hostname" doc:"Reaches DataNodes by name, not by address."`
}
