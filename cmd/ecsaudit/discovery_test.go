package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"ecsaudit/scanner/result"
)

func TestDiscovery_RootCalledByTestModuleRemainsRoot(t *testing.T) {
	t.Parallel()
	for _, block := range []string{`backend "s3" {}`, `backend "http" {}`, `cloud {}`} {
		p := newRepositoryProject(t, map[string]string{
			"envs/dev/main.tf": floatingTagHCL, "envs/dev/terraform.tfstate": formatFloatingTagState("dev", ""),
			"envs/prod/main.tf": "terraform {\n" + block + "\n}\n" + floatingTagHCL, "envs/prod/tests/main.tf": `module "x" { source = "../" }`,
		})
		p.env = append(p.env, "PATH="+p.resolvePath("nothing"))
		p.runScan().assertExitCode(3).assertInputs(devInputLine).assertOutputContains("cannot read envs/prod")
	}
}

func TestTerragrunt_ScansOrReportsAmbiguousUnits(t *testing.T) {
	t.Parallel()
	const values = "inputs = { image = try(values.image, \"a\") }\n"
	p := newRepositoryProject(t, map[string]string{
		"app/main.tf":           floatingTagHCL,
		"values/terragrunt.hcl": values, "values/rendered.json": formatRenderedUnit("../app", "values"), "states/values": formatFloatingTagState("values", ""),
		"parent/terragrunt.hcl": "terraform { source = \"../app\" }\n", "parent/rendered.json": formatRenderedUnit("../app", "parent"), "states/parent": formatFloatingTagState("parent", ""),
		"parent/dns/terragrunt.hcl": "locals { p = read_terragrunt_config(\"../terragrunt.hcl\") }\n", "parent/dns/rendered.json": "{}",
		"template/terragrunt.hcl": values, "stack/terragrunt.stack.hcl": "unit \"a\" {\n  values = values\n}\n",
	})
	const parent, withValues = "parent: app/main.tf", "values: app/main.tf"
	p.runScan().assertExitCode(0).assertInputs(parent, withValues).assertOutputContains("has no generated units: stack;", "cannot be read as a unit: template;")
	p.runScan("parent").assertExitCode(0).assertInputs(parent)
	p.runScan("values").assertExitCode(0).assertInputs(withValues)

	writeFile(t, p.resolvePath("template/rendered.log"), "Error: Unsupported attribute\ninputs = merge({ x = dependency.vpc.outputs.id })")
	if output := p.runScan("template").assertExitCode(2).assertOutputContains("add `mock_outputs`"); strings.Contains(output.stderr, "canary") {
		t.Errorf("Terragrunt's log is repeated:\n%s", output.stderr)
	}
}

func TestDiscovery_TopLevelRootDoesNotExcludeNestedRoots(t *testing.T) {
	t.Parallel()
	p := newRepositoryProject(t, map[string]string{
		"main.tf": "provider \"aws\" {}\n", "envs/dev/main.tf": floatingTagHCL, "envs/dev/terraform.tfstate": formatFloatingTagState("dev", ""),
	})
	p.runScan().assertExitCode(0).assertInputs(devInputLine)
	writeFile(t, p.resolvePath("terraform.tfstate"), formatFloatingTagState("top", ""))
	p.runScan().assertExitCode(0).assertInputs(".: terraform.tfstate", devInputLine)

	writeFile(t, p.resolvePath("main.tf"), floatingTagHCL)
	p.runScan().assertExitCode(0).assertInputs(".: main.tf").assertOutputContains("stands only for itself: envs/dev;")
	assertEqualLines(t, p.runScan(".", "envs/*").assertExitCode(0).assertInputs(".: main.tf", devInputLine).requireReport().Notices, nil)
}

func TestDiscovery_EmptyStateIsErrorAndAbsentStateIsNotice(t *testing.T) {
	t.Parallel()
	p := newEnvironmentsProject(t)
	for _, format := range []string{"junit", "gitlab", "asff"} {
		p.runCommand("scan", "--format", format).assertExitCode(0).assertOutputContains("no state yet: envs/new")
	}
	p.server.PutObject("states/new", nil)
	writeFile(t, p.resolvePath("envs/dev/terraform.tfstate"), "")
	p.runScan().assertExitCode(3).assertInputs(prodInputLine, blueInputLine).assertOutputContains("states/new: it is empty", "envs/dev: it is empty")
}

func TestSharedState_IsReadOnceWithoutHCL(t *testing.T) {
	t.Parallel()
	const local = "terraform {\n  backend \"local\" { path = \"../one.state\" }\n}\n"
	for state, backend := range map[string]string{"s3://states/one": formatBackendHCL("one", ""), "one.state": local} {
		p := newRepositoryProject(t, map[string]string{
			"README.md": "", "a/main.tf": backend + floatingTagHCL, "b/main.tf": backend + floatingTagHCL,
			"states/one": formatFloatingTagState("one", ""), "one.state": formatFloatingTagState("one", ""),
		})
		output := p.runScan().assertExitCode(0).assertOutputContains("a and b name the same state, " + state)
		assertEqualLines(t, output.requireReport().Run.Inputs, []string{state})
		if strings.Contains(output.stdout, "main.tf") {
			t.Errorf("the state was paired with one of them:\n%s", output.stdout)
		}
		p.runScan("b").assertExitCode(0).assertInputs("b: b/main.tf")
	}
}

func TestLocation_FallsBackToModuleCall(t *testing.T) {
	t.Parallel()
	p := newRepositoryProject(t, map[string]string{
		"README.md": "", "b/backend.tf": formatBackendHCL("b", ""), "b/ecs.tf": "\nmodule \"app\" { source = \"team/app/aws\" }\n",
		"states/b": formatFloatingTagState("b", `module.app["a.b"]`),
	})
	if actual := p.runScan().assertExitCode(3).requireReport().Findings[0].Location; actual != (result.Location{File: "b/ecs.tf", Line: 2}) {
		t.Errorf("the location is %v", actual)
	}
	p.server.PutObject("states/b", []byte(formatFloatingTagState("b", "module.removed")))
	p.runScan().assertInputs("b: b/backend.tf")
}

func TestSweep_WithoutInputReportsUnreadTerraform(t *testing.T) {
	t.Parallel()
	const advice = "pass . to audit them too"
	p := newEnvironmentsProject(t)
	p.runScan("--sweep").assertOutputContains(advice)
	for _, output := range []commandResult{p.runScan("--sweep", "."), newRepositoryProject(t, nil).runScan("--sweep")} {
		if strings.Contains(output.stdout, advice) {
			t.Errorf("the notice is not needed:\n%s", output.stdout)
		}
	}
}

func TestWaiver_ForRootModuleMatchesItsWorkspaces(t *testing.T) {
	t.Parallel()
	p := newEnvironmentsProject(t)
	writeFile(t, p.resolvePath(".ecsaudit.yaml"), "version: 1\nwaivers: [{rule: mutable-image-tag, input: envs/prod, reason: known}]\n")
	p.runScan().assertExitCode(0).assertInputs(devInputLine, "envs/prod: ", "envs/prod (workspace blue): ")
}

func TestConfigurationGlob_EscapesParentDirectory(t *testing.T) {
	t.Parallel()
	p := newRepositoryProject(t, map[string]string{
		"r[1]/audit.yaml": "version: 1\ninputs: [{path: 'envs/*'}]\n", "r[1]/envs/a/main.tf": floatingTagHCL, "r[1]/envs/a/terraform.tfstate": formatFloatingTagState("a", ""),
	})
	p.runScan("--config", "r[1]/audit.yaml").assertExitCode(0).assertInputs("r[1]/envs/a: r[1]/envs/a/main.tf")
}

func TestLocation_IsTracedThroughZipmap(t *testing.T) {
	t.Parallel()
	const tags = "locals {\n  tags = zipmap([\"dev\", \"prod\"], [\n    \"1.0\",\n    \"latest\",\n  ])\n}\n"
	p := newRepositoryProject(t, map[string]string{
		"main.tf": tags + strings.Replace(floatingTagHCL, "latest", "${local.tags.prod}", 1), "terraform.tfstate": formatFloatingTagState("a", ""),
	})
	if actual := p.runScan("--offline").requireReport().Findings[0].Location.Line; actual != 4 {
		t.Errorf("the line is %d, expected 4", actual)
	}
}

func TestBaseline_SeparatesRootModulesWithSameFamily(t *testing.T) {
	t.Parallel()
	p := newRepositoryProject(t, nil)
	writeStates := func(dev, prod string) {
		for i, stack := range [][2]string{{"dev", dev}, {"prod", prod}} {
			replacer := strings.NewReplacer("latest", stack[1], `"lineage": "web"`, fmt.Sprintf(`"lineage": %q`, stack[0]),
				`"revision": 1`, fmt.Sprintf(`"revision": %d`, i+1), "web:1", fmt.Sprintf("web:%d", i+1))
			writeFile(t, p.resolvePath(stack[0]+"/main.tf"), replacer.Replace(floatingTagHCL))
			writeFile(t, p.resolvePath(stack[0]+"/terraform.tfstate"), replacer.Replace(formatFloatingTagState("web", "")))
		}
	}
	writeBaseline := func(inputs ...string) {
		writeFile(t, p.resolvePath("baseline.json"), p.runScan(append(inputs, "--offline")...).stdout)
	}
	assertStatuses := func(expected string, inputs ...string) {
		t.Helper()
		var actual []string
		report := p.runScan(append(inputs, "--offline", "--baseline", "baseline.json")...).requireReport()
		for _, finding := range report.Findings {
			actual = append(actual, map[bool]string{true: "old ", false: "new "}[finding.Baselined]+finding.Input[:3])
		}
		for _, finding := range report.Fixed {
			actual = append(actual, "fixed "+finding.Input[:3])
		}
		assertEqualLines(t, []string{strings.Join(actual, ", ")}, []string{expected})
	}

	for _, baselineInput := range []string{".", "dev", "dev/terraform.tfstate"} {
		writeStates("latest", "1.4.0")
		writeBaseline(baselineInput)
		writeStates("latest", "latest")
		assertStatuses("new pro, old dev")
		assertStatuses("new pro, old dev", "*/terraform.tfstate")
		assertStatuses("old dev", "dev")
	}

	writeBaseline("prod") // a baseline finding without an input matches both root modules
	p.editFile("baseline.json", `"input": "prod"`, `"other": "prod"`)
	assertStatuses("old dev, old pro")

	for _, baselineInput := range []string{"prod", "."} {
		writeStates("1.4.0", "latest")
		writeBaseline(baselineInput)
		assertStatuses("", "dev")
		writeStates("1.4.0", "1.4.0")
		assertStatuses("fixed pro")
		assertStatuses("fixed pro", "prod/terraform.tfstate")
		requireNoError(t, os.Truncate(p.resolvePath("prod/terraform.tfstate"), 9))
		assertStatuses("")
	}
}
