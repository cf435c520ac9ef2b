package main

import (
	"strings"
	"testing"

	"ecsaudit/internal/awstest"
	"ecsaudit/internal/fleettest"
)

// newMarkableFleetProject returns a fleet project whose state has the empty sensitive_attributes that markSensitive replaces.
func newMarkableFleetProject(t *testing.T, fleet *fleettest.Fleet) *project {
	t.Helper()
	p := newFleetProject(t, fleet)
	p.editFile("terraform.tfstate", `"sensitive_attributes":`, `"sensitive_attributes":[],"unused":`)
	return p
}

func (p *project) assertSnapshotOmits(texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		if strings.Contains(string(readFile(p.t, p.resolvePath("snapshot"))), text) {
			p.t.Errorf("the snapshot shows %s", text)
		}
	}
}

func TestSnapshot_OmitsUnreadableSensitiveImage(t *testing.T) {
	t.Parallel()
	p := newMarkableFleetProject(t, fleettest.New(1, 1))
	const foreign = "999999999999"
	p.editFile("terraform.tfstate", "123456789012.dkr", foreign+".dkr")
	p.editFixture("123456789012.dkr", foreign+".dkr")
	p.server.InjectFaults(func(permission string, _ int) awstest.Fault {
		if strings.HasPrefix(permission, "ecr:") {
			return awstest.Denied
		}
		return awstest.None
	})
	p.markSensitive("terraform.tfstate", "container_definitions")
	if p.runScan("terraform.tfstate", "--record", "snapshot").assertOutputContains("the account of a sensitive image"); strings.Contains(p.runCommand("input", "terraform.tfstate").stdout, foreign) {
		t.Error("the documents show the registry's account")
	}
	p.assertSnapshotOmits(foreign)
}

func TestAWSMessages_RedactSensitiveSettings(t *testing.T) {
	t.Parallel()
	const parameter = "arn:aws:ssm:us-east-1:123456789012:parameter/canary"
	fleet := fleettest.New(1, 1)
	fleet.Services[0].Deployed["secrets"] = []object{{"name": "TOKEN", "valueFrom": parameter}}
	p := newMarkableFleetProject(t, fleet)
	p.markSensitive("terraform.tfstate", "container_definitions", "desired_count", "load_balancer", "network_configuration")
	p.editFixture(`"rolloutState":"COMPLETED"`, `"rolloutState":"FAILED","rolloutStateReason":"`+
		"48151 tasks in subnet-48151 (port 48151) (target-group canary) lack "+parameter+" and "+fleettest.Registry+`/svc00000@sha256:48151"`)
	const expected = "(withheld) tasks in (withheld) (port (withheld)) (target-group (withheld)) lack (withheld) and (withheld)@(withheld)"
	outputs := collectAllOutputs(p, "terraform.tfstate", "--record", "out/snapshot")
	assertNoSecrets(t, outputs)
	for _, name := range []string{"json", "input", "snapshot"} {
		if !strings.Contains(outputs[name], expected) {
			t.Errorf("%s lacks the redacted text", name)
		}
	}
}

func TestSnapshot_RedactsDrainingService(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.editFixture(`"status":"ACTIVE"`, `"status":"DRAINING"`, `"runningCount":2`, `"runningCount":62342`)
	p.markSensitive("terraform.tfstate", "desired_count", "network_configuration")
	p.runScan("--record", "snapshot").assertFindingPresence(true, "service-missing")
	p.assertSnapshotOmits(": 62342", "subnet-")
}

func TestSnapshot_RedactsFamilyCopiedByCI(t *testing.T) {
	t.Parallel()
	p := newMarkableFleetProject(t, fleettest.New(1, 1))
	p.editFixture("task-definition/svc00000", "task-definition/copy", `"family":"svc00000"`, `"family":"copy"`)
	p.markSensitive("terraform.tfstate", "container_definitions")
	p.runScan("terraform.tfstate", "--record", "snapshot").assertFindingPresence(true, "revision-drift")
	p.assertSnapshotOmits(fleettest.Registry, "sha256:")
}

func TestSnapshot_DoesNotMatchOtherWorkspace(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.markSensitive("terraform.tfstate", "cluster")
	writeFile(t, p.resolvePath("other"), readFile(t, p.resolvePath("terraform.tfstate")))
	p.editFile("other", "/shop", "/other", `"lineage": "`, `"lineage": "other`)
	expected := p.runScan("terraform.tfstate", "--record", "snapshot").listFindings()
	assertEqualLines(t, p.runScan("terraform.tfstate", "--snapshot", "snapshot").listFindings(), expected)
	p.runScan("other", "--snapshot", "snapshot").assertExitCode(3)
}

func TestSnapshot_OmittedRunningCountIsZero(t *testing.T) {
	t.Parallel()
	p := newProject(t, "estate")
	p.runScan("terraform.tfstate", "--record", "snapshot").assertFindingPresence(true, "service-down")
	p.editFile("snapshot", `"running_count": 0`, `"left_out": 0`)
	p.runScan("terraform.tfstate", "--snapshot", "snapshot").assertFindingPresence(true, "service-down")
}

func TestSnapshot_EmptyServiceEntryIsSkip(t *testing.T) {
	t.Parallel()
	p := newFleetProject(t, fleettest.New(1, 1))
	writeFile(t, p.resolvePath("snapshot"), `{"snapshot_version":1,"read_at":1,"services":{"123456789012/us-east-1/shop/svc00000":{}}}`)
	p.runScan("terraform.tfstate", "--snapshot", "snapshot").assertExitCode(0).assertOutputContains("the snapshot does not hold this data")
}
