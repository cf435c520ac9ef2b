package policy

import (
	"testing"

	"ecsaudit/policies"
)

// Precompile is also the strict, schema-checked compile of the policies.
func TestGeneratedPolicies_MatchSource(t *testing.T) {
	compiled, err := Precompile()
	if err != nil {
		t.Fatal(err)
	}
	if compiled != policies.Compiled {
		t.Error("policies/compiled.txt is stale, so a scan would run the old policies; run `make generate`")
	}
}
