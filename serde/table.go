package serde

import (
	"sync"
	"sync/atomic"
)

// A table is a map that is read without locks.
type table[K comparable, V any] struct {
	entries sync.Map
	size    atomic.Int64
}

func (t *table[K, V]) get(key K) (value V, ok bool) {
	found, ok := t.entries.Load(key)
	if ok {
		value = found.(V)
	}
	return value, ok
}

// intern returns the first value that was offered for key.
func (t *table[K, V]) intern(key K, value V) V {
	first, loaded := t.entries.LoadOrStore(key, value)
	if !loaded {
		t.size.Add(1)
	}
	return first.(V)
}

// maxRemembered bounds the tables whose keys the data chooses, such as topic names.
const maxRemembered = 1 << 14

// remember is intern for values that can be made again: a full table starts afresh.
func (t *table[K, V]) remember(key K, value V) V {
	if t.size.Load() >= maxRemembered {
		t.size.Store(0)
		t.entries.Clear()
	}
	return t.intern(key, value)
}
