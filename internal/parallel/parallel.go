// Package parallel runs a loop on several goroutines.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// ForEach calls do for every item, on all cores.
func ForEach[T any](items []T, do func(index int, item T)) {
	ForEachLimit(runtime.GOMAXPROCS(0), items, do)
}

// ForEachLimit calls do for every item, at most workers at a time. The workers live for the whole loop,
// because growing a fresh stack for each item costs more than a small item does.
func ForEachLimit[T any](workers int, items []T, do func(index int, item T)) {
	var next atomic.Int64
	var group sync.WaitGroup
	for range min(workers, len(items)) {
		group.Go(func() {
			for index := int(next.Add(1)) - 1; index < len(items); index = int(next.Add(1)) - 1 {
				do(index, items[index])
			}
		})
	}
	group.Wait()
}
