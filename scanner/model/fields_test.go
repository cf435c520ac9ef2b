package model

import (
	"slices"
	"strings"
	"testing"
)

func TestFields_InheritFactsFromTags(t *testing.T) {
	for path, expected := range map[string][]Fact{
		"declared.service.tags":           nil,
		"running.service.tags":            {"service", "tags"},
		"health.stopped_tasks.*.reason":   {"service", "stopped_tasks"},
		"differences.definition.complete": {"declared_definition", "running_definition"},
	} {
		field := Fields()
		for name := range strings.SplitSeq(path, ".") {
			field = field.Children[name]
		}
		if field.Path != path || !slices.Equal(field.Facts, expected) {
			t.Errorf("%s: got path %s and facts %v, expected %v", path, field.Path, field.Facts, expected)
		}
	}
}
