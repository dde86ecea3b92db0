package harness

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/modules/kafka"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// A Kafka is one test's view of a real cluster.
type Kafka struct {
	Brokers []string
	Admin   *kadm.Client
	// Env holds the NAME=VALUE pairs that [Kafka.Start] passes on. It starts with BROKERS.
	Env []string

	t testing.TB
	// disposable marks a cluster whose data goes when the test ends.
	disposable bool
}

// SharedKafka connects to PARTITIONER_TEST_BROKERS, or else to a container. Other tests use the
// same cluster, so take every name from [Kafka.Name].
func SharedKafka(t testing.TB) *Kafka {
	t.Helper()
	if brokers := os.Getenv("PARTITIONER_TEST_BROKERS"); brokers != "" {
		return connect(t, strings.Split(brokers, ","))
	}
	if !dockerAnswers() {
		Unavailable(t, "no Docker engine answers: run scripts/kafka DIR, and set PARTITIONER_TEST_BROKERS=127.0.0.1:19092")
	}
	brokers, err := container()
	must(t, err)
	return connect(t, brokers)
}

var dockerAnswers = sync.OnceValue(func() bool {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	return exec.CommandContext(ctx, "docker", "version").Run() == nil
})

var container = sync.OnceValues(func() ([]string, error) {
	ctx := context.Background()
	broker, err := kafka.Run(ctx, "confluentinc/confluent-local:7.5.0",
		testcontainers.WithEnv(map[string]string{"KAFKA_AUTO_CREATE_TOPICS_ENABLE": "false"}))
	onExit(func() { _ = testcontainers.TerminateContainer(broker) })
	if err != nil {
		return nil, err
	}
	return broker.Brokers(ctx)
})

func connect(t testing.TB, brokers []string) *Kafka {
	t.Helper()
	k := &Kafka{t: t, Brokers: brokers, Env: []string{"BROKERS=" + strings.Join(brokers, ",")}}
	k.Admin = kadm.NewClient(k.Client())
	return k
}

// Client returns a new client that reads committed records, and is closed when the test ends.
func (k *Kafka) Client(options ...kgo.Opt) *kgo.Client {
	k.t.Helper()
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(k.Brokers...),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.FetchMaxWait(200 * time.Millisecond),
		kgo.MetadataMinAge(50 * time.Millisecond),
		kgo.UnknownTopicRetries(20),
	}, options...)...)
	must(k.t, err)
	k.t.Cleanup(client.Close)
	return client
}

// Start starts partitioner, whose config may say ${env:BROKERS}.
func (k *Kafka) Start(args ...string) *Process {
	k.t.Helper()
	return Start(k.t, k.Env, Binary(k.t), args...)
}

// Name returns a name that no other test has. When the test ends, every topic and group whose name holds it is deleted.
func (k *Kafka) Name(stem string) string {
	name := fmt.Sprintf("%s-%08x", stem, rand.Uint32())
	if k.disposable {
		return name
	}
	k.t.Cleanup(func() {
		// What cannot be deleted is only litter, since the name is never used again.
		ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
		defer cancel()
		if topics, err := k.Admin.ListTopics(ctx); err == nil {
			_, _ = k.Admin.DeleteTopics(ctx, holding(name, topics.Names())...)
		}
		if groups, err := k.Admin.ListGroups(ctx); err == nil {
			_, _ = k.Admin.DeleteGroups(ctx, holding(name, groups.Groups())...)
		}
	})
	return name
}

func holding(part string, names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !strings.Contains(name, part) })
}

// CreateTopic creates a topic with NAME=VALUE settings, and waits for its leaders. It returns the name.
func (k *Kafka) CreateTopic(name string, partitions int32, settings ...string) string {
	k.t.Helper()
	config := map[string]*string{}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		config[key] = &value
	}
	_, err := k.Admin.CreateTopic(k.t.Context(), partitions, -1, config, name)
	must(k.t, err)
	Eventually(k.t, Patience, func() error {
		ends, err := k.Admin.ListEndOffsets(k.t.Context(), name)
		if err != nil {
			return err
		}
		return ends.Error()
	})
	return name
}
