package input

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ecsaudit/scanner/internal/hcl"
	"ecsaudit/scanner/internal/resource"
)

// formatState makes a state that holds resources, each named as "TYPE.NAME" or "module.NAME TYPE.NAME".
func formatState(addresses ...string) string {
	var resources []string
	for _, address := range addresses {
		module, block, inModule := strings.Cut(address, " ")
		if !inModule {
			module, block = "", address
		}
		kind, name, _ := strings.Cut(block, ".")
		resources = append(resources, fmt.Sprintf(`{"module": %q, "mode": "managed", "type": %q, "name": %q, "instances": [{"attributes": {"name": %[3]q}}]}`,
			module, kind, name))
	}
	return `{"version": 4, "serial": 1, "lineage": "a", "resources": [` + strings.Join(resources, ",") + `]}`
}

// createWorkingDirectory makes a working directory that holds the files.
func createWorkingDirectory(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("TF_WORKSPACE", "")
	t.Setenv("TF_DATA_DIR", "")
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestOpen_ExplicitSourceRequiresModules(t *testing.T) {
	const (
		web    = "resource \"aws_ecs_service\" \"web\" {}\n"
		bucket = "resource \"aws_s3_bucket\" \"logs\" {}\n"
		plan   = `{"format_version": "1.2", "resource_changes": [
			{"address": "aws_ecs_service.web", "mode": "managed", "type": "aws_ecs_service", "name": "web", "change": {"actions": ["create"], "after": {"name": "web"}}},
			{"address": "aws_ecs_service.api", "mode": "managed", "type": "aws_ecs_service", "name": "api", "change": %s}]}`
	)
	calls := func(source string) string { return fmt.Sprintf("module \"app\" {\n  source = %q\n}\n", source) }
	both := formatState("aws_ecs_service.web", "module.app aws_ecs_service.api")
	scanned, named, found := Spec{Path: "."}, Spec{Path: "terraform.tfstate", Source: "."}, Spec{Path: "terraform.tfstate"}
	for name, test := range map[string]struct {
		spec                Spec
		state, hcl, message string
	}{
		"all there":                   {named, both, web + calls("./app"), ""},
		"missing directory":           {named, both, web + calls("./absent"), "absent cannot be read"},
		"in a scanned directory":      {scanned, both, web + calls("./absent"), "absent cannot be read"},
		"not installed":               {named, both, web + calls("team/app/aws"), "is not installed"},
		"no .tf files":                {named, both, web + calls("./empty"), "has no .tf files"},
		"missing parent":              {named, formatState("module.app.module.inner aws_ecs_service.api"), calls("./absent"), "absent cannot be read"},
		"missing for a cluster":       {named, formatState("aws_ecs_service.web", "module.app aws_ecs_cluster.main"), web + calls("./absent"), "absent cannot be read"},
		"nothing audited in it":       {named, formatState("aws_ecs_service.web", "module.app aws_vpc.main"), web + calls("./absent"), ""},
		"source that nobody named":    {found, both, web + calls("./absent"), ""},
		"resource removed":            {named, formatState("aws_ecs_service.web", "aws_ecs_service.old"), web, ""},
		"module removed":              {named, both, web, ""},
		"last service removed":        {named, formatState("aws_ecs_service.web", "aws_s3_bucket.logs"), bucket, ""},
		"all removed from its own":    {scanned, formatState("aws_ecs_service.web"), bucket, ""},
		"another stack's":             {named, formatState("aws_ecs_service.web", "aws_s3_bucket.logs", "aws_vpc.main"), bucket, "does not match"},
		"plan that keeps the block":   {named, fmt.Sprintf(plan, `{"actions": ["create"], "after": {"name": "api"}}`), web, "does not declare aws_ecs_service.api"},
		"plan that removes the block": {named, fmt.Sprintf(plan, `{"actions": ["delete"], "before": {"name": "api"}}`), web, ""},
	} {
		t.Run(name, func(t *testing.T) {
			createWorkingDirectory(t, map[string]string{
				"terraform.tfstate": test.state, "main.tf": test.hcl, "app/main.tf": `resource "aws_ecs_service" "api" {}`, "empty/README": "",
			})
			opened, failures := new(Opener).Open(t.Context(), []Spec{test.spec})
			if len(opened) != 1 {
				t.Fatal(failures)
			}
			problem := opened[0].Problem
			for _, module := range opened[0].NotInstalled {
				problem += module.Error()
			}
			if !strings.Contains(problem, test.message) || test.message == "" && problem != "" {
				t.Errorf("the problem is %q, expected %q", problem, test.message)
			}
			if expected := test.message != "does not match"; opened[0].CanEvaluate() != expected {
				t.Errorf("the HCL that is there should be used: %v", expected)
			}
		})
	}
}

func TestOpen_DeduplicatesInputs(t *testing.T) {
	createWorkingDirectory(t, map[string]string{"state": formatState("aws_ecs_service.web")})
	spec := Spec{Path: "state", VarFiles: []string{"prod.tfvars"}}
	opened, failures := new(Opener).Open(t.Context(), []Spec{spec, {Path: "absent"}, spec})
	if len(opened) != 1 || len(failures) != 1 || failures[0].Name != "absent" {
		t.Errorf("%d inputs, and the failures are %v", len(opened), failures)
	}
}

func TestOpen_AppliesVarFilesInOrder(t *testing.T) {
	createWorkingDirectory(t, map[string]string{
		"state":           formatState("aws_ecs_service.web"),
		"main.tf":         "variable \"cluster\" {}\nresource \"aws_ecs_service\" \"web\" {\n  cluster = var.cluster\n}\n",
		"vars/dev.tfvars": `cluster = "dev"`, "vars/prod.tfvars": `cluster = "prod"`, "vars/broken.tfvars": "cluster = ",
	})
	opened, failures := new(Opener).Open(t.Context(), []Spec{
		{Path: "state", VarFiles: []string{"vars/dev.tfvars", "vars/prod.tfvars"}}, {Path: "state", VarFiles: []string{"vars/broken.tfvars"}},
	})
	if len(opened) != 2 || !opened[0].CanEvaluate() {
		t.Fatal(opened, failures)
	}
	service, err := opened[0].Evaluator.(*hcl.Tree).FindResource(resource.Services.List(opened[0].Stack)[0].Object)
	if err != nil {
		t.Fatal(err)
	}
	if cluster := service.Argument("cluster").Text; cluster != "prod" {
		t.Errorf("the cluster is %q, and not the last file's", cluster)
	}
	if !strings.Contains(opened[1].Problem, "broken.tfvars") {
		t.Errorf("a broken file gives the problem %q", opened[1].Problem)
	}
}
