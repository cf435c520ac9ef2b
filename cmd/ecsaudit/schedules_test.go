package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ecsaudit/internal/awstest"
	"ecsaudit/internal/policy"
	"ecsaudit/scanner/result"
)

var scheduleActions = []string{"events:ListRules", "events:ListTargetsByRule", "scheduler:GetSchedule", "scheduler:ListSchedules"}

// expectedScheduleFindings are the findings for terraform.tfstate in the "schedules" fixture.
var expectedScheduleFindings = []string{
	"network-unreachable cut-off", "schedule-broken bare-family", "schedule-broken elsewhere", "schedule-broken untrusted", "schedule-broken wrong-pass",
}

// listFindingsByName returns the warnings and errors as sorted "RULE NAME" lines.
func (r commandResult) listFindingsByName() (lines []string) {
	r.t.Helper()
	for _, finding := range r.requireReport().Findings {
		if finding.Level > result.Note {
			lines = append(lines, finding.Rule+" "+finding.Name)
		}
	}
	slices.Sort(lines)
	return lines
}

func TestSchedules_SameFindingsFromStateSweepAndSnapshot(t *testing.T) {
	t.Parallel()
	for _, arguments := range [][]string{{"terraform.tfstate"}, {"terraform.tfstate", "--sweep"}, {"../empty.tfstate", "--sweep"}} {
		p := newProject(t, "schedules")
		writeFile(t, p.resolvePath("../empty.tfstate"), `{"version": 4, "terraform_version": "1.15.5", "resources": []}`)
		live := p.runScan(append(arguments, "--record", "snapshot.json")...).assertExitCode(1)
		assertEqualLines(t, live.listFindingsByName(), expectedScheduleFindings)
		// The rule on a non-default event bus is discovered only through an input.
		if actual := live.requireReport().Summary.ScheduledTasks; actual != 14 && (actual != 13 || arguments[0] == "terraform.tfstate") {
			t.Errorf("%v: %d scheduled tasks", arguments, actual)
		}
		outputs := collectAllOutputs(p, arguments...)
		outputs["snapshot"] = string(readFile(t, p.resolvePath("snapshot.json")))
		assertNoSecrets(t, outputs)
		assertEqualLines(t, p.runScan(append(arguments, "--snapshot", "snapshot.json")...).assertExitCode(1).listFindingsByName(), expectedScheduleFindings)
	}
}

func TestSchedules_DetectLiveChanges(t *testing.T) {
	t.Parallel()
	const nightly = `task-definition/nightly:1","containerDefinitions"`
	for expectedOutput, edit := range map[string][]string{
		"nightly will not start its task. It runs nightly:1, which is not in AWS": {nightly, `task-definition/nightly:7","containerDefinitions"`},
		"It runs the family by-family, which has no active revision":              {`"family":"by-family"`, `"family":"other"`},
		"Its cluster is shop, but it does not exist":                              {`"clusterName":"shop","status":"ACTIVE"`, `"clusterName":"shop","status":"INACTIVE"`},
		"Its role is hourly-runner, but it does not exist":                        {`"RoleName":"hourly-runner"`, `"RoleName":"other"`},
		"hourly never runs":                     {`"Name":"hourly"`, `"Name":"other"`},
		"on-order never runs":                   {`"EventBusName":"orders"`, `"EventBusName":"default"`},
		"off will not start its task":           {`"State":"DISABLED"`, `"State":"ENABLED"`},
		"untrusted is switched off":             {`"rate(1 hour)"`, `"at(2020-01-01T00:00:00)"`},
		"nightly runs kept:1, which differs fr": {`task-definition/nightly:1","TaskCount"`, `task-definition/kept:1","TaskCount"`},
	} {
		t.Run(expectedOutput, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "schedules")
			p.editFile("aws.json", edit...)
			p.startServer(p.loadFixture("aws.json"))
			p.runScan("terraform.tfstate").assertExitCode(1).assertOutputContains(expectedOutput)
		})
	}
}

func TestSchedules_FaultAddsNoFinding(t *testing.T) {
	t.Parallel()
	for _, action := range scheduleActions {
		for _, fault := range []awstest.Fault{awstest.Denied, awstest.Throttled, awstest.Unavailable, awstest.Truncated, awstest.Empty} {
			t.Run(action+" "+string(fault), func(t *testing.T) {
				t.Parallel()
				p := newProject(t, "schedules")
				p.env = append(p.env, maxTwoAttempts)
				p.server.InjectFaults(failAction(action, fault))
				output := p.runScan("terraform.tfstate", "--sweep").assertOutputContains(action)
				if report := output.requireReport(); report.Summary.Complete != (fault == awstest.Denied) {
					t.Errorf("the problems are %q", report.Problems)
				}
				for _, finding := range output.listFindingsByName() {
					if !slices.Contains(expectedScheduleFindings, finding) {
						t.Errorf("the fault added the finding %s", finding)
					}
				}
			})
		}
	}
}

func TestSchedules_CallCountsDependOnInput(t *testing.T) {
	t.Parallel()
	calls := func(dir string, arguments ...string) string {
		p := newProject(t, dir)
		p.runScan(append(arguments, "terraform.tfstate")...).requireReport()
		callCounts := p.server.TakeCallCounts()
		return fmt.Sprint(callCounts[scheduleActions[0]], callCounts[scheduleActions[1]], callCounts[scheduleActions[2]], callCounts[scheduleActions[3]])
	}
	assertEqualLines(t,
		[]string{calls("estate"), calls("estate", "--sweep"), calls("schedules"), calls("schedules", "--sweep"), calls("schedules", "--service", "hourly")},
		[]string{"0 0 0 0", "1 0 0 1", "2 11 3 0", "2 11 3 1", "0 0 1 0"})
}

func TestSchedules_RulesRunWithOtherRulesDisabled(t *testing.T) {
	t.Parallel()
	catalog, err := policy.LoadCatalog()
	requireNoError(t, err)
	var skipArguments []string
	for _, rule := range catalog.Rules() {
		if rule.Group != "Schedules" && rule.Pack == "" {
			skipArguments = append(skipArguments, "--skip-rule", rule.ID)
		}
	}
	assertEqualLines(t, newProject(t, "schedules").runScan(append(skipArguments, "terraform.tfstate")...).assertExitCode(1).listFindingsByName(), expectedScheduleFindings[1:])
	p := newProject(t, "launch")
	p.runScan(slices.Concat(planWithSourceArguments, skipArguments)...).assertExitCode(0)
	if calls := p.server.TakeCallCounts(); calls["iam:GetRole"]+calls["iam:GetAccountAuthorizationDetails"] > 0 {
		t.Errorf("with no scheduled task, it called %v", calls)
	}
}

func TestSchedules_AreSkippedForOlderSnapshot(t *testing.T) {
	t.Parallel()
	p := newProject(t, "schedules")
	p.runScan("terraform.tfstate", "--record", "snapshot.json").assertExitCode(1)
	p.editFile("snapshot.json", `"schedules"`, `"other"`)
	p.runScan("terraform.tfstate", "--snapshot", "snapshot.json").assertExitCode(0).assertOutputContains("record it again", `"rule": "schedule-broken"`)
}

func TestSchedules_RedactSensitiveValues(t *testing.T) {
	t.Parallel()
	p := newProject(t, "schedules")
	var marks []string
	for _, attribute := range []string{"rule", "name", "target_id", "role_arn", "event_bus_name", "group_name", "schedule_expression"} {
		marks = append(marks, `[{"type":"get_attr","value":"`+attribute+`"}]`)
	}
	marks = append(marks, `[{"type":"get_attr","value":"target"},{"type":"index","value":{"value":0,"type":"number"}},{"type":"get_attr","value":"role_arn"}]`)
	var lines []string
	for line := range strings.Lines(string(readFile(t, p.resolvePath("terraform.tfstate")))) {
		if strings.Contains(line, `"type":"aws_cloudwatch_event_`) || strings.Contains(line, `"type":"aws_scheduler_schedule"`) {
			line = strings.ReplaceAll(line, `"sensitive_attributes":[]`, `"sensitive_attributes":[`+strings.Join(marks, ",")+`]`)
		}
		lines = append(lines, line)
	}
	writeFile(t, p.resolvePath("terraform.tfstate"), strings.Join(lines, ""))
	for _, name := range []string{"terraform.tfstate", "aws.json"} {
		p.editFile(name, `"task"`, `"canary-id"`, "-runner", "-canary", `"orders"`, `"canary-bus"`, `"reports"`, `"canary-group"`, "rate(1 ", "canary(1 ", `"wrong-pass",`, `"canary-rule",`)
	}
	p.startServer(p.loadFixture("aws.json"))
	if findings := p.runScan("terraform.tfstate", "--record", "snapshot.json").assertExitCode(1).listFindings(); len(findings) != len(expectedScheduleFindings) {
		t.Errorf("got %q", findings)
	}
	outputs := collectAllOutputs(p, "terraform.tfstate")
	outputs["snapshot"] = string(readFile(t, p.resolvePath("snapshot.json")))
	assertNoSecrets(t, outputs)
}

func TestSchedules_AreReadFromPulumiExport(t *testing.T) {
	t.Parallel()
	const ecs, iam = "arn:aws:ecs:us-east-1:123456789012:", "arn:aws:iam::123456789012:role/"
	p := newProject(t, "schedules")
	writeFile(t, p.resolvePath("pulumi.json"), `{"version": 3, "deployment": {"resources": [
		{"urn": "urn:pulumi:a::b::aws:cloudwatch/eventTarget:EventTarget::t", "type": "aws:cloudwatch/eventTarget:EventTarget", "id": "wrong-pass-task", "outputs": {
			"rule": "wrong-pass", "targetId": "task", "arn": "`+ecs+`cluster/shop", "roleArn": "`+iam+`wrong-pass-runner",
			"ecsTarget": {"taskDefinitionArn": "`+ecs+`task-definition/wrong-pass:1"}}},
		{"urn": "urn:pulumi:a::b::aws:scheduler/schedule:Schedule::s", "type": "aws:scheduler/schedule:Schedule", "id": "reports/untrusted", "outputs": {
			"name": "untrusted", "groupName": "reports", "target": {"arn": "`+ecs+`cluster/shop", "roleArn": "`+iam+`untrusted-runner",
			"ecsParameters": {"taskDefinitionArn": "`+ecs+`task-definition/untrusted:1"}}}}]}}`)
	assertEqualLines(t, p.runScan("pulumi.json").assertExitCode(1).listFindingsByName(), []string{"schedule-broken untrusted", "schedule-broken wrong-pass"})
}

func TestCustomRule_ScheduledTaskRequiresKind(t *testing.T) {
	t.Parallel()
	p := newProject(t, "schedules")
	for name, kinds := range map[string]string{"plain": "", "jobs": "#   kinds: [scheduled_task]\n", "definitions": "#   kinds: [task_definition]\n"} {
		writeFile(t, p.resolvePath("policies/"+name+".rego"), "# METADATA\n# title: Seen\n# description: Seen.\n# custom:\n#   level: warning\n#   fix: None.\n"+kinds+
			"package ecsaudit.rules."+name+"\n\nfinding contains {\"message\": \"seen\"} if input.name == \"hourly\"\n")
	}
	assertEqualLines(t, p.runScan("terraform.tfstate", "--offline", "--policy", "policies").listFindingsByName(), []string{"definitions hourly", "jobs hourly"})
}

func TestSchedules_MayShareNameWithService(t *testing.T) {
	t.Parallel()
	p := newProject(t, "estate")
	baseline := p.runScan("terraform.tfstate", "--sweep").assertExitCode(1).listFindings()
	writeFile(t, p.resolvePath("jobs.tfstate"), `{"version": 4, "terraform_version": "1.15.5", "resources": [
		{"mode": "managed", "type": "aws_scheduler_schedule", "name": "job", "instances": [{"attributes": {"name": "by-hand", "target": [{
			"arn": "arn:aws:ecs:us-east-1:123456789012:cluster/shop", "ecs_parameters": [{"task_definition_arn": "job:1"}]}]}}]}]}`)
	combined := p.runScan("terraform.tfstate", "jobs.tfstate", "--sweep").assertExitCode(1).listFindings()
	assertEqualLines(t, slices.Sorted(slices.Values(combined)), slices.Sorted(slices.Values(append(baseline, "error schedule-broken aws_scheduler_schedule.job"))))
}
