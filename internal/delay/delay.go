// Package delay is the injection point for the waits before AWS calls: retry backoff and rate limiting.
package delay

import "time"

// Scale converts a computed delay to the duration that is waited. Only a test binary replaces it, before its first
// AWS call, because testing/synctest cannot advance the clock of a subprocess.
var Scale = func(computed time.Duration) time.Duration { return computed }
