package main

import (
	"encoding/json/v2"
	"fmt"
	"strings"
	"testing"
)

func TestSharedTaskRole_ResolvesReferencesToNewRole(t *testing.T) {
	t.Parallel()
	for taskRole, expected := range map[string]string{"aws_iam_role.a.arn": "finding", "aws_iam_role.b.arn": "", "uuid()": "skip"} {
		p := newProject(t, "")
		p.writePlan(newChange("aws_iam_role.a", "create", nil, object{}, "arn"), newChange("aws_iam_role.b", "create", nil, object{}, "arn"),
			newChange(webDefinition, "create", nil, newPlannedDefinition("app:1.0.0"), "task_role_arn", "execution_role_arn"))
		writeFile(t, p.resolvePath("main.tf"), fmt.Sprintf(`
			resource "aws_iam_role" "a" {}
			resource "aws_iam_role" "b" {}
			resource "aws_ecs_task_definition" "web" {
				execution_role_arn = try(aws_iam_role.a.arn, null)
				task_role_arn      = %s
			}`, taskRole))
		report, actual := p.runScan("plan.json", "--offline", "--pack", "security").requireReport(), ""
		for _, finding := range report.Findings {
			if finding.Rule == "shared-task-role" {
				actual += "finding"
			}
		}
		for _, skip := range report.Skipped {
			if skip.Rule == "shared-task-role" {
				actual += "skip"
			}
		}
		if actual != expected {
			t.Errorf("%s has the result %q, expected %q", taskRole, actual, expected)
		}
	}
}

func TestTaskDefinitionInactive_PlanDeregistersDeployedRevision(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.writePlan(newChange(webDefinition, "delete create", newRegisteredDefinition("app:1.0.0"), newPlannedDefinition("app:2.0.0")),
		newChange(webService, "create", nil, newServiceAttributes(1), "id"))
	p.runScan("plan.json", "--offline").assertExitCode(1).assertOutputContains("the change to " + webDefinition + " deregisters that revision")
}

func TestStaleStateCopy_AddsNoFinding(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	var state object
	requireNoError(t, json.Unmarshal(readFile(t, p.resolvePath("terraform.tfstate")), &state))
	emptied, err := json.Marshal(mergeAttributes(state, "serial", 1_000_000, "resources", []object{}))
	requireNoError(t, err)
	writeFile(t, p.resolvePath("newer.tfstate"), emptied)
	output := p.runScan("terraform.tfstate", "newer.tfstate").assertOutputContains("only an old copy of its state holds it")
	for _, line := range output.listFindings() { // findings about the live service remain
		if rule := strings.Fields(line)[1]; strings.HasSuffix(rule, "-drift") || strings.HasPrefix(rule, "service-m") || strings.HasSuffix(rule, "-ignored") {
			t.Error(line)
		}
	}
}
