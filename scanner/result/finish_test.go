package result

import (
	"slices"
	"testing"
)

func TestFinish_SortsAndCounts(t *testing.T) {
	report := Report{
		Findings: []Finding{
			{Resource: "a", Rule: "baselined", Level: Error, Baselined: true},
			{Resource: "b", Rule: "note", Level: Note},
			{Resource: "c", Rule: "warning", Level: Warning},
			{Resource: "b", Rule: "error", Level: Error},
		},
		Skipped:  []Skip{{Resource: "b"}},
		Services: []Service{{Resource: "b"}},
		Rules:    []Rule{{ID: "error"}},
		Checked:  []AuditedResource{{Outcomes: []Outcome{Failed}}, {Outcomes: []Outcome{Passed}}, {Outcomes: []Outcome{0}}},
	}
	report.Finalize(false)

	var order []string
	for _, finding := range report.Findings {
		order = append(order, finding.Rule)
	}
	if expected := []string{"error", "note", "warning", "baselined"}; !slices.Equal(order, expected) {
		t.Errorf("got order %v, expected %v", order, expected)
	}
	if expected := (Summary{Errors: 1, Warnings: 1, Notes: 1, Baselined: 1, Skipped: 1, Complete: true}); report.Summary != expected {
		t.Errorf("got %+v, expected %+v", report.Summary, expected)
	}
	if service := report.Services[0]; service.Rule != "error" || service.Skipped != 1 {
		t.Errorf("got %+v, expected the error and one skip", service)
	}
	if check := report.Checks[0]; check.Passed != 1 || check.Failed != 1 || check.Skipped != 0 {
		t.Errorf("got %+v, expected one passed and one failed resource", check)
	}
}

func TestFinish_FailOnSkippedIgnoresWaivedSkips(t *testing.T) {
	for _, waived := range []bool{false, true} {
		report := Report{Skipped: []Skip{{Waived: waived}}}
		if report.Finalize(true); report.Summary.Complete != waived {
			t.Errorf("Waived is %t: Complete is %t", waived, report.Summary.Complete)
		}
	}
}

func TestFailed_ComparesLevelWithFailOn(t *testing.T) {
	findings := []Finding{{Level: Warning}, {Level: Error, Baselined: true}}
	for failOn, expected := range map[Level]bool{0: false, Note: true, Warning: true, Error: false} {
		if actual := (&Report{Findings: findings, FailOn: failOn}).Failed(); actual != expected {
			t.Errorf("FailOn %q: got %t, expected %t", failOn, actual, expected)
		}
	}
}

func TestParseLevel_AcceptsOnlyLevelNames(t *testing.T) {
	for name, expected := range map[string]Level{"note": Note, "error": Error, "": 0, "fatal": 0} {
		if actual, err := ParseLevel(name); actual != expected || (err != nil) != (expected == 0) {
			t.Errorf("%q: got %d and %v, expected %d", name, actual, err, expected)
		}
	}
}
