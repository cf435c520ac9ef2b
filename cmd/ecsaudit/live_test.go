package main

import (
	"slices"
	"strings"
	"testing"

	"ecsaudit/internal/awstest"
	"ecsaudit/internal/fleettest"
)

// assertFindingPresence checks that a line of listFindings contains text if expected is true, and that none does otherwise.
func (r commandResult) assertFindingPresence(expected bool, text string) commandResult {
	r.t.Helper()
	if findings := r.listFindings(); slices.ContainsFunc(findings, func(line string) bool { return strings.Contains(line, text) }) != expected {
		r.t.Errorf("a finding %q: expected %t, got\n%s", text, expected, strings.Join(findings, "\n"))
	}
	return r
}

func (p *project) editFixture(replacements ...string) {
	p.t.Helper()
	p.editFile("aws.json", replacements...)
	p.startServer(p.loadFixture("aws.json"))
}

func TestServiceRevision_ReadOnlyToConfirmTaskDigest(t *testing.T) {
	t.Parallel()
	p := newFleetProject(t, fleettest.New(12, 100))
	const taskDigest = `"imageDigest":"sha256:0000000000000000000000000000000000000000000000000000000000000002","name":"app"`
	p.editFixture(taskDigest, `"imageDigest":"sha256:gone","name":"app"`)
	p.runScan("terraform.tfstate").assertFindingPresence(false, "image-")
	if calls := p.server.TakeCallCounts(); calls["ecs:DescribeServiceRevisions"] != 1 || calls["ecs:ListTasks"] != 2 {
		t.Errorf("the calls are %v", calls)
	}
	p.editFixture(`"containerName":"app","imageDigest":"sha256:0000000000000000000000000000000000000000000000000000000000000002"`, `"containerName":"app","imageDigest":"sha256:gone"`)
	p.runScan("terraform.tfstate").assertFindingPresence(true, "error image-missing aws_ecs_service.svc00000")
}

func TestImageMissing_UsesTagBeforeDigestPinning(t *testing.T) {
	t.Parallel()
	p := newFleetProject(t, fleettest.New(1, 1))
	p.editFixture(`"containerName":"app","imageDigest":"sha256:0`, `"containerName":"app","imageDigest":"sha256:9`)
	p.runScan("terraform.tfstate").assertFindingPresence(true, "image-missing")
	p.editFixture(`"createdAt":1798752600`, `"createdAt":1000000000`)
	p.runScan("terraform.tfstate").assertFindingPresence(false, "image-")
}

func TestImageMissing_CrossAccountRegistryWithDeniedCacheRules(t *testing.T) {
	t.Parallel()
	for repository, missing := range map[string]bool{"svc00000": true, "docker-hub/svc00000": false} {
		p := newFleetProject(t, fleettest.New(1, 1))
		central := []string{fleettest.Registry + "/svc00000", "222222222222.dkr.ecr.us-east-1.amazonaws.com/" + repository}
		p.editFile("terraform.tfstate", central...)
		p.editFixture(append(central, `"repositoryName":"svc00000"`, `"registryId":"222222222222","repositoryName":"`+repository+`"`, `"images":[`, `"others":[`)...)
		if report := p.runScan("terraform.tfstate").assertFindingPresence(missing, "error image-missing").requireReport(); !report.Summary.Complete {
			t.Errorf("incomplete: %q", report.Problems)
		}
	}
}

func TestDeploymentFailed_IncludesRollbackFailureReason(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.editFixture(`"status":"ROLLBACK_SUCCESSFUL"`, `"status":"ROLLBACK_FAILED"`, `"rollback":{`, `"statusReason":"No rollback candidate was found","rollback":{`)
	p.runScan().assertFindingPresence(true, "error deployment-failed").assertOutputContains("No rollback candidate was found")
}

func TestSweep_WithRolesIncludesCallerAccount(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.startServer(p.loadFixture("aws.json"), &awstest.AccountFixture{Account: "222222222222", Region: "us-east-1", PageSize: 10})
	role := []string{"--sweep", "--role-arn", "arn:aws:iam::222222222222:role/audit"}
	p.runScan(append(role, "--record", "swept")...).assertFindingPresence(true, "service-unmanaged arn:aws:ecs:us-east-1:123456789012:service/shop/web")

	p.runScan(append(role, "--snapshot", "swept")...).assertExitCode(1)
	p.runScan("--sweep", "--snapshot", "swept", "--region", "us-east-1,eu-west-1").assertExitCode(3).assertOutputContains("holds no sweep of eu-west-1")
	p.runScan("--sweep", "--snapshot", "swept", "--role-arn", "arn:aws:iam::333333333333:role/audit").assertExitCode(3).assertOutputContains("holds no sweep of account 333333333333")
}

func TestCustomRule_ReceivesEveryFactOrSkip(t *testing.T) {
	t.Parallel()
	for rule, field := range map[string]string{
		"lifecycle": "container.image.ecr.lifecycle.rules", "repositories": "container.image.ecr.mutability.setting",
		"registration": "input.running.definition.registered_at", "autoscaling": "is_boolean(input.autoscaled)", "tags": "input.running.definition.tags",
	} {
		t.Run(rule, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "shop")
			writeFile(t, p.resolvePath("own/rule.rego"), "# METADATA\n# title: t\n# description: d\n# custom: {level: error, fix: f, needs: ["+rule+"]}\n"+
				"package ecsaudit.rules.seen\n\nimport data.ecsaudit.lib\n\n"+
				"finding contains {\"message\": \"seen\"} if {\n\tsome container in lib.containers\n\tcontainer.name\n\t"+field+"\n}\n")
			if seen := strings.Count(strings.Join(p.runScan("--policy", "own").listFindings(), "\n"), "error seen"); seen != 5 {
				t.Errorf("the rule saw the fact for %d of 5 services", seen)
			}
			if skips := strings.Count(p.runScan("--policy", "own", "--offline").stdout, `"rule": "seen"`); skips < 5 {
				t.Errorf("offline, the rule has %d skips for 5 services", skips)
			}
		})
	}
}
