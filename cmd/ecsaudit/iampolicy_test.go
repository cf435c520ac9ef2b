package main

import (
	"encoding/json/v2"
	"slices"
	"strings"
	"testing"

	"ecsaudit/internal/fleettest"
	"ecsaudit/scanner"
)

// listPullResources runs iam-policy, and returns the Resource values of the statements that allow image pulls.
func listPullResources(p *project, arguments ...string) (resources []string, output commandResult) {
	p.t.Helper()
	output = p.runCommand(append([]string{"iam-policy"}, arguments...)...).assertExitCode(0)
	var policy scanner.IAMPolicy
	requireNoError(p.t, json.Unmarshal([]byte(output.stdout), &policy))
	for _, statement := range policy.Statement {
		if slices.Contains(statement.Action, "ecr:BatchGetImage") || slices.Contains(statement.Action, "ecr:GetDownloadUrlForLayer") {
			resources = append(resources, statement.Resource...)
		}
	}
	return resources, output
}

func TestIAMPolicy_LimitsPullsToInputRepositories(t *testing.T) {
	t.Parallel()
	fleet := fleettest.New(2, 1)
	fleet.Services[1].Declared, fleet.Services[1].Sensitive = fleettest.NewContainer("canary", "1"), true
	p := newFleetProject(t, fleet)
	p.server.PutObject("states/prod", readFile(t, p.resolvePath("terraform.tfstate")))
	for _, input := range []string{"terraform.tfstate", "state.json", "plan.json", "s3://states/prod"} {
		resources, output := listPullResources(p, input)
		if len(resources) != 1 || !strings.HasPrefix(resources[0], "arn:aws:ecr:us-east-1:123456789012:repository/") || !strings.HasSuffix(resources[0], "svc00000") {
			t.Errorf("%s allows pulls from %q", input, resources)
		}
		output.assertOutputContains("sensitive or unknown in ", "aws_ecs_task_definition.")
	}
	for _, arguments := range [][]string{{"terraform.tfstate", "--sweep"}, {"terraform.tfstate", "absent.tfstate"}} {
		resources, _ := listPullResources(p, arguments...)
		assertEqualLines(t, resources, []string{"*"})
	}
	resources, _ := listPullResources(p, "terraform.tfstate", "--skip-rule", "image-platform-mismatch")
	assertEqualLines(t, resources, nil)
	resources, output := listPullResources(newProject(t, ""))
	assertEqualLines(t, append(resources, output.stderr), []string{"*", ""})
}
