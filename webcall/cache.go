package webcall

import (
	"container/list"
	"context"
	"sync"
	"time"

	"partitioner/config"
)

// maxCachedBytes bounds the bodies in a cache, however many entries it may have.
const maxCachedBytes = 16 << 20

// A cache keeps the answers that were used last, and makes equal requests in flight share one call.
type cache struct {
	ttl  time.Duration
	size int

	mu       sync.Mutex
	inFlight map[string]chan struct{} // closed when the call ends
	answers  map[string]*list.Element
	byUse    list.List // of *answer, latest first
	bytes    int
}

type answer struct {
	key     string
	body    []byte
	expires time.Time
}

func newCache(settings *config.Cache) *cache {
	if settings == nil {
		return nil
	}
	return &cache{ttl: settings.TTL, size: settings.Size, inFlight: map[string]chan struct{}{}, answers: map[string]*list.Element{}}
}

func (c *cache) get(ctx context.Context, key string, call func() ([]byte, error)) ([]byte, error) {
	for {
		cached, other := c.claim(key)
		if cached != nil {
			return cached.body, nil
		}
		if other == nil {
			body, err := call()
			c.finish(key, body, err == nil)
			return body, err
		}
		select {
		case <-other:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// claim returns a fresh answer, or the call in flight to wait for. With neither, the caller is to call and finish.
func (c *cache) claim(key string) (*answer, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if element := c.answers[key]; element != nil {
		if cached := element.Value.(*answer); time.Now().Before(cached.expires) {
			c.byUse.MoveToFront(element)
			return cached, nil
		}
		c.remove(element)
	}
	other := c.inFlight[key]
	if other == nil {
		c.inFlight[key] = make(chan struct{})
	}
	return nil, other
}

func (c *cache) finish(key string, body []byte, keep bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.inFlight[key])
	delete(c.inFlight, key)
	if !keep {
		return
	}
	c.answers[key] = c.byUse.PushFront(&answer{key: key, body: body, expires: time.Now().Add(c.ttl)})
	for c.bytes += cap(body); len(c.answers) > c.size || c.bytes > maxCachedBytes; {
		c.remove(c.byUse.Back())
	}
}

func (c *cache) remove(element *list.Element) {
	removed := c.byUse.Remove(element).(*answer)
	delete(c.answers, removed.key)
	c.bytes -= cap(removed.body)
}
