package report

import (
	"bytes"
	"strings"
	"time"

	"ecsaudit/scanner/result"
)

type gitLabIssue struct {
	Description string `json:"description"`
	Check       string `json:"check_name"`
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

var gitLabSeverities = map[result.Level]string{result.Error: "critical", result.Warning: "minor", result.Note: "info"}

// renderGitLab writes a Code Quality report. The format has no field for problems, skips or omissions, so each of those is written as an issue.
func renderGitLab(out *bytes.Buffer, audit *result.Report, _ Style) error {
	var issues []gitLabIssue
	addIssue := func(check, fingerprint string, level result.Level, location result.Location, description string, snippet ...string) {
		issue := gitLabIssue{Check: check, Fingerprint: fingerprint, Severity: gitLabSeverities[level]}
		issue.Description = strings.Join(append([]string{EscapeControls(description)}, snippet...), "\n")
		issue.Location.Path, issue.Location.Lines.Begin = location.File, location.Line
		issues = append(issues, issue)
	}
	if !audit.Summary.Complete {
		addIssue("ecsaudit-incomplete", audit.Category+"/incomplete", result.Error, audit.FallbackLocation, "The audit is incomplete: "+strings.Join(audit.Problems, "; "))
	}
	for _, finding := range audit.Findings {
		addIssue(finding.Rule, finding.Fingerprint, finding.Level, finding.Location, strings.Join(getMessageLines(&finding), " ")+" Fix: "+finding.Fix, escapeLines(finding.Snippet)...)
	}
	if len(audit.Skipped) > 0 {
		addIssue("ecsaudit-skipped", audit.Category+"/skipped", result.Note, audit.FallbackLocation, summarizeSkips(audit.Skipped))
	}
	if len(audit.Omissions) > 0 {
		addIssue("ecsaudit-not-audited", audit.Category+"/not-audited", result.Note, audit.FallbackLocation, strings.Join(audit.Omissions, ". "))
	}
	if snapshotTime := formatSnapshotTime(audit, time.Time{}); snapshotTime != "" {
		addIssue("ecsaudit-snapshot", audit.Category+"/snapshot", result.Note, audit.FallbackLocation, "Audited against a snapshot "+snapshotTime+".")
	}
	return WriteJSON(out, issues)
}
