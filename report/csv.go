package report

import (
	"bytes"
	"encoding/csv"
	"strconv"
	"strings"

	"ecsaudit/scanner/result"
)

// renderCSV writes a row per problem, finding, skip and notice. The last row is the summary, so the file always has a data row.
func renderCSV(out *bytes.Buffer, audit *result.Report, _ Style) error {
	rows := [][]string{{
		"status", "level", "rule", "name", "cluster", "account", "region", "message", "cause", "differences", "fix", "paste", "controls",
		"resource", "arn", "input", "file", "line", "waiver_reason", "waiver_owner", "waiver_expires", "fingerprint", "read_at",
	}}
	rules := indexRulesByID(audit)
	addRow := func(status string, finding result.Finding) {
		var differences []string
		for _, difference := range finding.Differences {
			differences = append(differences, formatDifference(difference))
		}
		line, waiver := "", result.Waiver{}
		if finding.Location.Line > 0 {
			line = strconv.Itoa(finding.Location.Line)
		}
		if finding.Waiver != nil {
			waiver = *finding.Waiver
		}
		rows = append(rows, []string{
			status, finding.Level.String(), finding.Rule, finding.Name, finding.Cluster, finding.Account, finding.Region,
			finding.Message, finding.Cause, strings.Join(differences, " | "), finding.Fix, finding.Snippet, strings.Join(rules[finding.Rule].Aliases, " "),
			finding.Resource, finding.ARN, finding.Input, finding.Location.File, line,
			waiver.Reason, waiver.Owner, waiver.Expires, finding.Fingerprint, formatTimestamp(audit.Run.ReadAt),
		})
	}
	for _, problem := range audit.Problems {
		addRow("incomplete", result.Finding{Message: problem})
	}
	for _, finding := range audit.Findings {
		addRow(getBaselineStatus(audit, &finding), finding)
	}
	for _, finding := range audit.Waived {
		addRow("waived", finding)
	}
	for _, finding := range audit.Fixed {
		addRow("fixed", finding)
	}
	for _, skip := range audit.Skipped {
		addRow("skipped", result.Finding{Rule: skip.Rule, Resource: skip.Resource, Name: skip.Name, Environment: skip.Environment, Message: skip.Reason})
	}
	for _, notice := range audit.Notices {
		addRow("notice", result.Finding{Message: notice})
	}
	addRow("verdict", result.Finding{Message: FormatSummary(audit)})
	return writeCSV(out, rows)
}

// writeCSV writes rows with formulas and control characters escaped. Excel needs the byte order mark to detect UTF-8.
func writeCSV(out *bytes.Buffer, rows [][]string) error {
	out.WriteString("\ufeff")
	for _, row := range rows {
		for i := range row {
			row[i] = escapeFormulas(EscapeControls(row[i]))
		}
	}
	return csv.NewWriter(out).WriteAll(rows)
}

// formulaPrefixes includes the full-width forms, which some spreadsheets also accept.
const formulaPrefixes = "=+-@＝＋－＠"

// escapeFormulas inserts an apostrophe before a formula prefix at the start of text or after a semicolon, which is the field separator in some locales.
func escapeFormulas(text string) string {
	parts := strings.Split(text, ";")
	for i, part := range parts {
		if start := strings.TrimLeft(part, ` "`); strings.IndexAny(start, formulaPrefixes) == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
