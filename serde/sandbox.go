package serde

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/sr"

	"partitioner/config"
)

// A Sandbox is a Registry for dry runs: what is registered stays in memory.
// The zero Sandbox is offline, and reads JSON in place of a registry's formats.
type Sandbox struct {
	// Live, if not nil, is the real registry, which is only read.
	Live Registry
	// StandIn says how, offline, a source's messages are read if they have no schema id. Set it before compiling.
	StandIn config.Reading

	mu sync.Mutex
	// local counts its ids down from the largest, where no real registry's reach.
	local []*Definition
}

func isOffline(registry Registry) bool {
	sandbox, ok := registry.(*Sandbox)
	return ok && sandbox.Live == nil
}

// AvroPrefix returns what to put before each datum of an Avro container, to make it a message of a registry topic.
func (s *Sandbox) AvroPrefix(schema string) []byte {
	return slices.Clip(idFrame(s.add(&Definition{Schema: sr.Schema{Schema: schema}}), nil))
}

func (s *Sandbox) add(definition *Definition) (id int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, known := range s.local {
		if known.Type == definition.Type && known.Schema.Schema == definition.Schema.Schema {
			return known.ID
		}
	}
	added := *definition
	added.ID = math.MaxInt32 - len(s.local)
	s.local = append(s.local, &added)
	return added.ID
}

// ByID implements [Registry].
func (s *Sandbox) ByID(ctx context.Context, id int) (*Definition, error) {
	s.mu.Lock()
	local := s.local
	s.mu.Unlock()
	if i := math.MaxInt32 - id; i >= 0 && i < len(local) {
		return local[i], nil
	}
	if s.Live == nil {
		return nil, ErrNotRegistered
	}
	return s.Live.ByID(ctx, id)
}

// ByGUID implements [Registry].
func (s *Sandbox) ByGUID(ctx context.Context, guid string) (*Definition, error) {
	if s.Live == nil {
		return nil, ErrNotRegistered
	}
	return s.Live.ByGUID(ctx, guid)
}

// Version implements [Registry].
func (s *Sandbox) Version(ctx context.Context, subject string, version int) (*Definition, error) {
	if s.Live == nil {
		return nil, ErrNotRegistered
	}
	return s.Live.Version(ctx, subject, version)
}

// Holds implements [Registry].
func (s *Sandbox) Holds(ctx context.Context, subject string, schema *Definition) (bool, error) {
	if s.Live == nil {
		return false, nil
	}
	return s.Live.Holds(ctx, subject, schema)
}

// Register implements [Registry].
func (s *Sandbox) Register(_ context.Context, request Registration) (int, error) {
	if request.Schema.ID != 0 {
		return request.Schema.ID, nil
	}
	return s.add(request.Schema), nil
}
