package depgraph_test

import (
	"encoding/json/jsontext"
	"strings"
	"testing"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/depgraph"
	"ecsaudit/scanner/internal/hcl"
	"ecsaudit/scanner/internal/resource"
)

// modulesByCallPath is a configuration in which module.absent is not installed.
var modulesByCallPath = map[string]string{
	"": `
resource "x" "a" {}
resource "x" "b" {}
resource "x" "each" {}
data "x" "d" { filter = x.b.id }
locals {
  a     = x.a.id
  cycle = local.cycle
}
module "outer" {
  source     = "./outer"
  for_each   = x.each.ids
  first      = local.a
  second     = each.value
  depends_on = [x.b]
}
module "absent" { source = "acme/absent/aws" }
resource "x" "local" { value = local.a }
resource "x" "data" { value = data.x.d.id }
resource "x" "output" { value = module.outer["k"].first }
resource "x" "key_attribute" { value = module.outer.k.first }
resource "x" "inner_output" { value = module.outer["k"].inner }
resource "x" "unreadable" { value = module.absent.id }
resource "x" "cycle" { value = local.cycle }
resource "x" "builtin" { value = "${path.module}${terraform.workspace}" }
resource "x" "quoted" { depends_on = ["x.a[0]"] }
resource "x" "dynamic" {
  dynamic "rule" {
    for_each = [x.a.id]
    content { value = rule.value }
  }
}`,
	"outer": `
variable "first" {}
variable "second" {}
module "inner" { source = "./inner" }
resource "x" "first" { value = var.first }
output "first" {
  value      = var.first
  depends_on = [x.first]
}
output "second" { value = var.second }
output "inner" { value = module.inner.id }`,
	"outer.inner": `
resource "x" "leaf" {}
output "id" { value = x.leaf.id }`,
}

func loadHCLGraph(t *testing.T) *depgraph.Module {
	t.Helper()
	archive := &hcl.Archive{Files: map[string]map[string][]byte{}}
	for callPath, text := range modulesByCallPath {
		archive.Files[callPath] = map[string][]byte{"main.tf": []byte(text)}
	}
	tree, err := hcl.Open(hcl.Options{Dir: "root", Archive: archive})
	if err != nil {
		t.Fatal(err)
	}
	return depgraph.New(tree.ReferenceGraph())
}

func trackAllTypes(string) bool { return true }

func TestWalk_FollowsValuesButNotDependsOn(t *testing.T) {
	root := loadHCLGraph(t)
	for address, expected := range map[string]string{
		"x.local":              "x.a",
		"x.data":               "data.x.d",
		"x.output":             "x.a",
		"x.inner_output":       "module.outer.module.inner.x.leaf",
		"x.key_attribute":      "x.a module.outer.module.inner.x.leaf x.each",
		"module.outer.x.first": "x.a",
		"x.unreadable":         "",
		"x.cycle":              "",
		"x.builtin":            "",
	} {
		var addresses []string
		depgraph.Walk(root.FindNode(address).SelectArguments("value"), func(node depgraph.Node) []depgraph.Node {
			if node.Kind == depgraph.Resource || node.Kind == depgraph.DataSource {
				addresses = append(addresses, node.Address())
			}
			return node.ListSources()
		})
		if actual := strings.Join(addresses, " "); actual != expected {
			t.Errorf("%s.value is computed from %q, expected %q", address, actual, expected)
		}
	}
}

type orderCase struct {
	dependent, dependency string
	expected              unknown.Truth
}

func assertOrder(t *testing.T, root *depgraph.Module, cases []orderCase) {
	t.Helper()
	order := depgraph.NewOrder(root, trackAllTypes)
	for _, test := range cases {
		if actual := order.DependsOn(test.dependent, test.dependency); actual != test.expected {
			t.Errorf("DependsOn(%s, %s) = %v, expected %v", test.dependent, test.dependency, actual, test.expected)
		}
	}
}

func TestDependsOn_HCL(t *testing.T) {
	assertOrder(t, loadHCLGraph(t), []orderCase{
		{"x.local", "x.a", unknown.Yes},
		{"x.a", "x.local", unknown.No},
		{"x.local", "x.b", unknown.No},
		{"x.data", "x.b", unknown.Yes},
		{"x.quoted", "x.a", unknown.Yes},
		{"x.dynamic", "x.a", unknown.Yes},
		{"x.dynamic", "x.b", unknown.No},
		{"x.builtin", "x.a", unknown.No},
		{"x.output", "module.outer.x.first", unknown.Yes},
		{"x.output", "module.outer", unknown.Yes},
		{"x.output", "module.outer.module.inner.x.leaf", unknown.No},
		{"x.key_attribute", "module.outer.module.inner.x.leaf", unknown.Yes},
		{"module.outer.x.first", "x.each", unknown.Yes},
		{"module.outer", "x.a", unknown.Yes},
		{"module.outer.module.inner.x.leaf", "x.b", unknown.Yes},
		{"module.outer.module.inner.x.leaf", "x.a", unknown.No},
		{"x.unreadable", "x.a", unknown.Maybe},
		{"x.cycle", "x.a", unknown.Maybe},
	})
}

func TestDependsOn_PlanConfiguration(t *testing.T) {
	newBlock := func(references string) resource.ConfigBlock {
		return resource.ConfigBlock{Expressions: jsontext.Value(`{"value": {"references": [` + references + `]}}`)}
	}
	child := &resource.ConfigModule{IsChild: true, Blocks: map[string]resource.ConfigBlock{
		"x.user": newBlock(`"var.id"`), "x.other": {}, "output.id": {References: []string{"x.user.id", "x.user"}},
	}}
	assertOrder(t, depgraph.New(&resource.ConfigModule{
		Calls: map[string]resource.ConfigCall{"m": {Module: child, Arguments: map[string][]string{"id": {"x.a.id", "x.a"}}}},
		Blocks: map[string]resource.ConfigBlock{
			"x.a": {}, "x.b": {}, "module.m": {}, "x.local": newBlock(`"local.a"`), "x.output": newBlock(`"module.m[0].id", "module.m[0]"`),
		},
	}), []orderCase{
		{"x.output", "x.a", unknown.Yes},
		{"x.b", "x.a", unknown.No},
		{"module.m.x.other", "x.a", unknown.No},
		{"x.local", "x.a", unknown.Maybe},         // a plan omits locals
		{"module.m.x.user", "x.b", unknown.Maybe}, // and dynamic blocks
	})
}

func TestDependsOn_NoSourceIsUnknown(t *testing.T) {
	assertOrder(t, depgraph.New(nil), []orderCase{{"x.a", "x.b", unknown.Maybe}, {"module.m.x.a", "x.b", unknown.Maybe}})
}

func TestComputeClosure_ContainsDependenciesOfAllAddresses(t *testing.T) {
	order := depgraph.NewOrder(loadHCLGraph(t), trackAllTypes)
	closure := order.ComputeClosure([]string{"x.local", "x.data"})
	for address, expected := range map[string]unknown.Truth{"x.local": unknown.Yes, "x.a": unknown.Yes, "x.b": unknown.Yes, "x.each": unknown.No} {
		if actual := order.Contains(closure, address); actual != expected {
			t.Errorf("Contains(%s) = %v, expected %v", address, actual, expected)
		}
	}
}
