package syntax

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"pgregory.net/rapid"

	"ecsaudit/internal/proptest"
)

// formatResources formats the results of all Block accessors for the resources of module.
func formatResources(module *Module) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(module.Resources)) {
		block := module.Resources[name]
		fmt.Fprintln(&text, name, block.Range.Start, block.Range.End)
		for _, member := range []string{"name", "a", "tags", "policy", "inner", "lifecycle", "container_definitions", "count"} {
			if attribute := block.Attribute(member); attribute != nil {
				fmt.Fprintln(&text, member, attribute.Range.Start, attribute.Range.End)
			}
			fmt.Fprintln(&text, len(block.Blocks(member)))
		}
		fmt.Fprintln(&text, block.MemberNames(), block.IgnoredPaths())
	}
	return text.String()
}

// assertLazyMatchesEager compares both parsers on text. Invalid text must fail in Load or when its blocks are accessed.
func assertLazyMatchesEager(t rapid.TB, text string) {
	lazy, lazyErr := Load(".", []string{"main.tf"}, func(string) ([]byte, error) { return []byte(text), nil })
	blocks, err := parseBlocks("main.tf", []byte(text), hcl.InitialPos)
	if lazyErr == nil {
		formatResources(lazy)
		lazyErr = lazy.LazyParseError()
	}
	if (err == nil) != (lazyErr == nil) {
		t.Fatalf("eager error: %v; lazy error: %v", err, lazyErr)
	}
	if err != nil {
		return
	}
	eager := newModule()
	for _, block := range blocks {
		eager.mergeBlock(block)
	}
	if actual, expected := formatResources(lazy), formatResources(eager); actual != expected {
		t.Fatalf("lazy:\n%s\neager:\n%s", actual, expected)
	}
}

const plainBlock = "resource \"aws_iam_role\" \"plain\" {\n  name = \"é\"\n\n  inner {\n    a = 1\n  }\n}\n"

var sourceLayouts = []string{
	plainBlock, strings.ReplaceAll(plainBlock, "\n", "\r\n"), "\n", "\r", "\u00a0\n", "# a comment\n", "locals {\n  a = 1\n}\n",
	"resource \"aws_ecs_service\" \"web\" {\n  name = \"web\"\n}\n",
	"/*\nresource \"aws_iam_role\" \"commented\" {\n  name = 1\n}\n*/\n",
	"resource \"aws_iam_role\" \"heredoc\" {\n  policy = <<EOF\n{\n}\nresource \"aws_iam_role\" \"quoted\" {\n  a = 1\n}\nEOF\n}\n",
	"resource \"aws_iam_role\" \"flat\" {\nlifecycle {\n}\nname = 1\n}\n",
	"resource \"aws_iam_role\" \"brace\" {\n  tags = {\n    a = 1\n}\n}\n",
	"resource \"aws_iam_role\" \"opens\" {\n  /*\n}\nresource \"aws_iam_role\" \"closes\" {\n  */\n}\n",
	"resource \"aws_iam_role\" \"early\" {\n  a = 1\n  }\n  resource \"aws_iam_role\" \"late\" {\n}\n",
	"resource \"aws_iam_role\" \"nested\" {\n  inner {\n  name = 1\n  }\n  a = var.count\n  dynamic \"lifecycle\" {\n  }\n}\n",
	"resource \"aws_iam_role\" \"long\" {\n  container_definitions = f([{\n    name = \"(\"\n  }, {\n  }])\n  tags = {\n  } == 1 ? [\n  ] : 2\n}\n",
	"resource \"aws_iam_role\" \"comments\" { # {\n// name\n  a = \"#${f(\"/*\", {}) /* } */}$${\" # (\n  name = \"\\\"//\"\n  tags = /*\n*/ 1\n} /*\n*/\n",
	"locals {\n  a = <<-EOF\n  /* \"\n  EOF\n}\n", "resource \"aws_iam_role\" \"header\" { /*\n*/ name = 1\n}\n",
	"resource \"aws_iam_role\" \"one_line\" { name = 1 }\n",
	"resource \"aws_iam_role\" \"broken\" {\n  name = = 1\n}\n",
}

func TestLoad_LazyParsingMatchesEagerParsing(t *testing.T) {
	proptest.Check(t, 300, func(t *rapid.T) {
		assertLazyMatchesEager(t, strings.Join(rapid.SliceOfN(rapid.SampledFrom(sourceLayouts), 1, 6).Draw(t, "parts"), ""))
	})
}

func TestLoad_UnusedBlockIsNotParsed(t *testing.T) {
	module, err := Load(".", []string{"main.tf"}, func(string) ([]byte, error) { return []byte(plainBlock + sourceLayouts[len(sourceLayouts)-1]), nil })
	if err != nil || module.Resources["aws_iam_role.plain"].Attribute("name") == nil || module.LazyParseError() != nil {
		t.Fatalf("got %v", err)
	}
	module.Resources["aws_iam_role.broken"].Attribute("name")
	if !strings.Contains(fmt.Sprint(module.LazyParseError()), "main.tf:9 does not parse") {
		t.Errorf("got %v", module.LazyParseError())
	}
}

func TestLoad_CommentsDoNotDecideWhetherAnErrorIsReported(t *testing.T) {
	lines := strings.Split("resource \"aws_iam_role\" \"a\" {\n  name = 1\n  tags = = 1\n}\n", "\n")
	for _, comment := range []string{"", "# ecsaudit:ignore rule reason", "// policy", "/* policy\n*/", "# }", "# (", "# <<EOF", "# /*"} {
		for index := range lines {
			for _, separator := range []string{" ", "\n"} {
				commented := slices.Clone(lines)
				commented[index] += separator + comment
				text := strings.Join(commented, "\n")
				module, err := Load(".", []string{"main.tf"}, func(string) ([]byte, error) { return []byte(text), nil })
				if err != nil {
					t.Fatalf("%q: %v", text, err)
				}
				block := module.Resources["aws_iam_role.a"]
				if block.Attribute("name") == nil || block.Attribute("policy") != nil || module.LazyParseError() != nil {
					t.Errorf("%q: an argument that is not read returns %v", text, module.LazyParseError())
				}
				if block.Attribute("tags"); module.LazyParseError() == nil {
					t.Errorf("%q: the argument that does not parse returns no error", text)
				}
			}
		}
	}
}

func FuzzParseLazily(f *testing.F) {
	for _, layout := range sourceLayouts {
		f.Add(plainBlock + layout + plainBlock)
	}
	f.Fuzz(func(t *testing.T, text string) { assertLazyMatchesEager(t, text) })
}
