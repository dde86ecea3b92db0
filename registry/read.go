package registry

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"

	"github.com/twmb/franz-go/pkg/sr"

	"partitioner/serde"
)

// ByID implements [serde.Registry].
func (c *Client) ByID(ctx context.Context, id int) (*serde.Definition, error) {
	if id <= 0 || id > math.MaxInt32 {
		return nil, serde.ErrNotRegistered // a registry's answer to these is a 404 without its own code
	}
	what := fmt.Sprintf("schema id %d", id)
	return c.cache.get(ctx, what, func() (*serde.Definition, error) {
		return c.define(ctx, what, func(api *sr.Client) (sr.SubjectSchema, error) {
			schema, err := api.SchemaByID(ctx, id)
			return sr.SubjectSchema{ID: id, Schema: schema}, err
		})
	})
}

// ByGUID implements [serde.Registry].
func (c *Client) ByGUID(ctx context.Context, guid string) (*serde.Definition, error) {
	what := "schema " + guid
	return c.cache.get(ctx, what, func() (*serde.Definition, error) {
		return c.define(ctx, what, func(api *sr.Client) (sr.SubjectSchema, error) {
			found, err := api.SchemaByGUID(ctx, guid)
			response, ok := errors.AsType[*sr.ResponseError](err)
			if ok && response.StatusCode == http.StatusNotFound && !isAbsent(response.ErrorCode) {
				// Older registries have no GUIDs. If this is a registry at all, it lacks the schema.
				if _, err = api.Subjects(ctx); err == nil {
					response.ErrorCode = sr.ErrSchemaNotFound.Code
					err = response
				}
			}
			return found, err
		})
	})
}

// Version implements [serde.Registry].
func (c *Client) Version(ctx context.Context, subject string, version int) (*serde.Definition, error) {
	return c.define(ctx, fmt.Sprintf("subject %q", subject), func(api *sr.Client) (sr.SubjectSchema, error) {
		return api.SchemaByVersion(ctx, subject, version)
	})
}

// Holds implements [serde.Registry].
func (c *Client) Holds(ctx context.Context, subject string, schema *serde.Definition) (held bool, err error) {
	err = c.read(ctx, fmt.Sprintf("subject %q", subject), func(api *sr.Client) error {
		_, err := api.LookupSchema(sr.WithParams(ctx, sr.ShowDeleted), subject, schema.Schema)
		held = err == nil
		if response, ok := errors.AsType[*sr.ResponseError](err); ok && !isPassing(response.StatusCode) {
			return nil // a subject that may not be read is no reason to stop
		}
		return err
	})
	return held, err
}

// define fetches a schema and all that it refers to.
func (c *Client) define(ctx context.Context, what string, request func(*sr.Client) (sr.SubjectSchema, error)) (*serde.Definition, error) {
	root, err := c.fetch(ctx, what, request)
	if err != nil {
		return nil, err
	}
	if err := c.addImports(ctx, root, root.References, map[sr.SchemaReference]bool{}); err != nil {
		return nil, err
	}
	return root, nil
}

func (c *Client) fetch(ctx context.Context, what string, request func(*sr.Client) (sr.SubjectSchema, error)) (*serde.Definition, error) {
	var found sr.SubjectSchema
	err := c.read(ctx, what, func(api *sr.Client) (err error) {
		if found, err = request(api); err == nil && found.Schema.Schema == "" {
			return errNoSchema
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return &serde.Definition{Schema: found.Schema, ID: found.ID}, nil
}

func (c *Client) addImports(ctx context.Context, root *serde.Definition, references []sr.SchemaReference, seen map[sr.SchemaReference]bool) error {
	for _, reference := range references {
		if seen[reference] {
			continue
		}
		seen[reference] = true
		what := fmt.Sprintf("version %d of subject %q", reference.Version, reference.Subject)
		imported, err := c.cache.get(ctx, what, func() (*serde.Definition, error) {
			return c.fetch(ctx, what, func(api *sr.Client) (sr.SubjectSchema, error) {
				// Old records still need a version that has since been soft-deleted.
				return api.SchemaByVersion(sr.WithParams(ctx, sr.ShowDeleted), reference.Subject, reference.Version)
			})
		})
		if errors.Is(err, serde.ErrNotRegistered) {
			return fmt.Errorf("incomplete: it refers to %s, which is %w", what, err)
		}
		if err != nil {
			return err
		}
		if err := c.addImports(ctx, root, imported.References, seen); err != nil {
			return err
		}
		root.Imports = append(root.Imports, serde.Import{Name: reference.Name, Text: imported.Schema.Schema})
	}
	return nil
}
