package locate_test

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"maps"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"ecsaudit/scanner/internal/hcl"
	"ecsaudit/scanner/internal/hcl/hcltest"
	"ecsaudit/scanner/internal/hcl/terragrunt"
	"ecsaudit/scanner/internal/resource"
)

type files = hcltest.Files

// expectedLineMarker marks the expected line. It is removed before the files are written.
const expectedLineMarker = "<<<"

func formatResource(body string) string { return "resource \"thing\" \"subject\" {\n" + body + "\n}\n" }

func formatContainers(value string) string { return formatResource("container_definitions = " + value) }

func formatImage(image string) string {
	return formatContainers("jsonencode([{\nname = \"app\"\nimage = " + image + "\n}])")
}

const (
	moduleManifest  = `{"Modules": [{"Key": "m", "Dir": ".terraform/modules/m"}, {"Key": "m.c", "Dir": ".terraform/modules/m/c"}]}`
	containerModule = `
variable "name" {}
variable "image" {}
variable "user" { default = null }
locals {
  all = { name = var.name, image = var.image, user = var.user }
  set = { for key, value in local.all : key => value if value != null }
}
output "object" { value = local.set }
output "json" { value = jsonencode(local.set) }`
	twoBalancers = `
load_balancer {
  target_group_arn = "arn:aws:elasticloadbalancing:r:1:targetgroup/one/1"
  container_name = "app"
  container_port = 80
}
load_balancer {
  target_group_arn = "arn:aws:elasticloadbalancing:r:1:targetgroup/two/2" %s
  container_name = "app"
  container_port = 81 %s
}`
)

type locateCase struct {
	files files
	// path defaults to "container_definitions.image".
	path, module, key string
	// plannedVariables is nil for a state.
	plannedVariables map[string]string
	// inputs holds the inputs of a Terragrunt unit in ../live/app.
	inputs map[string]string
}

func newLocateCases() map[string]locateCase {
	const tagged = `variable "tag" {}` + "\n"
	byTag := formatImage(`"repo:${var.tag}"`)
	downloaded := func(root string) files {
		return files{
			"main.tf": root, ".terraform/modules/modules.json": moduleManifest, ".terraform/modules/m/c/main.tf": containerModule,
			".terraform/modules/m/main.tf": `variable "containers" {}
module "c" {
  source = "./c"
  for_each = var.containers
  name = each.key
  image = try(each.value.image, "theirs:latest")
  user = try(each.value.user, null)
}
` + formatContainers("jsonencode([for c in module.c : c.object])"),
		}
	}
	return map[string]locateCase{
		"a literal":                  {files: files{"main.tf": formatImage(`"repo:latest" <<<`)}},
		"locals":                     {files: files{"main.tf": formatImage("local.a") + "locals {\na = local.b.c\nb = {\nc = \"x\" <<<\n}\n}"}},
		"the tag and not the name":   {files: files{"main.tf": formatImage(`"${local.repo}:${local.tag}"`) + "locals {\nrepo = \"r\"\ntag = \"latest\" <<<\n}"}},
		"literal tag":                {files: files{"main.tf": formatImage(`"${local.repo}:latest" <<<`) + `locals { repo = "r" }`}},
		"no tag after a port":        {files: files{"main.tf": formatImage(`"host:5000/${local.name}" <<<`) + `locals { name = "r" }`}},
		"a name with its tag":        {files: files{"main.tf": formatImage(`"host/${local.name}"`) + `locals { name = "r:latest" } <<<`}},
		"format":                     {files: files{"main.tf": formatImage(`format("%s:%s", "r", local.tag)`) + `locals { tag = "latest" } <<<`}},
		"join":                       {files: files{"main.tf": formatImage(`join(":", ["r", local.tag])`) + `locals { tag = "latest" } <<<`}},
		"a condition":                {files: files{"main.tf": formatImage("(1 > 2\n? \"a\"\n: \"b\") <<<")}},
		"an unknown condition":       {files: files{"main.tf": formatImage("thing.other.on ? local.a : local.a <<<") + `locals { a = "x" }`}},
		"merge":                      {files: files{"main.tf": formatContainers("jsonencode([merge(local.a, local.b)])") + "locals {\na = { name = \"app\", image = \"a\" }\nb = { image = \"b\" } <<<\n}"}},
		"merge with unknown map":     {files: files{"main.tf": formatContainers("jsonencode([merge(local.a, thing.other.more)]) <<<") + `locals { a = { name = "app", image = "a" } }`}},
		"lookup, try and coalesce":   {files: files{"main.tf": formatImage(`coalesce("", try(local.m.no, lookup(local.m, "none", local.d)))`) + "locals {\nm = {}\nd = \"x\" <<<\n}"}},
		"reference cycle":            {files: files{"main.tf": formatImage("local.a") + "locals { a = local.a } <<<"}},
		"the second container":       {files: files{"main.tf": formatContainers("jsonencode(concat(local.a, [\n{ name = \"app\", image = \"b\" }, <<<\n]))") + `locals { a = [{ name = "log", image = "a" }] }`}},
		"a loop":                     {files: files{"main.tf": formatContainers("jsonencode([for name, c in local.all : { name = name, image = c.image }])") + "locals { all = {\nlog = { image = \"a\" }\napp = { image = \"b\" } <<<\n} }"}},
		"for_each":                   {key: `["b"]`, files: files{"main.tf": formatImage("each.value.image\n}])\nfor_each = merge(local.all)\nother = jsonencode([{") + "locals { all = {\na = { image = \"a\" }\nb = { image = \"b\" } <<<\n} }"}},
		"a heredoc":                  {files: files{"main.tf": formatContainers("<<-END\n  [{\n    \"name\": \"app\",\n    \"Image\": \"${thing.r.url}:latest\" <<<\n  }]\nEND")}},
		"a JSON file":                {files: files{"main.tf": formatContainers(`file("${path.module}/c.json")`), "c.json": "[\n\t{\"name\":\"log\",\"image\":\"a\"},\n\t{\"name\":\"app\",\n\t\"image\":\"b\"} <<<\n]"}},
		"a YAML file":                {files: files{"main.tf": formatImage(`yamldecode(file("c.yaml")).app.image`), "c.yaml": "# images\napp:\n  image: b <<<\n"}},
		"a template's variable":      {files: files{"main.tf": formatContainers("templatefile(\"c.tpl\", {\nport = 80\ntag = \"latest\" <<<\n})"), "c.tpl": `[{"name": "app", "cpu": ${port}, "image": "r:${tag}"}]`}},
		"a template's directives":    {files: files{"main.tf": formatContainers(`templatefile("c.tpl", { all = ["a", "b"] })`), "c.tpl": "[\n%{ for one in all ~}\n{\"name\": \"${one}\"},\n%{ endfor ~}\n%{ if true ~}\n{\"name\": \"app\",\n\"image\": \"r\"} <<<\n%{ endif ~}\n]"}},
		"template_file":              {files: files{"main.tf": formatContainers("data.template_file.c.rendered") + "data \"template_file\" \"c\" {\ntemplate = file(\"c.tpl\")\nvars = { image = \"r\" } <<<\n}", "c.tpl": `[{"name": "app", "image": "${image}"}]`}},
		"JSON syntax":                {files: files{"main.tf": formatImage("local.a.b"), "l.tf.json": "{\"locals\": {\"a\": {\n\"b\": \"x\" <<<\n}}}"}},
		"tfvars":                     {files: files{"main.tf": tagged + byTag, "terraform.tfvars": `tag = "old"`, "b.auto.tfvars": "\ntag = \"latest\" <<<"}},
		"tfvars in JSON":             {files: files{"main.tf": tagged + byTag, "terraform.tfvars.json": "{\n\"tag\": \"latest\" <<<\n}"}},
		"a sensitive variable":       {files: files{"main.tf": "variable \"tag\" { sensitive = true }\n" + byTag, "terraform.tfvars": `tag = "latest" <<<`}},
		"the default of a state":     {files: files{"main.tf": "variable \"tag\" {\ndefault = \"latest\" <<<\n}\n" + byTag}},
		"default overridden by -var": {files: files{"main.tf": "variable \"tag\" { default = \"v1\" }\n" + formatImage(`"repo:${var.tag}" <<<`)}},
		"a state's environment":      {files: files{"main.tf": tagged + byTag, "envs/a.tfvars": `tag = "v1"`, "envs/b.tfvars": `tag = "latest" <<<`}},
		"ambiguous tfvars files":     {files: files{"main.tf": tagged + formatImage(`"repo:${var.tag}" <<<`), "a.tfvars": `tag = "latest"`, "b.tfvars": `tag = "latest"`}},
		"a plan's environment":       {plannedVariables: map[string]string{"tag": `"latest"`, "env": `"b"`}, files: files{"main.tf": tagged + byTag, "a.tfvars": "tag = \"latest\"\nenv = \"a\"", "b.tfvars": "tag = \"latest\" <<<\nenv = \"b\""}},
		"a plan with -var":           {plannedVariables: map[string]string{"tag": `"latest"`}, files: files{"main.tf": tagged + formatImage(`"repo:${var.tag}" <<<`), "terraform.tfvars": `tag = "v1"`}},
		"a module's argument":        {module: `module.m["b"]`, files: files{"m/main.tf": tagged + byTag, "main.tf": "module \"m\" {\nsource = \"./m\"\ntag = each.value\nfor_each = {\na = \"v1\"\nb = \"latest\" <<<\n}\n}"}},
		"a module's default":         {module: "module.m", files: files{"m/main.tf": "variable \"tag\" {\ndefault = \"latest\"\n}\n" + byTag, "main.tf": `module "m" { source = "./m" } <<<`}},
		"a default that calls share": {files: files{"c/main.tf": strings.Replace(containerModule, `"image" {}`, `"image" { default = "r" }`, 1), "main.tf": formatContainers("jsonencode([module.a.object, module.b.object])") + "module \"a\" {\nsource = \"./c\"\nname = \"log\"\n}\nmodule \"b\" { <<<\nsource = \"./c\"\nname = \"app\"\n}"}},
		"an optional attribute":      {module: "module.m", files: files{"m/main.tf": "variable \"c\" {\ntype = object({\ntag = optional(string, \"latest\")\n})\n}\n" + formatImage(`"r:${var.c.tag}"`), "main.tf": "module \"m\" { <<<\nsource = \"./m\"\nc = {}\n}"}},
		"a container module":         {files: files{"c/main.tf": containerModule, "main.tf": formatContainers(`"[${module.c.json}]"`) + "module \"c\" {\nsource = \"./c\"\nname = \"app\"\nimage = \"r\" <<<\n}"}},
		"omitted module argument":    {path: "container_definitions.user", files: files{"c/main.tf": containerModule, "main.tf": formatContainers("jsonencode(module.c[*].object)") + "module \"c\" { <<<\nsource = \"./c\"\ncount = 1\nname = \"app\"\nimage = \"r\"\n}"}},
		"a repository's output":      {files: files{"r/main.tf": `output "url" { value = thing.r.url }`, "main.tf": formatImage("module.r.url <<<") + `module "r" { source = "./r" }`}},
		"a downloaded module":        {module: "module.m", files: downloaded("module \"m\" {\nsource = \"a/b/c\"\ncontainers = {\nlog = { image = \"a\" }\napp = {\nimage = \"b\" <<<\n}\n}\n}")},
		"a downloaded default":       {module: "module.m", files: downloaded("module \"m\" {\nsource = \"a/b/c\"\ncontainers = {\nlog = {}\napp = {} <<<\n}\n}")},
		"a setting that is not set":  {path: "container_definitions.user", files: files{"main.tf": formatContainers("jsonencode([{\nimage = \"r\"\nname = \"app\" <<<\n}])")}},
		"environment variable":       {path: "container_definitions.environment[B.b].value", files: files{"main.tf": formatImage("\"r\"\nenvironment = [for k, v in local.s : { name = k, value = v }]") + "locals { s = {\nA = \"a\"\n\"B.b\" = \"b\" <<<\n} }"}},
		"a block by its port":        {path: "load_balancer[app:81].container_port", files: files{"main.tf": formatResource(fmt.Sprintf(twoBalancers, "", expectedLineMarker))}},
		"a block by its group":       {path: "load_balancer[two].target_group_arn", files: files{"main.tf": formatResource(fmt.Sprintf(twoBalancers, expectedLineMarker, ""))}},
		"a dynamic block":            {path: "load_balancer[app:81].container_port", files: files{"main.tf": formatResource("dynamic \"load_balancer\" {\nfor_each = local.ports\ncontent {\ntarget_group_arn = thing.g.arn\ncontainer_name = \"app\"\ncontainer_port = load_balancer.value\n}\n}") + "locals { ports = [\n80,\n81, <<<\n] }"}},
		"shared resource argument":   {path: "network.subnets", module: "module.m", files: files{"m/main.tf": "variable \"s\" {}\n" + formatResource("network {\nsubnets = var.s\n}"), "main.tf": "module \"m\" {\nsource = \"./m\"\ns = local.s <<<\n}\nlocals { s = [\"subnet-1\"] }"}},
		"a Terragrunt input":         {inputs: map[string]string{"tag": `"latest"`}, files: files{"main.tf": tagged + byTag, "../live/root.hcl": `inputs = { tag = "v1" }`, "../live/app/terragrunt.hcl": "locals {\ntag = \"latest\" <<<\n}\ninputs = merge({ a = 1 }, { tag = local.tag })"}},
		"a default that units share": {inputs: map[string]string{}, files: files{"main.tf": `variable "tag" { default = "latest" }` + "\n" + byTag, "../live/app/terragrunt.hcl": "inputs = {} <<<"}},
		"an included input":          {inputs: map[string]string{"tag": `"latest"`}, files: files{"main.tf": tagged + byTag, "../live/root.hcl": `inputs = { tag = "latest" } <<<`, "../live/app/terragrunt.hcl": "inputs = { a = 1 }"}},
		"an environment's file":      {inputs: map[string]string{"tag": `"latest"`}, files: files{"main.tf": tagged + byTag, "../live/env.hcl": `locals { tag = "latest" } <<<`, "../live/app/terragrunt.hcl": "locals { env = read_terragrunt_config(find_in_parent_folders(\"env.hcl\")) }\ninputs = { tag = local.env.locals.tag }"}},
		"an exposed include":         {inputs: map[string]string{"tag": `"latest"`}, files: files{"main.tf": tagged + byTag, "../live/root.hcl": `locals { tag = "latest" } <<<`, "../live/app/terragrunt.hcl": "include \"root\" { path = \"../root.hcl\" }\ninputs = { tag = include.root.locals.tag }"}},
		"a dependency's output":      {inputs: map[string]string{}, files: files{"main.tf": tagged + byTag, "../live/app/terragrunt.hcl": "inputs = {\ntag = dependency.build.outputs.tag <<<\n}"}},
	}
}

// bindResources opens the module in options.Dir with a state of objects, or a plan if plannedVariables is not nil.
func bindResources(t *testing.T, options hcl.Options, plannedVariables map[string]string, objects ...*resource.Object) (declarations []*hcl.Resource) {
	t.Helper()
	options.Boundary, options.DataDir = filepath.Dir(options.Dir), filepath.Join(options.Dir, ".terraform")
	locator, err := hcl.Open(options)
	if err != nil {
		t.Fatal(err)
	}
	stack := hcltest.NewStack(objects...)
	stack.DescribesChange, stack.Variables = plannedVariables != nil, toJSONValues(plannedVariables)
	locator.Bind(t.Context(), stack)
	for _, object := range objects {
		declaration, err := locator.FindResource(object)
		if err != nil {
			t.Fatal(err)
		}
		declarations = append(declarations, declaration)
	}
	return declarations
}

func toJSONValues(texts map[string]string) map[string]jsontext.Value {
	values := map[string]jsontext.Value{}
	for name, text := range texts {
		values[name] = jsontext.Value(text)
	}
	return values
}

// bindResource returns thing.subject, whose recorded image is repo:latest, and the position of expectedLineMarker.
func (c locateCase) bindResource(t *testing.T) (declaration *hcl.Resource, expected resource.Position) {
	t.Helper()
	contents := maps.Clone(c.files)
	for file, text := range contents {
		if prefix, suffix, isMarked := strings.Cut(text, expectedLineMarker); isMarked {
			expected.File, expected.Line, contents[file] = file, 1+strings.Count(prefix, "\n"), prefix+suffix
		}
	}
	options := hcl.Options{Dir: hcltest.WriteModule(t, contents)}
	expected.File = filepath.Join(options.Dir, expected.File)
	if directory := filepath.Join(options.Dir, "..", "live", "app"); c.inputs != nil {
		unitFiles := []string{filepath.Join(directory, "terragrunt.hcl"), filepath.Join(directory, "..", "root.hcl")}
		options.Unit = &terragrunt.Unit{Dir: directory, Files: unitFiles, Inputs: toJSONValues(c.inputs)}
	}
	attributes := `{"container_definitions": ` + strconv.Quote(`[{"name": "app", "image": "repo:latest"}]`) + `}`
	return bindResources(t, options, c.plannedVariables, hcltest.NewObject(c.module, "thing.subject"+c.key, attributes))[0], expected
}

func TestLocate_ReturnsLineToEdit(t *testing.T) {
	for name, test := range newLocateCases() {
		t.Run(name, func(t *testing.T) {
			declaration, expected := test.bindResource(t)
			if actual := declaration.Locate(cmp.Or(test.path, "container_definitions.image"), "app"); actual.File != expected.File || actual.Line != expected.Line {
				t.Errorf("got %s:%d, expected %s:%d", actual.File, actual.Line, expected.File, expected.Line)
			}
		})
	}
}

func TestLocateInBlock_DoesNotFollowReferences(t *testing.T) {
	for _, code := range []string{formatImage("local.a <<<"), formatContainers("jsonencode(local.a) <<<")} {
		declaration, expected := locateCase{files: files{"main.tf": code + `locals { a = "r" }`}}.bindResource(t)
		if actual := declaration.LocateInBlock("container_definitions.image", "app"); actual.Line != expected.Line {
			t.Errorf("%s: got line %d, expected %d", code, actual.Line, expected.Line)
		}
	}
}

func TestLocate_ModuleDownloadedByTerragruntIsLocatedInUnit(t *testing.T) {
	unitDirectory := hcltest.WriteModule(t, files{".terragrunt-cache/a/main.tf": formatImage(`"r"`)})
	options := hcl.Options{Dir: filepath.Join(unitDirectory, ".terragrunt-cache", "a"), Unit: &terragrunt.Unit{Dir: unitDirectory, Downloaded: true}}
	declaration := bindResources(t, options, nil, hcltest.NewObject("", "thing.subject", `{}`))[0]
	if actual := declaration.Locate("container_definitions.image", "app"); actual.File != filepath.Join(unitDirectory, "terragrunt.hcl") {
		t.Errorf("located at %v", actual)
	}
}

func TestLocate_SharedMapIsTracedOnce(t *testing.T) {
	const instanceCount = 500
	var entries strings.Builder
	var objects []*resource.Object
	for i := range instanceCount {
		fmt.Fprintf(&entries, "s%d = { size = %d }\n", i, i)
		objects = append(objects, hcltest.NewObject("", fmt.Sprintf(`thing.subject["s%d"]`, i), `{}`))
	}
	directory := hcltest.WriteModule(t, files{"main.tf": "locals {\nall = {\n" + entries.String() + "}\nused = { for k, v in local.all : k => v if v.size >= 0 }\n}\n" +
		formatResource("for_each = local.used\nother = merge(each.value, local.used[each.key]).size")})
	for i, declaration := range bindResources(t, hcl.Options{Dir: directory}, nil, objects...) {
		actual := declaration.Locate("other", "")
		if stepCount := declaration.StepCount(); actual.Line != i+3 || !actual.IsLiteral || i > 0 && stepCount > 100 {
			t.Fatalf("%s is at line %d after %d steps", objects[i].Address, actual.Line, stepCount)
		}
	}
}

func TestLocate_ExponentialValueStopsAtStepLimit(t *testing.T) {
	locals := "locals {\nl0 = [{ name = \"other\" }]\n"
	for i := range 60 {
		locals += fmt.Sprintf("l%d = concat(local.l%d, local.l%d)\n", i+1, i, i)
	}
	declaration, _ := locateCase{files: files{"main.tf": formatContainers("jsonencode(local.l60)") + locals + "}"}}.bindResource(t)
	if actual := declaration.Locate("container_definitions.image", "app"); actual.Line != 65 {
		t.Errorf("located at %v", actual)
	}
}
