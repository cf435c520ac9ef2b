package main

import (
	"slices"
	"strings"
	"testing"

	"ecsaudit/report"
)

// baseline-without-evidence.json is the first release's JSON report for the "shop" fixture.
func TestBaseline_WithoutEvidenceMatchesFindings(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	writeFile(t, p.resolvePath("old.json"), readFile(t, "testdata/baseline-without-evidence.json"))
	arguments := slices.Concat(demoArguments, []string{"--baseline", "old.json", "--fail-on", "note"})
	p.runCommand(arguments...).assertExitCode(0).assertOutputContains("nothing new")

	p.editFile("old.json", "to checkout on 20", "to checkout on 19", `"containers.app.image"`, `"cpu"`)
	p.runCommand(arguments...).assertExitCode(1).assertOutputContains("deployment-rolled-back", "revision-drift")
}

func TestBaseline_OfSameScanPasses(t *testing.T) {
	t.Parallel()
	for _, test := range []scenario{scenarios[0], scenarios[5]} {
		p, arguments := test.newProject(t), strings.Fields(test.arguments)
		writeFile(t, p.resolvePath("baseline.json"), p.runScan(arguments...).assertExitCode(1).stdout)
		p.runScan(append(arguments, "--baseline", "baseline.json", "--fail-on", "note")...).assertExitCode(0)
	}
}

func TestFormats_IncludeSnapshotTime(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	readAt := p.runScan(demoArguments[1:]...).requireReport().Run.ReadAt
	for _, format := range report.Formats.Names() {
		p.runCommand(append(demoArguments, "--format", format)...).assertOutputContains(readAt.Format("2006-01-02"), readAt.Format("15:04"))
	}
}

func TestWaiver_ExpiresByCurrentDateWithSnapshot(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.editFile("snapshot.json", `"read_at": 17`, `"read_at": 15`)
	writeFile(t, p.resolvePath(".ecsaudit.yml"), "version: 1\nwaivers: [{rule: revision-drift, service: web, reason: Known., owner: shop-team, expires: 2024-01-01}]")
	p.runCommand(demoArguments...).assertOutputContains("(owner: shop-team) expired on 2024-01-01")
}

func TestWaiver_AppliesToExpressServiceSkips(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	writeFile(t, p.resolvePath("state"), `{"version": 4, "terraform_version": "1.9.0", "serial": 1, "lineage": "a", "resources": [{"mode": "managed", "type": "aws_ecs_express_gateway_service", "name": "web",
		"provider": "provider[\"registry.terraform.io/hashicorp/aws\"]", "instances": [{"schema_version": 0, "attributes": {"service_arn": "arn:aws:ecs:us-east-1:123456789012:service/shop/web"}}]}]}`)
	waivers := "version: 1\nwaivers:\n"
	for _, skip := range p.runScan("state", "--offline", "--fail-on-skipped").assertExitCode(3).requireReport().Skipped {
		waivers += "  - {rule: " + skip.Rule + ", service: shop/web, input: state, reason: Not audited.}\n"
	}
	writeFile(t, p.resolvePath(".ecsaudit.yaml"), waivers)
	p.runScan("state", "--offline", "--fail-on-skipped").assertExitCode(0)
}

func TestDestroyPlan_SummaryCountsRemovedServices(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	writeFile(t, p.resolvePath("plan"), `{"format_version": "1.2", "planned_values": {}, "resource_changes": [{
		"address": "aws_ecs_service.web", "mode": "managed", "type": "aws_ecs_service", "name": "web",
		"change": {"actions": ["delete"], "before": {"id": "arn:aws:ecs:us-east-1:123456789012:service/shop/web", "name": "web"}}}]}`)
	p.runCommand("scan", "plan", "--offline").assertExitCode(0).assertOutputContains("PASSED: no errors or warnings; the plan removes 1 service")
}

func TestDeploymentFindings_IncludeStartTime(t *testing.T) {
	t.Parallel()
	rulesWithTime := map[string]bool{}
	for _, finding := range newProject(t, "estate").runScan("terraform.tfstate").assertExitCode(1).requireReport().Findings {
		if strings.HasPrefix(finding.Rule, "deployment-") {
			rulesWithTime[finding.Rule] = true
			if !strings.Contains(finding.Message, finding.OccurredAt.Format("2006-01-02 15:04 UTC")) {
				t.Errorf("%s occurred at %v, but its message is: %s", finding.Rule, finding.OccurredAt, finding.Message)
			}
		}
	}
	if len(rulesWithTime) < 3 {
		t.Errorf("only %v fired", rulesWithTime)
	}
}
