package main

import (
	"fmt"
	"strings"
	"testing"
)

const twoFloatingTagsHCL = `variable "tag" {}
locals {
  log_image = "log:latest" #1
}
resource "aws_ecs_task_definition" "web" {
  container_definitions = jsonencode([{ #2
    name  = "app" #3
    image = "app:${var.tag}" #4
    }, {
    name  = "log"
    image = local.log_image
  }])
}
`

func newFloatingTagsProject(t *testing.T) *project {
	t.Helper()
	p := newProject(t, "")
	writeFile(t, p.resolvePath("main.tf"), twoFloatingTagsHCL)
	writeFile(t, p.resolvePath("terraform.tfvars"), "tag = \"latest\" #5\n")
	writeFile(t, p.resolvePath("terraform.tfstate"), fmt.Sprintf(`{"version": 4, "serial": 1, "lineage": "a", "resources": [{"mode": "managed",
		"type": "aws_ecs_task_definition", "name": "web", "instances": [{"attributes": {"family": "web", "revision": 1,
		"arn": "arn:aws:ecs:us-east-1:123456789012:task-definition/web:1", "container_definitions": %q}}]}]}`,
		`[{"name": "app", "image": "app:latest"}, {"name": "log", "image": "log:latest"}]`))
	return p
}

func formatFloatingTagLocations(r commandResult) string {
	var locations []string
	for _, finding := range r.filterFindings("mutable-image-tag") {
		locations = append(locations, fmt.Sprintf("%s:%d", finding.Location.File, finding.Location.Line))
	}
	return strings.Join(locations, " ")
}

func TestInlineWaiver_AppliesInContainerAndAtValue(t *testing.T) {
	t.Parallel()
	const log, app = "main.tf:3", "terraform.tfvars:1"
	for mark, remainingLocation := range map[string]string{"#1": app, "#2": log, "#3": log, "#4": log, "#5": log} {
		p, file := newFloatingTagsProject(t), "main.tf"
		if mark == "#5" {
			file = "terraform.tfvars"
		}
		p.editFile(file, mark, "# ecsaudit:ignore mutable-image-tag On purpose.")
		if actual := formatFloatingTagLocations(p.runScan("terraform.tfstate", "--offline")); actual != remainingLocation {
			t.Errorf("with a waiver at %s, the findings are at %q, expected %q", mark, actual, remainingLocation)
		}
		if actual := p.runScan("terraform.tfstate", "--offline", "--no-waivers").filterFindings("mutable-image-tag"); len(actual) != 2 {
			t.Errorf("--no-waivers leaves %d findings", len(actual))
		}
	}
}

func TestFinding_HasBlockAsRelatedLocation(t *testing.T) {
	t.Parallel()
	p := newFloatingTagsProject(t)
	if block := p.runScan("terraform.tfstate", "--offline").filterFindings("mutable-image-tag")[0].Block; block.File != "main.tf" || block.Line != 5 {
		t.Errorf("the block is at %v", block)
	}
	p.runCommand("scan", "terraform.tfstate", "--offline", "--format", "sarif").assertOutputContains(`"relatedLocations"`, `"startLine": 5`, "aws_ecs_task_definition.web is declared here.")
}

func TestSARIFFix_TargetsValueDefinition(t *testing.T) {
	t.Parallel()
	p := newProject(t, "refused")
	p.editFile("src/main.tf", "percent = 150", "percent = local.most")
	writeFile(t, p.resolvePath("src/locals.tf"), "locals {\n  most = 150\n}\n")
	p.applyFixes(t, p.runCommand("scan", "plan.json", "--source", "src", "--offline", "--format", "sarif").stdout)
	if actual := string(readFile(t, p.resolvePath("src/locals.tf"))); !strings.Contains(actual, "most = 200\n") {
		t.Errorf("the fix left %q", actual)
	}
}
