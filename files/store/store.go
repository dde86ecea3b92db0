// Package store puts whole files on a local disk, in S3 or in HDFS, in two steps.
//
// [Stager.Stage] makes a file durable where no reader looks, and [Store.Publish]
// makes it visible at once. The caller records the staged file in between, so
// that anyone can publish it after a crash. Nothing here retries: every error
// but [ErrLost] may pass, and the caller waits it out.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"partitioner/config"
)

// ErrLost says that a file is neither staged nor published.
var ErrLost = errors.New("the file is neither staged nor published")

// A File is one file on its way to a directory. Manifests store it.
type File struct {
	// Root is the fixed part of the destination's directory. Nothing is written outside it.
	Root string `json:"root"`
	// Path is where the file appears. Its last element holds the Ticket.
	Path   string `json:"path"`
	Ticket Ticket `json:"ticket"`
	// Upload and Parts identify the multipart upload that holds a file staged in S3.
	Upload string   `json:"upload,omitempty"`
	Parts  []string `json:"parts,omitempty"`
}

// A Stager makes a file durable where no reader looks.
type Stager interface {
	// Stage stores what write writes, and returns the file with what Publish needs filled in.
	// A failure may leave something behind for Sweep, so each try needs a new Ticket.
	Stage(ctx context.Context, file File, write func(io.Writer) error) (File, error)
}

// A Draft is the beginning of a file, already on its disk, so that it need not be copied there later.
// Its Stage takes the rest.
type Draft interface {
	// Append adds all of data, or else none.
	Append(data []byte) error
	Stager
	io.Closer
}

// BeginDraft begins a file that is to be published under root. Only local disks on Linux can.
func BeginDraft(s Store, root string) (Draft, error) {
	if s != Store(renaming{localDisk{}}) {
		return nil, errors.ErrUnsupported
	}
	return localDisk{}.draft(root)
}

// A Store is one file system or bucket. It is safe for concurrent use.
type Store interface {
	// String names the store, without secrets. Equal names mean the same store.
	fmt.Stringer
	Stager
	// Publish makes a staged file visible. It may be repeated, also by another process.
	Publish(ctx context.Context, file File) error
	// Sweep discards the files staged under root whose tickets are dead. It lists no published file.
	Sweep(ctx context.Context, root string, dead func(Ticket) bool) error
	Close() error
}

// A Location is a directory URL taken apart. Its path is literal: %XX is part of a name.
type Location struct {
	Scheme, Host string
	// Path starts with a slash.
	Path string
}

// Locate splits a URL such as s3://lake/orders.
func Locate(url string) Location {
	scheme, rest, _ := strings.Cut(url, "://")
	host, path, _ := strings.Cut(rest, "/")
	return Location{Scheme: scheme, Host: host, Path: "/" + path}
}

// Open returns the store at a location, with the destination's settings. It connects to nothing yet.
func Open(at Location, to *config.Destination) (Store, error) {
	switch at.Scheme {
	case "file":
		return renaming{localDisk{}}, nil
	case "hdfs":
		cluster, err := newHadoop(at.Host, to.HDFS)
		return renaming{cluster}, err
	case "s3":
		return newBucket(at.Host, to.S3)
	default:
		return nil, fmt.Errorf("a directory starts with file://, s3:// or hdfs://, not %s://", at.Scheme)
	}
}
