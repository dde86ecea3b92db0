package serde

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/sr"
)

// A Registry is a schema registry. Its methods wait out outages, and are safe for concurrent use.
type Registry interface {
	// ByID returns the schema with an id, or ErrNotRegistered.
	ByID(ctx context.Context, id int) (*Definition, error)
	// ByGUID returns the schema with a GUID, or ErrNotRegistered.
	ByGUID(ctx context.Context, guid string) (*Definition, error)
	// Version returns a version of a subject, or ErrNotRegistered.
	Version(ctx context.Context, subject string, version int) (*Definition, error)
	// Holds reports whether a schema is one of a subject's versions.
	Holds(ctx context.Context, subject string, schema *Definition) (bool, error)
	// Register returns the id to write a schema with. While the registry refuses, it waits.
	Register(ctx context.Context, request Registration) (id int, err error)
}

// Latest is the version number of a subject's newest schema.
const Latest = -1

// ErrNotRegistered is the registry's own answer that it has no such schema or subject.
var ErrNotRegistered = errors.New("not in the schema registry")

// A Definition is a schema as a registry holds it. It is immutable.
type Definition struct {
	sr.Schema
	// ID is 0 for a schema that is not registered, or was found by a GUID alone.
	ID int
	// Imports is all that the schema refers to, directly or not, each after what it needs itself.
	Imports []Import
}

// An Import is a schema that another refers to by Name.
type Import struct{ Name, Text string }

// A Registration asks for a schema to be among a subject's versions.
type Registration struct {
	Subject string
	Schema  *Definition
	// ReadOnly forbids adding a version.
	ReadOnly bool
	// Optional lets Schema.ID serve if adding a version is forbidden, here or by the registry.
	Optional bool
	// Serves, if not nil, accepts a version that reads the same bytes, for when none can be added.
	Serves func(version *Definition) bool
}
