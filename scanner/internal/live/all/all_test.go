package all

import (
	"go/build"
	"os"
	"slices"
	"testing"

	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/model"
)

func TestImports_IncludeEveryServicePackage(t *testing.T) {
	parsed, err := build.ImportDir(".", 0)
	entries, readErr := os.ReadDir("..")
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	for _, entry := range entries {
		path := "ecsaudit/scanner/internal/live/" + entry.Name()
		if entry.IsDir() && entry.Name() != "all" && entry.Name() != "livetest" && !slices.Contains(parsed.Imports, path) {
			t.Errorf("all.go does not import %s", path)
		}
	}
}

func TestSteps_SupplyEveryAWSFact(t *testing.T) {
	for fact := range model.Facts {
		needs := live.RequiredFacts{}
		if needs.Add(fact); needs[fact] != fact.IsFromAWS() {
			t.Errorf("%s: has a step = %v, IsFromAWS = %v", fact, needs[fact], fact.IsFromAWS())
		}
	}
}

func TestSteps_HaveValidOrderAndDistinctSections(t *testing.T) {
	steps, isSectionUsed := live.ListSteps(), map[string]bool{}
	for index, step := range steps {
		for _, prerequisite := range step.After {
			if !slices.Contains(steps[:index], prerequisite) || prerequisite.Background && !step.Background {
				t.Errorf("%s waits for %s, which is registered later or runs in the background", step.Fact, prerequisite.Fact)
			}
		}
		for _, later := range steps[index+1:] {
			if step.Run != nil && later.Populate != nil && slices.Contains(step.Implies, later.Fact) {
				t.Errorf("%s is populated before %s, which it implies", step.Fact, later.Fact)
			}
		}
		name, _ := step.DescribeSection()
		if isSectionUsed[name] {
			t.Errorf("two loaders have the section %s", name)
		}
		isSectionUsed[name] = name != ""
	}
}
