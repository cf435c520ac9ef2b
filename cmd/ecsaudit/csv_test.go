package main

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
)

func TestCSV_IncludesEveryStatusAndEscapesFormulas(t *testing.T) {
	t.Parallel()
	p, arguments := newAllStatusesProject(t), []string{".", "absent.tfstate", "--baseline", "baseline.json", "--skip-rule=service-down"}
	report := p.runScan(arguments...).assertExitCode(3).requireReport()
	text := p.runCommand(append([]string{"scan", "--format", "csv"}, arguments...)...).stdout
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(text, "\ufeff"))).ReadAll()
	requireNoError(t, err)
	counts := map[string]int{}
	for _, row := range rows[1:] {
		counts[row[0]]++
		if reason := row[slices.Index(rows[0], "waiver_reason")]; row[0] == "waived" && reason != "'=1+1" {
			t.Errorf("the reason is %q", reason)
		}
	}
	for status, expected := range map[string]int{
		"incomplete": 1, "new": len(report.Findings) - report.Summary.Baselined, "baselined": report.Summary.Baselined, "waived": 1, "fixed": 1, "verdict": 1,
	} {
		if counts[status] != expected || expected == 0 {
			t.Errorf("%d rows are %s, expected %d", counts[status], status, expected)
		}
	}
	p.runCommand("scan", "--offline", "--format", "csv").assertOutputContains("\nskipped,,service-down,web,", "\nopen,warning,task-definition-ignored,mailer,")
}
