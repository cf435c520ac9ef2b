package locate_test

import (
	"strings"
	"testing"

	"ecsaudit/scanner/internal/hcl"
	"ecsaudit/scanner/internal/hcl/hcltest"
)

func TestFindKey_RecordsLineOfKey(t *testing.T) {
	callerModule := "variable \"c\" {}\n" + formatContainers("jsonencode([var.c])")
	for name, test := range map[string]locateCase{
		"local":            {files: files{"main.tf": formatContainers("jsonencode(local.a)") + "locals { a = [{\ntypo = 1 <<<\n}] }"}},
		"named container":  {files: files{"main.tf": formatContainers("jsonencode([\n{ name = \"log\", typo = 1 },\n{ name = \"app\", typo = 1 }, <<<\n])")}},
		"for_each":         {key: `["a"]`, files: files{"main.tf": formatContainers("jsonencode([each.value])\nfor_each = { a = { typo = 1 } } <<<")}},
		"variable default": {files: files{"main.tf": "variable \"c\" { default = { typo = 1 } } <<<\n" + formatContainers("jsonencode([var.c])")}},
		"module argument": {module: `module.m["b"]`, files: files{
			"m/main.tf": callerModule, "main.tf": "module \"m\" {\nsource = \"./m\"\nc = each.value\nfor_each = {\na = { typo = 1 }\nb = { typo = 1 } <<<\n}\n}",
		}},
		"module output": {files: files{
			"m/main.tf": "output \"a\" { value = { typo = 1 } }\noutput \"b\" { value = { typo = 1 } } <<<",
			"main.tf":   formatContainers("jsonencode([module.m.b])") + `module "m" { source = "./m" }`,
		}},
		"file named by each.key": {key: `["a"]`, files: files{
			"main.tf": formatContainers("file(\"${each.key}.json\")\nfor_each = toset([\"a\"])"), "a.json": "[{\n\"typo\": 1 <<<\n}]",
		}},
		"template_file": {files: files{
			"main.tf": formatContainers("data.template_file.c.rendered") + `data "template_file" "c" { template = file("c.yaml") }`, "c.yaml": "- name: app\n  typo: 1 <<<",
		}},
		"terraform_data": {files: files{"main.tf": formatContainers("jsonencode([terraform_data.c.output])") + `resource "terraform_data" "c" { input = { typo = 1 } } <<<`}},
	} {
		declaration, expected := test.bindResource(t)
		if declaration.FindKey("container_definitions", "typo", "app") {
			t.Errorf("%s: the key is reported as downloaded", name)
		}
		if actual := declaration.Locate("container_definitions.typo", "app"); actual.File != expected.File || actual.Line != expected.Line {
			t.Errorf("%s: got %s:%d, expected %s:%d", name, actual.File, actual.Line, expected.File, expected.Line)
		}
	}
}

func TestFindKey_ReportsKeyInDownloadedModule(t *testing.T) {
	for argument, expected := range map[string]bool{"": true, "c = { typo = 1 }": false} {
		directory := hcltest.WriteModule(t, files{
			"main.tf":                         strings.Join([]string{`module "m" {`, `source = "a/b/c"`, argument, "}"}, "\n"),
			".terraform/modules/modules.json": moduleManifest,
			".terraform/modules/m/main.tf":    "variable \"c\" { default = { typo = 1 } }\n" + formatContainers("jsonencode([var.c])"),
		})
		declaration := bindResources(t, hcl.Options{Dir: directory}, nil, hcltest.NewObject("module.m", "thing.subject", `{}`))[0]
		if actual := declaration.FindKey("container_definitions", "typo", "app"); actual != expected {
			t.Errorf("with the argument %q, downloaded is %t", argument, actual)
		}
	}
}
