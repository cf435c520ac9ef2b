package taskdef

import (
	"maps"
	"slices"
	"strings"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/model"
)

// Unset is displayed for a field that only the other definition has.
const Unset = "(unset)"

// Compare lists the fields that are known to differ between declared and running.
func Compare(declared, running *Contents) *model.Comparison {
	declaredFields, runningFields := declared.fields(), running.fields()
	unknownPaths := slices.Concat(declared.unknown, running.unknown)
	if lacksExpressContainer(declared, running) {
		unknownPaths = append(unknownPaths, containersPath)
	}
	comparison := &model.Comparison{Complete: len(unknownPaths) == 0}

	paths := slices.AppendSeq(slices.Collect(maps.Keys(declaredFields)), maps.Keys(runningFields))
	slices.Sort(paths)
	var differing []string
	covered := unknownPaths
	for _, path := range slices.Compact(paths) {
		a, inDeclared := declaredFields[path]
		b, inRunning := runningFields[path]
		switch {
		case hasPathPrefix(path, covered), isGeneratedByECS(declared, running, path):
		case unknown.HasPlaceholder(path) || inDeclared && inRunning && (isOpaque(a) || isOpaque(b)):
			comparison.Complete = false
		case inDeclared != inRunning && (mayBeNull(a) || mayBeNull(b)): // the unknown value may be null
			comparison.Complete = false
		case a != b || inDeclared != inRunning:
			differing = append(differing, path)
			if a == PresenceMarker || b == PresenceMarker { // an added or removed container or volume is one difference
				covered = append(covered, path)
			}
		}
	}
	if len(differing) == 0 {
		return comparison
	}

	redactedDeclared, redactedRunning := flattenFields(new(declared.copyRedacted())), flattenFields(new(running.copyRedacted()))
	for _, path := range differing {
		comparison.Fields = append(comparison.Fields, model.Difference{
			Path:     path,
			Declared: formatField(redactedDeclared, path),
			Running:  formatField(redactedRunning, path),
		})
	}
	return comparison
}

// CompareContainers is Compare without the task-level settings.
func CompareContainers(declared, running *Contents) *model.Comparison {
	comparison := Compare(declared, running)
	comparison.Fields = slices.DeleteFunc(comparison.Fields, func(d model.Difference) bool { return !isContainerPath(d.Path) })
	return comparison
}

func formatField(fields fieldSet, path string) string {
	text, ok := fields[path]
	switch {
	case !ok:
		return Unset
	case strings.Contains(text, redactedPrefix):
		return RedactedValue
	}
	return unknown.FormatPlaceholders(text)
}

func isContainerPath(path string) bool { return strings.HasPrefix(path, containersPath+".") }

func isOpaque(text string) bool {
	return unknown.HasPlaceholder(text) || strings.Contains(text, redactedPrefix)
}

func mayBeNull(text string) bool {
	return text != unknown.SensitivePlaceholder && unknown.MayBeEmpty(text)
}

func hasPathPrefix(path string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		return strings.HasPrefix(path, prefix) && (len(path) == len(prefix) || path[len(prefix)] == '.')
	})
}
