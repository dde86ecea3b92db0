package demo

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"partitioner/broker"
	"partitioner/codec/json"
	"partitioner/config"
	"partitioner/internal/deadletter"
	"partitioner/record"
	"partitioner/registry"
	"partitioner/serde"
	"partitioner/stream"
)

// show reads back what was committed, as any consumer would find it.
func show(ctx context.Context, out io.Writer, file *config.File) error {
	cluster, err := broker.Connect(file.Kafka)
	if err != nil {
		return err
	}
	defer cluster.Close()
	topics, err := cluster.TopicNames(ctx)
	if err != nil {
		return err
	}
	slices.Sort(topics)
	schemas, err := registry.Open(file.Registry)
	if err != nil {
		return err
	}
	avro, _ := serde.NewInput(&file.Pipelines[0].From, schemas) // the run has compiled the same

	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TOPIC\tRECORDS\tONE OF THEM")
	for _, topic := range topics {
		var describe func(*record.Message) ([]byte, error)
		switch {
		case strings.HasSuffix(topic, ".dead-letters"):
			describe = describeDeadLetter
		case strings.HasPrefix(topic, ordersTopic+"."):
			describe = func(m *record.Message) ([]byte, error) { return describeAvro(ctx, avro, m) }
		case slices.Contains([]string{requestsTopic, responsesTopic, "review"}, topic):
			describe = func(m *record.Message) ([]byte, error) { return m.Value, nil }
		default:
			continue
		}
		messages, err := stream.Sample(ctx, file, &config.Pipeline{From: config.Source{Topics: []string{topic}}}, orderCount)
		if err != nil {
			return err
		}
		if len(messages) == 0 {
			continue
		}
		example, err := describe(&messages[0])
		if err != nil {
			return fmt.Errorf("reading %s: %w", topic, err)
		}
		fmt.Fprintf(table, "%s\t%d\t%s\n", topic, len(messages), example)
	}
	fmt.Fprintln(table)
	return table.Flush()
}

func describeAvro(ctx context.Context, input *serde.Input, m *record.Message) ([]byte, error) {
	rows, _, err := input.Read(ctx, nil, new(record.Arena), m)
	if err != nil {
		return nil, err
	}
	return json.AppendCompact(nil, rows[0])
}

func describeDeadLetter(m *record.Message) ([]byte, error) {
	letter, err := deadletter.Decode(m)
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, "partition %d, offset %d: %s", letter.Original.Partition, letter.Original.Offset, letter.Message), nil
}
