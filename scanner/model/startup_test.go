package model

import (
	"slices"
	"testing"
)

func TestStartup_EveryListHasDistinctFactAndLabel(t *testing.T) {
	for _, list := range requirementLists {
		if list.fact == "" || list.label == "" {
			t.Errorf("startup.%s needs a `fact` tag and a `label` tag", list.jsonName)
		}
	}
	if actual := len(new(Startup).GroupRequirementsByFact()); actual != len(requirementLists) {
		t.Errorf("got %d distinct facts for %d lists", actual, len(requirementLists))
	}
}

func TestDescribePlanned_ListsDistinctLabelsInFieldOrder(t *testing.T) {
	startup := Startup{
		Platforms: []Requirement{{Name: "image", Planned: true}},
		Roles:     []Requirement{{Name: "web", Planned: true}, {Name: "unchanged"}},
		Secrets:   []Requirement{{Kind: "parameter", Planned: true}},
		Network:   []Requirement{{Name: "logs", Planned: true}, {Name: "s3", Planned: true}},
	}
	if actual, expected := startup.DescribePlanned(), []string{"role web", "parameter", "its network"}; !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}
