package report

import (
	"fmt"
	"strings"
	"testing"

	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

func newModuleFinding(name string) result.Finding {
	return result.Finding{
		Rule: "some-rule", Level: result.Warning, Name: name, Resource: "module." + name, Location: result.Location{File: "main.tf", Line: 7},
		Message: "Container app of " + name + " uses " + name + ":latest.", Fix: "Pin it.",
	}
}

func renderFindings(t *testing.T, name string, findings ...result.Finding) string {
	t.Helper()
	audit := &result.Report{Findings: findings}
	audit.Finalize(false)
	return renderReport(t, Formats, name, audit, Style{Width: 80})
}

func assertCounts(t *testing.T, text string, counts map[string]int) {
	t.Helper()
	for part, expected := range counts {
		if actual := strings.Count(text, part); actual != expected {
			t.Errorf("%q occurs %d times, expected %d:\n%s", part, actual, expected, text)
		}
	}
}

func TestGroupFindings_MergesEqualRuleAndLocation(t *testing.T) {
	findings := []result.Finding{newModuleFinding("web"), newModuleFinding("api"), newModuleFinding("jobs")}
	assertCounts(t, renderFindings(t, "table", findings...), map[string]int{
		"main.tf:7": 1, "Container app of <name> uses <name>:latest.": 1, "Fix:": 1, "web   module.web": 1, "api   module.api": 1, "jobs  module.jobs": 1,
	})
	assertCounts(t, renderFindings(t, "markdown", findings...), map[string]int{"main.tf:7": 1, "| **api**, **jobs**, **web** |": 1, "Container app": 1, "Fix:": 1})
	assertCounts(t, renderFindings(t, "github", findings...), map[string]int{"line=7": 3})

	findings[0].Location.Line, findings[1].Rule = 8, "other-rule"
	assertCounts(t, renderFindings(t, "table", findings...), map[string]int{"Fix:": 3, "<name>": 0})
}

func TestFindingGroup_RendersEveryDistinctField(t *testing.T) {
	findings := []result.Finding{newModuleFinding("a1"), newModuleFinding("a2"), newModuleFinding("a3"), newModuleFinding("a4"), newModuleFinding("a5")}
	findings[0].Level = result.Error
	findings[1].Message = "Something else."
	findings[2].Differences = []model.Difference{{Path: "memory", Declared: "512", Running: "4096"}}
	findings[3].Fix = "Wait."
	findings[0].Snippet, findings[4].Snippet = "cpu = 1", "cpu = 5"
	for _, format := range []string{"table", "markdown"} {
		assertCounts(t, renderFindings(t, format, findings...), map[string]int{
			"main.tf:7": 1, "Something else.": 1, "4096": 1, "Fix: Wait.": 1, "Fix: Pin it.": 1, "For a1:": 1, "cpu = 1": 1, "For a5:": 1, "cpu = 5": 1,
		})
	}
	assertCounts(t, renderFindings(t, "table", findings...), map[string]int{"module.a1  error": 1, "module.a2  warning": 1})
	assertCounts(t, renderFindings(t, "markdown", findings...), map[string]int{"**a2** (warning): ": 1})
}

func TestReplaceNameInMessage_MatchesWholeWords(t *testing.T) {
	actual := replaceNameInMessage(&result.Finding{Name: "web", Message: "web runs web:2 in web-old, webweb and cobweb as web"})
	if expected := "<name> runs <name>:2 in web-old, webweb and cobweb as <name>"; actual != expected {
		t.Errorf("got %q", actual)
	}
}

func TestCollectSnippets_MergesYAMLListItems(t *testing.T) {
	findings := []result.Finding{newModuleFinding("api"), newModuleFinding("web")}
	for i := range findings {
		findings[i].Snippet = "ci_owns:\n  - service: " + findings[i].Name
	}
	assertCounts(t, renderFindings(t, "markdown", findings...), map[string]int{"```\nci_owns:\n  - service: api\n  - service: web\n```": 1})
}

func TestMarkdown_TruncatesToCommentLimit(t *testing.T) {
	var findings []result.Finding
	for i := range 5000 {
		finding := newModuleFinding(fmt.Sprint("svc", i))
		finding.Message = fmt.Sprint("It runs revision ", i, ".")
		findings = append(findings, finding)
	}
	text := renderFindings(t, "markdown", findings...)
	assertCounts(t, text, map[string]int{"more findings** did not fit": 1, "main.tf:7": 1, "</details>": 1})
	if len(text) > 65_536 {
		t.Errorf("%d bytes", len(text))
	}
}

func TestFormats_EscapeSnippets(t *testing.T) {
	finding := newModuleFinding("web")
	long := "aws " + strings.Repeat("word ", 200) + "end"
	finding.Snippet = "```\n``````\n::error::x\r\n\t::stop-commands::y\n##[error]z \x1b[2J\u202e\n" + long
	for _, format := range Formats.Names() {
		text := renderFindings(t, format, finding)
		assertCounts(t, text, map[string]int{long: 1, "\x1b": 0, "\u202e": 0, "\r": 0, "##[": 0})
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); strings.HasPrefix(line, "::error") || strings.HasPrefix(line, "::stop") {
				t.Errorf("%s has a workflow command: %s", format, line)
			}
		}
	}
	assertCounts(t, renderFindings(t, "markdown", finding), map[string]int{"\n" + strings.Repeat("`", 12) + "\n": 2})
}

func TestCollectSnippets_SharedResourceIsPrintedOnce(t *testing.T) {
	const shared, first, second = `resource "rule" "shared" {}`, `resource "rule" "first" {}`, `resource "rule" "second" {}`
	findings := findingGroup{{Name: "a", Resource: "a", Snippet: shared + "\n\n" + first}, {Name: "b", Resource: "b", Snippet: shared + "\n\n" + second}}
	actual := findings.collectSnippets()
	if len(actual) != 2 || actual[0].text != shared+"\n\n"+first || actual[1].text != second {
		t.Errorf("got %q, expected the shared block only in the first snippet", actual)
	}
}

func TestGroupFindings_MergesInstancesOfOneBlock(t *testing.T) {
	newFinding := func(resource string, line, block int) *result.Finding {
		return &result.Finding{
			Rule: "rule", Resource: resource, Name: resource,
			Location: result.Location{File: "main.tf", Line: line}, Block: result.Location{File: "module.tf", Line: block},
		}
	}
	actual := groupFindings([]*result.Finding{newFinding("a", 1, 1), newFinding("b", 2, 1), newFinding("c", 3, 1), newFinding("d", 4, 2), newFinding("d", 5, 2), newFinding("e", 6, 3), newFinding("f", 6, 4)})
	expected := []string{"main.tf:1 and 2 other lines", "main.tf:4", "main.tf:5", "main.tf:6"}
	if len(actual) != len(expected) {
		t.Fatalf("got %d groups, expected %d", len(actual), len(expected))
	}
	for i, group := range actual {
		if group.formatLocation() != expected[i] {
			t.Errorf("group %d is at %q, expected %q", i, group.formatLocation(), expected[i])
		}
	}
}
