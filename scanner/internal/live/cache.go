package live

import (
	"encoding/json/jsontext"
	"iter"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"ecsaudit/internal/distinct"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/redact"
)

// Cache holds the results of one Loader in one Data. It is safe for concurrent use.
type Cache[T any] struct {
	loader *Loader[T]
	data   *Data

	mutex   sync.RWMutex
	results map[string]unknown.Lookup[T]
	// isPrefetched is set by Fetch.
	isPrefetched atomic.Bool

	// Only the goroutine that calls Load uses these. requested maps each key passed to Load to whether a snapshot
	// may hold it, and inFlight holds those that are being fetched.
	requested, inFlight map[string]bool
}

// untypedCache is the part of a Cache that does not depend on T.
type untypedCache interface {
	dispatchQueued()
	encodeInto(sections map[string]jsontext.Value, aliases redact.Aliases) error
	decodeFrom(snapshot *snapshotFile) error
}

// Fetch loads the keys that have no result, and blocks until they are loaded. A prefetch uses it in place of Load.
func (c *Cache[T]) Fetch(keys ...string) {
	c.isPrefetched.Store(true)
	c.fetchMissing(keys)
}

func (c *Cache[T]) fetchMissing(keys []string) {
	if keys = slices.DeleteFunc(distinct.Sorted(keys), c.Has); len(keys) > 0 {
		c.loader.Fetch(c.data.newReader(&c.loader.Step), keys, c)
	}
}

// Set records the result for key.
func (c *Cache[T]) Set(key string, lookup unknown.Lookup[T]) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.results[key] = lookup
}

// SetValue records value for key. A nil value records that the resource does not exist.
func (c *Cache[T]) SetValue(key string, value *T) { c.Set(key, NewLookup(value)) }

// SetUnavailable records why key could not be loaded.
func (c *Cache[T]) SetUnavailable(key string, reason Reason) { c.Set(key, reason.Lookup[T]()) }

func (c *Cache[T]) findResult(key string) (lookup unknown.Lookup[T], ok bool) {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	lookup, ok = c.results[key]
	return lookup, ok
}

// Has reports whether key has a result of any kind.
func (c *Cache[T]) Has(key string) bool {
	_, ok := c.findResult(key)
	return ok
}

// Get returns the result for key without loading it. A key with no result is unavailable.
func (c *Cache[T]) Get(key string) unknown.Lookup[T] {
	if lookup, ok := c.findResult(key); ok {
		return lookup
	}
	return c.data.ExplainMiss(c.loader.Fact).Lookup[T]()
}

// All iterates over a copy of the results, in key order.
func (c *Cache[T]) All() iter.Seq2[string, unknown.Lookup[T]] {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	results := maps.Clone(c.results)
	return func(yield func(string, unknown.Lookup[T]) bool) {
		for _, key := range slices.Sorted(maps.Keys(results)) {
			if !yield(key, results[key]) {
				return
			}
		}
	}
}

// Require returns the value for key, or nil. If it is unavailable, Require marks the loader's fact as unknown in
// builder, so that a rule cannot take it for absent.
func (c *Cache[T]) Require(builder *DocumentBuilder, key string) *T {
	lookup := c.Get(key)
	builder.MarkUnknown(lookup.Detail, c.loader.Fact)
	return lookup.Value
}
