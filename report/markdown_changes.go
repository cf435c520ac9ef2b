package report

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"ecsaudit/scanner/result"
)

func writeMarkdownChanges(out *bytes.Buffer, audit *result.Report) {
	if !audit.Planned {
		return
	}
	if counts := formatChangeCounts(audit); counts != "" {
		fmt.Fprintf(out, "\n**%s:** %s\n", changesHeading, counts)
	} else {
		fmt.Fprintf(out, "\n**%s**\n", changesHeading)
	}
	rows, related := buildChangeRows(audit.Changes, false), buildChangeRows(audit.Related, false)
	expanded, _ := limitList(rows, maxExpandedChangeRows, false)
	start := out.Len()
	expandedCount := writeMarkdownChangeTable(out, changesBudget/2, expanded, "Service")
	if collapsed := rows[expandedCount:]; len(collapsed) > 0 {
		writeCollapsible(out, fmt.Sprintf("%d more", countNames(collapsed)), false, func() {
			writeOmittedCount(out, countNames(collapsed[writeMarkdownChangeTable(out, changesBudget-(out.Len()-start), collapsed, "Service"):]))
		})
	}
	if len(related) > 0 {
		writeCollapsible(out, fmt.Sprintf("%s: %s", relatedHeading, formatCount(len(audit.Related), "change")), len(rows)+len(related) <= maxExpandedChangeRows, func() {
			writeOmittedCount(out, countNames(related[writeMarkdownChangeTable(out, relatedBudget, related, "Resource"):]))
		})
	}
	writeMarkdownFields(out, slices.Concat(audit.Changes, audit.Related))
}

// writeMarkdownChangeTable returns the number of rows that fit in budget bytes.
func writeMarkdownChangeTable(out *bytes.Buffer, budget int, rows []changeRow, nameHeader string) int {
	if len(rows) > 0 {
		fmt.Fprintf(out, "\n| Action | %s | What changes |\n|---|---|---|\n", nameHeader)
	}
	return writeWithinBudget(out, budget, rows, func(row changeRow) string {
		var text bytes.Buffer
		lines := slices.Concat(row.lines, row.firstChange.Notes)
		if writeWithinBudget(&text, namesBudget, lines, func(line string) string { return formatMarkdownText(line) + "<br>" }) < len(lines) {
			text.WriteString("…")
		}
		action := row.formatAction()
		if actionStyles[row.firstChange.Action] == red {
			action = "⚠️&nbsp;" + action
		}
		return fmt.Sprintf("| %s | %s | %s |\n", action, formatBoldNames(row.names[:min(len(row.names), maxNamesPerRow)], len(row.names)), strings.TrimSuffix(text.String(), "<br>"))
	})
}

// writeMarkdownFields lists every changed field with its full values, because the change rows abbreviate or omit some.
func writeMarkdownFields(out *bytes.Buffer, changes []result.Change) {
	var lines []string
	size, total := 0, 0
	for i, name := range disambiguateChangeNames(changes) {
		name = "**" + formatMarkdownText(name) + "**"
		for _, field := range changes[i].Differences {
			if total++; size <= fieldsBudget {
				lines = append(lines, fmt.Sprintf("| %s | %s | %s | %s |\n", name, formatMarkdownText(field.Path), formatMarkdownText(field.Before), formatMarkdownText(field.After)))
				name, size = "", size+len(lines[len(lines)-1])
			}
		}
	}
	if total == 0 {
		return
	}
	writeCollapsible(out, "Every field, in full", false, func() {
		out.WriteString("\n| | Field | Before | After |\n|---|---|---|---|\n")
		writeOmittedCount(out, total-writeWithinBudget(out, fieldsBudget, lines, func(line string) string { return line }))
	})
}

func writeOmittedCount(out *bytes.Buffer, omittedCount int) {
	if omittedCount > 0 {
		fmt.Fprintf(out, "\n**%d more** did not fit; the JSON report has them all.\n", omittedCount)
	}
}
