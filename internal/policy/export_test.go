package policy

import "testing"

// CompileFromSource compiles the built-in rules in the usual way, and makes each run on every document of its kinds.
func CompileFromSource(t testing.TB) *Catalog {
	t.Helper()
	catalog := parseBuiltInRules(t)
	if _, err := catalog.compileStrictly(); err != nil {
		t.Fatal(err)
	}
	for _, known := range catalog.rules {
		known.applies = nil
	}
	return catalog
}
