package policy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

func evaluateCustomRule(t *testing.T, catalog *Catalog, document *model.Document) []RuleFinding {
	t.Helper()
	outcome, err := catalog.NewEngine(func(rule result.Rule) bool { return rule.Custom }).Evaluate(t.Context(), model.Redacted{Document: document}, func(*result.Rule) bool { return true })
	if err != nil {
		t.Fatal(err)
	}
	return outcome.Findings
}

// Each policy is evaluated on each document, so the expected values are checked against OPA too.
func TestPrecondition_HoldsWheneverRuleFires(t *testing.T) {
	documents := map[rune]*model.Document{
		's': {Kind: model.KindService},
		'p': {Kind: model.KindService, Plan: &model.Plan{}},
		'r': {Kind: model.KindService, Plan: &model.Plan{Action: "replace", Changed: true, ForcedBy: []string{"name"}}},
	}
	for name, test := range map[string]struct{ policy, expected string }{
		"defined":             {formatFindingRule(`input.plan`), "pr"},
		"truthy":              {formatFindingRule(`input.plan.touched`), "r"},
		"negated":             {formatFindingRule(`not input.plan.touched`), "sp"},
		"equal":               {formatFindingRule(`input.plan.action == "replace"`), "r"},
		"equal to false":      {formatFindingRule(`input.plan.touched == false`), "p"},
		"negated comparison":  {formatFindingRule(`not input.plan.action == "replace"`), "spr"},
		"stored comparison":   {formatFindingRule("is_replaced := input.plan.action == \"replace\"\nnot is_replaced"), "pr"},
		"count":               {formatFindingRule(`count(input.plan.forced_by) > 0`), "r"},
		"count of zero":       {formatFindingRule(`count(input.plan.forced_by) > -1`), "pr"},
		"iteration":           {formatFindingRule("some name in input.plan.forced_by\nname == \"name\""), "r"},
		"every":               {formatFindingRule(`every name in input.plan.forced_by { name == "other" }`), "pr"},
		"empty comprehension": {formatFindingRule(`[name | some name in input.plan.forced_by] == []`), "spr"},
		"set unequal to []":   {formatFindingRule(`[{name | some name in input.plan.forced_by}][0] != []`), "spr"},
		"function":            {"names(list) := [name | some name in list]\n" + formatFindingRule(`names(input.plan.forced_by) != []`), "r"},
		"else":                {"level := 1 if { input.plan.touched } else := 2\n" + formatFindingRule(`level`), "spr"},
		"default":             {"default touched := false\ntouched if input.plan.touched\n" + formatFindingRule(`touched`), "r"},
		"default compared":    {"default touched := false\ntouched if input.plan.touched\n" + formatFindingRule(`touched == false`), "spr"},
		"empty set":           {"names contains name if some name in input.plan.forced_by\n" + formatFindingRule(`names`), "spr"},
		"set member":          {"names contains name if some name in input.plan.forced_by\n" + formatFindingRule(`"name" in names`), "r"},
		"two definitions":     {formatFindingRule(`input.plan.touched`) + formatFindingRule(`not input.plan`), "sr"},
		"with":                {"touched if input.plan.touched\n" + formatFindingRule(`touched with input.plan as {"touched": true}`), "spr"},
	} {
		t.Run(name, func(t *testing.T) {
			catalog := &Catalog{}
			files, err := readDir(writePolicyDir(t, test.policy), false)
			if err == nil {
				err = catalog.addFiles(files, true)
			}
			var compiler *ast.Compiler
			if err == nil {
				compiler, err = catalog.compileStrictly()
			}
			if err != nil {
				t.Fatal(err)
			}
			required := newPreconditionAnalyzer(compiler).analyzeSet(newDataRef(formatPackagePath("mine") + "." + findingRule))
			for key, document := range documents {
				holds := required.matchesInput(toTerm(document))
				if !holds && len(evaluateCustomRule(t, catalog, document)) > 0 {
					t.Errorf("the rule fires on document %c, which %v excludes", key, required)
				}
				if holds != strings.ContainsRune(test.expected, key) {
					t.Errorf("%v is %t for document %c", required, holds, key)
				}
			}
		})
	}
}

func writeRuleWithMetadata(t *testing.T, metadata string) (directory string) {
	t.Helper()
	directory = writePolicyDir(t, formatFindingRule(`input.kind == "service"`))
	path := filepath.Join(directory, "mine.rego")
	content, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, []byte(strings.Replace(string(content), "package ", "#   "+metadata+"\npackage ", 1)), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	return directory
}

func TestQuietUnless_LoadsAndHidesNothing(t *testing.T) {
	catalog, err := LoadCatalog(writeRuleWithMetadata(t, "quiet_unless: [plan]"))
	if err != nil {
		t.Fatal(err)
	}
	if findings := evaluateCustomRule(t, catalog, &model.Document{Kind: model.KindService}); len(findings) != 1 {
		t.Errorf("got %d findings, expected 1", len(findings))
	}
}

func TestRegoTest_FailsWhenAppliesToExcludesFinding(t *testing.T) {
	for appliesTo, expectFailure := range map[string]bool{"plan": true, "no plan": false} {
		directory := writeRuleWithMetadata(t, "applies_to: ["+appliesTo+"]")
		test := "package mine_test\n\ntest_fires if count(data.ecsaudit.rules.mine.finding) == 1 with input as data.ecsaudit.fixture.service({})\n"
		if err := os.WriteFile(filepath.Join(directory, "mine_test.rego"), []byte(test), 0o644); err != nil {
			t.Fatal(err)
		}
		results, err := RunTests(t.Context(), directory)
		if err != nil {
			t.Fatal(err)
		}
		if failure := results[0].Failure; strings.Contains(failure, "applies_to") != expectFailure || (failure != "") != expectFailure {
			t.Errorf("applies_to [%s] gives the failure %q", appliesTo, failure)
		}
	}
}
