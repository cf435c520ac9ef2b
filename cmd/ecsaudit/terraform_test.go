package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// runFakeTerraform prints shown.json for `show -json`, and pulled-WORKSPACE.json for `state pull`. `workspace list` prints "default" and each WORKSPACE
// that has such a file.
func runFakeTerraform() {
	data := cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform")
	workspace, _ := os.ReadFile(filepath.Join(data, "environment"))
	file := "pulled-" + cmp.Or(os.Getenv("TF_WORKSPACE"), string(workspace), "default") + ".json"
	switch os.Args[1] {
	case "workspace":
		if _, err := os.Stat("no-workspaces"); err == nil {
			fmt.Fprintln(os.Stderr, "workspaces not supported")
			os.Exit(1)
		}
		fmt.Println("  default")
		pulled, _ := filepath.Glob("pulled-*.json")
		for _, name := range pulled {
			fmt.Println(" ", strings.TrimSuffix(strings.TrimPrefix(name, "pulled-"), ".json"))
		}
		return
	case "show":
		file = "shown.json"
	}
	content, err := os.ReadFile(file)
	if err != nil && os.Args[1] == "state" && file != "pulled-default.json" {
		err = os.WriteFile(file, nil, 0o600) // Terraform also creates a missing workspace
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, `Error: Backend initialization required, on main.tf line 3: password = "canary"`)
		os.Exit(1)
	}
	fmt.Print(string(content))
}

func createZip(t testing.TB, files map[string][]byte) []byte {
	t.Helper()
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for name, content := range files {
		file, err := archive.Create(name)
		requireNoError(t, err)
		_, err = file.Write(content)
		requireNoError(t, err)
	}
	requireNoError(t, archive.Close())
	return buffer.Bytes()
}

// savePlan writes the saved plan src/tfplan, and truncates the HCL files that it contains.
func savePlan(p *project) {
	p.t.Helper()
	files := map[string][]byte{
		"tfplan": {}, "tfconfig/modules.json": []byte(`[{"Key":"","Dir":"."},{"Key":"templated","Dir":"modules/app"},{"Key":"templated_each","Dir":"modules/app"}]`),
	}
	for pattern, keys := range map[string][]string{"src/*.tf": {""}, "src/modules/app/*.tf": {"templated", "templated_each"}} {
		paths, err := filepath.Glob(p.resolvePath(pattern))
		requireNoError(p.t, err)
		for _, path := range paths {
			for _, key := range keys {
				files["tfconfig/m-"+key+"/"+filepath.Base(path)] = readFile(p.t, path)
			}
			writeFile(p.t, path, "")
		}
	}
	writeFile(p.t, p.resolvePath("src/tfplan"), createZip(p.t, files))
	requireNoError(p.t, os.Rename(p.resolvePath("plan.json"), p.resolvePath("src/shown.json")))
}

func TestSavedPlan_UsesEmbeddedHCL(t *testing.T) {
	t.Parallel()
	p := newProject(t, "first-apply")
	expected := p.runScan("plan.json", "--source", "src", "--offline").assertExitCode(1).stripRunMetadata()
	savePlan(p)
	if actual := p.runScan("src/tfplan", "--offline").assertExitCode(1).stripRunMetadata(); actual != expected {
		t.Errorf("the reports of the saved plan and its JSON differ:\n%s", actual)
	}

	p.editFile("src/shown.json", `"errored": false`, `"errored": true`)
	p.runScan("src/tfplan").assertExitCode(2).assertOutputContains("a plan that failed")
	requireNoError(t, os.Remove(p.resolvePath("src/shown.json")))
	p.runScan("src/tfplan").assertExitCode(2).assertOutputContains("not initialised; run `terraform init`")
	p.env = append(p.env, "PATH="+p.resolvePath("nothing"))
	p.runScan("src/tfplan").assertExitCode(2).assertOutputContains("terraform show -json src/tfplan > out.json")
}

func TestDirectoryInput_UsesSelectedWorkspace(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	state := string(readFile(t, p.resolvePath("terraform.tfstate")))
	other := strings.ReplaceAll(state, "service/shop/mailer", "service/shop/staging")
	writeFile(t, p.resolvePath("terraform.tfstate.d/staging/terraform.tfstate"), other)
	const mailer, staging = `"name": "mailer"`, `"name": "staging"`

	p.runScan("--offline").assertOutputContains(mailer)
	writeFile(t, p.resolvePath(".terraform/environment"), "staging")
	p.runScan("--offline").assertOutputContains(staging)

	// With a backend block, local state files are stale and ignored.
	writeFile(t, p.resolvePath("backend.tf"), "terraform {\n  backend \"s3\" {}\n}\n")
	p.runScan("--offline").assertExitCode(2).assertOutputContains(`the backend has no workspace "staging"`)
	p.env = append(p.env, "TF_WORKSPACE=default")
	p.runScan("--offline").assertExitCode(2).assertOutputContains("`terraform state pull` failed")
	p.env = p.env[:len(p.env)-1]
	writeFile(t, p.resolvePath("pulled-staging.json"), state)
	writeFile(t, p.resolvePath("pulled-default.json"), other)
	p.runScan("--offline").assertOutputContains(mailer)
	p.env = append(p.env, "TF_WORKSPACE=default")
	p.runScan("--offline").assertOutputContains(staging)
	if selected := string(readFile(t, p.resolvePath(".terraform/environment"))); selected != "staging" {
		t.Errorf("the user's workspace was switched to %q", selected)
	}
}

func TestBackend_WithoutStateIsError(t *testing.T) {
	t.Parallel()
	const blank = `{"version": 4, "terraform_version": "1.15.5", "serial": %d, "lineage": %q, "outputs": {}, "resources": [], "check_results": null}`
	for name, test := range map[string]struct {
		variable, selected, state string
		code                      int
		expectedOutput            string
	}{
		"mistyped workspace":   {variable: "prdo", code: 2, expectedOutput: `no workspace "prdo"`},
		"deleted workspace":    {selected: "gone", code: 2, expectedOutput: `no workspace "gone"`},
		"no output":            {code: 2, expectedOutput: `no state for workspace "default"`},
		"placeholder state":    {state: fmt.Sprintf(blank, 0, ""), code: 2, expectedOutput: `no state for workspace "default"`},
		"new workspace":        {state: fmt.Sprintf(blank, 1, "a"), code: 2, expectedOutput: `no state for workspace "default"`},
		"emptied by a destroy": {state: fmt.Sprintf(blank, 7, "a"), expectedOutput: "found no ECS services"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "")
			writeFile(t, p.resolvePath("backend.tf"), "terraform {\n  backend \"s3\" {}\n}\n")
			writeFile(t, p.resolvePath(".terraform/environment"), test.selected)
			writeFile(t, p.resolvePath("pulled-default.json"), test.state)
			p.env = append(p.env, "TF_WORKSPACE="+test.variable)
			p.runCommand("scan", "--offline").assertExitCode(test.code).assertOutputContains(test.expectedOutput)
			if pulled, _ := filepath.Glob(p.resolvePath("pulled-*")); len(pulled) != 1 {
				t.Errorf("a workspace was created: %s", pulled)
			}
		})
	}
}

func TestBackend_WithoutWorkspaceSupportIsRead(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	writeFile(t, p.resolvePath("backend.tf"), "terraform {\n  backend \"http\" {}\n}\n")
	writeFile(t, p.resolvePath("no-workspaces"), "")
	requireNoError(t, os.Rename(p.resolvePath("terraform.tfstate"), p.resolvePath("pulled-default.json")))
	p.runScan("--offline").assertExitCode(0).assertOutputContains(`"name": "mailer"`)
	p.env = append(p.env, "TF_WORKSPACE=prod")
	p.runScan("--offline").assertExitCode(2).assertOutputContains(`no workspace "prod"`)
}
