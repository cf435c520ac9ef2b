package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ecsaudit/internal/awstest"
	"ecsaudit/internal/fleettest"
	"ecsaudit/report"
	"ecsaudit/scanner/result"
)

const targetHealthAction = "elasticloadbalancing:DescribeTargetHealth"

func (r commandResult) findServiceFinding(rule, name string) result.Finding {
	r.t.Helper()
	findings := r.requireReport().Findings
	index := slices.IndexFunc(findings, func(f result.Finding) bool { return f.Rule == rule && f.Name == name })
	if index < 0 {
		r.t.Fatalf("no %s on %s in %q", rule, name, r.listFindings())
	}
	return findings[index]
}

// addTasks adds taskCount tasks of group to aws.json. fields is a list of additional JSON members.
func (p *project) addTasks(taskCount int, group, fields string) {
	p.t.Helper()
	const prefix = "arn:aws:ecs:us-east-1:123456789012:"
	var tasks strings.Builder
	for i := range taskCount {
		fmt.Fprintf(&tasks, `{"taskArn":"%stask/shop/added%d","clusterArn":"%[1]scluster/shop","group":%[3]q,%s},`, prefix, i, group, fields)
	}
	p.editFixture(`"tasks":[`, `"tasks":[`+tasks.String())
}

func formatTaskDefinitionMember(name string) string {
	return `"taskDefinitionArn":"arn:aws:ecs:us-east-1:123456789012:task-definition/` + name + `",`
}

func TestCause_AppearsInEveryFormatAndSnapshot(t *testing.T) {
	t.Parallel()
	p := newProject(t, "incidents")
	outputs := collectAllOutputs(p, "terraform.tfstate")
	for _, format := range report.Formats.Names() {
		if !strings.Contains(outputs[format], "killed for memory 5 times") {
			t.Errorf("%s lacks the cause", format)
		}
	}
	listCauses := func(arguments ...string) (lines []string) {
		for _, finding := range p.runScan(append(arguments, "terraform.tfstate")...).assertExitCode(1).requireReport().Findings {
			lines = append(lines, finding.Rule+" "+finding.Cause)
		}
		return lines
	}
	live := listCauses("--record", "snapshot")
	assertEqualLines(t, listCauses("--snapshot", "snapshot"), live)
}

func TestCause_InfersMissingImageOfUndeclaredRevision(t *testing.T) {
	t.Parallel()
	p := newProject(t, "estate")
	p.editFixture("rolled-back:1.5.0", "rolled-back:1.50.0")
	p.editFile("terraform.tfstate", "task-definition/rolled-back:2", "task-definition/rolled-back:7")
	p.runScan("terraform.tfstate", "--record", "snapshot").assertExitCode(1)
	finding := p.runScan("terraform.tfstate", "--snapshot", "snapshot").findServiceFinding("deployment-rolled-back", "rolled-back")
	if !strings.HasPrefix(finding.Cause, "It is likely that the image rolled-back:1.50.0 is not in ECR.") || !strings.HasPrefix(finding.Fix, "Push the image") {
		t.Errorf("got %+v", finding)
	}
}

func TestIncidentRules_AreSkippedForOlderSnapshot(t *testing.T) {
	t.Parallel()
	p := newProject(t, "incidents")
	p.runScan("terraform.tfstate", "--record", "snapshot")
	p.editFile("snapshot", `"stopped_tasks"`, `"a"`, `"impaired_tasks"`, `"b"`, `"target_health"`, `"c"`)
	output := p.runScan("terraform.tfstate", "--snapshot", "snapshot").assertFindingPresence(false, "tasks-crashing").assertFindingPresence(true, "deployment-rolled-back")
	for rule, name := range map[string]string{"tasks-crashing": "exits", "targets-unhealthy": "fails-checks"} {
		if !slices.ContainsFunc(output.requireReport().Skipped, func(skip result.Skip) bool { return skip.Rule == rule && skip.Name == name }) {
			t.Errorf("%s passes %s", rule, name)
		}
	}
}

func TestBaseline_MatchesWhenCauseChanges(t *testing.T) {
	t.Parallel()
	p := newProject(t, "incidents")
	before := p.runScan("terraform.tfstate").assertExitCode(1)
	writeFile(t, p.resolvePath("baseline.json"), before.stdout)
	p.addTasks(9, "service:exits", formatTaskDefinitionMember("exits:1")+`"desiredStatus":"STOPPED","stopCode":"TaskFailedToStart","stoppedReason":"Something new"`)
	after := p.runScan("terraform.tfstate", "--baseline", "baseline.json").assertExitCode(0).findServiceFinding("tasks-crashing", "exits")
	if !after.Baselined || !strings.Contains(after.Cause, "9 tasks could not start") {
		t.Errorf("got %+v", after)
	}
}

func TestCustomRule_CanSetCause(t *testing.T) {
	t.Parallel()
	p := newProject(t, "incidents")
	writeFile(t, p.resolvePath("rules/any.rego"), `# METADATA
# title: A task failed
# description: One is enough.
# custom: {level: warning, fix: Look.}
package ecsaudit.rules.any_failure

import data.ecsaudit.lib

finding contains {"message": "A task failed.", "cause": lib.failed_tasks[0].stop_code, "advice": "Ask us."}
`)
	if finding := p.runScan("terraform.tfstate", "--policy", "rules").findServiceFinding("any-failure", "exits"); finding.Cause != "EssentialContainerExited" || finding.Fix != "Ask us." {
		t.Errorf("got %+v", finding)
	}
}

func TestIncidentRules_HealthyFleetUsesClusterWideCalls(t *testing.T) {
	t.Parallel()
	p := newFleetProject(t, fleettest.New(12, 100))
	p.runScan("terraform.tfstate")
	if calls := p.server.TakeCallCounts(); calls["ecs:ListTasks"] != 2 || calls["ecs:DescribeTasks"] != 1 || calls[targetHealthAction] != 0 {
		t.Errorf("the calls are %v, expected one list of running tasks, one of stopped tasks and no target health", calls)
	}
}

func TestStoppedTasks_LargeListIsBoundedWithoutLosingFindings(t *testing.T) {
	t.Parallel()
	p := newProject(t, "incidents")
	expected := formatTranscript(p.runScan("terraform.tfstate").requireReport())
	p.addTasks(3000, "family:job", formatTaskDefinitionMember("job:1")+`"desiredStatus":"STOPPED"`)
	if actual := formatTranscript(p.runScan("terraform.tfstate").requireReport()); actual != expected {
		t.Errorf("got:\n%s", actual)
	}
	if lists := p.server.TakeCallCounts()["ecs:ListTasks"]; lists > 30 {
		t.Errorf("%d lists of tasks; all the jobs take 120", lists)
	}
}

func TestTasksCrashing_StoppedSidecarIsWarning(t *testing.T) {
	t.Parallel()
	for _, services := range []int{2, 12} { // tasks are listed per service for 2 services, and per cluster for 12
		fleet := fleettest.New(services, 1)
		p := newFleetProject(t, fleet)
		p.editFixture(`"containerDefinitions":[`, `"containerDefinitions":[{"name":"agent","image":"agent:1.0.0","essential":false},`)
		p.addTasks(1, "service:svc00000", formatTaskDefinitionMember("svc00000:2")+`"desiredStatus":"RUNNING","lastStatus":"RUNNING",`+
			`"containers":[{"name":"agent","lastStatus":"STOPPED","exitCode":2},{"name":"app","lastStatus":"RUNNING"}]`)
		output := p.runScan("terraform.tfstate").assertFindingPresence(false, "tasks-crashing aws_ecs_service.svc00001")
		if finding := output.findServiceFinding("tasks-crashing", "svc00000"); finding.Level != result.Warning || finding.Cause != "It exited with code 2." {
			t.Errorf("got %+v", finding)
		}
	}
}

func TestIncidentCalls_FaultIsReportedWithoutFalseFindings(t *testing.T) {
	t.Parallel()
	reference := newProject(t, "incidents").runScan("terraform.tfstate").listFindings()
	for action, rule := range map[string]string{"ecs:ListTasks": "tasks-crashing", "ecs:DescribeTasks": "tasks-crashing", targetHealthAction: "targets-unhealthy"} {
		for _, fault := range []awstest.Fault{awstest.Denied, awstest.Throttled, awstest.Unavailable, awstest.Truncated} {
			t.Run(action+" "+string(fault), func(t *testing.T) {
				t.Parallel()
				p := newProject(t, "incidents")
				p.env = append(p.env, maxTwoAttempts)
				p.server.InjectFaults(failAction(action, fault))
				output := p.runScan("terraform.tfstate", "--skip-rule", "image-stale,image-missing,plan-reverts-deployment,mutable-image-tag")
				if fault == awstest.Denied {
					output.assertExitCode(1).assertOutputContains("some checks were skipped: AWS denied", action)
				} else {
					output.assertExitCode(3).assertOutputContains(action)
				}
				if !slices.ContainsFunc(output.requireReport().Skipped, func(skip result.Skip) bool { return skip.Rule == rule }) {
					t.Errorf("%s is not skipped", rule)
				}
				for _, finding := range output.assertFindingPresence(true, "deployment-rolled-back").listFindings() {
					if !slices.Contains(reference, finding) && !strings.HasSuffix(finding, ".fails_checks") { // that service gets a less specific finding
						t.Errorf("the fault added the finding %s", finding)
					}
				}
			})
		}
	}
}

func TestIncidentText_RedactsSecrets(t *testing.T) {
	t.Parallel()
	p := newProject(t, "incidents")
	p.editFixture(
		// Only the failed revision has this secret.
		`task-definition/why-stopped:2","containerDefinitions":[{`, `task-definition/why-stopped:2","containerDefinitions":[{"entryPoint":["canary-of-two"],`,
		"json key password", "json key password canary-of-two",
		`fails-checks:1","containerDefinitions":[{`, `fails-checks:1","containerDefinitions":[{"entryPoint":["canary-in-health"],`,
		"codes: [404]", "codes: [404] canary-in-health")
	p.editFile("terraform.tfstate", "task-definition/why-stopped:2", "task-definition/why-stopped:1", `"revision":2`, `"revision":1`,
		"task-definition/fails-checks:1", "task-definition/fails-checks:7")
	p.addTasks(1, "service:exits", formatTaskDefinitionMember("deleted:1")+`"desiredStatus":"STOPPED","stopCode":"TaskFailedToStart","stoppedReason":"canary-unknown"`)
	outputs := collectAllOutputs(p, "terraform.tfstate", "--record", "out/snapshot")
	assertNoSecrets(t, outputs)
	for _, name := range []string{"json", "input", "snapshot"} {
		if !strings.Contains(outputs[name], "json key password (withheld)") || !strings.Contains(outputs[name], "[404] (withheld)") {
			t.Errorf("%s lacks the redacted text", name)
		}
	}
}

func TestCause_RedactsSensitiveValues(t *testing.T) {
	t.Parallel()
	p := newProject(t, "incidents")
	for _, file := range []string{"terraform.tfstate", "aws.json"} {
		p.editFile(file, ":1.5.0", ":canary", "secret:shop/why-inferred", "secret:canary/why-inferred", "targetgroup/fails-checks", "targetgroup/canary")
	}
	p.editFixture(`"shop/why-inferred"`, `"canary/why-inferred"`, `"1.5.0"`, `"canary"`, "json key password", "json key password in canary")
	p.markSensitive("terraform.tfstate", "container_definitions", "load_balancer", "desired_count")
	outputs := collectAllOutputs(p, "terraform.tfstate", "--record", "out/snapshot")
	assertNoSecrets(t, outputs)
	if !strings.Contains(outputs["json"], "It is likely that") {
		t.Error("redaction removed the cause")
	}
}

func TestTargetHealth_ReadUnlessEventsRuleOutFailure(t *testing.T) {
	t.Parallel()
	const unhealthy = `"Health":[{"TargetHealth":{"State":"unhealthy","Reason":"Target.Timeout"}}],"TargetGroupArn"`
	for name, edits := range map[string][]string{
		"long grace period": {`"desiredCount":2,`, `"desiredCount":2,"healthCheckGracePeriodSeconds":86400,`},
		"no events":         {`"events":`, `"ignored":`},
		"classic load balancer": {
			`"events":`, `"ignored":`, `"targetGroupArn":`, `"loadBalancerName":"edge","ignoredArn":`,
			`"services":[`, `"classicLoadBalancers":[{"LoadBalancerName":"edge","InstanceStates":[{"State":"OutOfService",` +
				`"Description":"Instance has failed at least the UnhealthyThreshold number of health checks consecutively."}]}],"services":[`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newFleetProject(t, fleettest.New(1, 100))
			p.editFixture(append(edits, `"TargetGroupArn"`, unhealthy)...)
			if finding := p.runScan("terraform.tfstate").findServiceFinding("targets-unhealthy", "svc00000"); finding.Level != result.Error {
				t.Errorf("finding = %+v, expected an error", finding)
			}
		})
	}
}

func TestTargetHealth_SnapshotWithoutItIsSkippedDuringGracePeriod(t *testing.T) {
	t.Parallel()
	p := newFleetProject(t, fleettest.New(1, 100))
	p.runScan("terraform.tfstate", "--record", "snapshot")
	p.editFile("snapshot", `"desired_count": 2,`, `"desired_count": 2, "grace_period": 86400,`)
	skips := p.runScan("terraform.tfstate", "--snapshot", "snapshot").requireReport().Skipped
	if !slices.ContainsFunc(skips, func(skip result.Skip) bool { return skip.Rule == "targets-unhealthy" }) {
		t.Errorf("skips = %+v, expected targets-unhealthy", skips)
	}
}
