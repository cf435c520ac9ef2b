package taskdef

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/model"
)

// AfterApply is displayed for a value, or a part of one, that is unknown in a plan.
const AfterApply = "(known after apply)"

// ComparePlanned extends Compare for the summary of a plan: it also lists the settings of a new container or volume, and the fields that are unknown in
// next. If previous is nil, it lists every field.
func ComparePlanned(next, previous *Contents) *model.Comparison {
	empty := newContents(types.TaskDefinition{}, nil)
	empty.express = next.express
	previous = cmp.Or(previous, empty)
	comparison := Compare(next, previous)
	listed := map[string]model.Difference{}
	var added Settings
	for _, difference := range comparison.Fields {
		listed[difference.Path] = difference
		if difference.Declared == PresenceMarker {
			added = append(added, difference.Path)
		}
	}
	if comparison.Complete && len(added) == 0 && !slices.ContainsFunc(comparison.Fields, hasOpaqueValue) {
		return comparison
	}

	redactedNext, redactedPrevious := flattenFields(new(next.copyRedacted())), flattenFields(new(previous.copyRedacted()))
	for path, text := range next.fields() {
		isUnknown := unknown.HasPlaceholder(path + text)
		if !isUnknown && !added.Covers(path) || next.express && !expressFields.Covers(path) {
			continue
		}
		after := strings.ReplaceAll(formatField(redactedNext, path), unknown.FormatPlaceholders(unknown.Placeholder), AfterApply)
		if isUnknown && after == RedactedValue {
			after = AfterApply
		}
		displayPath := strings.ReplaceAll(unknown.FormatPlaceholders(path), unknown.FormatPlaceholders(unknown.Placeholder), AfterApply)
		listed[path] = model.Difference{Path: displayPath, Declared: after, Running: formatField(redactedPrevious, path)}
	}
	for _, path := range next.unknown {
		if _, isListed := listed[path]; !isListed && !unknown.HasPlaceholder(path) {
			listed[path] = model.Difference{Path: path, Declared: AfterApply, Running: previous.formatSetting(redactedPrevious, path)}
		}
	}
	comparison.Fields = nil
	for _, difference := range listed {
		comparison.Fields = append(comparison.Fields, difference)
	}
	slices.SortFunc(comparison.Fields, func(a, b model.Difference) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Declared, b.Declared))
	})
	return comparison
}

func hasOpaqueValue(difference model.Difference) bool {
	return difference.Declared == RedactedValue || strings.Contains(difference.Declared, unknown.FormatPlaceholders(unknown.Placeholder))
}

// formatSetting is formatField, but returns Present for a setting that has nested fields.
func (c *Contents) formatSetting(redacted fieldSet, setting string) string {
	for path := range c.fields() {
		if strings.HasPrefix(path, setting+".") {
			return PresenceMarker
		}
	}
	return formatField(redacted, setting)
}
