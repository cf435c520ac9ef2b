package report

import (
	"encoding/csv"
	"encoding/json/v2"
	"encoding/xml"
	"regexp"
	"strings"
	"testing"
	"time"

	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

var testReadTime = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

// newTestReport returns a report with an entry in each list. userText is appended to the fields that come from inputs or AWS.
func newTestReport(userText string) *result.Report {
	environment := result.Environment{Cluster: "prod", Account: "111122223333", Region: "eu-west-1", Input: "plan.json"}
	differences := []model.Difference{{Path: "containers.app.image", Declared: "example.com/app:1", Running: "example.com/app:2" + userText}}
	newFinding := func(name string, level result.Level) result.Finding {
		return result.Finding{
			Rule: "revision-drift", Level: level, Resource: "aws_ecs_service." + name, Name: name + userText, Environment: environment,
			Message: "Message of " + name + userText, Fix: "Apply." + userText, Fingerprint: name + "-fingerprint",
			Location: result.Location{File: name + ".tf", Line: 7},
		}
	}
	drift, baselined, waived := newFinding("web", result.Error), newFinding("legacy", result.Warning), newFinding("batch", result.Warning)
	drift.Cause, drift.Differences, drift.Snippet = "Exit 1."+userText, differences, "terraform apply"+userText
	baselined.Baselined, waived.Waiver = true, &result.Waiver{Reason: "accepted" + userText, From: "ecsaudit.yaml:3"}
	audit := &result.Report{
		Findings: []result.Finding{drift, baselined, newFinding("cron", result.Note)}, Waived: []result.Finding{waived},
		Fixed:   []result.Finding{newFinding("api", result.Error)},
		Skipped: []result.Skip{{Rule: "image-stale", Resource: drift.Resource, Name: drift.Name, Environment: environment, Reason: "access denied" + userText}},
		Notices: []string{"Old snapshot." + userText},
		Changes: []result.Change{{Name: drift.Name, Kind: model.KindService, Action: result.Deploy, Differences: []result.ChangedField{
			{Path: "containers.app.image", Before: "example.com/app:1", After: "example.com/app:3" + userText, InDefinition: true},
		}}},
		Related: []result.Change{{Name: "aws_lb_target_group.old" + userText, Action: result.Destroy}},
		Services: []result.Service{{
			Resource: drift.Resource, Name: drift.Name, Kind: model.KindService, Environment: environment, Declared: "web:4", Running: "web:5",
			RunningCount: new(1), DesiredCount: new(2), DeployedAt: testReadTime.Add(-3 * time.Hour),
			Images: []result.ContainerImage{{Container: "app", Image: "example.com/app:2", Version: "2"}},
		}},
		Diagnosis: &result.Diagnosis{
			Timeline: []result.TimelineEvent{{At: testReadTime, Since: testReadTime.Add(-time.Hour), Count: 3, Kind: result.TimelineStop, Text: "Task stopped" + userText}},
			Failed:   &result.FailedChange{LastGood: "web:4", Revision: "web:5", Differences: differences},
			Logs:     &result.Logs{Description: "group /ecs/web" + userText, Command: "aws logs tail /ecs/web"},
		},
		Rules:   []result.Rule{{ID: "revision-drift", Title: "Revision drift", Group: "Revisions", Level: result.Error}, {ID: "image-stale", Group: "Images"}, {ID: "service-down", Group: "Deployments"}},
		Checked: []result.AuditedResource{{Resource: drift.Resource, Name: drift.Name, Environment: environment, Outcomes: []result.Outcome{result.Failed, result.Skipped, result.Passed}}},
		Run:     result.Run{ReadAt: testReadTime, Inputs: []string{"plan.json"}}, AuditedAt: testReadTime,
		Summary: result.Summary{Services: 1, Mode: result.ModeLive}, Planned: true, HasBaseline: true, FailOn: result.Error, Category: "ecsaudit/plan",
	}
	audit.Finalize(false)
	return audit
}

func renderReport(t *testing.T, formats FormatList, name string, audit *result.Report, style Style) string {
	t.Helper()
	format, err := formats.Find(name)
	if err != nil {
		t.Fatal(err)
	}
	rendered, err := format.Render(audit, style)
	if err != nil {
		t.Fatal(err)
	}
	return string(rendered)
}

var formatsByCommand = map[string]FormatList{"scan": Formats, "status": StatusFormats, "why": WhyFormats}

func TestFormats_RenderReport(t *testing.T) {
	const totals = "1 error in 1 service; 1 check skipped"
	for name, expectedCounts := range map[string]map[string]int{
		"scan/table":      {"FAILED: " + totals: 1, "app: image 1 → 3": 1, "web.tf:7": 1, "…/app:2": 1, "1 note, 1 in the baseline, 1 waived": 1, "Message of cron": 0},
		"scan/markdown":   {"ecsaudit failed: " + totals: 1, "| deploy | **web** | app: image 1 → 3 |": 1, "**Cause:** Exit 1.": 1, "revision-drift on api": 1},
		"scan/json":       {`"version": "1.2.3"`: 1, `"baselined": true`: 1, `"paste": "terraform apply"`: 1},
		"scan/sarif":      {`"ruleId"`: 3, `"baselineState": "unchanged"`: 1, "Message of batch": 0, "1 check skipped: access denied": 1},
		"scan/junit":      {`tests="6" failures="1" errors="0" skipped="4"`: 2, "waived: accepted": 1},
		"scan/github":     {"::error file=web.tf,line=7,title=revision-drift::Message of web%0ACause: Exit 1.": 1, "::notice title=ecsaudit::": 2},
		"scan/gitlab":     {`"severity": "critical"`: 1, "1 check skipped; the most common reason: access denied": 1},
		"scan/html":       {"<title>ECS audit failed: " + totals: 1, `id="finding-`: 3, "Not checked</span>": 1, "What passed": 1, "app: image 1 → 3": 1},
		"scan/csv":        {"\nnew,": 2, "\nbaselined,": 1, "\nwaived,": 1, "\nfixed,": 1, "\nskipped,": 1, "FAILED: " + totals: 1},
		"scan/asff":       {`"RecordState": "ACTIVE"`: 4, `"RecordState": "ARCHIVED"`: 2, "Some ECS checks did not run": 1},
		"status/table":    {"1/2": 1, "error revision-drift": 1, "1 service: 1 with an error": 1},
		"status/markdown": {"| web | prod | 4 | 5 | 2 | 1/2 | 3h | error revision-drift |": 1},
		"status/csv":      {",web:4,web:5,example.com/app:2,1,2,": 1, "1 check skipped: access denied": 1},
		"why/table":       {"Runs web:5 (app 2) in 1 of 2 tasks, deployed 3 hours ago.": 1, "(3 times since 11:00)": 1, "…/app:2": 1, "aws logs tail": 1},
	} {
		t.Run(name, func(t *testing.T) {
			command, format, _ := strings.Cut(name, "/")
			assertCounts(t, renderReport(t, formatsByCommand[command], format, newTestReport(""), Style{Width: 100, Version: "1.2.3"}), expectedCounts)
		})
	}
}

func TestFormats_IncludeProblems(t *testing.T) {
	for command, formats := range formatsByCommand {
		for _, format := range formats.Names() {
			audit := &result.Report{Problems: []string{"cannot read prod.tfstate"}}
			audit.Finalize(false)
			if output := renderReport(t, formats, format, audit, Style{Width: 100}); !strings.Contains(output, audit.Problems[0]) {
				t.Errorf("%s/%s omits the problem:\n%s", command, format, output)
			}
		}
	}
}

func TestFormats_EscapeUserText(t *testing.T) {
	const userText = "\x1b[2J\u202e\n::error::x ##[error]y <img src=x> @team [a](b) ;=1+1"
	forbiddenByFormat := map[string][]string{"html": {"<img"}, "junit": {"<img"}, "markdown": {"<img", "@team", "[a](b)"}, "csv": {";=1"}}
	for command, formats := range formatsByCommand {
		for _, format := range formats.Names() {
			t.Run(command+"/"+format, func(t *testing.T) {
				audit := newTestReport(userText)
				if format == "markdown" {
					audit.Findings[0].Snippet = "" // a code block needs no Markdown escapes
				}
				output := renderReport(t, formats, format, audit, Style{Width: 100, Verbose: true})
				for _, forbidden := range append(forbiddenByFormat[format], "\x1b", "\u202e", "##[") {
					assertCounts(t, output, map[string]int{forbidden: 0})
				}
				if regexp.MustCompile(`(?m)^\s*::error::`).MatchString(output) {
					t.Errorf("a line starts a workflow command:\n%s", output)
				}
				if err := parseDocument(format, output); err != nil {
					t.Error(err)
				}
			})
		}
	}
}

// parseDocument returns the syntax error of output, if format is machine-readable.
func parseDocument(format, output string) (err error) {
	switch format {
	case "json", "sarif", "gitlab", "asff":
		err = json.Unmarshal([]byte(output), new(any))
	case "junit":
		err = xml.Unmarshal([]byte(output), new(junitSuites))
	case "csv":
		_, err = csv.NewReader(strings.NewReader(output)).ReadAll()
	}
	return err
}

func TestTable_FitsWidth(t *testing.T) {
	for command, formats := range formatsByCommand {
		audit := newTestReport(strings.Repeat("-長い名前", 12))
		audit.Findings[0].Snippet = "" // snippets are never wrapped
		for line := range strings.SplitSeq(renderReport(t, formats, "table", audit, Style{Width: 90}), "\n") {
			if measureWidth(line) > 90 {
				t.Errorf("%s: line exceeds 90 columns: %s", command, line)
			}
		}
	}
}
