package live

import (
	"reflect"

	"ecsaudit/internal/unknown"
)

// Loader loads values of type T by key, in batches, and caches them for one Data. Only Fetch interprets a key.
type Loader[T any] struct {
	Step
	// Fetch loads keys into cache. It records a failure as an unavailable result.
	Fetch FetchFunc[T]
	// Prefetch, if set, runs during Read. It calls cache.Fetch with the keys that are known before any check runs.
	Prefetch func(r *Reader, cache *Cache[T])
	// PopulateFrom is Step.Populate with the loader's cache.
	PopulateFrom func(*DocumentBuilder, *Cache[T])
	// Snapshot is nil if snapshots omit the results.
	Snapshot SnapshotCodec[T]
}

// FetchFunc is the type of Loader.Fetch. It owns keys, which are sorted and distinct.
type FetchFunc[T any] func(r *Reader, keys []string, cache *Cache[T])

// untypedLoader is the part of a Loader that does not depend on T.
type untypedLoader interface {
	newCache(*Data) untypedCache
	describeSection() (name string, entries reflect.Type)
}

// Register registers loader and returns it. Call it from a package-level variable declaration.
func Register[T any](loader *Loader[T]) *Loader[T] {
	loader.loader = loader
	if loader.Prefetch != nil {
		loader.Run = func(r *Reader) { loader.Prefetch(r, loader.Cache(r.Data)) }
	}
	if loader.PopulateFrom != nil {
		loader.Populate = func(builder *DocumentBuilder) { loader.PopulateFrom(builder, loader.Cache(builder.Data)) }
	}
	RegisterStep(&loader.Step)
	return loader
}

func (l *Loader[T]) newCache(data *Data) untypedCache {
	return &Cache[T]{loader: l, data: data, results: map[string]unknown.Lookup[T]{}, requested: map[string]bool{}, inFlight: map[string]bool{}}
}

// Cache returns the loader's results in data.
func (l *Loader[T]) Cache(data *Data) *Cache[T] { return data.caches[&l.Step].(*Cache[T]) }

// LoadContext is the state of the Load calls of one check. All contexts of one Data must be used on one goroutine.
type LoadContext struct {
	// Data is nil to evaluate the inputs alone: every result is then unavailable.
	Data *Data
	// IsSensitive keeps the requested keys out of a snapshot.
	IsSensitive bool
	// IsPending is set by Load if a key is not loaded yet. The check must then run again; see Data.RunUntilLoaded.
	IsPending bool
}

// Load returns the result for key. It never blocks: it queues a key that is not loaded yet and sets ctx.IsPending,
// so that the keys of many checks share their batches.
func (l *Loader[T]) Load(ctx *LoadContext, key string) unknown.Lookup[T] {
	data := ctx.Data
	if data == nil {
		return NotRequested.Lookup[T]()
	}
	cache := l.Cache(data)
	if data.connection != nil && data.Needs.includesStep(&l.Step) {
		cache.requested[key] = cache.requested[key] || !ctx.IsSensitive
		if cache.inFlight[key] || !cache.Has(key) {
			ctx.IsPending = true
			return unknown.Unavailable[T](CodePending, data.missReason.Detail)
		}
	}
	lookup := cache.Get(key)
	if lookup.Code == CodeNotRecorded {
		if ctx.IsSensitive { // a new recording would omit it too
			return Sensitive.Lookup[T]()
		}
		data.isSnapshotOutdated = true
	}
	return lookup
}

// RunUntilLoaded calls attempt, and calls it again whenever more of the queued keys are loaded, until it returns false.
// It does not wait for every batch between calls, so a slow loader delays no other.
func (d *Data) RunUntilLoaded(attempt func() (isPending bool)) {
	for attempt() {
		d.Round++
		for _, step := range registeredSteps {
			if cache := d.caches[step]; cache != nil {
				cache.dispatchQueued()
			}
		}
		d.connection.awaitAnyBatch()
	}
}

// dispatchQueued starts one Fetch for the keys that Load has queued.
func (c *Cache[T]) dispatchQueued() {
	var keys []string
	for key := range c.requested {
		if !c.inFlight[key] && !c.Has(key) {
			keys, c.inFlight[key] = append(keys, key), true
		}
	}
	if len(keys) == 0 {
		return
	}
	c.data.connection.batchCount++
	go func() {
		c.fetchMissing(keys)
		c.data.connection.completedBatches <- func() {
			for _, key := range keys {
				delete(c.inFlight, key)
				if !c.Has(key) { // otherwise RunUntilLoaded would not terminate
					c.SetUnavailable(key, Reason{CodeIncompleteResponse, "the response did not include it; run again"})
				}
			}
		}
	}()
}

// awaitAnyBatch waits for one batch, and then completes every batch that has finished.
func (c *connection) awaitAnyBatch() {
	if c.batchCount > 0 {
		c.awaitBatch()
	}
	for {
		select {
		case complete := <-c.completedBatches:
			c.batchCount--
			complete()
		default:
			return
		}
	}
}

func (c *connection) awaitBatch() {
	(<-c.completedBatches)()
	c.batchCount--
}
