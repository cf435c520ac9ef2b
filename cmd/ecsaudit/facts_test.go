package main

import (
	"cmp"
	"encoding/json/v2"
	"maps"
	"slices"
	"strings"
	"testing"

	"ecsaudit/internal/policy"
	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// removeFact returns a copy of the decoded JSON document in which removed is unknown, or nil if removed supplies none of its fields. Facts whose fields are nested in the
// removed fields also become unknown.
func removeFact(t *testing.T, document any, removed model.Fact) *model.Document {
	unknown := map[model.Fact]string{}
	reduced := copyWithoutFact(document, model.Fields(), removed, unknown)
	if len(unknown) == 0 {
		return nil
	}
	reducedDocument := &model.Document{}
	convertViaJSON(t, reduced, reducedDocument)
	maps.Copy(reducedDocument.Unknown, unknown)
	return reducedDocument
}

// copyWithoutFact copies the JSON value of field without the members that removed supplies, and adds their facts to unknown.
func copyWithoutFact(value any, field *model.Field, removed model.Fact, unknown map[model.Fact]string) any {
	if index := slices.Index(field.Facts, removed); index >= 0 {
		for _, fact := range field.Facts[index:] {
			unknown[fact] = "it was removed"
		}
	}
	switch value := value.(type) {
	case []any:
		elements := make([]any, len(value))
		for i, element := range value {
			elements[i] = copyWithoutFact(element, field.Children[model.Element], removed, unknown)
		}
		return elements
	case object:
		members := make(object, len(value))
		for key, member := range value {
			child := cmp.Or(field.Children[key], field.Children[model.Element])
			if copied := copyWithoutFact(member, child, removed, unknown); !slices.Contains(child.Facts, removed) {
				members[key] = copied
			}
		}
		return members
	}
	return value
}

func convertViaJSON(t *testing.T, from, to any) {
	t.Helper()
	encoded, err := json.Marshal(from)
	requireNoError(t, err)
	requireNoError(t, json.Unmarshal(encoded, to))
}

// This covers every rule, because TestScenarios_FindingsMatchGoldenAndCoverEveryRule requires each rule to fire in a scenario.
func TestRules_UnknownFactResultsInFindingOrSkip(t *testing.T) {
	t.Parallel()
	catalog, err := policy.LoadCatalog()
	requireNoError(t, err)
	rules := catalog.NewEngine(func(result.Rule) bool { return true })
	for _, test := range scenarios {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			var documents []*model.Document
			dumped := test.newProject(t).runCommand(append([]string{"input"}, strings.Fields(test.arguments)...)...).assertExitCode(0)
			requireNoError(t, json.Unmarshal([]byte(dumped.stdout), &documents))
			checkedCount := 0
			for _, document := range documents {
				checkedCount += checkEachFactRemoval(t, rules, document, strings.Contains(test.arguments, "--pack"))
			}
			if checkedCount == 0 {
				t.Error("no finding was checked")
			}
		})
	}
}

func checkEachFactRemoval(t *testing.T, rules *policy.Engine, document *model.Document, withPacks bool) (checkedCount int) {
	complete, err := rules.Evaluate(t.Context(), model.Redacted{Document: document}, func(rule *result.Rule) bool { return withPacks || rule.Pack == "" })
	requireNoError(t, err)
	firedRules := func(rule *result.Rule) bool {
		return slices.ContainsFunc(complete.Findings, func(finding policy.RuleFinding) bool { return finding.Rule == rule })
	}
	if len(complete.Findings) == 0 {
		return 0
	}
	var tree any
	convertViaJSON(t, document, &tree)
	for fact := range model.Facts {
		reducedDocument := removeFact(t, tree, fact)
		if reducedDocument == nil {
			continue
		}
		evaluation, err := rules.Evaluate(t.Context(), model.Redacted{Document: reducedDocument}, firedRules)
		requireNoError(t, err)
		for _, original := range complete.Findings {
			checkedCount++
			hasFinding := slices.ContainsFunc(evaluation.Findings, func(finding policy.RuleFinding) bool {
				return finding.Rule == original.Rule && finding.Key == original.Key && !strings.Contains(finding.Message, "<undefined>")
			})
			if !hasFinding && !slices.ContainsFunc(evaluation.Skips, func(skip policy.Skip) bool { return skip.Rule == original.Rule.ID }) {
				t.Errorf("without %s, %s passes %s; with it: %s", fact, original.Rule.ID, document.Resource, original.Message)
			}
		}
	}
	return checkedCount
}
