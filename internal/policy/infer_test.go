package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// writePolicyDir returns a directory with one rule, "mine", that has text after its imports.
func writePolicyDir(t *testing.T, text string) string {
	t.Helper()
	dir := t.TempDir()
	head := "# METADATA\n# title: Mine\n# description: My own.\n# custom:\n#   level: error\n#   fix: Mend it.\npackage ecsaudit.rules.mine\n\n"
	if strings.Contains(text, "lib.") {
		head += "import data.ecsaudit.lib\n\n"
	}
	if err := os.WriteFile(filepath.Join(dir, "mine.rego"), []byte(head+text), 0o644); err != nil {
		t.Fatal(err)
	}
	return dir
}

func formatFindingRule(body string) string {
	return `finding contains {"message": "found"} if {` + "\n" + body + "\n}\n"
}

func TestInferFacts_FindsReferencedFacts(t *testing.T) {
	const containers = "running.definition.containers.*."
	for name, item := range map[string]struct{ policy, facts, reads, doesNotRead string }{
		"words are not references": {formatFindingRule(`input.name in {"health", "source", "lifecycle", "exists"}`), "", "name", "cluster"},
		"one side's tags":          {formatFindingRule(`not input.declared.service.tags.team`), "", "declared.service.tags.*", "running.service.tags.*"},
		"variables": {
			formatFindingRule("side := input.running\nsome c in side.definition.containers\nc.image.ecr.mutability.setting == \"MUTABLE\""),
			"repositories running_definition", containers + "image.ecr.mutability.setting", containers + "image.tag",
		},
		"function arguments": {
			"_gone(group) if group.exists == false\n" + formatFindingRule("_gone(input.target_groups[_])"), "target_groups", "target_groups.*.exists", "target_groups.*.name",
		},
		"a function's result and its else": {
			"_pick(doc) := doc.plan if doc.plan.touched\nelse := doc.health\n" + formatFindingRule(`_pick(input).status == "x"`), "service", "health.status", "health.stack",
		},
		"comprehensions": {
			formatFindingRule("images := {c.name: c.image | some c in input.running.definition.containers}\nimages[\"app\"].ecr.lifecycle.rules[0].count > 1"),
			"lifecycle running_definition", containers + "image.ecr.lifecycle.rules.*.count", containers + "user",
		},
		"a set of objects": {
			"_all contains c if some c in input.running.definition.containers\n" + formatFindingRule("some c in _all\nc.privileged"),
			"running_definition", containers + "privileged", "declared.definition.cpu",
		},
		"every":         {formatFindingRule("every g in input.target_groups { g.attached }"), "target_groups", "target_groups.*.attached", "target_groups.*.exists"},
		"helpers":       {formatFindingRule(`lib.latest_deployment.status == "STOPPED"`), "history service", "health.latest_deployment.status", "health.stack"},
		"computed keys": {formatFindingRule("some side in [\"declared\", \"running\"]\ninput[side].cluster.exec.customer_key"), "cluster", "running.cluster.exec.customer_key", "name"},
		"object.get":    {formatFindingRule(`object.get(input, ["source", "unevaluated"], "") != ""`), "source", "source.unevaluated", "source.service_ignores.*"},
		"patterns":      {formatFindingRule("[a, _] := [input.autoscaled, 1]\n{\"b\": b} := {\"b\": a}\nb"), "autoscaling", "autoscaled", "name"},
		"negation":      {formatFindingRule("not input.running.service.exec"), "service", "running.service.exec", "running.service.daemon"},
		"json.marshal":  {formatFindingRule(`contains(json.marshal(input.running.service), "x")`), "service tags", "running.service.network.subnets.*", "name"},
		"walk":          {formatFindingRule("walk(input.source, [_, \"x\"])"), "running_definition source", "source.hidden_edits_running.complete", "name"},
		"a message":     {`finding contains {"message": $"{input.health.status}"}`, "service", "health.status", "health.stack"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			catalog, err := LoadCatalog(writePolicyDir(t, item.policy))
			if err != nil {
				t.Fatal(err)
			}
			matches, _ := catalog.Find("mine")
			if got := strings.Trim(fmt.Sprint(matches[0].Uses), "[]"); got != item.facts {
				t.Errorf("it uses %q, expected %q", got, item.facts)
			}
			if fields := matches[0].Fields; !slices.Contains(fields, item.reads) || slices.Contains(fields, item.doesNotRead) {
				t.Errorf("it reads %v, expected %s and not %s", fields, item.reads, item.doesNotRead)
			}
		})
	}
}

// A scan does not infer the facts of built-in rules, so their METADATA must be complete.
func TestBuiltInRules_DeclareReferencedFacts(t *testing.T) {
	catalog := parseBuiltInRules(t)
	compiler, err := catalog.compileStrictly()
	if err != nil {
		t.Fatal(err)
	}
	for _, known := range catalog.rules {
		facts, paths := known.findReferences(compiler)
		if undeclared := known.filterUndeclared(facts); len(undeclared) > 0 {
			t.Errorf("%s refers to %v; name each under needs, uses, reads or optional", known.ID, undeclared)
		}
		if !slices.Contains(paths, "label") {
			t.Errorf("%s was not followed as far as its message", known.ID)
		}
	}
}

func TestCheckAt_RejectsUnknownAttribute(t *testing.T) {
	for at, expected := range map[string]string{
		"desired_count": "", "definition": "", "definition.cpu": "", "tags.team": "", "ignore_changes.task_definition": "",
		"network_configuration.assign_public_ip": "", "definition.container_definitions.logConfiguration.options": "",
		"desired_cuont":                "did you mean desired_count?",
		"network_configuration.subnet": "did you mean subnets?",
		"defintion.cpu":                "did you mean definition?",
		"cpu":                          "did you mean definition.cpu?",
		"definition.container_definitions.healthcheck": "did you mean healthCheck?",
		"definition.nothing_like_it":                   "see docs/policies.md",
	} {
		if got := fmt.Sprint(checkAt(at, []string{model.KindService})); !strings.Contains(got, expected) || expected == "" && got != "<nil>" {
			t.Errorf("%s gives %s, expected %q", at, got, expected)
		}
	}
	_, err := LoadCatalog(writePolicyDir(t, `finding contains {"message": "m", "at": "desired_cuont"} if input.plan.touched`))
	if !strings.Contains(fmt.Sprint(err), "on line 9") {
		t.Errorf("a literal path gives %v", err)
	}

	catalog, err := LoadCatalog(writePolicyDir(t, `finding contains {"message": "m", "at": concat("_", ["desired", "cuont"])}`))
	if err != nil {
		t.Fatal(err)
	}
	engine := catalog.NewEngine(func(rule result.Rule) bool { return rule.Custom })
	_, err = engine.Evaluate(t.Context(), model.Redacted{Document: &model.Document{Kind: model.KindService}}, func(*result.Rule) bool { return true })
	if !strings.Contains(fmt.Sprint(err), "did you mean desired_count?") {
		t.Errorf("a computed path gives %v", err)
	}
}

func TestCheckOverrides_RejectsUnknownKey(t *testing.T) {
	dir := writePolicyDir(t, formatFindingRule("input.plan.touched"))
	test := `package ecsaudit.rules.mine_test
import data.ecsaudit.fixture
import data.ecsaudit.rules.mine
test_quiet if count(mine.finding) == 0 with input as fixture.with_container({"image": {"registryy": "docker.io"}})`
	if err := os.WriteFile(filepath.Join(dir, "mine_test.rego"), []byte(test), 0o644); err != nil {
		t.Fatal(err)
	}
	_, err := RunTests(t.Context(), dir)
	if got := fmt.Sprint(err); !strings.Contains(got, "mine_test.rego:4") || !strings.Contains(got, "did you mean registry?") {
		t.Errorf("got %s", got)
	}
}
