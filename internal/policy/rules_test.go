package policy

import (
	"slices"
	"strings"
	"testing"
)

// parseBuiltInRules parses the built-in rules, which a scan never does.
func parseBuiltInRules(t testing.TB) *Catalog {
	t.Helper()
	catalog := &Catalog{}
	if err := catalog.addFiles(readEmbedded(false, libDir, rulesDir, packsDir), false); err != nil {
		t.Fatal(err)
	}
	return catalog
}

func TestRego(t *testing.T) {
	catalog := parseBuiltInRules(t)
	results, err := catalog.runTests(t.Context(), readEmbedded(true, libDir, rulesDir, packsDir))
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range results {
		if test.Failure != "" || test.Skipped {
			t.Errorf("%s %s: %s\n%s", test.Location, test.Name, test.Failure, test.Output)
		}
	}
	for _, metadata := range catalog.Rules() {
		testPackage := "ecsaudit.rules." + strings.ReplaceAll(metadata.ID, "-", "_") + "_test"
		for _, prefix := range []string{"test_fires_", "test_no_finding_"} {
			if !slices.ContainsFunc(results, func(test TestResult) bool {
				return test.Package == testPackage && strings.HasPrefix(test.Name, prefix)
			}) {
				t.Errorf("%s has no Rego test named %s...", metadata.ID, prefix)
			}
		}
	}
}

func TestRulePack_MatchesDirectory(t *testing.T) {
	for _, known := range parseBuiltInRules(t).rules {
		inPack := strings.HasPrefix(known.module.Package.Location.File, packsDir+"/"+known.Pack+"/")
		if inPack != (known.Pack != "") {
			t.Errorf("%s has pack %q, but is in %s", known.ID, known.Pack, known.module.Package.Location.File)
		}
		if known.Pack == "security" && (known.SecuritySeverity == "" || len(known.Aliases) == 0) {
			t.Errorf("%s lacks a security severity or another tool's id", known.ID)
		}
	}
}

func TestBuiltInRules_HaveExamples(t *testing.T) {
	for _, known := range parseBuiltInRules(t).rules {
		if known.Example.Before == known.Example.After {
			t.Errorf("%s needs custom.example, with a before and an after that differ", known.ID)
		}
	}
}
