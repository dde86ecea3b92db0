package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/sr"

	"partitioner/internal/outage"
	"partitioner/serde"
)

var errSwitchedOff = &failure{forbidden, `it is not there yet, and "register" is false`}

// Register implements [serde.Registry].
func (c *Client) Register(ctx context.Context, request serde.Registration) (id int, err error) {
	err = outage.Wait(ctx, fmt.Sprintf("subject %q in %s", request.Subject, server), func() error {
		if id, err = c.register(ctx, request); err == nil {
			return nil
		}
		described := fmt.Errorf("cannot register the schema under subject %q: %w", request.Subject, err)
		if is(err, misdirected) && !c.answered.Load() {
			return described
		}
		return outage.Retry(described)
	})
	return id, err
}

func (c *Client) register(ctx context.Context, request serde.Registration) (id int, err error) {
	var refusal error = errSwitchedOff
	if !request.ReadOnly {
		refusal = c.try(func(api *sr.Client) (err error) {
			if id, err = api.RegisterSchema(ctx, request.Subject, request.Schema.Schema, -1, -1); err == nil && id == 0 {
				return errNoSchema
			}
			return err
		})
		if !is(refusal, forbidden) && !is(refusal, rejected) {
			return id, refusal
		}
	}
	if id, found := c.existing(ctx, request); found {
		return id, nil
	}
	if request.Optional && request.Schema.ID != 0 && is(refusal, forbidden) {
		return request.Schema.ID, nil
	}
	return 0, refusal
}

// existing looks for a version that will do. It makes one attempt, since its caller repeats.
func (c *Client) existing(ctx context.Context, request serde.Registration) (id int, found bool) {
	err := c.try(func(api *sr.Client) error {
		same, err := api.LookupSchema(ctx, request.Subject, request.Schema.Schema)
		id = same.ID
		return err
	})
	if !errors.Is(err, serde.ErrNotRegistered) || request.Serves == nil {
		return id, err == nil && id != 0
	}
	var versions []int
	if c.try(func(api *sr.Client) (err error) {
		versions, err = api.SubjectVersions(ctx, request.Subject)
		return err
	}) != nil {
		return 0, false
	}
	for _, version := range slices.Backward(versions) {
		if candidate, err := c.Version(outage.Impatient(ctx), request.Subject, version); err == nil && request.Serves(candidate) {
			return candidate.ID, true
		}
	}
	return 0, false
}
