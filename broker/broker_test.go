package broker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"partitioner/config"
	"partitioner/record"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fakeCluster(t *testing.T, compression string) (*Cluster, []string) {
	fake, err := kfake.NewCluster(kfake.NumBrokers(3), kfake.SeedTopics(1, "in"), kfake.SeedTopics(3, "out"),
		kfake.BrokerConfigs(map[string]string{"message.max.bytes": "8000000"}))
	check(t, err)
	t.Cleanup(fake.Close)
	c, err := Connect(config.Kafka{
		Brokers: fake.ListenAddrs(), ClientID: "test", Compression: compression, SessionTimeout: 10 * time.Second, TransactionTimeout: 10 * time.Second,
	})
	check(t, err)
	t.Cleanup(c.Close)
	return c, fake.ListenAddrs()
}

type leaseHolder chan *Lease

func (h leaseHolder) Hold(lease *Lease, _ []Partition) {
	select {
	case h <- lease:
	default:
	}
}
func (leaseHolder) Lose()      {}
func (leaseHolder) Fail(error) {}

func newTestProducer(t *testing.T, c *Cluster) *Producer {
	holder := make(leaseHolder, 1)
	member, err := c.Join(t.Context(), Subscription{Group: "g", Topics: []string{"in"}, Plan: func([]Peer, map[string]int32) map[Partition]int {
		return map[Partition]int{{"in", 0}: 0}
	}}, holder)
	check(t, err)
	t.Cleanup(member.Leave)
	producer, err := c.NewProducer(t.Context(), <-holder)
	check(t, err)
	t.Cleanup(producer.Close)
	return producer
}

func randomMessage(r *rand.Rand) record.Message {
	blob := func(most int) []byte {
		if r.IntN(8) == 0 {
			return nil
		}
		b := make([]byte, r.IntN(most))
		for i := range b {
			b[i] = byte(r.IntN(1 + i%256))
		}
		return b
	}
	m := record.Message{Key: blob(3), Value: blob(1 << r.IntN(15)), Timestamp: 1_700_000_000_000 + r.Int64N(1<<r.IntN(36)) - 1<<20}
	for range r.IntN(3) {
		m.Headers = append(m.Headers, record.Header{Key: string(blob(4)), Value: blob(4)})
	}
	return m
}

func describe(key, value []byte, headers []record.Header, timestamp int64) string {
	return fmt.Sprintf("%#v %#v %d", [][]byte{key}, append([]record.Header{{Value: value}}, headers...), timestamp)
}

// franz-go's own consumer is the reference for what an Outbox writes.
func TestCommittedRecordsReadBackWithFranzGo(t *testing.T) {
	for _, compression := range []string{"none", "snappy", "gzip", "lz4", "zstd"} {
		t.Run(compression, func(t *testing.T) {
			c, addresses := fakeCluster(t, compression)
			producer, r, box := newTestProducer(t, c), rand.New(rand.NewPCG(1, 2)), c.NewOutbox()
			topic, err := c.Topic(t.Context(), "out")
			check(t, err)
			want := map[string]string{}
			for round := range 2 {
				logs, texts := map[int32]*Log{}, map[int32][]string{}
				for range 1200 {
					m, partition := randomMessage(r), r.Int32N(3)
					logs[partition] = box.Log(topic, partition)
					logs[partition].Append(m.Key, m.Value, m.Headers, m.Timestamp)
					texts[partition] = append(texts[partition], describe(m.Key, m.Value, m.Headers, m.Timestamp))
				}
				check(t, producer.Commit(t.Context(), []*Parcel{box.Seal()}, Offsets{{"in", 0}: {int64(round), "note"}}))
				for partition, log := range logs {
					for i, text := range texts[partition] {
						want[fmt.Sprint(partition, log.Offset(i))] = text
					}
				}
			}
			consumer, err := kgo.NewClient(kgo.SeedBrokers(addresses...), kgo.ConsumeTopics("out"), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
			check(t, err)
			defer consumer.Close()
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			for len(want) > 0 {
				fetches := consumer.PollFetches(ctx)
				check(t, fetches.Err())
				for _, got := range fetches.Records() {
					var headers []record.Header
					for _, h := range got.Headers {
						headers = append(headers, record.Header(h))
					}
					place := fmt.Sprint(got.Partition, got.Offset)
					if text := describe(got.Key, got.Value, headers, got.Timestamp.UnixMilli()); text != want[place] {
						t.Fatalf("at %s:\n got %.300s\nwant %.300s", place, text, want[place])
					}
					delete(want, place)
				}
			}
			committed, err := c.Committed(t.Context(), "g", []Partition{{"in", 0}})
			if check(t, err); committed[Partition{"in", 0}] != (Offset{1, "note"}) {
				t.Errorf("committed %v", committed)
			}
		})
	}
}

// Two of franz-go's producers interleave transactions, and abort some.
func TestOnlyCommittedRecordsAreRead(t *testing.T) {
	c, addresses := fakeCluster(t, "snappy")
	r := rand.New(rand.NewPCG(3, 4))
	type written struct {
		offset int64
		text   string
	}
	var want []written
	var producers [2]*kgo.Client
	var open [2][]written
	for i, codec := range []kgo.CompressionCodec{kgo.Lz4Compression(), kgo.ZstdCompression()} {
		var err error
		producers[i], err = kgo.NewClient(kgo.SeedBrokers(addresses...), kgo.TransactionalID(fmt.Sprint(i)), kgo.ProducerBatchCompression(codec), kgo.ProducerLinger(0))
		check(t, err)
		defer producers[i].Close()
	}
	end := func(i int, commit bool) {
		check(t, producers[i].EndTransaction(t.Context(), kgo.TransactionEndTry(commit)))
		if commit {
			want = append(want, open[i]...)
		}
		open[i] = nil
	}
	for range 400 {
		i := r.IntN(2)
		if open[i] == nil {
			check(t, producers[i].BeginTransaction())
		}
		m := randomMessage(r)
		sent := &kgo.Record{Topic: "in", Key: m.Key, Value: m.Value, Timestamp: time.UnixMilli(m.Timestamp)}
		for _, h := range m.Headers {
			sent.Headers = append(sent.Headers, kgo.RecordHeader(h))
		}
		check(t, producers[i].ProduceSync(t.Context(), sent).FirstErr())
		if open[i] = append(open[i], written{sent.Offset, describe(m.Key, m.Value, m.Headers, m.Timestamp)}); r.IntN(5) == 0 {
			end(i, r.IntN(2) == 0)
		}
	}
	end(0, true)
	end(1, false)
	slices.SortFunc(want, func(a, b written) int { return int(a.offset - b.offset) })

	in := Partition{"in", 0}
	ends, err := c.List(t.Context(), LogEnd, []Partition{in})
	check(t, err)
	// kfake leaves aborted transactions out of an answer that reaches the size limit, so short fetches are tested on real Kafka.
	fetcher, err := c.NewFetcher(t.Context(), 8<<20)
	check(t, err)
	defer fetcher.Close()
	for range 10 {
		from := r.Int64N(ends[in] / 2)
		var got []written
		check(t, fetcher.ReadRange(t.Context(), in, from, ends[in], func(m *record.Message) error {
			got = append(got, written{m.Offset, describe(m.Key, m.Value, m.Headers, m.Timestamp)})
			return nil
		}))
		if rest := slices.DeleteFunc(slices.Clone(want), func(w written) bool { return w.offset < from }); !slices.Equal(got, rest) {
			t.Errorf("from %d: read %d records, want %d", from, len(got), len(rest))
		}
	}
}

func TestNoBatchIsLargerThanItsTopicAllows(t *testing.T) {
	noise := rand.NewChaCha8([32]byte{})
	r := rand.New(noise)
	for compression := range codecs {
		box := (&Cluster{settings: config.Kafka{Compression: compression}}).NewOutbox()
		for _, limit := range []int{200, 5000, 100_000} {
			topic := &Topic{Name: "t", MaxBytes: limit}
			log, exact := box.Log(topic, 0), false
			for i := range 300 {
				value := make([]byte, max(limit-i, 0))
				if i%3 == 0 && i > 100 {
					value = value[:r.IntN(len(value)/20+1)]
				}
				if _, _ = noise.Read(value); topic.Fits(nil, value, nil) {
					log.Append(nil, value, nil, r.Int64())
				}
			}
			box.Seal()
			for _, b := range log.batches {
				size := len(b.appendTo(nil, 0, 0, 0))
				if exact = exact || size >= limit-1; size > limit {
					t.Fatalf("%s: a batch of %d bytes, for a limit of %d", compression, size, limit)
				}
			}
			if !exact {
				t.Errorf("%s: no record near the limit of %d was accepted", compression, limit)
			}
		}
	}
}

func TestAStaleLeaseCannotCommit(t *testing.T) {
	c, _ := fakeCluster(t, "snappy")
	producer := newTestProducer(t, c)
	stale := *producer.member
	stale.memberID, producer.member = "an earlier membership", &stale
	err := producer.Commit(t.Context(), nil, Offsets{{"in", 0}: {At: 7}})
	committed, _ := c.AllCommitted(t.Context(), "g")
	if !errors.Is(err, ErrStartOver) || len(committed) > 0 {
		t.Errorf("error %v, offsets %v", err, committed)
	}
}

func FuzzRecordReader(f *testing.F) {
	log := (&Cluster{}).NewOutbox().Log(&Topic{Settings: defaultSettings}, 0)
	log.Append([]byte("k"), nil, []record.Header{{Key: "h", Value: []byte{}}}, 5)
	f.Add(log.pending)
	f.Fuzz(func(t *testing.T, data []byte) {
		reader := recordReader{data: data}
		var m record.Message
		if reader.next(new(kmsg.RecordBatch), &m) && (reader.at > len(data) || !bytes.Contains(data, m.Value)) {
			t.Errorf("read %d of %d bytes, and the value %q", reader.at, len(data), m.Value)
		}
		if batch, rest := cutBatch(data); batch != nil && len(batch)+len(rest) != len(data) {
			t.Errorf("cut %d bytes into %d and %d, ending at %d", len(data), len(batch), len(rest), offsetAfter(batch))
		}
	})
}

func TestAHugeBatchIsReadARecordAtATime(t *testing.T) {
	sizes := []int{3 << 20, record.MaxSize + 1, 0, 2 << 20}
	for name, codec := range codecs {
		c, addresses := fakeCluster(t, "none")
		producer, err := kgo.NewClient(kgo.SeedBrokers(addresses...), kgo.DefaultProduceTopic("in"), kgo.ProducerBatchCompression(codec),
			kgo.ProducerBatchMaxBytes(64<<20), kgo.ManualFlushing())
		check(t, err)
		defer producer.Close()
		var produced kgo.FirstErrPromise
		for _, size := range sizes {
			producer.Produce(t.Context(), kgo.SliceRecord(make([]byte, size)), produced.Promise())
		}
		check(t, errors.Join(producer.Flush(t.Context()), produced.Err()))
		fetcher, err := c.NewFetcher(t.Context(), 8<<20)
		check(t, err)
		defer fetcher.Close()
		var got []string
		check(t, fetcher.ReadRange(t.Context(), Partition{"in", 0}, 0, 4, func(m *record.Message) error {
			got = append(got, fmt.Sprint(m.Offset, len(m.Value)>>20, m.Oversize))
			return nil
		}))
		if want := []string{"0 3 false", "1 0 true", "2 0 false", "3 2 false"}; !slices.Equal(got, want) {
			t.Errorf("%s: read %q, want %q", name, got, want)
		}
	}
}

func FuzzExpandLZ4(f *testing.F) {
	for _, option := range []lz4.Option{lz4.ChecksumOption(false), lz4.SizeOption(150_000), lz4.BlockChecksumOption(true), lz4.BlockSizeOption(lz4.Block64Kb)} {
		var frame bytes.Buffer
		writer, data := lz4.NewWriter(&frame), make([]byte, 150_000)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data[:70_000])
		check(f, writer.Apply(option))
		_, _ = writer.Write(data)
		check(f, writer.Close())
		f.Add(frame.Bytes())
	}
	dst := make([]byte, 200_000)
	f.Fuzz(func(t *testing.T, frame []byte) {
		got, ok := expandLZ4(dst, frame)
		if want, err := io.ReadAll(lz4.NewReader(bytes.NewReader(frame))); ok && err == nil && !bytes.Equal(got, want) {
			t.Errorf("expanded to %d bytes, want %d", len(got), len(want))
		}
	})
}
