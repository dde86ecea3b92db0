package broker

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"partitioner/internal/outage"
)

// A Subscription says how to take part in a group.
type Subscription struct {
	Group  string
	Topics []string
	// Pattern, if set, also subscribes to the topics that it matches.
	Pattern  string
	Identity Identity
	Plan     Planner
}

// An Owner works on the partitions that a member is given. Its methods are called one at a time.
type Owner interface {
	// Hold gives all the partitions that the member holds from now on. Work on any
	// others must be committed or abandoned before it returns. It is called after
	// every rebalance, and with a new lease if the group had dropped the member.
	Hold(lease *Lease, partitions []Partition)
	// Lose ends the lease: nothing more may be committed once it returns.
	Lose()
	// Fail reports a fault that needs a person.
	Fail(err error)
}

// A Member is this process's place in a consumer group. It reads no records itself.
type Member struct {
	ctx     context.Context
	cluster *Cluster
	client  *kgo.Client
	owner   Owner
	group   string
	id      string // the transactional id

	probing atomic.Bool

	mu    sync.Mutex
	held  map[Partition]bool
	lease *Lease
}

// A Lease lasts as long as the group has known a member without a break. Brokers
// check a commit's generation but not its ownership, so work is tied to a lease.
type Lease struct {
	client                           *kgo.Client
	group, memberID, transactionalID string
}

func (l *Lease) generation() (generation int32, held bool) {
	memberID, generation := l.client.GroupMetadata()
	return generation, memberID == l.memberID
}

const idSuffixBytes = 8

func transactionalID(group string, suffix []byte) string {
	return group + "-" + hex.EncodeToString(suffix)
}

// Join enters a group, in the background.
func (c *Cluster) Join(ctx context.Context, s Subscription, owner Owner) (*Member, error) {
	suffix := make([]byte, idSuffixBytes)
	_, _ = rand.Read(suffix) // never fails
	m := &Member{ctx: ctx, cluster: c, owner: owner, group: s.Group, id: transactionalID(s.Group, suffix), held: map[Partition]bool{}}
	s.Identity.TransactionalID, s.Identity.Since = m.id, time.Now().UnixMilli()
	options := []kgo.Opt{
		kgo.ConsumerGroup(s.Group), kgo.Balancers(&balancer{s.Identity, s.Plan}), kgo.DisableAutoCommit(),
		kgo.SessionTimeout(c.settings.SessionTimeout),
		// A member hears of a rebalance by its heartbeat, so this is most of a handover's time.
		kgo.HeartbeatInterval(min(c.settings.SessionTimeout/3, 400*time.Millisecond)),
		kgo.MetadataMaxAge(5 * time.Second), // how soon new topics and partitions are seen
		kgo.OnPartitionsAssigned(m.assigned), kgo.OnPartitionsRevoked(m.revoked), kgo.OnPartitionsLost(m.lost), kgo.WithHooks(groupErrors{m}),
	}
	topics := s.Topics
	if s.Pattern != "" {
		topics = []string{s.Pattern}
		for _, topic := range s.Topics {
			topics = append(topics, "^"+regexp.QuoteMeta(topic)+"$")
		}
		options = append(options, kgo.ConsumeRegex())
	}
	var err error
	m.client, err = c.newClient(append(options, kgo.ConsumeTopics(topics...))...)
	if err == nil {
		go m.discardNotices()
	}
	return m, err
}

// discardNotices drains the errors that the client queues for a poller, since groupErrors has them too.
func (m *Member) discardNotices() {
	for !m.client.PollFetches(context.Background()).IsClientClosed() {
		continue
	}
}

// Leave gives up the partitions through Owner.Hold, and leaves the group.
func (m *Member) Leave() {
	m.client.Close()
}

func (m *Member) assigned(_ context.Context, client *kgo.Client, added map[string][]int32) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for topic, numbers := range added {
		client.PauseFetchTopics(topic)
		for _, number := range numbers {
			m.held[Partition{topic, number}] = true
		}
	}
	if memberID, _ := client.GroupMetadata(); m.lease == nil || m.lease.memberID != memberID {
		m.lease = &Lease{client: client, group: m.group, memberID: memberID, transactionalID: m.id}
	}
	go m.fenceTheDead()
	m.announce()
}

func (m *Member) revoked(_ context.Context, _ *kgo.Client, removed map[string][]int32) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for topic, numbers := range removed {
		for _, number := range numbers {
			delete(m.held, Partition{topic, number})
		}
	}
	if len(removed) > 0 && m.lease != nil {
		m.announce()
	}
}

func (m *Member) lost(context.Context, *kgo.Client, map[string][]int32) {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.held)
	m.lease = nil
	m.owner.Lose()
}

func (m *Member) announce() {
	partitions := make([]Partition, 0, len(m.held))
	for p := range m.held {
		partitions = append(partitions, p)
	}
	slices.SortFunc(partitions, Partition.Compare)
	m.owner.Hold(m.lease, partitions)
}

type groupErrors struct{ *Member }

func (g groupErrors) OnGroupManageError(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if explained := permanent("joining group "+g.group, err); explained != nil {
		g.owner.Fail(explained)
	} else if errors.Is(err, kerr.InvalidGroupID) {
		g.owner.Fail(err)
	} else if g.probing.CompareAndSwap(false, true) {
		// The client retries in silence. A request of our own puts the outage on the board for as long as it lasts.
		go func() {
			defer g.probing.Store(false)
			_, _, _ = g.cluster.Members(g.ctx, g.group)
		}()
	}
}

// fenceTheDead aborts the open transactions of replicas that the group has dropped. Until they
// time out, those would hold back their successors and every reader of the output.
// It is only a shortcut, so it gives up at any error, and fencing a live replica only costs it a rebuild.
func (m *Member) fenceTheDead() {
	ctx, cancel := context.WithTimeout(outage.Impatient(m.ctx), m.cluster.settings.TransactionTimeout)
	defer cancel()
	// Listed before the members are, so that a newcomer is never taken for dead.
	open, _ := m.cluster.admin.ListTransactions(ctx, nil, []string{"Ongoing"})
	suspects := slices.DeleteFunc(open.TransactionalIDs(), func(id string) bool {
		suffix, ours := strings.CutPrefix(id, m.group+"-")
		decoded, err := hex.DecodeString(suffix)
		return !ours || err != nil || len(decoded) != idSuffixBytes || id == m.id
	})
	if len(suspects) == 0 {
		return
	}
	var members []Peer
	for settled := false; !settled; {
		var err error
		if members, settled, err = m.cluster.Members(ctx, m.group); err != nil || !settled && outage.Sleep(ctx, 50*time.Millisecond) != nil {
			return
		}
	}
	for _, id := range suspects {
		if !slices.ContainsFunc(members, func(p Peer) bool { return p.TransactionalID == id }) {
			_, _, _ = m.cluster.takeID(ctx, id)
		}
	}
}
