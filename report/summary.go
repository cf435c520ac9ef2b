package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ecsaudit/scanner/result"
)

const (
	outcomeIncomplete  = "INCOMPLETE"
	outcomeFailed      = "FAILED"
	outcomeNotEnforced = "NOT ENFORCED"
	outcomePassed      = "PASSED"
)

// getOutcome returns the first part of the summary line.
func getOutcome(audit *result.Report) string {
	switch {
	case !audit.Summary.Complete:
		return outcomeIncomplete
	case audit.Failed():
		return outcomeFailed
	case audit.Summary.Errors > 0: // with --fail-on never
		return outcomeNotEnforced
	}
	return outcomePassed
}

// formatTotals returns the second part of the summary line. It always includes the number of skipped checks, if any.
func formatTotals(audit *result.Report) string {
	summary := audit.Summary
	var levelCounts []string
	if summary.Errors > 0 {
		levelCounts = append(levelCounts, formatCount(summary.Errors, "error"))
	}
	if summary.Warnings > 0 {
		levelCounts = append(levelCounts, formatCount(summary.Warnings, "warning"))
	}
	text := cmp.Or(strings.Join(levelCounts, ", "), "no errors or warnings")
	if len(levelCounts) == 0 && summary.Baselined > 0 {
		text = "nothing new"
	}
	switch {
	case summary.Services > 0 && summary.ScheduledTasks > 0:
		text += " in " + formatCount(summary.Services, "service") + " and " + formatCount(summary.ScheduledTasks, "scheduled task")
	case summary.ScheduledTasks > 0:
		text += " in " + formatCount(summary.ScheduledTasks, "scheduled task")
	case summary.Services > 0:
		text += " in " + formatCount(summary.Services, "service")
	case summary.Removed > 0:
	case len(levelCounts) > 0:
		text += "; found no ECS services"
	case summary.TaskDefinitions > 0:
		text = "found no ECS services, only " + formatCount(summary.TaskDefinitions, "task definition")
	default:
		text = "found no ECS services"
	}
	if summary.Removed > 0 {
		text += "; the plan removes " + formatCount(summary.Removed, "service")
	}
	if summary.Skipped > 0 {
		text += "; " + formatCount(summary.Skipped, "check") + " skipped"
	}
	return text
}

// FormatSummary returns the outcome and the totals of audit in one line.
func FormatSummary(audit *result.Report) string {
	line := getOutcome(audit) + ": " + formatTotals(audit)
	if snapshotTime := formatSnapshotTime(audit, time.Time{}); snapshotTime != "" {
		line += "; snapshot " + snapshotTime
	}
	return line
}

// formatSnapshotTime returns the recording time and, if now is not zero, the age of the snapshot. It returns "" in other modes.
func formatSnapshotTime(audit *result.Report, now time.Time) string {
	if audit.Summary.Mode != result.ModeSnapshot {
		return ""
	}
	text := "recorded on " + formatReadTime(audit)
	if age := now.Sub(audit.Run.ReadAt); age >= 0 {
		text += ", " + formatAge(age)
	}
	return text
}

// formatHiddenCounts returns the counts of the findings that are not displayed, or "".
func formatHiddenCounts(audit *result.Report, style Style) string {
	summary := audit.Summary
	var parts []string
	if summary.Notes > 0 && audit.FailOn != result.Note {
		parts = append(parts, formatCount(summary.Notes, "note"))
	}
	if summary.Baselined > 0 {
		parts = append(parts, fmt.Sprintf("%d in the baseline", summary.Baselined))
	}
	if summary.Waived > 0 {
		parts = append(parts, fmt.Sprintf("%d waived", summary.Waived))
	}
	if style.Verbose {
		return ""
	}
	return strings.Join(parts, ", ")
}

// formatFixedFindings returns the length of audit.Fixed and its first entries.
func formatFixedFindings(audit *result.Report) string {
	const maxListed = 3
	var listed []string
	for _, finding := range audit.Fixed[:min(len(audit.Fixed), maxListed)] {
		listed = append(listed, finding.Rule+" on "+finding.Name)
	}
	if omittedCount := len(audit.Fixed) - len(listed); omittedCount > 0 {
		listed = append(listed, fmt.Sprintf("and %d more", omittedCount))
	}
	return formatCount(len(audit.Fixed), "finding") + " of the baseline: " + strings.Join(listed, ", ") + "."
}

// skipGroup holds the checks that were skipped for one reason.
type skipGroup struct {
	reason string
	skips  []result.Skip
}

func (g skipGroup) formatCheckCount() string { return formatCount(len(g.skips), "check") }

// groupSkips groups skips by reason, largest group first.
func groupSkips(skips []result.Skip) (groups []skipGroup) {
	for _, group := range groupBy[[]result.Skip](skips, func(skip result.Skip) string { return skip.Reason }) {
		groups = append(groups, skipGroup{group[0].Reason, group})
	}
	slices.SortFunc(groups, func(a, b skipGroup) int { return cmp.Or(len(b.skips)-len(a.skips), cmp.Compare(a.reason, b.reason)) })
	return groups
}

// summarizeSkips returns the number of skips, which must not be empty, and their most common reason.
func summarizeSkips(skips []result.Skip) string {
	return formatCount(len(skips), "check") + " skipped; the most common reason: " + groupSkips(skips)[0].reason
}
