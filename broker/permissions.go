package broker

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// MayRead returns an error that wraps ErrDenied if the topic's ACLs forbid reading it.
func (c *Cluster) MayRead(ctx context.Context, topic string) error {
	return c.may(ctx, kmsg.ACLOperationRead, "Read", topic)
}

// MayWrite is MayRead for writing.
func (c *Cluster) MayWrite(ctx context.Context, topic string) error {
	return c.may(ctx, kmsg.ACLOperationWrite, "Write", topic)
}

func (c *Cluster) may(ctx context.Context, operation kmsg.ACLOperation, name, topic string) error {
	return ask(ctx, "checking for "+name+" on topic "+topic, func() error {
		described, err := c.metadata(ctx, []string{topic}, true)
		for _, t := range described {
			const untold = math.MinInt32
			if err = kerr.ErrorForCode(t.ErrorCode); err == nil && t.AuthorizedOperations != untold && t.AuthorizedOperations&(1<<operation) == 0 {
				return kerr.TopicAuthorizationFailed
			}
		}
		return err
	})
}

// MayCreate asks the brokers whether they would create a topic.
func (c *Cluster) MayCreate(ctx context.Context, topic string, spec TopicSpec) error {
	return ask(ctx, "checking that topic "+topic+" can be created", func() error {
		replication, settings := spec.forAdmin()
		validated, err := c.admin.ValidateCreateTopics(ctx, spec.Partitions, replication, settings, topic)
		if err != nil {
			return err
		}
		return withMessage(validated[topic].Err, validated[topic].ErrMessage)
	})
}

// MayJoin checks the permissions on a group and on its transactional ids.
func (c *Cluster) MayJoin(ctx context.Context, group string) error {
	err := askSoon(ctx, "checking for Read on group "+group, func() error {
		groups, err := c.admin.DescribeGroups(kadm.WithAuthorizedOps(ctx), group)
		if allowed := groups[group].AuthorizedOperations; err == nil && len(allowed) > 0 && !slices.Contains(allowed, kadm.OpRead) {
			return kerr.GroupAuthorizationFailed
		}
		return err
	})
	if err != nil {
		return err
	}
	// Only Describe can be tested without taking an id. Write implies it.
	return askSoon(ctx, fmt.Sprintf("checking the transactional ids %s-*", group), func() error {
		req := kmsg.NewPtrFindCoordinatorRequest()
		req.CoordinatorType, req.CoordinatorKeys = 1, []string{transactionalID(group, make([]byte, idSuffixBytes))}
		resp, err := req.RequestWith(ctx, c.client)
		if err != nil || len(resp.Coordinators) == 0 || resp.Coordinators[0].ErrorCode != kerr.TransactionalIDAuthorizationFailed.Code {
			return err
		}
		return kerr.TransactionalIDAuthorizationFailed
	})
}
