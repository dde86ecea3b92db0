package stream

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"partitioner/broker"
	"partitioner/config"
	"partitioner/internal/outage"
	"partitioner/internal/suggest"
	"partitioner/topology"
)

// CheckOnline holds a file against the cluster: its topics, its permissions, and the
// registered schemas. pipelines are the file's, compiled. It changes nothing.
// The error is for a server that cannot be asked.
func CheckOnline(ctx context.Context, file *config.File, pipelines []*topology.Pipeline) (config.Problems, error) {
	ctx = outage.Impatient(ctx)
	cluster, err := broker.Connect(file.Kafka)
	if err != nil {
		return nil, err
	}
	defer cluster.Close()
	c := &checker{file: file, cluster: cluster}
	if c.existing, err = cluster.TopicNames(ctx); err != nil {
		return nil, err
	}
	for i, settings := range file.Pipelines {
		if err := c.pipeline(ctx, settings, pipelines[i]); err != nil {
			return c.problems, fmt.Errorf("pipeline %s: %w", settings.Name, err)
		}
	}
	return c.problems, nil
}

type checker struct {
	file     *config.File
	cluster  *broker.Cluster
	existing []string
	problems config.Problems
}

// refused turns a missing permission into a problem, and returns any other error.
func (c *checker) refused(pos config.Pos, err error) error {
	if errors.Is(err, broker.ErrDenied) {
		c.problems.Errorf(pos, "docs/operations.md lists the ACLs", "%v", err)
		return nil
	}
	return err
}

func (c *checker) pipeline(ctx context.Context, p *config.Pipeline, compiled *topology.Pipeline) error {
	errs := []error{c.refused(p.PosOf("group"), c.cluster.MayJoin(ctx, p.Group)), c.sources(ctx, p, compiled)}
	if p.OnBad == config.DeadLetter {
		_, err := c.written(ctx, p.PosOf("dead_letters"), p.DeadLetters, config.Create{})
		errs = append(errs, err)
	}
	for _, step := range p.Steps {
		if e := step.Enrich; e != nil && e.HTTP == nil {
			_, err := c.written(ctx, e.Request.PosOf("topic"), e.Request.Topic, e.Request.Create)
			errs = append(errs, err)
			if topic, err := c.cluster.Topic(ctx, e.Response.Topic); topic != nil || err != nil {
				errs = append(errs, c.refused(e.Response.PosOf("topic"), c.cluster.MayRead(ctx, e.Response.Topic)))
			}
		}
	}
	for _, to := range p.To {
		errs = append(errs, c.destination(ctx, to))
	}
	return errors.Join(errs...)
}

func (c *checker) sources(ctx context.Context, p *config.Pipeline, compiled *topology.Pipeline) error {
	pos := p.From.PosOf("topics")
	topics, err := sourcesOf(c.file, p).topics(ctx, c.cluster)
	if errors.Is(err, errNoSource) {
		hint := "create it, or correct the name"
		for _, name := range p.From.Topics {
			if nearest, found := suggest.Nearest(name, c.existing); found && nearest != name {
				hint = fmt.Sprintf("did you mean %q?", nearest)
			}
		}
		c.problems.Errorf(pos, hint, "%v", err)
		return nil
	}
	if err != nil {
		return c.refused(pos, err)
	}
	c.problems = append(c.problems, mapProblems(p.From.Nodes, topics)...)
	for _, topic := range topics {
		if err := c.refused(pos, c.cluster.MayRead(ctx, topic.Name)); err != nil {
			return err
		}
		problems, err := compiled.CheckOnline(ctx, topic.Name)
		if c.problems = append(c.problems, problems...); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) destination(ctx context.Context, to *config.Destination) error {
	if to.Topic == nil {
		return nil
	}
	name, fixed := to.Topic.Constant()
	if !fixed {
		return nil
	}
	topic, err := c.written(ctx, to.Topic.Pos, name, to.Create)
	c.problems = append(c.problems, destinationProblems(to, topic)...)
	return err
}

// written checks a topic that the pipeline writes to, and returns it if it exists.
func (c *checker) written(ctx context.Context, pos config.Pos, name string, create config.Create) (*broker.Topic, error) {
	topic, err := c.cluster.Topic(ctx, name)
	switch {
	case err != nil:
	case topic != nil:
		err = c.cluster.MayWrite(ctx, name)
	case create.Disabled:
		c.problems.Errorf(pos, "create it, or remove `create: false`", "topic %s does not exist", name)
	default:
		err = c.cluster.MayCreate(ctx, name, broker.TopicSpec{Partitions: max(create.Partitions, 1), Replication: create.Replication, Settings: create.Config})
	}
	return topic, c.refused(pos, err)
}

// mapProblems refuses a from.nodes that does not cover each topic exactly.
func mapProblems(nodes config.NodeMap, topics []*broker.Topic) (problems config.Problems) {
	for _, topic := range topics {
		if nodes != nil && topic.Partitions != nodes.Partitions() {
			problems.Errorf(nodes[0].Pos, fmt.Sprintf("give each of the partitions 0 to %d to one node", topic.Partitions-1),
				"from.nodes maps %d partitions, but topic %s has %d", nodes.Partitions(), topic.Name, topic.Partitions)
		}
	}
	return problems
}

// destinationProblems refuses partitions that the topic, if it exists, lacks.
func destinationProblems(to *config.Destination, topic *broker.Topic) (problems config.Problems) {
	if topic == nil {
		return nil
	}
	if to.Partition != nil {
		if number, err := strconv.Atoi(to.Partition.String()); err == nil && number >= int(topic.Partitions) {
			problems.Errorf(to.Partition.Pos, "add partitions to the topic, or correct the number", "topic %s has no partition %d", topic.Name, number)
		}
	}
	if to.Nodes.Partitions() > topic.Partitions {
		problems.Errorf(to.PosOf("nodes"), "add partitions to the topic, or correct the map",
			"nodes maps %d partitions, but topic %s has %d", to.Nodes.Partitions(), topic.Name, topic.Partitions)
	}
	return problems
}
