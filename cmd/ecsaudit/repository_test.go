package main

import (
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ecsaudit/internal/awstest"
)

// runFakeTerragrunt prints rendered.json for `render`. It fails if its environment would allow access to a backend.
func runFakeTerragrunt() {
	content, err := os.ReadFile("rendered.json")
	if err != nil || os.Args[1] != "render" || os.Getenv("TG_TF_PATH") != os.DevNull || os.Getenv("TG_BACKEND_BOOTSTRAP") != "false" ||
		os.Getenv("TG_NO_DEPENDENCY_FETCH_OUTPUT_FROM_STATE") != "true" {
		logged, _ := os.ReadFile("rendered.log")
		fmt.Fprintln(os.Stderr, `password = "canary"`, string(logged))
		os.Exit(1)
	}
	fmt.Printf("canary, from a run_cmd\n%s\n", content)
}

const floatingTagHCL = `resource "aws_ecs_task_definition" "this" {
  container_definitions = jsonencode([{ name = "app", image = "acme/web:latest" }])
}
`

// formatFloatingTagState returns a state with one task definition of family in module, which violates mutable-image-tag.
func formatFloatingTagState(family, module string) string {
	return fmt.Sprintf(`{"version": 4, "serial": 2, "lineage": %[1]q, "resources": [{"module": %[2]q, "mode": "managed", "type": "aws_ecs_task_definition",
		"name": "this", "instances": [{"attributes": {"family": %[1]q, "revision": 1, "arn": "arn:aws:ecs:us-east-1:123456789012:task-definition/%[1]s:1",
		"container_definitions": "[{\"name\":\"app\",\"image\":\"acme/web:latest\"}]"}}]}]}`, family, module)
}

func formatBackendHCL(key, overrides string) string {
	return fmt.Sprintf("terraform {\n  backend \"s3\" {\n    bucket = \"states\"\n    key = %q\n%s\n  }\n}\n", key, overrides)
}

// newRepositoryProject writes files to a Git repository, except that names with the prefix "states/" become S3 objects.
func newRepositoryProject(t *testing.T, files map[string]string) *project {
	t.Helper()
	p := newProject(t, "")
	p.expectedDenials = expectedDenialsByFixture["shop"]
	p.startServer(newProject(t, "shop").loadFixture("aws.json"))
	writeFile(t, p.resolvePath(".git/HEAD"), "")
	for name, content := range files {
		if strings.HasPrefix(name, "states/") {
			p.server.PutObject(name, []byte(content))
		} else {
			writeFile(t, p.resolvePath(name), content)
		}
	}
	return p
}

// assertInputs compares expected with "INPUT: FILE" for each input, where FILE is the location of its mutable-image-tag finding.
func (r commandResult) assertInputs(expected ...string) commandResult {
	r.t.Helper()
	files := map[string]string{}
	for _, finding := range r.requireReport().Findings {
		if finding.Rule == "mutable-image-tag" {
			files[finding.Input] = finding.Location.File
		}
	}
	var actual []string
	for _, input := range r.requireReport().Run.Inputs {
		actual = append(actual, filepath.ToSlash(input)+": "+files[input])
	}
	assertEqualLines(r.t, actual, expected)
	return r
}

func newEnvironmentsProject(t *testing.T) *project {
	t.Helper()
	const call = "module \"app\" { source = \"../../modules/app\" }\n"
	return newRepositoryProject(t, map[string]string{
		"versions.tf":                "terraform {}\n",
		"modules/app/main.tf":        "provider \"aws\" {}\n" + floatingTagHCL,
		"modules/unused/main.tf":     floatingTagHCL,
		"envs/dev/main.tf":           floatingTagHCL,
		"envs/dev/terraform.tfstate": formatFloatingTagState("dev", ""),
		"envs/prod/main.tf":          formatBackendHCL("prod", "") + call,
		"states/prod":                formatFloatingTagState("prod", "module.app"),
		"states/env:/blue/prod":      formatFloatingTagState("blue", "module.app"),
		"envs/new/main.tf":           formatBackendHCL("new", "") + call,
		"network/main.tf":            formatBackendHCL("network", "") + "resource \"aws_vpc\" \"a\" {}\nresource \"aws_cloudwatch_event_target\" \"a\" {}\n",
		"states/network":             `{"version": 4, "serial": 2, "resources": []}`,
		"node_modules/a/main.tf":     formatBackendHCL("network", "") + floatingTagHCL,
	})
}

const (
	devInputLine  = "envs/dev: envs/dev/main.tf"
	prodInputLine = "envs/prod: modules/app/main.tf"
	blueInputLine = "envs/prod (workspace blue): modules/app/main.tf"
)

func TestDiscovery_ScansEveryRootModule(t *testing.T) {
	t.Parallel()
	p := newEnvironmentsProject(t)
	p.env = append(p.env, "PATH="+p.resolvePath("nothing"))
	output := p.runScan().assertExitCode(0).assertInputs(devInputLine, prodInputLine, blueInputLine)
	assertEqualLines(t, output.requireReport().Notices, []string{"not audited, because there is no state yet: envs/new; apply first, or scan a plan"})
	p.runCommand("scan", "--format", "table", "--format", "markdown=out.md").assertOutputContains("aws_ecs_task_definition.this in envs/dev")
	if markdown := string(readFile(t, p.resolvePath("out.md"))); !strings.Contains(markdown, "this in envs/dev") {
		t.Errorf("the Markdown does not name the input:\n%s", markdown)
	}
	p.runScan("envs/prod").assertExitCode(0).assertInputs(prodInputLine)
	p.runScan("envs/new").assertExitCode(2).assertOutputContains(`no state for workspace "default"`)
	p.runScan("--offline").assertExitCode(3).assertInputs(devInputLine).assertOutputContains("--offline makes no AWS call")
	p.runCommand("scan", "--format", "json=envs/dev/terraform.tfstate").assertExitCode(2).assertOutputContains("would overwrite")
	p.runCommand("iam-policy").assertOutputContains(`states/prod"`, `states/env:/*/prod"`, "s3:ListBucket")

	p.server.PutObject("states/new", []byte("{"))
	p.runScan().assertExitCode(3).assertInputs(devInputLine, prodInputLine, blueInputLine).assertOutputContains("cannot read envs/new")
	p.env = append(p.env, "TF_WORKSPACE=blue")
	p.runScan().assertExitCode(0).assertInputs(blueInputLine).assertOutputContains("envs/dev (workspace blue)")
}

func TestDiscovery_DeniedWorkspaceListingMakesScanIncomplete(t *testing.T) {
	t.Parallel()
	p := newEnvironmentsProject(t)
	p.server.InjectFaults(func(permission string, _ int) awstest.Fault {
		return map[string]awstest.Fault{"s3:ListBucket": awstest.Denied}[permission]
	})
	p.runScan().assertExitCode(3).assertInputs(devInputLine, prodInputLine).assertOutputContains("the list of workspaces of envs/prod", "the list of workspaces of envs/new")
}

func TestDiscovery_GlobsMatchRootModulesAndFiles(t *testing.T) {
	t.Parallel()
	p := newEnvironmentsProject(t)
	writeFile(t, p.resolvePath("envs/README.md"), "# Environments")
	p.runScan("envs/*").assertExitCode(0).assertInputs(devInputLine, prodInputLine, blueInputLine)
	p.runScan("**").assertExitCode(0).assertInputs(devInputLine, prodInputLine, blueInputLine)
	p.runScan("**/*.tfstate").assertExitCode(0).assertInputs("envs/dev/terraform.tfstate: envs/dev/main.tf")
	p.runScan("envs/dev", "stacks/*").assertExitCode(3).assertOutputContains("cannot read stacks/*: it matches no")
	p.runScan("net*").assertExitCode(2).assertOutputContains("nothing to audit")
	writeFile(t, p.resolvePath(".ecsaudit.yaml"), "version: 1\ninputs: [{path: 'envs/{dev,test}'}]\n")
	p.runScan().assertExitCode(0).assertInputs(devInputLine)
}

func TestS3Prefix_PairsStatesWithRootModules(t *testing.T) {
	t.Parallel()
	p := newEnvironmentsProject(t)
	p.runScan("s3://states/").assertInputs("s3://states/env:/blue/prod: modules/app/main.tf", "s3://states/network: ", "s3://states/prod: modules/app/main.tf")
	writeFile(t, p.resolvePath("copy/main.tf"), formatBackendHCL("prod", ""))
	if output := p.runScan("s3://states/prod").assertExitCode(0); strings.Contains(output.stdout, "modules/app") {
		t.Errorf("a state that two roots name was paired with one:\n%s", output.stdout)
	}
}

func TestUninstalledModule_IsReportedOnce(t *testing.T) {
	t.Parallel()
	const call = "module \"app\" { source = \"team/app/aws\" }\n"
	p := newRepositoryProject(t, map[string]string{
		"a/main.tf": call, "a/terraform.tfstate": formatFloatingTagState("a", "module.app"),
		"b/main.tf": call, "b/terraform.tfstate.d/x/terraform.tfstate": formatFloatingTagState("b", "module.app"),
	})
	assertEqualLines(t, p.runScan("--offline").assertExitCode(3).requireReport().Problems,
		[]string{"part of the HCL is missing: module \"app\" is not installed; run `terraform get` in a, b"})
}

func TestS3Backend_DelegatesEndpointsAndCredentialsToTerraform(t *testing.T) {
	t.Parallel()
	backendEndpoint := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the HCL's endpoint was followed") }))
	defer backendEndpoint.Close()
	p := newRepositoryProject(t, map[string]string{
		"app/main.tf": formatBackendHCL("app", fmt.Sprintf("endpoints = { s3 = %q }\nprofile = \"canary\"", backendEndpoint.URL)) + floatingTagHCL,
		"states/app":  formatFloatingTagState("direct", ""), "app/pulled-default.json": formatFloatingTagState("pulled", ""),
	})
	p.runScan("app").assertExitCode(0).assertOutputContains(`"direct`)
	writeFile(t, p.resolvePath("app/.terraform/terraform.tfstate"), `{"backend": {"type": "s3", "config": {"bucket": "states", "key": "app"}}}`)
	p.runScan("app").assertExitCode(0).assertOutputContains(`"pulled`)
	p.runScan().assertExitCode(0).assertOutputContains(`"direct`)

	p.server.InjectFaults(func(permission string, _ int) awstest.Fault {
		return map[string]awstest.Fault{"s3:GetObject": awstest.Denied}[permission]
	})
	p.runScan().assertExitCode(3).assertOutputContains("own credentials are not used")
	writeFile(t, p.resolvePath("app/main.tf"), formatBackendHCL("app", `profile = "states"`)+floatingTagHCL)
	p.runScan().assertExitCode(0).assertOutputContains(`"pulled`)
}

func TestNonS3Backend_PullsEveryWorkspace(t *testing.T) {
	t.Parallel()
	p := newRepositoryProject(t, map[string]string{
		"app/main.tf": "terraform {\n  backend \"pg\" {}\n}\n" + floatingTagHCL, "app/.terraform/environment": "b",
		"app/pulled-default.json": "", "app/pulled-a.json": formatFloatingTagState("a", ""), "app/pulled-b.json": formatFloatingTagState("b", ""),
	})
	p.runScan("--offline").assertExitCode(0).assertInputs("app (workspace a): app/main.tf", "app (workspace b): app/main.tf")
}

func formatRenderedUnit(source, key string) string {
	return fmt.Sprintf(`{"terraform": {"value": {"source": %q}}, "remote_state": {"value": {"backend": "s3", "config": {"bucket": "states", "key": %q}}}}`, source, key)
}

// computeTerragruntCachePath returns the directory in which Terragrunt would cache the module of unit.
func (p *project) computeTerragruntCachePath(unit string) string {
	dir, err := filepath.EvalSymlinks(p.resolvePath(unit))
	requireNoError(p.t, err)
	sum := sha1.Sum([]byte(filepath.ToSlash(dir)))
	return unit + "/.terragrunt-cache/" + base64.RawURLEncoding.EncodeToString(sum[:]) + "/source"
}

func TestTerragrunt_ScansUnits(t *testing.T) {
	t.Parallel()
	const include = "include {\n  path = find_in_parent_folders()\n}\n"
	generated := fmt.Sprintf(`{"generate": {"backend": {"value": {"path": "backend.tf", "contents": %q}}}}`, formatBackendHCL("own", ""))
	p := newRepositoryProject(t, map[string]string{
		"modules/app/main.tf": "terraform {\n  backend \"s3\" {}\n}\n" + floatingTagHCL, "live/terragrunt.hcl": "",
		"live/api/terragrunt.hcl": include, "live/api/rendered.json": formatRenderedUnit("../../modules//app", "api"), "states/api": formatFloatingTagState("api", ""),
		"live/new/terragrunt.hcl": include, "live/new/rendered.json": formatRenderedUnit("../../modules//app", "new"),
		"live/own/terragrunt.hcl": include, "live/own/rendered.json": generated, "live/own/main.tf": floatingTagHCL, "states/own": formatFloatingTagState("own", ""),
	})
	p.env = append(p.env, "TG_BACKEND_BOOTSTRAP=true", "TG_TF_PATH=terraform")
	const api, generatedUnit = "live/api: modules/app/main.tf", "live/own: live/own/main.tf"
	p.runScan().assertExitCode(0).assertInputs(api, generatedUnit).assertOutputContains("no state yet: live/new")
	p.runScan("live").assertExitCode(0).assertInputs(api, generatedUnit)
	p.runScan("live/api").assertExitCode(0).assertInputs(api)
	p.runScan("live/new").assertExitCode(2)
	writeFile(t, p.resolvePath("pulled.json"), formatFloatingTagState("api", ""))
	p.runScan("pulled.json", "--source", "live/api").assertExitCode(0).assertInputs("pulled.json: modules/app/main.tf")
	p.runScan("s3://states/api", "--source", "live").assertExitCode(0).assertInputs("s3://states/api: modules/app/main.tf")

	writeFile(t, p.resolvePath("live/new/rendered.json"), formatRenderedUnit("git::https://example.com/modules.git//app?ref=v1", "new"))
	p.server.PutObject("states/new", []byte(formatFloatingTagState("new", "")))
	p.runScan().assertExitCode(3).assertOutputContains("run `terragrunt init` in live/new")
	writeFile(t, p.resolvePath(p.computeTerragruntCachePath("live/new")+"/app/main.tf"), floatingTagHCL)
	writeFile(t, p.resolvePath(p.computeTerragruntCachePath("live/new")+"/.git/HEAD"), "")
	if output := p.runScan("live/new").assertExitCode(0); !strings.HasPrefix(output.requireReport().Findings[0].Location.File, "live/new/") {
		t.Errorf("the location is not in the user's repository:\n%s", output.stdout)
	}

	requireNoError(t, os.Remove(p.resolvePath("live/new/rendered.json")))
	p.runScan().assertExitCode(3).assertInputs(api, generatedUnit).assertOutputContains("cannot read live/new: `terragrunt render")
	p.env = append(p.env, "PATH="+p.resolvePath("nothing"))
	p.runScan("live/api").assertExitCode(2).assertOutputContains("terragrunt is not on the PATH")
}

func TestTerragrunt_ShowsSavedPlanInCacheDirectory(t *testing.T) {
	t.Parallel()
	p := newProject(t, "first-apply")
	expected := p.runScan("plan.json", "--source", "src", "--offline").assertExitCode(1).listFindings()
	savePlan(p)
	writeFile(t, p.resolvePath("unit/terragrunt.hcl"), "")
	writeFile(t, p.resolvePath("unit/rendered.json"), formatRenderedUnit("../src", "unit"))
	plan, cache := readFile(t, p.resolvePath("src/tfplan")), p.computeTerragruntCachePath("unit")
	writeFile(t, p.resolvePath("unit/beside"), plan)
	p.runScan("unit/beside", "--offline").assertExitCode(2).assertOutputContains("run `terragrunt init`")

	writeFile(t, p.resolvePath(cache+"/tfplan"), plan)
	writeFile(t, p.resolvePath(cache+"/shown.json"), readFile(t, p.resolvePath("src/shown.json")))
	writeFile(t, p.resolvePath(cache+"/.terraform/environment"), "")
	for _, name := range []string{"unit/beside", "unit/tfplan", cache + "/tfplan"} {
		assertEqualLines(t, p.runScan(name, "--offline").assertExitCode(1).listFindings(), expected)
	}
}
