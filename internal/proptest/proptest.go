// Package proptest runs property tests with a fixed seed and case count, so that they are deterministic.
package proptest

import (
	"flag"
	"strconv"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

// flagMutex guards rapid's settings, which are global flags.
var flagMutex sync.Mutex

// Check tests property on caseCount generated cases. Calls from parallel tests run one at a time.
func Check(t *testing.T, caseCount int, property func(*rapid.T)) {
	t.Helper()
	flagMutex.Lock()
	defer flagMutex.Unlock()
	for name, value := range map[string]string{
		"rapid.seed": "1", "rapid.checks": strconv.Itoa(caseCount), "rapid.nofailfile": "true", "rapid.shrinktime": "5s",
	} {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}
