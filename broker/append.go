package broker

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Append writes one record to p at once, outside any transaction. After an outage it may be there twice.
func (c *Cluster) Append(ctx context.Context, p Partition, key, value []byte) error {
	return askSoon(ctx, "writing to "+p.Topic, func() error {
		client, err := c.newClient(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.RecordRetries(3), kgo.DisableIdempotentWrite(), kgo.ProducerLinger(0))
		if err != nil {
			return err
		}
		defer client.Close()
		return client.ProduceSync(ctx, &kgo.Record{Topic: p.Topic, Partition: p.Number, Key: key, Value: value}).FirstErr()
	})
}
