package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"partitioner/internal/outage"
)

const (
	// fetchesAhead lets one fetch of a partition travel while another is worked on.
	fetchesAhead      = 2
	partitionFetchMax = 1 << 20
	requestFetchMax   = 2 << 20
	// A long poll cannot take in a partition that becomes ready, so polls are short while that keeps happening.
	shortestPoll = 5 * time.Millisecond
	longestPoll  = 500 * time.Millisecond
)

// A Fetcher reads committed records from many partitions, and stops asking when its budget is unread.
type Fetcher struct {
	cluster      *Cluster
	client       *kgo.Client
	decompressor kgo.Decompressor
	budget       int
	ctx          context.Context
	cancel       context.CancelFunc
	running      sync.WaitGroup

	mu      sync.Mutex
	wake    *sync.Cond
	cursors map[*Cursor]struct{}
	polling map[int32]bool // the brokers that have a goroutine
	unread  int
	changed time.Time // when a cursor last became ready
	turn    uint64
}

// A Cursor is a Fetcher's place in one partition.
type Cursor struct {
	fetcher   *Fetcher
	partition Partition
	deliver   func(*Fetched)

	next     int64
	leader   int32
	topicID  [16]byte
	ahead    int
	lastTurn uint64
}

// NewFetcher returns a fetcher that holds about budget bytes.
func (c *Cluster) NewFetcher(ctx context.Context, budget int) (*Fetcher, error) {
	client, err := c.newClient(kgo.WithPools(expansions), kgo.MaxDecompressBatchBytes(mostExpanded))
	if err != nil {
		return nil, err
	}
	f := &Fetcher{
		cluster: c, client: client, decompressor: client.OptValue(kgo.WithDecompressor).(kgo.Decompressor),
		budget: budget, cursors: map[*Cursor]struct{}{}, polling: map[int32]bool{},
	}
	f.wake = sync.NewCond(&f.mu)
	f.ctx, f.cancel = context.WithCancel(ctx)
	return f, nil
}

// Close stops all cursors.
func (f *Fetcher) Close() {
	f.mu.Lock()
	f.cancel()
	f.wake.Broadcast()
	f.mu.Unlock()
	f.client.Close()
	f.running.Wait()
}

// Open starts reading p at offset. deliver gets each fetch in order, empty ones too.
// It must not block or call the fetcher, and someone must call Done on what it gets.
func (f *Fetcher) Open(p Partition, offset int64, deliver func(*Fetched)) *Cursor {
	c := &Cursor{fetcher: f, partition: p, deliver: deliver, next: offset}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cursors[c] = struct{}{}
	f.route(c)
	return c
}

// Close stops the cursor. Nothing more is delivered after it returns.
func (c *Cursor) Close() {
	c.fetcher.mu.Lock()
	defer c.fetcher.mu.Unlock()
	delete(c.fetcher.cursors, c)
}

// route gives a cursor to its leader's goroutine. That of noLeader looks for leaders.
func (f *Fetcher) route(c *Cursor) {
	leader, id := f.cluster.leader(c.partition)
	if leader != noLeader {
		if c.topicID != [16]byte{} && c.topicID != id {
			f.fail(c, startOver("reading "+c.partition.String(), errors.New("the topic was deleted and created again")))
			return
		}
		c.topicID = id
	}
	c.leader, f.changed = leader, time.Now()
	if !f.polling[leader] && f.ctx.Err() == nil {
		f.polling[leader] = true
		f.running.Go(func() { f.poll(leader) })
	}
	f.wake.Broadcast()
}

func (f *Fetcher) fail(c *Cursor, err error) {
	delete(f.cursors, c)
	c.ahead++
	c.deliver(&Fetched{cursor: c, err: err})
}

func (f *Fetcher) poll(leader int32) {
	for f.ctx.Err() == nil {
		cursors, wait := f.ready(leader, true)
		if leader == noLeader {
			f.findLeaders()
		} else if len(cursors) > 0 {
			f.fetch(leader, cursors, wait)
		}
	}
}

// ready returns the cursors of a leader that may fetch, longest unserved first, and how long a poll may wait.
func (f *Fetcher) ready(leader int32, block bool) (cursors []*Cursor, wait time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.ctx.Err() == nil {
		wait = longestPoll
		for c := range f.cursors {
			switch {
			case c.leader != leader:
			case leader == noLeader, c.ahead < fetchesAhead && f.unread < f.budget:
				cursors = append(cursors, c)
			default:
				wait = longestPoll / 5
			}
		}
		if len(cursors) > 0 || !block {
			break
		}
		f.wake.Wait()
	}
	slices.SortFunc(cursors, func(a, b *Cursor) int { return cmp.Compare(a.lastTurn, b.lastTurn) })
	return cursors, min(max(time.Since(f.changed), shortestPoll), wait)
}

// findLeaders returns once every cursor has a leader.
func (f *Fetcher) findLeaders() {
	if outage.Sleep(f.ctx, 10*time.Millisecond) != nil { // a broker that has just failed may be named again
		return
	}
	var lost []*Cursor
	err := askSoon(f.ctx, "finding leaders", func() error {
		if lost, _ = f.ready(noLeader, false); len(lost) == 0 {
			return nil
		}
		topics := map[string]bool{}
		for _, c := range lost {
			topics[c.partition.Topic] = true
		}
		if err := f.cluster.load(f.ctx, false, slices.Collect(maps.Keys(topics))...); err != nil {
			return err
		}
		var err error
		f.each(lost, func(c *Cursor) {
			if f.cluster.Known(c.partition.Topic) == nil {
				f.fail(c, startOver("reading "+c.partition.String(), kerr.UnknownTopicOrPartition))
			} else if f.route(c); c.leader == noLeader {
				err = fmt.Errorf("%s: %w", c.partition, shortCode{kerr.LeaderNotAvailable})
			}
		})
		return err
	})
	if err != nil && f.ctx.Err() == nil {
		f.each(lost, func(c *Cursor) { f.fail(c, err) })
	}
}

// each calls do, under the lock, for the cursors that are still open.
func (f *Fetcher) each(cursors []*Cursor, do func(*Cursor)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range cursors {
		if _, open := f.cursors[c]; open {
			do(c)
		}
	}
}

// lose passes a cursor whose fetch failed to the goroutine that looks for leaders.
func (f *Fetcher) lose(c *Cursor, err error) {
	if explained := permanent("reading topic "+c.partition.Topic, err); explained != nil {
		f.fail(c, explained)
	} else if !passing(err) {
		f.fail(c, startOver("reading "+c.partition.String(), err))
	} else {
		f.cluster.doubtLeader(c.partition)
		f.route(c)
	}
}

type fetchKey struct {
	topic  string
	id     [16]byte
	number int32
}

func (f *Fetcher) fetch(leader int32, cursors []*Cursor, wait time.Duration) {
	req, asked := f.request(cursors, wait)
	resp, err := req.RequestWith(f.ctx, f.client.Broker(int(leader)))
	if err == nil {
		err = kerr.ErrorForCode(resp.ErrorCode)
	}
	if err != nil {
		f.client.ForceMetadataRefresh()
		if outage.Sleep(f.ctx, 100*time.Millisecond) == nil {
			f.each(cursors, func(c *Cursor) { f.lose(c, err) })
		}
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, t := range resp.Topics {
		for i := range t.Partitions {
			c := asked[fetchKey{t.Topic, t.TopicID, t.Partitions[i].Partition}]
			if _, open := f.cursors[c]; open {
				f.receive(c, &t.Partitions[i])
			}
		}
	}
}

func (f *Fetcher) request(cursors []*Cursor, wait time.Duration) (*kmsg.FetchRequest, map[fetchKey]*Cursor) {
	req := kmsg.NewPtrFetchRequest()
	req.ReplicaID, req.IsolationLevel, req.SessionEpoch = -1, 1, -1 // read committed, with no session
	req.MinBytes, req.MaxBytes, req.MaxWaitMillis = 1, int32(min(f.budget/2, requestFetchMax)), int32(wait.Milliseconds())
	asked := make(map[fetchKey]*Cursor, 2*len(cursors))
	for _, c := range cursors {
		// An answer names its topic or gives its id, by the broker's version.
		byName, byID := fetchKey{topic: c.partition.Topic, number: c.partition.Number}, fetchKey{id: c.topicID, number: c.partition.Number}
		if asked[byName] != nil {
			continue // a request holds a partition once, so a second reader waits its turn
		}
		asked[byName], asked[byID] = c, c
		if n := len(req.Topics); n == 0 || req.Topics[n-1].Topic != c.partition.Topic {
			req.Topics = append(req.Topics, kmsg.FetchRequestTopic{Topic: c.partition.Topic, TopicID: c.topicID})
		}
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.FetchOffset, p.PartitionMaxBytes = c.partition.Number, c.next, partitionFetchMax
		last := &req.Topics[len(req.Topics)-1]
		last.Partitions = append(last.Partitions, p)
	}
	return req, asked
}

func (f *Fetcher) receive(c *Cursor, answer *kmsg.FetchResponseTopicPartition) {
	if err := kerr.ErrorForCode(answer.ErrorCode); err != nil {
		f.lose(c, err)
		return
	}
	fetched := newFetched(c, answer)
	if len(fetched.batches) > 0 || answer.LastStableOffset <= c.next {
		f.turn++
		c.lastTurn = f.turn
	}
	c.next = fetched.end
	f.unread += fetched.size
	if c.ahead++; c.ahead == fetchesAhead {
		f.changed = time.Now()
	}
	c.deliver(fetched)
	// A broker that is cut off from the rest answers as if it still led.
	if leader, _ := f.cluster.leader(c.partition); leader != c.leader {
		f.route(c)
	}
}
