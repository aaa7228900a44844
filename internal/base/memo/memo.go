// Package memo is a cache whose concurrent callers share one fetch, like singleflight with the result kept.
package memo

import (
	"context"
	"sync"
)

// Map caches fetched values by key, and never errors. The zero value is ready for use.
type Map[K comparable, V any] struct {
	entries sync.Map // of *entry[V] by K
}

type entry[V any] struct {
	done      chan struct{}
	value     V
	err       error
	cancelled bool
}

// Get returns the value of key. If there is none and nobody is fetching it, it calls fetch, which should respect ctx.
// Callers that wait share a fetch's error, unless it only failed because its own caller's context ended.
func (m *Map[K, V]) Get(ctx context.Context, key K, fetch func() (V, error)) (V, error) {
	for {
		stored, shared := m.entries.LoadOrStore(key, &entry[V]{done: make(chan struct{})})
		e := stored.(*entry[V])
		if !shared {
			m.fill(ctx, key, e, fetch)
			return e.value, e.err
		}
		select {
		case <-ctx.Done():
			var none V
			return none, context.Cause(ctx)
		case <-e.done:
			if !e.cancelled {
				return e.value, e.err
			}
		}
	}
}

func (m *Map[K, V]) fill(ctx context.Context, key K, e *entry[V], fetch func() (V, error)) {
	defer close(e.done)
	e.value, e.err = fetch()
	if e.err != nil {
		e.cancelled = ctx.Err() != nil
		m.entries.CompareAndDelete(key, e)
	}
}

// Peek gives the value of key if it has been fetched.
func (m *Map[K, V]) Peek(key K) (value V, ok bool) {
	if stored, ok := m.entries.Load(key); ok {
		e := stored.(*entry[V])
		select {
		case <-e.done:
			if e.err == nil {
				return e.value, true
			}
		default:
		}
	}
	return value, false
}

// Await is Peek that first waits for a fetch that is under way.
func (m *Map[K, V]) Await(ctx context.Context, key K) (value V, ok bool) {
	if stored, ok := m.entries.Load(key); ok {
		select {
		case <-stored.(*entry[V]).done:
		case <-ctx.Done():
		}
	}
	return m.Peek(key)
}

// Forget makes the next Get of key fetch again.
func (m *Map[K, V]) Forget(key K) { m.entries.Delete(key) }
