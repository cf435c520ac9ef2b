package main

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"
	"time"

	"ecsaudit/internal/fleettest"
	"ecsaudit/scanner/result"
)

func (r commandResult) findCheck(rule string) result.Check {
	r.t.Helper()
	checks := r.requireReport().Checks
	index := slices.IndexFunc(checks, func(entry result.Check) bool { return entry.Rule == rule })
	if index < 0 {
		r.t.Fatalf("%s is not among the checks", rule)
	}
	return checks[index]
}

func TestCheckCounts_CountOnlyEvaluatedResources(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	writeFile(t, p.resolvePath(".ecsaudit.yaml"), "version: 1\nwaivers: [{rule: target-group-missing, service: search, reason: known}]\n")
	live, offline, sweepResult := p.runScan("--pack", "security"), p.runScan("--offline"), p.runScan("--sweep")
	for _, entry := range []struct {
		actual   result.Check
		expected [4]int
	}{
		{live.findCheck("deployment-rolled-back"), [4]int{4, 1, 0, 0}},
		{live.findCheck("target-group-missing"), [4]int{3, 0, 0, 1}}, // mailer has no target group
		{live.findCheck("plan-replaces-service"), [4]int{}},
		{offline.findCheck("service-down"), [4]int{0, 0, 5, 0}},
		{sweepResult.findCheck("revision-drift"), [4]int{}}, // a sweep without inputs has no declared revision
	} {
		if actual := [4]int{entry.actual.Passed, entry.actual.Failed, entry.actual.Skipped, entry.actual.Waived}; actual != entry.expected {
			t.Errorf("%s: passed, failed, skipped and waived are %v, expected %v", entry.actual.Rule, actual, entry.expected)
		}
	}
	if privileged := live.findCheck("privileged-container"); privileged.Passed < 5 || !slices.Contains(privileged.Controls, "ECS.4") {
		t.Errorf("got %+v", privileged)
	}
	if unchanged := newFleetProject(t, fleettest.New(20, 100)).runScan("plan.json", "--offline").findCheck("secret-missing"); unchanged.Passed > 5 {
		t.Errorf("a check that a plan does not need has passed: %+v", unchanged)
	}
}

func TestCheckCounts_MissingServicePassesNoCheck(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.editFixture(`"serviceName":"web"`, `"serviceName":"other"`, `service/shop/web"`, `service/shop/other"`)
	for _, entry := range p.runScan("--service", "web").assertFindingPresence(true, "service-missing").requireReport().Checks {
		if entry.Passed > 0 {
			t.Errorf("%s passed", entry.Rule)
		}
	}
}

func TestBaseline_FixedRequiresEvaluatedRule(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.runCommand("scan", "--format", "json=baseline.json").assertExitCode(1)
	listFixed := func(arguments ...string) (names []string) {
		for _, finding := range p.runScan(append(arguments, "--baseline", "baseline.json")...).requireReport().Fixed {
			names = append(names, finding.Rule+" "+finding.Name)
		}
		return names
	}
	assertEqualLines(t, listFixed(), nil)
	p.editFixture(`"taskDefinition":"arn:aws:ecs:us-east-1:123456789012:task-definition/web:2"`, `"taskDefinition":"arn:aws:ecs:us-east-1:123456789012:task-definition/web:1"`)
	assertEqualLines(t, listFixed(), []string{"revision-drift web"})
	p.runCommand("scan", "--baseline", "baseline.json").assertOutputContains("Fixed: 1 finding of the baseline: revision-drift on web.")
	for _, flag := range []string{"--offline", "--skip-rule=revision-drift", "--service=mailer"} {
		assertEqualLines(t, listFixed(flag), nil)
	}
}

func TestJUnit_PassingCasesMatchPassedChecks(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	for _, failOn := range []string{"never", "error"} {
		var suites struct {
			Cases []struct {
				Name             string `xml:"name,attr"`
				Failure, Skipped *struct{}
			} `xml:"testsuite>testcase"`
		}
		text := p.runCommand("scan", "--format", "junit", "--fail-on", failOn).stdout
		requireNoError(t, xml.Unmarshal([]byte(strings.NewReplacer("failure", "Failure", "<skipped", "<Skipped", "</skipped", "</Skipped").Replace(text)), &suites))
		report, passed, failed := p.runScan().requireReport(), 0, 0
		for _, entry := range suites.Cases {
			if entry.Failure != nil {
				failed++
			} else if entry.Skipped == nil {
				passed++
			}
		}
		for _, entry := range report.Checks {
			passed -= entry.Passed
		}
		if expected := map[string]int{"never": report.Summary.Errors + report.Summary.Warnings, "error": report.Summary.Errors}[failOn]; passed != 0 || failed != expected {
			t.Errorf("--fail-on %s: %d more passing tests than checks, and %d failures, expected %d", failOn, passed, failed, expected)
		}
	}
}

func TestWaiver_AddsNoticeWithinTwoWeeksOfExpiry(t *testing.T) {
	t.Parallel()
	for days, expectsNotice := range map[int]bool{1: true, 13: true, 16: false} {
		p := newProject(t, "shop")
		expiryDate := time.Now().UTC().AddDate(0, 0, days).Format(time.DateOnly)
		writeFile(t, p.resolvePath(".ecsaudit.yaml"), "version: 1\nwaivers: [{rule: revision-drift, service: web, reason: known, expires: "+expiryDate+"}]\n")
		if actual := strings.Contains(p.runCommand(demoArguments...).stdout, "expires after "+expiryDate); actual != expectsNotice {
			t.Errorf("in %d days: a notice is %t", days, actual)
		}
	}
}
