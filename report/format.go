package report

import (
	"fmt"
	"strings"
	"time"

	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

func formatCount(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// roundAge returns age in the largest unit of which it contains at least two.
func roundAge(age time.Duration) (n int, unit string) {
	switch {
	case age < 2*time.Hour:
		return max(0, int(age.Minutes())), "minute"
	case age < 48*time.Hour:
		return int(age.Hours()), "hour"
	}
	return int(age.Hours() / 24), "day"
}

func formatAge(age time.Duration) string { return formatCount(roundAge(age)) + " ago" }

// qualifyResource appends input to the address resource if the audit has several inputs.
func qualifyResource(audit *result.Report, resource, input string) string {
	if len(audit.Run.Inputs) > 1 && input != "" {
		return resource + " in " + input
	}
	return resource
}

func formatLocation(location result.Location) string {
	return fmt.Sprintf("%s:%d", location.File, location.Line)
}

// getMessageLines returns finding.Message and, if it is set, finding.Cause.
func getMessageLines(finding *result.Finding) []string {
	if finding.Cause == "" {
		return []string{finding.Message}
	}
	return []string{finding.Message, "Cause: " + finding.Cause}
}

// formatPlainLines returns finding as escaped lines, for formats that have one text field.
func formatPlainLines(finding *result.Finding) []string {
	lines := append(getMessageLines(finding), "Resource: "+finding.Resource)
	for i, difference := range finding.Differences {
		if i == 2*maxDifferences {
			lines = append(lines, fmt.Sprintf("and %d more differences", len(finding.Differences)-i))
			break
		}
		lines = append(lines, formatDifference(difference))
	}
	lines = append(lines, "Fix: "+finding.Fix)
	for i := range lines {
		lines[i] = EscapeControls(lines[i])
	}
	return append(lines, escapeLines(finding.Snippet)...)
}

func formatDifference(difference model.Difference) string {
	return fmt.Sprintf("%s: declared %s, running %s", difference.Path, difference.Declared, difference.Running)
}

// abbreviateDifference removes the registry from two images that have the same one.
func abbreviateDifference(difference model.Difference) model.Difference {
	registry, declared, ok := strings.Cut(difference.Declared, "/")
	running, shared := strings.CutPrefix(difference.Running, registry+"/")
	if ok && shared && strings.HasSuffix(difference.Path, ".image") && strings.Contains(registry, ".") {
		difference.Declared, difference.Running = "…/"+declared, "…/"+running
	}
	return difference
}

func formatTimestamp(instant time.Time) string {
	if instant.IsZero() {
		return ""
	}
	return instant.Format(time.RFC3339)
}

// limitList returns the first limit items and the number omitted. It omits nothing if verbose is true,
// or if there is only one more item, which takes no more space than the count.
func limitList[T any](items []T, limit int, verbose bool) (listed []T, omittedCount int) {
	if verbose || len(items) <= limit+1 {
		return items, 0
	}
	return items[:limit:limit], len(items) - limit
}

func formatVerboseHint(omittedCount int) string {
	return fmt.Sprintf("and %d more; --verbose shows them", omittedCount)
}

func formatReadTime(audit *result.Report) string {
	return audit.Run.ReadAt.Format("2006-01-02 15:04 UTC")
}
