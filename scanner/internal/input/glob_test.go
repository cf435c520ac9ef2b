package input

import "testing"

func TestGlob_ReportsSymlinkThatDoubleStarDoesNotFollow(t *testing.T) {
	createWorkingDirectory(t, map[string]string{"envs/dev/terraform.tfstate": formatState(), "stacks/prod/terraform.tfstate": formatState(), "modules/main.tf": ""})
	createSymlink(t, "../stacks/prod", "envs/prod")
	createSymlink(t, "../modules", "envs/modules")
	assertOpened(t, "envs/**/terraform.tfstate", []string{"envs/dev/terraform.tfstate"}, "envs/prod: ** does not follow a symbolic link")
}
