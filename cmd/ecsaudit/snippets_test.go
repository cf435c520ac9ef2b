package main

import (
	"strings"
	"testing"

	"ecsaudit/report"
)

const snippetRule = `# METADATA
# title: t
# description: d
# custom:
#   level: error
#   fix: f
#   example: {before: cpu = 1, after: cpu = 2}
package ecsaudit.rules.pasting

import data.ecsaudit.lib

finding contains {"message": "m", "paste": lib.update_service(["--desired-count", "2"])} if input.resource == "aws_ecs_service.mailer"
`

func TestSnippet_AppearsInEveryFormat(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.env = append(p.env, "COLUMNS=40")
	writeFile(t, p.resolvePath("own/rule.rego"), snippetRule)
	outputs := collectAllOutputs(p, "--policy", "own")
	for _, format := range report.Formats.Names() {
		if !strings.Contains(outputs[format], "aws ecs update-service --cluster shop --service mailer --desired-count 2 --region us-east-1") {
			t.Errorf("%s lacks the whole command:\n%s", format, outputs[format])
		}
	}
	p.runCommand("explain", "pasting", "--policy", "own").assertExitCode(0).assertOutputContains("Before:\n  cpu = 1\n", "After:\n  cpu = 2\n")
	p.runCommand("scan", "--policy", "own", "--format", "sarif").assertOutputContains("**Before:**\\n\\n```\\ncpu = 1\\n```")

	p.editFile("own/rule.rego", ", after: cpu = 2", "")
	p.runScan("--policy", "own").assertExitCode(2).assertOutputContains("custom.example needs both before and after")
}

func TestSnippet_IsOmittedForSensitiveName(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	writeFile(t, p.resolvePath("own/rule.rego"), snippetRule)
	p.editFile("terraform.tfstate", "/shop", "/canary")
	p.editFixture("/shop", "/canary")
	p.markSensitive("terraform.tfstate", "cluster")
	outputs := collectAllOutputs(p, "--policy", "own")
	assertNoSecrets(t, outputs)
	for _, format := range report.Formats.Names() {
		if strings.Contains(outputs[format], "--cluster '") || strings.Contains(outputs[format], "- service: \"(") {
			t.Errorf("%s has a snippet with a redacted name:\n%s", format, outputs[format])
		}
	}
	p.runScan("--policy", "own").assertFindingPresence(true, "pasting")
}
