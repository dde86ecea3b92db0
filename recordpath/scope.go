package recordpath

import (
	"errors"
	"fmt"

	"partitioner/record"
)

// An Env supplies what an expression can read besides the record. It is asked
// only when needed, and must not evaluate paths in the Scope that is asking.
type Env interface {
	// Attribute returns the named attribute as a String, or null.
	Attribute(name string) (record.Value, error)
	// Key returns the message's decoded key, or null.
	Key() (record.Value, error)
	// IsTombstone reports whether the message has no value.
	IsTombstone() bool
}

// A Scope is one goroutine's working memory, to be used again for any path and record.
// The zero Scope is ready.
type Scope struct {
	// Arena holds computed values. The caller resets it between records. If it is
	// nil, they are left to the garbage collector.
	Arena *record.Arena
	// Env may be nil: attributes and the key are then null.
	Env Env

	stack         []item // each node leaves its results on top
	root, current item
	spare         *record.Arena
	dates         [16]dateText

	tracking   bool
	places     []place
	keptPlaces int // those below are named by a memo

	series     series
	memos      []memo
	memoItems  []item
	epoch      uint64 // names the present root
	lastEpoch  uint64
	work, made int
	matches    int
}

// An item is a selected value. Its place counts from 1 in Scope.places, and is 0 when not tracked.
type item struct {
	value record.Value
	place int32
}

// A node is one part of an expression.
type node interface {
	// eval pushes what the node selects onto the scope's stack.
	eval(s *Scope) error
	// check describes what eval can push.
	check(c *checker) shape
}

// Limits on one evaluation.
const (
	maxSelected = 1 << 21
	maxWork     = 1 << 25 // values visited
	maxMade     = 4 * record.MaxSize
	maxKept     = 1 << 16 // items of scratch that outlive an evaluation
)

// A limitError has no place of its own in the expression.
type limitError string

func (e limitError) Error() string { return string(e) }

var (
	errTooMany  error = limitError(fmt.Sprintf("the path selects more than %d values", maxSelected))
	errTooSlow  error = limitError("the path takes too much work on this record")
	errTooLarge error = limitError(fmt.Sprintf("the result is larger than %d MiB", record.MaxSize>>20))
)

func (s *Scope) run(p *Path, root record.Value, tracking bool) error {
	s.begin(p, root, tracking)
	return s.finish(p)
}

func (s *Scope) begin(p *Path, root record.Value, tracking bool) {
	if cap(s.stack)+cap(s.places)+cap(s.memoItems) > maxKept {
		s.stack, s.places, s.memoItems = nil, nil, nil
	}
	s.stack, s.places, s.memoItems = s.stack[:0], s.places[:0], s.memoItems[:0]
	s.tracking, s.keptPlaces, s.work, s.made = tracking, 0, 0, 0
	s.matches, s.series.path = 0, nil
	if len(s.memos) < p.memos {
		s.memos = make([]memo, p.memos)
	}
	s.setRoot(root)
}

func (s *Scope) finish(p *Path) error {
	err := p.root.eval(s)
	if err == nil {
		return nil
	}
	if limit, ok := errors.AsType[limitError](err); ok {
		return p.errorAt(0, "%s", limit)
	}
	return err
}

func (s *Scope) results(dst []record.Value, err error) ([]record.Value, error) {
	if err != nil {
		return dst, err
	}
	for i := range s.stack {
		dst = append(dst, s.stack[i].value)
	}
	return dst, nil
}

func (s *Scope) setRoot(root record.Value) {
	s.root = s.named("root", root)
	s.current = s.root
	s.lastEpoch++
	s.epoch = s.lastEpoch
}

// evalAt evaluates n with another value as the root.
func (s *Scope) evalAt(root record.Value, n node) error {
	outerRoot, current, epoch := s.root, s.current, s.epoch
	s.setRoot(root)
	err := n.eval(s)
	s.root, s.current, s.epoch = outerRoot, current, epoch
	return err
}

func (s *Scope) arena() *record.Arena {
	if s.Arena != nil {
		return s.Arena
	}
	if s.spare == nil {
		s.spare = new(record.Arena)
	}
	return s.spare
}

func (s *Scope) push(it item) error {
	if len(s.stack) >= maxSelected {
		return errTooMany
	}
	s.stack = append(s.stack, it)
	return s.spend(1)
}

// spend counts work, in units of about one value visited.
func (s *Scope) spend(work int) error {
	if s.work += work; s.work > maxWork {
		return errTooSlow
	}
	if len(s.places) > 2*maxSelected {
		return errTooMany
	}
	return nil
}

// reserve counts the bytes of a computed value.
func (s *Scope) reserve(size int) error {
	if s.made += size; size > record.MaxSize || s.made > maxMade {
		return errTooLarge
	}
	return nil
}

// keep ends a loan of the arena's buffer, and returns its content as a String.
func (s *Scope) keep(b []byte) (record.Value, error) {
	return record.StringValue(s.arena().KeepString(b)), s.reserve(len(b))
}

// lower drops the items from one index up to another, and moves those above them down.
func (s *Scope) lower(from, to int) {
	s.stack = s.stack[:from+copy(s.stack[from:], s.stack[to:])]
}

// view returns what n selects. The slice is valid until the next push.
func (s *Scope) view(n node) ([]item, error) {
	if r, ok := n.(*remembered); ok {
		return r.items(s)
	}
	from := len(s.stack)
	err := n.eval(s)
	items := s.stack[from:]
	s.stack = s.stack[:from]
	return items, err
}

// first returns the first value that n selects, or null and false.
func (s *Scope) first(n node) (record.Value, bool, error) {
	if l, ok := n.(*literal); ok {
		return l.value, true, nil
	}
	items, err := s.view(n)
	if err != nil || len(items) == 0 {
		return record.Value{}, false, err
	}
	return items[0].value, true, nil
}

type literal struct{ value record.Value }

func (l *literal) eval(s *Scope) error { return s.push(item{value: l.value}) }

func (l *literal) check(*checker) shape { return shape{schema: primitives[l.value.Kind()]} }

// A remembered node is evaluated once for each root, so that a predicate such
// as [./qty > count(/items[*])] takes linear time.
type remembered struct {
	node
	slot int
}

type memo struct {
	epoch    uint64
	from, to int
}

func (r *remembered) items(s *Scope) ([]item, error) {
	if m := s.memos[r.slot]; m.epoch == s.epoch {
		return s.memoItems[m.from:m.to], nil
	}
	items, err := s.view(r.node)
	if err != nil {
		return nil, err
	}
	from := len(s.memoItems)
	if from+len(items) > 2*maxSelected {
		return nil, errTooMany
	}
	s.memoItems, s.keptPlaces = append(s.memoItems, items...), len(s.places)
	s.memos[r.slot] = memo{s.epoch, from, len(s.memoItems)}
	return s.memoItems[from:], nil
}

func (r *remembered) eval(s *Scope) error {
	items, err := r.items(s)
	for i := 0; i < len(items) && err == nil; i++ {
		err = s.push(items[i])
	}
	return err
}
