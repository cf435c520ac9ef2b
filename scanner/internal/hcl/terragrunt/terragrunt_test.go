package terragrunt

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// writeUnit writes live/api/terragrunt.hcl and the files that it may read, and returns its analyzer and path.
func writeUnit(t *testing.T, content string) (*Analyzer, string) {
	t.Helper()
	root := t.TempDir()
	for name, text := range map[string]string{
		"live/api/terragrunt.hcl": content,
		"mocked.hcl":              "inputs = { a = dependency.d.outputs.a, literal = 1 }\n",
		"env.hcl":                 "locals {\n  tag = get_env(\"ECSAUDIT_TEST_UNSET\", \"latest\")\n  name = \"web\"\n}\n",
		"live/nested.hcl":         "locals {\n  env = read_terragrunt_config(\"../env.hcl\")\n}\ninputs = { a = local.env.locals.tag }\n",
	} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return NewAnalyzer(filepath.Join(root, "live/api")), filepath.Join(root, "live/api/terragrunt.hcl")
}

func TestAnalyzeInputs_FindsPlaceholders(t *testing.T) {
	t.Setenv("ECSAUDIT_TEST_SET", "1")
	const locals = `locals {
  parent = dirname(find_in_parent_folders("env.hcl"))
  env    = read_terragrunt_config("${local.parent}/env.hcl")
  mocked = read_terragrunt_config("../../mocked.hcl")
  cycle  = local.cycle
}
`
	include := func(name, argument string) string {
		return "\ninclude \"x\" {\n  path = find_in_parent_folders(\"" + name + "\")\n  " + argument + "\n}\n"
	}
	for inputs, expected := range map[string]bool{
		`{ a = "x", b = dependency.d.outputs.b }`:                             false,
		`{ "a" = "${dependency.d.outputs.url}:1" }`:                           true,
		`{ a = [for id in dependency.d.outputs.ids : id] }`:                   true,
		`{ a = [for id in ["x"] : upper(id)] }`:                               false,
		`{ a = 1, (dependency.d.outputs.key) = 2 }`:                           true,
		`merge(dependency.d.outputs, { a = 1 })`:                              false,
		`merge({ a = 1 }, dependency.d.outputs)`:                              true,
		`merge(yamldecode(file("x.yaml")), { b = dependency.d.outputs.b })`:   false,
		`true ? dependency.d.outputs : {}`:                                    true,
		`{ a = get_env("ECSAUDIT_TEST_UNSET", "latest") }`:                    true,
		`{ a = get_env("ECSAUDIT_TEST_SET", "latest") }`:                      false,
		`{ a = run_cmd("git", "rev-parse", "HEAD") }`:                         true,
		`{ a = feature.canary.value }`:                                        true,
		`{ a = "web:${local.env.locals.tag}" }`:                               true,
		`{ a = "${local.env.locals.name}:1" }`:                                false,
		`{ a = local.mocked.dependency.d.outputs.a }`:                         true,
		`{ a = local.mocked.inputs["literal"] }`:                              false,
		`merge(local.mocked.inputs, {})`:                                      true,
		`merge(local.mocked.inputs, { a = 1 })`:                               false,
		`read_terragrunt_config("../nested.hcl").inputs`:                      true,
		`read_terragrunt_config(file("path")).inputs`:                         true,
		`read_terragrunt_config("absent.hcl", { inputs = { a = 1 } }).inputs`: false,
		`{ a = local.cycle }`:                                                 true,
		`{}` + include("mocked.hcl", ""):                                      true,
		`{}` + include("mocked.hcl", `merge_strategy = "no_merge"`):           false,
		`{ a = 1 }` + include("mocked.hcl", ""):                               false,
		`{ a = {} }` + include("mocked.hcl", `merge_strategy = "deep"`):       true,
		`{ a = include.x.locals.tag }` + include("env.hcl", ""):               true,
		`{ a = include.x.locals.name }` + include("env.hcl", ""):              false,
	} {
		analyzer, path := writeUnit(t, locals+"inputs = "+inputs)
		if actual := analyzer.AnalyzeInputs(path).Member("a").IsTainted(); actual != expected {
			t.Errorf("inputs = %s: a is tainted: %t, expected %t", inputs, actual, expected)
		}
	}
}

func TestAddFallbacks_WrapsOnlyTaintedExpressions(t *testing.T) {
	for inputs, expected := range map[string]string{
		`merge({ a = 1 }, { b = 2 })`: "",
		`merge({ a = 1 }, { b = dependency.d.outputs.b }, dependency.d.outputs.c)`: "inputs = merge({ a = 1 }, " +
			"{ b = try(dependency.d.outputs.b, null) }, try(dependency.d.outputs.c, {}))",
	} {
		analyzer, path := writeUnit(t, "inputs = "+inputs)
		analyzer.AnalyzeInputs(path)
		if actual := strings.ReplaceAll(string(analyzer.AddFallbacks()[path]), "\n", ""); actual != expected {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
}

func TestHasTaintedVarFiles_DetectsEnvironmentDefault(t *testing.T) {
	for name, expected := range map[string]bool{`"prod.tfvars"`: false, `"${get_env("ECSAUDIT_TEST_UNSET", "dev")}.tfvars"`: true} {
		analyzer, path := writeUnit(t, "terraform {\n  extra_arguments \"a\" {\n    required_var_files = ["+name+"]\n  }\n}\n")
		if analyzer.AnalyzeInputs(path); analyzer.HasTaintedVarFiles() != expected {
			t.Errorf("%s: expected %t", name, expected)
		}
	}
}
