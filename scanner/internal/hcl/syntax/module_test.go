package syntax

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"ecsaudit/scanner/internal/resource"
)

func loadFiles(files map[string]string) (*Module, error) {
	return Load(".", SelectFiles(slices.Collect(maps.Keys(files))), func(name string) ([]byte, error) { return []byte(files[name]), nil })
}

func TestSelectFiles_ReturnsMergeOrder(t *testing.T) {
	actual := SelectFiles([]string{"z.tf", "override.tf", "a_override.tf.json", "b.tf", "b.tofu", ".hidden.tf", "c.tf~", "a.tf.json"})
	if expected := []string{"a.tf.json", "b.tofu", "z.tf", "a_override.tf.json", "override.tf"}; !slices.Equal(actual, expected) {
		t.Errorf("got %v, expected %v", actual, expected)
	}
}

func TestLoad_AppliesOverrides(t *testing.T) {
	module, err := loadFiles(map[string]string{
		"main.tf": `
terraform {
  backend "s3" { bucket = "old" }
}
provider "aws" {}
resource "x" "a" {
  count = 1
  name  = "old"
  rule { value = var.id }
  lifecycle { ignore_changes = [tags["a"], "rule[0].value"] }
}`,
		"override.tf.json": `{"resource": {"x": {"a": {"name": "new"}}}, "terraform": {"backend": {"s3": {"key": "k", "encrypt": true}}}}`,
	})
	if err != nil {
		t.Fatal(err)
	}
	block := module.FindBlock("x.a")
	if name := block.Constant("name").AsString(); name != "new" || block.KeyKind() != resource.IndexKey {
		t.Errorf("name is %q and the key kind is %v", name, block.KeyKind())
	}
	if paths := block.IgnoredPaths(); len(paths) != 2 || paths[0].Path != "tags" || paths[1].Path != "rule.value" {
		t.Errorf("the ignored paths are %v", paths)
	}
	if !slices.ContainsFunc(block.Blocks("rule"), func(rule *Block) bool {
		return slices.Equal(ListTraversalNames(rule.References()[0]), []string{"var", "id"})
	}) {
		t.Error("the nested block does not refer to var.id")
	}
	if expected := map[string]string{"key": "k", "encrypt": NonLiteral}; !maps.Equal(module.Settings.Backend.Arguments, expected) {
		t.Errorf("the backend is %q, expected %q", module.Settings.Backend.Arguments, expected)
	}
}

func TestLoad_ErrorsDoNotQuoteSource(t *testing.T) {
	for _, test := range []struct{ name, text, expected string }{
		{"a.tf", "locals {\n  a = \"canary\" \"canary\"\n}", "a.tf:2 does not parse"},
		{"a.tf.json", `{"locals": canary}`, "a.tf.json is not valid JSON"},
		{"a.tf", "locals {\n  canary = " + strings.Repeat("[", MaxNesting+1), "nested deeper than the limit"},
		{"a.tf", "locals {\n  canary = " + strings.Repeat("!", 4*MaxNesting+1), "nested deeper than the limit"},
	} {
		if _, err := loadFiles(map[string]string{test.name: test.text}); !strings.Contains(fmt.Sprint(err), test.expected) || strings.Contains(fmt.Sprint(err), "canary") {
			t.Errorf("%.40q: got %v, expected %q", test.text, err, test.expected)
		}
	}
}

func TestFindWaivers_ReturnsTargetAndContainerLines(t *testing.T) {
	const text = `# ecsaudit:ignore above the reason
# another comment
resource "x" "a" { // ecsaudit:ignore:trailing
  container_definitions = jsonencode([
    # ecsaudit:ignore container
    {
      name = "# ecsaudit:ignore quoted"
    },
  ])
}`
	var actual []resource.Waiver
	for _, waiver := range FindWaivers("a.tf", []byte(text)) {
		actual = append(actual, *waiver)
	}
	if expected := []resource.Waiver{
		{Rule: "above", Reason: "the reason", File: "a.tf", Line: 1, Target: 3},
		{Rule: "trailing", File: "a.tf", Line: 3, Target: 3},
		{Rule: "container", File: "a.tf", Line: 5, Target: 6, First: 6, Last: 8},
	}; !slices.Equal(actual, expected) {
		t.Errorf("got %+v, expected %+v", actual, expected)
	}
}
