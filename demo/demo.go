// Package demo runs sample orders through the real engine, against a broker and a
// schema registry that live in the process and listen only on loopback.
package demo

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"partitioner/config"
	"partitioner/ops"
	"partitioner/stream"
)

//go:embed config.yaml
var pipelines string

const (
	node           = "demo"
	ordersTopic    = "orders"
	requestsTopic  = "risk.requests"
	responsesTopic = "risk.responses"
	partitions     = 3
)

// Run feeds the orders, runs the pipelines to the end and shows what landed where.
// With keep it then goes on running them, until ctx ends.
func Run(ctx context.Context, out io.Writer, keep bool) error {
	cluster, err := kfake.NewCluster(
		kfake.NumBrokers(1),
		kfake.SeedTopics(partitions, ordersTopic, requestsTopic, responsesTopic),
		// kfake's compaction can lose what an open transaction has replaced.
		kfake.BrokerConfigs(map[string]string{"log.cleaner.backoff.ms": "31536000000"}),
	)
	if err != nil {
		return fmt.Errorf("starting the embedded broker: %w", err)
	}
	defer cluster.Close()
	schemas := srfake.New()
	defer schemas.Close()

	broker := cluster.ListenAddrs()[0]
	text := fmt.Sprintf("kafka:\n  brokers: %s\nregistry:\n  url: %s\n\n%s", broker, schemas.URL(), pipelines)
	file, problems := config.Parse("demo.yaml", []byte(text))
	if problems.Failed() {
		return problems
	}
	if err := produceOrders(ctx, broker, schemas.URL()); err != nil {
		return fmt.Errorf("producing the orders: %w", err)
	}
	stopAnswering, err := answerRequests(ctx, broker)
	if err != nil {
		return err
	}
	defer stopAnswering()

	fmt.Fprintf(out, "An embedded broker holds %d Avro orders, and a service answers on %s. Running:\n\n%s\n", orderCount, responsesTopic, pipelines)
	if err := stream.Run(ctx, file, stream.Options{Node: node, UntilEnd: true, Log: slog.New(slog.DiscardHandler)}); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return errors.New("the demo was interrupted")
	}
	if err := show(ctx, out, file); err != nil {
		return err
	}
	if !keep {
		fmt.Fprintln(out, `Next: "partitioner demo --keep" stays up, and "partitioner try" runs your own file with no servers.`)
		return nil
	}
	return stayUp(ctx, out, file, text)
}

func stayUp(ctx context.Context, out io.Writer, file *config.File, text string) error {
	directory, err := os.MkdirTemp("", "partitioner-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(directory)
	path := filepath.Join(directory, "demo.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		return err
	}
	monitor := new(stream.Monitor)
	page := httptest.NewServer(ops.Handler(ops.Replica{Node: node, Reports: monitor.Reports}))
	defer page.Close()
	fmt.Fprintf(out, "Still running, until Ctrl-C.\n\n  brokers   %s\n  registry  %s\n  status    %s\n  config    %s\n\n",
		file.Kafka.Brokers[0], file.Registry.URLs[0], page.URL, path)
	fmt.Fprintf(out, "  partitioner status -c %[1]s\n  partitioner try -c %[1]s --pipeline %s --live 3\n\n", path, file.Pipelines[0].Name)
	return stream.Run(ctx, file, stream.Options{Node: node, Monitor: monitor})
}
