package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ecsaudit/internal/fleettest"
	"ecsaudit/scanner/result"
)

// These tests apply a finding's fix literally, and then scan again.

var stateWithSourceArguments = []string{"terraform.tfstate", "--source", "src"}

func (r commandResult) findFinding(rule string) result.Finding {
	r.t.Helper()
	findings := r.requireReport().Findings
	index := slices.IndexFunc(findings, func(finding result.Finding) bool { return finding.Rule == rule })
	if index < 0 {
		r.t.Fatalf("no finding of %s in %q", rule, r.listFindings())
	}
	return findings[index]
}

func (r commandResult) assertFix(rule, fixSubstring, snippet string) commandResult {
	r.t.Helper()
	if finding := r.findFinding(rule); !strings.Contains(finding.Fix, fixSubstring) || finding.Snippet != snippet {
		r.t.Errorf("%s has the fix %q and snippet %q, expected %q with %q", rule, finding.Fix, finding.Snippet, fixSubstring, snippet)
	}
	return r
}

// registerSecondRevision edits the state as an apply does after a change to the task definition.
func (p *project) registerSecondRevision() {
	p.t.Helper()
	p.editFile("terraform.tfstate", `"arn":"arn:aws:ecs:us-east-1:123456789012:task-definition/svc00000:1"`,
		`"arn":"arn:aws:ecs:us-east-1:123456789012:task-definition/svc00000:2"`, `"revision":1`, `"revision":2`)
}

func (p *project) switchRunningRevision(from, to int) {
	p.t.Helper()
	for _, template := range []string{
		`"taskDefinition":"arn:aws:ecs:us-east-1:123456789012:task-definition/svc00000:%d"`,
		`"containerName":"app","imageDigest":"sha256:%064d"`, `"imageDigest":"sha256:%064d","name":"app"`,
	} {
		p.editFixture(fmt.Sprintf(template, from), fmt.Sprintf(template, to))
	}
}

func formatUpdateServiceCommand(arguments string) string {
	return "aws ecs update-service --cluster shop --service svc00000 " + arguments + " --region us-east-1"
}

func TestRevisionDrift_FixResolvesAfterApply(t *testing.T) {
	t.Parallel()
	p := newFleetProject(t, fleettest.New(1, 1))
	p.runScan(stateWithSourceArguments...).assertFix("revision-drift", "copy the running values into the code, then apply", "")
	p.editFile("src/services000.tf", ":1.4.0", ":1.5.0")
	p.runScan(stateWithSourceArguments...).assertFindingPresence(true, "revision-drift")
	p.editFile("terraform.tfstate", ":1.4.0", ":1.5.0")
	p.registerSecondRevision()
	assertEqualLines(t, p.runScan(stateWithSourceArguments...).listFindings(), nil)
}

func TestServiceDrift_FixResolvesAfterApply(t *testing.T) {
	t.Parallel()
	fleet := fleettest.New(1, 1)
	fleet.Services[0].Deployed = nil
	p := newFleetProject(t, fleet)
	p.editFixture(`"desiredCount":2`, `"desiredCount":4`, `"runningCount":2`, `"runningCount":4`)
	p.runScan(stateWithSourceArguments...).assertFix("service-drift", "copy the running values into the code, then apply", "")
	p.editFile("src/services000.tf", "desired_count   = 2", "desired_count   = 4")
	p.runScan(stateWithSourceArguments...).assertFindingPresence(true, "service-drift")
	p.editFile("terraform.tfstate", `"desired_count":2`, `"desired_count":4`)
	assertEqualLines(t, p.runScan(stateWithSourceArguments...).listFindings(), nil)
}

func TestMutableImageTag_FixResolvesForDelegatedService(t *testing.T) {
	t.Parallel()
	fleet := fleettest.New(1, 1)
	fleet.Services[0].Declared, fleet.Services[0].IgnoresTaskDefinition = fleettest.NewContainer("svc00000", "latest"), true
	p := newFleetProject(t, fleet)
	p.switchRunningRevision(2, 1)
	p.runScan(stateWithSourceArguments...).assertFix("mutable-image-tag", "Apply, then deploy the new revision", formatUpdateServiceCommand("--task-definition svc00000"))

	p.editFile("src/services000.tf", ":latest", ":1.5.0")
	p.editFile("terraform.tfstate", ":latest", ":1.5.0")
	p.registerSecondRevision()
	p.runScan(stateWithSourceArguments...).
		assertFix("mutable-image-tag", "Deploy the declared revision", formatUpdateServiceCommand("--task-definition svc00000:2")).
		assertFix("task-definition-change-ignored", "Deploy the declared revision", formatUpdateServiceCommand("--task-definition svc00000:2"))

	p.switchRunningRevision(1, 2)
	writeFile(t, p.resolvePath(".ecsaudit.yaml"), p.runScan(stateWithSourceArguments...).findFinding("task-definition-ignored").Snippet)
	assertEqualLines(t, p.runScan(stateWithSourceArguments...).listFindings(), nil)
}

func TestTaskDefinitionChangeIgnored_FixDoesNotRevertRelease(t *testing.T) {
	t.Parallel()
	fleet := fleettest.New(1, 1)
	fleet.Services[0].IgnoresTaskDefinition = true
	p := newFleetProject(t, fleet)
	p.switchRunningRevision(2, 1)
	p.editFile("terraform.tfstate", ":1.4.0", ":1.3.0")
	p.registerSecondRevision()
	p.runScan(stateWithSourceArguments...).assertFix("task-definition-change-ignored", "Put the image that you want in the code", formatUpdateServiceCommand("--task-definition svc00000"))
}

func TestCIOwnsSnippet_MatchesOnlyItsService(t *testing.T) {
	t.Parallel()
	fleet := fleettest.New(2, 1)
	for i := range fleet.Services {
		service := &fleet.Services[i]
		service.IgnoresTaskDefinition, service.Deployed["user"] = true, "1000"
	}
	p := newFleetProject(t, fleet)
	writeFile(t, p.resolvePath(".ecsaudit.yaml"), p.runScan(stateWithSourceArguments...).findFinding("revision-drift").Snippet)
	after := p.runScan(stateWithSourceArguments...).assertFindingPresence(false, "svc00000").assertFindingPresence(true, "revision-drift aws_ecs_service.svc00001")
	assertEqualLines(t, after.requireReport().Notices, nil)

	_, example, _ := strings.Cut(p.runCommand("explain", "task-definition-ignored").stdout, "After:\n")
	example, _, _ = strings.Cut(example, "\n\n")
	writeFile(t, p.resolvePath(".ecsaudit.yaml"), strings.Replace(example, "shop/web", "shop/svc00001", 1))
	p.runScan(stateWithSourceArguments...).assertFindingPresence(false, "task-definition-ignored aws_ecs_service.svc00001").assertFindingPresence(true, "task-definition-ignored")
}

func TestAWSCommandSnippet_IncludesClusterServiceAndRegion(t *testing.T) {
	t.Parallel()
	var rules []string
	for _, finding := range newProject(t, "estate").runScan(stateWithSourceArguments...).requireReport().Findings {
		if !strings.HasPrefix(finding.Snippet, "aws ") {
			continue
		}
		rules = append(rules, finding.Rule)
		command := strings.Replace(finding.Snippet, "--services", "--service", 1)
		if !strings.Contains(command, "--cluster "+finding.Cluster+" --service "+finding.Name+" ") || !strings.HasSuffix(command, "--region "+finding.Region) {
			t.Errorf("%s on %s: %s", finding.Rule, finding.Name, finding.Snippet)
		}
	}
	if !slices.Contains(rules, "image-stale") || !slices.Contains(rules, "image-missing") {
		t.Errorf("only %q have a command", rules)
	}
}

func TestReport_OmitsSourceHintWhenHCLIsRead(t *testing.T) {
	t.Parallel()
	for dir, input := range map[string]string{"estate": "terraform.tfstate", "first-apply": "plan.json", "pull-request": "plan.json"} {
		if report := newProject(t, dir).runScan(input, "--source", "src").stdout; strings.Contains(report, "--source") {
			t.Errorf("%s: %.200s", dir, report[strings.Index(report, "--source")-100:])
		}
	}
}

func TestMutableImageTag_MessageIncludesNonECRRegistry(t *testing.T) {
	t.Parallel()
	fleet := fleettest.New(1, 1)
	fleet.Services[0].Declared["image"] = "quay.io/prometheus/node-exporter:latest"
	if message := newFleetProject(t, fleet).runScan(stateWithSourceArguments...).findFinding("mutable-image-tag").Message; !strings.Contains(message, " quay.io/prometheus/") {
		t.Error(message)
	}
}
