package hcl

import (
	"encoding/json/jsontext"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/hcl/hcltest"
	"ecsaudit/scanner/internal/resource"
)

type files = hcltest.Files

// bindFiles writes a root module in a repository, and returns the declaration of objects[0].
func bindFiles(t testing.TB, content files, objects ...*resource.Object) *Resource {
	t.Helper()
	dir := hcltest.WriteModule(t, content)
	return bindOptions(t, Options{Dir: dir, Boundary: filepath.Dir(dir), DataDir: filepath.Join(dir, ".terraform")}, objects...)
}

func bindOptions(t testing.TB, options Options, objects ...*resource.Object) *Resource {
	t.Helper()
	tree, err := Open(options)
	if err != nil {
		t.Fatal(err)
	}
	tree.Bind(t.Context(), hcltest.NewStack(objects...))
	declaration, err := tree.FindResource(objects[0])
	if err != nil {
		t.Fatal(err)
	}
	return declaration
}

const rootModuleFixture = `
variable "given" {}
variable "defaulted" { default = "guess" }
variable "secret" { sensitive = true }
locals {
  u     = thing.new.id
  image = "${local.u}:latest"
  self  = local.self
}
resource "thing" "new" {}
resource "thing" "old" { for_each = toset(["a", "b"]) }
resource "thing" "none" { count = 0 }
resource "aws_ecr_repository" "app" {}
module "child" {
  source   = "./child"
  for_each = { a = { name = "first" }, b = { name = "second", port = 2 } }
  settings = each.value
}
`

const childModuleFixture = `
variable "settings" { type = object({ name = string, port = optional(number, 1) }) }
variable "tag" { default = "v1" }
output "label" { value = "${var.settings.name}:${var.settings.port}:${var.tag}" }
output "text" { value = file("${path.module}/text.txt") }
`

func newFixtureObjects() []*resource.Object {
	return []*resource.Object{
		hcltest.NewObject("", "thing.subject", `{}`), hcltest.NewObject("", "thing.new", `{"name": "n"}`, "id", "maybe"),
		hcltest.NewObject("", `thing.old["a"]`, `{"id": "A"}`), hcltest.NewObject("", `thing.old["b"]`, `{"id": "B"}`),
		hcltest.NewObject("", "aws_ecr_repository.app", `{}`, "repository_url"),
	}
}

func evaluateExpression(t testing.TB, expression string, extraFiles files) resource.Value {
	t.Helper()
	content := files{
		"main.tf": rootModuleFixture + "resource \"thing\" \"subject\" {\n  value = " + expression + "\n}\n", "child/main.tf": childModuleFixture,
		"child/text.txt": "text", "terraform.tfvars": "given = \"early\"\nsecret = \"canary\"", "z.auto.tfvars.json": `{"given": "${given}"}`,
		"list.tftpl": `[%{ for name in names }"${name}",%{ endfor }${port}]`, "loop.tftpl": `${templatefile("loop.tftpl", {})}`,
	}
	maps.Copy(content, extraFiles)
	return bindFiles(t, content, newFixtureObjects()...).Argument("value")
}

func TestArgument_PreservesKnownParts(t *testing.T) {
	const unknownText = "(unknown)"
	for expression, expected := range map[string]string{
		`var.given`:                          "${given}",
		`"a-${var.defaulted}"`:               "a-" + unknownText,
		`"a-${var.secret}"`:                  "a-(sensitive)",
		`upper(var.secret)`:                  "(sensitive)",
		`"a-${base64encode(var.secret)}"`:    "a-(sensitive)",
		`nonsensitive(var.secret)`:           "canary",
		`"${thing.new.name}/${local.image}"`: "n/" + unknownText + ":latest",
		`jsonencode([{ image = local.image, cpu = thing.new.maybe }])`:                    `[{"cpu":"` + unknownText + `","image":"` + unknownText + `:latest"}]`,
		`jsonencode({ for k, v in { a = local.image, b = null } : k => v if v != null })`: `{"a":"` + unknownText + `:latest"}`,
		`format("%s:%s", local.u, "v2")`:                                                  unknownText + ":v2",
		`join(":", [local.u, "v2"])`:                                                      unknownText + ":v2",
		`jsondecode("{\"a\": ${local.u}, \"b\": \"${local.image}\"}").b`:                  unknownText + ":latest",
		`yamldecode("image: ${local.image}").image`:                                       unknownText + ":latest",
		`merge({ a = 1 }, { image = local.image }).image`:                                 unknownText + ":latest",
		`coalesce("", null, local.image)`:                                                 unknownText + ":latest",
		`templatefile("list.tftpl", { names = ["a", local.u], port = local.u })`:          `["a","` + unknownText + `",` + unknownText + `]`,
		`join(",", [for each in thing.old : each.id])`:                                    "A,B",
		`join(",", values(thing.old)[*].id)`:                                              "A,B",
		`try(thing.none[0].id, thing.old["b"].id)`:                                        "B",
		`one(thing.none[*].id) == null`:                                                   "true",
		`lookup({ a = 1 }, "b", 2) + length("abc") + max([1, 2]...)`:                      "7",
		`replace("a.b", "/[.]/", "-")`:                                                    "a-b",
		`module.child["a"].label`:                                                         "first:1:v1",
		`join(" ", [for call in module.child : call.label])`:                              "first:1:v1 second:2:v1",
		`module.child[lower("B")].text`:                                                   "text",
		`can(regex("a", local.image))`:                                                    "true",
		`(true ? 1 : "a") == "1"`:                                                         "true",
		`element(values(thing.old)[*].id, 1)`:                                             "B",
		`element(values(thing.old)[*].id, 2)`:                                             "A",

		// These results depend on the unknown values.
		`local.image == "x" ? "a" : "b"`:                        unknownText,
		`length(local.image)`:                                   unknownText,
		`split(":", local.image)[0]`:                            unknownText,
		`substr(local.image, 0, 3)`:                             unknownText,
		`replace(local.image, "a", "b")`:                        unknownText,
		`format("%.3s", local.image)`:                           unknownText,
		`coalesce("${thing.new.maybe}${thing.new.maybe}", "a")`: unknownText,
		`try(tonumber(local.image), 1)`:                         unknownText,
		`try("${thing.new.maybe.url}:latest", "a")`:             unknownText,
		`try(bcrypt("a"), "fallback")`:                          unknownText,
		`can(regex("b", local.image))`:                          unknownText,
		`{ (local.image) = 1 }["a"]`:                            unknownText,
		`lookup({ a = 1 }, local.image, 2)`:                     unknownText,
		`local.self`:                                            unknownText,
		`thing.absent.id`:                                       unknownText,
		`terraform.workspace`:                                   unknownText,
	} {
		if actual := unknown.FormatPlaceholders(evaluateExpression(t, expression, nil).Text); actual != expected {
			t.Errorf("%s = %s, expected %s", expression, actual, expected)
		}
	}
	if actual := evaluateExpression(t, `"${aws_ecr_repository.app.repository_url}:v2"`, nil).Text; actual != unknown.NewRepositoryPlaceholder(0)+":v2" {
		t.Errorf("a repository's URL is %q", actual)
	}
}

func TestReadFile_RejectsPathsOutsideRepository(t *testing.T) {
	extraFiles := files{"../../secret": "canary", "../.git/config": "canary", "link": "-> ../../secret", "up": "-> ../..", "../sibling": "fine", "near": "-> ../sibling"}
	for _, path := range []string{"../../secret", "link", "up/secret", "../.git/config", "../.GIT/../.git/config", "child"} {
		for _, call := range []string{`file(%q)`, `templatefile(%q, {})`} {
			if actual := evaluateExpression(t, fmt.Sprintf(call, path), extraFiles); actual.IsKnown() || !strings.Contains(actual.UnavailableReason, path) {
				t.Errorf("%s returns %+v", fmt.Sprintf(call, path), actual)
			}
		}
	}
	if actual := evaluateExpression(t, `file("near")`, extraFiles); actual.Text != "fine" {
		t.Errorf("a link within the repository returns %+v", actual)
	}
}

func TestArgument_StopsAtStepLimit(t *testing.T) {
	doublingLocals := "locals {\n  d0 = \"0123456789\"\n"
	for i := range 60 {
		doublingLocals += fmt.Sprintf("  d%d = \"${local.d%d}${local.d%[2]d}\"\n", i+1, i)
	}
	for expression, extraFiles := range map[string]files{
		`local.d60`: {"doubling.tf": doublingLocals + "}\n"},
		`length(setproduct(range(1000), range(1000), range(1000)))`: nil,
		`indent(2000000000, "a\nb")`:                                nil,
		`format("%2000000000d", 1)`:                                 nil,
		`templatefile("loop.tftpl", {})`:                            nil,
		`"a${1e9999999}"`:                                           nil,
		`tostring(1e-9999999)`:                                      nil,
	} {
		if actual := evaluateExpression(t, expression, extraFiles); actual.IsKnown() || !strings.Contains(actual.UnavailableReason, "limit") {
			t.Errorf("%s returns %.100q because %q", expression, actual.Text, actual.UnavailableReason)
		}
	}
}

func TestArgument_OriginsFollowSelectedBranch(t *testing.T) {
	for expression, expected := range map[string]string{
		`true ? local.own : data.aws_ecs_task_definition.live.arn`:      `aws_ecs_task_definition.all["b"] arn`,
		`"web:${max(1, data.aws_ecs_task_definition.live.revision)}"`:   `data.aws_ecs_task_definition.live revision`,
		`replace(local.own, "/:\\d+$/", "")`:                            `aws_ecs_task_definition.all["b"] arn`,
		`{ for k, v in aws_ecs_task_definition.all : k => v.arn }["a"]`: `aws_ecs_task_definition.all["a"] arn`,
		`thing.absent.id == "" ? local.own : "web:1"`:                   `aws_ecs_task_definition.all["b"] arn uncertain`,
		`aws_ecs_task_definition.all[thing.absent.id].arn`:              `aws_ecs_task_definition.all["a"] arn any`,
	} {
		value := bindFiles(t, files{"main.tf": `
			resource "aws_ecs_task_definition" "all" { for_each = toset(["a", "b"]) }
			data "aws_ecs_task_definition" "live" {}
			locals { own = aws_ecs_task_definition.all["b"].arn }
			resource "thing" "subject" { value = ` + expression + ` }`},
			hcltest.NewObject("", "thing.subject", `{}`), hcltest.NewObject("", `aws_ecs_task_definition.all["a"]`, `{"arn": "a:1"}`),
			hcltest.NewObject("", `aws_ecs_task_definition.all["b"]`, `{}`, "arn"), hcltest.NewObject("", "data.aws_ecs_task_definition.live", `{"arn": "a:2", "revision": 2}`),
		).Argument("value")
		var actual []string
		for _, origin := range value.Origins {
			actual = append(actual, origin.Object.Address, origin.Attribute, map[bool]string{true: "any"}[origin.AnyInstance])
		}
		if actual := strings.Join(strings.Fields(strings.Join(append(actual, map[bool]string{true: "uncertain"}[value.Uncertain]), " ")), " "); actual != expected {
			t.Errorf("%s has the origins %s, expected %s", expression, actual, expected)
		}
	}
}

func TestIgnores_FollowsTerraformMergeOrder(t *testing.T) {
	block := func(body string) string { return "resource \"thing\" \"subject\" {\n" + body + "\n}\n" }
	formatIgnoreChanges := func(list string) string { return block("lifecycle {\n  ignore_changes = " + list + "\n}") }
	for name, testCase := range map[string]struct {
		files    files
		expected string
	}{
		"all syntax variants": {files{"a.tf": formatIgnoreChanges(`[a, "b", c[0].d, tags["e"]]`)}, "a b c.d tags a.tf:3"},
		"all":                 {files{"a.tf": formatIgnoreChanges("all")}, "all a.tf:3"},
		"legacy wildcard":     {files{"a.tf": formatIgnoreChanges(`["*"]`)}, "all a.tf:3"},
		"an override":         {files{"z.tf": formatIgnoreChanges("[b]"), "a_override.tf": formatIgnoreChanges("[a]")}, "a a_override.tf:3"},
		"an empty override":   {files{"z.tf": formatIgnoreChanges("[a]"), "override.tf": formatIgnoreChanges("[]")}, "a z.tf:3"},
		"another lifecycle":   {files{"z.tf": formatIgnoreChanges("[a]"), "override.tf": block("lifecycle {\n  prevent_destroy = true\n}")}, "a z.tf:3"},
		".tofu shadows .tf":   {files{"a.tf": formatIgnoreChanges("[b]"), "a.tofu": formatIgnoreChanges("[a]"), ".hidden.tf": "{", "a.tf~": "{"}, "a a.tofu:3"},
		"JSON":                {files{"a.tf.json": "{\"resource\": {\"thing\": {\"subject\": {\n\"lifecycle\": {\"ignore_changes\": [\"a\"]}}}}}"}, "a a.tf.json:2"},
		"JSON with all":       {files{"a.tf.json": `{"resource": {"thing": {"subject": {"lifecycle": [{"ignore_changes": "all"}]}}}}`}, "all a.tf.json:1"},
	} {
		resource := bindFiles(t, testCase.files, hcltest.NewObject("", "thing.subject", `{}`))
		position := resource.Locate("ignore_changes.a", "")
		if actual := fmt.Sprintf("%s %s:%d", strings.Join(resource.Ignores(), " "), filepath.Base(position.File), position.Line); actual != testCase.expected {
			t.Errorf("%s: got %q, expected %q", name, actual, testCase.expected)
		}
	}
}

func TestArgument_JSONTemplatePreservesKnownText(t *testing.T) {
	resource := bindFiles(t, files{"a.tf.json": `{"resource": {"thing": {"subject": {"value": "${local.all[0]}"}, "new": {}}},
		"locals": {"all": ["${thing.new.id}:latest"]}}`}, newFixtureObjects()...)
	if actual := resource.Argument("value").Text; unknown.FormatPlaceholders(actual) != "(unknown):latest" {
		t.Errorf("got %q", actual)
	}
}

func TestDownloadedModule_IsLocatedAtCallAndCannotWaive(t *testing.T) {
	resource := bindFiles(t, files{
		"main.tf":                                     `module "own" { source = "./own" }`,
		"own/main.tf":                                 "# ecsaudit:ignore ours why\nmodule \"theirs\" {\n  source = \"acme/app/aws\"\n}",
		".terraform/modules/modules.json":             `{"Modules": [{"Key": "own.theirs", "Dir": ".terraform/modules/own.theirs"}]}`,
		".terraform/modules/own.theirs/main.tf":       `module "inner" { source = "./inner" }`,
		".terraform/modules/own.theirs/inner/main.tf": "# ecsaudit:ignore theirs why\nresource \"thing\" \"subject\" {}",
	}, hcltest.NewObject(`module.own.module.theirs["a.b"].module.inner`, "thing.subject", `{}`))
	if actual := resource.Locate("value", ""); !strings.HasSuffix(filepath.ToSlash(actual.File), "infra/own/main.tf") || actual.Line != 2 {
		t.Errorf("located at %v", actual)
	}
	if waivers := resource.Waivers(); len(waivers) != 1 || waivers[0].Rule != "ours" {
		t.Errorf("the waivers are %v", waivers)
	}
}

func TestHasForwardingListener_FollowsReferencesAcrossModules(t *testing.T) {
	const listener = "variable \"group\" {}\nresource \"aws_alb_listener\" \"a\" {\n  default_action {\n    target_group_arn = var.group\n  }\n}"
	for call, expected := range map[string]string{
		"source = \"./edge\"\ngroup = local.groups[0]": "true", "source = \"./edge\"\ngroup = \"other\"": "false", "source = \"acme/edge/aws\"": "unknown",
	} {
		forwarded := bindFiles(t, files{
			"edge/main.tf": listener,
			"main.tf":      "resource \"aws_lb_target_group\" \"a\" {}\nlocals {\n  groups = [aws_lb_target_group.a.arn]\n}\nmodule \"edge\" {\n" + call + "\n}",
		}, hcltest.NewObject("", "aws_lb_target_group.a", `{}`)).HasForwardingListener()
		actual := "unknown"
		if forwarded != nil {
			actual = fmt.Sprint(*forwarded)
		}
		if actual != expected {
			t.Errorf("%s returns %s", call, actual)
		}
	}
}

func FuzzEvaluate(f *testing.F) {
	for _, seed := range []string{
		`jsonencode([{ image = "${local.u}:${var.secret}" }])`, `[for k, v in module.child : v.label if k != "a"][0]`,
		`try(coalesce(thing.old["a"].id, lookup({}, "a", 1)), format("%s", 1))`, `join("", flatten([split(",", var.secret), range(3)]))`,
		`"%{ for x in thing.old }${x.id}%{ endfor }"`, `yamldecode(replace(jsonencode({ a = var.secret }), "a", "b")).b`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, expression string) {
		tree, err := Open(Options{Dir: "absent", Boundary: "absent", Archive: &Archive{Files: map[string]map[string][]byte{
			"": {"main.tf": []byte(rootModuleFixture + "resource \"thing\" \"subject\" {\n  value = " + expression + "\n}\n")}, "child": {"main.tf": []byte(childModuleFixture)},
		}}})
		if err != nil {
			return
		}
		objects := newFixtureObjects()
		stack := hcltest.NewStack(objects...)
		stack.DescribesChange, stack.Variables = true, map[string]jsontext.Value{"secret": []byte(`"the planted value"`)}
		tree.Bind(t.Context(), stack)
		resource, err := tree.FindResource(objects[0])
		if err != nil {
			return
		}
		resource.Locate("container_definitions.image", "app")
		resource.ConfiguredAttributes("value")
		resource.After()
		resource.HasForwardingListener()
		resource.Ignores()
		if value := resource.Argument("value"); strings.Contains(value.Text+value.UnavailableReason, "the planted value") && !strings.Contains(expression, "planted") && !strings.Contains(expression, "nonsensitive") {
			t.Errorf("a sensitive value leaked: %+v", value)
		}
	})
}
