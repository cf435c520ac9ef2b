package model

import (
	"maps"
	"slices"
	"testing"
)

func TestMarkUnknown_KeepsFirstReason(t *testing.T) {
	document := Document{Unknown: map[Fact]string{}}
	document.MarkUnknown("", "stack")
	document.MarkUnknown("offline", "service")
	document.MarkUnknown("denied", "service", "tags")
	if expected := (map[Fact]string{"service": "offline", "tags": "denied"}); !maps.Equal(document.Unknown, expected) {
		t.Errorf("got %v, expected %v", document.Unknown, expected)
	}
}

func TestDefinitions_OmitsAbsentDefinitions(t *testing.T) {
	running, previous := &Definition{}, &Definition{}
	document := Document{Running: ResourceState{Definition: running}, Plan: &Plan{Previous: previous}}
	if actual := document.Definitions(); !slices.Equal(actual, []*Definition{running, previous}) {
		t.Errorf("got %v, expected the running and the previous definition", actual)
	}
}

func TestGroups_IncludesAlternatesAndTaskSets(t *testing.T) {
	service := &Service{
		LoadBalancers: SortAttachments([]Attachment{{Group: FormatGroupName("", "legacy")}, {Group: FormatGroupName("arn:blue", ""), Alternate: "arn:green"}}),
		TaskSets:      []TaskSet{{LoadBalancers: []Attachment{{Group: "arn:set"}}}},
	}
	groups := service.Groups()
	if expected := []string{"arn:blue", "arn:green", "classic/legacy", "arn:set"}; !slices.Equal(groups, expected) {
		t.Fatalf("got %v, expected %v", groups, expected)
	}
	if ParseClassicName(groups[0]) != "" || ParseClassicName(groups[2]) != "legacy" {
		t.Errorf("ClassicName does not invert GroupName for %v", groups)
	}
}
