package docs

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"ecsaudit/internal/policy"
	"ecsaudit/report"
)

func renderRuleReference(t *testing.T) string {
	t.Helper()
	catalog, err := policy.LoadCatalog()
	requireNoError(t, err)
	var index, details strings.Builder
	index.WriteString(generatedNotice + "# Rules\n\n[concepts.md](concepts.md) defines declared, running and delegated, and says how a plan changes levels.\n")
	for _, group := range report.GroupRules(catalog.Rules()) {
		heading := group[0].Group
		if pack := group[0].Pack; pack != "" {
			heading += " (`--pack " + pack + "`)"
		}
		fmt.Fprintf(&index, "\n| %s | Level | Reported when |\n|---|---|---|\n", heading)
		fmt.Fprintf(&details, "\n## %s\n", group[0].Group)
		for _, rule := range group {
			fmt.Fprintf(&index, "| [`%s`](#%[1]s) | %s | %s |\n", rule.ID, rule.Level, rule.Title)
			fmt.Fprintf(&details, "\n### %s\n\n**%s.**\n\n%s\n\n- Level: %s\n", rule.ID, rule.Title, rule.Description, rule.Level)
			for _, fact := range report.FormatRuleProperties(rule) {
				fmt.Fprintf(&details, "- %s: %s\n", fact[0], fact[1])
			}
			fmt.Fprintf(&details, "- Fix: %s\n", rule.Fix)
			for _, example := range report.FormatExample(rule) {
				fmt.Fprintf(&details, "\n%s:\n\n%s", example[0], report.FormatCodeBlock(example[1]))
			}
		}
	}
	return index.String() + details.String()
}

func renderHelperReference(t *testing.T) string {
	t.Helper()
	var page strings.Builder
	page.WriteString(generatedNotice + "# Helpers and fixtures\n\nThe built-in rules are written with these, and so can [yours](policies.md) be.\n")
	for _, section := range [][3]string{
		{"Helpers", "lib", "../policies/lib/*.rego"},
		{"Fixtures", "fixture", "../policies/testing/*.rego"},
	} {
		fmt.Fprintf(&page, "\n## %s\n\n`import data.ecsaudit.%s`\n\n| Name | Is |\n|---|---|\n", section[0], section[1])
		files, err := filepath.Glob(section[2])
		requireNoError(t, err)
		for _, file := range files {
			module, err := ast.ParseModuleWithOpts(file, readFile(t, file), ast.ParserOptions{ProcessAnnotation: true})
			requireNoError(t, err)
			described := map[string]bool{}
			for _, rule := range module.Rules {
				name := rule.Head.Ref()[0].String()
				if len(rule.Annotations) == 0 || described[name] {
					continue
				}
				described[name] = true
				if len(rule.Head.Args) > 0 {
					name += rule.Head.Args.String()
				}
				fmt.Fprintf(&page, "| `%s.%s` | %s |\n", section[1], name, strings.TrimSpace(rule.Annotations[0].Description))
			}
		}
	}
	return page.String()
}
