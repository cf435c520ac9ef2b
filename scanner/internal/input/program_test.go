package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// installScript puts a shell script first on the PATH.
func installScript(t *testing.T, name, script string) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the fake program is a shell script")
	}
	directory := t.TempDir()
	if err := os.WriteFile(filepath.Join(directory, name), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", directory+string(filepath.ListSeparator)+os.Getenv("PATH"))
	t.Setenv(binaryVariable, "terraform")
}

func TestPull_SkipsWorkspacesThatMayNotExist(t *testing.T) {
	const both, unsupported = `printf '* default\n  prod\n\nWarning: x\n  on main.tf line 1\n'`, `echo workspaces not supported >&2; exit 1`
	for _, test := range []struct {
		backend, config, list, expected string
		expectsFailure                  bool
	}{
		{"kubernetes", "{}", both, "prod\n", false},
		{"gcs", "{}", `echo '* default'`, "", true},
		{"azurerm", "{}", both, "prod\n", false},
		{"consul", "{}", both, "default\nprod\n", false},
		{"http", "{}", unsupported, "default\n", false},
		{"remote", "{}", unsupported, "", true},
		{"remote", "{}", `echo '  prod'`, "prod\n", false},
		{"cloud", `{"workspaces": {"name": "prod", "tags": null}}`, `echo '  prod'`, "", true},
		{"cloud", `{"workspaces": {"name": null, "tags": ["ecs"]}}`, `echo '  prod'`, "prod\n", false},
	} {
		createWorkingDirectory(t, map[string]string{
			"app/main.tf": webServiceHCL, "app/state.json": formatState("aws_ecs_service.web"), "pulled": "",
			"app/.terraform/terraform.tfstate": fmt.Sprintf(`{"backend": {"type": %q, "config": %s}}`, test.backend, test.config),
		})
		installScript(t, "terraform", "if [ $1 = workspace ]; then "+test.list+"; else echo ${TF_WORKSPACE:-default} >> ../pulled; cat state.json; fi")
		_, failures := new(Opener).Open(t.Context(), []Spec{{Path: "."}})
		if pulled, _ := os.ReadFile("pulled"); string(pulled) != test.expected {
			t.Errorf("%s: pulled %q, expected %q", test.backend, pulled, test.expected)
		}
		for _, failure := range failures {
			if errors.As(failure, new(SkippedPathError)) == test.expectsFailure || !strings.Contains(failure.Error(), "terraform -chdir=app state pull | ecsaudit scan - --source app") {
				t.Errorf("%s: %v, expected a command and expectsFailure = %t", test.backend, failure, test.expectsFailure)
			}
		}
		if test.expectsFailure && len(failures) == 0 {
			t.Errorf("%s: no failure", test.backend)
		}
	}
}

func TestRender_RetriesWithFallbacksForMissingOutputs(t *testing.T) {
	const configuration = "inputs = merge({ name = \"web\" }, { vpc = dependency.vpc.outputs.id })\n"
	createWorkingDirectory(t, map[string]string{"api/terragrunt.hcl": configuration, "module/main.tf": webServiceHCL})
	installScript(t, "terragrunt", `grep -q 'try(' terragrunt.hcl && test -f ../module/main.tf || { echo Unsupported attribute dependency.vpc >&2; exit 1; }
echo '{"terraform": {"value": {"source": "'$PWD'/../module"}}, "inputs": {"name": {"value": "web"}, "vpc": {"value": ""}}}'`)
	unit, err := new(Opener).renderUnit(t.Context(), "api")
	if err != nil {
		t.Fatal(err)
	}
	if unit.module != "module" || len(unit.unit.Inputs) != 1 || string(unit.unit.Inputs["name"]) != `"web"` {
		t.Errorf("the module is %s and the inputs are %s", unit.module, unit.unit.Inputs)
	}
	if content, _ := os.ReadFile("api/terragrunt.hcl"); string(content) != configuration {
		t.Errorf("the user's file was changed to %s", content)
	}
}

func TestOpen_StalledProgramKeepsOtherInputs(t *testing.T) {
	defer func(original time.Duration) { operationTimeoutDivisor = original }(operationTimeoutDivisor)
	operationTimeoutDivisor = 1000
	for _, name := range []string{"terraform", "terragrunt"} {
		createWorkingDirectory(t, map[string]string{
			"state": formatState(), "terraform/main.tf": "terraform {\n  backend \"pg\" {}\n}\n" + webServiceHCL, "terragrunt/terragrunt.hcl": "",
		})
		installScript(t, name, "exec sleep 600")
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		opened, failures := new(Opener).Open(ctx, []Spec{{Path: name}, {Path: "state"}})
		cancel()
		if len(opened) != 1 || len(failures) != 1 || !errors.Is(failures[0], errOperationTimeout) || !failures[0].IsRemote {
			t.Errorf("%s: %d inputs, and the failures are %v", name, len(opened), failures)
		}
	}
}

func TestOpen_StalledStdinKeepsOtherInputs(t *testing.T) {
	createWorkingDirectory(t, map[string]string{"state": formatState()})
	synctest.Test(t, func(t *testing.T) {
		stdin, writer := io.Pipe()
		defer writer.Close() //nolint:errcheck // it cannot fail
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		opened, failures := (&Opener{Stdin: stdin}).Open(ctx, []Spec{{Path: Stdin}, {Path: "state"}})
		if len(opened) != 1 || len(failures) != 1 || ctx.Err() != nil {
			t.Errorf("%d inputs, the failures are %v, and the context's error is %v", len(opened), failures, ctx.Err())
		}
	})
}

func TestDiagnoseFailure_IgnoresQuotedConfiguration(t *testing.T) {
	const parseError = "\nError: Duplicate local value definition\n\n  on main.tf line 9, in locals:\n   9:   %s\n\nA local value named %q was already defined.\n"
	for stderr, expected := range map[string]string{
		fmt.Sprintf(parseError, `actions = ["kms:Encrypt"] # decryption failed`, "a"):   "error at main.tf:9",
		fmt.Sprintf(parseError, "credential = run init", "AccessDenied"):                "error at main.tf:9",
		"Error: Failed to load state: decryption\nfailed for all provided methods":      "could not be decrypted",
		"Error: Backend initialization required, please run \"terraform init\"":         "not initialised",
		"Error: Module not installed\n\n  on main.tf line 1:\n   1: module \"encrypt\"": "not initialised",
		"Error: No valid credential sources found":                                      "refused its credentials",
		"plan file was created by Terraform 1.5.0, but this is 1.15.5":                  "another version",
		"Error: Unable to reach encrypted-states.example; run terraform init":           "run the command yourself to see why",
	} {
		if actual := diagnoseFailure(stderr, "terraform"); !strings.Contains(actual, expected) {
			t.Errorf("%q gives %q, expected %q", stderr, actual, expected)
		}
	}
}
