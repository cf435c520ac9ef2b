package report

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// Size budgets in bytes. Their sum is below the limit of a GitHub comment, 65,536 characters.
const (
	// bodyBudget is for the changes and the findings.
	bodyBudget           = 54_000
	footerBudget         = 4_000
	namesBudget          = 2_000
	maxMarkdownTextRunes = 600
)

var levelIcons = map[result.Level]string{result.Error: "🔴", result.Warning: "🟡", result.Note: "🔵"}

// markdownEscaper also disables mentions, issue references and autolinks by inserting U+2060 (word joiner).
var markdownEscaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`,
	"<", "&lt;", ">", "&gt;", "&", "&amp;", "@", "@&#8288;", "#", `\#&#8288;`, "://", ":&#8288;//", "www.", "www&#8288;.",
)

// EscapeMarkdown escapes Markdown syntax and control characters in text.
func EscapeMarkdown(text string) string { return markdownEscaper.Replace(EscapeControls(text)) }

// formatMarkdownText truncates text to maxMarkdownTextRunes and escapes it.
func formatMarkdownText(text string) string {
	if runes := []rune(text); len(runes) > maxMarkdownTextRunes {
		text = string(runes[:maxMarkdownTextRunes]) + "…"
	}
	return EscapeMarkdown(text)
}

func renderMarkdown(out *bytes.Buffer, audit *result.Report, style Style) error {
	outcome := getOutcome(audit)
	icon := map[string]string{outcomeIncomplete: "⚠️", outcomeFailed: "❌", outcomeNotEnforced: "⚠️", outcomePassed: "✅"}[outcome]
	fmt.Fprintf(out, "### %s ecsaudit %s: %s\n", icon, strings.ToLower(outcome), formatTotals(audit))
	if snapshotTime := formatSnapshotTime(audit, time.Time{}); snapshotTime != "" {
		fmt.Fprintf(out, "\nAudited against a snapshot %s.\n", snapshotTime)
	}
	writeWithinBudget(out, footerBudget, audit.Problems, func(problem string) string { return "\n> **Incomplete:** " + formatMarkdownText(problem) + "\n" })

	start := out.Len()
	writeMarkdownChanges(out, audit)
	getRemainingBudget := func() int { return bodyBudget - (out.Len() - start) }
	changed, unchanged := partitionByUnchanged(selectVisibleFindings(audit, style))
	if audit.Planned && len(changed) > 0 {
		out.WriteString("\n**Findings**\n")
	}
	if len(unchanged) == 0 {
		writeMarkdownFindings(out, audit, getRemainingBudget(), changed)
	} else {
		writeMarkdownFindings(out, audit, getRemainingBudget()*3/4, changed)
		writeCollapsible(out, unchangedHeading+": "+formatLevelCounts(unchanged), slices.ContainsFunc(unchanged, audit.IsBlockingFinding), func() {
			writeMarkdownFindings(out, audit, getRemainingBudget(), unchanged)
		})
	}

	var footer []string
	if hidden := formatHiddenCounts(audit, style); hidden != "" {
		footer = append(footer, "Not shown: "+hidden+".")
	}
	if len(audit.Fixed) > 0 {
		footer = append(footer, "Fixed: "+formatFixedFindings(audit))
	}
	for _, notice := range audit.Notices {
		footer = append(footer, "Notice: "+notice)
	}
	groups := groupSkips(audit.Skipped)
	for _, group := range groups[:min(len(groups), maxSkipReasons)] {
		footer = append(footer, "Skipped "+group.formatCheckCount()+": "+group.reason)
	}
	if len(footer) > 0 {
		out.WriteString("\n")
		writeWithinBudget(out, footerBudget, footer, func(line string) string { return "- " + formatMarkdownText(line) + "\n" })
	}
	return nil
}

// writeMarkdownFindings uses two thirds of budget for the table and one third for the details.
func writeMarkdownFindings(out *bytes.Buffer, audit *result.Report, budget int, findings []*result.Finding) {
	groups := groupFindings(sortByLevel(findings))
	if len(groups) == 0 {
		return
	}
	out.WriteString("\n| | Service | Finding | Where |\n|---|---|---|---|\n")
	writtenCount := writeWithinBudget(out, budget*2/3, groups, func(group findingGroup) string { return formatMarkdownRow(group, budget*2/9) })
	if writtenCount < len(groups) {
		out.WriteString("\n" + formatOmittedFindings(slices.Concat(groups[writtenCount:]...)) + "\n")
	}
	var blocks []string
	for _, group := range groups[:writtenCount] {
		blocks = append(blocks, formatMarkdownDetails(audit, group)...)
	}
	writeCollapsible(out, "Differences and fixes", false, func() {
		if written := writeWithinBudget(out, budget/3, blocks, func(block string) string { return block }); written < len(blocks) {
			out.WriteString("\nThe other details did not fit; the JSON report has them all.\n")
		}
	})
}

// writeWithinBudget writes items until the next would exceed budget bytes, and returns the number written.
func writeWithinBudget[T any](out *bytes.Buffer, budget int, items []T, render func(T) string) int {
	for i, item := range items {
		text := render(item)
		if budget -= len(text); budget < 0 {
			return i
		}
		out.WriteString(text)
	}
	return len(items)
}

// formatMarkdownRow limits the messages to budget bytes, so that one row cannot fill the table.
func formatMarkdownRow(group findingGroup, budget int) string {
	var messages bytes.Buffer
	parts := group.groupByMessage()
	writtenCount := writeWithinBudget(&messages, budget, parts, func(similar findingGroup) string {
		message := formatMarkdownText(similar.formatMessage())
		if cause := similar[0].Cause; cause != "" {
			message += "<br>**Cause:** " + formatMarkdownText(cause)
		}
		switch {
		case len(parts) == 1:
			return message
		case similar.maxLevel() < group.maxLevel():
			return fmt.Sprintf("%s (%s): %s<br>", formatMarkdownNames(similar), similar.maxLevel(), message)
		}
		return formatMarkdownNames(similar) + ": " + message + "<br>"
	})
	return fmt.Sprintf("| %s | %s | %s | %s<br><sub>%s, %s</sub> |\n", levelIcons[group.maxLevel()], formatMarkdownNames(group),
		strings.TrimSuffix(messages.String()+formatOmittedFindings(slices.Concat(parts[writtenCount:]...)), "<br>"),
		formatMarkdownText(group.formatLocation()), formatMarkdownText(group[0].Rule), group.maxLevel())
}

func formatMarkdownNames(group findingGroup) string {
	names := group.listNames()
	return formatBoldNames(names, len(names))
}

// formatBoldNames lists the names that fit in namesBudget, followed by the number remaining of total.
func formatBoldNames(names []string, total int) string {
	var text bytes.Buffer
	writtenCount := writeWithinBudget(&text, namesBudget, names, func(name string) string { return "**" + formatMarkdownText(name) + "**, " })
	if writtenCount < total {
		return fmt.Sprintf("%sand %d more", &text, total-writtenCount)
	}
	return strings.TrimSuffix(text.String(), ", ")
}

func formatOmittedFindings(findings findingGroup) string {
	if len(findings) == 0 {
		return ""
	}
	return fmt.Sprintf("**%s** did not fit; the JSON report has them all.", formatCount(len(findings), "more finding"))
}

// formatMarkdownDetails returns the details of group as blocks. The output is valid Markdown if it is cut after any block.
func formatMarkdownDetails(audit *result.Report, group findingGroup) (blocks []string) {
	for _, sameFix := range group.groupByFix() {
		for _, similar := range sameFix.groupByMessage() {
			var addresses []string
			for _, finding := range similar.uniqueByResource() {
				addresses = append(addresses, qualifyResource(audit, finding.Resource, finding.Input))
			}
			blocks = append(blocks, fmt.Sprintf("\n%s %s %s in %s\n%s", levelIcons[similar.maxLevel()], formatMarkdownNames(similar),
				formatMarkdownText(similar[0].Rule), formatMarkdownText(strings.Join(addresses, ", ")), formatMarkdownDifferences(similar[0].Differences)))
		}
		blocks = append(blocks, "\nFix: "+formatMarkdownText(sameFix[0].Fix)+"\n")
		for _, snippet := range sameFix.collectSnippets() {
			if snippet.label != "" {
				blocks = append(blocks, "\n"+formatMarkdownText(snippet.label)+"\n")
			}
			blocks = append(blocks, "\n"+FormatCodeBlock(snippet.text))
		}
	}
	return blocks
}

func formatMarkdownDifferences(differences []model.Difference) string {
	var details strings.Builder
	if len(differences) > 0 {
		details.WriteString("\n| Field | Declared | Running |\n|---|---|---|\n")
	}
	for i, difference := range differences {
		if i == maxDifferences {
			fmt.Fprintf(&details, "| and %d more | | |\n", len(differences)-i)
			break
		}
		difference = abbreviateDifference(difference)
		fmt.Fprintf(&details, "| %s | %s | %s |\n", formatMarkdownText(difference.Path), formatMarkdownText(difference.Declared), formatMarkdownText(difference.Running))
	}
	return details.String()
}

// FormatCodeBlock returns text as a Markdown code block, with a fence that does not occur in text.
func FormatCodeBlock(text string) string {
	body, fence := strings.Join(escapeLines(text), "\n"), "```"
	for strings.Contains(body, fence) {
		fence += fence
	}
	return fence + "\n" + body + "\n" + fence + "\n"
}

// writeCollapsible wraps the output of writeBody in a details element.
func writeCollapsible(out *bytes.Buffer, summary string, isExpanded bool, writeBody func()) {
	tag := "<details>"
	if isExpanded {
		tag = "<details open>"
	}
	fmt.Fprintf(out, "\n%s<summary>%s</summary>\n", tag, summary)
	writeBody()
	out.WriteString("\n</details>\n")
}

// formatLevelCounts returns text such as "1 error, 2 warnings".
func formatLevelCounts(findings []*result.Finding) string {
	var parts []string
	for _, group := range groupBy[findingGroup](sortByLevel(slices.Clone(findings)), func(finding *result.Finding) result.Level { return finding.Level }) {
		parts = append(parts, formatCount(len(group), group[0].Level.String()))
	}
	return strings.Join(parts, ", ")
}
