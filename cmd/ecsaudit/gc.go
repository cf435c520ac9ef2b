package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// delayFirstGC delays the next garbage collection until the heap is about 40 MiB, and then restores the GC percentage.
// A small scan would otherwise spend a quarter of its time on collections that free almost nothing.
func delayFirstGC() {
	const percent = 800
	if os.Getenv("GOGC") == "" {
		previousPercent := debug.SetGCPercent(percent)
		runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, previousPercent)
	}
}
