// Package files writes a pipeline's records to directories, each in exactly one published file.
//
// A [Sink] serves one source partition. It gathers records into one group for each directory and
// schema. When a group is large or old enough, the sink stages it as a file that no reader
// sees, has a manifest of it committed, and only then publishes it.
//
// The committed offset never passes a record whose file is unpublished, so Kafka is the only
// durable state. A new owner reads again from there, and the manifests tell it which of
// those records are in a published file, or were set aside, already.
//
// The caller must commit each [Checkpoint] in one transaction with the dead letters that came
// before it, fenced so that no former owner of the partition can commit.
package files

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"partitioner/config"
	"partitioner/files/format"
	"partitioner/files/store"
)

// A Lake is the directory destinations of one pipeline. Its sinks share it.
type Lake struct {
	destinations []*destination // by index in the pipeline's list; nil for one that drops
	budget       *budget
}

type destination struct {
	format *format.Format
	store  store.Store
	// root is the part of the directory's path that no record can change.
	root string
	roll config.Roll
}

// NewLake prepares the pipeline's destinations, and connects to nothing yet.
// Its sinks together keep within so many bytes of memory.
func NewLake(pipeline *config.Pipeline, memory int64) (*Lake, error) {
	budget := newBudget(memory)
	lake := &Lake{destinations: make([]*destination, len(pipeline.To)), budget: budget}
	for i, to := range pipeline.To {
		if to.Directory == nil {
			continue
		}
		var err error
		if lake.destinations[i], err = newDestination(to, pipeline.From.Format, budget); err != nil {
			return nil, fmt.Errorf("directory %s: %w", to.Directory, err)
		}
	}
	return lake, nil
}

func newDestination(to *config.Destination, input config.Format, budget *budget) (*destination, error) {
	fixed, constant := to.Directory.Constant()
	if !constant {
		fixed = to.Directory.Parts[0].Literal
		fixed = fixed[:strings.LastIndexByte(fixed, '/')+1]
	}
	at := store.Locate(fixed)
	target, err := store.Open(at, to)
	if err != nil {
		return nil, err
	}
	fileFormat, err := format.New(to, input, budget.rowGroup)
	if err != nil {
		return nil, err
	}
	return &destination{format: fileFormat, store: target, root: path.Clean(at.Path), roll: to.Roll}, nil
}

// Close ends the connections to the stores. Close the sinks first.
func (l *Lake) Close() error {
	var errs []error
	for _, d := range l.destinations {
		if d != nil {
			errs = append(errs, d.store.Close())
		}
	}
	return errors.Join(errs...)
}

func (l *Lake) storeNamed(name string) (store.Store, bool) {
	for _, d := range l.destinations {
		if d != nil && d.store.String() == name {
			return d.store, true
		}
	}
	return nil, false
}

const maxTopicInName = 80

// admits refuses a directory that a store would refuse for ever, since that would look like an outage.
func (d *destination) admits(directory string) error {
	name := store.Locate(directory).Path
	if len(name) > config.MaxDirectoryPath {
		return fmt.Errorf("the directory's path has %d bytes, and the limit is %d", len(name), config.MaxDirectoryPath)
	}
	if !utf8.ValidString(name) || strings.ContainsRune(name, 0) {
		return errors.New("the directory's name is not text")
	}
	for segment := range strings.SplitSeq(name, "/") {
		if len(segment) > config.MaxDirectoryLevel {
			return fmt.Errorf("a directory's name has %d bytes, and the limit is %d", len(segment), config.MaxDirectoryLevel)
		}
	}
	if !strings.HasPrefix(path.Clean(name)+"/", strings.TrimSuffix(d.root, "/")+"/") {
		return errors.New("the directory lies outside the destination")
	}
	return nil
}

// A Source is the partition that a sink serves.
type Source struct {
	Topic     string
	Partition int32
}

func (s Source) fileFor(g *group, ticket store.Ticket) store.File {
	name := fmt.Sprintf("part-%.*s-%d-%012d-%012d-%s%s",
		maxTopicInName, s.Topic, s.Partition, g.first, g.marks.last, ticket, g.to.format.Extension())
	return store.File{Root: g.to.root, Path: path.Join(store.Locate(g.directory).Path, name), Ticket: ticket}
}
