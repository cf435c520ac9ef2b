package input

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const webServiceHCL = "resource \"aws_ecs_service\" \"web\" {}\n"

// assertOpened checks the names of the inputs that path gives, and the start of each failure as "NAME: CAUSE".
func assertOpened(t *testing.T, path string, expectedNames []string, expectedFailures ...string) []*Error {
	t.Helper()
	opened, failures := new(Opener).Open(t.Context(), []Spec{{Path: path}})
	var names []string
	for _, input := range opened {
		names = append(names, filepath.ToSlash(input.Name))
	}
	if !slices.Equal(names, expectedNames) || !slices.EqualFunc(failures, expectedFailures, func(failure *Error, expected string) bool {
		return strings.HasPrefix(fmt.Sprintf("%s: %v", filepath.ToSlash(failure.Name), failure.Cause), expected)
	}) {
		t.Fatalf("%s gives %q and %v, expected %q and %q", path, names, failures, expectedNames, expectedFailures)
	}
	return failures
}

func createSymlink(t *testing.T, destination, link string) {
	t.Helper()
	if err := os.Symlink(destination, link); err != nil {
		t.Skip(err)
	}
}

func TestGlob_ReportsEveryMatchThatIsNotRead(t *testing.T) {
	createWorkingDirectory(t, map[string]string{
		"plans/a.json": formatState(), "plans/b.json": "INFO downloading\n" + `{"format_version":"1.2","terraform_version":"1.15.5"}`,
		"plans/c.json": "{}", "plans/d.txt": "", "plans/e.tfstate.backup": formatState(),
	})
	createSymlink(t, "absent", "plans/f.json")
	failures := assertOpened(t, "plans/*", []string{"plans/a.json"}, "plans/b.json: it has other text before its JSON",
		"plans/c.json: the content is not a state", "plans/d.txt: the content is not a state", "plans/f.json: no such file")
	for i, expected := range []bool{false, true, true, false} {
		if errors.As(failures[i], new(SkippedPathError)) != expected {
			t.Errorf("%v: expected omission = %t", failures[i], expected)
		}
	}
}

func TestSearch_FollowsSymlinksOnlyInsideRepository(t *testing.T) {
	state := formatState("aws_ecs_service.web")
	createWorkingDirectory(t, map[string]string{
		".git/HEAD": "", "envs/dev/main.tf": webServiceHCL, "envs/dev/terraform.tfstate": state,
		"stacks/prod/main.tf": webServiceHCL, "stacks/prod/terraform.tfstate": state, "other/main.tf": webServiceHCL, "other/terraform.tfstate": state,
	})
	for link, destination := range map[string]string{"envs/prod": "../stacks/prod", "envs/alias": "dev", "envs/top": "..", "envs/external": t.TempDir()} {
		createSymlink(t, destination, link)
	}
	assertOpened(t, "envs", []string{"envs/dev", "stacks/prod"}, "envs/external: a search does not follow a symbolic link")
	assertOpened(t, "envs/p*/*.tfstate", []string{"envs/prod/terraform.tfstate"})
}

func TestSearch_ReadsStateOfRootWithoutECSCode(t *testing.T) {
	const provider = "provider \"aws\" {}\n"
	createWorkingDirectory(t, map[string]string{
		"damaged/main.tf": provider, "damaged/terraform.tfstate": "{", "network/main.tf": provider, "network/terraform.tfstate": formatState("aws_vpc.main"),
		"new/main.tf": provider, "removed/main.tf": provider, "removed/terraform.tfstate": formatState("aws_ecs_service.web"),
	})
	assertOpened(t, ".", []string{"removed"}, "damaged: the code declares no ECS resources, and the state")
}

func TestUnit_NeverFallsBackToLocalState(t *testing.T) {
	createWorkingDirectory(t, map[string]string{"api/terragrunt.hcl": "", "api/terraform.tfstate": formatState()})
	t.Setenv("PATH", "")
	assertOpened(t, "api", nil, "api: it is a Terragrunt unit, and terragrunt is not on the PATH")
}

func TestRead_ReportsSyntaxErrorInDiscoveredHCL(t *testing.T) {
	for _, test := range []struct{ resource, file, expected string }{
		{"aws_ecs_service.web", "scratch.tf", "scratch.tf:1 does not parse"},
		{"aws_ecs_service.web", "a.auto.tfvars", "a.auto.tfvars:1 does not parse"},
		{"aws_ecs_service.web", "tags/main.tf", "main.tf:1 does not parse"},
		{"aws_vpc.main", "scratch.tf", ""},
	} {
		createWorkingDirectory(t, map[string]string{
			"state": formatState(test.resource), "tags/outputs.tf": "output \"name\" { value = 1 }\n", test.file: "a = = 1\n",
			"main.tf": "module \"tags\" { source = \"./tags\" }\nresource \"aws_ecs_service\" \"web\" {\n  cluster = module.tags.name\n}\n",
		})
		opened, _ := new(Opener).Open(t.Context(), []Spec{{Path: "state"}})
		problem := opened[0].Problem
		if tree := opened[0].Evaluator; tree != nil {
			service, _ := tree.FindDeclaration(opened[0].Stack.Objects[test.resource][0])
			service.Expressions().Argument("cluster")
			problem = fmt.Sprint(tree.LazyParseError())
		}
		if !strings.Contains(problem, test.expected) || test.expected == "" && problem != "" {
			t.Errorf("%s with %s: the problem is %q, expected %q", test.resource, test.file, problem, test.expected)
		}
	}
}
