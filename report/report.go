// Package report renders a result.Report in each output format. Levels and counts come from the report.
package report

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"ecsaudit/scanner/result"
)

// Style holds the rendering options.
type Style struct {
	// Width and Color apply to terminal output.
	Width int
	Color bool
	// Verbose shows notes, baselined and waived findings, and each skipped check.
	Verbose bool
	// Version is the version of ecsaudit.
	Version string
	// Now is set only for a terminal, where the age of a snapshot is printed. File output must not depend on the current time.
	Now time.Time
}

// Format is a named renderer.
type Format struct {
	Name string
	// Document is true if the output is a complete document, which cannot share a stream with other output.
	Document bool
	render   func(*bytes.Buffer, *result.Report, Style) error
}

// FormatList holds the formats of one command. The first is the default.
type FormatList []Format

// Formats lists the formats of the scan command.
var Formats = FormatList{
	{"table", false, renderTable},
	{"json", true, renderJSON},
	{"sarif", true, renderSARIF},
	{"markdown", false, renderMarkdown},
	{"junit", true, renderJUnit},
	{"github", false, renderGitHub},
	{"gitlab", true, renderGitLab},
	{"html", true, renderHTML},
	{"csv", true, renderCSV},
	{"asff", true, renderASFF},
}

// Names returns the name of each format.
func (l FormatList) Names() []string {
	var names []string
	for _, format := range l {
		names = append(names, format.Name)
	}
	return names
}

// Find returns the format with the given name.
func (l FormatList) Find(name string) (Format, error) {
	for _, format := range l {
		if format.Name == name {
			return format, nil
		}
	}
	return Format{}, fmt.Errorf("there is no format %q; use one of %s", name, strings.Join(l.Names(), ", "))
}

// Render returns the complete output, so that the caller can write it atomically.
func (f Format) Render(audit *result.Report, style Style) ([]byte, error) {
	var rendered bytes.Buffer
	err := f.render(&rendered, audit, style)
	return rendered.Bytes(), err
}

// selectVisibleFindings omits baselined findings and notes that do not fail the run, unless style.Verbose is set.
func selectVisibleFindings(audit *result.Report, style Style) []*result.Finding {
	var findings []*result.Finding
	for i := range audit.Findings {
		if finding := &audit.Findings[i]; style.Verbose || audit.IsBlockingFinding(finding) || finding.Level > result.Note && !finding.Baselined {
			findings = append(findings, finding)
		}
	}
	return findings
}

// getBaselineStatus returns "baselined" or "new" for an unwaived finding, or "open" if there is no baseline.
func getBaselineStatus(audit *result.Report, finding *result.Finding) string {
	switch {
	case finding.Baselined:
		return "baselined"
	case audit.HasBaseline:
		return "new"
	}
	return "open"
}

func indexRulesByID(audit *result.Report) map[string]result.Rule {
	rules := map[string]result.Rule{}
	for _, rule := range audit.Rules {
		rules[rule.ID] = rule
	}
	return rules
}
