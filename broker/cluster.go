// Package broker speaks to Kafka through franz-go, a batch at a time.
//
// franz-go supplies connections, security, the protocol, coordinators, group
// membership and compression. Records are not handed to it one by one: a
// [Fetcher] delivers batches still compressed, so that memory is bounded
// whatever they expand to, and an [Outbox] compresses records as they are
// written, before the transaction that will carry them has begun.
//
// Calls sit out an outage. An error that wraps [ErrStartOver] means that nothing
// in memory can be trusted, and that all can be rebuilt from committed offsets.
// Any other error needs a person.
package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"partitioner/config"
)

// A Partition names one partition of a topic.
type Partition struct {
	Topic  string
	Number int32
}

func (p Partition) String() string { return fmt.Sprintf("%s[%d]", p.Topic, p.Number) }

// Compare orders partitions by topic, then by number.
func (p Partition) Compare(q Partition) int {
	return cmp.Or(cmp.Compare(p.Topic, q.Topic), cmp.Compare(p.Number, q.Number))
}

// A Cluster is one Kafka cluster. It is safe for concurrent use.
type Cluster struct {
	settings config.Kafka
	options  []kgo.Opt
	client   *kgo.Client
	admin    *kadm.Client
	stop     context.CancelFunc

	mu     sync.Mutex
	topics map[string]*knownTopic
	limits map[string]learntLimit
}

// Connect prepares clients for a cluster. It does not wait for a broker to answer.
func Connect(settings config.Kafka) (*Cluster, error) {
	if len(settings.Brokers) == 0 {
		return nil, errors.New("kafka.brokers is not set")
	}
	options, err := clientOptions(settings)
	if err != nil {
		return nil, err
	}
	c := &Cluster{settings: settings, options: options, topics: map[string]*knownTopic{}, limits: map[string]learntLimit{}}
	if c.client, err = c.newClient(kgo.RequestRetries(2)); err != nil {
		return nil, err
	}
	c.admin = kadm.NewClient(c.client)
	ctx, stop := context.WithCancel(context.Background())
	c.stop = stop
	go c.keepTopicsFresh(ctx)
	return c, nil
}

// Close ends the cluster's own connections. Close its fetchers, producers and members first.
func (c *Cluster) Close() {
	c.stop()
	c.client.Close()
}

func (c *Cluster) newClient(more ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(slices.Concat(c.options, more)...)
}

func clientOptions(settings config.Kafka) ([]kgo.Opt, error) {
	// These versions name topics, and use the transaction protocol that every broker since 2.5 speaks.
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.Produce.Int16(), 11)
	versions.SetMaxKeyVersion(kmsg.AddPartitionsToTxn.Int16(), 3)
	versions.SetMaxKeyVersion(kmsg.TxnOffsetCommit.Int16(), 4)
	versions.SetMaxKeyVersion(kmsg.EndTxn.Int16(), 4)
	versions.SetMaxKeyVersion(kmsg.OffsetFetch.Int16(), 9)
	versions.SetMaxKeyVersion(kmsg.OffsetCommit.Int16(), 9)

	options := []kgo.Opt{
		kgo.SeedBrokers(settings.Brokers...),
		kgo.ClientID(settings.ClientID),
		kgo.MaxVersions(versions),
		kgo.DialTimeout(5 * time.Second),
		kgo.MetadataMinAge(100 * time.Millisecond),
		kgo.RetryBackoffFn(func(tries int) time.Duration { return min(10*time.Millisecond<<min(tries, 6), 500*time.Millisecond) }),
		kgo.DisableClientMetrics(),
	}
	tls, err := settings.TLS.Config()
	if err != nil {
		return nil, fmt.Errorf("kafka: %w", err)
	}
	if tls != nil {
		options = append(options, kgo.DialTLSConfig(tls))
	}
	if settings.SASL != nil {
		options = append(options, kgo.SASL(mechanism(settings.SASL)))
	}
	return options, nil
}

func mechanism(s *config.SASL) sasl.Mechanism {
	switch s.Mechanism {
	case config.ScramSHA256:
		return scram.Auth{User: s.Username, Pass: s.Password.Reveal()}.AsSha256Mechanism()
	case config.ScramSHA512:
		return scram.Auth{User: s.Username, Pass: s.Password.Reveal()}.AsSha512Mechanism()
	case config.OAuthBearer:
		tokens := s.Tokens()
		return oauth.Oauth(func(context.Context) (oauth.Auth, error) {
			token, err := tokens()
			return oauth.Auth{Token: token, Extensions: s.Extensions}, err
		})
	default:
		return plain.Auth{User: s.Username, Pass: s.Password.Reveal()}.AsMechanism()
	}
}
