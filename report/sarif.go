package report

import (
	"bytes"
	"fmt"
	"net/url"
	"strings"

	"ecsaudit/scanner/result"
)

// Limits of GitHub code scanning.
const (
	maxSARIFResults          = 25_000
	maxSARIFDescriptionRunes = 1024
	maxSARIFTags             = 10
)

type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name    string      `json:"name"`
				Version string      `json:"version"`
				Rules   []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Automation struct {
			ID string `json:"id"`
		} `json:"automationDetails"`
		Invocations []sarifInvocation `json:"invocations"`
		ColumnKind  string            `json:"columnKind"`
		Results     []sarifResult     `json:"results"`
		Properties  result.Summary    `json:"properties"`
	}
	sarifText struct {
		Text     string `json:"text"`
		Markdown string `json:"markdown,omitzero"`
	}
	sarifRule struct {
		ID       string    `json:"id"`
		Name     string    `json:"name"`
		Short    sarifText `json:"shortDescription"`
		Full     sarifText `json:"fullDescription"`
		Help     sarifText `json:"help"`
		Defaults struct {
			Level result.Level `json:"level"`
		} `json:"defaultConfiguration"`
		Properties struct {
			Tags     []string `json:"tags"`
			Severity string   `json:"security-severity,omitzero"`
		} `json:"properties"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications"`
	}
	sarifNotification struct {
		Level   result.Level `json:"level"`
		Message sarifText    `json:"message"`
	}
	sarifResult struct {
		RuleID       string                 `json:"ruleId"`
		RuleIndex    int                    `json:"ruleIndex"`
		Level        result.Level           `json:"level"`
		Message      sarifText              `json:"message"`
		Locations    [1]sarifLocation       `json:"locations"`
		Related      []sarifRelatedLocation `json:"relatedLocations,omitzero"`
		Fingerprints struct {
			Line string `json:"primaryLocationLineHash"`
		} `json:"partialFingerprints"`
		BaselineState string     `json:"baselineState,omitzero"`
		Fixes         []sarifFix `json:"fixes,omitzero"`
	}
	sarifArtifact struct {
		URI string `json:"uri"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn,omitzero"`
		EndColumn   int `json:"endColumn,omitzero"`
	}
	sarifFix struct {
		Description sarifText `json:"description"`
		Changes     [1]struct {
			Artifact     sarifArtifact `json:"artifactLocation"`
			Replacements [1]struct {
				Deleted  sarifRegion `json:"deletedRegion"`
				Inserted sarifText   `json:"insertedContent"`
			} `json:"replacements"`
		} `json:"artifactChanges"`
	}
	sarifPhysicalLocation struct {
		Artifact sarifArtifact `json:"artifactLocation"`
		Region   sarifRegion   `json:"region"`
	}
	sarifRelatedLocation struct {
		ID       int                   `json:"id"`
		Physical sarifPhysicalLocation `json:"physicalLocation"`
		Message  sarifText             `json:"message"`
	}
	sarifLocation struct {
		Physical sarifPhysicalLocation `json:"physicalLocation"`
		Logical  [1]struct {
			Name string `json:"fullyQualifiedName"`
			Kind string `json:"kind"`
		} `json:"logicalLocations"`
	}
)

// renderSARIF omits waived findings, because GitHub ignores suppressions and would open alerts for them. It includes baselined findings, so that their
// alerts stay open.
func renderSARIF(out *bytes.Buffer, audit *result.Report, style Style) error {
	run := sarifRun{ColumnKind: "utf16CodeUnits", Properties: audit.Summary}
	run.Tool.Driver.Name, run.Tool.Driver.Version = "ecsaudit", style.Version
	run.Automation.ID = audit.Category + "/" // GitHub's category is the text before the last slash
	indexes := map[string]int{}
	for i, rule := range audit.Rules {
		indexes[rule.ID] = i
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, newSARIFRule(rule))
	}
	findings := sortByLevel(toPointers(audit.Findings))
	for _, finding := range findings[:min(len(findings), maxSARIFResults)] {
		run.Results = append(run.Results, newSARIFResult(finding, indexes[finding.Rule]))
	}
	run.Invocations = []sarifInvocation{{audit.Summary.Complete, buildSARIFNotifications(audit, len(findings)-len(run.Results))}}
	return WriteJSON(out, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func newSARIFRule(rule result.Rule) sarifRule {
	paragraphs := SplitParagraphs(rule.Description)
	description := strings.Join(paragraphs, "\n\n")
	converted := sarifRule{
		ID: rule.ID, Name: rule.ID, Short: sarifText{Text: truncateSARIFDescription(rule.Title)}, Full: sarifText{Text: truncateSARIFDescription(paragraphs[0])},
		Help: sarifText{Text: description + "\n\nFix: " + rule.Fix},
	}
	for _, paragraph := range paragraphs {
		converted.Help.Markdown += EscapeMarkdown(paragraph) + "\n\n"
	}
	converted.Help.Markdown += "**Fix:** " + EscapeMarkdown(rule.Fix)
	for _, example := range FormatExample(rule) {
		converted.Help.Text += "\n\n" + example[0] + ":\n" + strings.Join(escapeLines(example[1]), "\n")
		converted.Help.Markdown += "\n\n**" + example[0] + ":**\n\n" + strings.TrimSpace(FormatCodeBlock(example[1]))
	}
	converted.Defaults.Level = rule.Level
	tags := []string{strings.ReplaceAll(strings.ToLower(rule.Group), " ", "-")}
	if rule.SecuritySeverity != "" && tags[0] != "security" {
		tags = append(tags, "security")
	}
	tags = append(tags, rule.Aliases...)
	converted.Properties.Tags, converted.Properties.Severity = tags[:min(len(tags), maxSARIFTags)], rule.SecuritySeverity
	return converted
}

func truncateSARIFDescription(text string) string {
	if runes := []rune(text); len(runes) > maxSARIFDescriptionRunes {
		return string(runes[:maxSARIFDescriptionRunes-1]) + "…"
	}
	return text
}

func newSARIFResult(finding *result.Finding, ruleIndex int) sarifResult {
	converted := sarifResult{
		RuleID: finding.Rule, RuleIndex: ruleIndex, Level: finding.Level, Message: newSARIFMessage(strings.Join(formatPlainLines(finding), "\n")),
	}
	location := &converted.Locations[0]
	location.Physical = newSARIFPhysicalLocation(finding.Location)
	if finding.Block.File != "" && finding.Block != finding.Location {
		converted.Related = []sarifRelatedLocation{{1, newSARIFPhysicalLocation(finding.Block), newSARIFMessage(EscapeControls(finding.Resource) + " is declared here.")}}
	}
	location.Logical[0].Name, location.Logical[0].Kind = EscapeControls(finding.Resource), "resource"
	converted.Fingerprints.Line = finding.Fingerprint
	if edit := finding.Edit; edit != nil {
		fix := sarifFix{Description: newSARIFMessage("Write " + EscapeControls(edit.Text) + " here.")}
		fix.Changes[0].Artifact = location.Physical.Artifact
		replacement := &fix.Changes[0].Replacements[0]
		replacement.Deleted, replacement.Inserted.Text = sarifRegion{finding.Location.Line, edit.StartColumn, edit.EndColumn}, edit.Text
		converted.Fixes = []sarifFix{fix}
	}
	if finding.Baselined {
		converted.BaselineState = "unchanged"
	}
	return converted
}

func newSARIFPhysicalLocation(location result.Location) sarifPhysicalLocation {
	return sarifPhysicalLocation{sarifArtifact{(&url.URL{Path: location.File}).String()}, sarifRegion{StartLine: location.Line}}
}

// sarifEscaper escapes SARIF's placeholder and embedded link syntax.
var sarifEscaper = strings.NewReplacer("{", "{{", "}", "}}", "](", `\]\(`)

func newSARIFMessage(text string) sarifText { return sarifText{Text: sarifEscaper.Replace(text)} }

func buildSARIFNotifications(audit *result.Report, omittedCount int) []sarifNotification {
	const maxReasons = 20
	var notifications []sarifNotification
	addNotification := func(level result.Level, text string) {
		notifications = append(notifications, sarifNotification{level, newSARIFMessage(EscapeControls(text))})
	}
	for _, problem := range audit.Problems {
		addNotification(result.Error, problem)
	}
	if omittedCount > 0 {
		addNotification(result.Warning, fmt.Sprintf("the %d least serious findings are left out, because code scanning accepts only %d", omittedCount, maxSARIFResults))
	}
	for _, notice := range audit.Notices {
		addNotification(result.Warning, notice)
	}
	groups := groupSkips(audit.Skipped)
	for _, group := range groups[:min(len(groups), maxReasons)] {
		addNotification(result.Note, group.formatCheckCount()+" skipped: "+group.reason)
	}
	addNotification(result.Note, FormatSummary(audit))
	return notifications
}
