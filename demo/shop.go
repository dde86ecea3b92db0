package demo

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"math/big"
	"sync"
	"time"

	"github.com/linkedin/goavro/v2"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
)

// This file plays the other systems: a shop that writes orders, and a service that scores customers.

//go:embed order.avsc
var orderSchema string

const (
	orderCount = 300
	// undatedOrder has no date to be routed by.
	undatedOrder = 42
)

func order(id int) map[string]any {
	states := []string{"CA", "NY", "TX", "WA", "IL"}
	firstDay := time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)
	createdAt := goavro.Union("long.timestamp-millis", firstDay.Add(time.Duration(id)*13*time.Minute))
	if id == undatedOrder {
		createdAt = nil
	}
	customer := id * 7 % 50
	return map[string]any{
		"id":         id,
		"created_at": createdAt,
		"total":      big.NewRat(int64(500+id*1237%20000), 100),
		"customer":   map[string]any{"id": fmt.Sprintf("c-%d", customer), "ssn": fmt.Sprintf("000-00-%04d", customer), "state": states[customer%len(states)]},
	}
}

func produceOrders(ctx context.Context, broker, registryURL string) error {
	registry, err := sr.NewClient(sr.URLs(registryURL))
	if err != nil {
		return err
	}
	registered, err := registry.CreateSchema(ctx, ordersTopic+"-value", sr.Schema{Schema: orderSchema})
	if err != nil {
		return err
	}
	codec, err := goavro.NewCodec(orderSchema)
	if err != nil {
		return err
	}
	var records []*kgo.Record
	for id := 1; id <= orderCount; id++ {
		value, _ := new(sr.ConfluentHeader).AppendEncode(nil, registered.ID, nil) // never fails
		if value, err = codec.BinaryFromNative(value, order(id)); err != nil {
			return err
		}
		records = append(records, &kgo.Record{Topic: ordersTopic, Key: fmt.Appendf(nil, "order-%d", id), Value: value})
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(broker))
	if err != nil {
		return err
	}
	defer client.Close()
	return client.ProduceSync(ctx, records...).FirstErr()
}

// answerRequests is all that a responder needs to be: it answers each request under the request's key.
func answerRequests(ctx context.Context, broker string) (stop func(), err error) {
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.ConsumeTopics(requestsTopic), kgo.DefaultProduceTopic(responsesTopic))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var answering sync.WaitGroup
	answering.Go(func() {
		for ctx.Err() == nil {
			client.PollFetches(ctx).EachRecord(func(request *kgo.Record) {
				client.Produce(ctx, kgo.KeySliceRecord(request.Key, score(request.Value)), nil)
			})
		}
	})
	return func() {
		cancel()
		answering.Wait()
		client.Close()
	}, nil
}

// score gives a customer twice their number as a risk.
func score(request []byte) []byte {
	var asked struct {
		CustomerID string `json:"customer_id"`
	}
	var number int
	if json.Unmarshal(request, &asked) == nil {
		_, _ = fmt.Sscanf(asked.CustomerID, "c-%d", &number) // an unknown customer scores 0
	}
	return fmt.Appendf(nil, `{"risk":%d}`, 2*number)
}
